"""Runs and candidates as the objects that `--json` prints."""

from typing import Any

from optimizer.history.archive import Story
from optimizer.history.records import Candidate, Run


def run_facts(story: Story) -> dict[str, Any]:
    run, result = story.run, story.run.confirmation or {}
    return {
        "run": run.id,
        "rehearsal": run.rehearsal,
        "candidates": len(story.candidates) - 1,
        "cells": story.cells,
        "cost_usd": story.usd,
        "seconds": run.seconds,
        "best": run.best,
        "wording": story.candidate(run.best).wording,
        "winner": run.winner,
        "stopped": run.stopped,
        "reason": run.reason,
        **{key: result.get(key) for key in ("verdict", "confidence", "gain")},
        "confirmation": run.confirmation,
        "branch": f"wordopt/{run.id}",
    }


def candidate_facts(candidate: Candidate) -> dict[str, Any]:
    own = {key: getattr(candidate, key) for key in ("id", "parent", "proposer", "why", "commit", "wording")}
    return own | vars(candidate.standing)


def next_step(run: Run) -> str:
    if run.phase != "done":
        return f"{'confirm' if 'confirming' in run.options else run.kind} --resume"
    if run.kind == "grid":
        return "tune --plan"
    if run.confirmation is None and run.best != "c0":
        return "confirm"
    return "log"
