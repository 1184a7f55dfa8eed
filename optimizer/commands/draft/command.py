"""Fill a workspace with model-written tasks, most of all of the kinds that its wording fails."""

import random
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from optimizer.claude.faults import Fault
from optimizer.claude.text_model import Ask
from optimizer.commands.draft import kinds, prompts, renew
from optimizer.commands.draft.drafter_input import DrafterInput
from optimizer.commands.draft.filling import Filling
from optimizer.commands.draft.needs import (
    HELD_OUT,
    MAX_PAIRS,
    TUNING,
    SetSizes,
    full_sizes,
    needs_of,
)
from optimizer.commands.draft.price import cell_price, tell_price
from optimizer.commands.draft.prompts import KindList
from optimizer.commands.draft.screener import Screener
from optimizer.commands.draft.supply import Supply, opened
from optimizer.commands.shared.arguments import PathLike, workspace_root
from optimizer.commands.shared.run_flags import WatchFlags, read_flags, require_count
from optimizer.commands.shared.verb import verb
from optimizer.commands.shared.yaml_key import set_key
from optimizer.errors import CheckFailed, LimitReached, WordoptError
from optimizer.files.text import digest
from optimizer.measure.connection import connect
from optimizer.measure.options import Options
from optimizer.report.command_prefix import command
from optimizer.report.results.workspace import Drafted, Sampled
from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo
from optimizer.workspace.config import CONFIG
from optimizer.workspace.task import BY_STAND_IN
from optimizer.workspace.task_edits import remove_tasks
from optimizer.workspace.workspace import Workspace

SAMPLE = 10
MANY_DISPUTED = 0.25
ALL_DROPPED = "each was disputed, or a rewording of another"


@verb
def draft(
    workspace: PathLike = ".",
    *,
    pairs: int | None = None,
    reserve_pairs: int | None = None,
    renew: bool = False,
    usd: float | None = None,
    rehearse: bool = False,
    **flags: Unpack[WatchFlags],
) -> Drafted:
    """Have a model write tasks, by default 120 to tune on and 200 held out. Then call `lock`.

    The present wording is measured on the tuning tasks as they come, and both sets get more of the
    kinds that it fails. If little fails, the result is `good_already`, and none is held out.

    Args:
        pairs: How many pairs of a positive and a negative to add to the tuning tasks.
        reserve_pairs: The same for the held-out tasks, even if the wording is good already.
        renew: First make the used held-out tasks into tuning tasks.
        usd: Spend at most this. The default is twice the price, and at least $2.
        rehearse: Let the stand-in write them: free, and good only for rehearsals.
    """
    require_count("pairs", pairs, 0, MAX_PAIRS)
    require_count("reserve-pairs", reserve_pairs, 0, MAX_PAIRS)
    given = read_flags(flags, usd=usd, rehearse=rehearse)
    return draft_tasks(workspace_root(workspace), given, pairs, reserve_pairs, renewing=renew)


