"""What `confirmed` means for a shorter wording, and how every view tells it."""

from dataclasses import replace

import pytest

from optimizer.claude.loopback.server import Reply, say, use
from optimizer.errors import BadInput
from optimizer.report.sentences.shortening import saving
from optimizer.store.confirmation import BeforeAndAfter, ListingChange
from tests.support import SECRET, believing, git, proposer, wordopt, write

SKILLS = ["alder", "birch"]
LONG = "Cuts {}, whenever anyone at all would like some of it cut."
SHORT = {"alder": "Cuts alder.", "birch": "Cuts birch."}


def woodsman(misses=lambda task, description: False):
    def respond(request):
        if not request.is_agent:
            return believing(None)(request)
        task = request.turns[0]
        for name in SKILLS:
            text = request.skills[f"wood:{name}"]
            if not request.calls and task.endswith(name) and not misses(task, text):
                return Reply([use("Skill", skill=f"wood:{name}")])
        return Reply([say("Done.")])

    return respond


def shortened(library, root, texts=SHORT):
    """A margin of 25 points, so that 24 ordinary held-out tasks can rule it out."""
    write(root / "plugin/.claude-plugin/plugin.json", {"name": "wood", "version": "1.0.0"})
    surfaces = {}
    for name in SKILLS:
        file = f"skills/{name}/SKILL.md"
        text = f"---\nname: {name}\ndescription: {LONG.format(name)}\n---\n\nDo it.\n"
        write(root / "plugin" / file, text)
        surfaces[name] = {"kind": "description", "file": file}
        write(root.parent / f"mine/{name}.md", texts[name])
    config = {"plugin": "plugin", "models": ["haiku"], "reps": 1, "surfaces": surfaces}
    write(root / "wordopt.yaml", config)
    write(root / "frozen/checker.yaml", {"act": {"skill": SKILLS}})
    sizes = {"alder": 11, "birch": 1, "tax": 6, "rent": 6}
    for folder, word in (("scenarios", "Saw"), ("reserve", SECRET)):
        for name, held_out in sizes.items():
            for number in range(held_out if folder == "reserve" else 1):
                id = f"{folder[0]}{name}{number}"
                task = {"polarity": "negative", "task": f"{word} {id}a {id}b {name}"}
                if name in SKILLS:
                    task |= {"polarity": "positive", "expect_skill": name}
                write(root / folder / f"{id}.yaml", task)
    hard = {"polarity": "negative", "task": "A hard one.", "kind": "implied", "weak_kind": True}
    write(root / "reserve/hard.yaml", hard)
    library.lock(root)
    library.check(root)
    git(root, "init", "--initial-branch=main")
    git(root, "add", "--all")
    git(root, "commit", "--message", "Start")
    command = proposer(root.parent, SHORT["alder"], surface="alder")
    how = {"try_": [root.parent / "mine"], "proposer_cmd": command, "no_confirm": True}
    searched = library.tune(root, shorten=True, margin=0.25, cells=40, **how)
    return library.confirm(root, candidate=searched.entries[0].candidate, cells=300)


def test_a_harmless_shortening_is_confirmed_and_never_called_better(library, pay, tmp_path):
    requests = pay(woodsman())
    root = tmp_path / "workspace"
    result = shortened(library, root)
    assert (result.verdict, result.gain, result.opening) == ("confirmed", 0, 1)
    assert result.whose["reserve"].tasks == 24
    status = wordopt(root, "status", "--json").json
    assert status["characters"] == result.as_json()["characters"] == {"before": 122, "after": 22}

    promoted = library.promote(root, approve=True)
    asked = [str(request.system) for request in requests if not request.is_agent]
    assert any("must still say what its skill is" in text for text in asked)
    commit = git(root, "log", "-1", "--format=%B", promoted.commit)
    assert commit.startswith("Shorten alder, birch\n\nShorter, and no worse")
    page, body = tmp_path / "report.html", tmp_path / "report.md"
    wordopt(root, "report", "--html", page, "--markdown", body)
    shown = [wordopt(root, verb).out for verb in ("report", "status")]
    for view in (commit, *shown, page.read_text(), body.read_text()):
        text = " ".join(view.split())
        assert "It saves 100 characters in every conversation. " in text
        assert "An overall loss of 25 points is ruled out: a wording that lost so much" in text
        assert "Better" not in text and "in a gain" not in text and "hard request" not in text

    # The same wording, asked for a gain, gets no stored answer.
    git(root, "branch", "-D", promoted.branch)
    how = {"try_": [tmp_path / "mine"], "no_confirm": True, "cells": 40}
    other = library.tune(root, proposer_cmd=proposer(tmp_path, "Cuts.", surface="alder"), **how)
    for_a_gain = library.confirm(root, candidate=other.entries[0].candidate)
    assert (for_a_gain.not_tested.cause, for_a_gain.characters) == ("no_gain", None)

    overflowed = {
        "haiku": ListingChange(48, BeforeAndAfter(20, 48), BeforeAndAfter(5000, 6200)),
        "sonnet": ListingChange(48, BeforeAndAfter(48, 48), BeforeAndAfter(14_000, 6200)),
    }
    run = result.stored_run.run
    tested = replace(run.confirmation, shortening=replace(result.shortening, listing=overflowed))
    run.state = replace(run.state, confirmation=tested)
    assert saving(result.stored_run).startswith(
        "On haiku it adds 1,200 characters to every conversation, "
        "and 48 of 48 descriptions now arrive (20 before). "
        "On sonnet it saves 7,800 characters in every conversation"
    )
    for candidate in result.stored_run.candidates:
        candidate.wording["note"] = "A hook's note is not in the listing."
    assert saving(result.stored_run).endswith("The descriptions go from 122 characters to 22.")


def test_a_longer_wording_is_not_confirmed_without_a_gain(library, pay, tmp_path):
    pay(woodsman())
    longer = {name: f"{LONG.format(name)} Or sawn." for name in SKILLS}
    with pytest.raises(BadInput, match="c1 is not shorter"):
        shortened(library, tmp_path / "workspace", longer)


@pytest.mark.parametrize(("where", "opening"), [("Saw", 0), (SECRET, 1)])
def test_a_shortening_that_harms_a_skill_is_refused(library, pay, tmp_path, where, opening):
    pay(woodsman(lambda task, text: where in task and text == SHORT["birch"]))
    root = tmp_path / "workspace"
    result = shortened(library, root)
    assert (result.winner, result.ending, result.opening) == (None, "refused", opening)
    assert (result.confidence > 0.95) == bool(opening)
    assert result.summary.startswith(
        "Shorter, but it harms birch. Chance alone would seldom do such harm. It harms birch: "
    )
    assert library.promote(root).reasons == ("it harms birch",)
