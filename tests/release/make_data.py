"""Makes each release's folder in `data/` with that release's code. From the repository's root:

    python -m tests.release.make_data [RELEASE...]

To pin a new release, add its commit to `RELEASES` in `harness.py`, and name it on that line.

Remake a pinned release only when constraints.txt moves to another Claude Code, since cells are
keyed by its version. A test that fails for any other reason has found a break with the release.
"""

import contextlib
import gzip
import importlib.metadata
import json
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.release.harness import (
    DATA,
    FILES,
    FIRST,
    HERE,
    RELEASES,
    SURVEY,
    SURVEY_FOLDER,
    Model,
    Workspace,
    serving,
    unpack,
    unpack_survey,
)
from tests.release.loopback import Reply, answer, say, use
from tests.support import ROOT, write

BASELINE = "Makes things."
WINNER = "Makes things. Use it for any picture."
LOSER = "Makes things of many kinds."
UNFINISHED = "Makes a picture on request."
EDITED = "Makes a picture, given time."
SKILL = "plugin/skills/draw/SKILL.md"
SURVEYING = ("survey", "--plugin", "plugin", "--dir", SURVEY, "--models", "haiku", "-j", "1")
TESTING = ("test", "--reps", "2", "-j", "1")
OTHER_SKILLS = {
    "count": ("Counts things in a ledger.", "Add up the stock of the shop, and give the total."),
    "tidy": ("Tidies things in a folder.", "Sort the drafts in the folder, and bin the litter."),
}
TREES = ("alder", "birch", "cedar", "damson", "elm")
CHECK = '''\
def drew_once(transcript, scenario):
    """Reads every public attribute that the release gave its two arguments."""
    (call,) = transcript.calls
    assert (call.name, call.input, call.path) == ("Skill", {"skill": "art:draw"}, None)
    assert call.succeeded and isinstance(call.result, str)
    assert not (call.failed or call.denied or call.subagent)

    assert transcript.turns == ("Draw a picture of a heron.",)
    assert transcript.finished and transcript.ended == "finished"
    assert isinstance(transcript.reply, str) and isinstance(transcript.stderr, str)
    assert transcript.changes == {} and transcript.seconds >= 0
    assert transcript.init in transcript.events
    assert transcript.results == transcript.of("result") != []
    assert len(transcript.hooks) == 1 and "art plugin" in transcript.hook_context
    assert transcript.init["claude_code_version"] in transcript.served
    assert all("input_tokens" in usage for usage in transcript.usages)

    assert (scenario.version, scenario.id, scenario.level) == (1, "heron", "L1")
    assert scenario.polarity == "positive" and scenario.positive
    assert scenario.task == scenario.text == transcript.turns[0]
    assert scenario.messages == transcript.turns
    assert (scenario.pair, scenario.fixture, scenario.labelled) == ("birds", "studio", "model")
    assert scenario.fact == "A heron is a bird."
    assert scenario.turns == scenario.commands == scenario.steps == ()
    assert scenario.expect_skill is None and scenario.act is None
    assert scenario.quality.python == "drew_once"
    return True
'''


def write_plugin(folder: Path) -> None:
    skill = f"---\nname: draw\ndescription: {BASELINE}\n---\n\nDraw it.\n"
    hook = {"type": "command", "command": 'cat "${CLAUDE_PLUGIN_ROOT}/hooks/note.md"'}
    write(folder / ".claude-plugin/plugin.json", {"name": "art", "version": "1.2.3"})
    write(folder / "skills/draw/SKILL.md", skill)
    write(folder / "hooks/note.md", "The art plugin is installed.\n")
    write(folder / "hooks/hooks.json", {"hooks": {"SessionStart": [{"hooks": [hook]}]}})


def write_scenarios(root: Path) -> None:
    """As few as can confirm a winner, since each one costs the tests two runs of the binary."""
    pair = {"level": "L1", "pair": "birds", "labelled": "model"}
    heron = {
        "polarity": "positive",
        "task": "Draw a picture of a heron.",
        "fixture": "studio",
        "fact": "A heron is a bird.",
        "quality": {"python": "drew_once"},
    }
    geese = {"polarity": "negative", "task": "When do geese migrate?"}
    write(root / "scenarios/heron.yaml", heron | pair)
    write(root / "scenarios/geese.yaml", geese | pair)
    for tree in TREES:
        scenario = {"polarity": "positive", "task": f"One {tree} picture, thanks."}
        write(root / f"reserve/{tree}.yaml", scenario)
    write(root / "reserve/accounts.yaml", {"polarity": "negative", "task": "Are accounts overdue?"})


