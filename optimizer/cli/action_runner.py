"""What a step of the GitHub Action is told by its runner, and what it tells the runner."""

import base64
import json
import math
import os
from pathlib import Path

from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.files.text import one_line

_EVENTS = {
    "test": ("pull_request", "push", "schedule", "workflow_dispatch"),
    "night": ("schedule", "workflow_dispatch"),
}
"""Others, such as pull_request_target and workflow_run, may bring secrets to a fork's code."""


def text(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def flag(name: str) -> bool:
    if text(name) not in ("", "true", "false"):
        raise BadInput(f'the input {name} is "{text(name)}"; give true or false')
    return text(name) == "true"


def number(name: str) -> float | None:
    if not text(name):
        return None
    try:
        value = float(text(name))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise BadInput(f'the input {name} is "{text(name)}"; give a number of 0 or more')
    return value


def count(name: str) -> int | None:
    value = number(name)
    if value is not None and not value.is_integer():
        raise BadInput(f'the input {name} is "{text(name)}"; give a whole number')
    return None if value is None else int(value)


def output(name: str, value: object) -> None:
    _append("GITHUB_OUTPUT", f"{name}={one_line(str(value), 2000)}\n")


def summarise(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", f"{markdown}\n")


def _append(variable: str, content: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(content)


def scratch(name: str) -> Path:
    return Path(os.environ["RUNNER_TEMP"], name)


def require_trusted(task: str, repo: Repo) -> None:
    """The plugin's hooks and the checker run as the job, and can read whatever it can."""
    if task not in _EVENTS:
        raise BadInput(f'the input task is "{task}"; give test or night')
    event = os.environ["GITHUB_EVENT_NAME"]
    if event not in _EVENTS[task]:
        raise BadInput(
            f"{task} does not run on {event}, since it runs the checkout's code with a credential; "
            f"use one of {', '.join(_EVENTS[task])}"
        )
    if is_from_fork() and os.environ.get("RUNNER_ENVIRONMENT") != "github-hosted":
        raise BadInput(
            "this pull request is from a fork, whose code is not run on a machine of your own; "
            "read it, and push it to a branch of this repository to have it tested"
        )
    if repo.maybe("config", "--name-only", "--get-regexp", r"^http\..*extraheader$"):
        raise BadInput(
            "the checkout holds a token, which the plugin's hooks could read; "
            "give actions/checkout `persist-credentials: false`"
        )


def is_from_fork() -> bool:
    is_request = os.environ["GITHUB_EVENT_NAME"] == "pull_request"
    return is_request and _head_repository() != os.environ["GITHUB_REPOSITORY"]


def is_from_dependabot() -> bool:
    return os.environ.get("GITHUB_ACTOR") == "dependabot[bot]"


def _head_repository() -> str | None:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    head = event["pull_request"]["head"]["repo"]  # None once a fork has been deleted.
    return head["full_name"] if head else None


def log_git_in() -> None:
    """For this process and its children alone, so that no file holds the token."""
    if token := os.environ.get("GH_TOKEN"):
        login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        index = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        os.environ |= {
            "GIT_CONFIG_COUNT": str(index + 1),
            f"GIT_CONFIG_KEY_{index}": f"http.{os.environ['GITHUB_SERVER_URL']}/.extraheader",
            f"GIT_CONFIG_VALUE_{index}": f"Authorization: basic {login}",
        }
