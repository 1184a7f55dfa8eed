"""Rows from other tools' files, which are known by their shape. `imports` reads the labels."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.schema import parse_yaml
from optimizer.files.text import one_line, parse_json, read_text
from optimizer.wording import frontmatter

COLUMNS = {
    "query": ("query", "prompt", "task", "input", "question", "text"),
    "label": (
        "should_trigger",
        "expected_trigger",
        "shouldtrigger",
        "trigger",
        "label",
        "polarity",
        "expected",
    ),
    "expects": tuple(
        f"{verb}_{noun}{plural}"
        for noun in ("skill", "agent", "subagent", "tool", "mcp_tool", "command")
        for verb in ("expect", "expected")
        for plural in ("", "s")
    ),
    "forbids": tuple(
        f"{verb}_{noun}{plural}"
        for noun in ("skill", "agent", "tool")
        for verb in ("forbid", "forbidden")
        for plural in ("", "s")
    ),
    "split": ("split",),
    "level": ("level",),
}
"""Each column that is read, and the names that it goes by."""
Row = tuple[str, Mapping[str, Any]]
"""Where a row stands, for messages, and its fields."""


def normalised(value: Any) -> str:
    """A header or a label as it is looked up: "Should trigger?" is `should_trigger`."""
    if value is None:
        return ""
    return re.sub(r"[\s-]+", "_", str(value).strip().rstrip("?").lower())


def read_rows(path: Path, skills: Mapping[str, str], not_carried: list[str]) -> Iterator[Row]:
    """The rows of a file, or of a folder of cases. What is left out is added to `not_carried`."""
    if path.is_dir():
        yield from _eval_folder(path, skills, not_carried)
        return
    for where, item in _items(path, not_carried):
        if not isinstance(item, dict):
            raise BadInput(
                f'{where}: has no label; write {{"query": "...", "should_trigger": true}}'
            )
        if "task" in item and ("expect" in item or "absent" in item):
            row = _trigger_eval(item, skills)
            if row:
                yield where, row
            else:
                not_carried.append(f"{where}: it is about none of the plugin's skills")
        elif any(map(normalised, item.values())):
            yield where, item


def _items(path: Path, not_carried: list[str]) -> list[tuple[str, Any]]:
    """The entries of a file of JSON lines, YAML, JSON or a table, each with where it stands."""
    text = read_text(path)
    numbered = enumerate(text.split("\n"), 1)
    lines = {f"{path}:{number}": line for number, line in numbered if line.strip()}
    if len(lines) > 1 and all(re.fullmatch(r"\s*\{.*\}\s*", line) for line in lines.values()):
        return [(where, parse_json(line, where)) for where, line in lines.items()]
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        parsed = parse_yaml(text, str(path))
    elif suffix == ".json" or re.match(r"\s*(\{|\[\s*[{\]])", text):
        parsed = parse_json(text, str(path))
    else:
        return list(_table(text, path))
    items = _unwrapped(parsed, path, not_carried)
    return [(f"{path}, row {number}", item) for number, item in enumerate(items, 1)]


def _unwrapped(parsed: Any, path: Path, not_carried: list[str]) -> list[Any]:
    """A list as it is, or all the lists of records in a mapping."""
    if isinstance(parsed, list):
        return parsed
    if not isinstance(parsed, dict):
        return []
    items = []
    other_keys = []
    for key, value in parsed.items():
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            items += value
        elif key != "version":
            other_keys.append(str(key))
    if other_keys:
        not_carried.append(f"{path}: the top-level {one_line(', '.join(other_keys))}")
    return items


def _table(text: str, path: Path) -> Iterator[Row]:
    """The delimiter is the first under which a header shows. A title above it does no harm."""
    for delimiter in "\t;,":
        reader = csv.reader(
            io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=delimiter != "\t"
        )
        header: list[str] = []
        try:
            for row in reader:
                where = f"{path}:{reader.line_num}"
                if not header:
                    header = row if _is_header(row) else []
                elif any(cell.strip() for cell in row[len(header) :]):
                    raise BadInput(
                        f"{where}: has more cells than the header; "
                        f"quote text that holds `{delimiter}`"
                    )
                elif row != header:  # Tables that were joined repeat it.
                    yield where, dict(zip(header, row, strict=False))
        except csv.Error as error:
            if header:
                raise BadInput(
                    f"{path}:{reader.line_num}: is not valid CSV ({error}); check its quotes"
                ) from None
        if header:
            return
    raise BadInput(
        f"{path}:1: has no header row with labels; "
        "name one column `query` and another `should_trigger`"
    )


def _is_header(row: list[str]) -> bool:
    names = {normalised(cell) for cell in row}
    has_query = not names.isdisjoint(COLUMNS["query"])
    has_label = not names.isdisjoint(COLUMNS["label"] + COLUMNS["expects"])
    return has_query and has_label


def _trigger_eval(item: Mapping[str, Any], skills: Mapping[str, str]) -> dict[str, Any] | None:
    """One of `reach`'s trigger evals as a row, or None if it is about none of the skills."""
    rest = {key: value for key, value in item.items() if key not in ("expect", "absent") and value}
    expected = _skills_checked(item.get("expect"), skills)
    if expected:
        return {**rest, "should_trigger": True, "expect_skill": expected}
    absent = _skills_checked(item.get("absent"), skills)
    if absent:
        return {**rest, "should_trigger": False, "forbid_skill": absent}
    return None


