"""What the verbs that run cells have in common, as the caller gave it."""

from dataclasses import dataclass, field

from optimizer.measure.progress import Cancel, Progress
from optimizer.store.limits import Limits


@dataclass(frozen=True)
class Options:
    rehearse: bool = False
    jobs: int | None = None
    models: tuple[str, ...] = ()
    reps: int | None = None
    limits: Limits = field(default_factory=Limits)
    resume: bool = False
    run: str | None = None
    cluster: str | None = None
    seed: int = 0
    """Of the stand-in's noise, in a rehearsal."""
    free: bool = False
    """A test stops after its free checks."""
    count_use_on: str | None = None
    """A remote that must have the use of the held-out tasks, before any of them runs."""
    progress: Progress = field(default_factory=Progress)
    cancel: Cancel = field(default_factory=Cancel)
