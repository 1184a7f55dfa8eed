import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from optimizer.claude.faults import Fault
from optimizer.plugin.reading import read_plugin
from optimizer.plugin.surfaces.lint import lint
from optimizer.plugin.surfaces.surface import Surface
from optimizer.search.clauses import ClauseSearch, worths
from optimizer.search.forms import OFF, arranged, arrangement_of, forms_for
from optimizer.search.proposal import Brief
from optimizer.search.proposers import choose
from optimizer.search.subject import Subject
from optimizer.store.models import Candidate, Standing
from tests.support.workspaces import make_plugin, write

SURFACES = {
    "draw": Surface(kind="description", file="skills/draw/SKILL.md"),
    "erase": Surface(kind="description", file="skills/erase/SKILL.md"),
    "note": Surface(kind="hook_note", file="note.md"),
    "section": Surface(kind="claude_md", file="section.md"),
}


@pytest.fixture
def art(tmp_path):
    make_plugin(tmp_path)
    erase = "Erases. Use when a drawing has smudges or stray lines."
    write(tmp_path / "skills/erase/SKILL.md", f"---\ndescription: {erase}\n---\n")
    write(tmp_path / "note.md", "Installed.\n")
    write(tmp_path / "section.md", "## Art\n\nWe draw here.\n")
    return lambda *names: read_plugin(tmp_path, {n: SURFACES[n] for n in names or SURFACES})


def candidate(number, parent, wording, score, proposer="optuna", verdict="dropped"):
    return Candidate(number, parent, wording, proposer, "", Standing(verdict, score))


def opening(plugin):
    baseline = candidate(0, None, plugin.baseline, 0.5, "baseline", "baseline")
    return Brief(baseline, [baseline], [], [], [])


def with_forms(wording, forms, places):
    return arranged(wording, forms, arrangement_of(wording, forms) | places)


def test_every_form_passes_the_lint_in_every_place_and_can_be_taken_out(art):
    plugin = art()
    forms = forms_for(Subject.of(plugin))
    assert len(forms) == 6
    for form in forms:
        for place in form.texts:
            wording = with_forms(plugin.baseline, forms, {form.name: place})
            assert lint(wording, plugin, tried=[plugin.baseline]) is None
            assert form.place_in(wording) == place
            assert with_forms(wording, forms, {form.name: OFF}) == plugin.baseline


def test_forms_are_written_from_the_plugin_s_own_text(art):
    plugin = art()
    forms = forms_for(Subject.of(plugin))
    places = {"phrase table": "claude_md", "yes or no": "hook_note", "directive": "description"}
    wording = with_forms(plugin.baseline, forms, places)
    assert "| a drawing has smudges or stray lines | art:erase |" in wording["section"]
    assert "| Makes things | art:draw |" in wording["section"]
    assert "each of art:draw, art:erase" in wording["note"]
    assert "art:erase" in wording["erase"]
    assert "art:draw" not in wording["erase"]


def test_the_config_s_clauses_are_tried_and_the_search_ends_without_a_repeat(art):
    plugin = art("draw")
    forms = forms_for(Subject.of(plugin), ["Prefer {skill} to ASCII."])[:3]
    search = ClauseSearch(plugin, forms)
    with ThreadPoolExecutor(4) as pool:
        texts = {offer.wording["draw"] for offer in pool.map(search, [opening(plugin)] * 7)}
    assert len(texts) == 7
    assert "Makes things. Prefer art:draw to ASCII." in texts
    with pytest.raises(Fault, match="has been tried"):
        search(opening(plugin))


def test_a_form_that_does_not_fit_is_not_offered(art):
    plugin = art("draw")
    forms = forms_for(Subject.of(plugin), ["Long. " * 200])
    proposal = ClauseSearch(plugin, forms[:2])(opening(plugin))
    assert proposal.why == 'Put "directive" in the description.'
    assert proposal.broad


def test_another_proposer_s_gain_is_not_credited_to_a_form(art):
    plugin = art()
    forms = forms_for(Subject.of(plugin))
    edited = plugin.baseline | {"draw": "Draws pictures."}
    formed = with_forms(edited, forms, {"directive": "hook_note"})
    candidates = [
        *opening(plugin).candidates,
        candidate(1, "c0", edited, 0.8, "dspy"),
        candidate(2, "c1", formed, 0.75),
        candidate(3, "c1", with_forms(edited, forms, {"boundary": "hook_note"}), 1, "", "racing"),
    ]
    assert [worth for _, worth in worths(candidates, forms)] == pytest.approx([0, -0.05])


@pytest.mark.parametrize("lever", ["directive", "boundary", "phrase table"])
def test_trials_keep_a_form_that_helps_and_leave_one_that_harms_across_resumes(art, lever):
    plugin = art()
    forms = forms_for(Subject.of(plugin))
    candidates = list(opening(plugin).candidates)
    leader = candidates[0]
    for number in range(1, 11):
        wording = ClauseSearch(plugin, forms)(Brief(leader, candidates, [], [], [])).wording
        assert wording not in [each.wording for each in candidates]
        places = arrangement_of(wording, forms)
        score = 0.5 + 0.1 * (places[lever] != OFF) - 0.1 * (places["initiative"] != OFF)
        candidates.append(candidate(number, leader.id, wording, score))
        leader = max(candidates, key=lambda each: each.standing.score)
    assert [each.standing.score for each in candidates[-4:]] == [0.6] * 4


@pytest.mark.parametrize(
    "failure",
    [
        {"polarity": "positive", "task": "Fix it.", "expected": ["erase"], "called": ["art:draw"]},
        {"polarity": "negative", "task": "Fix it.", "expected": ["draw"], "called": ["art:erase"]},
        {"polarity": "positive", "task": "My drawing has smudges."},
    ],
)
def test_a_form_goes_only_to_the_skill_that_the_failures_concern(art, failure):
    plugin = art("draw", "erase")
    search = ClauseSearch(plugin, forms_for(Subject.of(plugin)))
    wording = search(replace(opening(plugin), failures=[failure])).wording
    assert [name for name in wording if wording[name] != plugin.baseline[name]] == ["erase"]


@pytest.mark.parametrize(("fate", "trials"), [("kept", {1}), ("dropped", {1, 2, 3, 4})])
def test_forms_that_earn_nothing_get_few_trials(fate, trials):
    history, rng = [], random.Random(0)
    for number in range(12):
        name = choose(["dspy", "optuna"], history, {}, rng)
        history.append(candidate(number, "c0", {}, 0, name, fate if name == "dspy" else "dropped"))
    assert sum(each.proposer == "optuna" for each in history) in trials


def test_proposals_go_to_the_proposer_that_pays_off():
    history = [
        candidate(n, "c0", {}, 0.5, *[("dspy", "dropped"), ("optuna", "kept")][n % 2])
        for n in range(10)
    ]
    rng = random.Random(0)
    assert Counter(choose(["dspy", "optuna"], history, {}, rng) for _ in range(100))["optuna"] > 90
