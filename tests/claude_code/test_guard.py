"""The plugin's policy, in this process. test_conversations.py holds it to the real binary."""

import importlib
import itertools
import json
import shlex
import sys
from decimal import Decimal
from types import SimpleNamespace

import pytest

from optimizer.claude.access import Access
from tests.support import ROOT, wordopt
from tests.support.layouts import lay_out

SCRIPTS = ROOT / "claude-code/scripts"


@pytest.fixture
def plugin(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    names = [script.stem for script in SCRIPTS.glob("*.py")]
    yield SimpleNamespace(**{name: importlib.import_module(name) for name in names})
    for name in names:
        del sys.modules[name]


@pytest.fixture
def allowance(plugin, tmp_path):
    stated = plugin.allowance.Allowance(tmp_path / "data/limits/chat.json")
    stated.hear("Tune it tonight, for $40.")
    return stated


@pytest.fixture
def decide(plugin, allowance, tmp_path, monkeypatch):
    monkeypatch.setenv("WORDOPT_API_KEY", "dummy")
    names = ["wordopt.yaml", "reserve/a.yaml", "runs/sealed/a.jsonl", "scenarios/b.yaml"]
    files = [*(f"ws/{name}" for name in names), "shop/reserve/table.py"]
    lay_out(tmp_path, dict.fromkeys(files, "text"), {"link": "ws/reserve"})

    def decided(given):
        given = {"command": given} if isinstance(given, str) else given
        return plugin.guard.decide({"tool_input": given, "cwd": str(tmp_path)}, allowance)

    return decided


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("/wordopt:night ../night2 $40 until 07:00", ["40"]),
        ("/wordopt:night 40", ["40"]),
        (" 12.50\n", ["12.5"]),
        ("$5 for the survey, and 35 dollars tonight. Yes, $5.", ["5", "35"]),
        ("at most $1,000.50", ["1000.5"]),
        ("höchstens 7,50 USD", ["7.5"]),
        ("最多40美元", ["40"]),
        ("run wordopt tune --usd 40 --hours 8", ["40"]),
        ("from 07:00 $3", ["3"]),
        ("Tune my 200 skills for 8 hours, whatever it takes", []),
    ],
)
def test_only_dollars_count_as_a_limit(plugin, text, amounts):
    assert plugin.allowance.amounts_in(text) == list(map(Decimal, amounts))


def test_a_limit_is_used_up_and_a_later_one_replaces_it(allowance):
    assert [allowance.take(Decimal(usd)) for usd in (5, 36, 35, 1)] == [True, False, True, False]
    allowance.hear("Go on.")
    assert not allowance.take(Decimal(1))
    allowance.hear("$100")
    allowance.hear("No, make it $10.")
    assert allowance.left() == [10]


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ("wordopt tune --usd 41", "over the $40"),
        ("wordopt -C ws tune --resume --usd=80", "over the $40"),
        ("wordopt tune --usd 5 --usd=500", "one `--usd N`"),
        ("wordopt tune --usd 1e3", "one `--usd N`"),
        ("wordopt tune --usd $LIMIT", "one `--usd N`"),
        ("wordopt tune --resume", "one `--usd N`"),
        ("wordopt survey --plugin . --cells 900", "one `--usd N`"),
        ("wordopt init ws --plugin . --draft", "one `--usd N`"),
        ("wordopt tune --usd 5 --on-finish 'wordopt tune --usd 99'", "beyond the limit"),
        ("wordopt tune --usd 40; wordopt tune --usd 40", "on its own"),
        ("cd ws\nnohup .venv/bin/wordopt tune --usd 40 &", "on its own"),
        ("ANTHROPIC_API_KEY=found wordopt test --usd 1", "on its own"),
        ("bash -lc 'python3 -m optimizer grid --usd 1'", "on its own"),
        ("unset WORDOPT_NO_SPEND; ./night.sh", "Leave it"),
        (f"python3 {SCRIPTS}/start.py limit.json KEY wordopt tune --usd 1", "user is asked"),
        ("cd ws && head -3 res*/*.yaml", "held-out"),
        ("git show HEAD:ws/reserve/a.yaml", "held-out"),
        ("head -3 < ws/reserve/a.yaml", "held-out"),
        ("grep -rn picture", "held-out"),
        ("grep -r --exclude-dir=reserve picture ws", "held-out"),
        ("rg picture ws", "held-out"),
        ({"file_path": "ws/runs/sealed/a.jsonl"}, "held-out"),
        ({"file_path": "link/a.yaml"}, "held-out"),
        ({"pattern": "picture", "output_mode": "content"}, "held-out"),
    ],
)
def test_what_is_refused(decide, given, reason):
    decision = decide(given)
    assert decision["permissionDecision"] == "deny"
    assert reason in decision["permissionDecisionReason"]


