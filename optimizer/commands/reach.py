"""`reach`: prove that wording reaches the model. It needs no workspace."""

from pathlib import Path

from optimizer.checks.delivery.marketplace import assess_subjects
from optimizer.checks.delivery.plugins_to_check import to_replay
from optimizer.checks.delivery.reach import Engines
from optimizer.checks.delivery.results import Reach
from optimizer.checks.trigger_evals.files import read_evals
from optimizer.checks.trigger_evals.selector import ANY_CUE, Selector
from optimizer.claude.binary import find_binary
from optimizer.commands.shared.arguments import PathLike, Paths, paths
from optimizer.commands.shared.code_notices import warn_of_code
from optimizer.commands.shared.verb import verb
from optimizer.files.text import write_atomically
from optimizer.measure.machine import processors
from optimizer.measure.progress import Progress
from optimizer.report.terminal import reach as views


@verb
def reach(
    workspace: PathLike = ".",
    files: Paths = (),
    *,
    plugin: Paths = (),
    strict: bool = False,
    selector: str = ANY_CUE,
    selector_cmd: str | None = None,
    bare: bool = False,
    junit: PathLike | None = None,
    progress: Progress | None = None,
) -> Reach:
    """Prove, for free, that wording reaches the model.

    Claude Code runs against a recorder on loopback. It runs the plugins' hooks, in the jail.

    Args:
        workspace: A workspace, a project, a plugin or a marketplace.
        files: Trigger evals, as JSON files or folders of them. With none, it checks only that
            each description and hook note arrives whole.
        plugin: Plugins or marketplaces. The default is the workspace's plugin and its rivals, or
            whatever the folder itself is. Each plugin of a marketplace is replayed alone.
        strict: Make `ok` false on a failure or an uncovered artifact. Neither raises an error.
        selector: How routing keys are read. With `all-keys`, each that an artifact declares must
            match. With `any-cue`, `agents` and `modes` filter, and then one path, trigger, alias,
            entity or task type is enough, matched by its stems.
        selector_cmd: A shell command that decides `triggers`, `agents` and `modes`, in place of
            wordopt's own selector.
        bare: Replay as `claude --bare` does.
        junit: A file to write the checks to, as JUnit XML.
        progress: Is told if hooks are to run with no jail. The default tells no one.

    Raises:
        BadInput: There is nothing to check, or a trigger eval or the selector cannot be used.
        CheckFailed: Claude Code did not run.
        DiskError: A file could not be read or written.
    """
    routing = Selector(selector, selector_cmd)
    evals = read_evals(paths(files))
    subjects = to_replay(Path(workspace), paths(plugin), routing.keys)
    warn_of_code(subjects.plugins, (progress or Progress()).say)
    engines = Engines(find_binary(prefer_bundled=False), processors(), routing, bare)
    result = assess_subjects(subjects, evals, engines, strict=strict)
    if junit:
        write_atomically(Path(junit), views.junit(result))
    return result
