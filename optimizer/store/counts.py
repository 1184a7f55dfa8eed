"""What was seen to happen, as whole numbers, in the form that is stored."""

from dataclasses import dataclass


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