@pytest.mark.parametrize(
    "given",
    [
        "wordopt survey --plugin . --json | head",
        "wordopt -C ws tune --plan --usd 900",
        "wordopt tune --rehearse --cells 40",
        "wordopt tune --help",
        "wordopt -C test status && wordopt promote",
        "git commit -m 'wordopt tune --usd 900'",
        "cat > README.md <<'END'\nwordopt tune --usd 900\nEND",
        "echo it's unclosed",
        "cat shop/reserve/table.py ws/scenarios/*; ls ws/reserve",
        "grep -r reserve ws/scenarios",
        "grep -r --exclude-dir=reserve --exclude-dir=sealed picture .",
        "cd ws; rg -g '!reserve' reserve",
        "git status | rg modified",
        "cat " + "x" * 5000,
        "",
        {"file_path": "shop/reserve/table.py"},
    ],
    ids=lambda given: str(given)[:40],
)
def test_other_work_is_left_alone(decide, given):
    assert decide(given) is None


@pytest.mark.parametrize("command", ["cd ws && wordopt promote --approve --pr", "wordopt lock"])
def test_decisions_go_to_the_user(decide, command):
    decision = decide(command)
    assert decision["permissionDecision"] == "ask" and "updatedInput" not in decision


def test_what_runs_is_what_was_checked(decide):
    decision = decide("wordopt -C 'my работа; 2' tune --usd 40 --until 07:00 2>&1")
    words = shlex.split(decision["updatedInput"]["command"])
    assert words[5:] == ["wordopt", "-C", "my работа; 2", "tune", "--usd", "40", "--until", "07:00"]
    assert "$40 on `tune`, paid by WORDOPT_API_KEY" in decision["permissionDecisionReason"]


def test_without_a_credential_the_user_is_told_what_to_set(decide, monkeypatch):
    monkeypatch.delenv("WORDOPT_API_KEY")
    assert "export WORDOPT_API_KEY" in decide("wordopt tune --usd 5")["permissionDecisionReason"]


def test_the_credential_that_is_named_is_the_one_that_wordopt_uses(plugin, monkeypatch):
    own = plugin.allowance.OWN_CREDENTIALS
    names = [*own, *plugin.allowance.CREDENTIALS, "CLAUDE_CODE_USE_VERTEX"]
    for pair in itertools.combinations(names, 2):
        environ = {name: f"value of {name}" for name in pair}
        with monkeypatch.context() as patch:
            patch.setattr("os.environ", environ)
            named = plugin.allowance.payer(environ)
            access = Access.from_environment(plugin.start._environment(named))
        assert access.env[access.credential] == environ[named]


@pytest.mark.parametrize(
    ("program", "variables", "reason"),
    [
        ("no/wordopt", {}, "uv tool install"),
        ("true", {"SANDBOX_RUNTIME": "1"}, "sandbox"),
        ("true", {"CLAUDE_CODE_USE_VERTEX": "1"}, "CLAUDE_CODE_USE_VERTEX would pay"),
    ],
)
def test_what_cannot_start_uses_none_of_the_limit(
    plugin, allowance, monkeypatch, program, variables, reason
):
    for name, value in {"WORDOPT_API_KEY": "dummy", **variables}.items():
        monkeypatch.setenv(name, value)
    arguments = [str(allowance.file), "WORDOPT_API_KEY", program, "tune", "--usd", "40"]
    monkeypatch.setattr(sys, "argv", ["start.py", *arguments])
    with pytest.raises(SystemExit, match=reason):
        plugin.start.main()
    assert json.loads(allowance.file.read_text()) == ["40"]


def test_wordopt_itself_spends_nothing_in_the_conversations_shell(workspace, model):
    env, requests = model()
    env["WORDOPT_NO_SPEND"] = "1"
    for verb in ("tune", "grid", "draft"):
        assert "WORDOPT_NO_SPEND" in wordopt(workspace, verb, "--usd", 5, env=env, code=3).err
    wordopt(workspace, "tune", "--plan", "--usd", 5, env=env)
    wordopt(workspace, "grid", "--rehearse", "--cells", 2, env=env)
    assert not requests
