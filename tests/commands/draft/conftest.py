import pytest

from optimizer.commands.draft import needs


@pytest.fixture
def small_sets(monkeypatch):
    """40 tuning tasks and 60 held out, since every tuning task is run."""
    monkeypatch.setattr(needs, "FULL_PAIRS", {needs.TUNING: 20, needs.HELD_OUT: 30})
