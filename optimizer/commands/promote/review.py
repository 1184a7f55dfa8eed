"""Put each decision that waits to a person."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from optimizer.commands.promote.runner import promote
from optimizer.measure.options import Options
from optimizer.report.results.run import Promotion
from optimizer.results import Result
from optimizer.store.audit_log import Audit, waiting
from optimizer.store.run_store import RunStore

ReviewChoice = Literal["approve", "reject", "skip", "quit"]


@dataclass(frozen=True)
class ReviewedPromotion(Promotion):
    rejected: bool = False


@dataclass(frozen=True)
class Waiting:
    run: str
    candidate: str


@dataclass(frozen=True)
class Reviewed(Result):
    reviewed: list[ReviewedPromotion]
    waiting: list[Waiting]


def review(root: Path, options: Options, ask: Callable[[Promotion], ReviewChoice]) -> Reviewed:
    archive = RunStore(root)
    audit = Audit(archive.record)
    reviewed = []
    # Where no decision could be recorded, they are only listed.
    to_weigh = waiting(audit.entries()) if archive.ledger.writable else []
    for entry in to_weigh:
        chosen = replace(options, run=entry["run"])
        # Weighed again, since the plugin or the thresholds may have changed meanwhile.
        promotion = promote(root, chosen, dry=True)
        answer = "skip" if promotion.decision == "discard" else ask(promotion)
        if answer == "quit":
            break
        if answer == "approve":
            promotion = promote(root, chosen, approve=True)
        elif answer == "reject":
            audit.append("rejected", **promotion.subject)
        reviewed.append(ReviewedPromotion(**vars(promotion), rejected=answer == "reject"))
    left = [Waiting(entry["run"], entry["candidate"]) for entry in waiting(audit.entries())]
    return Reviewed(reviewed, left)
