"""The kinds of surface. A kind is one `SurfaceKind` class in a file of this folder.

Nothing lists them: the folder is read on first use. That is late enough for a kind to import
`Surface`, `Plugin` and `splice`, which themselves ask for kinds.
"""

from __future__ import annotations

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING

from optimizer.plugin.surfaces.kinds.base import SurfaceKind

if TYPE_CHECKING:
    from optimizer.plugin.surfaces.surface import Surface


@functools.cache
def all_kinds() -> Mapping[str, SurfaceKind]:
    """Every kind, by its name in wordopt.yaml, in the order of their ranks."""
    classes: set[type[SurfaceKind]] = set()
    for file in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{file.name}")
        for _, member in inspect.getmembers(module, inspect.isclass):
            # A class without a name of its own only holds what several kinds share.
            if issubclass(member, SurfaceKind) and "name" in vars(member):
                classes.add(member)
    ranked = sorted(classes, key=lambda kind: (kind.rank, kind.name))
    return {kind.name: kind() for kind in ranked}


def kind_of(surface: Surface) -> SurfaceKind:
    return all_kinds()[surface.kind]
