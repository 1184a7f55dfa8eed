"""The whole path, rehearsed, in a copy of an example's workspace."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from optimizer.commands.init.create import create
from optimizer.commands.init.examples import example_files
from optimizer.commands.tune.runner import SearchOptions, Tuned, tune
from optimizer.measure.options import Options
from optimizer.report.write_files import write_reports
from optimizer.store.limits import Limits

USUAL_CELLS = 290
SMALL_EXAMPLE = "changelog"
SMALL_CELLS = 400
"""For each model and rep. A cell takes one core about half a second."""


@dataclass(frozen=True)
class Demo(Tuned):
    workspace: str
    html: str


def demo(folder: Path | None, example: str, options: Options) -> Demo:
    files = example_files(example)
    root = (folder or Path(tempfile.mkdtemp(prefix="wordopt-demo-"))).resolve()
    create(root, files, own_repository=True)
    options.progress.say(f"A copy of the {example} workspace is in {root}.")
    cells = USUAL_CELLS
    if example == SMALL_EXAMPLE:
        options = replace(options, models=options.models or ("sonnet",))
        cells = SMALL_CELLS * len(options.models) * (options.reps or 1)
    options = replace(options, rehearse=True, reps=options.reps or 1, limits=Limits(cells=cells))
    tuned = tune(root, options, SearchOptions())
    html = root / "runs" / "report.html"
    write_reports(root, tuned.run, html, None, note=False, markdown=False)
    return Demo(**vars(tuned), workspace=str(root), html=str(html))
