"""Count how often the plugin was used, where it should be and where it should not."""

from collections.abc import Collection, Mapping, Sequence

from optimizer.checker.verdict import WRONG_SKILL, Verdict
from optimizer.stats.paired_table import PairedTable
from optimizer.store.counts import PairedUse, SearchUsage, UseByPolarity, UseCounts
from optimizer.store.models import Cell


def paired(table: PairedTable, own: Collection[str] = ()) -> PairedUse:
    """Of the table's graded pairs, so that both counts have one total.

    `own` names the plugin's skills, agents and tools.
    """
    pairs = table.graded_pairs()
    return PairedUse(
        before=_usage([(pair.task, pair.before) for pair in pairs], table.tasks, own),
        after=_usage([(pair.task, pair.after) for pair in pairs], table.tasks, own),
    )


def search_usage(cells: Sequence[Cell], baseline: str, own: Collection[str] = ()) -> SearchUsage:
    """`baseline` is its wording's id."""
    positive = {cell.task: cell.polarity == "positive" for cell in cells}
    graded = [cell for cell in cells if cell.verdict.score is not None]
    of_baseline = [cell for cell in graded if cell.wording == baseline]
    return SearchUsage(
        baseline=_usage([(cell.task, cell.verdict) for cell in of_baseline], positive, own),
        every_wording=_usage([(cell.task, cell.verdict) for cell in graded], positive, own),
        tasks_run=len(positive),
    )


def _usage(
    results: Sequence[tuple[str, Verdict]], positive: Mapping[str, bool], own: Collection[str] = ()
) -> UseByPolarity:
    return UseByPolarity(
        should=_counts([(task, verdict) for task, verdict in results if positive[task]], own),
        should_not=_counts([(task, verdict) for task, verdict in results if not positive[task]]),
    )


def _counts(results: Sequence[tuple[str, Verdict]], own: Collection[str] = ()) -> UseCounts:
    return UseCounts(
        tasks=len({task for task, _ in results}),
        runs=len(results),
        used=sum(bool(verdict.acted) for _, verdict in results),
        passed=sum(verdict.score == 1 for _, verdict in results),
        used_another=sum(
            verdict.cause == WRONG_SKILL and not verdict.acted and verdict.called in own
            for _, verdict in results
        ),
    )
