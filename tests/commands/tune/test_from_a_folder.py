"""`tune` in a skill's folder, with no workspace."""

import shutil
from pathlib import Path

import pytest

from optimizer.commands.shared.run_flags import read_flags
from optimizer.commands.tune.kept_setup import root_to_tune
from optimizer.errors import BadInput, CheckFailed, ProviderStop
from optimizer.files.git import Repo
from optimizer.store.run_store import RunStore
from optimizer.workspace.accepted_files import accepted_files
from optimizer.workspace.config import find_root
from optimizer.workspace.kept_workspace import TunedFolder, note_used, tuned_folder
from optimizer.workspace.lock import open_locked
from optimizer.workspace.snapshot import Snapshot
from tests.commands.draft.test_drafter import TUNED, skill
from tests.commands.draft.test_screening import cells, claude
from tests.support import write
from tests.support.homes import write_skill
from tests.support.responders import KEY


@pytest.fixture
def draw(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    folder = skill(tmp_path / "draw")
    monkeypatch.chdir(folder)
    return folder


def test_one_command_drafts_and_searches_and_the_other_verbs_find_it(draw, library, tmp_path):
    before = sorted(draw.rglob("*"))
    tuned = library.tune(rehearse=True, usd=0.6)
    assert Path(tuned.workspace).is_relative_to(tmp_path / "state")
    assert sorted(draw.rglob("*")) == before
    assert 0 < tuned.drafting_usd < 0.2 and tuned.drafting_usd + tuned.cost_usd <= 0.6
    assert " -C " not in tuned.explanation.next.command
    (draw / "notes").mkdir()
    assert library.status(draw / "notes").run == tuned.run

    write(draw / "notes/more.md", "More.")
    planned = library.tune(rehearse=True, usd=0.6, plan=True)
    assert (planned.workspace, planned.drafting_usd) == (tuned.workspace, 0)
    assert "plugin/notes/more.md" in open_locked(Path(tuned.workspace)).snapshot.hashes


def test_good_already_is_a_result_and_a_subscription_takes_dollars(draw, library, pay, monkeypatch):
    requests = pay(claude(lambda _: False))
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", KEY)
    tuned = library.tune(usd=2.5)
    assert tuned.ending == "already_good"
    assert not open_locked(Path(tuned.workspace)).held_out
    screened = len(cells(requests))
    assert (tuned.cells, tuned.cost_usd) == (0, 0)
    assert f"passed {screened} of {screened} tasks on haiku" in tuned.summary
    assert len(library.report().analysis.cells) == screened
    assert "sonnet" not in tuned.explanation.about and "0 runs" not in tuned.explanation.about
    assert library.tune(usd=0.3, try_=own_version(draw)).cells


def own_version(draw):
    text = (draw / "SKILL.md").read_text().replace(TUNED, "Draws what the user asks for.", 1)
    return write(draw.parent / "mine/SKILL.md", text)


def test_a_small_limit_gives_an_unproven_wording_and_edits_need_no_lock(draw, library, pay):
    willing, slack = claude(lambda _: False), claude(lambda task: len(task) % 3)
    pay(lambda each: (slack if TUNED in each.skills.values() else willing)(each))
    tuned = library.tune(usd=0.6, try_=own_version(draw))
    assert (tuned.ending, tuned.best) == ("too_few_tasks", "c1")
    advised = float(tuned.explanation.next.command.removeprefix("wordopt tune --usd "))
    assert library.tune(usd=advised, plan=True).power > 0
    assert tuned.drafting_usd + tuned.cost_usd <= 0.6
    assert "to draft tasks" in tuned.explanation.cost

    root = Path(tuned.workspace)
    accepted = accepted_files(root)
    for verb in (library.check, library.rescore, library.promote, lambda: library.confirm(cells=1)):
        write(draw / "SKILL.md", (draw / "SKILL.md").read_text() + "More.\n")
        verb()
        open_locked(root)
    assert accepted_files(root) == accepted


def test_a_resumed_limit_includes_the_drafting(draw, library, monkeypatch):
    def stop(*_):
        raise ProviderStop("down")

    def stopped_in(place):
        with monkeypatch.context() as patch, pytest.raises(ProviderStop):
            patch.setattr(f"optimizer.{place}", stop)
            library.tune(rehearse=True, cells=80, hours=1)

    stopped_in("commands.draft.filling.Filling.fill")
    with pytest.raises(BadInput, match="repeat the first command"):
        library.tune(resume=True)
    stopped_in("search.loop.Search.run")
    first = RunStore(find_root(draw)).find().limits
    assert first.cells < 80 and first.hours < 1
    with pytest.raises(BadInput, match="drafting its tasks took more"):
        library.tune(resume=True, cells=1)
    resumed = library.tune(resume=True, cells=80, hours=1)
    assert resumed.cells and resumed.stored_run.run.limits == first


def test_what_would_block_the_promotion_stops_it_before_any_request(draw, library, pay):
    requests = pay()
    repo = Repo(draw)
    repo.run("init", "--quiet")
    repo.run("add", ".")
    repo.run("commit", "--quiet", "-m", "Start", env=repo.identity)
    write(
        draw / "SKILL.md",
        (draw / "SKILL.md").read_text().replace("description: ", "description: New. "),
    )
    with pytest.raises(CheckFailed, match="could not be applied, so nothing was spent"):
        library.tune(usd=5)
    with pytest.raises(BadInput, match="without a limit"):
        library.tune()
    assert requests == []


def test_skills_that_come_and_go_are_followed(draw, library, tmp_path):
    kit = tmp_path / "kit"
    write(kit / ".claude-plugin/plugin.json", {"name": "kit"})

    def add(name):
        text = f"---\nname: {name}\ndescription: Does {name}.\n---\nHow to {name} a picture.\n"
        write(kit / f"skills/{name}/SKILL.md", text)

    add("ink"), add("paint")
    root = Path(library.tune(kit, rehearse=True, plan=True).workspace)
    library.draft(kit, rehearse=True, pairs=4, reserve_pairs=0)
    shutil.rmtree(kit / "skills/ink")
    add("etch")
    library.tune(kit, rehearse=True, plan=True)
    workspace = open_locked(root)
    assert set(workspace.baseline) == {"etch-description", "paint-description"}
    assert {name for task in workspace.tuning_tasks for name in task.expected} == {"paint"}

    assert library.tune(kit, skill="etch", rehearse=True, plan=True).workspace != str(root)
    assert find_root(kit) == find_root(kit / "skills/etch") == root


@pytest.fixture
def shop(draw, tmp_path):
    """A plugin with a manifest, one with none, and one that its entry alone defines."""
    shop = tmp_path / "shop"
    plugins = [{"name": name, "source": f"./{name}"} for name in ("kit", "bare")]
    plugins.append({"name": "docs", "source": "./", "skills": ["./skills/pdf", "./skills/xls"]})
    write(shop / ".claude-plugin/marketplace.json", {"name": "shop", "plugins": plugins})
    write(shop / "kit/.claude-plugin/plugin.json", {"name": "kit"})
    for folder in ("kit/skills/ink", "bare/skills/etch", "skills/pdf", "skills/xls"):
        write_skill(shop / folder)
    return shop


def kept(start, *skills, resume=False):
    return root_to_tune(start, skills, lambda _: None, resume=resume)


def test_a_skill_has_one_workspace_from_wherever_it_is_named(shop, library):
    ink, etch = kept(shop, "ink"), kept(shop / "bare/skills/etch")
    pdf = kept(shop, "docs:pdf")
    assert len({ink, etch, pdf}) == 3
    assert kept(shop / "kit/skills/ink") == ink
    assert kept(shop, "etch") == etch == find_root(shop / "bare")
    assert find_root(shop / "skills/pdf") == pdf == kept(shop / "skills/pdf")
    assert set(Snapshot.take(pdf).plugin.skills) == {"pdf", "xls"}

    assert find_root(shop) == ink
    note_used(etch)
    assert find_root(shop) == etch
    assert kept(shop, "ink", resume=True) == ink


@pytest.mark.parametrize(("start", "skills"), [("", ("pdf",)), ("skills/pdf", ())])
def test_a_workspace_that_was_kept_under_another_name_goes_on(shop, library, start, skills):
    earlier = TunedFolder(shop / start, skills).place
    plugin = shop / (start or "@docs")
    library.init(earlier, plugin=plugin, skill=skills)
    note_used(earlier)
    assert kept(shop, "pdf") == kept(shop / "skills/pdf") == earlier
    assert find_root(shop) == find_root(shop / "skills/pdf") == earlier
    assert Snapshot.take(earlier).plugin.address.resolve() == plugin

    shutil.rmtree(earlier)
    assert kept(shop, "pdf") == find_root(shop / "skills/pdf")


def test_a_folder_means_the_nearest_skill_among_those_that_load_with_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write(tmp_path / "kit/.claude-plugin/plugin.json", {"name": "kit"})
    for name in (".claude/skills/a/SKILL.md", "kit/skills/b/SKILL.md", "kit/skills/b/x/y", "z/y"):
        write(tmp_path / name, "")
    for start, meant in {
        "": TunedFolder(tmp_path),
        ".claude/skills": TunedFolder(tmp_path),
        ".claude/skills/a": TunedFolder(tmp_path, ("a",)),
        "kit/skills": TunedFolder(tmp_path / "kit"),
        "kit/skills/b/x": TunedFolder(tmp_path / "kit", ("b",)),
        "z": None,
    }.items():
        assert tuned_folder(tmp_path / start) == meant


def test_a_workspace_inside_a_project_s_skill_keeps_its_lock(library, tmp_path):
    root = skill(tmp_path / "shop/.claude/skills/draw") / "eval"
    library.init(root, plugin=tmp_path / "shop")
    assert library.lock(root).changed == []


def test_init_with_drafts_goes_on_when_it_is_repeated(draw, library, tmp_path, monkeypatch):
    def stop(*_):
        raise ProviderStop("down")

    monkeypatch.setattr("optimizer.commands.draft.needs.FULL_PAIRS", {"scenarios": 6, "reserve": 6})
    asked = {"plugin": draw, "draft": True, "rehearse": True}
    with monkeypatch.context() as patch:
        patch.setattr("optimizer.commands.draft.filling.Filling.fill", stop)
        with pytest.raises(ProviderStop):
            library.init(tmp_path / "night", **asked)
    with pytest.raises(BadInput, match="exists already"):
        library.init(tmp_path / "night", **asked | {"plugin": skill(tmp_path / "other/draw")})
    assert library.init(tmp_path / "night", **asked).reserve == 20


@pytest.mark.parametrize(
    ("given", "hours"), [("10m", 1 / 6), ("90s", 0.025), ("1h30m", 1.5), ("2", 2), (0.5, 0.5)]
)
def test_hours_may_have_units(given, hours):
    assert read_flags({}, hours=given).limits.hours == pytest.approx(hours)


@pytest.mark.parametrize("given", ["10 days", "m", "0m", "-1h"])
def test_hours_that_mean_nothing_are_refused(given):
    with pytest.raises(BadInput, match="--hours is"):
        read_flags({}, hours=given)


def test_a_rehearsed_shortening_of_a_few_skills_reaches_the_held_out_test(draw, library, tmp_path):
    kit = tmp_path / "kit"
    for name in ("alder", "birch", "cedar", "larch", "maple", "rowan"):
        text = f"Catalogues {name} trees. " * 5
        write(kit / f"skills/{name}/SKILL.md", f"---\ndescription: {text}\n---\nList the {name}.\n")
    assert library.tune(kit, shorten=True, rehearse=True, plan=True).power > 0
