"""Proposals that never ran, because the lint or their form ruled them out."""

from pathlib import Path

from optimizer.claude.faults import Fault
from optimizer.files.text import one_line, read_text, write_atomically
from optimizer.plugin.surfaces.lint import Refusal
from optimizer.search.proposal import MalformedReply


def refusal_of(fault: Fault) -> Refusal:
    """For a proposer that had nothing usable."""
    return Refusal("malformed" if isinstance(fault, MalformedReply) else "unusable", str(fault))


class Rejections:
    """Each is written to the run's file at once, so that it is kept however the search ends."""

    def __init__(self, run_folder: Path) -> None:
        self.path = run_folder / "rejected.txt"
        self.refusals: list[Refusal] = []
        """Those since the search was begun or resumed."""

    def add(self, refusal: Refusal) -> None:
        self.refusals.append(refusal)
        earlier = read_text(self.path) if self.path.exists() else ""
        write_atomically(self.path, f"{earlier}{one_line(refusal.message, 500)}\n")
