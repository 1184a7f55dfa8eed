"""Rows from a folder of `claude plugin eval` cases. A grader on the Skill tool is the label."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.as_typed import yaml_as_typed
from optimizer.files.text import read_text
from optimizer.plugin import frontmatter
from optimizer.workspace.importing.labels import ImportRow, ImportSource


def case_rows(source: ImportSource) -> Iterator[ImportRow]:
    folder = source.path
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
            source.not_carried.append(f"{case}: it has no `tool_used` grader on Skill")
            continue
        if len(graders) > 1 or spec.get("context"):
            source.not_carried.append(f"{case}: its other graders and its scaffold")
        wanting_a_call = [grader for grader in triggers if str(grader.get("max")) != "0"]
        row = {"query": prompt, "should_trigger": bool(wanting_a_call)}
        if wanting_a_call:
            row["expect_skill"] = _skill_graded(wanting_a_call[0], source.skills)
        else:
            row["forbid_skill"] = _skill_graded(triggers[0], source.skills)
        yield ImportRow(str(case), row)


def _case_spec(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    spec = yaml_as_typed(read_text(path), str(path))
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
