"""Count how often the plugin was used, where it should be and where it should not."""

from collections.abc import Sequence

from optimizer.store.counts import PairedUse, SearchUsage, UseByPolarity, UseCounts
from optimizer.store.models import Cell
from optimizer.workspace.workspace import Workspace

_NOUNS = {"skill": "the skill", "agent": "the agent", "mcp": "the MCP tool"}


def usage(cells: Sequence[Cell]) -> UseByPolarity:
    graded = [cell for cell in cells if cell.verdict.score is not None]
    return UseByPolarity(
        should=_counts([cell for cell in graded if cell.polarity == "positive"]),
        should_not=_counts([cell for cell in graded if cell.polarity == "negative"]),
    )


def _counts(cells: Sequence[Cell]) -> UseCounts:
    return UseCounts(
        tasks=len({cell.scenario for cell in cells}),
        runs=len(cells),
        used=sum(bool(cell.verdict.acted) for cell in cells),
        passed=sum(cell.verdict.score == 1 for cell in cells),
    )


def paired(before: Sequence[Cell], after: Sequence[Cell]) -> PairedUse:
    """A run counts only if its twin was graded too, so that both counts have one total."""
    old, new = (
        {(c.scenario, c.model, c.rep): c for c in cells if c.verdict.score is not None}
        for cells in (before, after)
    )
    both = [slot for slot in old if slot in new]
    return PairedUse(usage([old[slot] for slot in both]), usage([new[slot] for slot in both]))


def search_usage(cells: Sequence[Cell], baseline: str) -> SearchUsage:
    """`baseline` is its wording's id."""
    return SearchUsage(usage([cell for cell in cells if cell.wording == baseline]), usage(cells))


def what_is_used(workspace: Workspace) -> str:
    """ "the skill" or its like if every task asks about the same one, else "the plugin"."""
    asked = set()
    for task in workspace.scenarios.values():
        act = workspace.act(task)
        if not act.asks_only_for_a_call:
            return "the plugin"
        for rule in act.walk():
            asked |= {(rule.kind, name) for name in (*rule.skill, *rule.agent, *rule.mcp)}
    if len(asked) != 1:
        return "the plugin"
    ((kind, _),) = asked
    return _NOUNS[kind]
