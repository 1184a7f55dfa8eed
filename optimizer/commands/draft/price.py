"""What drafting will cost, and the limit that follows from it."""

import json
import math
from dataclasses import replace
from statistics import fmean
from typing import get_args

from optimizer.claude.price import Model
from optimizer.commands.draft import kinds
from optimizer.commands.draft.drafter import BATCH, SPARE
from optimizer.commands.draft.drafter_input import DrafterInput
from optimizer.commands.draft.needs import TasksToWrite
from optimizer.commands.draft.project_prompt import estimate_tokens
from optimizer.measure.cell_price import FirstRequest, likely_replies
from optimizer.measure.options import Options
from optimizer.store.limits import Limits
from optimizer.workspace.task import Polarity, Task
from optimizer.workspace.workspace import Workspace

LEAST_USD = 2.0
LIMIT_OVER_PRICE = 2.0
"""With no `--usd`, the limit is this many times the price, and at least `LEAST_USD`."""
RUNS_A_TASK = 1.1
"""Some failures are run again."""
# In tokens.
INSTRUCTIONS = 1200
THINKING = 1000
A_TASK = 70
A_LABEL = 15


def writing_price(model: Model, drafter_input: DrafterInput, tasks: int) -> float:
    """At list prices, with their projects."""
    drafts = math.ceil(tasks * SPARE)
    calls = (
        2 * math.ceil(drafts / BATCH) + kinds.calls_for(len(drafter_input.skills)) if tasks else 0
    )
    shown = list(drafter_input.skills)[: kinds.SKILLS_A_CALL]
    context = json.dumps(
        [drafter_input.about(shown), drafter_input.besides(shown), drafter_input.examples]
    ) + json.dumps(drafter_input.surroundings)
    tokens = {
        "input_tokens": calls * (INSTRUCTIONS + len(context) // 4) + drafts * A_TASK,
        "output_tokens": calls * THINKING + drafts * (A_TASK + A_LABEL),
    }
    return model.price(tokens) + model.price(estimate_tokens(tasks))


def cell_price(model: Model, workspace: Workspace, request: FirstRequest | None = None) -> float:
    """The mean of a positive and a negative, since the tasks are not written yet."""
    tasks = [Task(id="task", polarity=each, task="A task.") for each in get_args(Polarity)]
    request = request or FirstRequest()
    usages = [request.usage(likely_replies(workspace, task)) for task in tasks]
    return fmean(map(model.price, usages))


def tell_price(
    workspace: Workspace,
    writer: Model,
    screener: Model,
    drafter_input: DrafterInput,
    needs: TasksToWrite,
    options: Options,
) -> Limits:
    usd = writing_price(writer, drafter_input, needs.total)
    usd += needs.to_screen * RUNS_A_TASK * cell_price(screener, workspace)
    most = options.limits.usd or max(LEAST_USD, math.ceil(LIMIT_OVER_PRICE * usd))
    cost = f"about ${usd:.2f}, and at most ${most:.2f} (--usd)"
    if options.rehearse:
        cost = f"free in a rehearsal, and otherwise about ${usd:.2f}"
    work = f"Drafting {needs.total} tasks with {writer.alias}"
    if needs.to_screen:
        work += f", and trying the current wording on {needs.to_screen} with {screener.alias}"
    options.progress.say(f"{work}: {cost}.")
    # The stand-in's dollars are notional, so only a limit that was given binds it.
    return options.limits if options.rehearse else replace(options.limits, usd=most)
