"""`wordopt.yaml`: the plugin, its surfaces, and how cells run."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints, field_validator

from optimizer.errors import BadInput
from optimizer.files.schema import Schema, Version, load
from optimizer.files.text import read_bytes
from optimizer.plugin.allowance import Allowance
from optimizer.plugin.surfaces.style import WordingStyle
from optimizer.plugin.surfaces.surface import Surface
from optimizer.workspace.kept_workspace import tuned_folder

CONFIG = "wordopt.yaml"
LAYOUT_VERSION = 2
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]{0,99}$")]
ModelName = Annotated[str, StringConstraints(pattern=r"^\w\S*$")]
_SANDBOX_FOLDERS = ("project", "plugin", "rivals", "home", "memory", "tmp")
_ISOLATING_VARIABLES = ("HOME", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN")


class Store(Schema):
    """A folder outside the project that the plugin writes to. Each cell gets a copy of `seed`."""

    seed: str | None = None
    env: str | None = None


class Caps(Schema):
    turns: int = Field(30, gt=0)
    usd: float = Field(1.0, gt=0)
    seconds: float = Field(300, gt=0)


class Config(Schema):
    version: Version = 1
    plugin: str
    layout_version: int = Field(1, ge=1, le=LAYOUT_VERSION)
    """Changes nothing in what is read. `init` writes 2, without which an older wordopt would read
    too little of the plugin. With 1, the lock may come from such a wordopt."""
    goal: str = "Claude uses the plugin when it should, and leaves it alone when it should not."
    models: tuple[ModelName, ...] = Field(("sonnet", "haiku"), min_length=1)
    reps: int = Field(3, gt=0, le=100)
    inner_reps: int = Field(1, gt=0, le=100)
    surfaces: dict[Name, Surface]
    stores: dict[Name, Store] = Field(default_factory=dict)
    env: dict[str, str] = Field(default_factory=dict)
    jail: Allowance = Allowance()
    fixture: Name | None = None
    """The fixture of every task that names none."""
    rivals: tuple[str, ...] = ()
    rivals_before: int = Field(0, ge=0)
    """How many of the rivals are loaded, and so listed, before the plugin."""
    in_step: tuple[str, ...] = ()
    """The plugin's files that repeat a tuned text or its version. The lock leaves those out."""
    caps: Caps = Caps()
    clauses: tuple[str, ...] = ()
    style: WordingStyle = WordingStyle()
    mandatory: tuple[str, ...] = ()
    proposer_model: ModelName = "sonnet"
    critic_model: ModelName | None = None

    @field_validator("surfaces")
    @classmethod
    def _something_to_tune(cls, surfaces: dict[str, Surface]) -> dict[str, Surface]:
        if not any(surface.tune for surface in surfaces.values()):
            raise ValueError(
                "has nothing to tune; add a text under `surfaces`, or remove a `tune: false`"
            )
        return surfaces

    @field_validator("stores")
    @classmethod
    def _free_names(cls, stores: dict[str, Store]) -> dict[str, Store]:
        for name in stores:
            if name in _SANDBOX_FOLDERS:
                raise ValueError(
                    f"cannot hold a store called {name}, which the sandbox uses; rename it"
                )
        return stores

    @field_validator("env")
    @classmethod
    def _keeps_isolation(cls, env: dict[str, str]) -> dict[str, str]:
        for name in env:
            if name in _ISOLATING_VARIABLES or name.startswith("ANTHROPIC_"):
                raise ValueError(f"cannot set {name}; remove it (credentials come from your shell)")
        return env


def enclosing_root(start: Path) -> Path | None:
    """The workspace that `start` is in."""
    real = start.resolve()
    folders = (real, *real.parents) if real.is_dir() else ()
    return next((folder for folder in folders if (folder / CONFIG).is_file()), None)


def root_for(start: Path) -> Path | None:
    """The workspace that `start` is in, or else the one that `tune` keeps for that folder."""
    if root := enclosing_root(start):
        return root
    tuned = tuned_folder(start)
    kept = tuned.last_used() if tuned else None
    return kept if kept and (kept / CONFIG).is_file() else None


def find_root(start: Path) -> Path:
    if root := root_for(start):
        return root
    if tuned_folder(start):
        raise BadInput(
            f"{start}: has not been tuned yet; run `wordopt tune --usd 5` there, "
            "or pass -C WORKSPACE"
        )
    raise BadInput(f"{start}: no {CONFIG} here; pass -C WORKSPACE, or make one with `wordopt init`")


def read_config(root: Path) -> Config:
    return load(Config, read_bytes(root / CONFIG), CONFIG)
