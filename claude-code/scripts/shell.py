"""Reads a shell command well enough to see wordopt in it. What is missed here cannot spend."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

_OPERATORS = "();<>|&`\n"
_HEREDOC = re.compile(r"(?s)<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n.*?\n\s*\1(?=\n|\Z)")
_SHELLS = ("sh", "bash", "zsh")
_WRAPPERS = (
    *"env nohup setsid timeout time nice exec command caffeinate xargs sudo".split(),
    *"uv uvx pipx poetry if then else do while until { !".split(),
)


def words_of(command: str) -> list[str]:
    """Operators are words too. A here-document's text is left out."""
    text = _HEREDOC.sub(r"\2", command).replace("\\\n", " ").strip()
    text = re.sub(r"(?m)^\s*#.*\n", "", text)
    lexer = shlex.shlex(text.removesuffix(" 2>&1"), posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        return list(lexer)
    except ValueError:  # An unclosed quote
        return text.split()


def simple_commands(command: str) -> Iterator[list[str]]:
    """The words between operators, and those of any `sh -c` among them."""
    words: list[str] = []
    for word in [*words_of(command), ";"]:
        if word == "<":  # The file after it is read, as if it were an argument.
            continue
        if not word or word.strip(_OPERATORS):
            words.append(word)
        elif words:
            yield words
            if len(words) > 2 and os.path.basename(words[-3]) in _SHELLS and "c" in words[-2]:
                yield from simple_commands(words[-1])
            words = []


@dataclass(frozen=True)
class Call:
    """One use of wordopt."""

    words: list[str]
    """From the program's name on."""

    @property
    def verb(self) -> str:
        words = iter(self.words[1:])
        for word in words:
            if word == "-C":
                next(words, None)
            elif not word.startswith("-"):
                return word
        return ""

    def has(self, *flags: str) -> bool:
        return any(word.partition("=")[0] in flags for word in self.words)

    def values(self, flag: str) -> list[str]:
        """Each that is given as `--flag VALUE` or `--flag=VALUE`."""
        apart = [self.words[at + 1] for at, word in enumerate(self.words[:-1]) if word == flag]
        joined = [word.partition("=")[2] for word in self.words if word.startswith(f"{flag}=")]
        return apart + joined


def wordopt_calls(command: str) -> Iterator[Call]:
    for words in simple_commands(command):
        programs = [os.path.basename(word) for word in words]
        is_wrapped = programs[0] in _WRAPPERS or "=" in words[0]
        if programs[0] == "wordopt" or (is_wrapped and "wordopt" in programs):
            yield Call(words[programs.index("wordopt") :])
        elif programs[0].startswith("python") and words[1:3] == ["-m", "optimizer"]:
            yield Call(words[2:])
