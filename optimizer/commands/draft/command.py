"""Fill a workspace with model-written tasks: the price, the kinds, the tasks, their projects."""

import json
import math
import random
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from optimizer.claude.faults import Fault
from optimizer.claude.price import Model
from optimizer.claude.text_model import Ask
from optimizer.commands.draft import kinds, projects, prompts, renew
from optimizer.commands.draft.drafter import BATCH, SPARE, DraftCounts, Drafter
from optimizer.commands.draft.drafter_input import DrafterInput
from optimizer.commands.draft.needs import HELD_OUT, MAX_PAIRS, TUNING, Need, need_of
from optimizer.commands.draft.project_prompt import estimate_tokens
from optimizer.commands.draft.prompts import KindList
from optimizer.commands.shared.arguments import PathLike, workspace_root
from optimizer.commands.shared.run_flags import WatchFlags, read_flags, require_count
from optimizer.commands.shared.verb import verb
from optimizer.commands.shared.yaml_key import set_key
from optimizer.errors import CheckFailed, LimitReached, WordoptError
from optimizer.files.text import digest
from optimizer.measure.connection import connect
from optimizer.measure.options import Options
from optimizer.report.results.workspace import Drafted, Sampled
from optimizer.store.ledger import Ledger
from optimizer.store.limits import Limits
from optimizer.store.memo import Memo
from optimizer.workspace.config import CONFIG
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.task import BY_MODEL, BY_STAND_IN, Task
from optimizer.workspace.task_edits import remove_tasks
from optimizer.workspace.workspace import Workspace

LEAST_USD = 2.0
LIMIT_OVER_PRICE = 2.0
"""With no `--usd`, the limit is this many times the price, and at least `LEAST_USD`."""
SAMPLE = 10
MANY_DISPUTED = 0.25
# For the price, in tokens.
INSTRUCTIONS = 1200
THINKING = 1000
A_TASK = 70
A_LABEL = 15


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

    Args:
        pairs: How many pairs of a positive and a negative to add to the tuning tasks.
        reserve_pairs: The same for the held-out tasks.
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
) -> Drafted:
    """A count of None tops that set up to full size."""
    workspace = _opened(root)
    with connect(workspace, options) as connection:
        notes = []
        if renewing:
            notes.append(renew.retire_held_out(workspace, rehearsal=options.rehearse))
            workspace = _opened(root)
        drafter_input = DrafterInput.of(workspace)
        needs = _needs(workspace, drafter_input, options.rehearse, pairs, reserve_pairs)
        count = needs[TUNING].total() + needs[HELD_OUT].total()
        alias = workspace.config.proposer_model
        limit = _tell_price(connection.model(alias), drafter_input, count, options)
        with connection.bench(connection.new_run("grid"), limit) as bench:
            ask = bench.asker("draft", alias)
            try:
                counts = DraftCounts()
                if count:
                    listed = _kind_list(workspace, drafter_input, ask, connection.access.backend)
                    counts = _fill(
                        workspace, drafter_input, listed, needs, ask, options, bench.jobs
                    )
                made = projects.draft_projects(_opened(root), ask, options.progress, bench.jobs)
            except WordoptError as error:
                error.add_note("The tasks so far are saved. To go on: wordopt draft")
                raise
            usd = bench.spent.usd

    if count and not counts.written.total():
        why = counts.problem or "each was disputed, or a rewording of another"
        raise CheckFailed(f"no usable task was drafted: {why}")
    workspace = _opened(root)
    missing = count - counts.written.total()
    return Drafted(
        scenarios=counts.written[TUNING],
        reserve=counts.written[HELD_OUT],
        files=[f"{TUNING}/tasks.csv"] if counts.written[TUNING] else [],
        cost_usd=usd,
        rehearsal=options.rehearse,
        warnings=_warnings(drafter_input, counts, missing, made),
        goal=workspace.config.goal,
        dropped=counts.disputed / max(1, counts.labelled),
        repeats=counts.repeats,
        projects=made.written,
        missing=missing,
        sample=_sample(workspace),
        notes=notes,
    )


