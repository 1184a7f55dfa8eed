"""The one test that may reach a hosted model: `pytest --hosted tests/test_hosted.py`.

It has never been run, so neither its result nor its cost is known.
"""

import pytest

from optimizer.claude.access import Access
from tests.support import spawn


def test_the_hosted_path_works_for_under_a_dollar(request, scrubbed_environment):
    if not request.config.getoption("--hosted"):
        pytest.skip("spends money; pass --hosted")
    env, workspace = (
        dict(Access.from_environment(scrubbed_environment).env),
        request.getfixturevalue("workspace"),
    )
    grid = spawn(workspace, "grid", "--usd", "0.25", "--json", env=env).json
    assert (grid["cells"], grid["errors"]) == (4, 0)
    assert grid["cost_usd"] > 0
    drafted = spawn(
        workspace,
        "draft",
        "--pairs",
        "1",
        "--reserve-pairs",
        "0",
        "--usd",
        "0.15",
        "--json",
        env=env,
    ).json
    assert drafted["scenarios"] == 2
    spawn(workspace, "lock")
    tuned = spawn(
        workspace, "tune", "--usd", "0.5", "--cells", "20", "--no-confirm", "--json", env=env
    ).json
    assert tuned["stopped"] in ("limit", "converged")
    assert grid["cost_usd"] + drafted["cost_usd"] + tuned["cost_usd"] < 1
