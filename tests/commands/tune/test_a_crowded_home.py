"""From a listing that overflows to one that fits and back, with nothing typed but four commands."""

import shutil
from pathlib import Path

from optimizer.claude.loopback.server import Reply, say, use
from optimizer.commands.tune.command import tune
from optimizer.workspace.snapshot import Snapshot
from tests.support import wordopt, write
from tests.support.homes import make_home, session, write_skill
from tests.support.responders import paid_stand_in

SUBJECTS = """anchors bridges cameras dolphins engines forests glaciers harbours islands jackets
kettles lanterns meadows noodles orchards pianos quilts rockets saddles teapots umbrellas violins
walnuts yachts zebras barrels candles drums ferries gardens""".split()
PADDING = " It takes the greatest care over every one of the many details." * 13


def word_matcher():
    """It calls a skill that the task names, if its description arrived. The stand-in writes."""
    stand_in = paid_stand_in()

    def respond(request):
        if not request.is_agent:
            return stand_in(request)
        for name, text in request.skills.items():
            if text and not request.calls and f'"{name.rpartition(":")[2]}"' in request.turns[-1]:
                return Reply([use("Skill", skill=name)])
        return Reply([say("Done.")])

    return respond


def test_thirty_personal_skills_are_made_to_fit_beside_three_plugins(tmp_path, model):
    home = make_home(tmp_path, 0, {"alpha": 3, "beta": 3, "gamma": 3}, characters=500)
    files = [home.config / f"skills/{subject}/SKILL.md" for subject in SUBJECTS]
    for file, subject in zip(files, SUBJECTS, strict=True):
        file.parent.mkdir(parents=True)
        text = f"Catalogues {subject}, and appraises antique {subject}.{PADDING}"
        file.write_text(f"---\ndescription: {text}\n---\nList the {subject}.\n")
    before = [file.read_bytes() for file in files]
    env = model(word_matcher())[0] | home.env

    def typed(*words):
        return " ".join(wordopt(home.root, *words, env=env, real=True).out.split())

    def dropped():
        return [name for name, text in session(home, tmp_path).skills.items() if not text]

    overflow = dropped()
    assert set(overflow) & set(SUBJECTS)
    assert "tune --shorten" in typed("survey")
    assert typed("tune", "--shorten", "--cells", "100").startswith("Too few tasks to tell.")
    assert [file.read_bytes() for file in files] == before

    assert "Changed in place" in typed("promote", "--approve")
    assert dropped() == []
    assert session(home, tmp_path).skills["violins"].startswith("Catalogues violins")

    typed("revert")
    assert [file.read_bytes() for file in files] == before
    assert dropped() == overflow
    assert not home.witness.exists()


def test_a_project_is_tuned_alone_and_its_user_told_what_their_own_skills_hide(
    tmp_path, monkeypatch
):
    home, shop = make_home(tmp_path, 32, characters=1000), tmp_path / "shop"
    for name, value in {**home.env, "XDG_STATE_HOME": str(tmp_path / "state")}.items():
        monkeypatch.setenv(name, value)
    write_skill(shop / ".claude/skills/ship", 900)
    write(shop / ".claude/skills/own-00/SKILL.md", "---\ndescription: Grooms zebras.\n---\nGo.\n")

    planned = tune(shop, models=["haiku"], rehearse=True, plan=True)
    assert Snapshot.take(Path(planned.workspace)).rivals == ()
    (warning,) = planned.warnings
    assert "ship" in warning and "own-00" in warning

    for folder in sorted((home.config / "skills").iterdir())[1:]:
        shutil.rmtree(folder)
    assert tune(shop, skill="ship", models=["haiku"], rehearse=True, plan=True).warnings == []
