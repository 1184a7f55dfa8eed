"""Trigger evals against what was replayed: failures, coverage and the confusion matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from optimizer.checks.delivery.artifacts import Artifact, artifacts_of
from optimizer.checks.delivery.hook_probes import with_runs_alone
from optimizer.checks.delivery.hooks import hook_warnings
from optimizer.checks.delivery.listing import remarks
from optimizer.checks.delivery.mcp import server_reach
from optimizer.checks.delivery.outcomes import arrivals_in, checks_of
from optimizer.checks.delivery.replay import Replayed, Replayer
from optimizer.checks.delivery.results import CheckOutcome, Expectation, ExpectationCounts, Reach
from optimizer.checks.trigger_evals.files import Eval
from optimizer.checks.trigger_evals.selector import Selector
from optimizer.plugin.plugin import Plugin

ARRIVAL = Eval(name="arrival")
"""No task and no paths: what every conversation starts with."""


@dataclass(frozen=True)
class Engines:
    binary: Path
    jobs: int
    selector: Selector = field(default_factory=Selector)
    bare: bool = False
    probes_hooks: bool = True
    """Without it, what is said of hooks holds only for those that run before the first reply."""
    probes_servers: bool = True


@dataclass(frozen=True)
class StandingLosses:
    """The size of what is in every conversation, and what should be there and is not."""

    bytes: int
    warnings: list[str]
    failures: list[CheckOutcome]


def standing_losses(plugins: Sequence[Plugin], binary: Path) -> StandingLosses:
    """One replay, with no trigger evals."""
    tunes_a_server = any(surface.of for surface in plugins[0].surfaces.values())
    engines = Engines(binary, jobs=1, probes_hooks=False, probes_servers=tunes_a_server)
    result = assessment(plugins, [], engines)
    return StandingLosses(result.bytes, result.warnings, result.failures)


def assessment(
    plugins: Sequence[Plugin], evals: Sequence[Eval], engines: Engines, *, strict: bool = False
) -> Reach:
    keys = engines.selector.keys
    artifacts = [replace(each, routing_keys=keys) for each in artifacts_of(plugins)]
    flags = ["--bare"] if engines.bare else []
    replayer = Replayer(engines.binary, plugins, artifacts, flags)
    seen = replayer.replay_all([ARRIVAL, *evals], engines.jobs)
    warnings = list(_warnings(artifacts, seen[ARRIVAL], engines.selector))
    if engines.probes_hooks:
        seen = with_runs_alone(seen, engines.binary, plugins, artifacts, engines.jobs)
        warnings += hook_warnings(artifacts, seen[ARRIVAL])

    arrivals = list(arrivals_in(ARRIVAL, artifacts, seen[ARRIVAL]))
    probed = plugins if engines.probes_servers and not engines.bare else []
    servers = server_reach(probed, engines.binary)
    arrivals += servers.arrivals
    checks: list[CheckOutcome] = []
    for scenario in evals:
        checks += checks_of(scenario, artifacts, seen[scenario], engines.selector)

    confusion = ExpectationCounts.of(checks)
    failures = [outcome for outcome in (*checks, *arrivals) if not outcome.passed]
    uncovered = _uncovered(artifacts, checks)
    return Reach(
        scenarios=len(evals),
        replays=replayer.replays,
        confusion=confusion,
        recall=confusion.recall,
        precision=confusion.precision,
        f1=confusion.f1,
        failures=failures,
        uncovered=uncovered,
        warnings=[*_layout_warnings(plugins), *warnings, *servers.warnings],
        checks=checks,
        arrivals=arrivals,
        bytes=sum(each.bytes for each in arrivals if each.per in ("conversation", "prompt")),
        bytes_per_prompt=sum(each.bytes for each in arrivals if each.per == "prompt"),
        ok=not (strict and (failures or uncovered)),
    )


def _uncovered(artifacts: Sequence[Artifact], checks: Sequence[CheckOutcome]) -> list[str]:
    proven: set[str] = set()
    for outcome in checks:
        if isinstance(outcome, Expectation) and outcome.check == "expect" and outcome.passed:
            proven.update(outcome.artifacts)
    declaring = [artifact.path for artifact in artifacts if artifact.declares_routing]
    return sorted(path for path in declaring if path not in proven)


def _layout_warnings(plugins: Sequence[Plugin]) -> Iterator[str]:
    for plugin in plugins:
        prefix = f"{plugin.name}/" if len(plugins) > 1 and plugin.layout != "project" else ""
        yield from (prefix + warning for warning in plugin.warnings)


def _warnings(artifacts: Sequence[Artifact], seen: Replayed, selector: Selector) -> Iterator[str]:
    for artifact in artifacts:
        yield from remarks(artifact, seen)
        if not artifact.routed:
            continue
        yield from selector.loose_cues(artifact)
        if artifact.kind == "instructions" and artifact.file in seen.instructions:
            yield (
                f"{artifact.path}: Claude Code ignores {', '.join(selector.keys)}, "
                "and loads it in every conversation"
            )
