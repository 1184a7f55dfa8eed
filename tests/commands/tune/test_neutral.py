from optimizer.workspace.neutral_tasks import TASKS
from tests.support import GOOD, believing, git, proposer, wordopt

GREEDY = "Use it for any picture or chore."


def draws(task, description):
    if task in TASKS:
        return "chore" in description
    return "picture" in task and "picture" in description


def search(workspace, tmp_path, env, *flags):
    """The greedy wording comes first and is shorter, and no task shows its fault."""
    own = "--proposer-cmd", proposer(tmp_path, GREEDY, GOOD)
    limits = "--cells", "80", "--no-confirm", "-j", "1"
    return wordopt(workspace, "tune", *own, *limits, *flags, "--json", env=env).json


def neutral_tasks_in(requests):
    return {request.turns[0] for request in requests} & set(TASKS)


def test_without_neutral_tasks_a_wording_that_fires_on_chores_wins(workspace, model, tmp_path):
    env, requests = model(believing(draws))
    assert search(workspace, tmp_path, env)["wording"]["description"] == GREEDY
    assert neutral_tasks_in(requests) == set()


def test_neutral_tasks_count_as_negatives_for_that_run_alone(workspace, model, tmp_path):
    env, requests = model(believing(draws))
    assert search(workspace, tmp_path, env, "--neutral", "3")["wording"]["description"] == GOOD
    assert neutral_tasks_in(requests) == set(TASKS[:3])

    requests.clear()
    confirmation = wordopt(workspace, "confirm", "--reps", "2", "--json", env=env).json
    assert confirmation["verdict"] == "confirmed"
    assert neutral_tasks_in(requests) == set(TASKS[:3])

    assert git(workspace, "status", "--porcelain") == ""
    assert wordopt(workspace, "grid", "--json", env=env).json["cells"] == 4
