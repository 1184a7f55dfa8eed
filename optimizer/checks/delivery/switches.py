"""A project's settings that hide its skills, agents or instructions from the model."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from optimizer.checks.delivery.artifacts import Artifact
from optimizer.checks.delivery.results import Placement, left_out
from optimizer.errors import BadInput
from optimizer.files.text import read_bytes
from optimizer.files.tree import File, Tree
from optimizer.plugin.layout import PERSONAL_SETTINGS, SETTINGS
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.settings import NO_HOOKS, shaping

SWITCHED_OFF = "switched-off"
USER_ONLY = "model-invocation-disabled"
_FILES = (".claude/settings.local.json", SETTINGS)
"""The first wins."""


@dataclass(frozen=True)
class Switches:
    by_file: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, plugins: Sequence[Plugin]) -> "Switches":
        """They are read from the disk, since a cell gets no `settings.local.json`."""
        by_file = {}
        for root in (
            plugin.root for plugin in plugins if plugin.layout == "project" and not plugin.above
        ):
            for name in _FILES:
                with contextlib.suppress(BadInput, OSError, ValueError, RecursionError):
                    by_file[name] = shaping(json.loads(read_bytes(root / name)))
                    by_file[name].pop(NO_HOOKS, None)  # Hooks are probed by hooks.
        for plugin in plugins:
            if plugin.layout == "personal":
                by_file[str(plugin.root / PERSONAL_SETTINGS)] = plugin.settings
        return cls({name: kept for name, kept in by_file.items() if kept})

    def installed(self, files: Tree) -> Tree:
        """A sandbox's files, with these settings in its project."""
        added = {}
        for name, kept in self.by_file.items():
            if name not in _FILES:  # A user's own come with their skills.
                continue
            present = files.get(f"project/{name}", File(b"{}"))
            added[f"project/{name}"] = File(
                json.dumps({**json.loads(present.data), **kept}).encode()
            )
        return {**files, **added}

    def context(self, key: str) -> str | None:
        """Where it is set, in words."""
        files = [name for name, kept in self.by_file.items() if key in kept]
        return f"`{key}` in {files[0]}" if files else None

    def _denials(self, *tools: str) -> Iterator[tuple[str, str, str]]:
        """The file, the rule, and what it holds in brackets."""
        for name, kept in self.by_file.items():
            for rule in kept.get("permissions", {}).get("deny", ()):
                tool, _, argument = str(rule).partition("(")
                if tool in tools:
                    yield name, rule, argument.removesuffix(")")

    @property
    def deny_every_skill(self) -> bool:
        return any(argument in ("", "*") for _, _, argument in self._denials("Skill"))

    def denied(self, artifact: Artifact) -> Placement | None:
        """A skill that is denied by name is still listed, but every call of it is refused."""
        tools = ("Agent", "Task") if artifact.kind == "agent" else ("Skill",)
        for file, rule, argument in self._denials(*tools):
            if _covers(argument, artifact.name):
                detail = f"`permissions.deny` in {file} has `{rule}`, so Claude cannot use it"
                return left_out(SWITCHED_OFF, detail, "remove that rule")
        return None

    def overridden(self, artifact: Artifact) -> Placement | None:
        """For a skill or command that is not listed with its description."""
        names = (artifact.name, artifact.fields.get("name"))
        for file, kept in self.by_file.items():
            overrides = kept.get("skillOverrides")
            for name, state in overrides.items() if isinstance(overrides, dict) else ():
                if name in names and state != "on":
                    for_the_user = artifact.kind == "command" and state == "user-invocable-only"
                    cause = USER_ONLY if for_the_user else SWITCHED_OFF
                    detail = f'`skillOverrides` in {file} sets it to "{state}"'
                    return left_out(cause, detail, "remove that entry")
        return None

    def excluded(self) -> Placement | None:
        """For instructions that did not arrive although they are due."""
        if where := self.context("claudeMdExcludes"):
            return left_out(SWITCHED_OFF, f"{where} leaves it out", "remove its pattern there")
        for file, _, _ in self._denials("Read"):
            detail = f"a `Read` rule of `permissions.deny` in {file} leaves it out"
            return left_out(SWITCHED_OFF, detail, "narrow that rule")
        return None


def _covers(argument: str, name: str) -> bool:
    """`name *` and `name:*` stand for every name that starts so."""
    named = argument.removeprefix("skill:").removeprefix("/")
    group = re.fullmatch(r"(.+)[ :]\*", named)
    if group:
        return name.startswith(group[1])
    return named in ("", "*", name)
