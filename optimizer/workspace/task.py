"""A task: a request, a fixture, and what must or must not happen."""

import re
from collections.abc import Callable
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, model_validator

from optimizer.files.schema import Schema, Version
from optimizer.workspace.config import Name
from optimizer.workspace.rules import Patterns, Rule, Step, Texts
from optimizer.workspace.typed_commands import as_sent

MAX_TASKS = 10_000
BY_MODEL = "model"
BY_STAND_IN = "stand-in model"
"""The `labelled` of a rehearsal's drafts, which no paid run may use."""
EMPTY_FIXTURE = "empty"
"""The `fixture` of a task that is known to need no files. It needs no folder."""
Polarity = Literal["positive", "negative"]


def _cased(change: Callable[[str], str]) -> BeforeValidator:
    return BeforeValidator(lambda value: change(value.strip()) if isinstance(value, str) else value)


def _names(value: object) -> object:
    """A list, or one text with commas or bars between the names."""
    if not isinstance(value, str):
        return value
    return [name.strip() for name in re.split(r"[,|\n]", value) if name.strip()]


class Task(Schema):
    version: Version = 1
    id: Name
    polarity: Annotated[Polarity, _cased(str.lower)]
    level: Annotated[Literal["L1", "L2", "L3"], _cased(str.upper)] = "L2"
    pair: str | None = None
    task: str | None = None
    turns: Texts = ()
    fixture: Name | None = None
    fact: str = ""
    keywords: Patterns = ()
    """What any statement of the fact must match, for a rule with `states_fact`."""
    expect_skill: str | None = None
    expect_call: Annotated[tuple[str, ...], BeforeValidator(_names)] = ()
    """Skills, agents or MCP tools, of which any will do. A negative names the right sibling."""
    act: Rule | None = None
    quality: Rule | None = None
    done: Rule | None = None
    """How to tell that the task itself was done. It is reported, and changes no pass or fail."""
    commands: Texts = ()
    steps: tuple[Step, ...] = ()
    labelled: str | None = None
    kind: str | None = None
    """The kind of request that it is an example of. Results are reported by it."""
    group: str | None = None
    """Shared by tasks that are rewordings of one another, which count as one when held out."""
    weak_kind: bool = False
    """Whether it was written because the wording failed tasks of its kind. It is not ordinary."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.task is not None and self.turns:
            raise ValueError("has both `task` and `turns`; keep one")
        if not all(self.messages):
            raise ValueError("has no task, or an empty turn; add `task:` with what the user says")
        return self

    @property
    def messages(self) -> tuple[str, ...]:
        turns = self.turns or (self.task or "",)
        return tuple(turn.strip() for turn in turns)

    @property
    def sent(self) -> tuple[str, ...]:
        """The messages as Claude Code is given them."""
        return tuple(map(as_sent, self.messages))

    @property
    def text(self) -> str:
        return "\n\n".join(self.messages)

    @property
    def expected(self) -> tuple[str, ...]:
        return (self.expect_skill, *self.expect_call) if self.expect_skill else self.expect_call

    @property
    def positive(self) -> bool:
        return self.polarity == "positive"

    @property
    def model_written(self) -> bool:
        """Any other task is the user's own."""
        return self.labelled in (BY_MODEL, BY_STAND_IN)


class FixtureSpec(Schema):
    version: Version = 1
    allow: Texts = ()
    git: bool = False
    staged: Texts = ()
    """Files that are staged and not yet committed, which makes the project a repository."""
    drafted: str | None = None
    """Which model wrote it, as in a task's `labelled`."""
