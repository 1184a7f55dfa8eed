"""How sure a held-out test is, in one plain sentence.

A p-value bounds how often such evidence would come if the claim were false. It is not the chance
that the claim is true, so no sentence here says "probably better".
"""

from optimizer.report.sentences.harm import BEYOND_CHANCE
from optimizer.report.sentences.shortening import margin_text
from optimizer.stats.significance import ALPHA
from optimizer.stats.signs_of_harm import ordinary_loss_could_be_chance
from optimizer.store.confirmation import Confirmation

_RAREST = 1000
_ORDINARY_LOSS = {True: "The loss could be chance.", False: BEYOND_CHANCE, None: ""}


def how_sure(result: Confirmation | None) -> str:
    """Of what the headline says, which is harm if there is any. Empty if nothing was tested."""
    if result and result.harms_a_skill:
        return BEYOND_CHANCE
    if result is None or not result.opening:
        return ""
    if result.harms_ordinary:
        return _ORDINARY_LOSS[ordinary_loss_could_be_chance(result)]
    where = " on hard requests" if result.weak_kinds else ""
    if result.verdict == "worse":
        return f"Chance alone would show so clear a loss{where} {_at_most(ALPHA)}."
    p = 1 - result.confidence
    has_passed = p <= ALPHA + 1e-9
    if result.shortening:
        margin = margin_text(result.shortening.margin)
        if has_passed:
            return (
                f"An overall loss of {margin} is ruled out: a wording that lost so much would "
                f"look this good {_at_most(p)}."
            )
        return f"A loss of {margin} is not ruled out."
    if has_passed:
        return f"Chance alone would show so clear a gain{where} {_at_most(p)}."
    if result.tested_gain > 1e-9:
        return f"The gain{where} could be chance."
    return f"Any difference{where} could be chance."


def _at_most(p: float) -> str:
    """Rounded down to one figure, so that it stays a bound."""
    times = int(1 / max(p, 1 / _RAREST) + 1e-6)
    unit = 10 ** (len(str(times)) - 1)
    return f"at most 1 time in {times // unit * unit:,}"
