"""The command that a run ends with works, and takes it further."""

import shlex

from tests.support import GOOD, SECRET, git, proposer, wordopt
from tests.support.endings import JARGON


def follow(root, output, env):
    program, *arguments = shlex.split(output.splitlines()[-1].removeprefix("Next: "))
    assert program == "wordopt"
    return wordopt(root, *arguments, env=env)


def test_the_steps_lead_from_a_small_limit_to_a_commit(workspace, model, tmp_path):
    env, _ = model()
    flags = "--cells", 12, "-j", 1, "--proposer-cmd", proposer(tmp_path, GOOD)
    results = [wordopt(workspace, "tune", *flags, env=env)]
    assert results[0].out.startswith("Out of runs.")

    while not results[-1].out.startswith("Better, and waiting on a branch."):
        assert len(results) < 6
        results.append(follow(workspace, results[-1].out, env))

    for result in results:
        assert not JARGON.findall(result.out + result.err)
        assert SECRET not in result.out
    branch = results[-1].out.split()[-1]
    message = git(workspace, "log", "-1", "--format=%b", branch)
    assert " ".join(message.split()).startswith(
        "Better. On 8 tasks that it had never seen, Claude used the skill on 7 of the 7 where it "
        "should (0 before), and on 0 of the 1 where it should not (0 before)."
    )
    assert max(map(len, message.splitlines())) <= 72


def test_a_plugin_that_nothing_makes_claude_use_is_never_called(workspace, model, tmp_path):
    env, _ = model()
    flags = "--cells", 60, "--proposer-cmd", proposer(tmp_path, "Makes many things.")
    out = wordopt(workspace, "tune", *flags, env=env).out
    assert out.startswith("Never called at all.")
    assert "did not act" in follow(workspace, out, env).out
