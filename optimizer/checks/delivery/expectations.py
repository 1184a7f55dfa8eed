"""What a trigger eval expects, against one replay."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from optimizer.checks.delivery.arrivals import outcome_of, placement
from optimizer.checks.delivery.artifacts import Artifact, find
from optimizer.checks.delivery.listing import UNREAD
from optimizer.checks.delivery.replay import Replayed
from optimizer.checks.delivery.results import CheckOutcome, Expectation, Placement, left_out
from optimizer.checks.trigger_evals.files import Check, Eval
from optimizer.checks.trigger_evals.selector import Selector

_DEFAULT_TIER = {"expect": "selected", "absent": "must_load"}
_NOWHERE = left_out(
    "no-such-file", "it is no file of the plugin or project", "give its path from their folder"
)
Chosen = Mapping[str, Placement]
"""What the selector made of each artifact that it decides, by path."""


def checks_of(
    trigger_eval: Eval, artifacts: Sequence[Artifact], seen: Replayed, selector: Selector
) -> Iterator[CheckOutcome]:
    """A trigger eval's `expect` checks, its `absent` checks, and its budget."""
    chosen = selector.choose(artifacts, trigger_eval)
    for check in trigger_eval.expect:
        yield _expectation(trigger_eval, "expect", check, artifacts, seen, chosen)
    for check in trigger_eval.absent:
        yield _expectation(trigger_eval, "absent", check, artifacts, seen, chosen)
    if trigger_eval.max_must_bytes is not None:
        size = _must_load_bytes(artifacts, seen, chosen)
        yield _budget(trigger_eval, size, trigger_eval.max_must_bytes)


def _expectation(
    trigger_eval: Eval,
    kind: str,
    check: Check,
    artifacts: Sequence[Artifact],
    seen: Replayed,
    chosen: Chosen,
) -> Expectation:
    tier = check.tier or _DEFAULT_TIER[kind]
    found = find(artifacts, check.path)
    if found:
        placements = [_place(artifact, artifacts, seen, chosen) for artifact in found]
        placed = max(placements, key=lambda each: len(each.tiers))
    else:
        placed = chosen.get(check.path) or _elsewhere(check.path, artifacts, seen)

    present = bool(placed.tiers) if tier == "selected" else tier in placed.tiers
    if kind == "absent" and present:
        placed = replace(placed, cause="matched", fix="narrow what matched")
    elif kind == "expect" and placed.tiers and not present and not placed.cause:
        placed = _in_other_tier(placed, tier)

    wanted = kind == "expect"
    # An `absent` check on a misspelt path could never fail, so it must.
    passed = present == wanted and placed is not _NOWHERE
    outcome = outcome_of(trigger_eval, kind, check.path, placed, passed)
    return Expectation(**vars(outcome), in_=tier, artifacts=[each.path for each in found])


def _place(
    artifact: Artifact, artifacts: Sequence[Artifact], seen: Replayed, chosen: Chosen
) -> Placement:
    if artifact.path not in chosen:
        return placement(artifact, seen, artifacts)
    selected = chosen[artifact.path]
    if artifact.kind == "skill" and selected.tiers:
        # A selector may pick a skill whose description never arrives.
        real = placement(artifact, seen, artifacts)
        if real.cause and real.cause != UNREAD:
            return real
    return selected


def _in_other_tier(placed: Placement, wanted: str) -> Placement:
    if wanted == "must_load":
        fix = "import it from CLAUDE.md or print it from a hook"
    else:
        fix = 'correct the check\'s "in"'
    detail = f"it is in {', '.join(sorted(placed.tiers))}"
    return replace(placed, cause="other-tier", detail=detail, fix=fix)


def _elsewhere(path: str, artifacts: Sequence[Artifact], seen: Replayed) -> Placement:
    """A project's ordinary file, which was not copied into the replay."""
    plugins = {id(artifact.plugin): artifact.plugin for artifact in artifacts}
    for plugin in plugins.values():
        if plugin.layout == "project" and (plugin.root / path).is_file():
            any_file = next(iter(plugin.files.values()))
            empty_file = replace(any_file, data=b"", link=None)
            with_file = replace(plugin, files={**plugin.files, path: empty_file})
            return placement(Artifact(path, with_file, path, "file"), seen, artifacts)
    return _NOWHERE


def _must_load_bytes(artifacts: Sequence[Artifact], seen: Replayed, chosen: Chosen) -> int:
    # A routed file counts if the selector chose it, whether or not Claude Code loaded it.
    routed = {each.file for each in artifacts if each.routed and each.plugin.layout == "project"}
    texts = list(seen.notes)
    texts += [text for name, text in seen.instructions.items() if name not in routed]
    for artifact in artifacts:
        if artifact.path in chosen and "must_load" in chosen[artifact.path].tiers:
            texts.append(artifact.body)
    return sum(len(text.encode()) for text in texts)


def _budget(trigger_eval: Eval, size: int, limit: int) -> CheckOutcome:
    placed = Placement(frozenset())
    if size > limit:
        detail = f"must_load is {size:,} bytes, and the budget is {limit:,}"
        placed = left_out("over-budget", detail, "shorten or narrow what is loaded")
    return outcome_of(trigger_eval, "budget", "max_must_bytes", placed, passed=size <= limit)
