"""Stored records, of any release, as today's types. Nothing else knows of an old format.

An upgrade takes a record's JSON and gives the fields of today's type. It runs at each read, and
leaves alone a record that needs none. A field that was added with a default needs no upgrade.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from optimizer.checker.verdict import CHECKER_VERSION
from optimizer.errors import BadInput
from optimizer.files.git import GitFailed, Repo
from optimizer.files.text import digest
from optimizer.files.tree import File
from optimizer.plugin.hooks import declared_hooks
from optimizer.store.confirmation import Confirmation
from optimizer.store.models import USER, Candidate, Run, wording_id
from optimizer.workspace.task_folders import read_tasks
from optimizer.workspace.workspace import Workspace

T = TypeVar("T")
Json = dict[str, Any]
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError)
"""What reading a damaged record raises."""
adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def read_record(shape: type[T], kind: str, record: Any) -> T:
    """`kind` is the name that it is stored under: a row's, memo's, folder's or event's."""
    upgraded = _UPGRADES[kind](record) if kind in _UPGRADES else record
    value: T = adapter(shape).validate_python(upgraded)
    return value


def is_use_by(use_id: str, result: Confirmation, run: Run, candidates: list[Candidate]) -> bool:
    """In format 1 a use of the held-out tasks named no wording, but its id can be made again."""
    winner = next((each for each in candidates if each.id == result.candidate), None)
    if winner is None:
        return False
    identities = sorted(
        f"served {run.backend} {alias} {run.resolved.get(alias)} {run.claude_code}"
        for alias in result.models
    )
    wordings = (wording_id(candidates[0].wording), wording_id(winner.wording))
    return digest(*wordings, identities, result.reps, result.lock)[:20] == use_id


def committed_tasks(repo: Repo, prefix: str, commit: str | None) -> list[str]:
    """A run of format 1 noted no tasks. These are the tuning tasks of the commit it began on."""
    if commit is None:
        return []
    try:
        found = repo.read_folder(commit, f"{prefix}scenarios")
        files = {name.removeprefix(prefix): File(data) for name, data in found.items()}
        return [task.text for task in read_tasks(files, "scenarios", to_run=False).values()]
    except (GitFailed, BadInput):
        return []


def is_graded_as_today(result: Confirmation, workspace: Workspace) -> bool:
    """Whether today's checker would pass the same cells as the one that gave this result."""
    version = result.checker_version
    if version == 1 and not _first_checker_differs(workspace):
        version = 2
    return version == CHECKER_VERSION


def _first_checker_differs(workspace: Workspace) -> bool:
    """A result of format 1 cannot be graded again for free, so it stands wherever it can."""
    tasks = workspace.tasks.values()
    graded = [workspace.checker.act, workspace.checker.quality]
    graded += [rule for task in tasks for rule in (task.act, task.quality)]
    rules = [rule for rule in graded if rule]
    parts = [part for rule in rules for part in rule.walk()]
    expecting = [task for task in tasks if task.expect_skill]
    skills = {name for part in parts for name in part.skill}
    skills |= {name for task in expecting for name in task.expected}
    may_refuse = any(hook.event == "PreToolUse" for hook in declared_hooks(workspace.plugin))
    return bool(
        workspace.checker.offer
        or any(part.read or part.judge for part in parts)
        or skills.difference(workspace.plugin.skill_names)
        or any(map(workspace.siblings, expecting))
        or (may_refuse and not all(rule.asks_only_for_a_call for rule in rules))
    )


def _run(record: Json) -> Json:
    if "state" in record:
        return record
    options = record["options"]
    latest = record["confirmation"]
    # Format 1 kept only the latest.
    every = record.get("confirmations") or ([latest] if latest else [])
    ended = options.get("searched")
    limits = (options.get("confirming") or record)["limits"]
    state = {
        **options,
        "phase": record["phase"],
        "stop": _stop(record["stopped"], record["reason"], limits) if record["stopped"] else None,
        "search_end": _stop(ended[0], ended[1], record["limits"]) if ended else None,
        "set_aside": {name: _set_aside(why) for name, why in options.get("set_aside", {}).items()},
        "confirm_request": options.get("confirming"),
        "confirmation": _confirmation(latest) if latest else None,
        "confirmations": [_confirmation(result) for result in every],
    }
    return {**record, "cell_version": record.get("method", 1), "request": options, "state": state}


def _stop(kind: str, sentence: str, limits: Json) -> Json:
    """Up to format 2 a stop had its kind and a sentence. These are the sentences of both."""
    if kind == "limit":
        return _limit_stop(sentence, limits)
    if kind == "converged":
        return _search_end(sentence)
    if kind == "interrupted" and sentence and not sentence.startswith("interrupted"):
        return {"cause": "error", "message": sentence}
    return {"cause": kind, "message": sentence}


def _limit_stop(sentence: str, limits: Json) -> Json:
    for name, limit in (("dollar", "usd"), ("time", "time"), ("cell", "cells")):
        if f"{name} limit" in sentence:
            return {"cause": "limit", "limit": limit}
    # It was not said which limit left too little, so the likeliest of those given stands.
    limit = next((name for name in ("cells", "usd") if limits.get(name)), "time")
    if found := re.search(r"needs (\d+) \w+, about \$([\d.]+) and (\d+) min", sentence):
        needs = {"cells": found[1], "usd": found[2], "seconds": 60 * int(found[3])}
        return {"cause": "test_does_not_fit", "limit": limit, "needs": needs}
    return {"cause": "limit", "limit": limit}


