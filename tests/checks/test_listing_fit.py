"""The room in the skill listing, through the real binary."""

from optimizer.checks.delivery.listing_fit import fit_of_job
from optimizer.claude.access import Access
from optimizer.claude.job import Job
from optimizer.claude.loopback.probe import converse
from optimizer.files.tree import File
from tests.support import BINARY

SETTINGS = b'{"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "9000"}}'


def job_with(descriptions):
    files = {
        f"project/.claude/skills/{name}/SKILL.md": File(f"---\ndescription: {text}\n---\n".encode())
        for name, text in descriptions.items()
    }
    return Job(("Hello.",), "haiku", files | {"project/.claude/settings.json": File(SETTINGS)})


def dropped_from(descriptions):
    listed = converse(BINARY, job_with(descriptions)).requests[0].skills
    return tuple(name for name, text in listed.items() if not text)


def test_what_must_go_is_right_to_within_a_few_characters():
    texts = {"a": "x" * 1000, "b": "漢" * 500, "c": "x" * 1000, "d": "x" * 100}
    fit = fit_of_job(BINARY, job_with(texts), Access({}))
    assert fit.dropped == ("c",) == fit.after({}).dropped
    assert {"a", "b", "d"} <= set(fit.arrived)
    assert fit.total == len(fit.arrived) + 1

    assert dropped_from(texts | {"a": "x" * (1000 - fit.excess)}) == ()
    too_little = fit.excess - 5
    expected = fit.after({"a": -too_little}).dropped
    assert dropped_from(texts | {"a": "x" * (1000 - too_little)}) == expected != ()
