"""The free part of a survey: what arrives, what it costs, what fits, and what reads alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from optimizer.checks.delivery.arrivals import arrivals_in
from optimizer.checks.delivery.artifacts import Artifact, artifacts_of
from optimizer.checks.delivery.listing import listed_as, listing_full
from optimizer.checks.delivery.load_together import Loader
from optimizer.checks.delivery.reach import ARRIVAL
from optimizer.checks.delivery.replay import Replayed
from optimizer.checks.delivery.switches import SWITCHED_OFF
from optimizer.commands.survey.chosen_plugins import chosen_plugins
from optimizer.commands.survey.left_out import unsurveyed
from optimizer.commands.survey.making_room import making_room, recent_uses
from optimizer.commands.survey.overlap import overlaps
from optimizer.commands.survey.tuning_targets import can_be_tuned, guessed_targets
from optimizer.errors import BadInput
from optimizer.plugin.plugin import Plugin
from optimizer.report.results.survey import Listing, Loss, Overlap, Survey, SurveyedSkill


@dataclass(frozen=True)
class _Found:
    artifact: Artifact
    skill: SurveyedSkill


def free_survey(
    where: Sequence[Path], models: Sequence[str], loader: Loader, jobs: int
) -> tuple[Survey, list[Plugin]]:
    """The survey, and the plugins that load together.

    One replay with room for all shows each description's own losses. One more for each model
    shows what its listing drops.
    """
    chosen = chosen_plugins(where)
    loaded = loader.with_room(chosen.plugins)
    plugins = loaded.plugins
    skipped = [*chosen.skipped, *loaded.skipped]
    warnings = [f"{plugin.name}: {warning}" for plugin in plugins for warning in plugin.warnings]
    found = [each for plugin in plugins for each in _skills_of(plugin, loaded.seen, models)]
    if found or not skipped:  # Else the cause is named already.
        warnings += unsurveyed(where, [each.skill for each in found])
    if not found:
        reasons = "".join(f"\n  {line}" for line in (*skipped, *warnings))
        raise BadInput(
            f"{where[0].resolve()}: has no skill, command or agent that loads; pass --plugin with "
            f"a plugin, a skill, a project or a marketplace{reasons}"
        )

    due = [each for each in found if each.skill.offered and each.skill.kind != "agent"]
    with ThreadPoolExecutor(jobs) as pool:
        sent = list(pool.map(lambda model: _listing(model, due, plugins, loader), models))
    listings = [listing for listing, _ in sent]
    skills = [_with_crowding(each.skill, sent) for each in found]
    offered = one_of_each_name(skill for skill in skills if skill.offered and skill.description)
    alike = overlaps(offered)
    room = None
    fullest = max(listings, key=lambda listing: listing.excess)
    if fullest.excess:
        is_installed = any(plugin.layout == "personal" for plugin in plugins)
        uses = recent_uses(plugins) if is_installed else {}
        room = making_room(fullest, [each.skill for each in due], plugins, uses)
    survey = Survey(
        plugins=[plugin.name for plugin in plugins],
        skills=_worst_first(skills, alike),
        bytes=sum(skill.bytes for skill in skills),
        listings=listings,
        overlaps=alike,
        targets=guessed_targets(offered, alike, plugins),
        skipped=skipped,
        warnings=[*warnings, *loaded.warnings],
        room=room,
    )
    return survey, plugins


def _skills_of(plugin: Plugin, seen: Replayed, models: Sequence[str]) -> Iterator[_Found]:
    """With the files that were written as skills, and lie where Claude Code does not look."""
    artifacts = [each for each in artifacts_of([plugin]) if each.kind != "hook"]
    by_path = {artifact.path: artifact for artifact in artifacts}
    for arrival in arrivals_in(ARRIVAL, artifacts, seen):
        artifact = by_path[arrival.path]
        is_declared = artifact.kind in ("skill", "command", "agent")
        if not is_declared and (arrival.passed or artifact.kind != "file"):
            continue
        listed = listed_as(artifact, seen) if is_declared else None
        is_upstream = not can_be_tuned(plugin) and arrival.cause != SWITCHED_OFF
        fix = f"ask its author to {arrival.fix}" if is_upstream else arrival.fix
        loss = Loss(arrival.cause, arrival.detail, fix, list(models))
        skill = SurveyedSkill(
            # A stray file goes by its path, which no skill that loads can have for a name.
            name=artifact.name or plugin.call_name(artifact.file),
            plugin=plugin.name,
            kind=artifact.kind,
            path=str(plugin.root / plugin.real_file(artifact.file)),
            description=listed or "",
            bytes=len((listed or "").encode()),
            offered=listed is not None and not seen.switches.denied(artifact),
            losses=[] if arrival.passed else [loss],
        )
        yield _Found(artifact, skill)


def one_of_each_name(skills: Iterable[SurveyedSkill]) -> list[SurveyedSkill]:
    """An agent that has a skill's name is most often that skill's own, and no rival to it."""
    first: dict[str, SurveyedSkill] = {}
    for skill in skills:
        first.setdefault(skill.name, skill)
    return list(first.values())


def _listing(
    model: str, due: Sequence[_Found], plugins: Sequence[Plugin], loader: Loader
) -> tuple[Listing, Replayed]:
    seen = loader.for_model(plugins, model)
    dropped = _dropped(due, seen)
    alone = []
    if dropped and len(plugins) > 1:
        alone = list(_overflowing_alone(model, due, plugins, loader))
    listing = Listing(
        model=model,
        model_id=seen.request.model,
        skills=len(due),
        whole=len(due) - len(dropped),
        dropped=dropped,
        bytes=sum(len((listed_as(each.artifact, seen) or "").encode()) for each in due),
        overflows=bool(dropped),
        overflow_alone=alone,
        excess=loader.excess(plugins, model) if dropped else 0,
    )
    return listing, seen


def _dropped(due: Sequence[_Found], seen: Replayed) -> list[str]:
    return [
        each.skill.name for each in due if listed_as(each.artifact, seen) != each.skill.description
    ]


def _overflowing_alone(
    model: str, due: Sequence[_Found], plugins: Sequence[Plugin], loader: Loader
) -> Iterator[str]:
    """The largest are tried first, since all that are smaller than one that fits will fit too."""
    own = defaultdict(list)
    characters: Counter[str] = Counter()
    for each in due:
        own[each.skill.plugin].append(each)
        characters[each.skill.plugin] += len(f"- {each.skill.name}: {each.skill.description}\n")
    by_name = {plugin.name: plugin for plugin in plugins}
    for name, _ in characters.most_common():
        seen = loader.for_model([by_name[name]], model)
        # One that needs another plugin is not loaded alone, and shows nothing.
        if all(listed_as(each.artifact, seen) is None for each in own[name]):
            continue
        if not _dropped(own[name], seen):
            return
        yield name


def _with_crowding(skill: SurveyedSkill, sent: Sequence[tuple[Listing, Replayed]]) -> SurveyedSkill:
    crowded = [(listing.model, seen) for listing, seen in sent if skill.name in listing.dropped]
    if not crowded or skill.kind == "agent":
        return skill
    full = listing_full(crowded[0][1])
    loss = Loss(full.cause, full.detail, full.fix, [model for model, _ in crowded])
    return replace(skill, losses=[*skill.losses, loss])


def _worst_first(skills: Sequence[SurveyedSkill], alike: Sequence[Overlap]) -> list[SurveyedSkill]:
    """Lost, then cut, then like another, then crowded out."""
    closest = {name: pair.similarity for pair in reversed(alike) for name in pair.skills}

    def badness(skill: SurveyedSkill) -> tuple[bool, bool, float, int, int]:
        at_fault = bool(skill.own_losses)
        is_lost = at_fault and not skill.offered
        return is_lost, at_fault, closest.get(skill.name, 0), len(skill.losses), skill.bytes

    return sorted(skills, key=badness, reverse=True)
