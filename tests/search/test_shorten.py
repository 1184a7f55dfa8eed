"""`tune --shorten`, and the room that an ordinary search has in the listing."""

import json
import random
from unittest import mock

import pytest

from optimizer.claude.listing_room import ListingFit
from optimizer.claude.loopback.server import Reply, say, use
from optimizer.claude.stand_in.answers import answer
from optimizer.plugin.surfaces.lint import lint_shorter
from optimizer.report.sentences.listing import still_overflowing
from optimizer.search.room import Room
from optimizer.workspace.lock import open_locked
from tests.support import GOOD, git, proposer, wordopt, write

SUBJECTS = ("boats", "herons", "kettles")
PADDING = " It takes the greatest care over every one of the many details." * 6


def described(subject):
    return f"Draws sketches of {subject}.{PADDING} Also paints {subject} in oils."


def gallery(root, **config):
    """Three skills with long descriptions. The second has a task that needs its last sentence."""
    write(root / "plugin/.claude-plugin/plugin.json", {"name": "art"})
    surfaces = {}
    for subject in SUBJECTS:
        file = f"skills/{subject}/SKILL.md"
        write(root / "plugin" / file, f"---\ndescription: {described(subject)}\n---\nDraw.\n")
        surfaces[subject] = {"kind": "description", "file": file}
        wanted = "oils" if subject == "herons" else "sketches"
        task = {"polarity": "positive", "task": f"{subject} {wanted}", "expect_skill": subject}
        write(root / f"scenarios/{subject}.yaml", task)
    write(root / "scenarios/no.yaml", {"polarity": "negative", "task": "invoices overdue"})
    held_out = {"polarity": "positive", "task": "Quillfeather armada", "expect_skill": "boats"}
    write(root / "reserve/yes.yaml", held_out)
    write(root / "reserve/not.yaml", {"polarity": "negative", "task": "Quillfeather accounts"})
    settings = {"plugin": "plugin", "models": ["haiku"], "reps": 1, "surfaces": surfaces}
    write(root / "wordopt.yaml", settings | config)
    write(root / "frozen/checker.yaml", {"act": {"skill": list(SUBJECTS)}})
    wordopt(root, "lock")
    git(root, "init", "--initial-branch=main")
    git(root, "add", "--all")
    git(root, "commit", "--message", "Start")
    return root


def literal(writer=None):
    """Calls the skill whose description has every word of the task. The stand-in proposes."""

    def respond(request):
        if not request.is_agent:
            return Reply([say(writer(request) if writer else answer(request, random.Random(0)))])
        for name, text in request.skills.items():
            if not request.calls and all(word in text for word in request.turns[0].split()):
                return Reply([use("Skill", skill=name)])
        return Reply([say("Done.")])

    return respond


def never_oils(request):
    prompt = request.turns[-1]
    tail = " Quickly." if "too_short" in prompt else ""
    edits = [{"text": f"Draws sketches of {each}.{tail}", "surface": each} for each in SUBJECTS]
    return json.dumps({"edits": edits})


def shorten(root, env, *flags, **how):
    flags = flags or ("--cells", "100")
    return wordopt(root, "tune", "--shorten", "--no-confirm", "--json", *flags, env=env, **how)


def test_a_skill_that_loses_its_task_gets_a_longer_try_and_is_then_left_alone(tmp_path, model):
    def terse_at_first(request):
        if "too_short" not in request.turns[-1]:
            return never_oils(request)
        return answer(request, random.Random(0))

    root = gallery(tmp_path / "w")
    wording = shorten(root, model(literal(terse_at_first))[0]).json["wording"]
    assert wording["boats"] == "Draws sketches of boats."
    assert "oils" in wording["herons"] and len(wording["herons"]) <= len(described("herons")) * 0.6


@pytest.mark.parametrize("first_limit", ["100", "3"])
def test_a_skill_that_loses_again_keeps_its_old_text_however_the_run_was_cut(
    tmp_path, model, first_limit
):
    root = gallery(tmp_path / "w")
    env, requests = model(literal(never_oils))
    with mock.patch("optimizer.commands.tune.tuning_run.require_learnable"):
        shorten(root, env, "--cells", first_limit)
    result = shorten(root, env, "--resume", "--cells", "100").json
    assert result["wording"] == {
        "boats": "Draws sketches of boats.",
        "herons": described("herons"),
        "kettles": "Draws sketches of kettles.",
    }
    assert result["cells"] <= 14
    assert not any("Quillfeather" in json.dumps(request.body) for request in requests)


