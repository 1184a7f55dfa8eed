"""A verdict in two parts. A gain on hard requests must never read as one in ordinary use."""

from collections.abc import Mapping

from optimizer.files.english import counted
from optimizer.report.figures import confidence_text, points
from optimizer.store.confirmation import Confirmation, WeakKinds
from optimizer.store.counts import PairedUse
from optimizer.store.models import Run

# By whether the weak kinds have positives, and whether they have negatives.
_REQUESTS = {
    (True, False): "the requests that it used to miss",
    (False, True): "the requests that it should leave alone but used to take",
}


def both_parts(result: Confirmation, weak: WeakKinds) -> str:
    seen = weak.counts.after
    polarities = (seen.should.runs > 0, seen.should_not.runs > 0)
    requests = _REQUESTS.get(polarities, "the requests that it used to get wrong")
    first = f"On {requests}, {_passed(weak.counts)}."
    if ordinary := result.counts.get("reserve"):
        return f"{first} On ordinary ones, {_passed(ordinary)}."
    return f"{first} Ordinary ones were not tested."


def _passed(pair: PairedUse) -> str:
    unit = "run" if pair.after.runs > pair.after.tasks else "task"
    total = counted(pair.after.runs, unit)
    return f"{pair.after.passed} of {total} passed ({pair.before.passed} before)"


def certainty(result: Confirmation, weak: WeakKinds, runs: str) -> str:
    sentences = [
        f"Estimated change on hard requests: {_change(weak.gain, weak.interval)}.",
        f"Confidence in a gain on those: {confidence_text(result.confidence)}.",
        mostly_cheaper(weak.runs_by_model, weak.cheapest),
    ]
    if result.gain is not None and result.interval:
        sentences.append(f"On ordinary requests: {_change(result.gain, result.interval)}.")
    return " ".join(filter(None, [*sentences, f"From {runs} on held-out tasks."]))


def _change(gain: float, interval: tuple[float, float]) -> str:
    low, high = map(points, interval)
    return f"{points(gain)} points (95% bounds {low} and {high})"


def mostly_cheaper(runs_by_model: dict[str, int], cheapest: str | None) -> str:
    runs = runs_by_model.get(cheapest or "", 0)
    total = sum(runs_by_model.values())
    if 2 * runs <= total:
        return ""
    if runs == total:
        return f"That was measured only on the cheaper model, {cheapest}."
    return (
        f"That was measured mostly on the cheaper model, {cheapest}: "
        f"{runs} of {total} runs of each wording."
    )


def gains(result: Confirmation, weak: WeakKinds) -> str:
    """In points, as briefly as a table needs."""
    ordinary = "not tested" if result.gain is None else points(result.gain)
    return f"hard {points(weak.gain)}, ordinary {ordinary}"


def hard_tasks(run: Run) -> Mapping[str, int]:
    """How many the `reserve` and the `run_set` have, as far as the run has met those."""
    return run.confirmation.weak_tasks if run.confirmation else {"run_set": run.hard_tasks}


def mixed_in(hard: Mapping[str, int], key: str) -> str:
    """For figures of the `reserve` or the `run_set` that count its hard tasks with the rest."""
    count = hard.get(key)
    if not count:
        return ""
    name = "held-out" if key == "reserve" else "tuning"
    return (
        f"The {name} tasks include {counted(count, 'hard request')}, written for the wording's "
        "weak kinds, so their figures are not those of ordinary use."
    )
