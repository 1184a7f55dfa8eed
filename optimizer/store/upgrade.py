"""Stored records, of any release, as today's types. Nothing else knows of an old format.

An upgrade takes a record's JSON and gives the fields of today's type. It runs at each read, and
leaves alone a record that needs none. A field that was added with a default needs no upgrade.
"""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from optimizer.claude.method import FIRST_METHOD
from optimizer.store.models import Run

T = TypeVar("T")
Json = dict[str, Any]
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError)
"""What reading a damaged record raises."""
_PLAIN_FIELDS = (
    *("id", "kind", "started", "backend", "models", "reps", "lock"),
    *("resolved", "claude_code", "basis", "best", "seconds"),
)
adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def read_record(shape: type[T], kind: str, record: Any) -> T:
    """`kind` is the name that it is stored under: a row's, a memo's or a folder's."""
    upgraded = _UPGRADES[kind](record) if kind in _UPGRADES else record
    value: T = adapter(shape).validate_python(upgraded)
    return value


def run_record(run: Run) -> Json:
    """A run in the layout that every release reads. `_run` is its inverse."""
    return {
        **{name: getattr(run, name) for name in _PLAIN_FIELDS},
        "method": run.method,
        "plugin": run.plugin,
        "uses": run.uses,
        "limits": run.limits.given(),
        "options": _options(run),
        "phase": run.state.phase,
        "stopped": run.stopped,
        "reason": run.reason,
        "confirmation": asdict(run.confirmation) if run.confirmation else None,
        "confirmations": [asdict(result) for result in run.state.confirmations],
    }


def _options(run: Run) -> Json:
    state = run.state
    options = asdict(run.request) if run.kind == "tune" else {}
    if state.search_end:
        options["searched"] = [state.search_end.kind, state.search_end.reason]
    if state.search_end or state.confirm_reps:
        options["confirm_reps"] = state.confirm_reps
    if request := state.confirm_request:
        options["confirming"] = {**vars(request), "limits": request.limits.given()}
    if state.set_aside:
        options["set_aside"] = state.set_aside
    if state.usage:
        options["usage"] = asdict(state.usage)
    return options


def _run(record: Json) -> Json:
    options = record["options"]
    latest = record["confirmation"]
    # Format 1 kept only the latest.
    every = record.get("confirmations") or ([latest] if latest else [])
    state = {
        **options,
        "phase": record["phase"],
        "stop": _stop(record["stopped"], record["reason"]) if record["stopped"] else None,
        "search_end": _stop(*options["searched"]) if "searched" in options else None,
        "confirm_request": options.get("confirming"),
        "confirmation": _confirmation(latest) if latest else None,
        "confirmations": [_confirmation(result) for result in every],
    }
    return {"method": FIRST_METHOD, **record, "request": options, "state": state}


def _stop(kind: str, reason: str) -> Json:
    return {"kind": kind, "reason": reason}


def _confirmation(record: Json) -> Json:
    return record


def _recorded_run(record: Json) -> Json:
    return {**record, "run": _run(record["run"])}


def _held_out_use(record: Json) -> Json:
    result = record["result"]
    return {**record, "result": _confirmation(result) if result else None}


def _gate_reasons(decision: Json) -> list[Json]:
    return [_gate_reason(reason) for reason in decision.get("causes") or decision["reasons"]]


def _gate_evidence(record: Json) -> Json:
    reasons = {key: list(map(_gate_reason, record[key])) for key in ("objections", "cautions")}
    return {**record, **reasons}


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
    "opening": _held_out_use,
    "paid-opening": _held_out_use,
    # The folders of `wordopt/record`.
    "runs": _recorded_run,
    "openings": _held_out_use,
    # Of a decision in the audit log.
    "gate reasons": _gate_reasons,
    "gate evidence": _gate_evidence,
}
