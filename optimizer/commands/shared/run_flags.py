"""The arguments that the verbs which run cells share, checked."""

import math
from datetime import datetime, timedelta

from optimizer.commands.shared.arguments import Names, names
from optimizer.errors import BadInput
from optimizer.measure.options import Options
from optimizer.measure.progress import Cancel, Progress
from optimizer.store.limits import Limits

MAX_JOBS = 512
MAX_REPS = 100


def options(
    *,
    usd: float | None = None,
    hours: float | None = None,
    until: str | datetime | None = None,
    cells: int | None = None,
    resume: bool = False,
    rehearse: bool = False,
    jobs: int | None = None,
    models: Names | None = None,
    reps: int | None = None,
    run: str | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Options:
    _require_positive("usd", usd)
    _require_positive("hours", hours)
    require_count("cells", cells, 1)
    require_count("jobs", jobs, 1, MAX_JOBS)
    require_count("reps", reps, 1, MAX_REPS)
    return Options(
        rehearse=rehearse,
        jobs=jobs,
        models=_models(models),
        reps=reps,
        limits=Limits(usd, hours, _deadline(until), cells),
        resume=resume,
        run=run,
        cluster=cluster,
        progress=progress or Progress(),
        cancel=cancel or Cancel(),
    )


def require_count(name: str, value: int | None, least: int, most: float = math.inf) -> None:
    if value is None or (isinstance(value, int) and least <= value <= most):
        return
    allowed = f"of {least} or more" if math.isinf(most) else f"from {least} to {most}"
    raise BadInput(f"--{name} is {value!r}; give a whole number {allowed}")


def _require_positive(name: str, value: float | None) -> None:
    if value is not None and not (isinstance(value, int | float) and 0 < value < math.inf):
        raise BadInput(f"--{name} is {value!r}; give a number above 0")


def _models(given: Names | None) -> tuple[str, ...]:
    if given is None:
        return ()
    listed = ",".join(names(given))
    models = tuple(model.strip() for model in listed.split(",") if model.strip())
    # Claude Code would take a name that starts with a dash for one of its own flags.
    if not models or any(model.startswith("-") for model in models):
        raise BadInput(f'--models is "{listed}"; give names such as sonnet,haiku')
    return models


def _deadline(until: str | datetime | None) -> float | None:
    """A time of day means its next occurrence."""
    if until is None:
        return None
    if isinstance(until, datetime):
        return until.timestamp()
    try:
        time_of_day = datetime.strptime(str(until), "%H:%M").time()
    except ValueError:
        raise BadInput(f'--until is "{until}"; give a 24-hour time such as 07:00') from None
    now = datetime.now()
    today = datetime.combine(now.date(), time_of_day)
    return (today if today > now else today + timedelta(days=1)).timestamp()
