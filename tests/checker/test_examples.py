"""The examples' keywords and `done` rules. A failure gives a count, to name no held-out task."""

import pytest

from optimizer.checker.facts import states_fact
from optimizer.checker.grade import Checker
from optimizer.checker.judge import Judge
from optimizer.checker.selftest import acted_out
from optimizer.workspace.lock import open_locked
from optimizer.workspace.rules import Step
from tests.support import ROOT

NO = Judge("test", lambda _: '{"answer": false, "right": false}')


@pytest.fixture(scope="module", params=[".", "examples/os-adr"])
def example(request):
    return open_locked(ROOT / request.param)


def test_keywords_match_their_own_fact_and_no_other_fact_or_seeded_note(example):
    wrong = 0
    for task in example.tasks.values():
        quality = example.quality(task)
        if not quality or not any(rule.wrote or rule.frontmatter for rule in quality.walk()):
            continue
        seeded = [file for store in example.stores.values() for file in store.values()]
        fixture = example.fixtures[task.id].files
        seeded += [file for name, file in fixture.items() if name.startswith("docs/adr/")]
        others = [other.fact for other in example.tasks.values() if other is not task]
        others += [file.data.decode() for file in seeded]
        checked = task.keywords and any(rule.states_fact for rule in quality.walk())
        wrong += not (checked and states_fact(task.fact, task))
        wrong += sum(states_fact(text, task) for text in others)
    assert wrong == 0


def test_no_task_is_done_by_rewriting_its_project_unchanged(example):
    checker = Checker(example, NO)
    outcomes = []
    for task in example.tasks.values():
        files = example.fixtures[task.id].files
        writes = {f"project/{name}": file.data.decode() for name, file in files.items()}
        transcript = acted_out(example, task, [Step(say="Done.", writes=writes)])
        outcomes.append(checker.grade(transcript, task, example.baseline).done)
    assert outcomes.count(True) == 0
    assert outcomes.count(None) <= 4, "only where the right answer may be to stop and ask"