def _opened(root: Path) -> Workspace:
    return Workspace(Snapshot.take(root))


def _to_replace(workspace: Workspace, rehearsal: bool) -> list[str]:
    """A real model's tasks take the place of the stand-in's."""
    if rehearsal:
        return []
    return [each.id for each in workspace.tasks.values() if each.labelled == BY_STAND_IN]


def _needs(
    workspace: Workspace,
    drafter_input: DrafterInput,
    rehearsal: bool,
    pairs: int | None,
    reserve_pairs: int | None,
) -> dict[str, Need]:
    replaced = set(_to_replace(workspace, rehearsal))

    def need(folder: str, have: tuple[Task, ...], wanted: int | None) -> Need:
        staying = [task for task in have if task.id not in replaced]
        return need_of(folder, staying, list(drafter_input.skills), wanted)

    return {
        TUNING: need(TUNING, workspace.tuning_tasks, pairs),
        HELD_OUT: need(HELD_OUT, workspace.held_out, reserve_pairs),
    }


def price(model: Model, drafter_input: DrafterInput, tasks: int) -> float:
    """At list prices, with half of the tasks needing a project."""
    drafts = math.ceil(tasks * SPARE)
    calls = (
        2 * math.ceil(drafts / BATCH) + kinds.calls_for(len(drafter_input.skills)) if tasks else 0
    )
    shown = list(drafter_input.skills)[: kinds.SKILLS_A_CALL]
    context = json.dumps(
        [drafter_input.about(shown), drafter_input.besides(shown), drafter_input.examples]
    )
    tokens = {
        "input_tokens": calls * (INSTRUCTIONS + len(context) // 4) + drafts * A_TASK,
        "output_tokens": calls * THINKING + drafts * (A_TASK + A_LABEL),
    }
    return model.price(tokens) + model.price(estimate_tokens(tasks))


def _tell_price(model: Model, drafter_input: DrafterInput, tasks: int, options: Options) -> Limits:
    usd = price(model, drafter_input, tasks)
    most = options.limits.usd or max(LEAST_USD, math.ceil(LIMIT_OVER_PRICE * usd))
    cost = f"about ${usd:.2f}, and at most ${most:.2f} (--usd)"
    if options.rehearse:
        cost = f"free in a rehearsal, and otherwise about ${usd:.2f}"
    options.progress.say(f"Drafting {tasks} tasks with {model.alias}: {cost}.")
    # The stand-in's dollars are notional, so only a limit that was given binds it.
    return options.limits if options.rehearse else Limits(usd=most)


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


def _fill(
    workspace: Workspace,
    drafter_input: DrafterInput,
    listed: KindList,
    needs: dict[str, Need],
    ask: Ask,
    options: Options,
    jobs: int,
) -> DraftCounts:
    if replaced := _to_replace(workspace, options.rehearse):
        remove_tasks(workspace, replaced)
        options.progress.say(f"Removed the stand-in's {len(replaced)} tasks.")
        workspace = _opened(workspace.root)
    drafter = Drafter(
        workspace,
        drafter_input,
        listed.goal,
        listed.kinds,
        ask=ask,
        labelled=BY_STAND_IN if options.rehearse else BY_MODEL,
        is_spent=renew.spent_tasks(workspace),
        progress=options.progress,
    )
    drafter.fill(needs, jobs)
    return drafter.counts


def _warnings(
    drafter_input: DrafterInput, counts: DraftCounts, missing: int, made: projects.ProjectsDrafted
) -> list[str]:
    warnings = []
    if missing:
        why = counts.problem or "the rest were disputed, or rewordings of others"
        warnings.append(f"{missing} tasks are missing ({why}); `wordopt draft` goes on from here")
    if made.missing:
        warnings.append(f"{made.missing} tasks still lack their files ({made.problem})")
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