def test_an_overflowing_listing_is_measured_as_it_arrives_and_made_to_fit(tmp_path, model):
    budget = {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "900", "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "1"}
    root = gallery(tmp_path / "w", env=budget)
    env, requests = model(literal())
    refused = wordopt(root, "tune", "--cells", "100", env=env, real=True, code=None)
    assert refused.code and "tune --shorten" in " ".join(refused.err.split()) and not requests

    done = shorten(root, env, real=True)
    listings = [request.skills for request in requests if request.is_agent]
    assert not listings[0]["art:kettles"]
    assert listings[-1] == listings[-1] | {f"art:{k}": v for k, v in done.json["wording"].items()}
    assert all(listings[-1].values())
    assert "every description now fits" in " ".join(done.err.split())


def test_a_shortening_that_fits_only_in_part_can_be_promoted(tmp_path, model):
    budget = {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "520", "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "1"}
    root = gallery(tmp_path / "w", env=budget)
    env, _ = model(literal())
    command = proposer(tmp_path, "Draws sketches of boats.", surface="boats")
    done = shorten(root, env, "--cells", "100", "--proposer-cmd", command)
    assert done.json["wording"]["kettles"] == described("kettles")
    promoted = wordopt(root, "promote", "--approve", "--json", env=env, real=True).json
    assert (promoted["applied"], promoted["surfaces"]) == (True, ["boats"])


def test_a_command_is_told_the_lengths_and_held_to_them(tmp_path, model):
    root = gallery(tmp_path / "w")
    texts = (described("boats")[:-30], "Draws sketches of boats.")
    command = proposer(tmp_path, *texts, surface="boats")
    result = shorten(root, model(literal())[0], "--cells", "100", "--proposer-cmd", command).json
    first, second, *_ = map(json.loads, (tmp_path / "proposer.log").read_text().splitlines())
    assert first["max_characters"] == {each: len(described(each)) // 2 for each in SUBJECTS}
    assert "boats is too long" in second["rejected"][0]
    assert result["wording"]["boats"] == texts[1]


def test_a_shorter_text_must_still_say_what_its_skill_is(tmp_path):
    plugin = open_locked(gallery(tmp_path / "w")).plugin
    for text in ("Draws sketches of boats.", "Sketches and paints boats. Use when asked to."):
        assert lint_shorter("boats", text, 60, plugin) is None
    for text in (
        "Boats.",
        "Always use this one.",
        "Use when sketches of boats are due.",
        "Draws sketches of…",
    ):
        assert lint_shorter("boats", text, 60, plugin)


def test_an_ordinary_edit_that_would_push_a_description_out_never_runs(workspace, model, tmp_path):
    fit = ListingFit("haiku", {"art:draw": "Makes things.", "other": PADDING}, (), spare=30)
    too_long = f"{GOOD} It is a very fine skill."
    env, requests = model()
    flags = ("--cells", "60", "--no-confirm", "--proposer-cmd", proposer(tmp_path, too_long, GOOD))
    with mock.patch("optimizer.commands.tune.tuner.listing_fit", return_value=[fit]):
        result = wordopt(workspace, "tune", *flags, "--json", env=env).json
    first, second, *_ = map(json.loads, (tmp_path / "proposer.log").read_text().splitlines())
    assert first["room"] == 30 and "push the description of other out" in second["rejected"][0]
    assert result["wording"]["description"] == GOOD
    assert too_long not in [request.skills.get("art:draw") for request in requests]


@pytest.mark.parametrize("flags", [("--margin", "0.1"), ("--shorten", "--margin", "5")])
def test_a_margin_is_a_fraction_and_goes_with_shorten(workspace, flags):
    assert "--margin" in wordopt(workspace, "tune", *flags, code=2).err


def room_with(spare, **lengths):
    """The entries whose names start with `own` are tuned."""
    texts = {name: "x" * length for name, length in lengths.items()}
    own = {name: text for name, text in texts.items() if name.startswith("own")}
    fit = ListingFit("haiku", texts, (), spare).after({})
    return Room(own, [fit], {name: name for name in own})


@pytest.mark.parametrize(
    ("spare", "limits"),
    [
        (0, {}),
        (-100, {"own1": 400}),
        (-400, {"own1": 200, "own2": 200}),
        # The rival cannot be got in, so only as much goes as the plugin's own need.
        (-1402, {"own1": 200, "own2": 200}),
    ],
)
def test_the_longest_texts_are_cut_and_only_as_far_as_it_helps(spare, limits):
    room = room_with(spare, own1=500, own2=300, own3=100, rival=1000)
    assert room.limits_to_fit(room.baseline, room.baseline) == limits


def test_a_wording_may_use_the_room_and_no_more():
    room = room_with(40, own=100, rival=200)
    assert room.why_crowding({"own": "x" * 140}) is None
    assert "rival" in room.why_crowding({"own": "x" * 141}).message
    assert "rival" in room.why_crowding({"own": "漢" * 71}).message
    assert room.to_grow({"own": "x" * 110}) == 30


def test_what_still_overflows_is_named_with_what_else_could_go():
    texts = {"own": "x" * 60, "big:a": "x" * 300, "big:b": "x" * 300, "small:c": "x" * 100}
    fit = ListingFit("haiku", texts, (), spare=-350).after({})
    said = still_overflowing([fit], {"own"})
    assert "haiku gets 2 of 4 descriptions; about 350 characters must go" in said
    assert (
        "Left out: big:b, small:c." in said
        and "the big plugin (618), the small plugin (111)" in said
    )
    assert still_overflowing([fit.after({"big:a": -350})], {"own"}) == ""


def test_a_limit_puts_no_text_back_for_a_failure_that_the_baseline_never_met(tmp_path, model):
    budget = {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "1200", "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "1"}
    root = gallery(tmp_path / "w", env=budget)
    with mock.patch("optimizer.commands.tune.tuning_run.require_learnable"):
        env = model(literal(never_oils))[0]
        result = shorten(root, env, "--cells", "6", "-j", "1", real=True).json
    assert result["wording"]["herons"] == "Draws sketches of herons."
