"""A bare repository and a `gh` of our own, in place of GitHub."""

import json
import os
import sys

from tests.support.commands import git
from tests.support.workspaces import write

_GH = """\
import argparse, json, os, pathlib, subprocess, sys

here = pathlib.Path(__file__).parent
if os.environ.get("FAKE_GH_EXIT"):
    print("HTTP 403: not permitted", file=sys.stderr)
    sys.exit(int(os.environ["FAKE_GH_EXIT"]))
parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("noun", choices=["pr"])
parser.add_argument("verb", choices=["list", "create"])
parser.add_argument("--draft", action="store_true")
for flag in "repo head base title body-file state json".split():
    parser.add_argument("--" + flag)
given = parser.parse_args()
requests = json.loads((here / "requests.json").read_text())
if given.verb == "list":
    found = [r for r in requests if r["head"] == given.head and given.state in ("all", r["state"])]
    print(json.dumps([{key: r[key] for key in given.json.split(",")} for r in found]))
else:
    for branch in filter(None, (given.head, given.base)):
        subprocess.run(["git", "-C", here / "remote.git", "show-ref", "-q", branch], check=True)
    url = f"https://github.invalid/me/art/pull/{len(requests) + 1}"
    body = pathlib.Path(given.body_file).read_text("utf-8")
    made = {"url": url, "state": "open", "body": body, "isCrossRepository": False}
    (here / "requests.json").write_text(json.dumps([*requests, vars(given) | made]))
    print(url)
"""


class FakeGitHub:
    """Becomes the `origin` of a repository, and is given its main branch."""

    def __init__(self, folder, repository):
        self.remote = folder / "remote.git"
        self._requests = write(folder / "requests.json", [])
        write(folder / "gh", f"#!{sys.executable} -S\n{_GH}").chmod(0o755)
        self.env = {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
        git(folder, "init", "--bare", "--initial-branch=main", self.remote)
        git(repository, "remote", "add", "origin", self.remote)
        git(repository, "push", "origin", "main")

    @property
    def requests(self):
        return json.loads(self._requests.read_text())

    def close_all(self):
        write(self._requests, [request | {"state": "closed"} for request in self.requests])

    def refuse_pushes(self):
        """Gives the hook, which can be deleted."""
        hook = write(self.remote / "hooks/pre-receive", "#!/bin/sh\necho protected\nexit 1\n")
        hook.chmod(0o755)
        return hook
