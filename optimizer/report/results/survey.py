"""What `survey` returns. Skills go by the names that Claude Code lists."""

from dataclasses import dataclass, field
from typing import Literal

from optimizer.checks.delivery.listing import LISTING_FULL
from optimizer.checks.delivery.switches import USER_ONLY
from optimizer.results import Result

SHORT_DESCRIPTION = 100
"""The characters that a shortened description is assumed to keep."""
USAGE_DAYS = 30


@dataclass(frozen=True)
class Share:
    """`count` of `of`, as measured, and the 95% interval of the true share."""

    count: int
    of: int
    low: float
    high: float

    @property
    def share(self) -> float:
        return self.count / max(1, self.of)


@dataclass(frozen=True)
class Loss:
    """Why a description does not reach the model whole. The causes are those of `reach`."""

    cause: str
    detail: str
    fix: str
    models: list[str]
    """Those that it is lost for."""


@dataclass(frozen=True)
class SurveyedSkill:
    """A skill, a command or an agent. Its rates are None unless runs measured them."""

    name: str
    plugin: str
    kind: str
    """`skill`, `command` or `agent`; or `file`, for one that Claude Code does not look at."""
    path: str
    description: str
    """What the model sees of it while the listing has room."""
    bytes: int
    """What that description adds to every conversation."""
    offered: bool
    """False if Claude cannot choose it at the start of a conversation, by design or by a loss."""
    losses: list[Loss]
    recall: Share | None = None
    """How often Claude used it on its own tasks."""
    false_fires: Share | None = None
    """How often Claude used it when it should not."""

    @property
    def is_typed_only(self) -> bool:
        return any(loss.cause == USER_ONLY for loss in self.losses)

    @property
    def own_losses(self) -> list[Loss]:
        """Those that are neither its author's choice nor the other skills' doing."""
        return [loss for loss in self.losses if loss.cause not in (USER_ONLY, LISTING_FULL)]


@dataclass(frozen=True)
class Confusion:
    """The tasks of `skill` on which Claude used `taken_by`."""

    skill: str | None
    """None for tasks that call for no skill."""
    taken_by: str
    taken: Share
    examples: list[str]
    """A few of those tasks."""
    tasks: list[str] = field(default_factory=list)
    """The text of each."""


@dataclass(frozen=True)
class MissedTasks:
    """The tasks of `skill` on which Claude used no skill at all."""

    skill: str
    missed: Share
    tasks: list[str]
    """The text of each."""


@dataclass(frozen=True)
class Overlap:
    """Two descriptions that share distinctive words. A hint, and no measure of what Claude does."""

    skills: tuple[str, str]
    similarity: float
    """From 0 to 1."""
    words: list[str]
    """The shared words that count for most."""


@dataclass(frozen=True)
class Listing:
    """The list of skills that one model is sent, with everything loaded together."""

    model: str
    model_id: str
    skills: int
    """Those that are due in it. Claude Code's own are not counted."""
    whole: int
    dropped: list[str]
    """Those whose description is dropped or cut, for want of room."""
    bytes: int
    """The size of the descriptions that are sent."""
    overflows: bool
    overflow_alone: list[str] = field(default_factory=list)
    """Of several plugins, those that overflow it with no other installed."""
    excess: int = 0
    """About how many characters must go for all to fit."""


@dataclass(frozen=True)
class ShorteningAdvice:
    plugin: str
    characters: int
    """What goes if none of its descriptions is longer than `SHORT_DESCRIPTION`."""
    command: str


@dataclass(frozen=True)
class SwitchOff:
    """A skill or an installed plugin, and the characters that it takes in the listing."""

    name: str
    characters: int
    uses: int | None
    """In the saved conversations of the last `USAGE_DAYS`. None if they are too few to tell."""
    how: Literal["plugin", "setting", "frontmatter"]
    file: str | None = None
    """Where the setting or the frontmatter is."""


@dataclass(frozen=True)
class RoomAdvice:
    """How to make the listing fit, on the model that it overflows most for."""

    model: str
    excess: int
    shorten: list[ShorteningAdvice]
    lacking: int
    """The characters that are still too many after all that shortening."""
    switch_off: list[SwitchOff]


@dataclass(frozen=True)
class TuningTarget:
    """A skill whose tuning would pay."""

    skill: str
    why: str
    """A few words for a person, with the counts that were measured."""
    command: str
    """What starts tuning it, as it can be typed where the user stands."""


@dataclass(frozen=True)
class SurveyMeasurement:
    """What the runs of a survey came to."""

    models: list[str]
    rehearsal: bool
    tasks: int
    cells: int
    usd: float
    stopped: str
    """`clear` if no answer was in doubt any more, or else why it ended, in words."""
    folder: str
    """Where the tasks and runs are kept."""


@dataclass(frozen=True)
class Survey(Result):
    """Every skill, worst first if runs measured them.

    Without a limit nothing is measured, and `confusions` and `misses` are empty.
    """

    plugins: list[str]
    skills: list[SurveyedSkill]
    bytes: int
    """The size of all the descriptions."""
    listings: list[Listing]
    overlaps: list[Overlap]
    """The closest pairs first."""
    targets: list[TuningTarget]
    """Where tuning would pay most, best first."""
    skipped: list[str]
    """Plugins that could not be surveyed, each with the reason."""
    warnings: list[str]
    confusions: list[Confusion] = field(default_factory=list)
    """The worst first."""
    measured: SurveyMeasurement | None = None
    html: str | None = None
    """The file, if one was asked for."""
    room: RoomAdvice | None = None
    """None unless a listing overflows."""
    misses: list[MissedTasks] = field(default_factory=list)
    """The worst first."""
    left_alone: Share | None = None
    """How often Claude used no skill on the tasks that need none. None if none was run."""
