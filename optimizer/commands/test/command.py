"""The verb that guards a change."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from optimizer.claude.binary import named_binary
from optimizer.claude.loopback.listed_names import named_snapshot
from optimizer.commands.shared.arguments import PathLike, workspace_root
from optimizer.commands.shared.locking import renew_lock
from optimizer.commands.shared.output_files import writable
from optimizer.commands.shared.run_flags import MeasureFlags, read_flags, read_margin
from optimizer.commands.shared.verb import verb
from optimizer.commands.test.compare import Against, compare
from optimizer.errors import BadInput, WordoptError
from optimizer.files.own_reports import marked
from optimizer.files.text import one_line
from optimizer.report.results.test import Tested
from optimizer.report.terminal import test as views
from optimizer.stats.change_test import MARGIN
from optimizer.workspace.snapshot import Snapshot


@verb
def test(
    workspace: PathLike = ".",
    *,
    against: str | None = None,
    against_model: str | None = None,
    against_claude: PathLike | None = None,
    margin: float | None = None,
    reps: int | None = None,
    free: bool = False,
    junit: PathLike | None = None,
    markdown: PathLike | None = None,
    **flags: Unpack[MeasureFlags],
) -> Tested:
    """Compare the plugin on disk with a git ref, on the tuning tasks. `worse` raises nothing.

    A change has passed if its verdict is not `worse`, and nothing is `unchecked`.

    Args:
        against: A ref of the plugin's repository. The default is the main branch.
        against_model: Compare with this model, and unless `against` is given on the same plugin.
        against_claude: The same for another Claude Code binary.
        margin: The change in the score, as a fraction, that still counts as `same`.
        reps: At most as many runs as this many of every task on each side.
        free: Run only the checks that need no model. If they find nothing, it is `unclear`.
        junit: Write this file, even if the test fails.
        markdown: Append a summary to this file, even if the test fails.

    Raises:
        CheckFailed: The checker or tasks are not as locked, or too many runs were errors.
    """
    junit_file = writable("--junit", junit)
    markdown_file = writable("--markdown", markdown)
    try:
        given = replace(read_flags(flags, reps=reps), free=free)
        old = Against(against, _model(against_model), _binary(against_claude, given.cluster))
        root = workspace_root(workspace)
        renew_lock(root, given.progress.say, plugins=False)
        snapshot = named_snapshot(Snapshot.take(root))
        result = compare(snapshot, given, old, read_margin(margin, MARGIN))
    except WordoptError as error:
        # A full disk must not hide the first error.
        with contextlib.suppress(OSError):
            _write(junit_file, views.failure_junit(str(error)))
            _append(markdown_file, views.failure_markdown(str(error)))
        raise
    _write(junit_file, views.junit(result))
    _append(markdown_file, views.markdown(result))
    return result


# Or pytest would collect it from a test module that imports it.
test.__test__ = False  # type: ignore[attr-defined]


def _model(given: str | None) -> str | None:
    if given is not None and (given.split() != [given] or given[0] == "-" or "," in given):
        raise BadInput(f'--against-model is "{one_line(given)}"; give one name, such as haiku')
    return given


def _binary(given: PathLike | None, cluster: str | None) -> Path | None:
    if given is None:
        return None
    if cluster:
        raise BadInput("a cluster's workers run their own Claude Code; leave out --cluster")
    return named_binary(os.fspath(given), "--against-claude")


def _write(path: Path | None, text: str) -> None:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")


def _append(path: Path | None, text: str) -> None:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        is_begun = path.is_file() and path.stat().st_size
        with path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"\n\n{text}" if is_begun else marked(text))
