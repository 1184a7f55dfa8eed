"""`reach` on plugins that are loaded together: replay them, and say what arrived."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from optimizer.checks.delivery.arrivals import arrivals_in, with_missing
from optimizer.checks.delivery.artifacts import Artifact, artifacts_of, path_prefix
from optimizer.checks.delivery.expectations import checks_of
from optimizer.checks.delivery.hook_losses import HOOK_CAUSE
from optimizer.checks.delivery.hooks import hook_warnings
from optimizer.checks.delivery.hooks_run_alone import with_runs_alone
from optimizer.checks.delivery.listing import remarks
from optimizer.checks.delivery.mcp_servers import server_reach
from optimizer.checks.delivery.offered_texts import missing_offers
from optimizer.checks.delivery.replay import Replayed, Replayer
from optimizer.checks.delivery.results import CheckOutcome, Reach
from optimizer.checks.trigger_evals.files import Eval
from optimizer.checks.trigger_evals.selector import Selector
from optimizer.claude.loopback.listed_names import with_listed_names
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


def standing_losses(plugins: Sequence[Plugin], binary: Path) -> Reach:
    """What is in every conversation, and what should be and is not, from one replay.

    A hook's losses are left out. It runs here with no store and no fixture, so only
    `tuned_surfaces` can speak for it.
    """
    tunes_a_server = any(surface.of for surface in plugins[0].surfaces.values())
    engines = Engines(binary, jobs=1, probes_hooks=False, probes_servers=tunes_a_server)
    result = assessment(plugins, [], engines)
    failures = [each for each in result.failures if not each.cause.startswith(HOOK_CAUSE)]
    return replace(result, failures=failures)


def assessment(plugins: Sequence[Plugin], evals: Sequence[Eval], engines: Engines) -> Reach:
    plugins = with_listed_names(plugins, engines.binary)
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
    arrivals = with_missing(ARRIVAL, arrivals, missing_offers(plugins, artifacts, seen[ARRIVAL]))
    probed = plugins if engines.probes_servers and not engines.bare else []
    servers = server_reach(probed, engines.binary)
    arrivals += servers.arrivals
    checks: list[CheckOutcome] = []
    for trigger_eval in evals:
        checks += checks_of(trigger_eval, artifacts, seen[trigger_eval], engines.selector)

    return Reach.of(
        checks,
        arrivals,
        routed=[artifact.path for artifact in artifacts if artifact.declares_routing],
        warnings=[*_layout_warnings(plugins), *warnings, *servers.warnings],
        evals=len(evals),
        replays=replayer.replays,
    )


def _layout_warnings(plugins: Sequence[Plugin]) -> Iterator[str]:
    for plugin in plugins:
        yield from (path_prefix(plugin, plugins) + warning for warning in plugin.warnings)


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
