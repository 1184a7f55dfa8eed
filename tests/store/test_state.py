import pytest

from optimizer.store.confirmation import Comparison, Confirmation
from optimizer.store.ledger import Ledger
from optimizer.store.limits import Limits
from optimizer.store.memo import Memo
from optimizer.store.models import Run
from optimizer.store.run_state import ConfirmRequest, IllegalStep, RunState, TuneRequest
from optimizer.store.stop import Stop

LIMIT = Stop("limit", "cells")
SEARCHED = RunState().searching().searched(LIMIT, reps=2)
OPENED = Confirmation(
    "c1", "confirmed", opening=1, interval=(0.1, 0.3), by={"model": {"haiku": Comparison(0, 1, 1)}}
)


def test_a_finished_run_gives_its_search_s_reason():
    confirming = SEARCHED.confirming()
    assert confirming.stop is None
    assert confirming.confirmed(OPENED).stop == SEARCHED.finished().stop == LIMIT


def test_more_budget_reopens_the_search_and_keeps_the_reps():
    shut = SEARCHED.confirming().confirmed(Confirmation("c1"))
    again = shut.reopened().searching().searched(LIMIT, reps=3)
    assert again.confirmation is None
    assert again.confirm_reps == 2


@pytest.mark.parametrize(
    "step",
    [
        lambda: RunState().finished(),
        lambda: RunState().measuring().searching(),
        lambda: RunState().searched(LIMIT, 1),
        lambda: SEARCHED.searching(),
        lambda: SEARCHED.confirmed(OPENED),
        lambda: SEARCHED.confirming().reopened(),
        lambda: SEARCHED.confirming().confirmed(OPENED).reopened(),
    ],
)
def test_other_steps_are_refused(step):
    with pytest.raises(IllegalStep):
        step()


@pytest.mark.parametrize(
    "state",
    [
        RunState(),
        RunState().searching().stopped(Stop("interrupted", message="by SIGINT")),
        SEARCHED.finished().reopened(),
        SEARCHED.confirming(ConfirmRequest(Limits(usd=2.0), "c1", 2, ["haiku"])).confirmed(OPENED),
    ],
)
def test_a_run_reads_back_as_it_was_stored(state, tmp_path):
    run = Run("r", "tune", 0.0, "here", ["haiku"], 3, {}, Limits(cells=9), TuneRequest(neutral=4))
    run.state = state
    Ledger(tmp_path).save_run(run)
    assert Ledger(tmp_path).runs() == [run]


def test_a_memo_gives_back_its_own_type_and_kinds_do_not_mix(tmp_path):
    ledger = Ledger(tmp_path)
    Memo(ledger, "one", Confirmation).put("key", OPENED)
    assert Memo(ledger, "one", Confirmation).get("key") == OPENED
    assert Memo(ledger, "other", Confirmation).get("key") is None
