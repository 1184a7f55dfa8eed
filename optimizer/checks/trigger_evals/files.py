"""Trigger evals: tasks, and what must and must not be in Claude's context for them."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pydantic import Field, field_validator

from optimizer.errors import BadInput
from optimizer.files.schema import Schema, Version, validate
from optimizer.files.text import parse_json, read_text

Tier = Literal["must_load", "should_load", "skills", "selected"]


class Check(Schema):
    path: str
    tier: Tier | None = Field(None, alias="in")


class Eval(Schema):
    name: str = ""
    agent: str | None = None
    mode: str | None = None
    task: str = ""
    paths: tuple[str, ...] = Field((), max_length=100)
    expect: tuple[Check, ...] = ()
    absent: tuple[Check, ...] = ()
    max_must_bytes: int | None = Field(None, ge=0)

    @field_validator("paths")
    @classmethod
    def _in_the_project(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        pure = [PurePosixPath(path.replace("\\", "/")) for path in paths]
        for path in pure:
            if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in str(path):
                raise ValueError(
                    "holds a path outside the project; give files from the project's folder"
                )
        return tuple(map(str, pure))


class _EvalFile(Schema):
    version: Version
    scenarios: tuple[Eval, ...] = Field(max_length=5000)


def read_evals(given: Sequence[Path]) -> list[Eval]:
    evals: list[Eval] = []
    for place in given:
        found = _in_folder(place) if place.is_dir() else _in_file(place)
        if not found:
            raise BadInput(
                f"{place}: holds no trigger eval; add one, or run `wordopt reach` with no file"
            )
        evals += found
    return evals


def _in_folder(folder: Path) -> list[Eval]:
    """Other JSON files may lie beside the evals, and are passed over."""
    evals = []
    for path in sorted(folder.rglob("*.json")):
        parsed = parse_json(read_text(path), str(path))
        if isinstance(parsed, dict) and "scenarios" in parsed:
            evals += _named(parsed, path)
    return evals


def _in_file(path: Path) -> list[Eval]:
    parsed = parse_json(read_text(path), str(path))
    if not isinstance(parsed, dict):
        raise BadInput(f'{path}: is not a trigger eval; write {{"version": 1, "scenarios": [...]}}')
    return _named(parsed, path)


def _named(parsed: dict[str, Any], path: Path) -> list[Eval]:
    evals = validate(_EvalFile, parsed, str(path)).scenarios
    return [
        trigger_eval.model_copy(update={"name": trigger_eval.name or f"{path.name} #{number}"})
        for number, trigger_eval in enumerate(evals, 1)
    ]
