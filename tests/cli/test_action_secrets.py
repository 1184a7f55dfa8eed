"""What a plugin's code can see of a job's secrets, with the real binary."""

import json

from optimizer.cli import action
from tests.support import DESCRIPTION, GOOD, edit, git, wordopt, write
from tests.support.actions import TOKEN, Runner, in_process, merge_for_pull_request
from tests.support.github import FakeGitHub
from tests.support.responders import KEY


def with_the_binary(script, folder, env):
    if not script.endswith(" work"):
        return in_process(script, folder, env)
    return wordopt(folder, "work", env=env, code=None, program=action.steps, real=True)


def test_a_hook_sees_neither_the_key_nor_github_s_tokens(workspace, model, tmp_path):
    file = workspace / "plugin/hooks/hooks.json"
    declared = json.loads(file.read_text())
    hook = {"type": "command", "command": "echo Seen:; env"}
    declared["hooks"]["SessionStart"].append({"hooks": [hook]})
    write(file, declared)
    git(workspace, "commit", "--all", "--message", "Print the environment")
    env, requests = model()
    runner = Runner(tmp_path, FakeGitHub(tmp_path / "github", workspace), env, with_the_binary)
    edit(workspace / "plugin/skills/draw/SKILL.md", DESCRIPTION, GOOD)
    tokens = dict.fromkeys(("GITHUB_TOKEN", "ACTIONS_RUNTIME_TOKEN"), TOKEN)
    ref = merge_for_pull_request(workspace)
    job = runner.run("test", "pull_request", ref=ref, env=tokens, cells=2)
    sent = json.dumps([request.body for request in requests])
    assert "Seen:" in sent and "CLAUDECODE=1" in sent, job.log
    assert KEY not in sent
    assert TOKEN not in sent
