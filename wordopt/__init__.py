"""Tune the wording that makes Claude use a plugin, and measure the gain.

Each verb of the command line is a function here. Its flags are keyword arguments, and its result's
attributes are the `--json` keys. These names are public; those under `optimizer` are not.
"""

from optimizer.checks.delivery.results import Reach, Usage
from optimizer.commands.check import check
from optimizer.commands.confirm.command import Confirmed, confirm
from optimizer.commands.demo import Demo, demo
from optimizer.commands.draft.command import draft
from optimizer.commands.export.command import export
from optimizer.commands.grid import grid, rescore
from optimizer.commands.history import (
    Log,
    NoRunYet,
    Runs,
    Shown,
    Status,
    compare,
    log,
    report,
    runs,
    show,
    status,
)
from optimizer.commands.init.command import init
from optimizer.commands.lock import lock
from optimizer.commands.promote.command import monitor, promote, revert, review
from optimizer.commands.reach import reach
from optimizer.commands.sandbox import grade, sandbox
from optimizer.commands.survey.command import survey
from optimizer.commands.test.command import test
from optimizer.commands.tune.command import tune
from optimizer.commands.tune.plan_only import Planned
from optimizer.commands.tune.tuning_run import Tuned
from optimizer.commands.upkeep import Pruned, Pushed, prune, push
from optimizer.commands.usage.command import usage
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
from optimizer.report.results.grid import Graded, Grid, Rescored
from optimizer.report.results.review import Reverted, Reviewed
from optimizer.report.results.run import ExplainedConfirmation as Confirmation
from optimizer.report.results.run import Monitored, Promotion, RunSummary
from optimizer.report.results.survey import Survey
from optimizer.report.results.test import Tested
from optimizer.report.results.workspace import Checked, Drafted, Exported, Initialised, Locked
from optimizer.report.write_files import Report
from optimizer.results import Result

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
