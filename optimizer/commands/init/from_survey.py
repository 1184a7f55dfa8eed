"""`init --survey`: a new workspace takes over a survey's rivals, tasks and runs.

Its tasks become tuning tasks only. They chose what is tuned, so none of them can be held out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from optimizer.checker.early_end import Settled
from optimizer.claude.job import Job, cell_job
from optimizer.claude.loopback.listed_names import named_snapshot
from optimizer.claude.transcript import ROOT
from optimizer.commands.init.create import lock_new_tasks
from optimizer.commands.init.own_plugin import InitOptions
from optimizer.commands.survey.folder import SurveyCell, SurveyIndex
from optimizer.errors import BadInput
from optimizer.files.text import write_atomically
from optimizer.files.tree import File, hashes, under, write_tree
from optimizer.files.words import NearDuplicates
from optimizer.measure.cell_cache import cell_key
from optimizer.measure.model_identity import AnsweringModel
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.reading import read_plugin
from optimizer.report.results.workspace import Initialised, Surveyed
from optimizer.stats.cell_request import CellRequest
from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.task import Task
from optimizer.workspace.task_edits import add_tasks
from optimizer.workspace.workspace import Workspace

MAX_NEGATIVES = 40
"""It leaves room for near misses that are written for the tuned skills."""


class SurveyImport:
    def __init__(self, folder: Path, plugin: Path, *, paid: bool) -> None:
        """Reads the survey before the workspace is made, so that a bad one leaves nothing."""
        self._index = SurveyIndex.read(folder)
        if paid and self._index.rehearsal:
            raise BadInput(
                f"{folder}: is a rehearsal, whose tasks no paid run may use; "
                "add --rehearse, or survey again without it"
            )
        self._survey = Workspace(named_snapshot(Snapshot.take(folder.resolve())))
        self._plugins = _in_order(self._survey)
        names = [each.name for each in self._plugins]
        name = read_plugin(plugin).name
        if name not in names:
            raise BadInput(f"{folder}: is no survey of {name}; survey that, or leave out --survey")
        self._place = names.index(name)

    def with_rivals(self, options: InitOptions) -> InitOptions:
        """All that the survey loaded, in its order, since that is the order of the listing."""
        others = [each.address for each in self._plugins]
        del others[self._place]
        known = {path.resolve() for path in others}
        more = [path for path in options.rivals if path.resolve() not in known]
        return replace(options, rivals=(*others, *more), rivals_before=self._place)

    def into(self, made: Initialised, *, commit: bool) -> Initialised:
        root = Path(made.workspace).resolve()
        workspace = Workspace(named_snapshot(Snapshot.take(root)))
        cells = self._worth_taking(workspace)
        tasks = [self._task(cell, workspace) for cell in cells]
        for task in tasks:
            write_tree(root, dict(self._project_files(task)))
        add_tasks(root, "scenarios", tasks)
        locked = lock_new_tasks(root, commit=commit)
        copied = self._copy_runs(cells, Workspace(named_snapshot(Snapshot.take(root))))
        facts = {**vars(locked), "changed": []}
        return replace(made, **facts, surveyed=Surveyed(len(tasks), copied))

    def _worth_taking(self, workspace: Workspace) -> list[SurveyCell]:
        """The tuned skills' tasks; then those they took, their neighbours', and no skill's."""
        own = NearDuplicates()
        for task in workspace.tasks.values():
            own.add(task.text, task.id)
        surveyed = self._survey.tasks
        cells = [
            cell
            for cell in self._index.trials
            if cell.task in surveyed and surveyed[cell.task].text == cell.text
            if not own.like(cell.text)
        ]
        positives = [cell for cell in cells if _is_tuned(cell.skill, workspace)]
        others = [cell for cell in cells if not _is_tuned(cell.skill, workspace)]
        taken = [cell for cell in others if _is_tuned(cell.used, workspace)]
        neighbours = {cell.skill for cell in taken} | {cell.used for cell in positives}
        near = [cell for cell in others if cell.skill and cell.skill in neighbours]
        plain = [cell for cell in others if cell.skill is None]
        return positives + list(dict.fromkeys([*taken, *near, *plain]))[:MAX_NEGATIVES]

    def _task(self, cell: SurveyCell, workspace: Workspace) -> Task:
        """Another skill's task is a negative here, which names the skill that it is for."""
        callees = workspace.callees
        fields = self._survey.tasks[cell.task].model_dump(
            exclude={"expect_skill", "expect_call"}, exclude_defaults=True
        )
        fields["polarity"] = "positive" if _is_tuned(cell.skill, workspace) else "negative"
        if cell.skill and workspace.checker.act.asks_only_for_a_call:
            fields |= callees.expecting([callees.spelling(callees.find(cell.skill))])
        return Task.model_validate(fields)

    def _project_files(self, task: Task) -> Iterator[tuple[str, File]]:
        folder = f"frozen/fixtures/{task.fixture}"
        for name, file in self._survey.snapshot.files.items():
            if name == f"{folder}.yaml" or name.startswith(f"{folder}/"):
                yield name, file

    def _copy_runs(self, cells: Sequence[SurveyCell], workspace: Workspace) -> int:
        """Each transcript of a session that this workspace would set up in just the same way.

        It is graded when it is wanted, by the new rules. One of a plugin that has been edited
        since is not found, because its key has changed.
        """
        survey = self._survey
        if _loaded(survey) != _loaded(workspace):
            return 0
        source = Ledger(survey.root)
        target = Ledger(workspace.root)
        Memo(source, "served", AnsweringModel).copy_to(target)
        copied = 0
        for cell in cells:
            then = CellRequest(survey.baseline, survey.tasks[cell.task], cell.model, 1)
            now = CellRequest(workspace.baseline, workspace.tasks[cell.task], cell.model, 1)
            transcript = source.transcript(cell_key(survey, then, cell.identity))
            if not transcript or _context(survey, then) != _context(workspace, now):
                continue
            if transcript.finished or Settled.of(workspace, now.task, {})(transcript):
                key = cell_key(workspace, now, cell.identity)
                write_atomically(target.transcript_path(key), transcript.dumps())
                copied += 1
        return copied


def _is_tuned(skill: str | None, workspace: Workspace) -> bool:
    callees = workspace.callees
    return skill is not None and callees.find(skill) in callees.named_in(workspace.checker.act)


def _in_order(workspace: Workspace) -> list[Plugin]:
    plugins = list(workspace.snapshot.rivals)
    plugins.insert(workspace.config.rivals_before, workspace.plugin)
    return plugins


def _loaded(workspace: Workspace) -> list[dict[str, str]]:
    return [hashes(plugin.installed({})) for plugin in _in_order(workspace)]


def _context(workspace: Workspace, request: CellRequest) -> Job:
    """All of a session but its plugins, whose folders have other names in each workspace."""
    job = cell_job(workspace, request.wording, request.task, request.model)
    flags = tuple(flag for flag in job.flags if ROOT not in flag)
    return replace(job, files=under(job.files, "project"), flags=flags, linked={}, private=())
