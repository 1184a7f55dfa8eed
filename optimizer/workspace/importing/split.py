"""Imported queries into tuning and held-out tasks, the same way every time."""

import random
from collections.abc import Sequence
from dataclasses import replace

from optimizer.errors import BadInput
from optimizer.files.words import NearDuplicates
from optimizer.workspace.importing.queries import Query

TUNING_SHARE = 0.4
"""More are held out, since their number decides what can be confirmed."""


def split(
    queries: Sequence[Query], notes: list[str], *, held_out_given: bool
) -> tuple[list[Query], list[Query]]:
    """What could not be honoured is added to `notes`."""
    distinct = _distinct(queries, notes)
    # Near-duplicates stay together, or the search would have seen a held-out task.
    groups = _near_duplicates(distinct)
    labelled = _with_group_names(groups)
    random.Random(0).shuffle(groups)
    # Those with a declared side go first, so that the rest make up the difference.
    groups.sort(key=lambda group: all(query.held_out is None for query in group))
    room = {positive: _tuning_size(distinct, positive) for positive in (True, False)}
    held: set[Query] = set()
    for group in groups:
        if _is_held_out(group, room[group[0].positive], held_out_given):
            held.update(group)
            continue
        for query in group:
            room[query.positive] -= 1
            if query.held_out:
                notes.append(
                    f"{query.where}: not held out, as it is nearly the same as a tuning task"
                )
    not_held = set(distinct) - held
    tuning_tasks = [labelled[query] for query in queries if query in not_held]
    held_out = [labelled[query] for query in queries if query in held]
    return tuning_tasks, held_out


def _tuning_size(queries: Sequence[Query], positive: bool) -> int:
    count = sum(query.positive == positive for query in queries)
    return max(1, round(TUNING_SHARE * count))


def _is_held_out(group: Sequence[Query], room: int, held_out_given: bool) -> bool:
    """`room` is how many more queries of the group's polarity should be tuning tasks."""
    if held_out_given:  # Then a query that declares no side is meant for tuning.
        return all(query.held_out for query in group)
    declared = [query.held_out for query in group if query.held_out is not None]
    return all(declared) if declared else room <= 0


def _distinct(queries: Sequence[Query], notes: list[str]) -> list[Query]:
    seen: dict[str, Query] = {}
    for query in queries:
        first = seen.setdefault(query.normalised, query)
        if first is query:
            continue
        kept, dropped = (query, first) if query.positive > first.positive else (first, query)
        if kept.positive != dropped.positive and not _about_siblings(kept, dropped):
            raise BadInput(
                f"{query.where}: is the query of {first.where} with the opposite label; keep one"
            )
        seen[query.normalised] = kept
        notes.append(f"{dropped.where}: repeats {kept.where}")
    return list(seen.values())


def _about_siblings(positive: Query, negative: Query) -> bool:
    """One skill's negative is often its sibling's positive, which then says both."""
    both_name_some = bool(positive.expects and negative.forbids)
    return both_name_some and set(positive.expects).isdisjoint(negative.forbids)


def _near_duplicates(queries: list[Query]) -> list[list[Query]]:
    seen = NearDuplicates()
    groups: dict[int, list[int]] = {}  # By the number of each one's latest query.
    group_of: dict[int, int] = {}
    for number, query in enumerate(queries):
        # A query joins all the groups that it is near into one.
        near = sorted({group_of[int(name)] for name in seen.all_like(query.text)})
        joined = [member for group in near for member in groups.pop(group)]
        groups[number] = [*joined, number]
        group_of |= dict.fromkeys(groups[number], number)
        seen.add(query.text, str(number))
    return [[queries[number] for number in group] for group in groups.values()]


def _with_group_names(groups: list[list[Query]]) -> dict[Query, Query]:
    named: dict[Query, Query] = {}
    for number, group in enumerate(groups, 1):
        name = f"imported-{number}" if len(group) > 1 else None
        named |= {query: replace(query, group=name) for query in group}
    return named
