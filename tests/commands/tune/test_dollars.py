"""A night on both default models, at list prices, within a limit in dollars."""

from collections import Counter
from dataclasses import replace

import pytest

from optimizer.measure.cell_price import FirstRequest
from optimizer.store.run_store import RunStore
from tests.support import GOOD, SECRET, believing, git, proposer, write
from tests.support.workspaces import make_workspace

TUNING, WEAK, ORDINARY, LIMIT = 40, 12, 8, 1.2
MODELS = ["sonnet", "haiku"]


def write_tasks(root, folder, count, hard):
    for n in range(count):
        word = "hard" if n < hard else ("plain", "other")[n % 2]
        text = f"{SECRET if folder == 'reserve' else 'Please'} a{n} b{n} {word} {folder}{n}"
        polarity = "negative" if word == "other" else "positive"
        task = {"polarity": polarity, "task": text, "weak_kind": n < hard, "labelled": "model"}
        write(root / f"{folder}/{folder}{n}.yaml", task)


def billing(request):
    """Bills a negative as if it had taken four replies."""
    agent = believing(lambda task, text: "plain" in task or ("hard" in task and text == GOOD))
    usage = FirstRequest().usage(4 if "other" in request.turns[0] else 1)
    return replace(agent(request), usage={"input_tokens": 0, **usage})


def test_a_night_spends_by_price_and_ends_within_its_limit(library, pay, tmp_path):
    pay(billing)
    root = tmp_path / "workspace"
    make_workspace(root, {"Draw it, plain.": True, "Sort some other invoices.": False}, {})
    write_tasks(root, "scenarios", TUNING - 2, hard=4)
    write_tasks(root, "reserve", WEAK + ORDINARY, hard=WEAK)
    library.lock(root)
    git(root, "init", "--initial-branch=main")
    git(root, "add", "--all")
    git(root, "commit", "--message", "Start")
    how = {"usd": LIMIT, "models": MODELS, "proposer_cmd": proposer(tmp_path, GOOD), "jobs": 2}
    library.grid(root, models=["haiku"], reps=1)
    plan = library.tune(root, plan=True, **how)
    assert plan.weak_tasks == WEAK
    assert plan.stored_cells == pytest.approx(0.8 * TUNING, abs=1)

    night = library.tune(root, **how)
    assert night.verdict == "confirmed"
    assert night.cost_usd < LIMIT
    store = RunStore(root)
    cells = [cell for cell in store.ledger.cells(store.find(None, "tune")) if not cell.sealed]
    met = {(cell.task, cell.model) for cell in cells}
    assert Counter(model for _, model in met)["haiku"] == plan.stored_cells
    assert len(met) <= TUNING + 1, "only the canary may be off the search's slots"


def test_the_plan_is_priced_from_the_request_that_the_model_gets(library, pay, workspace):
    pay()
    short = library.tune(workspace, plan=True, cells=100)
    (skill,) = workspace.glob("plugin/**/SKILL.md")
    longer = skill.read_text().replace("description: ", "description: " + "Draws well. " * 60)
    skill.write_text(longer)
    assert library.tune(workspace, plan=True, cells=100).likely_usd > short.likely_usd
