"""Whether a person's edit of a run's wording may be weighed, and how it stands once it has been."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from optimizer.commands.promote import gate
from optimizer.commands.promote.edit_file import read_edit
from optimizer.commands.promote.evidence import (
    evidence_of,
    objection_to,
)
from optimizer.errors import BadInput
from optimizer.plugin.surfaces.surface import Wording
from optimizer.report.endings import PendingEdit
from optimizer.report.results.run import Promotion
from optimizer.report.sentences.gate_reasons import gate_reasons
from optimizer.stats.signs_of_harm import skill_doubts
from optimizer.store.run_store import RunStore, StoredRun
from optimizer.workspace.workspace import Workspace


def may_be_edited(workspace: Workspace, run_store: RunStore, stored_run: StoredRun) -> bool:
    evidence = evidence_of(workspace, run_store, stored_run)
    objections = tuple(each for each in evidence.objections if each.cause != "lint_fails")
    return gate.decide(replace(evidence, objections=objections), gate.SHADOW).decision != "discard"


def users_wording(workspace: Workspace, source: Wording, files: Sequence[Path]) -> Wording | None:
    """None if they changed nothing."""
    wording = read_edit(files, workspace.plugin, source)
    if wording == source:
        return None
    if objection := objection_to(workspace, workspace.baseline, wording):
        problem = gate_reasons([objection])[0]
        if objection.cause == "no_edit":
            problem = "it keeps every text that is in use, so there is nothing to promote"
        raise BadInput(
            f"{', '.join(map(str, files))}: {problem.rstrip('.')}. "
            "Your edit is kept there; mend it, and repeat the command"
        )
    return wording


def pending_edit(promotion: Promotion, files: Sequence[Path]) -> PendingEdit | None:
    found = promotion.recheck
    if found is None or promotion.applied or promotion.commit:
        return None
    looks_worse = found.verdict == "unclear" and found.passed_now < found.passed_before
    return PendingEdit(
        files=tuple(file.absolute() for file in files),
        is_discarded=promotion.decision == "discard",
        is_cut_short=found.cut_short,
        may_harm=looks_worse or bool(skill_doubts(found.skills)),
        critic=promotion.evidence.critic,
    )
