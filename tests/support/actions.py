"""Runs a workflow of docs/ci.md, and action.yml within it, much as GitHub's runner would."""

import json
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from optimizer.cli import action
from tests.support.commands import ROOT, Result, git, wordopt
from tests.support.workspaces import write

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
PLACEHOLDER = "OWNER/wordopt@main"
REPOSITORY = "me/art"
TOKEN = "dummy-github-token"
_BLOCKS = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text())
WORKFLOWS = {next(iter(yaml.safe_load(block)["jobs"])): block for block in _BLOCKS}
"""The text of each, by the name of its job."""


def in_process(script, folder, env):
    """Installs nothing, and scripts Claude Code."""
    step = re.search(r"-m optimizer\.cli\.action (\w+)$", script)
    if not step:
        return Result(0, "", "")
    return wordopt(folder, step[1], env=env, code=None, program=action.steps)


def evaluate(expression, context):
    """As much of GitHub's expressions as these files use. What is not set is empty."""

    def value(name):
        return repr(context.get(name[0], ""))

    python = re.sub(r"[a-z]+(\.[\w-]+)+", value, expression).replace("always()", "True")
    return eval(python.replace("&&", " and ").replace("||", " or "))


def filled(mapping, context):
    def fill(text):
        return re.sub(r"\$\{\{(.*?)\}\}", lambda found: evaluate(found[1].strip(), context), text)

    return {
        name: fill(value if isinstance(value, str) else json.dumps(value))
        for name, value in mapping.items()
    }


@dataclass
class Job:
    folder: Path
    failed: bool = False
    log: str = ""
    outputs: dict = field(default_factory=dict)
    artifacts: dict = field(default_factory=dict)

    @property
    def summary(self):
        return (self.folder / "summary.md").read_text()


class Runner:
    """Each job gets a new folder. They share only the remote and the cache."""

    def __init__(self, folder, github, paying, execute=in_process):
        self.folder = folder
        self.caches = []
        """Each key with its folder, oldest first."""
        self._github = github
        self._paying = paying
        self._execute = execute
        self._jobs = 0

    def run(self, workflow, event, *, head=REPOSITORY, ref="main", env=None, **inputs):
        """`inputs` are added to those that the workflow gives the action."""
        self._jobs += 1
        job = Job(self.folder / f"job {self._jobs}")
        (job.folder / "temp").mkdir(parents=True)
        payload = {"pull_request": {"head": {"repo": {"full_name": head}}}}
        variables = {
            **self._github.env,
            "ANTHROPIC_BASE_URL": self._paying["ANTHROPIC_BASE_URL"],
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(write(job.folder / "event.json", payload)),
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_SERVER_URL": "https://github.invalid",
            "GITHUB_SHA": git(self._github.remote, "rev-parse", ref),
            "GITHUB_STEP_SUMMARY": str(write(job.folder / "summary.md", "")),
            "RUNNER_TEMP": str(job.folder / "temp"),
            **(env or {}),
        }
        context = {
            "github.token": TOKEN,
            "github.job": workflow,
            "github.run_id": str(self._jobs),
            "github.run_attempt": "1",
            "runner.temp": variables["RUNNER_TEMP"],
            "secrets.ANTHROPIC_API_KEY": self._paying["ANTHROPIC_API_KEY"],
        }
        if head != REPOSITORY or variables.get("GITHUB_ACTOR") == "dependabot[bot]":
            del context["secrets.ANTHROPIC_API_KEY"]
        if event == "push":
            context |= {
                "github.ref_name": ref,
                "github.event.repository.default_branch": "main",
                "github.event.before": git(self._github.remote, "rev-parse", f"{ref}^"),
            }
        definition = yaml.safe_load(WORKFLOWS[workflow])["jobs"][workflow]
        self._steps(job, definition["steps"], context, variables, inputs)
        return job

    def _steps(self, job, steps, context, variables, inputs):
        for step in steps:
            condition = step.get("if", "True")
            if (job.failed and "always()" not in condition) or not evaluate(condition, context):
                continue
            given = filled(step.get("with", {}), context)
            if "run" in step:
                outputs = self._script(job, step, context, variables)
            elif step["uses"] == PLACEHOLDER:
                outputs = self._action(job, given | filled(inputs, context), context, variables)
            else:
                outputs = self._stand_in(job, step["uses"], given, variables)
            context |= {f"steps.{step.get('id')}.outputs.{k}": v for k, v in outputs.items()}

    def _script(self, job, step, context, variables):
        assert "${{" not in step["run"], "inputs reach a script only through env"
        outputs = write(job.folder / "outputs", "")
        env = variables | filled(step.get("env", {}), context) | {"GITHUB_OUTPUT": str(outputs)}
        result = self._execute(step["run"], job.folder / "checkout", env)
        job.log += f"## {step['name']}: exit {result.code}\n{result.err}{result.out}"
        job.failed |= result.code != 0
        return dict(line.split("=", 1) for line in outputs.read_text().splitlines())

    def _action(self, job, given, context, variables):
        assert given.keys() <= ACTION["inputs"].keys()
        defaults = {name: each.get("default", "") for name, each in ACTION["inputs"].items()}
        inputs = filled(defaults, context) | given
        inner = context | {f"inputs.{name}": value for name, value in inputs.items()}
        self._steps(job, ACTION["runs"]["steps"], inner, variables, {})
        job.outputs = filled({k: each["value"] for k, each in ACTION["outputs"].items()}, inner)
        return job.outputs

    def _stand_in(self, job, uses, given, variables):
        name = uses.partition("@")[0]
        if name == "actions/checkout":
            assert given == {"persist-credentials": "false"}
            self._checkout(job.folder / "checkout", variables)
        elif name == "actions/cache/save":
            saved = shutil.copytree(given["path"], job.folder / "saved")
            self.caches.append((given["key"], saved))
        elif name == "actions/cache/restore":
            fitting = [saved for key, saved in self.caches if key.startswith(given["restore-keys"])]
            if fitting:
                shutil.copytree(fitting[-1], given["path"])
        else:
            assert name == "actions/upload-artifact"
            job.artifacts[given["name"]] = Path(given["path"]).read_text()
        return {}

    def _checkout(self, folder, variables):
        """One commit deep, and detached unless it is for a branch."""
        git(folder.parent, "init", folder)
        git(folder, "remote", "add", "origin", self._github.remote.as_uri())
        is_branch = variables["GITHUB_EVENT_NAME"] != "pull_request"
        ref = "refs/remotes/origin/main" if is_branch else "refs/remotes/pull/1/merge"
        git(folder, "fetch", "--depth=1", "origin", f"+{variables['GITHUB_SHA']}:{ref}")
        git(folder, "checkout", *(["-B", "main"] if is_branch else []), ref)


def merge_for_pull_request(root):
    """Pushes the working tree's changes as GitHub's trial merge into main, and gives its ref."""
    git(root, "checkout", "--detach")
    git(root, "commit", "--all", "--allow-empty", "--message", "Change")
    merge = git(root, "commit-tree", "HEAD^{tree}", "-p", "main", "-p", "HEAD", "-m", "Merge")
    git(root, "push", "origin", f"+{merge}:refs/pull/1/merge")
    git(root, "checkout", "main")
    return "refs/pull/1/merge"
