"""What was seen to happen, as whole numbers, in the form that is stored."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class UseCounts:
    """Of graded runs. An error is none."""

    tasks: int
    runs: int
    used: int
    """In how many runs the model used the plugin as the task's rule asks."""
    passed: int
    used_another: int = 0
    """In how many more it called one of the plugin's skills, agents or tools, but the wrong one."""


@dataclass(frozen=True)
class UseByPolarity:
    """On the tasks where the plugin should be used, and on those where it should not."""

    should: UseCounts
    should_not: UseCounts

    @property
    def tasks(self) -> int:
        return self.should.tasks + self.should_not.tasks

    @property
    def runs(self) -> int:
        return self.should.runs + self.should_not.runs

    @property
    def passed(self) -> int:
        return self.should.passed + self.should_not.passed


@dataclass(frozen=True)
class PairedUse:
    """Two wordings on the same tasks, models and repeats."""

    before: UseByPolarity
    after: UseByPolarity


@dataclass(frozen=True)
class SearchUsage:
    baseline: UseByPolarity
    every_wording: UseByPolarity
    tasks_run: int = 0
    """With any wording, even if only to an error. 0 if it is not known."""


@dataclass(frozen=True)
class PassCounts:
    """Of the runs that both wordings made, and that were graded under both."""

    tasks: int = 0
    runs: int = 0
    before: int = 0
    after: int = 0
    """How many of those runs passed."""

    @property
    def loss(self) -> int:
        return self.before - self.after

    def __add__(self, other: "PassCounts") -> "PassCounts":
        return self._plus(other, 1)

    def __sub__(self, other: "PassCounts") -> "PassCounts":
        return self._plus(other, -1)

    def _plus(self, other: "PassCounts", times: int) -> "PassCounts":
        return PassCounts(
            self.tasks + times * other.tasks,
            self.runs + times * other.runs,
            self.before + times * other.before,
            self.after + times * other.after,
        )


@dataclass(frozen=True)
class GroupCounts(PassCounts):
    """A group of tasks in which harm is looked for."""

    lost: int | None = None
    """The runs that passed before and fail now, whatever was won. None if it is not known."""
    fired: int = 0
    """In how many of those Claude now uses the plugin, and did not before."""
    kinds: dict[str, PassCounts] = field(default_factory=dict)
    """Those that lost, the worst first. One that only held-out tasks have is never named."""
