"""Runs and candidates as the JSON that the ledger and `wordopt/record` hold."""

from dataclasses import asdict
from typing import Any

from optimizer.claude.method import FIRST_METHOD
from optimizer.store.confirmation import confirmation_from
from optimizer.store.counts import search_usage_from
from optimizer.store.limits import Limits
from optimizer.store.models import Candidate, Run, Standing
from optimizer.store.run_state import ConfirmRequest, RunState, Stop, TuneRequest

Json = dict[str, Any]
_PLAIN_FIELDS = (
    *("id", "kind", "started", "backend", "models", "reps", "lock"),
    *("resolved", "claude_code", "basis", "best", "seconds"),
)


def run_record(run: Run) -> Json:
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


def run_from(record: Json) -> Run:
    options = record["options"]
    request = TuneRequest(
        confirm=options.get("confirm", True),
        own_proposer=options.get("own_proposer", False),
        neutral=options.get("neutral", 0),
    )
    return Run(
        **{name: record[name] for name in _PLAIN_FIELDS},
        method=record.get("method", FIRST_METHOD),
        plugin=record.get("plugin", Run.plugin),
        uses=record.get("uses", Run.uses),
        limits=Limits(**record["limits"]),
        request=request,
        state=_state_from(record),
    )


def _state_from(record: Json) -> RunState:
    options = record["options"]
    confirm_request = None
    if asked := options.get("confirming"):
        confirm_request = ConfirmRequest(**{**asked, "limits": Limits(**asked["limits"])})
    latest = record["confirmation"]
    # Format 1 kept only the latest.
    every = record.get("confirmations") or ([latest] if latest else [])
    return RunState(
        phase=record["phase"],
        stop=Stop(record["stopped"], record["reason"]) if record["stopped"] else None,
        search_end=Stop(*options["searched"]) if "searched" in options else None,
        confirm_reps=options.get("confirm_reps", 0),
        confirm_request=confirm_request,
        set_aside=options.get("set_aside", {}),
        usage=search_usage_from(options["usage"]) if "usage" in options else None,
        confirmation=confirmation_from(latest) if latest else None,
        confirmations=tuple(map(confirmation_from, every)),
    )


def candidate_from(record: Json) -> Candidate:
    return Candidate(**{**record, "standing": Standing(**record["standing"])})
