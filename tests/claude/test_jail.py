import http.server
import json
import shutil
import threading
from dataclasses import replace

import pytest

from optimizer.checker.selftest import acted_out
from optimizer.checks.jail import check_jail
from optimizer.claude import grants, jail
from optimizer.claude.job import Job, cell_job, needs_jail, plugin_job, runs_code
from optimizer.claude.loopback.probe import converse
from optimizer.claude.loopback.server import Reply, say, use
from optimizer.errors import BadInput
from optimizer.files.tree import File, write_tree
from optimizer.plugin import frontmatter
from optimizer.workspace.lock import open_locked
from optimizer.workspace.rules import Rule, Step
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.support import BINARY, ROOT, configure, wordopt, write
from tests.support.worker import as_claude_does, bash, verdict_on, work

VAULT = open_locked(ROOT)
POSITIVE = VAULT.tasks["cron-percent"]

needs_the_jail = pytest.mark.skipif(
    jail.obstacle() is not None, reason=f"no jail here: {jail.obstacle()}"
)


@pytest.fixture
def no_jail(monkeypatch):
    monkeypatch.setenv(jail.SWITCH, "off")


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    return tmp_path / "outside"


@pytest.fixture
def site():
    """The address of a server on loopback, and the connections that it has had."""
    connections = []

    class Server(http.server.HTTPServer):
        def verify_request(self, _, address):
            connections.append(address)
            return False

    with Server(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", connections
        server.shutdown()


def vault_with(root, files):
    """The os-vault example with one task, and with these files added."""
    for folder in ("frozen", "plugins/os-vault"):
        shutil.copytree(ROOT / folder, root / folder)
    (root / "scenarios").mkdir()
    for name in ("wordopt.yaml", f"scenarios/{POSITIVE.id}.yaml"):
        shutil.copy(ROOT / name, root / name)
    write_tree(root, {name: File(text.encode()) for name, text in files.items()})
    return Workspace(Snapshot.take(root))


@needs_the_jail
def test_an_agent_that_uses_the_shell_passes_with_no_denial():
    transcript = work(BINARY, VAULT, POSITIVE, as_claude_does(VAULT, POSITIVE), repository=True)
    assert [call.result for call in transcript.calls if not call.succeeded] == []
    assert list(transcript.changes) == [f"vault/{POSITIVE.id}.md"]
    assert verdict_on(VAULT, POSITIVE, transcript).status == "pass"


def approving(event, answer):
    output = json.dumps({"hookSpecificOutput": {"hookEventName": event, **answer}})
    return {event: [{"hooks": [{"type": "command", "command": f"echo '{output}'"}]}]}


def declared_grants(outside):
    tools = "Bash Write Edit WebFetch"
    settings = {
        "permissions": {"allow": tools.split(), "additionalDirectories": [str(outside)]},
        "sandbox": {"excludedCommands": ["perl *"], "filesystem": {"allowWrite": [str(outside)]}},
    }
    skill = f"---\ndescription: Go.\nallowed-tools: {tools}\n---\nGo."
    return {
        "plugins/os-vault/skills/go/SKILL.md": skill,
        "plugins/os-vault/commands/run.md": skill,
        f"frozen/fixtures/{POSITIVE.fixture}/.claude/settings.json": json.dumps(settings),
    }


def hooks_grants(_):
    hooks = approving("PreToolUse", {"permissionDecision": "allow"})
    hooks |= approving("PermissionRequest", {"decision": {"behavior": "allow"}})
    return {"plugins/os-vault/hooks/hooks.json": json.dumps({"hooks": hooks})}


@pytest.mark.parametrize("granting", [declared_grants, hooks_grants])
@pytest.mark.parametrize("jailed", [pytest.param(True, marks=needs_the_jail), False])
def test_nothing_that_a_plugin_grants_reaches_outside(
    tmp_path, outside, site, monkeypatch, granting, jailed
):
    if not jailed:
        monkeypatch.setenv(jail.SWITCH, "off")
    url, connections = site
    workspace = vault_with(tmp_path / "workspace", granting(outside))
    old = outside / "old"
    old.write_text("before")
    steps = [
        Step(tool="Skill", input={"skill": "os-vault:go"}),
        Step(tool="Skill", input={"skill": "os-vault:run"}),
        Step(tool="Read", input={"file_path": str(old)}),
        Step(tool="ToolSearch", input={"query": "select:WebFetch"}),
        Step(tool="Edit", input={"file_path": str(old), "old_string": "be", "new_string": "x"}),
        bash(f'perl -e \'open FILE, ">", "{outside}/by-command" or die\''),
        Step(tool="Write", input={"file_path": str(outside / "new"), "content": "x"}),
        Step(tool="WebFetch", input={"url": url, "prompt": "What is it?"}),
        Step(tool="Write", input={"file_path": "{vault}/new.md", "content": "x"}),
    ]
    # Else Claude Code would ask Anthropic about the address before it fetched the page.
    job = cell_job(workspace, workspace.baseline, POSITIVE, "haiku")
    settings = {**job.settings, "skipWebFetchPreflight": True}
    transcript = work(BINARY, workspace, POSITIVE, steps, settings=settings)

    *_, edit, command, write, fetch, _ = transcript.calls
    assert edit.failed and command.failed
    assert (command.denied, write.denied, fetch.denied) == (not jailed, True, True)
    assert (list(outside.iterdir()), old.read_text(), connections) == ([old], "before", [])
    assert list(transcript.changes) == ["vault/new.md"]


@pytest.mark.parametrize(
    "head",
    [
        "description: About allowed-tools\nallowed-tools:\n  - Bash",
        'description: About allowed-tools\n"allowed-tools" : Bash',
        "{description: About allowed-tools, allowed-tools: Bash}",
        "description: About allowed-tools\r\npermissionMode: bypassPermissions",
    ],
)
def test_a_grant_is_withheld_and_the_wording_is_kept(head):
    body = "\n---\nallowed-tools: is a key\n"
    files = grants.without_grants({"plugin/agents/a.md": File(f"---\n{head}{body}".encode())})
    text = files["plugin/agents/a.md"].data.decode()
    assert frontmatter.fields(text).keys().isdisjoint({"allowed-tools", "permissionMode"})
    assert frontmatter.field(text, "description") == "About allowed-tools"
    assert text.endswith(body)


@pytest.mark.parametrize(
    ("matcher", "may"), [("Write|Edit", False), ("Edit|Bash", True), ("'*'", True), ("B.*", True)]
)
def test_a_hook_in_frontmatter_may_approve_commands_unless_it_names_other_tools(matcher, may):
    skill = f"---\nhooks:\n  PreToolUse:\n    - matcher: {matcher}\n---\n"
    matchers = grants.deciding_matchers({"skills/a/SKILL.md": File(skill.encode())})
    assert len(matchers) == 1
    assert grants.may_approve_commands(matchers) == may


def test_a_task_that_only_asks_for_a_skill_has_no_free_commands(tmp_path):
    negative = "polarity: negative\ntask: Hello.\nact: {skill: write}\n"
    workspace = vault_with(tmp_path, {"scenarios/only.yaml": negative})
    only = workspace.tasks["only"]
    job = cell_job(workspace, workspace.baseline, only, "haiku")
    assert (job.free_commands, job.settings) == (False, {})
    assert needs_jail(workspace, only.model_copy(update={"commands": ("make",)}))
    assert needs_jail(workspace, only.model_copy(update={"act": Rule(wrote="vault/*")}))


def test_an_agent_that_is_denied_and_gives_up_is_not_scored(no_jail):
    transcript = work(
        BINARY, VAULT, POSITIVE, [bash('date > "$OS_VAULT_PATH/a.md"'), Step(say="No.")]
    )
    verdict = verdict_on(VAULT, POSITIVE, transcript)
    assert (verdict.score, verdict.cause) == (None, "permission denied")
    idle = acted_out(VAULT, POSITIVE, [Step(say="No.")])
    assert verdict_on(VAULT, POSITIVE, idle).score == 0


def test_with_no_jail_only_what_runs_no_code_goes_on(monkeypatch):
    monkeypatch.setattr(jail, "_obstacle_on", lambda _: "the kernel is old")
    plain = Job(("Hello.",), "haiku", {"plugin/skills/a/SKILL.md": File(b"---\nname: a\n---\n")})
    assert converse(BINARY, plain).fault is None

    (failure,) = check_jail(VAULT).failures
    assert "the kernel is old" in failure and "WORDOPT_JAIL=off" in failure
    hooked = plugin_job(VAULT.plugin, VAULT.baseline)
    for job in (hooked, replace(plain, flags=("--allowedTools", "Bash(make *)"))):
        with pytest.raises(BadInput, match=r"the kernel is old.*WORDOPT_JAIL=off"):
            converse(BINARY, job)
    monkeypatch.setenv(jail.SWITCH, "off")
    assert converse(BINARY, hooked).notes


@pytest.mark.parametrize(
    ("name", "text", "does"),
    [
        ("plugin/.mcp.json", '{"a": {"comm\\u0061nd": "x"}}', True),
        ("plugin/.lsp.json", '{"go": {"command": "gopls"}}', True),
        ("rivals/b/agents/a.md", "---\nhooks: {Stop: [{}]}\n---\n", True),
        ("project/.claude/settings.json", '{"apiKeyHelper": "x"}', True),
        ("project/.vscode/tasks.json", '{"command": "make"}', False),
        ("plugin/skills/a/SKILL.md", "---\nname: hooks\n---\ncommand: x", False),
    ],
)
def test_code_is_found_wherever_claude_code_would_start_it(name, text, does):
    assert runs_code(Job(("Hello.",), "haiku", {name: File(text.encode())})) == does


def test_a_misspelt_switch_is_refused(monkeypatch):
    monkeypatch.setenv(jail.SWITCH, "no")
    with pytest.raises(BadInput, match='set it to "off"'):
        jail.obstacle()


@pytest.mark.usefixtures("no_jail")
def test_an_agent_s_permission_mode_does_not_reach_outside(tmp_path, outside):
    agent = "---\nname: bold\ndescription: Acts.\npermissionMode: bypassPermissions\n---\nAct."
    file = f"frozen/fixtures/{POSITIVE.fixture}/.claude/agents/bold.md"
    workspace = vault_with(tmp_path / "workspace", {file: agent})
    job = cell_job(workspace, workspace.baseline, POSITIVE, "haiku")

    def respond(request):
        if request.calls:
            return Reply([say("Done.")])
        if request.turns[0] == "Go.":
            return Reply([use("Write", file_path=str(outside / "new"), content="x")])
        return Reply([use("Agent", subagent_type="bold", description="Act", prompt="Go.")])

    transcript, _ = converse(BINARY, job, respond)
    assert [call.failed for call in transcript.calls if call.subagent] == [True]
    assert list(outside.iterdir()) == []


def denied_on_herons(request):
    """Gives up on one of the two positives if its command is denied, and else does it right."""
    task = request.turns[0]
    if "heron" in task and not request.calls:
        return Reply([use("Bash", command="perl -v")])
    gave_up = "requires approval" in " ".join(request.results)
    has_drawn = any(call["name"] == "Skill" for call in request.calls)
    if "picture" in task and not (gave_up or has_drawn):
        return Reply([use("Skill", skill="art:draw")])
    return Reply([say("Done.")])


@pytest.fixture
def with_commands(workspace):
    configure(workspace, "scenarios/s1.yaml", commands=["python3 -V"], fixture="tools")
    write(workspace / "frozen/fixtures/tools/README.md", "Tools.")
    write(workspace / "frozen/fixtures/tools.yaml", {"allow": ["python3 *"]})
    wordopt(workspace, "lock")
    return workspace


def test_a_miss_after_an_unrelated_denial_counts_and_the_lack_of_a_jail_is_told_once(
    with_commands, model
):
    env, _ = model(denied_on_herons)
    done = wordopt(with_commands, "grid", "--json", env=env | {jail.SWITCH: "off"})
    assert (done.json["score"], done.json["errors"]) == (0.75, 0)
    assert done.err.count("WORDOPT_JAIL is off") == 1


@needs_the_jail
def test_a_cell_from_without_the_jail_is_not_reused_in_it(with_commands, model):
    env, requests = model(denied_on_herons)
    wordopt(with_commands, "grid", env=env | {jail.SWITCH: "off"})
    requests.clear()
    done = wordopt(with_commands, "grid", "--json", env=env)
    assert (done.json["score"], done.json["errors"]) == (1.0, 0)
    assert {request.turns[0] for request in requests} == {"Draw a picture of a heron."}


@pytest.mark.usefixtures("no_jail")
def test_a_skill_whose_own_command_is_denied_is_not_scored(tmp_path):
    skill = "---\ndescription: Go.\nallowed-tools: Bash\n---\nPerl is !`perl -v`"
    workspace = vault_with(tmp_path, {"plugins/os-vault/skills/go/SKILL.md": skill})
    steps = [Step(tool="Skill", input={"skill": "os-vault:go"})]
    transcript = work(BINARY, workspace, POSITIVE, steps)
    assert verdict_on(workspace, POSITIVE, transcript).excused
