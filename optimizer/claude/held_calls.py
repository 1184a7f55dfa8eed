"""Keep Claude Code from loading a skill, or running an MCP tool, at whose call the cell ends.

Killing the process is not enough. It starts a tool while the reply is still arriving, and we read
the reply to its end to learn what it cost. By then the skill's `allowed-tools` would be in force
for the reply's other calls. So a hook makes the call wait for the kill, and refuses it if none
comes. The model is not told of hooks.
"""

import json
import re
import shlex
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from optimizer.claude.job import Job
from optimizer.files.tree import File

SETTINGS = "home/.claude/settings.json"
WAIT_SECONDS = 30
_WAIT = f"sleep {WAIT_SECONDS}; exit 2"
"""Exit code 2 refuses the call. A hook that timed out would let it through."""


def holding(job: Job, calls: Collection[str]) -> Job:
    """`calls` are names as the model would give them to the Skill tool, or MCP tools' names.

    In the latter, `*` stands for any characters.
    """
    tools = sorted(name for name in calls if name.startswith("mcp__"))
    skills = set(calls) - set(tools)
    groups = [_for_skills(skills)] if skills else []
    if tools:
        patterns = [".*".join(map(re.escape, name.split("*"))) for name in tools]
        groups.append(_group(f"^({'|'.join(patterns)})$", _WAIT))
    if not groups:
        return job
    personal = json.loads(job.files.get(SETTINGS, File(b"{}")).data)
    settings = {**personal, "hooks": {"PreToolUse": groups}}
    return replace(job, files={**job.files, SETTINGS: File(json.dumps(settings).encode())})


def _for_skills(skills: Collection[str]) -> dict[str, Any]:
    spellings = [f"{slash}{name}" for name in sorted(skills) for slash in ("", "/")]
    inputs = [f'"skill":{json.dumps(name, ensure_ascii=False)}' for name in spellings]
    patterns = " ".join(f"-e {shlex.quote(text)}" for text in inputs)
    return _group("Skill", f"grep -qF {patterns} || exit 0; {_WAIT}")


def _group(matcher: str, command: str) -> dict[str, Any]:
    hook = {"type": "command", "command": command, "timeout": 10 * WAIT_SECONDS}
    return {"matcher": matcher, "hooks": [hook]}
