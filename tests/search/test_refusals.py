"""Proposals that are turned down without a run."""

import pytest

from tests.support import proposer


def test_refusals_are_kept_and_counted_when_a_search_is_interrupted(library, workspace, tmp_path):
    cancel = library.Cancel()
    asked = tmp_path / "proposer.log"
    said = []

    class CancelAtSecondProposal(library.Progress):
        def say(self, text):
            said.append(text)

        def standings(self, candidates, best):
            if asked.exists() and len(asked.read_text().splitlines()) >= 2:
                cancel.request()

    # The refusal quotes this name, whose words must not decide how it is counted.
    command = proposer(tmp_path, "Text.", surface="a duplicate")
    watched = {"progress": CancelAtSecondProposal(), "cancel": cancel}
    with pytest.raises(library.Interrupted) as stopped:
        library.tune(workspace, rehearse=True, jobs=1, proposer_cmd=command, **watched)

    kept = (workspace / "runs" / stopped.value.data["run"] / "rejected.txt").read_text()
    refusals = kept.splitlines()
    assert refusals[0].startswith("a duplicate is not a tuned text")
    assert f"without a run: {len(refusals)} could not be used" in said[-1]
