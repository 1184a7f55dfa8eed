"""The proposers of a run, and which of them is asked next."""

import json
import random
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from optimizer.measure.bench import Bench
from optimizer.plugin.surfaces.style import WordingStyle
from optimizer.search.forms import forms_for
from optimizer.search.proposal import Brief, MalformedReply, Proposal, Proposer
from optimizer.search.subject import Subject
from optimizer.store.models import Candidate
from optimizer.workspace.workspace import Workspace

PROPOSER = "proposer"
WASTED_REWRITES = 3
MISSES_A_TRIAL = 3
"""How many of the first proposer's candidates are dropped for each trial that another is lent."""
TRIALS_A_WIN = 2
_SHAPE = 'print {"wording": {surface: text}, "why": "..."}'


class Printed(BaseModel):
    """What a `--proposer-cmd` prints. Other keys are ignored."""

    wording: dict[str, str]
    why: object = None
    aims: list[str] | None = None
    broad: bool | None = None
    unfair: dict[str, str] | None = None


def proposers_for(workspace: Workspace, bench: Bench, command: str | None) -> dict[str, Proposer]:
    config = workspace.config
    if command:
        return {"command": lambda brief: _from_command(command, brief, bench, config.style)}
    # dspy and optuna are slow to import.
    from optimizer.search.clauses import ClauseSearch
    from optimizer.search.reflect import Reflector

    subject = Subject.of(workspace.plugin, workspace.snapshot.rivals)
    ask = bench.asker(PROPOSER, config.proposer_model)
    proposers: dict[str, Proposer] = {"dspy": Reflector(ask, config.goal, subject)}
    if forms := forms_for(subject, config.clauses):
        proposers["optuna"] = ClauseSearch(workspace.plugin, forms)
    return proposers


def printed_by(command: str, asked: Mapping[str, object], bench: Bench) -> Printed:
    printed = bench.run_command(PROPOSER, command, asked)
    try:
        return Printed.model_validate(json.loads(printed))
    except (ValueError, RecursionError):
        raise MalformedReply(printed, advice=_SHAPE) from None


def _from_command(command: str, brief: Brief, bench: Bench, style: WordingStyle) -> Proposal:
    asked = {
        "wording": brief.parent.wording,
        "failures": brief.failures,
        "rejected": brief.rejected,
        "rewrite": brief.rewrite,
        "mended": brief.mended,
        "style": style.model_dump(mode="json"),
        "room": brief.room,
    }
    reply = printed_by(command, asked, bench)
    shown = [failure["scenario"] for failure in brief.failures]
    return Proposal(
        reply.wording,
        str(reply.why or "No reason given."),
        aims=tuple(name for name in shown if name in (reply.aims or ())),
        broad=bool(reply.broad),
        unfair={name: why for name, why in (reply.unfair or {}).items() if name in shown},
    )


def choose(
    names: Sequence[str],
    candidates: Sequence[Candidate],
    wasted: Mapping[str, int],
    rng: random.Random,
    *,
    rewrite: bool = False,
) -> str:
    """The first reads failures, and has most turns.

    Another has one trial if the first edit leaves failures. It earns more: one for every few misses
    of the first, and some for each candidate of its own that is kept. Thompson sampling picks among
    those with a trial left. If the first has nothing usable, all have.
    """
    verdicts = {
        name: [each.standing.verdict for each in candidates if each.proposer == name]
        for name in names
    }
    first, *others = names
    if wasted.get(first, 0) < WASTED_REWRITES:
        lent = bool(verdicts[first]) + verdicts[first].count("dropped") // MISSES_A_TRIAL
        others = [
            name
            for name in others
            if not (rewrite and verdicts[name])
            and verdicts[name].count("dropped") < lent + TRIALS_A_WIN * verdicts[name].count("kept")
        ]

    def promise(name: str) -> float:
        recent = verdicts[name][-30:]
        if not recent and not wasted.get(name):
            return 2.0
        return rng.betavariate(
            1 + recent.count("kept"), 1 + recent.count("dropped") + wasted.get(name, 0)
        )

    return max([first, *others], key=promise)
