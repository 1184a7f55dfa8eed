"""The stand-in's drafts never reach a paid run."""

import pytest

from optimizer.workspace.task import BY_STAND_IN
from tests.support import configure, wordopt

COUNTS = "1 tuning task and 2 held-out tasks"


@pytest.fixture
def drafted(confirmed):
    for file in ("scenarios/s1.yaml", "reserve/r1.yaml", "reserve/r2.yaml"):
        configure(confirmed, file, labelled=BY_STAND_IN)
    wordopt(confirmed, "lock", "--reason", "Drafted.")
    return confirmed


def test_every_paid_verb_refuses_them_before_it_spends(drafted, model):
    env, requests = model()
    for verb in ("tune --cells 60", "tune --resume", "grid", "confirm", "sandbox s2"):
        said = wordopt(drafted, *verb.split(), env=env, code=1).err
        assert COUNTS in said
        assert "`wordopt draft`" in said
    assert not requests


def test_the_free_verbs_warn_and_a_rehearsal_runs(drafted, model):
    env, _ = model()
    assert COUNTS in wordopt(drafted, "tune", "--plan", env=env).out
    assert COUNTS in wordopt(drafted, "check", "--json").out
    assert wordopt(drafted, "grid", "--rehearse", "--json").json["cells"] == 4