def write_workspace(root: Path, reps: int) -> None:
    write_plugin(root / "plugin")
    write_scenarios(root)
    surfaces = {
        "description": {"kind": "description", "file": "skills/draw/SKILL.md"},
        "note": {"kind": "hook_note", "file": "hooks/note.md"},
    }
    config = {
        "plugin": "plugin",
        "models": ["haiku"],
        "reps": reps,
        "inner_reps": reps,
        "surfaces": surfaces,
    }
    self_test = {
        "scenario": "heron",
        "steps": [{"say": "No."}],
        "expect": {"status": "fail", "cause": "did not act"},
    }
    write(root / "wordopt.yaml", config)
    write(root / "thresholds.yaml", {"version": 1, "threshold": "conservative"})
    write(root / "frozen/checker.yaml", {"act": {"skill": "draw"}})
    write(root / "frozen/check.py", CHECK)
    write(root / "frozen/fixtures/studio/README.md", "A studio.\n")
    write(root / "frozen/selftest/silent.yaml", self_test)
    write(root / "entries/description.md", LOSER)
    write(root / ".gitignore", "runs/\n")
    for name, text in (("winner", WINNER), ("unfinished", UNFINISHED)):
        proposal = {"wording": {"description": text}, "why": "Name the cue."}
        write(root / f"proposals/{name}.json", proposal)


def widen_workspace(root: Path) -> None:
    """Adds what the first release's workspace lacks: more skills, and tables of tasks."""
    for name, (description, body) in OTHER_SKILLS.items():
        skill = f"---\nname: {name}\ndescription: {description}\n---\n\n{body}\n"
        write(root / f"plugin/skills/{name}/SKILL.md", skill)
    header = "id,polarity,task,kind,expect_skill,notes\n"
    harbour = 'harbour,positive,"Draw me a picture, with boats at low tide.",explicit,draw,mine\n'
    held_out = [
        "lantern,positive,Draw the old lantern as a picture for our menu.,explicit,draw,\n",
        "poster,positive,Our choir needs a picture for its poster.,implicit,draw,\n",
    ]
    write(root / "scenarios/tasks.csv", header + harbour)
    write(root / "reserve/tasks.csv", header + "".join(held_out))
    write(root / ".gitignore", f"runs/\n{SURVEY}/\n")

    def proposing(text: str, surface: str = "description") -> str:
        return json.dumps({"wording": {surface: text}, "why": "Try this."})

    unusable = [
        "not JSON",
        proposing(BASELINE),
        proposing("Use it for: Draw me a picture, with boats at low tide."),
        proposing("Makes things. " * 80),
        proposing("Makes things.", surface="nowhere"),
    ]
    proposals = {
        "partial": [proposing("Makes sketches.")],
        "narrow": [proposing("Makes outlines.")],
        "late": [proposing("Makes whatever picture is wanted.")],
        "unusable": unusable,
        "mixed": [*unusable, proposing(LOSER)],
        "endless": [proposing(f"Makes things in {number} ways.") for number in range(2, 20)],
    }
    for name, lines in proposals.items():
        write(root / f"proposals/{name}.txt", "\n".join([*lines, ""]))
    in_turn = 'echo >> "runs/$1.turns"\nsed -n "$(wc -l < "runs/$1.turns")p" "proposals/$1.txt"\n'
    write(root / "proposals/in_turn.sh", in_turn)


def tune(workspace: Workspace, proposer: str, *more: str, cells: int = 60, code: int = 0) -> dict:
    flags = ["--cells", str(cells), "-j", "1", "--proposer-cmd", proposer]
    return workspace.wordopt("tune", *flags, *more, code=code, paying=True)


