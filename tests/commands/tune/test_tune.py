import json

from optimizer.claude.loopback.server import Reply, say
from tests.support import (
    DESCRIPTION,
    GOOD,
    KEY,
    SECRET,
    git,
    obedient,
    proposer,
    subscribing,
    wordopt,
    write,
)


def test_the_demo_improves_a_wording_and_turns_down_a_copied_task(demo):
    out, err = (demo.with_suffix(suffix).read_text() for suffix in (".out", ".err"))
    status = wordopt(demo, "status", "--json").json
    assert status["verdict"] == "confirmed"
    assert "Use it to " in status["wording"]["description"]
    assert "REHEARSAL" in out
    assert f"The full report: {demo}/runs/report.html" in out
    assert (demo / "runs/report.html").exists()
    assert out.splitlines()[-1].startswith("Next: wordopt -C")
    assert err.count("turned down") == 1 and "copied a tuning task" in err
    assert "copies the phrase" in (demo / "runs" / status["run"] / "rejected.txt").read_text()
    candidates = wordopt(demo, "log", "--json").json["candidates"]
    assert {each["proposer"] for each in candidates} == {"baseline", "dspy", "optuna"}
    assert git(demo, "status", "--porcelain") == ""
    assert "did you mean" in wordopt(demo, "demo", "--example", "changelg", code=2).err


def test_a_paid_run_confirms_a_true_gain_and_shows_held_out_tasks_to_no_one_else(workspace, model):
    env, requests = model()
    head = git(workspace, "rev-parse", "HEAD")
    done = wordopt(workspace, "tune", "--cells", "70", "--json", env=env, real=True)
    result = done.json
    assert result["verdict"] == "confirmed"
    assert result["gain"] == 0.5
    assert result["confidence"] == 1 - 0.5**7
    assert "picture" in result["wording"]["description"]
    assert result["winner"]
    assert not result["rehearsal"]
    assert 0 < result["cells"] <= 70
    assert result["cost_usd"] > 0
    assert result["stopped"] == "converged"
    assert "Canary run" in done.err
    assert "Paying with ANTHROPIC_API_KEY" in done.err

    assert git(workspace, "status", "--porcelain") == ""
    assert git(workspace, "rev-parse", "HEAD") == head
    run = result["run"]
    assert git(workspace, "rev-parse", f"wordopt/{run}") == git(
        workspace, "rev-parse", f"refs/wordopt/{run}/{result['winner']}"
    )
    candidates = {c["id"]: c for c in wordopt(workspace, "log", "--json").json["candidates"]}
    for candidate in list(candidates.values())[1:]:
        commit = git(workspace, "rev-parse", f"refs/wordopt/{run}/{candidate['id']}")
        assert (
            git(workspace, "rev-parse", f"{commit}^") == candidates[candidate["parent"]]["commit"]
        )
        assert all(
            name.startswith("surfaces/")
            for name in git(workspace, "diff", "--name-only", f"{commit}^", commit).split()
        )
        trailers = git(workspace, "log", "-1", "--format=%(trailers:keyonly)", commit).split()
        assert trailers[:4] == ["Proposer", "Score", "Cells", "Verdict"]

    shown = [SECRET in json.dumps(request.body) for request in requests]
    assert all(shown[shown.index(True) : -2]), "only the critic comes after the held-out test"
    assert not any(shown[-2:]), "only the critic comes after the held-out test"
    assert all(r.is_agent for r, seen in zip(requests, shown, strict=True) if seen)
    assert any(not request.is_agent for request in requests)
    everything = git(workspace, "log", "-p", "--all", "--not", "main") + done.out + done.err
    assert SECRET not in everything
    assert KEY not in everything
    for path in workspace.rglob("*"):
        if path.is_file() and not {"reserve", "sealed"} & set(path.parts):
            assert SECRET.encode() not in path.read_bytes(), path

    asked = len(requests)
    again = wordopt(workspace, "confirm", "--json", env=env).json
    assert again["verdict"] == "confirmed"
    assert again["opening"] == 1
    assert len(requests) == asked


