"""`--hours`, `--until` and `--usd`. The model moves the clock, so no test waits for a limit."""

import threading
import time
from datetime import datetime, timedelta

import pytest

from optimizer.claude.loopback.server import Reply, say
from tests.support import GOOD, editing_run, obedient, proposer, wordopt

ONE_AT_A_TIME = "-j", "1", "--json"


@pytest.fixture
def slow_model(model, skip_hours):
    """Each reply takes an hour, and a cell of the baseline is one reply."""

    def respond(request):
        skip_hours(1)
        return obedient(request)

    return model(respond)


def clock_time(hours_from_now):
    return f"{datetime.now() + timedelta(hours=hours_from_now):%H:%M}"


def test_hours_hold_across_a_resume_and_count_only_while_it_runs(workspace, slow_model, skip_hours):
    env, requests = slow_model
    first = wordopt(workspace, "grid", "--hours", "1.5", *ONE_AT_A_TIME, env=env).json
    assert first["stopped"] == "limit"
    assert first["reason"] == "the time limit is reached"
    assert first["cells"] == 2
    assert first["score"] is None

    again = wordopt(workspace, "grid", "--resume", *ONE_AT_A_TIME, env=env).json
    assert again["stopped"] == "limit"
    assert len(requests) == 2

    skip_hours(24)
    longer = wordopt(workspace, "grid", "--resume", "--hours", "2.5", *ONE_AT_A_TIME, env=env).json
    assert longer["stopped"] == "limit"
    assert longer["cells"] == 3


def test_a_cell_in_flight_at_the_end_is_dropped_and_not_scored(workspace, model, skip_hours):
    released = threading.Event()

    def respond(request):
        if len(requests) == 1:
            skip_hours(1 - 2 / 3600)
        else:
            released.wait()
        return obedient(request)

    env, requests = model(respond)
    try:
        result = wordopt(workspace, "grid", "--hours", "1", *ONE_AT_A_TIME, env=env).json
    finally:
        released.set()
    assert result["stopped"] == "limit"
    assert (result["cells"], result["errors"]) == (1, 0)


def test_until_stops_the_run_and_a_later_resume_needs_a_new_limit(workspace, slow_model):
    env, requests = slow_model
    first = wordopt(workspace, "grid", "--until", clock_time(2.5), *ONE_AT_A_TIME, env=env).json
    assert first["stopped"] == "limit"
    assert first["reason"] == "the time limit is reached"
    assert first["cells"] == 3

    assert "--until has passed" in wordopt(workspace, "grid", "--resume", env=env, code=2).err
    last = wordopt(workspace, "grid", "--resume", "--cells", "9", *ONE_AT_A_TIME, env=env).json
    assert (last["stopped"], last["score"]) == (None, 0.5)
    assert len(requests) == 4


def test_a_time_that_has_passed_today_means_tomorrow(workspace, model):
    env, _ = model()
    just_gone = clock_time(-0.1)
    assert wordopt(workspace, "grid", "--until", just_gone, "--json", env=env).json["cells"] == 4
    with editing_run(workspace) as run:
        until = run["limits"]["until"]
    assert f"{datetime.fromtimestamp(until):%H:%M}" == just_gone
    assert 22 < (until - time.time()) / 3600 < 25


@pytest.mark.parametrize("flag", ["--hours", "--until"])
def test_a_time_limit_ends_a_search(workspace, slow_model, tmp_path, flag):
    env, requests = slow_model
    limit = {"--hours": "5.5", "--until": clock_time(5.5)}[flag]
    search = "--no-confirm", "--proposer-cmd", proposer(tmp_path, "Makes stuff.", GOOD)
    result = wordopt(workspace, "tune", flag, limit, *search, *ONE_AT_A_TIME, env=env).json
    assert result["stopped"] == "limit"
    assert result["reason"] == "the time limit is reached"
    assert len(requests) == 6


@pytest.mark.parametrize(
    ("flag", "value", "advice"),
    [
        ("--hours", "0", "above 0"),
        ("--hours", "nan", "above 0"),
        ("--until", "7am", "such as 07:00"),
        ("--until", "24:30", "such as 07:00"),
    ],
)
def test_a_time_that_means_nothing_is_refused(workspace, flag, value, advice):
    error = wordopt(workspace, "tune", "--rehearse", flag, value, code=2).err
    assert flag in error
    assert advice in error


def test_the_dollar_limit_counts_work_in_flight_and_holds_across_a_resume(workspace, model):
    usage = {"input_tokens": 10_000, "output_tokens": 0}
    env, requests = model(lambda _: Reply([say("Done.")], usage=usage))
    flags = "--models", "sonnet", "--reps", "5", "-j", "8", "--json"
    first = wordopt(workspace, "grid", "--usd", "0.2", *flags, env=env).json
    assert first["stopped"] == "limit"
    assert 0.1 < first["cost_usd"] <= 0.2
    assert first["score"] is None
    assert first["cost_usd"] == pytest.approx(0.02 * len(requests))
    again = wordopt(workspace, "grid", "--resume", "--json", env=env).json
    assert again["cost_usd"] == first["cost_usd"]
