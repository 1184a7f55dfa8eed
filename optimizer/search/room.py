"""What a wording would do to the skill listing, worked out from one measurement of the baseline."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from optimizer.claude.listing_room import ListingFit, width
from optimizer.files.english import first_few
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.descriptions import ListedField
from optimizer.plugin.surfaces.lint import Refusal
from optimizer.plugin.surfaces.surface import Wording
from optimizer.workspace.workspace import Workspace

SHORTEST = 60
"""No text is asked to be shorter, since it must still say what its skill is."""
_STEP = 5
_BEFORE_A_SECOND_FIELD = len(" - ")


def can_be_shortened(workspace: Workspace) -> bool:
    return any(
        isinstance(kind_of(workspace.plugin.surfaces[name]), ListedField) and width(text) > SHORTEST
        for name, text in workspace.baseline.items()
    )


@dataclass(frozen=True)
class Room:
    baseline: Wording
    fits: Sequence[ListingFit] = ()
    """The baseline's, on each model."""
    entries: Mapping[str, str] = field(default_factory=dict)
    """For each tuned text that is in the listing, its entry's name."""

    def after(self, wording: Wording) -> list[ListingFit]:
        return self._with_widths({name: width(wording[name]) for name in self.entries})

    def _with_widths(self, widths: Mapping[str, int]) -> list[ListingFit]:
        growth = self._growth(widths)
        return [fit.after(growth) if any(growth.values()) else fit for fit in self.fits]

    def _growth(self, widths: Mapping[str, int]) -> Counter[str]:
        growth: Counter[str] = Counter()
        for name, entry in self.entries.items():
            before = width(self.baseline[name])
            growth[entry] += widths[name] - before
            if widths[name] and not before:
                growth[entry] += _BEFORE_A_SECOND_FIELD
        return growth

    def was_dropped(self, surface: str) -> bool:
        """Whether no model gets the baseline's text."""
        entry = self.entries.get(surface)
        return entry is not None and all(entry in fit.dropped for fit in self.fits)

    def to_grow(self, wording: Wording) -> int | None:
        """By how many characters its listed texts may grow in all. None if it has none."""
        if not self.entries:
            return None
        growth = self._growth({name: width(wording[name]) for name in self.entries})
        return max(0, min(fit.room for fit in self.fits) - growth.total())

    def why_crowding(self, wording: Wording) -> Refusal | None:
        """If a description that arrives now would no longer."""
        for before, after in zip(self.fits, self.after(wording), strict=True):
            if pushed_out := [name for name in after.dropped if name not in before.dropped]:
                return Refusal(
                    "unusable",
                    f"it would push the description of {first_few(pushed_out)} out of the skill "
                    f"listing of {before.model}, where the tuned descriptions have room for "
                    f"{before.room:,} more characters in all than the plugin's own take",
                )
        return None

    def limits_to_fit(self, wording: Wording, free: Collection[str]) -> dict[str, int]:
        """The most characters for each of the `free` texts that must be cut.

        The longest are cut to one length: the greatest at which most of the tuned descriptions
        arrive, and then most of all. Empty if no cut makes more of them arrive.
        """
        widths = {name: width(wording[name]) for name in self.entries}
        cuttable = widths.keys() & free
        tuned = set(self.entries.values())

        def merit(most: int) -> tuple[int, int, int]:
            fits = self._with_widths(widths | {name: min(widths[name], most) for name in cuttable})
            dropped = [name for fit in fits for name in fit.dropped]
            return -sum(name in tuned for name in dropped), -len(dropped), most

        longest = max([SHORTEST, *(widths[name] for name in cuttable)])
        most = max([*range(SHORTEST, longest, _STEP), longest], key=merit)
        return {
            name: most * len(wording[name]) // size
            for name, size in widths.items()
            if name in cuttable and size > most
        }
