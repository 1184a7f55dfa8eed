"""What a plugin's code can see of a job's secrets."""

import json

from tests.support import write
from tests.support.actions import TOKEN, Runner, merge_for_pull_request
from tests.support.github import FakeGitHub
from tests.support.responders import KEY


def test_a_hook_sees_neither_the_key_nor_github_s_tokens(workspace, model, tmp_path):
    env, requests = model()
    runner = Runner(tmp_path, FakeGitHub(tmp_path / "github", workspace), env)
    hook = {"type": "command", "command": "echo Seen:; env"}
    file = workspace / "plugin/hooks/hooks.json"
    declared = json.loads(file.read_text())
    declared["hooks"]["SessionStart"].append({"hooks": [hook]})
    write(file, declared)
    tokens = dict.fromkeys(("GITHUB_TOKEN", "ACTIONS_RUNTIME_TOKEN"), TOKEN)
    ref = merge_for_pull_request(workspace)
    job = runner.run("test", "pull_request", ref=ref, env=tokens, cells=2)
    sent = json.dumps([request.body for request in requests])
    assert "Seen:" in sent and "PATH=" in sent, job.log
    assert KEY not in sent
    assert TOKEN not in sent
