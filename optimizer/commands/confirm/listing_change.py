"""What a shorter wording does to the skill listing, as the real binary sends it."""

from collections.abc import Sequence

from optimizer.checks.delivery.listing_fit import listing_fit
from optimizer.claude.listing_room import ListingFit
from optimizer.measure.connection import Connection
from optimizer.plugin.surfaces.surface import Wording
from optimizer.store.confirmation import BeforeAndAfter, ListingChange
from optimizer.workspace.workspace import Workspace


def listing_changes(
    workspace: Workspace, connection: Connection, models: Sequence[str], old: Wording, new: Wording
) -> dict[str, ListingChange]:
    """For each model, since each has a listing of its own size."""
    if old == new:
        return {}
    before, after = (
        listing_fit(workspace, connection.binary, wording, connection.access, models)
        for wording in (old, new)
    )
    return {was.model: _change(was, now) for was, now in zip(before, after, strict=True)}


def _change(before: ListingFit, after: ListingFit) -> ListingChange:
    old, new = (
        [fit.descriptions[name] for name in fit.arrived if name not in after.bundled]
        for fit in (before, after)
    )
    return ListingChange(
        descriptions=after.total - len(after.bundled),
        arrive=BeforeAndAfter(len(old), len(new)),
        characters=BeforeAndAfter(sum(map(len, old)), sum(map(len, new))),
    )
