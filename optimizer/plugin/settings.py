"""Which of Claude Code's settings shape what Claude sees, and what a cell gets of a project's."""

import contextlib
import json
from typing import Any

from optimizer.files.tree import Tree
from optimizer.plugin.layout import SETTINGS

NO_HOOKS = "disableAllHooks"
LISTING_BUDGET = "SLASH_COMMAND_TOOL_CHAR_BUDGET"
ROOM_FOR_ALL = {"env": {LISTING_BUDGET: "100000000"}}
"""Settings under which the listing drops no description."""
_KEYS = (
    "skillOverrides",
    "skillListingMaxDescChars",
    "skillListingBudgetFraction",
    "disableBundledSkills",
    "claudeMdExcludes",
    "disabledMcpjsonServers",
    "outputStyle",
    "includeGitInstructions",
    "autoMemoryEnabled",
    NO_HOOKS,
)
_VARIABLES = (
    LISTING_BUDGET,
    "ENABLE_TOOL_SEARCH",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS",
    "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS",
)
_HIDING_RULES = ("Skill(", "Agent(", "Task(", "Read(")
"""A `Read` rule can hide instructions. A rule with no brackets takes the whole tool away."""


def shaping(settings: Any) -> dict[str, Any]:
    """Those of a settings file that shape what Claude sees, hooks aside.

    It is a list of what is known, so nothing in it grants a right, holds a credential, or picks
    a model or a host.
    """
    if not isinstance(settings, dict):
        return {}
    kept = {key: settings[key] for key in _KEYS if key in settings}
    env = settings.get("env")
    if isinstance(env, dict) and (names := [name for name in _VARIABLES if name in env]):
        kept["env"] = {name: env[name] for name in names}
    permissions = settings.get("permissions")
    rules = permissions.get("deny") if isinstance(permissions, dict) else None
    if isinstance(rules, list) and (hiding := list(filter(_hides, rules))):
        kept["permissions"] = {"deny": hiding}
    return kept


def _hides(rule: Any) -> bool:
    return isinstance(rule, str) and ("(" not in rule or rule.startswith(_HIDING_RULES))


def shaping_in(project: Tree) -> dict[str, Any]:
    with contextlib.suppress(KeyError, ValueError, RecursionError):
        return shaping(json.loads(project[SETTINGS].data))
    return {}


def for_cells(name: str, data: bytes) -> bytes:
    """A project's file as a cell gets it: of its settings, the hooks and what is `shaping`."""
    if name != SETTINGS:
        return data
    with contextlib.suppress(ValueError, AttributeError, RecursionError):
        settings = json.loads(data)
        kept = shaping(settings)
        # The switch itself would also stop the hooks by which a cell holds calls back.
        hooks = {} if kept.pop(NO_HOOKS, False) is True else settings.get("hooks", {})
        return json.dumps({"hooks": hooks, **kept}).encode()
    return b"{}"
