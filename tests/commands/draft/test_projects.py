import json
import re

import pytest

from optimizer.checks.stand_in_drafts import refuse_stand_in_drafts, stand_in_projects
from optimizer.claude.faults import Fault
from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.stand_in.agent import StandIn
from optimizer.commands.draft.project_files import MAX_FILE_BYTES, MAX_FILES, usable_files
from optimizer.commands.draft.project_prompt import read_projects
from optimizer.commands.draft.projects import MAX_FRUITLESS_CALLS, draft_projects
from optimizer.errors import CheckFailed, LimitReached
from optimizer.measure.progress import Progress
from optimizer.workspace.missing_files import missing_file_warnings
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.support.workspaces import (
    DESCRIPTION,
    SECRET,
    configure,
    make_workspace,
    numbered_tasks,
    write,
)

TUNING = {"Draw cart.py.": True, "Sort bills.csv.": False, "Why do kettles hum?": False}
HELD_OUT = {f"Draw {SECRET}.svg.": True}


def opened(root):
    return Workspace(Snapshot.take(root))


def drafted(root, ask):
    return draft_projects(opened(root), ask, Progress(), 2)


def requests_in(prompt):
    return json.loads(re.search(r"_projects>(.*)</requests", prompt.user, re.DOTALL)[1])


def faithful(prompt):
    items = [
        {"n": request["n"], "files": dict.fromkeys(request.get("names", ()), "Real.\n")}
        for request in requests_in(prompt)
    ]
    return f"Here they are {{as asked}}:\n```json\n{json.dumps(items, indent=1)}\n```\nEnjoy!"


def recording(prompts, answer=faithful):
    def ask(prompt):
        prompts.append(prompt)
        return answer(prompt)

    return ask


def test_both_polarities_get_projects_blind_and_nothing_is_asked_twice(tmp_path):
    root = make_workspace(tmp_path, TUNING, HELD_OUT)
    configure(root, goal=f"{DESCRIPTION} Claude draws.")
    prompts = []

    result = drafted(root, recording(prompts))

    assert (result.written, result.missing, result.problem) == (3, 0, "")
    assert (root / "frozen/fixtures/s1/cart.py").read_text() == "Real.\n"
    assert (root / "frozen/fixtures/s2/bills.csv").is_file()
    assert (root / f"reserve/fixtures/r1/{SECRET}.svg").is_file()
    assert opened(root).tasks["s3"].fixture == "empty"
    assert missing_file_warnings(opened(root)) == []
    sent = [prompt.system + prompt.user for prompt in prompts]
    assert sorted((SECRET in text, "kettles" in text) for text in sent) == [
        (False, True),
        (True, False),
    ]
    assert not re.search(f"{DESCRIPTION}|positive|negative|s1", "".join(sent))
    assert drafted(root, recording(prompts)).written == 0
    assert len(prompts) == 2


def test_a_bad_item_costs_no_other():
    reply = (
        'Sure! {"n": 1, "files": null} {"n": null, "files": {}} null\n'
        '{"n": 2, "files": {"a.py": "x = "broken""}}\n'
        '{"n": "3", "files": {"a.py": "two\nlines", "b.py": null}, "staged": ["a.py", "c", {}]}\n'
        '{"n": 4, "files": {"../a.py": ""}} {"n": 5, "files": {}} {"n": 6, "files": {"a.py": "cu'
    )
    projects = read_projects(reply)
    assert {n: list(project.files) for n, project in projects.items()} == {3: ["a.py"], 5: []}
    assert projects[3].staged == ("a.py",)


def test_a_task_that_draws_a_refusal_is_the_only_one_left_out(tmp_path):
    root = make_workspace(tmp_path, TUNING, HELD_OUT)

    def touchy(prompt):
        return "I can't help with that." if "bills" in prompt.user else faithful(prompt)

    result = drafted(root, touchy)
    assert (result.written, result.missing) == (2, 1)
    assert "no usable project" in result.problem


def test_what_was_drafted_before_a_limit_is_kept(tmp_path):
    root = make_workspace(tmp_path, TUNING, HELD_OUT)
    prompts = []

    def once(prompt):
        if len(prompts) > 1:
            raise LimitReached("usd")
        return faithful(prompt)

    result = draft_projects(opened(root), recording(prompts, once), Progress(), 1)
    assert (result.written, result.missing, result.problem) == (2, 1, "the dollar limit is reached")
    assert drafted(root, faithful).written == 1


def test_a_failing_model_is_given_up_on_and_never_quoted(tmp_path):
    root = make_workspace(tmp_path, numbered_tasks("run", 15, 15), HELD_OUT)
    prompts = []

    def failing(prompt):
        raise Fault("broken", "API error", prompt.user)

    result = draft_projects(opened(root), recording(prompts, failing), Progress(), 1)
    assert (result.missing, result.problem) == (31, "API error")
    assert len(prompts) == MAX_FRUITLESS_CALLS


@pytest.mark.parametrize(
    "path",
    [
        *("/a.py", "../a.py", "b/../../a.py", "C:/a.py", "b\\a.py", "~/a.py", "", "b//a", "a\0"),
        *(".git/config", "b/.GIT/x", ".git./x", ".gitattributes", "nul.txt", "a" * 300, "\ud800"),
        *("CLAUDE.md", "b/claude.md", "AGENTS.md", ".claude/settings.json", ".mcp.json"),
        *("src/CART.py", "SRC/other.py", "src", "src/cart.py/inner"),
    ],
)
def test_a_path_that_leaves_steers_or_clashes_is_left_out(path):
    assert list(usable_files({"./src/cart.py": "", path: "text"})) == ["src/cart.py"]


def test_a_project_is_limited_in_count_and_size():
    offered = {"big": "x" * (MAX_FILE_BYTES + 1)} | {f"схема {n}.sh": "ls" for n in range(20)}
    files = usable_files(offered)
    assert len(files) == MAX_FILES
    assert "big" not in files


def test_a_persons_fixture_of_the_same_name_is_left_alone(tmp_path):
    root = make_workspace(tmp_path, TUNING, HELD_OUT)
    mine = write(root / "frozen/fixtures/s1/mine.txt", "Mine.")
    drafted(root, faithful)
    assert mine.read_text() == "Mine."
    assert list(opened(root).fixtures["s1"].files) == ["cart.py"]


def stand_in(prompt):
    request = ApiRequest({"messages": [{"role": "user", "content": prompt.user}]})
    return StandIn()(request).content[0]["text"]


def test_the_stand_ins_projects_stop_a_paid_run_until_a_model_replaces_them(tmp_path):
    root = make_workspace(tmp_path, TUNING, HELD_OUT)
    drafted(root, stand_in)

    assert sorted(stand_in_projects(opened(root))) == ["r1", "s1", "s2"]
    assert opened(root).tasks["s3"].fixture is None
    with pytest.raises(CheckFailed, match="3 projects"):
        refuse_stand_in_drafts(opened(root), rehearsal=False)

    drafted(root, faithful)
    assert stand_in_projects(opened(root)) == []
    assert list(opened(root).fixtures["s1"].files) == ["cart.py"]