def test_with_no_credential_it_exits_3_and_says_how_to_get_one(workspace):
    for verb in ("tune", "grid"):
        result = wordopt(workspace, verb, "--json", code=3)
        assert "claude setup-token" in result.err
        assert "ANTHROPIC_API_KEY" in result.json["error"]


def test_nothing_is_spent_without_a_limit_that_means_something(workspace, model):
    env, requests = model()
    assert "without a limit" in wordopt(workspace, "tune", env=env, code=2).err
    assert "too small to learn" in wordopt(workspace, "tune", "--cells", "3", env=env, code=2).err
    plan = wordopt(
        workspace, "tune", "--plan", "--cells", "100", "--reps", "3", "--json", env=env
    ).json
    assert plan["reps"] == 2
    assert plan["confirm_cells"] == 48
    assert plan["search_cells"] == 52
    assert 0.2 < plan["smallest_gain"] < 1
    assert requests == []


def test_a_subscription_proposes_through_claude_and_survives_malformed_replies(workspace, model):
    replies = iter(
        [
            "I would rather not.",
            '{"edits": [{"text": "Hello there.", "surface": "nowhere"}]}',
        ]
    )

    def messy(request):
        reply = next(replies, None) if "[[ ## failures ## ]]" in request.turns[-1] else None
        return Reply([say(reply)]) if reply else obedient(request)

    env, requests = model(messy)
    flags = "--cells", "60", "--no-confirm", "-j", "1", "--json"
    done = wordopt(workspace, "tune", *flags, env=subscribing(env), real=True)
    assert "malformed" in done.err
    assert done.json["verdict"] is None
    assert done.json["candidates"] > 0
    assert all("cc_version" in request.system for request in requests)


def test_the_lint_s_reason_goes_back_to_a_proposer_command_and_own_wording_races(
    workspace, model, tmp_path
):
    env, _ = model()
    command = proposer(tmp_path, "API Error: 529 overloaded", GOOD)
    mine = write(tmp_path / "description.md", f"{DESCRIPTION} Mine.\r\n")
    flags = "--cells", "40", "--no-confirm", "-j", "1", "--json"
    result = wordopt(workspace, "tune", *flags, "--proposer-cmd", command, "--try", mine, env=env)
    assert result.json["wording"]["description"] == GOOD
    first, second, *_ = map(json.loads, (tmp_path / "proposer.log").read_text().splitlines())
    assert first["failures"][0]["cause"] == "did not act"
    assert "error message" in second["rejected"][0]
    candidates = wordopt(workspace, "log", "--json").json["candidates"]
    assert [c["proposer"] for c in candidates] == ["baseline", "user", "command"]
    assert candidates[1]["cells"] >= 4


def test_it_stops_early_when_the_baseline_has_no_room(workspace, model):
    write(
        workspace / "plugin/skills/draw/SKILL.md",
        f"---\nname: draw\ndescription: {GOOD}\n---\n\nDraw it.\n",
    )
    result = wordopt(workspace, "tune", "--cells", "200", "--json", env=model()[0]).json
    assert result["stopped"] == "converged"
    assert result["cells"] == 4
    assert result["winner"] is None
    assert "no room" in result["reason"]
    assert result["confirmation"]["opening"] == 0


def test_a_rehearsal_with_no_limit_always_reaches_its_verdict(workspace, monkeypatch, tmp_path):
    monkeypatch.setattr("optimizer.measure.sizes.Sizes.confirmation", lambda *_: 0)
    monkeypatch.setattr("optimizer.measure.bench.Bench.hold_back", lambda *_: None)
    monkeypatch.setattr("optimizer.commands.tune.tuning_run.REHEARSED_SEARCH_CELLS", 16)
    command = proposer(tmp_path, "Draws a picture of a bird, a boat or the dusk.")
    result = wordopt(workspace, "tune", "--rehearse", "--proposer-cmd", command, "--json").json
    assert result["confirmation"]["opening"] == 1 and result["cells"] > 16
