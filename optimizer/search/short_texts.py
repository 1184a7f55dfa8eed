"""The proposers of a shortening run: dspy, or the user's command. Each writes many texts a call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from optimizer.measure.bench import Bench
from optimizer.plugin.surfaces.surface import Wording
from optimizer.search.proposers import PROPOSER, printed_by
from optimizer.search.subject import Subject
from optimizer.workspace.workspace import Workspace


@dataclass(frozen=True)
class ShortBrief:
    wording: Wording
    """All the texts as they stand, with those that this step has written so far."""
    limits: Mapping[str, int]
    """The surfaces to write, each with the most characters that it may have."""
    failures: Mapping[str, Sequence[dict[str, Any]]] = field(default_factory=dict)
    """By surface, the tasks that its present text lost, as `failed` gives them."""
    rejected: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """By surface, a text that the lint turned down, and why."""


class ShortProposer(Protocol):
    """Gives the new texts. Raises a `Fault` if it has nothing usable. The lab owns the lint."""

    def __call__(self, brief: ShortBrief, /) -> Mapping[str, str]: ...


def short_proposer(
    workspace: Workspace, bench: Bench, command: str | None
) -> tuple[str, ShortProposer]:
    """With its name."""
    config = workspace.config
    if not command:
        # dspy is slow to import.
        from optimizer.search.condense import Condenser

        subject = Subject.of(workspace.plugin, workspace.snapshot.rivals)
        return "dspy", Condenser(bench.asker(PROPOSER, config.proposer_model), subject)

    def from_command(brief: ShortBrief) -> Mapping[str, str]:
        failures = {each["scenario"]: each for lost in brief.failures.values() for each in lost}
        asked = {
            "wording": dict(brief.wording),
            "max_characters": dict(brief.limits),
            "failures": list(failures.values()),
            "rejected": [why for _, why in brief.rejected.values()],
            "rewrite": True,
            "mended": [],
            "style": config.style.model_dump(mode="json"),
        }
        return printed_by(command, asked, bench).wording

    return "command", from_command
