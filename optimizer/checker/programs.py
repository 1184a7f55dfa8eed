"""What the usual programs do with their arguments: read files, list them, or neither."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from optimizer.checker.read_targets import ReadTarget, files, searched

_READ_NOTHING = frozenset(
    """[ [[ : basename case chmod chown cksum cp dirname du exit false file install ln md5sum mkdir
    mv popd pwd readlink realpath rm rmdir rsync set sha1sum sha256sum shasum stat tar tee test
    touch tr tree true truncate type unset wc which zip""".split()
)
_GREPS = ("grep", "egrep", "fgrep")
_RECURSIVE_GREPS = ("rg", "ag", "ack")
_SCRIPTED = ("sed", "awk", "gawk", "jq", "yq", "perl")
_GREP_VALUES = """-e -f -m -A -B -C -g -t -T --regexp --file --glob --iglob --type --type-not
    --include --exclude --exclude-dir --ignore --ignore-dir --max-count --context""".split()
_PYTHON_READS = re.compile(
    r"""open\(\s*['"]([^'"]+)['"]\s*(?:\)|,\s*(?:['"]r|encoding))"""
    r"""|Path\(\s*['"]([^'"]+)['"]\s*\)\.read_"""
)
_PYTHON_GLOB = re.compile(r"""(?:Path\(['"]([^'"]+)['"]\)\.)?r?glob\(\s*['"]([^'"]+)['"]""")


@dataclass(frozen=True)
class Effect:
    read: list[ReadTarget] = field(default_factory=list)
    listed: list[ReadTarget] = field(default_factory=list)
    """The files whose names it prints, which a later command may read."""


def effect_of(program: str, arguments: Sequence[str], folder: str, *, has_input: bool) -> Effect:
    """A program that is not known here is taken to read the files that it is given."""
    _, operands = _parsed(arguments)
    paths = _within(folder, operands)
    if program in _READ_NOTHING:
        return Effect()
    if program in ("echo", "printf"):
        return Effect(listed=files(paths))
    if program == "ls":
        return Effect(listed=searched(paths or [folder]))
    if program == "find":
        return Effect(listed=_found(arguments, folder))
    if program == "git":
        return _git(arguments, folder)
    if program in (*_GREPS, *_RECURSIVE_GREPS):
        recursive = program in _RECURSIVE_GREPS
        return _grep(arguments, folder, recursive=recursive, has_input=has_input)
    if program in _SCRIPTED:
        return _scripted(program, arguments, folder)
    return Effect(read=files(paths))


def read_by_python(code: str, folder: str) -> list[ReadTarget]:
    """Only paths that the code spells out are found."""
    paths = [opened or path for opened, path in _PYTHON_READS.findall(code)]
    if re.search(r"\.read(_text|lines)?\(", code):
        paths += [posixpath.join(*parts) for parts in _PYTHON_GLOB.findall(code)]
    return files(_within(folder, paths))


def _within(folder: str, paths: Sequence[str]) -> list[str]:
    return [posixpath.join(folder, path) for path in paths if path]


def _parsed(
    arguments: Sequence[str], with_values: Collection[str] = ()
) -> tuple[dict[str, list[str]], list[str]]:
    """The values of each option, and the operands."""
    options: dict[str, list[str]] = defaultdict(list)
    operands: list[str] = []
    remaining = iter(arguments)
    for word in remaining:
        if word == "--":
            operands += remaining
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            options[name].append(
                next(remaining, "") if name in with_values and not equals else value
            )
        elif word.startswith("-"):
            for end, letter in enumerate(word[1:], 2):
                if f"-{letter}" in with_values:
                    options[f"-{letter}"].append(word[end:] or next(remaining, ""))
                    break
                options[f"-{letter}"].append("")
        else:
            operands.append(word)
    return options, operands


def _grep(arguments: Sequence[str], folder: str, *, recursive: bool, has_input: bool) -> Effect:
    options, operands = _parsed(arguments, _GREP_VALUES)

    def given(*names: str) -> list[str]:
        return [value for name in names for value in options[name]]

    if not given("-e", "-f", "--regexp", "--file", "--files"):
        operands = operands[1:]
    if not recursive and not given("-r", "-R", "--recursive"):
        targets = files(_within(folder, operands))
        return Effect(targets, targets)
    only = given("--include", "-g", "--glob", "--iglob")
    only += [f"*.{kind}".replace("markdown", "md") for kind in given("-t", "--type")]
    excluded = given("--exclude", "--exclude-dir", "--ignore", "--ignore-dir")
    # Git's pathspecs exclude with a prefix.
    excluded += [re.sub(r"^:(\(\w+\)|.)", "", path) for path in operands if path.startswith(":")]
    paths = _within(folder, [path for path in operands if not path.startswith(":")])
    if not paths and not has_input:
        paths = [folder]
    targets = searched(paths, only, excluded)
    return Effect([] if given("--files") else targets, targets)


def _scripted(program: str, arguments: Sequence[str], folder: str) -> Effect:
    options, operands = _parsed(arguments, ("-e", "-f", "-F", "-v"))
    if program != "jq" and (options["-i"] or options["--in-place"]):
        return Effect()
    if not options["-e"] and not options["-f"]:
        operands = operands[1:]
    return Effect(read=files(_within(folder, operands)))


def _found(arguments: Sequence[str], folder: str) -> list[ReadTarget]:
    tests = [n for n, word in enumerate(arguments) if word.startswith(("-", "!", "("))]
    starts = arguments[: min(tests, default=len(arguments))]
    only = []
    excluded = []
    for number in tests:
        if arguments[number] not in ("-name", "-iname", "-path", "-ipath"):
            continue
        glob, *after = arguments[number + 1 : number + 3] or ["*"]
        if after == ["-prune"] or (number and arguments[number - 1] in ("!", "-not")):
            excluded.append(glob)
        elif "path" in arguments[number]:
            only += [glob, f"{glob}/**"]
        else:
            only.append(glob)
    return searched(_within(folder, starts) or [folder], only, excluded)


def _git(arguments: Sequence[str], folder: str) -> Effect:
    if arguments[:1] == ["--no-pager"]:
        return _git(arguments[1:], folder)
    if len(arguments) > 2 and arguments[0] == "-C":
        return _git(arguments[2:], posixpath.join(folder, arguments[1]))
    verb, *rest = arguments or [""]
    if verb == "grep":
        return _grep(rest, folder, recursive=True, has_input=False)
    options, operands = _parsed(rest)
    # `HEAD:notes.md` is a file as it was.
    named = [path.rpartition(":")[2] for path in operands if not path.startswith(":")]
    paths = _within(folder, named)
    if verb == "ls-files":
        return Effect(listed=searched(paths or [folder]))
    shows_text = verb in ("show", "diff", "blame", "cat-file") or (verb == "log" and options["-p"])
    names_only = options["--stat"] or options["--name-only"] or options["--name-status"]
    return Effect(read=searched(paths)) if shows_text and not names_only else Effect()
