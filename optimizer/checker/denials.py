"""Whether what a rule asks for was tried, and denied."""

from collections.abc import Iterator
from dataclasses import replace

from optimizer.checker.reads import targets_read
from optimizer.checker.rules import WRITERS, Reading, apply
from optimizer.claude.transcript import SKILL_DENIED, Call
from optimizer.files.globs import fits_rule
from optimizer.workspace.rules import Rule


def denied_attempt(rule: Rule, reading: Reading) -> Call | None:
    """The first denied call that could have met a rule which does not hold.

    A rule that asks for a call is met by the attempt, so no denial stands in its way.
    """
    denied = [call for call in reading.transcript.calls if call.denied]
    if not denied:
        return None
    unmet = list(_unmet(rule, reading))
    return next(
        (call for call in denied if any(_tries(call, each, reading) for each in unmet)), None
    )


def _unmet(rule: Rule, reading: Reading) -> Iterator[Rule]:
    """The parts that ask for an outcome and may lack it. The judge is not asked again."""
    if apply(rule, replace(reading, judge=None)).holds:
        return
    if parts := rule.any_of or rule.all_of:
        for part in parts:
            yield from _unmet(part, reading)
    elif rule.kind not in ("skill", "agent", "mcp", "tool", "not_"):
        yield rule


def _tries(call: Call, rule: Rule, reading: Reading) -> bool:
    if call.name == "Skill":
        is_own = str(call.input.get("skill")).lstrip("/") in reading.skill_names
        return is_own and (call.result or "").startswith(SKILL_DENIED)
    allowed = replace(call, denied=False, failed=False, result="")
    read = list(targets_read([allowed], reading.variables))
    if rule.read and any(target.reaches(rule.read) for target in read):
        return True
    if call.name not in (*WRITERS, "Bash"):
        return False
    # What a command names and does not just read, it may write, or run if it is the plugin's.
    paths = [path for path in reading.paths(call) if not any(each.reaches(path) for each in read)]
    goals = [rule.wrote or rule.frontmatter, "plugin/**" if call.name == "Bash" else None]
    return any(fits_rule(goal, path) for goal in goals if goal for path in paths)
