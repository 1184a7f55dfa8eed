"""The proposals that a search turned down without a run."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from optimizer.files.text import one_line
from optimizer.plugin.surfaces.lint import Refusal, RefusalCause

_COUNTED_AS: dict[RefusalCause, str] = {
    "copied": "copied a tuning task",
    "duplicate": "had been tried",
    "malformed": "came malformed",
    "unusable": "could not be used",
}


def refusals_text(refusals: Sequence[Refusal], listed_in: Path) -> str:
    causes = Counter(refusal.cause for refusal in refusals)
    counts = ", ".join(f"{count} {_COUNTED_AS[cause]}" for cause, count in causes.most_common())
    text = f"Proposals turned down without a run: {counts} (see {listed_in})."
    if copied := [refusal for refusal in refusals if refusal.cause == "copied"]:
        text += f"\nAn edit that would only fit these tasks: {one_line(copied[0].message, 200)}."
    return text
