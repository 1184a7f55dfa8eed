"""Rows from promptfoo's tests. Their `skill-used` and `not-skill-used` assertions are the label."""

import math
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.as_typed import Altered, json_as_typed, yaml_as_typed
from optimizer.files.csv_rows import CsvRow, rows_from
from optimizer.files.schema import as_list
from optimizer.files.text import read_text
from optimizer.workspace.importing.labels import (
    QUERY_NOUNS,
    ImportRow,
    ImportSource,
    normalised,
    polarity,
    shown,
)
from optimizer.workspace.task import MAX_TASKS

_FILE = "file://"
_USED = "skill-used"
_NOT_USED = "not-skill-used"
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_MAX_NESTING = 5


def is_promptfoo(parsed: Any) -> bool:
    """A config, or a bare list of its tests."""
    if isinstance(parsed, dict) and "tests" in parsed and "providers" in parsed:
        return True
    tests = parsed.get("tests") if isinstance(parsed, dict) else parsed
    return any(map(_is_test, as_list(tests)))


def _is_test(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return str(entry).startswith(_FILE)
    return "vars" in entry and not any(normalised(key) in QUERY_NOUNS for key in entry)


def promptfoo_rows(parsed: Any, source: ImportSource) -> Iterator[ImportRow]:
    config = parsed if isinstance(parsed, dict) else {"tests": parsed}
    default = _mapping(config.get("defaultTest"), source)
    prompts = [_prompt(each, source) for each in as_list(config.get("prompts"))]
    if config.get("scenarios"):
        source.not_carried.append(f"{source.path}: its scenarios; list their tests under `tests`")
    others: list[str] = []
    room = MAX_TASKS
    for where, test in _tests(config.get("tests"), source):
        checks = as_list(test.get("assert"))
        if not polarity(_mapping(test.get("options"), source).get("disableDefaultAsserts")):
            checks = as_list(default.get("assert")) + checks
        label = _label(list(_flattened(checks, config, where)), where, source, others)
        if label is None:
            source.not_carried.append(f"{where}: it has no `{_USED}` or `{_NOT_USED}` assertion")
            continue
        variables = _mapping(default.get("vars"), source) | _mapping(test.get("vars"), source)
        metadata = _mapping(test.get("metadata"), source)
        label |= {key: metadata[key] for key in ("split", "level") if key in metadata}
        for prompt in prompts or [_only_variable(variables, where, source)]:
            for query in _rendered(prompt, variables, where, source, room):
                room -= 1
                yield ImportRow(where, {"query": query, **label})
    if others:
        source.not_carried.append(f"{source.path}: its assertions that are not about skills")


def _files(reference: str, source: ImportSource) -> list[Path]:
    """A plugin's config is read unasked, so it may not bring in files from elsewhere."""
    folder = source.path.parent
    name = reference.removeprefix(_FILE)
    pattern = "*" in name and not Path(name).is_absolute()
    paths = sorted(folder.glob(re.sub(r"\*\*+(?!/)", "*", name))) if pattern else [folder / name]
    if not paths or not all(path.resolve().is_relative_to(folder.resolve()) for path in paths):
        raise BadInput(
            f"{source.path}: the file {shown(name)} is not in its folder; "
            "move it there, or import it by itself"
        )
    return paths


def _parsed(path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix not in (".yaml", ".yml", ".json", ".jsonl", ".csv"):
        raise BadInput(f"{path}: is no YAML, JSON or CSV, and is not run; write its tests as YAML")
    text = read_text(path)
    if suffix == ".csv":
        return csv_tests(text, path)
    if suffix == ".jsonl":
        return [json_as_typed(line, str(path)) for line in text.split("\n") if line.strip()]
    return (json_as_typed if suffix == ".json" else yaml_as_typed)(text, str(path))


def csv_tests(text: str, path: Path) -> list[dict[str, Any]]:
    """Each column is a variable, but for `__expected`, `__expected1` and so on."""
    lines = text.split("\n")
    delimiter = max(",;\t", key=lines[0].count)
    rows = (row for row in rows_from(lines, 0, delimiter, str(path)) if row.cells)
    header = next(rows, CsvRow([])).cells
    tests = []
    for row in rows:
        swallowed = any(f"{_USED}:" in cell and "\n" in cell for cell in row.cells)
        if len(row.cells) > len(header) or swallowed:
            raise BadInput(
                f"{path}:{row.line}: its cells do not line up with the header; "
                "check its quotes and commas"
            )
        named = zip(header, row.cells, strict=False)
        filled = {key.strip(): cell for key, cell in named if cell.strip()}
        cells = [cell for key, cell in filled.items() if key.lower().startswith("__expected")]
        pairs = [cell.partition(":") for cell in cells]
        checks = [{"type": kind.strip(), "value": value.strip()} for kind, _, value in pairs]
        variables = {key: cell for key, cell in filled.items() if not key.startswith("__")}
        tests.append({"vars": variables, "assert": checks})
    return tests


def _mapping(value: Any, source: ImportSource) -> dict[Any, Any]:
    if isinstance(value, str):
        value = _parsed(_files(value, source)[0])
    return value if isinstance(value, dict) else {}


def _tests(tests: Any, source: ImportSource) -> Iterator[tuple[str, dict[Any, Any]]]:
    for number, entry in enumerate(as_list(tests), 1):
        found = {f"{source.path}, row {number}": entry}
        if isinstance(entry, str):
            found = {
                f"{path}, row {row}": test
                for path in _files(entry, source)
                for row, test in enumerate(as_list(_parsed(path)), 1)
            }
        for where, test in found.items():
            if not isinstance(test, dict):
                raise BadInput(f"{where}: is no test; give it `vars` and `assert`")
            yield where, test


def _flattened(
    checks: list[Any], config: Mapping[str, Any], where: str, depth: int = 0
) -> Iterator[dict[Any, Any]]:
    """Assertions, with those of an `assert-set` or a `$ref` in their place."""
    for check in checks:
        if isinstance(check, dict) and "$ref" in check:
            target: Any = config
            for key in str(check["$ref"]).removeprefix("#/").split("/"):
                target = target.get(key) if isinstance(target, dict) else None
            check = target
        if not isinstance(check, dict) or "$ref" in check or depth > _MAX_NESTING:
            raise BadInput(f"{where}: has an assertion that cannot be read; write it out in full")
        if check.get("type") == "assert-set":
            yield from _flattened(as_list(check.get("assert")), config, where, depth + 1)
        else:
            yield check


def _label(
    checks: list[dict[Any, Any]], where: str, source: ImportSource, others: list[str]
) -> dict[str, Any] | None:
    """None if no assertion is about skills. `others` gets the place of those that are not."""
    used: list[list[str]] = []
    not_used: list[list[str]] = []
    for check in checks:
        if check.get("type") not in (_USED, _NOT_USED):
            others.append(where)
            continue
        for value in as_list(check.get("value")) or [None]:
            bounds = value if isinstance(value, dict) else {}
            if check["type"] == _NOT_USED or bounds.get("max") == "0":
                not_used.append(_names(value, where, source))
            elif bounds.get("min", "0" if "max" in bounds else "1") != "0":
                used.append(_names(value, where, source))
    if not used and not not_used:
        return None
    if len(used) > 1:
        source.not_carried.append(f"{where}: that all its skills be used; any one of them passes")
    return {
        "should_trigger": bool(used),
        "expect_skill": [name for names in used for name in names],
        "forbid_skill": [name for names in not_used for name in names],
    }


def _names(value: Any, where: str, source: ImportSource) -> list[str]:
    """The skills that a name or a pattern stands for. `*` stands for whatever is tuned."""
    if isinstance(value, dict) and "pattern" in value:
        pattern = str(value["pattern"]).lower()
        matches = [name for name in source.skills if fnmatchcase(name.lower(), pattern)]
        return [] if pattern == "*" else matches or [pattern]
    name = value.get("name") if isinstance(value, dict) else value
    if not isinstance(name, str) or "{{" in name:
        raise BadInput(f"{where}: a skill assertion names no skill; put the name under `value`")
    return [name]


def _prompt(entry: Any, source: ImportSource) -> str:
    if isinstance(entry, dict):
        entry = entry.get("raw") or entry.get("id")
    text = _text(entry, str(source.path), source)
    if re.search(r"\{[{%#]|(?m:^---$)", _VARIABLE.sub("", text)):
        raise BadInput(
            f"{source.path}: a prompt uses more than plain {{{{variables}}}}; "
            "import a copy whose prompt is just the variable with the user's words"
        )
    return text


def _text(value: Any, where: str, source: ImportSource) -> str:
    """The value itself, or the text file that it names."""
    if isinstance(value, str) and not value.startswith(_FILE):
        return value
    paths = _files(value, source) if isinstance(value, str) else []
    if len(paths) != 1 or paths[0].suffix.lower() not in (".txt", ".md"):
        raise BadInput(
            f"{where}: a prompt or a variable is missing, or is no plain text; "
            "write it in quotes, or in one .txt or .md file"
        )
    return read_text(paths[0]).strip()


def _only_variable(variables: Mapping[Any, Any], where: str, source: ImportSource) -> str:
    """The prompt for tests that come with none."""
    names = [name for name in variables if source.role(name) == "query"] or list(variables)
    if len(names) != 1 or not re.fullmatch(r"\w+", str(names[0])):
        raise BadInput(
            f"{where}: no one variable holds the query; import the config that has its prompt"
        )
    return f"{{{{{names[0]}}}}}"


def _rendered(
    prompt: str, variables: Mapping[Any, Any], where: str, source: ImportSource, room: int
) -> Iterator[str]:
    """A variable that is a list gives a query for each of its values, as in promptfoo."""
    choices = {
        name: [_text(value, where, source) for value in as_list(variables.get(name)) or [None]]
        for name in _VARIABLE.findall(prompt)
    }
    if math.prod(map(len, choices.values())) > room:
        raise BadInput(f"{source.path}: gives over {MAX_TASKS:,} queries; import a sample")
    for values in product(*choices.values()):
        text = _filled(prompt, dict(zip(choices, values, strict=True)))
        if any(name in variables for value in values for name in _VARIABLE.findall(value)):
            raise BadInput(f"{where}: one variable uses another; write its text out")
        altered = [each for each in (prompt, *values) if isinstance(each, Altered)]
        worst = max(altered, key=lambda each: each.surely, default=None)
        yield text if worst is None else Altered(text, worst.why, surely=worst.surely)


def _filled(prompt: str, values: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda found: values[found[1]], prompt)
