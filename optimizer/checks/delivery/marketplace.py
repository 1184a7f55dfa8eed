"""`reach` on a marketplace. People install its plugins one by one, so each is replayed alone.

Only what it depends on is loaded with it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from optimizer.checks.delivery.artifacts import artifacts_of, find
from optimizer.checks.delivery.listing import LISTING_FULL
from optimizer.checks.delivery.plugins_to_check import ReachSubjects
from optimizer.checks.delivery.reach import Engines, assessment
from optimizer.checks.delivery.results import (
    Arrival,
    CheckOutcome,
    Expectation,
    Reach,
)
from optimizer.checks.trigger_evals.files import Check, Eval
from optimizer.errors import CheckFailed
from optimizer.plugin.neighbours import with_dependencies
from optimizer.plugin.plugin import Plugin

Group = tuple[int, ...]
"""The plugins of one replay, by their places in `ReachSubjects.plugins`."""
AnOutcome = TypeVar("AnOutcome", bound=CheckOutcome)


def assess_subjects(
    subjects: ReachSubjects, evals: Sequence[Eval], engines: Engines, *, strict: bool
) -> Reach:
    if subjects.apart:
        result = _assessed_apart(subjects, evals, engines)
    else:
        result = assessment(subjects.together, evals, engines)
    failures = [*result.failures, *map(_broken, subjects.broken)]
    return replace(
        result,
        failures=failures,
        warnings=[*result.warnings, *subjects.remote],
        ok=not (strict and (failures or result.uncovered)),
    )


def _broken(line: str) -> CheckOutcome:
    """`line` is a plugin's name, a colon, and what is wrong with it."""
    name, _, detail = line.partition(": ")
    fix = "mend the plugin or its entry, or take the entry out"
    return CheckOutcome(
        "marketplace", "entry", name, False, "claude-code", "broken-entry", detail, fix
    )


def _assessed_apart(subjects: ReachSubjects, evals: Sequence[Eval], engines: Engines) -> Reach:
    plugins = subjects.plugins
    labels = _labels(plugins)
    first_apart = len(subjects.together)
    installs: list[Group] = [(place,) for place in range(first_apart, len(plugins))]
    if subjects.together:
        installs.insert(0, tuple(range(first_apart)))
    evals_of = _by_group(evals, plugins, installs)
    groups = list(dict.fromkeys([*installs, *evals_of]))
    each_engine = replace(engines, jobs=max(1, engines.jobs // len(groups)))

    def assess(group: Group) -> Reach | CheckFailed:
        members = with_dependencies([plugins[place] for place in group])
        is_alone = len(members) == 1 and members[0].layout != "project"
        prefix = f"{labels[group[0]]}/" if is_alone else ""
        own_evals = [_unprefixed(each, prefix) for each in evals_of.get(group, ())]
        try:
            result = _prefixed(assessment(members, own_evals, each_engine), prefix)
        except CheckFailed as error:
            return error
        result = _without(result, members[len(group) :])
        # Any other group is there for its evals. Its plugins' arrivals are counted already.
        return result if group in installs else replace(result, arrivals=[], warnings=[])

    with ThreadPoolExecutor(engines.jobs) as pool:
        outcomes = list(pool.map(assess, groups))
    results = [each for each in outcomes if isinstance(each, Reach)]
    if not results:
        raise CheckFailed(str(outcomes[0]))
    not_run = [
        _broken(f"{', '.join(labels[place] for place in group)}: {outcome}")
        for group, outcome in zip(groups, outcomes, strict=True)
        if isinstance(outcome, CheckFailed)
    ]
    merged = _merged(results)
    return replace(
        merged,
        failures=[*merged.failures, *not_run],
        warnings=[*merged.warnings, *_crowding(plugins, merged.arrivals, engines)],
    )


def _without(result: Reach, dependencies: Sequence[Plugin]) -> Reach:
    """Each of them is reported from its own replay."""
    theirs = tuple(f"{plugin.name}/" for plugin in dependencies)
    return replace(
        result,
        arrivals=[each for each in result.arrivals if not each.path.startswith(theirs)],
        uncovered=[path for path in result.uncovered if not path.startswith(theirs)],
        warnings=[each for each in result.warnings if not each.startswith(theirs)],
    )


def _labels(plugins: Sequence[Plugin]) -> list[str]:
    """Each plugin's name, or its place where two have the same name."""
    count = Counter(plugin.name for plugin in plugins)
    return [each.name if count[each.name] == 1 else str(each.address) for each in plugins]


def _by_group(
    evals: Sequence[Eval], plugins: Sequence[Plugin], installs: Sequence[Group]
) -> dict[Group, list[Eval]]:
    """An eval is replayed with the plugins that its checks name, or with all if they name none."""
    artifacts = artifacts_of(plugins)
    install_of = {id(plugins[place]): group for group in installs for place in group}
    grouped = defaultdict(list)
    for trigger_eval in evals:
        named = {
            place
            for check in (*trigger_eval.expect, *trigger_eval.absent)
            for artifact in find(artifacts, check.path)
            for place in install_of[id(artifact.plugin)]
        }
        grouped[tuple(sorted(named or range(len(plugins))))].append(trigger_eval)
    return grouped


def _unprefixed(trigger_eval: Eval, prefix: str) -> Eval:
    def within(checks: Sequence[Check]) -> tuple[Check, ...]:
        return tuple(
            check.model_copy(update={"path": check.path.removeprefix(prefix)}) for check in checks
        )

    update = {"expect": within(trigger_eval.expect), "absent": within(trigger_eval.absent)}
    return trigger_eval.model_copy(update=update)


def _prefixed(result: Reach, prefix: str) -> Reach:
    def moved(outcome: AnOutcome) -> AnOutcome:
        if isinstance(outcome, Expectation):
            artifacts = [prefix + path for path in outcome.artifacts]
            is_a_file = outcome.path in outcome.artifacts
            path = prefix + outcome.path if is_a_file else outcome.path
            return replace(outcome, path=path, artifacts=artifacts)
        return replace(outcome, path=prefix + outcome.path)

    return replace(
        result,
        checks=[moved(each) for each in result.checks],
        arrivals=[moved(each) for each in result.arrivals],
        uncovered=[prefix + path for path in result.uncovered],
        warnings=[prefix + warning for warning in result.warnings],
    )


def _merged(results: Sequence[Reach]) -> Reach:
    return Reach.of(
        [check for result in results for check in result.checks],
        [arrival for result in results for arrival in result.arrivals],
        routed=[path for result in results for path in result.uncovered],
        warnings=[warning for result in results for warning in result.warnings],
        evals=sum(result.scenarios for result in results),
        replays=sum(result.replays for result in results),
    )


def _crowding(
    plugins: Sequence[Plugin], alone: Sequence[Arrival], engines: Engines
) -> Iterator[str]:
    """What someone who installs every plugin loses, beyond what each loses alone."""
    everything = f"with all {len(plugins)} plugins installed at once"
    try:
        result = assessment(plugins, [], replace(engines, probes_hooks=False, probes_servers=False))
    except CheckFailed as error:
        yield f"{everything}, the listing was not measured: {error}"
        return
    lost_together = sum(each.cause == LISTING_FULL for each in result.arrivals)
    lost_alone = sum(each.cause == LISTING_FULL for each in alone)
    if lost_together > lost_alone:
        yield (
            f"{everything}, the listing is full and {lost_together - lost_alone} more descriptions "
            "are dropped or cut; that is no one plugin's fault, so it is no failure"
        )
