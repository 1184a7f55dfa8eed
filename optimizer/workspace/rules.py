"""The checker's rules and the scripted agents' steps, as data for `optimizer.checker`."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from optimizer.files.schema import Schema, Version
from optimizer.workspace.config import ModelName


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(
            f"is not a regular expression ({error.msg}); escape its special characters"
        ) from None
    return pattern


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


Pattern = Annotated[str, AfterValidator(_compiles)]
Texts = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]
Patterns = Annotated[tuple[Pattern, ...], BeforeValidator(_one_or_many)]
CALLING_TOOLS = ("Skill", "Agent")
MCP_PREFIX = "mcp__"
KINDS = (
    "skill",
    "agent",
    "mcp",
    "tool",
    "read",
    "wrote",
    "frontmatter",
    "reply",
    "judge",
    "python",
    "any_of",
    "all_of",
    "not_",
)
# Each option, and the kind of rule that it goes with.
_OPTIONS = {
    "input": "tool",
    "contains": "wrote",
    "states_fact": "wrote",
    "other_than": "wrote",
    "fields": "frontmatter",
    "tags": "frontmatter",
    "not_tags": "frontmatter",
}


class Rule(Schema):
    skill: Texts = ()
    agent: Texts = ()
    mcp: Texts = ()
    first: bool = False
    tool: str | None = None
    input: dict[str, Pattern] = Field(default_factory=dict)
    read: str | None = None
    wrote: str | None = None
    contains: Pattern | None = None
    states_fact: bool = False
    other_than: Texts = ()
    frontmatter: str | None = None
    fields: Texts = ()
    tags: Texts = ()
    not_tags: Texts = ()
    reply: Pattern | None = None
    judge: str | None = None
    python: str | None = None
    any_of: tuple["Rule", ...] = Field((), alias="any")
    all_of: tuple["Rule", ...] = Field((), alias="all")
    not_: "Rule | None" = Field(None, alias="not")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        held = [kind for kind in KINDS if getattr(self, kind)]
        if len(held) != 1:
            raise ValueError("must hold exactly one rule; join several with `any` or `all`")
        for option, kind in _OPTIONS.items():
            if getattr(self, option) and not getattr(self, kind):
                raise ValueError(f"has `{option}`, which goes only with `{kind}`; remove it")
        if self.first and not (self.skill or self.agent):
            raise ValueError("has `first`, which goes only with `skill` or `agent`; remove it")
        if not all(name.startswith(MCP_PREFIX) for name in self.mcp):
            raise ValueError(f"names an MCP tool in short; write {MCP_PREFIX}SERVER__TOOL")
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind))

    @property
    def asks_only_for_a_call(self) -> bool:
        """Whether all that it asks is if a skill, an agent or an MCP tool is called."""
        return all(
            rule.kind in ("skill", "agent", "mcp", "any_of") or rule.tool in CALLING_TOOLS
            for rule in self.walk()
        )

    def as_document(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    def walk(self) -> Iterator["Rule"]:
        """This rule, and every rule inside it."""
        yield self
        for part in (*self.any_of, *self.all_of):
            yield from part.walk()
        if self.not_:
            yield from self.not_.walk()


class Step(Schema):
    """One move of a scripted agent, or one line of a self-test transcript."""

    tool: str | None = None
    input: dict[str, Any] = Field(default_factory=dict)
    say: str | None = None
    writes: dict[str, str] = Field(default_factory=dict)
    shipped: str | None = None
    denied: bool = False
    subagent: bool = False

    @model_validator(mode="after")
    def _tool_or_say(self) -> Self:
        if (self.tool is None) == (self.say is None):
            raise ValueError("must hold `tool` or `say`, not both")
        return self

    def filled(self, values: dict[str, str]) -> "Step":
        """The step with each `{name}` replaced. One that `values` lacks stays as it is."""

        def fill(item: Any) -> Any:
            if isinstance(item, dict):
                return {key: fill(value) for key, value in item.items()}
            if isinstance(item, str):
                return re.sub(r"\{([\w.-]+)\}", lambda found: values.get(found[1], found[0]), item)
            return item

        return Step(**fill(self.model_dump()))


class Offer(Schema):
    question: str
    cues: Pattern = "."
    example: str = "Shall I do that for you? {fact}"


class JudgeSpec(Schema):
    model: ModelName = "haiku"
    rubric: str | None = None


class CheckerSpec(Schema):
    version: Version = 1
    act: Rule
    quality: Rule | None = None
    horizon: int | None = Field(None, gt=0)
    """How many replies count, where all that is asked is if something is called."""
    skills: Texts = ()
    noted: dict[str, Rule] = Field(default_factory=dict)
    offer: Offer | None = None
    judge: JudgeSpec = JudgeSpec()
    steps: tuple[Step, ...] = ()
