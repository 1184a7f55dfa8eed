"""The proposers of a run, and which of them is asked next."""

import json
import random
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from optimizer.measure.bench import Bench
from optimizer.search.forms import forms_for
from optimizer.search.proposal import Brief, MalformedReply, Proposal, Proposer
from optimizer.search.subject import Subject
from optimizer.store.models import Candidate
from optimizer.workspace.workspace import Workspace

PROPOSER = "proposer"
WASTED_REWRITES = 3
_SHAPE = 'print {"wording": {surface: text}, "why": "..."}'


class _Printed(BaseModel):
    """What a `--proposer-cmd` prints. Other keys are ignored."""

    wording: dict[str, str]
    why: object = None
    aims: list[str] | None = None
    broad: bool | None = None
    unfair: dict[str, str] | None = None


def proposers_for(workspace: Workspace, bench: Bench, command: str | None) -> dict[str, Proposer]:
    if command:
        return {"command": lambda brief: _from_command(command, brief, bench)}
    # dspy and optuna are slow to import.
    from optimizer.search.clauses import ClauseSearch
    from optimizer.search.reflect import Reflector

    config = workspace.config
    subject = Subject.of(workspace.plugin, workspace.snapshot.rivals)
    ask = bench.asker(PROPOSER, config.proposer_model)
    proposers: dict[str, Proposer] = {"dspy": Reflector(ask, config.goal, subject)}
    if forms := forms_for(subject, config.clauses):
        proposers["optuna"] = ClauseSearch(workspace.plugin, forms)
    return proposers


def _from_command(command: str, brief: Brief, bench: Bench) -> Proposal:
    asked = {
        "wording": brief.parent.wording,
        "failures": brief.failures,
        "rejected": brief.rejected,
        "rewrite": brief.rewrite,
        "mended": brief.mended,
    }
    printed = bench.run_command(PROPOSER, command, asked)
    try:
        reply = _Printed.model_validate(json.loads(printed))
    except (ValueError, RecursionError):
        raise MalformedReply(printed, advice=_SHAPE) from None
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
    """Thompson sampling on how often each one's recent candidates were kept, after one try each.

    A rewrite goes to the first, which reads failures, unless it has nothing usable or another has
    yet to have its try.
    """
    tried = {candidate.proposer for candidate in candidates} | {n for n in wasted if wasted[n]}
    others_wait = any(each.proposer == names[0] for each in candidates) and set(names) - tried
    if rewrite and wasted.get(names[0], 0) < WASTED_REWRITES and not others_wait:
        return names[0]

    def promise(name: str) -> float:
        verdicts = [c.standing.verdict for c in candidates if c.proposer == name][-30:]
        if not verdicts and not wasted.get(name):
            return 2.0
        return rng.betavariate(
            1 + verdicts.count("kept"), 1 + verdicts.count("dropped") + wasted.get(name, 0)
        )

    return max(names, key=promise)
