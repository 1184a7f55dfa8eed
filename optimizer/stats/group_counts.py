"""Two wordings' passes on each group of tasks in which harm is looked for."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from math import comb

from optimizer.checker.verdict import Verdict
from optimizer.stats.paired_table import Pair, PairedTable
from optimizer.stats.significance import ALPHA
from optimizer.store.counts import GroupCounts, PassCounts

_Passes = Callable[[Verdict], bool]


def groups_in(
    table: PairedTable,
    rechecked: PairedTable,
    *,
    kinds: Mapping[str, str],
    own: Collection[str],
    hard: Collection[str] = (),
) -> dict[str, GroupCounts]:
    """As `Confirmation.groups` has them, for one set of tasks.

    Args:
        table: The cells of the test.
        rechecked: Those, and the cells that the check of the user's own tasks added.
        kinds: By task, the kinds that may be named.
        own: The user's own tasks.
        hard: The tasks that were tested apart from the ordinary ones.
    """
    ordinary = table.only(task for task in table.tasks if task not in hard)
    parts = {f"model {model}": ordinary.only(model=model) for model in table.models}
    for prefix, part in (("", ordinary), ("hard ", table.only(hard))):
        parts[f"{prefix}all"] = part
        parts[f"{prefix}positives"] = part.only(t for t in part.tasks if part.tasks[t])
        parts[f"{prefix}negatives"] = part.only(t for t in part.tasks if not part.tasks[t])
    parts["own"] = rechecked.only(own)
    groups = {name: _group(part.graded_pairs(), kinds, _passed) for name, part in parts.items()}
    can_tell = [p for p in rechecked.graded_pairs() if None not in (p.before.done, p.after.done)]
    groups["done"] = _group(can_tell, kinds, lambda verdict: bool(verdict.done))
    return {name: group for name, group in groups.items() if group.runs}


def _passed(verdict: Verdict) -> bool:
    return verdict.score == 1


def _group(pairs: Sequence[Pair], kinds: Mapping[str, str], passes: _Passes) -> GroupCounts:
    by_kind = defaultdict(list)
    for pair in pairs:
        if pair.task in kinds:
            by_kind[kinds[pair.task]].append(pair)
    counts = {kind: _counts(own, passes) for kind, own in sorted(by_kind.items())}
    worst_first = sorted(counts.items(), key=lambda kind: -kind[1].loss)
    lost = [pair for pair in pairs if passes(pair.before) and not passes(pair.after)]
    return GroupCounts(
        **vars(_counts(pairs, passes)),
        lost=len(lost),
        fired=sum(bool(pair.after.acted and not pair.before.acted) for pair in lost),
        kinds={kind: each for kind, each in worst_first if each.loss > 0},
    )


def _counts(pairs: Sequence[Pair], passes: _Passes) -> PassCounts:
    return PassCounts(
        tasks=len({pair.task for pair in pairs}),
        runs=len(pairs),
        before=sum(passes(pair.before) for pair in pairs),
        after=sum(passes(pair.after) for pair in pairs),
    )


def loss_could_be_chance(group: GroupCounts) -> bool | None:
    """By the sign test. None if the record holds too little to say.

    If the wording makes no difference, each pair of runs that differ is a fair coin, whichever
    task it is of. It is not corrected for the number of groups, which would play down harm.
    """
    if group.lost is None:
        # No pair that was won is the least likely way to lose so many.
        return True if 0.5**group.loss > ALPHA else None
    differing = 2 * group.lost - group.loss
    as_many = sum(comb(differing, lost) for lost in range(group.lost, differing + 1))
    return bool(as_many / 2**differing > ALPHA)
