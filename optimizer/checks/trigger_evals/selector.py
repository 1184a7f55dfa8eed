"""Routing keys that Claude Code ignores, decided by a small selector or by the user's own."""

import itertools
import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from optimizer.checks.delivery.artifacts import ROUTING_KEYS, Artifact
from optimizer.checks.delivery.results import Placement, left_out
from optimizer.checks.trigger_evals.files import Eval
from optimizer.claude.faults import Fault
from optimizer.claude.user_command import run_command
from optimizer.errors import BadInput
from optimizer.files.globs import fits_frontmatter
from optimizer.files.schema import suggestion
from optimizer.files.stems import holds_stems
from optimizer.files.words import words
from optimizer.workspace.neutral_tasks import TASKS

TIERS = ("must_load", "should_load", "skills")
ALL_KEYS = "all-keys"
ANY_CUE = "any-cue"
READINGS = (ALL_KEYS, ANY_CUE)
_CUE_NOUNS = {
    "triggers": "trigger",
    "aliases": "alias",
    "entities": "entity",
    "task_types": "task type",
}
_COMMAND_SECONDS = 60


def fires(trigger: str, task: str) -> bool:
    """As whole words in order, whatever their case."""
    phrase = " ".join(words(trigger))
    text = " ".join(words(task))
    return bool(phrase) and f" {phrase} " in f" {text} "


def glob_fits(pattern: str, path: str) -> tuple[bool, bool]:
    """Whether it fits as a glob from the project's root, and as a line of `.gitignore` would."""
    parts = path.split("/")
    bounds = itertools.combinations(range(len(parts) + 1), 2)
    stretches = ("/".join(parts[start:end]) for start, end in bounds)
    anywhere = any(fits_frontmatter(pattern, stretch) for stretch in stretches)
    return fits_frontmatter(pattern, path), anywhere


@dataclass(frozen=True)
class Selector:
    """wordopt's own selector in one of its two readings, or else the user's `command`."""

    reading: str = ANY_CUE
    command: str | None = None

    def __post_init__(self) -> None:
        if self.reading not in READINGS:
            advice = suggestion(str(self.reading), READINGS)
            raise BadInput(f'--selector: "{self.reading}" is not known; {advice}')
        if self.command and self.reading != ANY_CUE:
            raise BadInput("--selector-cmd replaces --selector; give only one of them")

    @property
    def keys(self) -> tuple[str, ...]:
        """It decides for an artifact whose frontmatter has one of these."""
        return ("agents", "modes", *_CUE_NOUNS) if self._any_cue else ROUTING_KEYS

    @property
    def _any_cue(self) -> bool:
        return self.reading == ANY_CUE and not self.command

    def choose(self, artifacts: Sequence[Artifact], trigger_eval: Eval) -> dict[str, Placement]:
        """Where it puts each artifact that it decides, by path."""
        routed = [each for each in artifacts if any(map(each.values, self.keys))]
        if self.command:
            return select_by_command(self.command, routed, trigger_eval)
        return {artifact.path: select(artifact, trigger_eval, self.reading) for artifact in routed}

    def loose_cues(self, artifact: Artifact) -> Iterator[str]:
        """A warning for each cue that fires on a neutral task."""
        matches = holds_stems if self._any_cue else fires
        for noun, cue in _cues(artifact, _CUE_NOUNS if self._any_cue else ["triggers"]):
            fired = [task for task in TASKS if matches(cue, task)]
            if fired:
                yield (
                    f'{artifact.path}: the {noun} "{cue}" fires on {len(fired)} of '
                    f'{len(TASKS)} neutral tasks, such as "{fired[0]}"; '
                    "narrow it to a phrase that only its own work holds"
                )


def select(artifact: Artifact, trigger_eval: Eval, reading: str) -> Placement:
    """`agents` and `modes` are filters in both readings, which differ in the cues they need."""
    matched = []
    for noun, given in (("agent", trigger_eval.agent), ("mode", trigger_eval.mode)):
        allowed = [value.casefold() for value in artifact.values(f"{noun}s")]
        if not allowed:
            continue
        if {"*", "all", (given or "").casefold()}.isdisjoint(allowed):
            return _name_mismatch(noun, given, allowed)
        matched.append(f"{noun} {given}")

    cues = (
        _any_cue(artifact, trigger_eval)
        if reading == ANY_CUE
        else _all_keys(artifact, trigger_eval)
    )
    if isinstance(cues, Placement):
        return cues
    tiers = frozenset({_tier(artifact, reading)})
    return Placement(tiers, ", ".join(matched + cues), engine="selector")


