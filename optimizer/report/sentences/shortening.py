"""The verdict on a shorter wording. It was not asked for a gain, so it is never called better."""

from collections import defaultdict

from optimizer.files.english import counted
from optimizer.report.endings import Ending
from optimizer.report.figures import confidence_text, points
from optimizer.report.sentences.weak_kinds import mostly_cheaper
from optimizer.store.confirmation import BeforeAndAfter, Confirmation, ListingChange, Shortening
from optimizer.store.models import BASELINE
from optimizer.store.run_store import StoredRun

TITLES: dict[Ending, str] = {
    "no_gain": "Nothing shorter found",
    "refused": "Shorter, but refused",
    "inconclusive": "Shorter, but not proven",
    "worse": "Shorter, but worse",
    "confirmed": "Shorter, and no worse",
    "held": "Shorter, but held back",
    "on_branch": "Shorter, and waiting on a branch",
    "applied": "Shorter, and applied",
}
"""In place of those for a gain."""


def characters(stored_run: StoredRun) -> BeforeAndAfter | None:
    """Of the tuned descriptions, whether or not they arrive. None unless the run was to shorten."""
    if not stored_run.run.request.margin:
        return None
    old, new = stored_run.baseline.wording, stored_run.best.wording
    # Where the record does not name them: a shortening changes nothing else.
    listed = stored_run.run.listed or [name for name in old if old[name] != new[name]]
    return BeforeAndAfter(*(sum(len(wording[name]) for name in listed) for wording in (old, new)))


def saving(stored_run: StoredRun) -> str:
    """What arrives is counted, so a description that was dropped saves nothing by shrinking."""
    texts = characters(stored_run)
    result = stored_run.run.confirmation if stored_run.run.done else None
    if texts is None or stored_run.best.id == BASELINE:
        return ""
    lengths = f"The descriptions go from {texts.before:,} characters to {texts.after:,}."
    listing = result.shortening.listing if result and result.shortening else {}
    alike = defaultdict(list)
    for model, change in listing.items():
        alike[change].append(model)
    sentences = [
        _listing_sentence("It" if len(alike) == 1 else f"On {' and '.join(models)} it", change)
        for change, models in alike.items()
        if change.characters.before != change.characters.after
        or change.arrive.before != change.arrive.after
    ]
    return " ".join([*sentences, lengths])


def _listing_sentence(subject: str, change: ListingChange) -> str:
    saved = change.characters.before - change.characters.after
    amount = f"{abs(saved):,} {'character' if abs(saved) == 1 else 'characters'}"
    effect = f"saves {amount} in" if saved >= 0 else f"adds {amount} to"
    arrive = change.arrive
    if arrive.before == arrive.after == change.descriptions:
        return f"{subject} {effect} every conversation."
    share = f"{arrive.after} of {counted(change.descriptions, 'description')}"
    verb = "arrives" if change.descriptions == 1 else "arrive"
    arrival = f"{share} now {verb} ({arrive.before} before)"
    if arrive.before == arrive.after:
        arrival = f"{share} {verb}, as before"
    return f"{subject} {effect} every conversation, and {arrival}."


def meaning(result: Confirmation | None, margin: float, tested: Ending) -> str:
    """What the counts come to. Empty where the words for any wording will do."""
    match tested:
        case "no_gain":
            return "No shorter wording was found that holds its score."
        case "untested":
            return "Only held-out tasks can rule out a loss."
        case "refused" if result and result.harms_a_skill:
            return "A shortening may harm no skill, so it is refused."
        case "refused":
            return f"That is a loss of {margin_text(margin)} or more, so it is refused."
    return ""


def margin_text(margin: float) -> str:
    size = round(100 * margin, 2)
    return f"{size:g} {'point' if size == 1 else 'points'}"


def certainty(result: Confirmation, shortening: Shortening, runs: str) -> str:
    assert result.interval
    low, high = map(points, result.interval)
    sentences = [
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
