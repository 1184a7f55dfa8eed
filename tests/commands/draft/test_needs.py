import pytest

from optimizer.commands.draft.needs import full_sizes, needs_of, ordinary_held_out, room_for_weak
from optimizer.workspace.task import Task


def tasks(count, polarity="positive", **fields):
    return [Task(id=f"t{n}", polarity=polarity, task="Do it.", **fields) for n in range(count)]


@pytest.mark.parametrize(
    ("skills", "tuning", "held_out", "weak"),
    [(1, 120, 200, 80), (8, 120, 200, 60), (12, 144, 240, 48)],
)
def test_the_sets_keep_their_sizes_and_each_skill_its_tasks(skills, tuning, held_out, weak):
    names = [f"skill{n}" for n in range(skills)]
    needs = needs_of([], [], names, None, None, full_sizes(len(names)))
    assert (needs.tuning, needs.to_screen, needs.held_out) == (tuning, tuning, held_out)
    assert room_for_weak(full_sizes(len(names)).held_out, [], names) == weak
    ordinary = ordinary_held_out(
        full_sizes(len(names)).held_out, tasks(weak, weak_kind=True), names, None
    )
    assert ordinary.total() == held_out - weak and ordinary[None] >= 60
    assert all(needs.first[name] >= 6 and ordinary[name] >= 10 for name in names)


def test_full_sets_need_nothing_however_the_weak_kinds_lean():
    def full(pairs, weak):
        return tasks(pairs) + tasks(pairs, "negative") + tasks(weak, weak_kind=True)

    needs = needs_of(full(36, 48), full(60, 80), ["draw"], None, None, full_sizes(1))
    assert (needs.total, needs.to_screen) == (0, 0)


def test_pairs_that_were_asked_for_stay_pairs():
    weak = tasks(4, weak_kind=True)
    assert ordinary_held_out(full_sizes(1).held_out, weak, ["draw"], 10, weak) == {
        "draw": 6,
        None: 10,
    }
    needs = needs_of([], [], ["draw"], 30, 0, full_sizes(1))
    assert (needs.first, needs.hunted, needs.to_screen) == ({"draw": 30, None: 30}, 0, 0)
