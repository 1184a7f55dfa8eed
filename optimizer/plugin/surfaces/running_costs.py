"""What a wording goes on costing once it is installed."""

from collections.abc import Iterator, Mapping

from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.surface import Surface, Wording


def running_costs(
    surfaces: Mapping[str, Surface], wording: Wording, before: Wording | None = None
) -> Iterator[str]:
    """A sentence for each surface that is paid for again and again."""
    for name, surface in surfaces.items():
        if name in wording and (cost := kind_of(surface).running_cost(wording[name], surface)):
            change = f" ({len(before[name]):,} characters before)" if before else ""
            yield f"{name} {cost}{change}."