def draft_tasks(
    root: Path,
    options: Options,
    pairs: int | None = None,
    reserve_pairs: int | None = None,
    *,
    renewing: bool = False,
    sets: SetSizes | None = None,
) -> Drafted:
    """A count of None tops that set up to its size in `sets`, which by default are full."""
    workspace = opened(root)
    with connect(workspace, options) as connection:
        notes = []
        if renewing:
            notes.append(renew.retire_held_out(workspace, rehearsal=options.rehearse))
            workspace = opened(root)
        drafter_input = DrafterInput.of(workspace)
        replaced = _to_replace(workspace, options.rehearse)
        tuning, held_out = (
            [task for task in tasks if task.id not in replaced]
            for tasks in (workspace.tuning_tasks, workspace.held_out)
        )
        sets = sets or full_sizes(len(drafter_input.skills))
        needs = needs_of(tuning, held_out, list(drafter_input.skills), pairs, reserve_pairs, sets)
        run = connection.new_run("grid")
        alias = workspace.config.proposer_model
        models = connection.models([alias, *run.models])
        cheapest = min(run.models, key=lambda name: cell_price(models[name], workspace))
        limit = tell_price(
            workspace, models[alias], models[cheapest], drafter_input, needs, options
        )
        with connection.bench(run, limit) as bench:
            ask = bench.asker("draft", alias)
            try:
                listed = KindList(workspace.config.goal, [])
                if needs.total:
                    listed = _kind_list(workspace, drafter_input, ask, connection.access.backend)
                if needs.total and replaced:
                    remove_tasks(workspace, replaced)
                    options.progress.say(f"Removed the stand-in's {len(replaced)} tasks.")
                supply = Supply(opened(root), drafter_input, listed, ask, options, bench.jobs)
                screener = Screener(supply, connection, run, bench, cheapest, options)
                filling = Filling(
                    supply, screener, sets.held_out, reserve_pairs, rehearsal=options.rehearse
                )
                filling.fill(needs)
            except WordoptError as error:
                again = command(root, "draft --rehearse" if options.rehearse else "draft")
                error.add_note(f"The tasks and runs so far are saved. To go on: {again}")
                raise
            spent = bench.spent

    counts = supply.counts
    wanted = needs.total if filling.holds_out else needs.tuning
    if wanted and not counts.written.total() and not filling.is_stopped:
        raise CheckFailed(f"no usable task was drafted: {counts.problem or ALL_DROPPED}")
    missing = max(0, wanted - counts.written.total())
    return Drafted(
        scenarios=counts.written[TUNING],
        reserve=counts.written[HELD_OUT],
        files=[f"{TUNING}/tasks.csv"] if counts.written[TUNING] else [],
        cost_usd=spent.usd,
        cells=int(spent.cells),
        rehearsal=options.rehearse,
        warnings=_warnings(supply, missing),
        goal=supply.workspace.config.goal,
        dropped=counts.disputed / max(1, counts.labelled),
        repeats=counts.repeats,
        projects=supply.projects,
        missing=missing,
        sample=_sample(supply.workspace),
        notes=notes,
        screened=filling.screened,
        good_already=filling.is_good_already,
        weak_reserve=filling.weak_held_out,
    )


def _to_replace(workspace: Workspace, rehearsal: bool) -> set[str]:
    """A real model's tasks take the place of the stand-in's."""
    if rehearsal:
        return set()
    return {each.id for each in workspace.tasks.values() if each.labelled == BY_STAND_IN}


def _kind_list(
    workspace: Workspace, drafter_input: DrafterInput, ask: Ask, backend: str
) -> KindList:
    """Kept, so that drafting that goes on later writes across the same kinds."""
    goal = workspace.config.goal
    lists = Memo(Ledger(workspace.root), "survey", KindList)

    def key(goal: str) -> str:
        return digest(backend, prompts.KINDS, goal, drafter_input.skills, drafter_input.others)

    if stored := lists.get(key(goal)):
        return stored
    try:
        listed = kinds.list_all(ask, goal, drafter_input)
    except (Fault, LimitReached) as problem:
        raise CheckFailed(f"no usable task was drafted: {problem}") from None
    if not listed.goal or not kinds.is_placeholder(goal):
        listed = replace(listed, goal=goal)
    if listed.goal != goal:
        set_key(workspace.root / CONFIG, "goal", listed.goal)
    lists.put(key(listed.goal), listed)
    return listed


def _warnings(supply: Supply, missing: int) -> list[str]:
    counts = supply.counts
    drafter_input = supply.drafter_input
    warnings = []
    if missing:
        why = counts.problem or "the rest were disputed, or rewordings of others"
        warnings.append(f"{missing} tasks are missing ({why})")
    if bare := len(supply.without_project):
        warnings.append(f"{bare} tasks still lack their files ({supply.project_problem})")
    if counts.disputed > MANY_DISPUTED * counts.labelled:
        warnings.append(
            "many drafts were disputed, so it may be unclear when the skill should be used; "
            "say so in `goal` in wordopt.yaml"
        )
    if drafter_input.thin and counts.labelled:
        warnings.append(
            f"the body of {', '.join(drafter_input.thin[:5])} says little, "
            "and the drafter never sees "
            "the wording being tuned; check the sample, and `goal` in wordopt.yaml"
        )
    return warnings


def _sample(workspace: Workspace) -> list[Sampled]:
    """Half of each polarity, drafts first."""
    shuffled = random.Random(0).sample(workspace.tuning_tasks, len(workspace.tuning_tasks))
    shuffled.sort(key=lambda task: not task.model_written)
    sample = []
    for positive in (True, False):
        side = [task for task in shuffled if task.positive == positive]
        sample += side[: SAMPLE // 2]
    return [Sampled(task.id, task.polarity, task.kind, task.text) for task in sample]
