"""`usage` from start to end: choose what to count, read the transcripts, and draft tasks."""

import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import TypeAdapter

from optimizer.checks.delivery import results
from optimizer.checks.delivery.plugins_to_check import subjects
from optimizer.claude.loopback.listed_names import with_listed_names
from optimizer.commands.shared.arguments import Names, PathLike, Paths, names, paths
from optimizer.commands.shared.verb import verb
from optimizer.commands.usage.conversations import conversations, default_folder
from optimizer.commands.usage.counter import UsageCounter
from optimizer.errors import BadInput
from optimizer.files.schema import dump_yaml
from optimizer.files.text import digest, write_atomically
from optimizer.plugin.hooks import declared_hooks
from optimizer.plugin.plugin import Plugin
from optimizer.store.audit_entries import standing_promotions
from optimizer.store.audit_log import Audit
from optimizer.store.run_store import RunStore
from optimizer.workspace.config import CONFIG, read_config

_SECONDS_IN = {"h": 3600, "d": 86400, "w": 7 * 86400}


@verb
def usage(
    workspace: PathLike = ".",
    *,
    plugin: Paths = (),
    since: str = "30d",
    transcripts: PathLike | None = None,
    mandatory: Names = (),
    harvest: bool = False,
) -> results.Usage:
    """Count what your saved conversations offered, what Claude chose, and what you typed.

    The transcripts are only read, and nothing leaves the machine.

    Args:
        workspace: A workspace, a project or a plugin. In a workspace, the counts are also given
            before and after the last promotion.
        plugin: Plugins or marketplaces to report on. The default is the workspace's plugin and its
            rivals, or what the folder itself is; in a project, every skill is reported.
        since: How far back to look, in hours, days or weeks: `12h`, `30d` or `8w`.
        transcripts: A folder of saved conversations. The default is Claude Code's own.
        mandatory: Skills that every conversation needs, beside those in the config.
        harvest: Write each prompt that came before a typed command to `drafts/`, as a task,
            with the turns before it. One whose context a task cannot carry is only counted.
            Secrets are masked by their usual shapes only, so read the drafts.

    Raises:
        BadInput: `since` is malformed, or a folder is missing.
        CheckFailed: The workspace's audit log was edited, or Claude Code did not run. It is asked
            only for the names under which it lists skills, and only where those are in doubt.
        DiskError: A draft could not be written.
    """
    folder = Path(transcripts) if transcripts else default_folder()
    here = Path(workspace)
    window = _seconds(since)
    if not folder.exists():
        raise BadInput(f"{folder}: no saved transcripts there; pass --transcripts DIR")
    chosen = subjects(here, paths(plugin))
    counter = _counter(here, with_listed_names(chosen.plugins), names(mandatory))
    tally: Counter[str] = Counter()
    for conversation in conversations(folder, time.time() - window, tally):
        counter.add(conversation)
    found = {
        **counter.report(),
        "lines": tally["lines"],
        "skipped": tally["skipped"],
        "unreadable": tally["unreadable"],
        "harvested": _write_drafts(here / "drafts", counter.harvest) if harvest else [],
        "not_harvested": dict(counter.not_harvested) if harvest else {},
        "warnings": [*chosen.broken, *chosen.remote],
    }
    return TypeAdapter(results.Usage).validate_python(found)


def _seconds(since: str) -> int:
    window = re.fullmatch(r"(\d{1,5})([hdw])", since.strip().lower())
    if window is None:
        raise BadInput(f'--since is "{since}"; give hours, days or weeks, such as 12h, 30d or 8w')
    return int(window[1]) * _SECONDS_IN[window[2]]


def _counter(here: Path, plugins: Sequence[Plugin], mandatory: Sequence[str]) -> UsageCounter:
    if (here / CONFIG).is_file():
        promoted_at = _last_promotion(here)
        mandatory = [*mandatory, *read_config(here).mandatory]
    else:
        promoted_at = None
        # In a plain project, the skills that come from plugins are of interest too.
        plugins = [each for each in plugins if each.layout != "project" or each.root != here]
    declared = [hook for plugin in plugins for hook in declared_hooks(plugin)]
    hooks = [hook.command for hook in declared if hook.event == "SessionStart"]
    return UsageCounter(plugins, hooks, mandatory, promoted_at)


def _last_promotion(workspace: Path) -> float | None:
    entries = Audit(RunStore(workspace.resolve()).record).entries()
    promotions = standing_promotions(entries)
    return promotions[-1].time if promotions else None


def _write_drafts(folder: Path, skill_for_turns: Mapping[tuple[str, ...], str]) -> list[str]:
    """A draft that is already there is kept, since the user may have edited it."""
    written = []
    for turns, skill in skill_for_turns.items():
        path = folder / f"harvested-{digest(*turns)[:8]}.yaml"
        if not path.exists():
            task = {
                "version": 1,
                "polarity": "positive",
                **({"task": turns[0]} if len(turns) == 1 else {"turns": list(turns)}),
                "expect_skill": skill,
                "labelled": "by a typed command",
            }
            write_atomically(path, dump_yaml(task))
        written.append(str(path))
    return written
