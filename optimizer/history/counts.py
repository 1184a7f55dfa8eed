"""What was seen to happen, as whole numbers, in the form that is stored."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Counts:
    """Of graded runs. An error is none."""

    tasks: int
    runs: int
    used: int
    """In how many runs the model used the plugin."""
    passed: int


@dataclass(frozen=True)
class Usage:
    """On the tasks where the plugin should be used, and on those where it should not."""

    should: Counts
    should_not: Counts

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
class Paired:
    """Two wordings on the same tasks, models and repeats."""

    before: Usage
    after: Usage


@dataclass(frozen=True)
class SearchUsage:
    baseline: Usage
    every_wording: Usage


def paired_from(record: dict[str, Any]) -> Paired:
    return Paired(**_usages_from(record))


def search_usage_from(record: dict[str, Any]) -> SearchUsage:
    return SearchUsage(**_usages_from(record))


def _usages_from(record: dict[str, Any]) -> dict[str, Usage]:
    return {
        name: Usage(Counts(**usage["should"]), Counts(**usage["should_not"]))
        for name, usage in record.items()
    }