def _search_end(sentence: str) -> Json:
    if found := re.match(r"the last (\d+) (edits|proposals)", sentence):
        cause = "plateau" if found[2] == "edits" else "proposals_ran_dry"
        return {"cause": cause, "in_a_row": found[1]}
    cause = "no_room" if "no room to improve" in sentence else "rest_unfixed"
    if "no failure repeats" in sentence:
        cause = "no_failure_repeats"
    if found := re.match(r"the (.+) passes (\d+) of (\d+) ", sentence):
        leader = {"is_baseline": found[1] != "best wording", "passes": found[2], "cells": found[3]}
        return {"cause": cause, "leader": leader}
    return {"cause": cause, "message": sentence}


def _set_aside(sentence: str) -> Json:
    found = re.search(r"\(the proposer: (.*)\)\Z", sentence, re.DOTALL)
    return {"proposer_says": found[1] if found else None}


def _candidate(record: Json) -> Json:
    """Up to format 2, only its `why` said where it came from."""
    if "entered_from" in record:
        return record
    why = record["why"]
    if record["proposer"] == USER:
        return {**record, "entered_from": why.removeprefix("Entered from ").removesuffix(".")}
    rewrite = re.match(r"Rewrite \((\w+)\): ", why)
    return {**record, "rewrite": rewrite[1] if rewrite else None}


def _not_tested(result: Json) -> Json | None:
    """Up to format 2, a result had a sentence in its place."""
    grid = result["grid"]
    if result["opening"]:
        return None
    if not grid:
        return {"cause": "no_edit"}
    if result["spent"]:
        return {"cause": "used_up"}
    if found := re.search(r"of (\d+)(?: \((\d+) tasks.*\))? is too small", result["reason"]):
        return {"cause": "too_few", "tasks": found[2] or found[1], "distinct_tasks": found[1]}
    return {"cause": "no_gain"}


def _confirmation(record: Json) -> Json:
    if "checker_version" not in record:
        # Results have had counts for as long as they have come from the second checker.
        is_first = record["grid"] and not record.get("counts")
        record = {**record, "checker_version": 1 if is_first else 2}
    if (by := record["by"]) and not record.get("guard"):
        drops = {f"model {name}": -model["gain"] for name, model in by["model"].items()}
        guard = _guard({"negatives": -by["polarity"]["negative"]["gain"], **drops})
        record = {**record, "guard": guard}
    if "not_tested" in record:
        return record
    return {**record, "not_tested": _not_tested(record)}


def _recorded_run(record: Json) -> Json:
    candidates = [_candidate(candidate) for candidate in record["candidates"]]
    return {**record, "run": _run(record["run"]), "candidates": candidates}


def _held_out_use(record: Json) -> Json:
    result = record["result"]
    return {**record, "result": _confirmation(result) if result else None}


def _decision(entry: Json) -> Json:
    evidence = dict(entry["evidence"])
    for key in ("objections", "cautions"):
        evidence[key] = [_gate_reason(reason) for reason in evidence[key]]
    if not evidence.get("guard"):
        drops = {"negatives": evidence["negatives_drop"], "model": evidence["model_drop"]}
        evidence["guard"] = _guard(drops)
    causes = [_gate_reason(reason) for reason in entry.get("causes") or entry["reasons"]]
    return {**entry, "causes": causes, "evidence": evidence}


def _guard(drops: dict[str, float]) -> dict[str, str]:
    """Format 1 had no test for harm. It took a drop of more than five points for one."""
    return {name: "harmed" if round(drop, 9) > 0.05 else "clear" for name, drop in drops.items()}


def _gate_reason(reason: Json | str) -> Json:
    """Before causes, the log held sentences. Those in words since given up are told anew."""
    if not isinstance(reason, str):
        return reason
    return _GATE_SENTENCES.get(reason, {"cause": "as_logged", "facts": {"message": reason}})


_GATE_SENTENCES: dict[str, Json] = {
    "no candidate beat the baseline": {"cause": "no_edit"},
    "the plugin's wording is no longer the baseline that this winner beat; tune again": {
        "cause": "wording_changed"
    },
    "the reserve's confidence is below 0.70": {"cause": "below_floor", "facts": {"floor": 0.7}},
    "the threshold is shadow, which is never automatic": {"cause": "automatic_is_off"},
    "the negatives dropped by more than 5 points": {
        "cause": "harm",
        "facts": {"guarded": "negatives"},
    },
    "a model dropped by more than 5 points": {"cause": "harm", "facts": {"guarded": "model"}},
    "the reserve is spent": {"cause": "tasks_used_up"},
    "the instrument was relocked after confirmation": {"cause": "relocked"},
}

_UPGRADES: dict[str, Callable[[Json], Any]] = {
    # The ledger's rows and memos.
    "run": _run,
    "candidate": _candidate,
    "opening": _held_out_use,
    "paid-opening": _held_out_use,
    # The folders of `wordopt/record`.
    "runs": _recorded_run,
    "openings": _held_out_use,
    # The audit log's events.
    "decision": _decision,
}
