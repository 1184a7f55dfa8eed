"""The files whose contents Claude read or searched, by a tool or through the shell.

To name a file is not to read it: a listing, an echo, a write and an excluded folder do not count.

Commands are parsed and not run, so every branch of an `if` counts, as does a glob that could match.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product

from optimizer.checker.programs import Effect, effect_of, read_by_python
from optimizer.checker.read_targets import ReadTarget, searched
from optimizer.checker.shell import PART, QUOTED_PART, Command, commands
from optimizer.claude.transcript import ROOT, Call

_PROJECT = f"{ROOT}/project"
_PREFIXES = frozenset(
    "! { } command declare do done elif else env export fi if local nice then time until "
    "while".split()
)
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_XARGS_VALUES = ("-I", "-n", "-P", "-L", "-d")
_MAX_SPELLINGS = 200
_MAX_DEPTH = 8


def targets_read(calls: Sequence[Call], variables: Mapping[str, str]) -> Iterator[ReadTarget]:
    # Claude Code keeps the main agent's folder from one command to the next, but no variable.
    folder = _PROJECT
    for call in calls:
        if call.name == "Read" and call.succeeded and call.path:
            yield ReadTarget(call.path)
        elif call.name == "Grep" and call.succeeded:
            path = posixpath.join(folder, str(call.input.get("path") or "."))
            only = str(call.input.get("glob") or "").split()
            if kind := call.input.get("type"):
                only.append(f"*.{kind}".replace("markdown", "md"))
            yield from searched([path], only)
        elif call.name == "Bash" and _ran(call):
            shell = _Shell(folder, {name: [value] for name, value in variables.items()})
            shell.run(str(call.input.get("command")))
            yield from (target for target in shell.read if not _was_missing(target, call))
            if call.succeeded and not call.subagent:
                was_reset = "cwd was reset" in (call.result or "")
                folder = _PROJECT if was_reset else shell.folder


def _ran(call: Call) -> bool:
    """A command that ends in a failure may have read a file on its way."""
    return call.succeeded or (not call.denied and (call.result or "").startswith("Exit code"))


def _was_missing(target: ReadTarget, call: Call) -> bool:
    missing = re.findall(r"([^\s:'\"]+)['\"]?: No such file", call.result or "")
    return any(f"{target.glob}/".count(f"/{posixpath.normpath(name)}/") for name in missing)


@dataclass
class _Shell:
    """Follows a script. A variable has every value that it may take, as in a loop."""

    folder: str
    variables: dict[str, list[str]]
    read: list[ReadTarget] = field(default_factory=list)
    listings: list[ReadTarget] = field(default_factory=list)
    """Files that a command listed. In a word, `\\0N\\0` stands for the one at index N."""
    depth: int = 0

    def run(self, script: str) -> list[ReadTarget]:
        """Returns the files whose names the script prints last."""
        listed: list[ReadTarget] = []
        outer_folders = []
        for command in commands(script):
            if command.words == ["("]:
                outer_folders.append(self.folder)
            elif command.words == [")"]:
                self.folder = outer_folders.pop() if outer_folders else self.folder
            else:
                listed = self._command(command, listed if command.piped else [])
        return listed

    def _inner(self, script: str, arguments: Sequence[str] = ()) -> list[ReadTarget]:
        if self.depth >= _MAX_DEPTH:
            return []
        positional = {name: list(arguments) for name in ("0", "1")}
        inner = replace(self, variables=self.variables | positional, depth=self.depth + 1)
        return inner.run(script)

    def _command(self, command: Command, piped: list[ReadTarget]) -> list[ReadTarget]:
        typed = list(command.words)
        while typed and (typed[0] in _PREFIXES or _ASSIGNMENT.match(typed[0])):
            if assignment := _ASSIGNMENT.match(typed.pop(0)):
                self.variables[assignment[1]] = self._spellings(assignment[2].strip("()"))
        words = [spelling for word in typed for spelling in self._spellings(word)]
        inputs = [spelling for word in command.inputs for spelling in self._spellings(word)]
        if not words or words[0] not in ("wc", "tee"):
            self._note(self._effect("cat", inputs, command), command)
        return self._program(words, command, piped) if words else []

    def _program(
        self, words: list[str], command: Command, piped: list[ReadTarget]
    ) -> list[ReadTarget]:
        program = posixpath.basename(words[0])
        arguments = words[1:]
        if program in ("cd", "pushd"):
            self._enter(arguments[-1] if arguments else f"{ROOT}/home")
        elif program == "for" and arguments:
            self.variables[arguments[0]] = arguments[2:]
        elif program == "read" and arguments:
            self.variables[arguments[-1]] = self._names(piped)
        elif program == "timeout" and len(arguments) > 1:
            return self._program(arguments[1:], command, piped)
        elif program == "xargs":
            return self._for_each(_after_xargs_options(arguments), piped, command)
        elif program in ("sh", "bash", "zsh") and "-c" in arguments[:-1]:
            script, *rest = arguments[arguments.index("-c") + 1 :]
            return self._inner(script, rest)
        elif program.startswith("python") and (command.document or "-c" in arguments):
            self.read += read_by_python(" ".join([command.document, *arguments]), self.folder)
        else:
            effect = self._effect(program, arguments, command)
            self._note(effect, command)
            if program == "find" and "-exec" in arguments:
                self._for_each(arguments[arguments.index("-exec") + 1 :], effect.listed, command)
            # A filter such as `sort` or `head` hands a listing on.
            return effect.listed or piped
        return []

    def _enter(self, folder: str) -> None:
        if folder == "-":
            self.folder = _PROJECT
        else:
            self.folder = posixpath.normpath(posixpath.join(self.folder, folder))

    def _effect(self, program: str, arguments: list[str], command: Command) -> Effect:
        has_input = command.piped or bool(command.inputs)
        effect = effect_of(program, arguments, self.folder, has_input=has_input)
        return Effect(self._resolved(effect.read), self._resolved(effect.listed))

    def _note(self, effect: Effect, command: Command) -> None:
        # `cat a > b` is a copy, and shows Claude nothing.
        if not command.redirected:
            self.read += effect.read

    def _for_each(
        self, words: list[str], listed: list[ReadTarget], command: Command
    ) -> list[ReadTarget]:
        names = self._names(listed)
        if not words or not names:
            return []
        if not any("{}" in word for word in words):
            words = [*words, "{}"]
        filled = []
        for word in words:
            filled += [word.replace("{}", name) for name in names] if "{}" in word else [word]
        return self._program(filled, command, [])

    def _names(self, listed: list[ReadTarget]) -> list[str]:
        first = len(self.listings)
        self.listings += listed[:_MAX_SPELLINGS]
        return [f"\0{number}\0" for number in range(first, len(self.listings))]

    def _resolved(self, targets: list[ReadTarget]) -> list[ReadTarget]:
        resolved = []
        for target in targets:
            listing = re.search(r"\0(\d+)\0", target.glob)
            known = listing and int(listing[1]) < len(self.listings)
            resolved.append(self.listings[int(listing[1])] if listing and known else target)
        return resolved

    def _spellings(self, word: str, parts: re.Pattern[str] = PART) -> list[str]:
        """What a word may be, once its quotes, variables and substitutions are worked out."""
        values = [self._values(part) for part in parts.finditer(word)]
        return ["".join(pieces) for pieces in islice(product(*values), _MAX_SPELLINGS)]

    def _values(self, part: re.Match[str]) -> list[str]:
        kind = part.lastgroup or ""
        text = part[kind]
        if kind == "quoted":
            return self._spellings(text[1:-1], QUOTED_PART)
        if kind == "command":
            script = text[1:-1] if text.startswith("`") else text[2:-1]
            if script.strip() in ("pwd", "git rev-parse --show-toplevel"):
                return [self.folder if "pwd" in script else _PROJECT]
            return self._names(self._inner(script)) or [""]
        if kind in ("variable", "braced"):
            built_in = {"PWD": [self.folder], "HOME": [f"{ROOT}/home"]}
            return self.variables.get(text) or built_in.get(text) or [f"${text}"]
        return [text]


def _after_xargs_options(arguments: list[str]) -> list[str]:
    words = list(arguments)
    placeholder = "{}"
    while words and words[0].startswith("-"):
        option = words.pop(0)
        value = words.pop(0) if option in _XARGS_VALUES and words else option[2:]
        if option.startswith("-I") and value:
            placeholder = value
    return [word.replace(placeholder, "{}") for word in words]
