"""A snapshot, parsed: tasks, fixtures and rules that are known to fit together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.schema import load, suggestion
from optimizer.files.text import decode, digest
from optimizer.files.tree import File, Tree, hashes, under
from optimizer.plugin.plugin import Plugin
from optimizer.workspace.callees import Callee, Callees, calling
from optimizer.workspace.config import CONFIG, Config
from optimizer.workspace.neutral_tasks import TASKS
from optimizer.workspace.plugin_state import PluginState, divided
from optimizer.workspace.rules import CheckerSpec, Rule
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.task import EMPTY_FIXTURE, FixtureSpec, Task
from optimizer.workspace.task_folders import read_tasks
from optimizer.workspace.typed_commands import TYPED_COMMAND, is_typed_command
from optimizer.workspace.withheld_files import withholding

CHECKER = "frozen/checker.yaml"
PYTHON_CHECK = "frozen/check.py"
_RUN_FIELDS = {"task", "turns", "fixture"}
_UNGRADED_FIELDS = {"commands", "steps", "kind", "group"}


@dataclass(frozen=True)
class Fixture:
    files: Tree
    allow: tuple[str, ...] = ()
    git: bool = False
    staged: tuple[str, ...] = ()
    """Staged as new, after the one commit. No other history, branch or edit is reproduced."""
    drafted: str | None = None


class Workspace:
    def __init__(self, snapshot: Snapshot) -> None:
        held_out = read_tasks(snapshot.files, "reserve")
        snapshot = withholding(snapshot, held_out.values())
        self.snapshot = snapshot
        self.root: Path = snapshot.root
        self.config: Config = snapshot.config
        self.plugin: Plugin = snapshot.plugin
        self.baseline = self.plugin.baseline
        self.callees = Callees(self.plugin, snapshot.rivals)
        self.checker = load(CheckerSpec, self._bytes(CHECKER), CHECKER)
        self.stores = {
            name: self._seed(name, store.seed) for name, store in self.config.stores.items()
        }
        tuning_tasks = read_tasks(snapshot.files, "scenarios")
        self.tuning_tasks = tuple(tuning_tasks.values())
        self.held_out = tuple(held_out.values())
        self.tasks: dict[str, Task] = {}
        self.file_of: dict[str, str] = {}
        self.fixtures: dict[str, Fixture] = {}
        self._refuse_unknown_names(
            CHECKER, self.checker.act, self.checker.quality, *self.checker.noted.values()
        )
        for name, task in {**tuning_tasks, **held_out}.items():
            self._add(name, task)
        self.rubric = ""
        if self.checker.judge.rubric:
            rubric = f"frozen/{self.checker.judge.rubric}"
            self.rubric = decode(self._bytes(rubric), rubric)
        self._run_digests: dict[tuple[str, str], str] = {}
        self._locked_tasks = sorted(self.tasks)

    def require_both_polarities(self) -> "Workspace":
        present = {task.polarity for task in self.tuning_tasks}
        for polarity in ("negative", "positive"):
            if polarity not in present:
                raise BadInput(
                    f"scenarios/: has no `{polarity}` task, and the score needs both kinds; "
                    "write one, or let `wordopt draft` do it"
                )
        return self

    def add_neutral_tasks(self, count: int) -> None:
        """As negatives, for one run. They are no part of the instrument."""
        for number, text in enumerate(TASKS[:count], 1):
            task = Task(id=f"neutral-{number:02}", polarity="negative", task=text, labelled="model")
            self._add(f"neutral task {number}", task)
            self.tuning_tasks += (task,)

    def _bytes(self, name: str) -> bytes:
        if name not in self.snapshot.files:
            raise BadInput(f"{name}: no such file; add it (docs/reference.md has the format)")
        return self.snapshot.files[name].data

    def _seed(self, store: str, seed: str | None) -> Tree:
        files = under(self.snapshot.files, seed) if seed else {}
        if seed and not files:
            raise BadInput(
                f"{CONFIG}: the seed of store {store}, {seed}, is no folder under frozen/; "
                "move it there"
            )
        return files

    def _add(self, name: str, task: Task) -> None:
        if other := self.file_of.get(task.id):
            raise BadInput(f"{name}: has the same id as {other}; rename one")
        self.tasks[task.id] = task
        self.file_of[task.id] = name
        self.fixtures[task.id] = self._fixture(name, task)
        self._refuse_unknown_names(name, self.act(task), task.quality, task.done)

    def _fixture(self, name: str, task: Task) -> Fixture:
        chosen = task.fixture or self.config.fixture
        if chosen is None:
            return Fixture({})
        homes = ("reserve", "frozen") if self.is_sealed(task) else ("frozen",)
        for home in homes:
            folder = f"{home}/fixtures/{chosen}"
            files = self.fixture_files.get(folder, {})
            spec_name = f"{folder}.yaml"
            if spec_name in self.snapshot.files:
                data = self._bytes(spec_name)
                spec = load(FixtureSpec, data, spec_name, sealed=home == "reserve")
                return Fixture(files, spec.allow, spec.git, spec.staged, spec.drafted)
            if files:
                return Fixture(files)
        if chosen == EMPTY_FIXTURE:
            return Fixture({})
        if task.fixture is None:
            raise BadInput(
                f"{CONFIG}: fixture {chosen} is not in frozen/fixtures/; "
                "add it, or correct the name"
            )
        fixture = "its fixture" if self.is_sealed(task) else f"fixture {task.fixture}"
        raise BadInput(
            f"{name}: {fixture} is not in {homes[0]}/fixtures/; add it, or correct the name"
        )

    @cached_property
    def fixture_files(self) -> dict[str, dict[str, File]]:
        """The files of each fixture, by its folder, such as `frozen/fixtures/shop`."""
        folders: dict[str, dict[str, File]] = {}
        for name, file in self.snapshot.files.items():
            parts = name.split("/", 3)
            if len(parts) == 4 and parts[1] == "fixtures":
                folders.setdefault("/".join(parts[:3]), {})[parts[3]] = file
        return folders

    def _refuse_unknown_names(self, name: str, *rules: Rule | None) -> None:
        """A rule about a path that cannot exist would pass every negative."""
        places = ["project", "plugin", "memory", *self.stores]
        parts = [part for rule in rules if rule for part in rule.walk()]
        for part in parts:
            path = part.read or part.wrote or part.frontmatter or ""
            first = path.split("/")[0]
            if path and first not in places and "*" not in first:
                raise BadInput(
                    f'{name}: a rule\'s path starts with "{first}"; {suggestion(first, places)}'
                )
            if part.python:
                self._bytes(PYTHON_CHECK)  # Raises if the file is missing.

    def is_sealed(self, task: Task) -> bool:
        return self.file_of.get(task.id, "").startswith("reserve/")

    def task(self, name: str) -> Task:
        """A tuning task by id. Held-out tasks cannot be reached by name."""
        known = [task.id for task in self.tuning_tasks]
        if name not in known:
            raise BadInput(f'"{name}" is not a tuning task; {suggestion(name, known)}')
        return self.tasks[name]

    def why_unfit(self, task: Task) -> str | None:
        """Why no cell of this task is run. The task itself is not quoted."""
        if not any(is_typed_command(turn, self.plugin.skill_names) for turn in task.messages):
            return None
        return f"{self.file_of[task.id]}: is {TYPED_COMMAND}; reword it as a request"

    def act(self, task: Task) -> Rule:
        """What a positive must do, and a negative must not."""
        if task.act or not task.expected:
            return task.act or self.checker.act
        expected = [self.callees.find(name) for name in task.expected]
        if task.positive:
            return calling(expected, first=True)
        return self.callees.without(self.checker.act, expected) or self.checker.act

    def siblings(self, task: Task) -> list[Callee]:
        """What a negative says that Claude should call instead, and does not also forbid."""
        if task.positive or not task.expected:
            return []
        forbidden = self.callees.named_in(self.act(task))
        return [each for each in map(self.callees.find, task.expected) if each not in forbidden]

    def owners(self, tasks: Sequence[Task]) -> dict[str, str]:
        """By id, the skill, agent or tool that each positive is for. Empty if all are for one."""
        found = {}
        for task in filter(lambda task: task.positive, tasks):
            named = self.callees.named_in(self.act(task))
            if len(named) == 1 or (named and task.expected):
                found[task.id] = self.callees.spelling(named[0])
        return found if len(set(found.values())) > 1 else {}

    def quality(self, task: Task) -> Rule | None:
        if not task.positive:
            return None
        return task.quality or self.checker.quality

    @cached_property
    def _beside_files(self) -> list[Any]:
        stores = {name: hashes(files) for name, files in self.stores.items()}
        # The hash of a settings file does not say how much of it a cell got.
        settings = [each.settings for each in (self.plugin, *self.snapshot.rivals)]
        return [stores, *filter(None, settings)]

    def digest_of_plugins(self, replaced: Mapping[str, str]) -> str:
        """Covers what all cells run on, with other hashes for some files."""
        hashed = self.snapshot.hashes.items()
        files = {name: sha for name, sha in hashed if name not in self.snapshot.files}
        return digest({**files, **replaced}, *self._beside_files)

    @cached_property
    def _shared_run_digest(self) -> str:
        return self.digest_of_plugins({})

    @cached_property
    def plugin_state(self) -> PluginState:
        always, on_demand = divided(self.snapshot)
        always[CONFIG] = digest(always[CONFIG], *self._beside_files)
        return PluginState(self._shared_run_digest, always, on_demand)

    def run_digest(self, task: Task, state: str | None = None) -> str:
        """Covers what a cell of this task runs on: today, or in an earlier state of the plugin."""
        state = state or self._shared_run_digest
        if (task.id, state) not in self._run_digests:
            fixture = self.fixtures[task.id]
            self._run_digests[task.id, state] = digest(
                state,
                task.id,
                task.messages,
                hashes(fixture.files),
                fixture.allow,
                fixture.git,
                *fixture.staged,
            )
        return self._run_digests[task.id, state]

    @cached_property
    def _shared_grade_digest(self) -> str:
        check = self.snapshot.hashes.get(PYTHON_CHECK)
        return digest(_settings(self.checker, without={"steps"}), self.rubric, check)

    def grade_digest(self, task: Task) -> str:
        """Covers how a cell of this task is graded. If it changes, its cells are regraded."""
        settings = _settings(task, without=_RUN_FIELDS | _UNGRADED_FIELDS)
        return digest(self._shared_grade_digest, settings)

    @cached_property
    def digests(self) -> dict[str, str]:
        return self.digests_on(self._shared_run_digest)

    def digests_on(self, state: str) -> dict[str, str]:
        """The lock's digests in that state of the plugin."""
        ordered = [self.tasks[name] for name in self._locked_tasks]
        # Groups change no cell's verdict, but they change the held-out test.
        groups = [(task.id, task.group) for task in ordered if task.group]
        return {
            "run": digest(*(self.run_digest(task, state) for task in ordered)),
            "grade": digest(*map(self.grade_digest, ordered), *groups),
        }


def _settings(record: CheckerSpec | Task, without: set[str]) -> dict[str, Any]:
    # Defaults are left out, so that a key added by a later release makes nothing stale.
    return record.model_dump(mode="json", exclude=without, exclude_defaults=True)
