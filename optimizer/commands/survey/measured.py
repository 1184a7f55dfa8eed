"""The measured half of a survey: all the skills loaded together, on drafted tasks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from optimizer.checks.delivery.load_together import failing_hooks
from optimizer.claude.access import Access
from optimizer.claude.binary import find_binary
from optimizer.commands.survey import ranking
from optimizer.commands.survey.folder import SurveyCell, SurveyIndex, home_of, prepare
from optimizer.commands.survey.free import one_of_each_name
from optimizer.commands.survey.rounds import DRY, Rounds
from optimizer.commands.survey.task_supply import TaskSupply
from optimizer.commands.survey.tuning_targets import (
    can_be_tuned,
    init_command,
    tune_command,
    tune_loads,
)
from optimizer.errors import CheckFailed, WordoptError
from optimizer.files.english import counted, first_few
from optimizer.measure.budget import spent_by
from optimizer.measure.connection import connect
from optimizer.measure.options import Options
from optimizer.plugin.plugin import Plugin
from optimizer.report.command_prefix import shell_path
from optimizer.report.results.survey import (
    Confusion,
    Survey,
    SurveyedSkill,
    SurveyMeasurement,
    TuningTarget,
)
from optimizer.store.ledger import Ledger


def measure(
    free: Survey, plugins: Sequence[Plugin], options: Options, *, given: Path, folder: Path | None
) -> Survey:
    """The limits cover drafting and runs alike. What an earlier survey paid for is free."""
    if not options.rehearse and not options.cluster:
        Access.from_environment().required()
    failing = failing_hooks(find_binary(prefer_bundled=options.rehearse), plugins)
    plugins = [plugin for plugin in plugins if plugin.name not in failing]
    skills = [skill for skill in _likeliest_trouble_first(free) if skill.plugin not in failing]
    warnings = list(free.warnings)
    warnings += [f"{name} was left out of the runs, since {why}" for name, why in failing.items()]
    if not skills:
        warnings.append("nothing was run, since there is no skill that Claude could choose")
        return replace(free, warnings=warnings)

    root = home_of(given, folder, rehearsal=options.rehearse)
    workspace = prepare(root, plugins, skills, rehearsal=options.rehearse)
    with connect(workspace, options) as connection:
        options.progress.say(f"The survey's tasks and runs are kept in {root}.")
        connection.resolve_meanwhile([*options.models, workspace.config.proposer_model])
        supply = TaskSupply(workspace, skills, options.progress, rehearsal=options.rehearse)
        rounds = Rounds(connection, supply, skills, options)
        try:
            stopped = rounds.play()
            if stopped == DRY and not rounds.cells:
                why = supply.problem or ", ".join(rounds.unscored) or "every draft was disputed"
                raise CheckFailed(f"no task could be drafted and run: {why}")
        except WordoptError as error:
            error.data["folder"] = str(root)
            error.add_note(f"The tasks and runs so far are in {root}. The same command goes on.")
            raise
        finally:
            if rounds.cells:
                names = [plugin.name for plugin in plugins]
                SurveyIndex(names, options.rehearse, rounds.cells).write(root)

    measured = SurveyMeasurement(
        models=rounds.run.models,
        rehearsal=options.rehearse,
        tasks=len(supply.tasks()),
        cells=len(rounds.cells),
        usd=spent_by(rounds.run, Ledger(root)).usd,
        stopped=stopped,
        folder=str(root),
    )
    warnings += _warnings(skills, supply, rounds)
    result = replace(free, measured=measured, warnings=warnings)
    return _ranked(result, measured, skills, plugins, rounds.cells) if rounds.cells else result


def _ranked(
    free: Survey,
    measured: SurveyMeasurement,
    skills: Sequence[SurveyedSkill],
    plugins: Sequence[Plugin],
    cells: Sequence[SurveyCell],
) -> Survey:
    standings = ranking.standings([skill.name for skill in skills], cells)
    by_name = {skill.name: skill for skill in skills}
    rated = [
        replace(by_name[each.skill], recall=each.recall, false_fires=each.false_fires)
        for each in standings
    ]
    confusions = ranking.confusions(cells)
    targets = []
    own = {plugin.name for plugin in plugins if can_be_tuned(plugin)}
    for each in ranking.worth_tuning(standings):
        skill = by_name[each.skill]
        if skill.plugin not in own:
            continue
        command = _command(skill, free, measured, confusions, plugins)
        targets.append(TuningTarget(skill.name, each.why, command))
    return replace(
        free,
        skills=rated + [skill for skill in free.skills if skill not in skills],
        confusions=confusions,
        misses=ranking.misses(cells),
        left_alone=ranking.left_alone(cells),
        targets=targets,
    )


def _command(
    skill: SurveyedSkill,
    free: Survey,
    measured: SurveyMeasurement,
    confusions: Sequence[Confusion],
    plugins: Sequence[Plugin],
) -> str:
    """`tune`, unless the skill's trouble comes from a plugin that it would not load."""
    pairs = [(each.skill, each.taken_by) for each in confusions]
    confused = {name for pair in pairs if skill.name in pair for name in pair}
    needed = {each.plugin for each in free.skills if each.name in confused}
    if any(skill.name in listing.dropped for listing in free.listings):
        needed = {plugin.name for plugin in plugins}
    if tune_loads(skill, needed & {plugin.name for plugin in plugins}, plugins):
        return tune_command([skill], plugins, rehearsal=measured.rehearsal)
    flags = f"--survey {shell_path(Path(measured.folder))} --draft"
    return init_command([skill], plugins, flags + (" --rehearse" if measured.rehearsal else ""))


def _likeliest_trouble_first(free: Survey) -> list[SurveyedSkill]:
    """It matters when the limit does not reach to all. A task can expect only one of namesakes."""
    distinct = one_of_each_name(skill for skill in free.skills if skill.offered)
    offered = {skill.name: skill for skill in distinct}
    overlapping = [name for overlap in free.overlaps for name in overlap.skills]
    dropped = [name for listing in free.listings for name in listing.dropped]
    names = dict.fromkeys([*overlapping, *dropped, *offered])
    return [offered[name] for name in names if name in offered]


def _warnings(skills: Sequence[SurveyedSkill], supply: TaskSupply, rounds: Rounds) -> list[str]:
    warnings = []
    for cause, count in rounds.unscored.most_common():
        warnings.append(f"{counted(count, 'run')} could not be scored, and went uncounted: {cause}")
    if bare := sum(not task.fixture for task in supply.tasks()):
        warnings.append(
            f"{counted(bare, 'task')} could not be run, for lack of files: {supply.problem}"
        )
    dry = [skill.name for skill in skills if skill.name in supply.dry]
    if dry:
        why = supply.problem or "each draft was a rewording, or could as well be another skill's"
        warnings.append(f"no more tasks could be drafted for {first_few(dry)}: {why}")
    run = {cell.skill for cell in rounds.cells}
    if unreached := [skill.name for skill in skills if skill.name not in (*run, *dry)]:
        warnings.append(
            f"no task was scored for {first_few(unreached)}; the same command goes on from here"
        )
    if thin := [name for name in supply.drafter_input.thin if name in run]:
        warnings.append(
            f"the body of {first_few(thin)} says little, and tasks are drafted from bodies, never "
            f"from descriptions; look at them in {supply.workspace.root / 'scenarios'}"
        )
    return warnings
