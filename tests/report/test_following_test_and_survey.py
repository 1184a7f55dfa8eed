"""The advice that `test` and `survey` end with, followed as it was printed."""

import re

from tests.commands.draft.test_screening import claude
from tests.support import DESCRIPTION, edit, wordopt, write
from tests.support.following import Reader
from tests.support.layouts import MANIFEST, MARKETPLACE, lay_out

SKILL = "plugin/skills/draw/SKILL.md"
THIN = "---\ndescription: Draws.\n---\nSketch herons in ink.\n"


def commands(result):
    return re.findall(r"^ +(wordopt .*)$", result.out, re.M)


def test_a_free_survey_leads_to_a_measured_one_and_both_to_tune(model, tmp_path):
    kit = lay_out(tmp_path / "my kit", {MANIFEST: {"name": "art"}, "skills/draw/SKILL.md": THIN})
    env, requests = model(claude(lambda task: True))
    user = Reader(tmp_path, env)
    again, guessed = commands(user.run(kit, "survey", "--models", "haiku"))
    assert not requests

    assert commands(user.paste(again + " --cells 16")) == [guessed]
    tuned = user.paste(guessed + " --cells 30 --json").json
    assert tuned["cells"] and list(tuned["wording"]) == ["draw-description"]


def test_a_marketplace_s_entry_with_no_folder_of_its_own_takes_the_one_command(model, tmp_path):
    entry = {"name": "art", "source": "./", "strict": False, "skills": ["./skills/draw"]}
    listing = {"name": "shop", "owner": {"name": "me"}, "plugins": [entry]}
    shop = lay_out(tmp_path / "my shop", {MARKETPLACE: listing, "skills/draw/SKILL.md": THIN})
    user = Reader(tmp_path, model()[0], real=True)
    _, command = commands(user.run(shop, "survey", "--models", "haiku"))
    assert command == f"wordopt -C '{shop}/@art' tune --skill draw --usd 5"
    assert user.paste(command + " --plan --models haiku").out.startswith("First it drafts")


def test_a_personal_skill_is_tuned_from_the_home_folder(model, tmp_path):
    write(tmp_path / ".claude/skills/draw/SKILL.md", THIN)
    user = Reader(tmp_path, model()[0] | {"HOME": str(tmp_path)})
    flags = "--installed", "--models", "haiku"
    out = wordopt(user.elsewhere, "survey", *flags, env=user.env, real=True)
    _, command = commands(out)
    assert command == "wordopt -C ~ tune --skill draw --usd 5"
    assert user.paste(command + " --plan").out.startswith("First it drafts")


def test_a_test_that_its_limit_stopped_goes_on_when_it_is_run_again(workspace, model, tmp_path):
    user = Reader(tmp_path, model()[0])
    edit(workspace / SKILL, DESCRIPTION, "Makes many things.")
    results = []
    while not results or "run it again" in results[-1]["reason"]:
        assert len(results) < 5
        results.append(
            user.run(workspace, "test", "--cells", 8, "--margin", 0.5, "--json", code=None).json
        )
    assert len(results) > 1 and results[-1]["reused"] >= sum(r["cells"] for r in results[:-1])
    assert results[-1]["unchecked"] is None


def test_a_test_that_cannot_tell_is_settled_by_what_it_names(workspace, model, tmp_path):
    user = Reader(tmp_path, model()[0])
    edit(workspace / SKILL, DESCRIPTION, "Makes many things.")
    test = "test", "--usd", 9, "--json"
    unclear = user.run(workspace, *test, "--reps", 1, code=None).json
    assert unclear["verdict"] == "unclear" and "raise --reps or --margin" in unclear["reason"]
    assert user.run(workspace, *test, "--reps", 10, "--margin", 0.5).json["verdict"] == "same"
