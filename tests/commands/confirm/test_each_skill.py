"""A winner that gains on average and breaks one skill."""

import json

import pytest

from optimizer.claude.loopback.server import Reply, say, use
from tests.support import SECRET, believing, git, proposer, wordopt, write

MENDED = ["alder", "birch", "cedar", "damson", "elm"]
SKILLS = [*MENDED, "fir"]


def skill(name, description):
    return f"---\nname: {name}\ndescription: {description}\n---\n\nDo it.\n"


def respond(request):
    """It calls the first skill whose description has the task's tree."""
    if not request.is_agent:
        return believing(None)(request)
    tree = request.turns[0].split()[-1]
    for name in SKILLS:
        if not request.calls and tree in request.skills[f"wood:{name}"]:
            return Reply([use("Skill", skill=f"wood:{name}")])
    return Reply([say("Done.")])


def tuned(library, root, edits):
    write(root / "plugin/.claude-plugin/plugin.json", {"name": "wood", "version": "1.0.0"})
    surfaces = {}
    for name in SKILLS:
        file = f"skills/{name}/SKILL.md"
        write(root / "plugin" / file, skill(name, "Cuts fir." if name == "fir" else "Cuts."))
        surfaces[f"{name}-description"] = {"kind": "description", "file": file}
    config = {"plugin": "plugin", "models": ["haiku"], "reps": 1, "surfaces": surfaces}
    write(root / "wordopt.yaml", config)
    write(root / "frozen/checker.yaml", {"act": {"skill": SKILLS}})
    for folder, word, each in (("scenarios", "Saw", 1), ("reserve", SECRET, 2)):
        for name in [*SKILLS, "tax", "rent", "mail", "soup"]:
            for number in range(each):
                id = f"{folder[0]}{name}{number}"
                task = {"polarity": "negative", "task": f"{word} {id}a {id}b {name}"}
                if name in SKILLS:
                    task |= {"polarity": "positive", "expect_skill": name}
                write(root / folder / f"{id}.yaml", task)
    library.lock(root)
    library.check(root)
    git(root, "init", "--initial-branch=main")
    git(root, "add", "--all")
    git(root, "commit", "--message", "Start")
    wording = {f"{name}-description": f"Cuts {name}." for name in MENDED}
    wording |= {f"{name}-description": text for name, text in edits.items()}
    entry = root.parent / "mine"
    for surface, text in wording.items():
        write(entry / f"{surface}.md", text)
    command = proposer(root.parent, "Cuts wood.", surface="elm-description")
    return library.tune(root, cells=200, try_=[entry], proposer_cmd=command)


@pytest.mark.parametrize(
    ("edits", "taker"),
    [({"fir": "Cuts."}, None), ({"alder": "Cuts alder and fir."}, "alder")],
    ids=["killed", "taken"],
)
def test_a_winner_that_breaks_a_skill_names_it(library, pay, tmp_path, edits, taker):
    pay(respond)
    root = tmp_path / "workspace"
    result = tuned(library, root, edits)
    assert result.verdict == "confirmed"
    skills = result.confirmation.skills
    fir = skills["fir"]
    assert (fir.state, fir.tasks, fir.before, fir.after) == ("harmed", 3, fir.runs, 0)
    assert fir.taken_by == ({taker: fir.runs} if taker else {})
    for name in MENDED:
        mended = skills[name]
        assert (mended.state, mended.before, mended.after) == ("clear", 0, mended.runs)
    assert result.summary.startswith("Better overall, but it harms fir. It harms fir: ")
    if taker:
        assert "on 12 of the 12 where it should (2 before)" in result.summary
        assert "right one on 10 (2 before), another of the plugin's on 2 (0" in result.summary
    else:
        assert "on 10 of the 12 where it should (2 before)" in result.summary
    assert result.promotion.decision == "preview"
    assert "it harms fir" in result.promotion.reasons

    page = tmp_path / "report.html"
    shown = wordopt(root, "report", "--html", page).out + wordopt(root, "status").out
    assert f"0 of {fir.runs}" in shown
    assert f"<td>0 of {fir.runs}</td>" in page.read_text()
    for view in (shown, page.read_text()):
        assert "--approve" not in view
        assert SECRET not in view
    assert SECRET not in json.dumps(wordopt(root, "status", "--json").json)
