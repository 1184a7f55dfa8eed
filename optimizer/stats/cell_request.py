"""The request for one cell, from whoever wants it down to the bench."""

from typing import Generic, NamedTuple

from typing_extensions import TypeVar

from optimizer.plugin.surfaces.surface import Wording
from optimizer.workspace.task import Task

W_co = TypeVar("W_co", covariant=True, default=Wording)
T_co = TypeVar("T_co", covariant=True, default=Task)
M_co = TypeVar("M_co", covariant=True, default=str)


class CellRequest(NamedTuple, Generic[W_co, T_co, M_co]):
    """The bench needs the wording and the task themselves.

    Code that only chooses cells names them by number or id, so that it can be simulated.
    """

    wording: W_co
    task: T_co
    model: M_co
    rep: int
    """From 1."""
    early: bool = True
    """Whether the cell may end as soon as its verdict is settled. A trigger-only one does."""
    draw: str = ""
    """Sets apart cells that must be fresh, as those of each use of the held-out tasks."""