def _skills_checked(checks: Any, skills: Mapping[str, str]) -> list[str]:
    names = []
    for check in checks or ():
        if not isinstance(check, dict):
            continue
        path = re.sub(r"/SKILL\.md$|\.md$", "", str(check.get("path")))
        name = path.rpartition("/")[2]
        if name == "SKILL":  # A bare skill has no folder in its path.
            names.append(next(iter(skills)))
        elif name in skills:
            names.append(name)
    return names


def _eval_folder(folder: Path, skills: Mapping[str, str], not_carried: list[str]) -> Iterator[Row]:
    """`claude plugin eval` cases. A grader on the Skill tool is the label."""
    markers = [*folder.rglob("prompt.md"), *folder.rglob("case.yaml")]
    for case in sorted({path.parent for path in markers}):
        spec = _case_spec(case / "case.yaml")
        prompt = _case_prompt(case, spec)
        graders = [grader for grader in spec.get("graders") or () if isinstance(grader, dict)]
        for path in sorted(case.glob("graders/*.md")):
            graders.append(frontmatter.fields(read_text(path)))
        triggers = [
            grader
            for grader in graders
            if grader.get("type") == "tool_used" and grader.get("tool") == "Skill"
        ]
        if not triggers:
            not_carried.append(f"{case}: it has no `tool_used` grader on Skill")
            continue
        if len(graders) > 1 or spec.get("context"):
            not_carried.append(f"{case}: its other graders and its scaffold")
        wanting_a_call = [grader for grader in triggers if str(grader.get("max")) != "0"]
        row = {"query": prompt, "should_trigger": bool(wanting_a_call)}
        if wanting_a_call:
            row["expect_skill"] = _skill_graded(wanting_a_call[0], skills)
        else:
            row["forbid_skill"] = _skill_graded(triggers[0], skills)
        yield str(case), row


def _case_spec(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    spec = parse_yaml(read_text(path), str(path))
    if not isinstance(spec, dict):
        raise BadInput(f"{path}: is not a mapping; write `key: value` lines")
    return spec


def _case_prompt(case: Path, spec: Mapping[str, Any]) -> Any:
    if (case / "prompt.md").exists():
        return re.sub(r"(?s)\A---\n(?:.*?\n)?---\n", "", read_text(case / "prompt.md"))
    execution = spec.get("execution")
    return execution.get("prompt") if isinstance(execution, dict) else spec.get("prompt")


def _skill_graded(grader: Mapping[str, Any], skills: Mapping[str, str]) -> str | None:
    """The skill that a grader's pattern names, if it names just one."""
    words = re.findall(r"[\w-]+", str(grader.get("input_match")))
    named = {skills[word] for word in words if word in skills}
    return named.pop() if len(named) == 1 else None
