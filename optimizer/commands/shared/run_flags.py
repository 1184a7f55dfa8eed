"""The flags of the verbs that run cells: each is declared, explained and checked here, once."""

import contextlib
import math
import re
from datetime import datetime, timedelta
from typing import Annotated, TypedDict, Unpack, cast

from optimizer.commands.shared.arguments import Names, names
from optimizer.errors import BadInput
from optimizer.measure.options import Options
from optimizer.measure.progress import Cancel, Progress
from optimizer.stats.change_test import MAX_MARGIN
from optimizer.store.limits import Limits

MAX_JOBS = 512
MAX_REPS = 100
_PART = r"(\d+(?:\.\d+)?)\s*(h|min|m|s)\s*"
_SECONDS = {"h": 3600, "min": 60, "m": 60, "s": 1}


class WatchFlags(TypedDict, total=False):
    progress: Annotated[Progress | None, "Is told what is going on. The default tells no one."]
    cancel: Annotated[Cancel | None, "Stops the work from another thread. What is done is kept."]


class MeasureFlags(WatchFlags, total=False):
    usd: Annotated[float | None, "Spend at most this many dollars."]
    hours: Annotated[float | str | None, 'Run for at most this long, such as 2 or "1h30m".']
    until: Annotated[str | datetime | None, 'Be done by this local time, such as "07:00".']
    cells: Annotated[int | None, "Run Claude Code at most this often."]
    rehearse: Annotated[bool, "Use a stand-in model: free, and no evidence about Claude."]
    jobs: Annotated[int | None, "How many runs of Claude Code at once."]
    models: Annotated[Names | None, "The models to measure, in place of the config's."]
    cluster: Annotated[str | None, "The address of a Dask scheduler whose workers do the runs."]


class RunFlags(MeasureFlags, total=False):
    """For the verbs that store a run, which can be resumed."""

    reps: Annotated[int | None, "How often a full measurement repeats each task."]
    resume: Annotated[bool, "Go on with a run that was stopped."]
    run: Annotated[str | None, "Which run, by its id. The default is the latest."]
    on_finish: Annotated[str | None, "A shell command to run at the end, on the result's JSON."]


def read_flags(given: WatchFlags, /, **named: Unpack[RunFlags]) -> Options:
    """Check a verb's `**flags`, together with those that it has as arguments of its own."""
    flags = cast(RunFlags, {**given, **named})
    _require_positive("usd", flags.get("usd"))
    hours = _hours(flags.get("hours"))
    _require_positive("hours", hours)
    require_count("cells", flags.get("cells"), 1)
    require_count("jobs", flags.get("jobs"), 1, MAX_JOBS)
    require_count("reps", flags.get("reps"), 1, MAX_REPS)
    deadline = _deadline(flags.get("until"))
    return Options(
        rehearse=flags.get("rehearse", False),
        jobs=flags.get("jobs"),
        models=_models(flags.get("models")),
        reps=flags.get("reps"),
        limits=Limits(flags.get("usd"), hours, deadline, flags.get("cells")),
        resume=flags.get("resume", False),
        run=flags.get("run"),
        cluster=flags.get("cluster"),
        progress=flags.get("progress") or Progress(),
        cancel=flags.get("cancel") or Cancel(),
    )


def require_count(name: str, value: int | None, least: int, most: float = math.inf) -> None:
    if value is None or (isinstance(value, int) and least <= value <= most):
        return
    allowed = f"of {least} or more" if math.isinf(most) else f"from {least} to {most}"
    raise BadInput(f"--{name} is {value!r}; give a whole number {allowed}")


def read_margin(given: float | None, default: float) -> float:
    if given is None:
        return default
    if not (isinstance(given, int | float) and 0 < given <= MAX_MARGIN):
        raise BadInput(
            f"--margin is {given!r}; give a fraction above 0 and up to {MAX_MARGIN}, "
            "such as 0.05 for 5 points"
        )
    return given


def _require_positive(name: str, value: float | None) -> None:
    if value is not None and not (isinstance(value, int | float) and 0 < value < math.inf):
        raise BadInput(f"--{name} is {value!r}; give a number above 0")


def _hours(given: float | str | None) -> float | None:
    if not isinstance(given, str):
        return given
    with contextlib.suppress(ValueError):
        return float(given)
    text = given.strip().lower()
    if not re.fullmatch(f"(?:{_PART})+", text):
        raise BadInput(f'--hours is "{given}"; give a number, or a time such as 10m or 1h30m')
    return sum(float(count) * _SECONDS[unit] for count, unit in re.findall(_PART, text)) / 3600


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