def make_history(workspace: Workspace, release: str) -> dict:
    """A grid, a confirmed run, its promotion on an unmerged branch, and last an interrupted run."""
    model = Model()

    def interrupting(request):
        if request.is_agent and request.skills["art:draw"] == UNFINISHED:
            workspace.interrupt()
        return model(request)

    workspace.git("init", "--initial-branch=main")
    workspace.wordopt("lock")
    workspace.git("add", "--all")
    workspace.git("commit", "--message", "Start")
    with serving(model):
        grid = workspace.wordopt("grid", paying=True)
        confirmed = tune(workspace, "cat proposals/winner.json")
        promotion = workspace.wordopt("promote", "--approve")
    assert confirmed["verdict"] == "confirmed" and promotion["applied"], confirmed
    others = {}
    if release != FIRST:
        others = make_other_endings(workspace)
        make_test(workspace)
        make_survey(workspace)
    with serving(interrupting):
        entry = ["--try", "entries/description.md"]
        interrupted = tune(workspace, "cat proposals/unfinished.json", *entry, code=130)
    return {
        "release": release,
        "claude_agent_sdk": importlib.metadata.version("claude-agent-sdk"),
        "grid": grid["run"],
        "confirmed": confirmed["run"],
        "interrupted": interrupted["run"],
        "others": others,
        "promotion": promotion["branch"],
        "refs": workspace.refs(),
    }


def make_other_endings(workspace: Workspace) -> dict[str, str]:
    """Runs whose stop reasons and refusals are stored as sentences. Gives their ids."""

    def search(proposals: str, *more: str, cells: int = 60, code: int = 0) -> str:
        proposer = f"sh proposals/in_turn.sh {proposals}"
        return tune(workspace, proposer, *more, cells=cells, code=code)["run"]

    with serving(Model()):
        runs = {
            "inconclusive": search("partial"),
            "refused": search("narrow"),
            "tasks-used-up": search("late"),
            "already-good": search("endless", "--models", "sonnet"),
            "rejections": search("mixed", "--models", "opus"),
            "nothing-raced": search("unusable", code=1),
            "limit": search("endless", "--no-confirm", "--models", "opus", cells=8),
        }
    with serving(lambda _: Reply(status=400, message="Your credit balance is too low.")):
        runs["provider"] = search("endless", code=3)
    return runs


def make_test(workspace: Workspace) -> None:
    """Leaves the branch `edit`, and the cells of its test against main."""
    skill = workspace.root / SKILL
    workspace.git("checkout", "-b", "edit")
    skill.write_text(skill.read_text().replace(BASELINE, EDITED))
    workspace.git("commit", "--all", "--message", "Edit")
    with serving(Model()):
        tested = workspace.wordopt(*TESTING, "--cells", "30", paying=True)
    assert tested["cells"] and not tested["stopped"], tested
    workspace.git("checkout", "main")


def make_survey(workspace: Workspace) -> None:
    """The stand-in drafts tasks that name their skill, and `tidy` takes those of `count`."""
    noise = random.Random(0)

    def confusing(request) -> Reply:
        if not request.is_agent:
            return Reply([say(answer(request, noise))])
        for named, called in (("draw", "draw"), ("tidy", "tidy"), ("count", "tidy")):
            if f'"{named}"' in request.turns[0] and not request.calls:
                return Reply([use("Skill", skill=f"art:{called}")])
        return Reply([say("Done.")])

    with serving(confusing):
        surveyed = workspace.wordopt(*SURVEYING, "--cells", "22", paying=True)
    assert surveyed["confusions"], surveyed


def pack(workspace: Workspace, data: Path) -> None:
    here = workspace.root
    pack_folder(workspace, "runs/**/*", data, here)
    if (here / SURVEY_FOLDER).exists():
        pack_folder(Workspace(here / SURVEY_FOLDER), "**/*", data / SURVEY, here)


def pack_folder(workspace: Workspace, pattern: str, data: Path, here: Path) -> None:
    root = workspace.root
    files = {
        path.relative_to(root).as_posix(): without_machine_paths(path.read_bytes().decode(), here)
        for path in sorted(root.glob(pattern))
        if path.suffix in (".csv", ".json", ".jsonl", ".tsv", ".txt", ".yaml")
    }
    write(data / FILES, gzip.compress(json.dumps(files, indent=1).encode(), mtime=0))
    write(data / "repository.fast-export", workspace.git("fast-export", "--all"))
    with contextlib.closing(sqlite3.connect(workspace.root / "runs/ledger.sqlite")) as ledger:
        # A dump leaves out these two settings.
        settings = [
            f"PRAGMA {name} = {ledger.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("journal_mode", "user_version")
        ]
        dump = "\n".join([*settings, *ledger.iterdump(), ""])
    write(data / "ledger.sql", without_machine_paths(dump, here))


def without_machine_paths(text: str, here: Path) -> str:
    text = text.replace(str(here.resolve()), HERE)
    # Claude Code names its memory folder after the sandbox's real path.
    return re.sub(r"(?<=/\.claude/projects/)[\w-]+", "-sandbox-project", text)


