"""A scripted agent that uses the shell as Claude does: variables, pipes, loops and heredocs."""

import re
from dataclasses import replace

from optimizer.checker.grade import Checker
from optimizer.checker.judge import Judge, Ruling
from optimizer.checks.passable.agent_steps import acting_steps
from optimizer.claude.job import cell_job
from optimizer.claude.loopback.probe import converse
from optimizer.claude.loopback.scripted_agent import scripted
from optimizer.workspace.rules import Step

LOOKING_AROUND = (
    'for file in *.md; do echo "== $file"; head -3 "$file"; done | wc -l',
    "git status --short 2>&1 | head",
    "python - <<'EOF'\nimport sys\nprint(sys.version_info.major)\nEOF",
    "python -m pytest -q 2>&1 | tail -3; pytest --version",
)


def bash(command):
    return Step(tool="Bash", input={"command": command})


def work(binary, workspace, task, steps, **changes):
    """The transcript of these steps in the scenario's cell, with `changes` made to its job."""
    values = {"id": task.id, "fact": task.fact}
    agent = scripted(steps, len(task.messages), list(workspace.stores), values)
    job = cell_job(workspace, workspace.baseline, task, "haiku")
    transcript, _ = converse(binary, replace(job, **changes), agent)
    return transcript


def as_claude_does(workspace, task):
    """Looks around, runs the task's commands, and on a positive acts through the shell."""
    variables = {name: store.env for name, store in workspace.config.stores.items() if store.env}
    searches = [f'grep -rli summary "${name}" | sort | head -3' for name in variables.values()]
    steps = [bash(command) for command in (*LOOKING_AROUND, *searches, *task.commands)]
    if task.positive:
        steps += [_by_shell(step, variables) for step in acting_steps(workspace, task)]
    return steps


def _by_shell(step, variables):
    if step.tool != "Write":
        return step
    path = re.sub(
        r"^\{(\w+)\}",
        lambda found: f"${variables[found[1]]}" if found[1] in variables else found[0],
        step.input["file_path"],
    )
    return bash(f"cat > \"{path}\" <<'EOF'\n{step.input['content'].rstrip()}\nEOF")


def verdict_on(workspace, task, transcript):
    """No model is at hand, so the judge approves of a positive's work and sees no offer."""
    ruling = Ruling(answer=task.positive, right=task.positive).model_dump_json()
    checker = Checker(workspace, Judge("script", lambda _: ruling))
    return checker.grade(transcript, task, workspace.baseline)
