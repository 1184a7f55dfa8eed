"""The stand-in's projects: placeholder files under the names that a task gives."""

import json
import re
from typing import Any

from optimizer.workspace.mentioned_files import mentions
from optimizer.workspace.task import BY_STAND_IN

TAG = "<requests_needing_projects>"
_REQUESTS = re.compile(rf"{TAG}(.*)</requests_needing_projects>", re.DOTALL)
_PLACEHOLDER = "A placeholder, written for a rehearsal.\n"


def projects(prompt: str) -> str:
    found = _REQUESTS.search(prompt)
    requests = json.loads(found[1]) if found else []
    return "\n".join(json.dumps(_project(request)) for request in requests)


def _project(request: dict[str, Any]) -> dict[str, Any]:
    spoken_of = mentions(request["request"])
    paths = [f"{path}notes.txt" if path.endswith("/") else path for path in spoken_of.paths]
    if spoken_of.needs_files:
        paths.append("notes.txt")
    project = {"n": request["n"], "by": BY_STAND_IN, "files": dict.fromkeys(paths, _PLACEHOLDER)}
    if spoken_of.git:
        project["staged"] = paths
    return project
