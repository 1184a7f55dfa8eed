"""How much of the skill listing arrives, and what else must go."""

from collections import Counter
from collections.abc import Collection, Sequence

from optimizer.claude.listing_room import ListingFit, width
from optimizer.files.english import first_few
from optimizer.files.text import one_line

LARGEST = 3


def overflow_lines(fits: Sequence[ListingFit]) -> list[str]:
    return [
        f"{fit.model} gets {len(fit.arrived)} of {fit.total} descriptions; "
        f"about {fit.excess:,} characters must go for all to fit."
        for fit in fits
        if fit.dropped
    ]


def still_overflowing(fits: Sequence[ListingFit], tuned: Collection[str]) -> str:
    """After a shortening, for the model with the least room. `tuned` are names in the listing."""
    fit = min(fits, key=lambda each: each.spare, default=None)
    if fit is None or not fit.dropped:
        return ""
    sizes: Counter[str] = Counter()
    for name, text in fit.descriptions.items():
        if name not in tuned and name not in fit.bundled:
            plugin, colon, _ = name.partition(":")
            sizes[f"the {plugin} plugin" if colon else name] += width(f"- {name}: {text}")
    advice = "Switch off skills that you do not use, or raise `skillListingBudgetFraction`."
    if sizes.total() >= fit.excess:
        largest = ", ".join(f"{name} ({size:,})" for name, size in sizes.most_common(LARGEST))
        advice += f" Of the rest, these take most characters: {largest}."
    (overflow,) = overflow_lines([fit])
    left_out = first_few(fit.dropped)
    return one_line(f"With the best wording, {overflow} Left out: {left_out}. {advice}", 1000)