def record(scratch: Path, source: Path, facts: dict) -> None:
    """What the release prints on the packed workspace."""
    release = facts["release"]
    pristine = unpack(scratch / "unpacked", source, release)
    confirmed = ["--run", facts["confirmed"]]
    grid = ["--run", facts["grid"]]

    def fresh() -> Workspace:
        return pristine.copy(Path(tempfile.mkdtemp(dir=scratch), "workspace"))

    def keep(name: str, *arguments: str, code=0, paying=False, git=(), on=None) -> None:
        call = {"arguments": arguments, "code": code, "paying": paying, "git": git}
        save(release, f"printed/{name}", call | {"printed": (on or fresh()).repeat(call)})

    keep("runs", "runs")
    keep("status-confirmed", "status", *confirmed)
    keep("status-interrupted", "status")
    keep("log-confirmed", "log", *confirmed)
    keep("log-interrupted", "log")
    keep("show", "show", *confirmed)
    keep("show-cell", "show", "--cell", "heron:haiku:1", *confirmed)
    keep("show-cell-interrupted", "show", "c1", "--cell", "heron:haiku:1")
    keep("report", "report", "--markdown", "--html", "report.html", *confirmed)
    keep("monitor", "monitor")
    keep("promote", "promote", "--approve", *confirmed)
    keep("revert-unmerged", "revert")
    keep("exit-unconfirmed", "promote", code=1)
    keep("exit-bad-flag", "status", "--no-such-flag", code=2)
    keep("exit-no-credential", "tune", "--resume", code=3)

    merged = fresh()
    merged.git("merge", "--ff-only", facts["promotion"])
    keep("revert-merged", "revert", on=merged)

    checked = fresh()
    keep("check", "check", on=checked)
    with serving(Model()):
        keep("confirm", "confirm", *confirmed, paying=True, on=checked)
        keep("grid-resume", "grid", "--resume", *grid, paying=True, on=checked)
        keep("tune-resume", "tune", "--resume", "--no-confirm", "-j", "1", paying=True, on=checked)
    if release == FIRST:
        return

    others = facts["others"]
    for name, run in others.items():
        keep(f"status-{name}", "status", "--run", run)
    keep("status-grid", "status", *grid)
    keep("status-merged", "status", *confirmed, git=[["merge", "--ff-only", facts["promotion"]]])
    keep("log-rejections", "log", "--run", others["rejections"])
    keep("report-inconclusive", "report", "--run", others["inconclusive"])
    keep("report-grid", "report", *grid)
    keep("compare", "compare", facts["confirmed"], others["inconclusive"])
    keep("exit-incomparable", "compare", facts["confirmed"], others["already-good"], code=1)
    keep("promote-dry", "promote", *confirmed)
    keep("promote-inconclusive", "promote", "--run", others["inconclusive"])
    keep("prune", "prune", others["limit"])
    keep("lock", "lock")
    with serving(Model()):
        keep("rescore", "rescore", *grid)
        keep("tune-plan", "tune", "--plan", "--cells", "200", "-j", "1", paying=True)
        keep("test", *TESTING, paying=True, git=[["checkout", "edit"]])
        surveyed = fresh()
        unpack_survey(surveyed, release)
        keep("survey", *SURVEYING, "--cells", "1", paying=True, on=surveyed)


def save(release: str, name: str, value: dict) -> None:
    write(DATA / release / f"{name}.json", json.dumps(value, indent=1) + "\n")


def make(release: str, scratch: Path) -> None:
    source = scratch / "release"
    archive = scratch / "release.tar"
    subprocess.run(["git", "archive", "--output", archive, release], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, source)

    workspace = Workspace(scratch / "workspace", source)
    # One repeat keeps the many runs of the wider workspace small.
    write_workspace(workspace.root, reps=2 if release == FIRST else 1)
    if release != FIRST:
        widen_workspace(workspace.root)
    facts = make_history(workspace, release)

    shutil.rmtree(DATA / release, ignore_errors=True)
    save(release, "facts", facts)
    pack(workspace, DATA / release)
    for name in ("grammar",) if release == FIRST else ("grammar", "library"):
        describe = [sys.executable, Path(__file__).with_name("grammar.py"), name]
        described = subprocess.check_output(describe, env=workspace.environment())
        save(release, name, json.loads(described))
    record(scratch, source, facts)


def main() -> None:
    for release in sys.argv[1:] or RELEASES:
        with tempfile.TemporaryDirectory() as folder:
            make(release, Path(folder))


if __name__ == "__main__":
    main()
