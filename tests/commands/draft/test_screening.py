"""Drafting that measures the present wording, and writes more of what it fails."""

import json
from collections import Counter

import pytest

from optimizer.claude.loopback.server import Reply, say, use
from optimizer.errors import CheckFailed
from optimizer.workspace.lock import open_locked
from optimizer.workspace.task import BY_STAND_IN
from tests.commands.draft.test_drafter import TUNED, drafting, skill
from tests.support import write

pytestmark = pytest.mark.usefixtures("small_sets")
OWN = 'Please "draw" the gulls over Whitby for my aunt'
SORTED = {"n": 1, "kind": "sea birds", "about": "gulls"}


def claude(misses):
    """Uses the skill when a task quotes its name, unless `misses` says of the task."""
    writer = drafting(lambda _, text, __: text.replace(f'"by": "{BY_STAND_IN}", ', ""))

    def respond(request):
        task = request.turns[0]
        if "<unsorted>" in task:
            return Reply([say(json.dumps(SORTED))])
        if not request.is_agent:
            return writer(request)
        if '"draw"' in task and not misses(task) and not request.calls:
            return Reply([use("Skill", skill=next(filter(is_drawing, request.skills)))])
        return Reply([say("Done.")])

    return respond


def is_drawing(name):
    return name.endswith("draw")


def cells(requests):
    return [(each.body["model"], each.turns[0]) for each in requests if each.is_agent]


@pytest.fixture
def night(tmp_path, library):
    library.init(tmp_path / "night", plugin=skill(tmp_path / "draw"))
    return tmp_path / "night"


def test_the_user_s_miss_leads_to_a_weak_kind_whose_text_no_held_out_prompt_sees(
    night, library, pay
):
    write(night / "scenarios/own.yaml", {"polarity": "positive", "task": OWN})
    requests = pay(claude(lambda task: "gulls" in task))
    drafted = library.draft(night)
    assert (drafted.screened.weak_kinds, drafted.good_already) == (["sea birds"], False)
    library.lock(night)
    workspace = open_locked(night)
    assert (len(workspace.tuning_tasks), len(workspace.held_out)) == (40, 60)
    failing = [task for task in workspace.tuning_tasks if "gulls" in task.text]
    assert [task for task in workspace.tuning_tasks if task.weak_kind] == [
        task for task in failing if task.model_written
    ]
    weak = Counter(task.kind for task in workspace.held_out if task.weak_kind)
    ordinary = [task for task in workspace.held_out if not task.weak_kind]
    assert weak == {"sea birds": 24} and drafted.weak_reserve == 24
    assert Counter(task.positive for task in ordinary) == {True: 18, False: 18}

    screening = cells(requests)
    assert all("haiku" in model for model, _ in screening)
    assert not any(task.text in said for task in workspace.held_out for _, said in screening)
    last_cell = max(number for number, each in enumerate(requests) if each.is_agent)
    before, after = (
        "".join(each.turns[-1] for each in part if "<orders>" in each.turns[-1])
        for part in (requests[:last_cell], requests[last_cell:])
    )
    assert "Whitby" in before.partition("<missed>")[2].partition("</missed>")[0]
    assert "sea birds" in after and "<missed>" not in after
    assert not any(json.dumps(task.text)[1:-1] in after for task in failing)

    requests.clear()
    again = library.draft(night)
    assert (again.scenarios, again.reserve, again.missing, requests) == (0, 0, 0, [])
    # Were the baseline's 40 cells not reused, these would all go to it.
    library.tune(night, cells=8, no_confirm=True, models=["haiku"])
    baseline = [each for each in requests if TUNED in each.skills.values()]
    assert len(baseline) < len(requests) and all("gulls" in said for _, said in cells(baseline))


def test_a_wording_that_is_good_already_gets_no_held_out_task_unless_asked(tmp_path, library, pay):
    requests = pay(claude(lambda _: False))
    night = tmp_path / "night"
    made = library.init(night, plugin=skill(tmp_path / "draw"), draft=True)
    assert not any("held-out" in warning for warning in made.warnings)
    drafted = made.drafted
    assert drafted.good_already and (drafted.reserve, drafted.missing) == (0, 0)
    assert (drafted.screened.passed, drafted.screened.tasks) == (40, 40)
    assert any("good already" in warning for warning in library.lock(night).warnings)

    requests.clear()
    assert library.draft(night).good_already and requests == []
    assert library.draft(night, reserve_pairs=5).reserve == 10 and not cells(requests)
    assert not any("good already" in warning for warning in library.lock(night).warnings)


def test_a_check_that_fails_stops_it_after_the_first_batch_and_before_any_run(night, library, pay):
    for folder in ("scenarios", "reserve"):
        write(night / folder / f"{folder}.yaml", {"polarity": "positive", "task": OWN})
    requests = pay(claude(lambda _: False))
    with pytest.raises(CheckFailed, match="duplicate of a held-out task"):
        library.draft(night)
    library.lock(night)
    assert len(open_locked(night).tasks) == 24 + 1 and not cells(requests)


def test_a_hook_that_fails_stops_it_before_the_held_out_tasks(tmp_path, library, pay):
    skill(tmp_path / "kit/skills/draw")
    write(tmp_path / "kit/.claude-plugin/plugin.json", {"name": "kit"})
    hook = {"hooks": [{"type": "command", "command": "exit 1"}]}
    write(tmp_path / "kit/hooks/hooks.json", {"hooks": {"SessionStart": [hook]}})
    requests = pay(claude(lambda _: False))
    with pytest.raises(CheckFailed, match="hook"):
        library.init(tmp_path / "night", plugin=tmp_path / "kit", draft=True)
    assert len(open_locked(tmp_path / "night").tasks) <= 24 and not cells(requests)
