"""The verdict on a shorter wording. It was not asked for a gain, so it is never called better."""

from optimizer.report.figures import confidence_text, points
from optimizer.report.sentences.weak_kinds import mostly_cheaper
from optimizer.store.confirmation import Confirmation, Shortening


def margin_text(margin: float) -> str:
    size = round(100 * margin, 2)
    return f"{size:g} {'point' if size == 1 else 'points'}"


def certainty(result: Confirmation, shortening: Shortening, runs: str) -> str:
    assert result.interval
    low, high = map(points, result.interval)
    sentences = [
        f"Verdict: {result.verdict}.",
        f"Estimated change in the pass rate: {points(result.tested_gain)} points "
        f"(95% bounds {low} and {high}).",
        f"Confidence that it loses less than {margin_text(shortening.margin)}: "
        f"{confidence_text(result.confidence)}, from {runs} on held-out tasks.",
        mostly_cheaper(shortening.runs_by_model, shortening.cheapest),
    ]
    return " ".join(filter(None, sentences))


def reason(result: Confirmation, shortening: Shortening) -> str:
    """A clause. Empty where the words for any wording will do."""
    if result.not_tested:
        is_unchanged = result.not_tested.cause == "no_edit"
        return "no shorter wording held its score, so none was tested" if is_unchanged else ""
    loss = f"a loss of {margin_text(shortening.margin)}"
    if result.verdict == "confirmed":
        return f"{loss} was ruled out on tasks that tuning never saw"
    if result.verdict == "worse":
        return "the shorter wording lost to the current one on tasks that tuning never saw"
    if result.harms_a_skill:
        return "the shorter wording harms a skill"
    return f"the held-out tasks did not rule out {loss}"
