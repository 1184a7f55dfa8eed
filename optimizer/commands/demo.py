"""The whole path, rehearsed, in a copy of an example's workspace."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from optimizer.commands.init.create import create
from optimizer.commands.init.examples import EXAMPLES, example_files
from optimizer.commands.shared.arguments import Names, PathLike
from optimizer.commands.shared.run_flags import WatchFlags, read_flags
from optimizer.commands.shared.verb import verb
from optimizer.commands.tune.search_options import SearchOptions
from optimizer.commands.tune.tuning_run import Tuned, run_tuning
from optimizer.report.write_files import write_reports
from optimizer.store.limits import Limits


@dataclass(frozen=True)
class Demo(Tuned):
    workspace: str
    html: str


@verb
def demo(
    folder: PathLike | None = None,
    *,
    example: str = "os-vault",
    seed: int = 0,
    jobs: int | None = None,
    models: Names | None = None,
    reps: int | None = None,
    **flags: Unpack[WatchFlags],
) -> Demo:
    """See the whole path for free, in a copy of an example's workspace.

    Args:
        folder: Where the copy goes. The default is a temporary folder.
        example: As for `init`. `changelog` is the quickest.
        seed: Another gives the stand-in other luck.
        jobs, models, reps: As for `tune`.
    """
    options = read_flags(flags, jobs=jobs, models=models, reps=1 if reps is None else reps)
    files = example_files(example)
    root = Path(folder or tempfile.mkdtemp(prefix="wordopt-demo-")).resolve()
    create(root, files, own_repository=True)
    options.progress.say(f"A copy of the {example} workspace is in {root}.")
    shown = EXAMPLES[example]
    chosen = options.models or shown.demo_models
    cells = shown.demo_cells * (len(chosen) * (reps or 1) if shown.demo_models else 1)
    options = replace(
        options,
        rehearse=True,
        seed=seed,
        models=chosen,
        jobs=jobs or shown.demo_jobs,
        limits=Limits(cells=cells),
    )
    tuned = run_tuning(root, options, SearchOptions())
    html = root / "runs" / "report.html"
    write_reports(root, tuned.run, html, None, note=False, markdown=False)
    return Demo(**vars(tuned), html=str(html))
