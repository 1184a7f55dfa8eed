"""Split a shell command into its simple commands, without running it.

This covers what an agent writes: quotes, pipes, lists, redirections, here-documents, subshells and
command substitution. It never fails, since a command that the shell refused is in transcripts too.
"""

import re
from dataclasses import dataclass, field

_HERE_DOCUMENT = re.compile(
    r"(?<!<)<<-?[ \t]*\\?(['\"]?)(?P<end>\w+)\1(?P<rest>[^\n]*)\n"
    r"(?P<body>.*?)^[ \t]*(?P=end)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_SUBSTITUTION = r"""[$<]\((?:'[^']*'|[^()']|\((?:[^()]|\([^()]*\))*\))*\)|`[^`]*`"""
_DOUBLE_QUOTED = rf'"(?>(?:\\.|{_SUBSTITUTION}|[^"\\])*)"'
_PIECE = rf"""{_SUBSTITUTION}|'[^']*'|{_DOUBLE_QUOTED}|\\.|[^\s'"\\|&;()<>]"""
_TOKEN = re.compile(
    rf"(?P<comment>#[^\n]*)|(?P<redirect>[\d&]?(?:>[>&|]?|<<<|<(?!\()))"
    rf"|(?P<word>(?:{_PIECE})+)|(?P<operator>\|\||\|&?\s*|[&;()\n])",
    re.DOTALL,
)
PART = re.compile(
    rf"(?P<command>{_SUBSTITUTION})|'(?P<literal>[^']*)'|(?P<quoted>{_DOUBLE_QUOTED})"
    r"|\\(?P<escaped>.)|\$\{(?P<braced>\w+)[^}]*\}|\$(?P<variable>\w+)|(?P<plain>.)",
    re.DOTALL,
)
"""One part of a word, outside double quotes."""
QUOTED_PART = re.compile(
    rf"(?P<command>(?!<)(?:{_SUBSTITUTION}))|\\(?P<escaped>[$`\"\\])"
    r"|\$\{(?P<braced>\w+)[^}]*\}|\$(?P<variable>\w+)|(?P<plain>.)",
    re.DOTALL,
)


@dataclass
class Command:
    """Its words are as they were typed. A subshell's bracket is a command of its own."""

    words: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    """What follows each `<`."""
    document: str = ""
    """The text of its here-document."""
    piped: bool = False
    """Whether it is given the output of the command before."""
    redirected: bool = False
    """Whether its output goes to a file."""


def commands(script: str) -> list[Command]:
    documents: list[str] = []

    def set_aside(document: re.Match[str]) -> str:
        documents.append(document["body"])
        return f"<<< \0{len(documents) - 1} {document['rest']}"

    script = _HERE_DOCUMENT.sub(set_aside, script).replace("\\\n", " ")
    found = [Command()]
    redirect = ""
    for token in _TOKEN.finditer(script):
        text = token[0]
        command = found[-1]
        if token["redirect"]:
            redirect = text
        elif token["word"] and redirect:
            _redirect(command, redirect, text, documents)
            redirect = ""
        elif token["word"]:
            command.words.append(text)
        elif token["operator"]:
            if text in ("(", ")"):
                found.append(Command([text]))
            found.append(Command(piped=text.startswith("|") and text != "||"))
    return [command for command in found if command.words or command.inputs]


def _redirect(command: Command, redirect: str, word: str, documents: list[str]) -> None:
    numbered = {f"\0{number}": text for number, text in enumerate(documents)}
    if redirect == "<":
        command.inputs.append(word)
    elif redirect == "<<<":
        command.document = numbered.get(word, "")
    elif not redirect.startswith("2") and not redirect.endswith("&"):
        command.redirected = True
