"""Text in a task that Claude Code would act on itself, before the model sees it."""

import re
from collections.abc import Collection

TYPED_COMMAND = "a typed command, which leaves Claude no choice"
_COMMAND = re.compile(r"/([\w:.-]+)(?:\s|$)")
# Claude Code wants a space or CJK punctuation before the @. This takes any non-ASCII character.
_MENTION = re.compile(r'(?<![!-~])@(?="([^"]*)"|(\S+))')
_LEAVES_PROJECT = re.compile(r"""^["'\s]*(?:[/\\~]|[A-Za-z]:)|(?:^|[/\\"'\s])\.\.""")


def is_typed_command(text: str, skill_names: Collection[str]) -> bool:
    """Whether it calls a skill by hand: one of these, or any as `/plugin:skill`."""
    found = _COMMAND.match(text)
    return found is not None and (found[1] in skill_names or ":" in found[1].strip(":"))


def as_sent(text: str) -> str:
    """The text, changed as little as makes Claude Code pass it on as an ordinary task.

    After a leading `/` it sends no skill listing, so a space goes first. It attaches the file that
    an `@path` names from anywhere on the disk, so a backslash goes before one outside the project.
    """

    def escaped(mention: re.Match[str]) -> str:
        return "\\@" if _LEAVES_PROJECT.search(mention[1] or mention[2] or "") else "@"

    text = _MENTION.sub(escaped, text)
    return f" {text}" if text.startswith("/") else text
