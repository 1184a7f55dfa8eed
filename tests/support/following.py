"""A user who copies each printed command into a shell in some other folder."""

import os
import re
import shlex
from unittest import mock

from tests.support.commands import Result, git, wordopt


class Reader:
    def __init__(self, folder, env, *, real=False):
        self.real = real
        self.env = env | {"XDG_STATE_HOME": str(folder / "state"), "COLUMNS": "200"}
        self.folder = folder
        self.elsewhere = folder / "else where"
        self.elsewhere.mkdir(exist_ok=True)
        self.followed = []

    def run(self, place, *arguments, code=0):
        """The first command, typed beside `place`."""
        return wordopt(
            place.parent, "-C", place.name, *arguments, env=self.env, code=code, real=self.real
        )

    def paste(self, command, code=0):
        self.followed.append(command)
        with mock.patch.dict(os.environ, self.env):
            program, *arguments = map(os.path.expanduser, shlex.split(command))
        if program == "wordopt":
            return wordopt(self.elsewhere, *arguments, env=self.env, code=code, real=self.real)
        if program == "git":
            return Result(0, git(self.elsewhere, *arguments), "")
        raise AssertionError(f"no test runs {program}")

    def follow(self, result, code=0):
        return self.paste(advised(result), code)

    def verbs(self):
        """Of the commands that were followed, each with its flags and without its folder."""
        return [" ".join(shlex.split(command)[3:]) for command in self.followed]


def advised(result):
    """The one command that a screen gives."""
    assert result.out.count("Next: ") == 1, result.out
    last = result.out.splitlines()[-1].removeprefix("Next: ")
    # To say how a change is undone is no advice.
    named = re.findall(r"`(wordopt (?!revert)[^`]*)`", result.out)
    assert set(named) <= {last}, result.out
    return last
