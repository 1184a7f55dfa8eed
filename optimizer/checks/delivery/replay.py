"""What Claude Code really sends, for each set of paths that could make a difference."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from optimizer.checks.delivery.artifacts import Artifact
from optimizer.checks.delivery.hook_losses import why_blocked
from optimizer.checks.delivery.switches import Switches
from optimizer.checks.trigger_evals.files import Eval
from optimizer.checks.trigger_evals.selector import glob_fits
from optimizer.claude.hook_response import OPENING_EVENTS, HookResponse
from optimizer.claude.job import plugins_job
from optimizer.claude.loopback.probe import Probed, converse, require_hooks
from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.server import Reply, say, use
from optimizer.errors import CheckFailed
from optimizer.files.text import one_line
from optimizer.files.tree import File, Tree
from optimizer.plugin.plugin import Plugin, nested_in
from optimizer.workspace.typed_commands import as_sent

_MAX_SIBLINGS = 40
_MAX_SCRIPT_CHARACTERS = 100_000


@dataclass(frozen=True)
class Replayed:
    request: ApiRequest
    hooks: list[HookResponse]
    """The responses of those that run before the first reply, in the order of their declaring."""
    alone: Mapping[Artifact, Probed] = field(default_factory=dict)
    """The runs of hooks that were also run alone."""

    switches: Switches = field(default_factory=Switches)
    lacking: Mapping[str, str] = field(default_factory=dict)
    """By plugin, what Claude Code says of a dependency for want of which it is not loaded."""

    @cached_property
    def instructions(self) -> dict[str, str]:
        """By their paths from the project."""
        project = self.request.project
        above = PurePosixPath(project).parent
        return {
            path.removeprefix(f"{project}/").replace(f"{above}/", "../", 1): text
            for path, text in self.request.instructions.items()
        }

    @cached_property
    def notes(self) -> list[str]:
        return [note.text for note in self.request.rooted_notes if note.event in OPENING_EVENTS]

    @cached_property
    def standing_text(self) -> str:
        return "\n\n".join([*self.instructions.values(), *self.notes])

    @property
    def bare(self) -> bool:
        tools = [tool.get("name") for tool in self.request.body.get("tools", ())]
        return "Skill" not in tools and not self.switches.deny_every_skill

    @property
    def loaded(self) -> set[str]:
        return {*self.instructions, *self.request.skills}


class Replayer:
    def __init__(
        self,
        binary: Path,
        plugins: Sequence[Plugin],
        artifacts: Sequence[Artifact],
        flags: Sequence[str],
    ) -> None:
        self._binary = binary
        self._artifacts = artifacts
        self._flags = tuple(flags)
        self._job = plugins_job([replace(plugins[0], surfaces={}), *plugins[1:]])
        self._switches = Switches.of(plugins)
        self._job = replace(self._job, files=self._switches.installed(self._job.files))
        self._patterns = sorted({pattern for each in artifacts for pattern in each.values("paths")})
        self._nested = [
            artifact.file.removesuffix("CLAUDE.md")
            for artifact in artifacts
            if artifact.file.endswith("/CLAUDE.md")
        ]
        self._nested += [f"{nested_in(each.file)}/" for each in artifacts if nested_in(each.file)]
        self._hook_words = _hook_words(artifacts)
        hook_files = [plugin.text(file) for plugin in plugins for file in plugin.hook_files]
        self._task_matters = any("UserPromptSubmit" in text for text in hook_files)
        self.replays = 0

    def _likeness(self, trigger_eval: Eval) -> Hashable:
        """Evals with the same likeness should load the same. The replay checks that they do."""
        traits = [self._traits(path) for path in trigger_eval.paths]
        telling = frozenset(each for each in traits if any(each))
        task = trigger_eval.task if self._task_matters else ""
        return telling, task

    def _traits(self, path: str) -> tuple[Hashable, ...]:
        """The patterns that a path fits, the nested files above it, and the parts hooks name."""
        fits = {pattern: glob_fits(pattern, path) for pattern in self._patterns}
        fitting = tuple((pattern, ways) for pattern, ways in fits.items() if any(ways))
        nested = tuple(folder for folder in self._nested if path.startswith(folder))
        named = tuple(part for part in path.split("/") if part in self._hook_words)
        return fitting, nested, named

    def replay_all(self, evals: Sequence[Eval], jobs: int) -> dict[Eval, Replayed]:
        groups = defaultdict(list)
        for trigger_eval in evals:
            groups[self._likeness(trigger_eval)].append(trigger_eval)
        batches = []
        for group in groups.values():
            for start in range(0, len(group), _MAX_SIBLINGS):
                batches.append(group[start : start + _MAX_SIBLINGS])
        seen: dict[Eval, Replayed] = {}
        with ThreadPoolExecutor(jobs) as pool:
            for found in pool.map(self._group, batches):
                seen |= found
        return seen

    def _group(self, group: list[Eval]) -> dict[Eval, Replayed]:
        """One replay reads the first eval's paths, then the others'.

        If those load more, the evals differ after all, and each gets a replay of its own.
        """
        leader, *siblings = group
        paths = dict.fromkeys(path for trigger_eval in siblings for path in trigger_eval.paths)
        others = [path for path in paths if path not in leader.paths]
        first, last = self._replay(leader, others)
        if first.loaded == last.loaded:
            return dict.fromkeys(group, first)
        seen = {leader: first}
        for trigger_eval in siblings:
            seen[trigger_eval], _ = self._replay(trigger_eval, [])
        return seen

    def _replay(self, trigger_eval: Eval, others: list[str]) -> tuple[Replayed, Replayed]:
        """What was sent once the eval's own paths were read, and once the others were too."""
        rounds = [paths for paths in (trigger_eval.paths, others) if paths]

        def reader(request: ApiRequest) -> Reply:
            if request.replies >= len(rounds):
                return Reply([say("Done.")])
            paths = rounds[request.replies]
            return Reply([use("Read", file_path=f"{request.project}/{path}") for path in paths])

        task = trigger_eval.task if self._task_matters and trigger_eval.task else "Hello."
        files = _with_placeholders(self._job.files, [*trigger_eval.paths, *others])
        turns = (as_sent(task),)
        job = replace(self._job, turns=turns, files=files, flags=self._job.flags + self._flags)
        if "--bare" in self._flags:
            # It takes a key only from the environment, and the recorder accepts any.
            job = replace(job, env={**job.env, "ANTHROPIC_API_KEY": "dummy"})
        probed = converse(self._binary, job, reader)
        requests = probed.agent_requests
        if probed.fault or not requests:
            why = probed.fault or why_blocked(self._artifacts, probed.transcript)
            raise CheckFailed(
                f"{trigger_eval.name or 'the replay'}: Claude Code did not run: {why}"
            )
        hooks = [artifact.hook for artifact in self._artifacts if artifact.hook]
        if hooks and not self.replays and not probed.transcript.hook_responses():
            require_hooks(self._binary)
        self.replays += 1

        read_own_paths = bool(trigger_eval.paths) and len(requests) > 1
        own = requests[1] if read_own_paths else requests[0]
        first = Replayed(own, probed.opening_hooks, switches=self._switches)
        first = replace(first, lacking=_lacking(probed))
        return first, replace(first, request=requests[-1])


def _lacking(probed: Probed) -> dict[str, str]:
    return {
        str(error.get("plugin")).partition("@")[0]: one_line(str(error.get("message")), 300)
        for error in probed.transcript.init.get("plugin_errors") or ()
        if error.get("type") == "dependency-unsatisfied"
    }


def _hook_words(artifacts: Sequence[Artifact]) -> set[str]:
    """The words in code that a hook might run. It may look for a file or folder of such a name."""
    found: set[str] = set()
    for artifact in artifacts:
        may_be_code = artifact.plugin.hook_files and not artifact.file.endswith(".md")
        if may_be_code and len(artifact.text) < _MAX_SCRIPT_CHARACTERS:
            found.update(re.findall(r"[\w.-]+", artifact.text))
    return found


def _with_placeholders(tree: Tree, paths: Sequence[str]) -> Tree:
    """With a file to read at each path, wherever one can be."""
    files = dict(tree)
    for path in paths:
        name = f"project/{path}"
        under_a_file = any(str(parent) in files for parent in PurePosixPath(name).parents)
        is_folder = any(other.startswith(f"{name}/") for other in files)
        if not under_a_file and not is_folder:
            files.setdefault(name, File(b"text\n"))
    return files
