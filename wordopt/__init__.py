"""Tune the wording that makes Claude use a plugin, and measure the gain.

Each verb of the command line is a function here. Its flags are keyword arguments, and its result's
attributes are the `--json` keys. These names are public; those under `optimizer` are not.
"""

from optimizer.commands.demo import Demo
from optimizer.commands.draft.runner import Drafted
from optimizer.commands.grid.command import Checked, check, draft, grade, grid, rescore, sandbox
from optimizer.commands.grid.runner import Grid, Rescored
from optimizer.commands.grid.single_cell import Graded
from optimizer.commands.init.command import Exported, Initialised, Locked, export, init, lock
from optimizer.commands.promote.command import monitor, promote, revert, review
from optimizer.commands.promote.revert import Reverted
from optimizer.commands.promote.review import Reviewed
from optimizer.commands.review.command import (
    Log,
    NoRunYet,
    Runs,
    Shown,
    Status,
    compare,
    log,
    prune,
    push,
    report,
    runs,
    show,
    status,
)
from optimizer.commands.review.upkeep import Pruned, Pushed
from optimizer.commands.survey.command import Survey, survey
from optimizer.commands.test.command import test
from optimizer.commands.tune.command import Confirmed, confirm, demo, tune
from optimizer.commands.tune.runner import Planned, Tuned
from optimizer.commands.usage.command import Reach, Usage, reach, usage
from optimizer.errors import (
    BadInput,
    CheckFailed,
    DiskError,
    Interrupted,
    LimitReached,
    ProviderStop,
    WordoptError,
)
from optimizer.measure.progress import Cancel, Progress
from optimizer.report.results.run import Monitored, Promotion, RunSummary
from optimizer.report.results.test import Tested
from optimizer.report.write_files import Report
from optimizer.results import Result
from optimizer.store.confirmation import Confirmation

__all__ = [
    "BadInput",
    "Cancel",
    "CheckFailed",
    "Checked",
    "Confirmation",
    "Confirmed",
    "Demo",
    "DiskError",
    "Drafted",
    "Exported",
    "Graded",
    "Grid",
    "Initialised",
    "Interrupted",
    "LimitReached",
    "Locked",
    "Log",
    "Monitored",
    "NoRunYet",
    "Planned",
    "Progress",
    "Promotion",
    "ProviderStop",
    "Pruned",
    "Pushed",
    "Reach",
    "Report",
    "Rescored",
    "Result",
    "Reverted",
    "Reviewed",
    "RunSummary",
    "Runs",
    "Shown",
    "Status",
    "Survey",
    "Tested",
    "Tuned",
    "Usage",
    "WordoptError",
    "check",
    "compare",
    "confirm",
    "demo",
    "draft",
    "export",
    "grade",
    "grid",
    "init",
    "lock",
    "log",
    "monitor",
    "promote",
    "prune",
    "push",
    "reach",
    "report",
    "rescore",
    "revert",
    "review",
    "runs",
    "sandbox",
    "show",
    "status",
    "survey",
    "test",
    "tune",
    "usage",
]
