"""The scheduler's policy, on a clock that moves only when it is waited on."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from optimizer.claude.faults import OVERAGE, Fault, api_fault
from optimizer.claude.scheduler import MAX_PAUSE_SECONDS, Clock, Patience, Scheduler
from optimizer.errors import Interrupted, LimitReached, ProviderStop

START = 1_800_000_000.0
HOUR = 3600
BUSY = Fault("busy", "the provider is busy")


class FakeClock(Clock):
    def __init__(self):
        self.elapsed = 0.0

    def now(self):
        return START + self.elapsed

    def wait(self, changed, seconds):
        self.elapsed += seconds
        assert self.elapsed < 24 * HOUR, "the scheduler waits for ever"


class Provider:
    """Raises each of its faults in turn, and then answers. It notes when it was called."""

    def __init__(self, clock, *faults):
        self.clock = clock
        self.faults = list(faults)
        self.called_at = []

    def __call__(self):
        self.called_at.append(self.clock.elapsed)
        if self.faults:
            raise self.faults.pop(0)
        return "answer"

    @property
    def pauses(self):
        return [later - earlier for earlier, later in pairwise(self.called_at)]


def quota(hours):
    return Fault("quota", "the limit is reached", resets_at=START + hours * HOUR)


def about(seconds):
    """A pause has up to a fifth of jitter, and its end is noticed within a quarter second."""
    return pytest.approx(seconds, abs=0.2 * seconds + 0.25)


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def said():
    return []


@pytest.fixture
def scheduler(clock, said):
    return Scheduler(8, said.append, clock=clock)


def test_each_push_back_halves_the_width_and_doubles_the_pause(scheduler, clock, said):
    provider = Provider(clock, BUSY, BUSY, BUSY, BUSY)
    assert scheduler.attempt(provider) == "answer"
    assert provider.pauses == [about(1), about(2), about(4), about(8)]
    assert [message.partition("then ")[2] for message in said] == [
        f"{width} at a time" for width in (4, 2, 1, 1)
    ]


def test_the_pause_has_a_ceiling_and_a_success_resets_it(scheduler, clock):
    scheduler.attempt(Provider(clock))
    long_trouble = Provider(clock, *[BUSY] * 12)
    scheduler.attempt(long_trouble)
    assert long_trouble.pauses[-1] == about(MAX_PAUSE_SECONDS)
    short_trouble = Provider(clock, BUSY)
    scheduler.attempt(short_trouble)
    assert short_trouble.pauses == [about(1)]


def test_the_width_grows_by_one_for_each_round_of_successes_up_to_jobs(clock, said):
    scheduler = Scheduler(4, said.append, clock=clock)
    scheduler.narrow(clock.now())
    widths = []
    for _ in range(10):
        scheduler.attempt(Provider(clock))
        widths.append(scheduler.width)
    assert widths == [2, 3, 3, 3, 4, 4, 4, 4, 4, 4]


def test_calls_that_were_in_flight_together_narrow_it_once(scheduler, clock):
    started = clock.now()
    clock.elapsed += 1
    scheduler.narrow(started)
    scheduler.narrow(started)
    assert scheduler.width == 4
    scheduler.narrow(clock.now())
    assert scheduler.width == 2


def test_a_broken_call_gets_three_tries_with_no_pause(scheduler, clock):
    faults = [Fault("broken", f"crash {number}") for number in (1, 2, 3)]
    assert scheduler.attempt(Provider(clock, *faults[:2])) == "answer"
    provider = Provider(clock, *faults)
    with pytest.raises(Fault, match="crash 3"):
        scheduler.attempt(provider)
    assert provider.called_at == [0, 0, 0]
    assert scheduler.width == 8
    assert not scheduler.stop.is_set()


def test_an_outage_gets_three_tries_with_pauses(scheduler, clock):
    provider = Provider(clock, *[Fault("outage", "API error")] * 3)
    with pytest.raises(Fault, match="API error"):
        scheduler.attempt(provider)
    assert provider.pauses == [about(1), about(2)]


UNKNOWN = [api_fault(None, "No internet route"), api_fault(408, "Odd"), api_fault(502, "Gateway")]


@pytest.mark.parametrize("fault", [*UNKNOWN, Fault("broken", "time cap")])
def test_an_unknown_failure_that_the_control_shares_is_waited_out(scheduler, clock, fault):
    def call():
        if 10 <= clock.elapsed < 50 * 60:
            raise fault
        return "answer"

    scheduler.attempt(call)
    clock.elapsed = 10
    assert scheduler.attempt(call, control=call) == "answer"


def test_a_model_that_is_rejected_in_mid_run_is_waited_for_only_briefly(scheduler, clock):
    def rejected():
        raise api_fault(400, "Not on this plan")

    scheduler.attempt(Provider(clock), model="opus")
    with pytest.raises(ProviderStop, match=r"opus.*Not on this plan.*--models"):
        scheduler.attempt(rejected, control=rejected, model="opus")
    assert Patience().at_first < clock.elapsed < 120


def overage(seconds):
    return Fault("quota", OVERAGE, resets_at=seconds and START + seconds)


@pytest.mark.parametrize(("resets_in", "waits"), [(HOUR, HOUR), (-5, MAX_PAUSE_SECONDS)])
def test_overage_holds_the_next_call_until_the_reset(scheduler, clock, resets_in, waits):
    scheduler.note_overage(overage(resets_in))
    provider = Provider(clock)
    scheduler.attempt(provider)
    assert waits < provider.called_at[0] < waits + 2


@pytest.mark.parametrize("resets_in", [None, -HOUR, 72 * HOUR])
def test_overage_with_no_reset_in_sight_stops_the_run(scheduler, clock, resets_in):
    scheduler.note_overage(overage(resets_in))
    provider = Provider(clock)
    with pytest.raises(ProviderStop, match="--usd"):
        scheduler.attempt(provider)
    assert not provider.called_at


@pytest.mark.parametrize("fault", [*UNKNOWN, api_fault(400, "Odd")])
def test_an_unknown_failure_of_one_call_alone_is_its_own(scheduler, clock, fault):
    provider = Provider(clock, *[fault] * 10)
    control = Provider(clock)
    scheduler.attempt(Provider(clock))
    with pytest.raises(Fault, match="API error"):
        scheduler.attempt(provider, control)
    assert (len(provider.called_at), len(control.called_at)) == (3, 1)
    assert not scheduler.stop.is_set()


def test_an_outage_of_unknown_cause_stops_the_run_after_an_hour(scheduler, clock):
    scheduler.attempt(Provider(clock))
    down = Provider(clock, *[UNKNOWN[0]] * 100)
    with pytest.raises(ProviderStop, match=r"provider is down.*No internet route"):
        scheduler.attempt(down, control=down)
    assert down.called_at[-2] - down.called_at[2] <= HOUR < clock.elapsed


def test_a_failure_with_a_known_cause_needs_no_control(scheduler, clock):
    control = Provider(clock)
    with pytest.raises(Fault, match="hook failed"):
        scheduler.attempt(Provider(clock, *[Fault("broken", "hook failed")] * 3), control)
    assert control.called_at == []


def test_a_cap_is_not_tried_again_and_stops_nothing_else(scheduler, clock):
    provider = Provider(clock, Fault("cap", "turn cap"))
    with pytest.raises(Fault, match="turn cap"):
        scheduler.attempt(provider)
    assert provider.called_at == [0]
    assert scheduler.attempt(provider) == "answer"


def test_a_refusal_stops_all_work(scheduler, clock):
    provider = Provider(clock, Fault("refused", "no credit"))
    for _ in range(2):
        with pytest.raises(ProviderStop, match="no credit") as stop:
            scheduler.attempt(provider)
        assert stop.value.data == {"stopped": "provider"}
    assert provider.called_at == [0]
    assert scheduler.stop.is_set()


@pytest.mark.parametrize(("answered", "seconds"), [(False, 20), (True, 500)])
def test_it_gives_up_on_a_busy_provider_sooner_if_it_never_answered(clock, said, answered, seconds):
    scheduler = Scheduler(8, said.append, Patience(at_first=20, later=500), clock=clock)
    if answered:
        scheduler.attempt(Provider(clock))
    provider = Provider(clock, *[BUSY] * 100)
    with pytest.raises(ProviderStop, match=r"is busy, and has been for \d+ s"):
        scheduler.attempt(provider)
    assert provider.called_at[-2] <= seconds < provider.called_at[-1]


def test_a_success_renews_its_patience(clock, said):
    scheduler = Scheduler(8, said.append, Patience(at_first=20, later=20), clock=clock)
    scheduler.attempt(Provider(clock, BUSY))
    clock.elapsed += HOUR
    assert scheduler.attempt(Provider(clock, BUSY)) == "answer"


@pytest.mark.parametrize(("resets_in", "deadline_in"), [(5, None), (7, 8)])
def test_it_sleeps_until_a_quota_resets(scheduler, clock, said, resets_in, deadline_in):
    if deadline_in:
        scheduler.deadline = START + deadline_in * HOUR
    provider = Provider(clock, quota(resets_in))
    assert scheduler.attempt(provider) == "answer"
    assert provider.called_at == [0, resets_in * HOUR + 1]
    assert scheduler.width == 8
    (message,) = said
    assert message.startswith("the limit is reached: sleeping until ")


@pytest.mark.parametrize(("resets_in", "deadline_in"), [(6, None), (2, 1)])
def test_a_quota_that_resets_too_late_stops_it_at_once(scheduler, clock, resets_in, deadline_in):
    if deadline_in:
        scheduler.deadline = START + deadline_in * HOUR
    with pytest.raises(ProviderStop, match="resets too late"):
        scheduler.attempt(Provider(clock, quota(resets_in)))
    assert clock.elapsed == 0


@pytest.mark.parametrize("fault", [quota(-1), Fault("quota", "the limit is reached")])
def test_a_quota_with_no_reset_ahead_is_backed_off_from(scheduler, clock, fault):
    provider = Provider(clock, fault)
    assert scheduler.attempt(provider) == "answer"
    assert provider.pauses == [about(1)]


def test_a_call_may_end_after_the_deadline_but_none_starts(scheduler, clock):
    def slow_call():
        clock.elapsed += 10
        return "late answer"

    scheduler.deadline = START + 10
    assert scheduler.attempt(slow_call) == "late answer"
    provider = Provider(clock)
    with pytest.raises(LimitReached, match="time limit"):
        scheduler.attempt(provider)
    assert provider.called_at == []


def test_a_pause_that_would_pass_the_deadline_is_not_waited_out(scheduler, clock):
    scheduler.deadline = START + 0.5
    with pytest.raises(LimitReached):
        scheduler.attempt(Provider(clock, BUSY))
    assert clock.elapsed == 0


def test_halt_keeps_its_first_reason(scheduler, clock):
    scheduler.halt(Interrupted("first"))
    scheduler.halt(ProviderStop("second"))
    provider = Provider(clock)
    with pytest.raises(Interrupted, match="first"):
        scheduler.attempt(provider)
    assert provider.called_at == []


def test_only_width_calls_run_at_once_and_halt_ends_them_and_those_that_wait(said):
    in_flight = threading.Semaphore(0)
    waiting = threading.Event()
    calls = []

    class WatchedClock(Clock):
        def wait(self, changed, seconds):
            waiting.set()
            super().wait(changed, seconds)

    def call_until_stopped():
        calls.append("call")
        in_flight.release()
        scheduler.stop.wait(30)
        raise Fault("cap", "killed")

    scheduler = Scheduler(2, said.append, clock=WatchedClock())
    with ThreadPoolExecutor(3) as pool:
        attempts = [pool.submit(scheduler.attempt, call_until_stopped) for _ in range(3)]
        assert in_flight.acquire(timeout=30)
        assert in_flight.acquire(timeout=30)
        assert waiting.wait(30)
        scheduler.halt(Interrupted("stopped"))
    assert len(calls) == 2
    assert [type(attempt.exception()) for attempt in attempts] == [Interrupted] * 3
