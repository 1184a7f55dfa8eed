"""Tune the wording that makes Claude use a plugin, and measure the gain.

Each verb of the command line is a function here. Its flags are keyword arguments, and its result's
attributes are the `--json` keys. These names are public; those under `optimizer` are not.
"""

from optimizer.api.measuring import Checked, check, draft, grade, grid, rescore, sandbox
from optimizer.api.promoting import monitor, promote, revert, review
from optimizer.api.reaching import Reach, Usage, reach, usage
from optimizer.api.reviewing import (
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
from optimizer.api.setting_up import Exported, Initialised, Locked, export, init, lock
from optimizer.api.surveying import Survey, survey
from optimizer.api.testing import test
from optimizer.api.tuning import Confirmed, confirm, demo, tune
from optimizer.errors import (
    BadInput,
    CheckFailed,
    DiskError,
    Interrupted,
    LimitReached,
    ProviderStop,
    WordoptError,
)
from optimizer.evidence.progress import Cancel, Progress
from optimizer.history.confirmation import Confirmation
from optimizer.report.facts import Monitored, Promotion, RunSummary
from optimizer.report.tested import Tested
from optimizer.report.writing import Report
from optimizer.results import Result
from optimizer.runs.demo import Demo
from optimizer.runs.grid import Grid, Rescored
from optimizer.runs.sandbox import Graded
from optimizer.runs.tune import Planned, Tuned
from optimizer.runs.upkeep import Pruned, Pushed
from optimizer.shipping.revert import Reverted
from optimizer.shipping.review import Reviewed
from optimizer.tasks.draft import Drafted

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