def _all_keys(artifact: Artifact, trigger_eval: Eval) -> list[str] | Placement:
    """The path and the trigger that matched, or why the artifact is left out."""
    matched = []
    patterns = artifact.values("paths")
    if patterns:
        fitting = [pattern for pattern in patterns if _fits_any(pattern, trigger_eval.paths)]
        if not fitting:
            return _no_path(patterns)
        matched.append(f"path {fitting[0]}")

    triggers = artifact.values("triggers")
    if triggers:
        fired = [trigger for trigger in triggers if fires(trigger, trigger_eval.task)]
        if not fired:
            return _no_trigger(triggers, trigger_eval.task)
        matched.append(f'trigger "{fired[0]}"')
    return matched


def _any_cue(artifact: Artifact, trigger_eval: Eval) -> list[str] | Placement:
    """Every cue that matched, since each alone would bring it in, or why it is left out."""
    if artifact.values("load_tier") == ["always"]:
        return ["`load_tier: always`"]
    patterns = artifact.values("paths")
    cues = _cues(artifact, _CUE_NOUNS)
    matched = [f"path {pattern}" for pattern in patterns if _fits_any(pattern, trigger_eval.paths)]
    matched += [f'{noun} "{cue}"' for noun, cue in cues if holds_stems(cue, trigger_eval.task)]
    if matched or not (patterns or cues):
        return matched
    if not cues:
        return _no_path(patterns)
    missed = _no_trigger([cue for _, cue in cues], trigger_eval.task)
    if patterns:
        return replace(missed, detail=f"{_no_path(patterns).detail}, and {missed.detail}")
    return missed


def _cues(artifact: Artifact, keys: Iterable[str]) -> list[tuple[str, str]]:
    return [(_CUE_NOUNS[key], cue) for key in keys for cue in artifact.values(key)]


def _no_path(patterns: list[str]) -> Placement:
    fix = "widen `paths:` to a file of the eval"
    return left_out("path-mismatch", f"no path fits {', '.join(patterns)}", fix, "selector")


def _fits_any(pattern: str, paths: Sequence[str]) -> bool:
    return any(fits_frontmatter(pattern, path) for path in paths)


def _name_mismatch(noun: str, given: str | None, allowed: list[str]) -> Placement:
    key = f"`{noun}s:`"
    fix = f"add {given} to {key}" if given else f'give the eval an "{noun}", or drop {key}'
    return left_out(f"{noun}-mismatch", f"{key} has {', '.join(allowed)}", fix, "selector")


def _no_trigger(triggers: list[str], task: str) -> Placement:
    longest_word = max(reversed(words(task)), key=len, default="")
    fix = f'add a phrase from the task to `triggers:`, such as one with "{longest_word}"'
    return left_out("no-trigger", f"the task holds none of: {', '.join(triggers)}", fix, "selector")


def _tier(artifact: Artifact, reading: str) -> str:
    # A project with a router of its own may keep skills where Claude Code does not look.
    own_skill = reading == ANY_CUE and artifact.file.endswith("/SKILL.md")
    if artifact.kind == "skill" or own_skill:
        return "skills"
    load = str(artifact.fields.get("load", ""))
    return "should_load" if load.startswith("should") else "must_load"


def select_by_command(
    command: str, artifacts: Sequence[Artifact], trigger_eval: Eval
) -> dict[str, Placement]:
    """It is not shown what the eval expects."""
    question = trigger_eval.model_dump(include={"name", "agent", "mode", "task", "paths"})
    question["artifacts"] = [_described(artifact) for artifact in artifacts]
    try:
        reply = json.loads(run_command(command, question, _COMMAND_SECONDS, threading.Event()))
        chosen = {tier: set(reply.get(tier, ())) for tier in TIERS}
    except (Fault, ValueError, AttributeError, TypeError) as error:
        raise BadInput(
            f"--selector-cmd: {error}; "
            'it must print {"must_load": [], "should_load": [], "skills": []}'
        ) from None
    placements = {}
    for path in {artifact.path for artifact in artifacts}.union(*chosen.values()):
        tiers = frozenset(tier for tier in TIERS if path in chosen[tier])
        if tiers:
            placements[path] = Placement(tiers, "the selector chose it", engine="selector-cmd")
        else:
            placements[path] = left_out(
                "not-selected",
                "the selector left it out",
                "adjust its routing frontmatter",
                "selector-cmd",
            )
    return placements


def _described(artifact: Artifact) -> dict[str, Any]:
    # YAML has dates and keys that JSON cannot carry.
    as_json = json.dumps(artifact.fields, default=str, skipkeys=True)
    return {"path": artifact.path, "frontmatter": json.loads(as_json)}
