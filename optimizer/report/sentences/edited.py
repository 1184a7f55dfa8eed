"""What is said of a wording that a person edited. The figures of its source are not its own."""

from dataclasses import replace

from optimizer.files.english import counted
from optimizer.report.endings import Ending
from optimizer.report.results.run import EditCheck
from optimizer.report.sentences.harm import BEYOND_CHANCE
from optimizer.report.sentences.next_step import NextStep
from optimizer.report.sentences.skills import harmed_sentences, in_state, names
from optimizer.report.sentences.verdict import Explanation

_FATES: dict[Ending, str] = {"applied": ", but applied", "on_branch": ", and waiting on a branch"}
_FINDINGS = {
    "better": "That is a gain, though on tasks that the search has seen.",
    "same": "That shows no gain, but rules out a large loss.",
    "worse": "That shows a loss.",
    "unclear": "That does not rule out a loss.",
}


def of_the_edit(
    run: Explanation, found: EditCheck, source: str, step: NextStep | None = None
) -> Explanation:
    """With a `step`, the edit has not been applied."""
    lead = (
        f"This is {source} with a person's changes. On the tuning tasks it passed "
        f"{found.passed_now} of {counted(found.runs, 'run')}, and the wording before it "
        f"{found.passed_before}. {harmed_sentences(found.skills) or _FINDINGS[found.verdict]}"
    )
    if in_doubt := names(in_state(found.skills, "unsettled")):
        lead += f" Harm to {in_doubt} was not ruled out."
    if found.cut_short:
        lead += " The limit ended the check; a higher --usd goes on with it."
    is_worse = found.verdict == "worse"
    fate = "" if step else _FATES.get(run.ending, "")
    title = "Edited, and worse" if is_worse else f"Edited and unproven{fate}"
    if harmed := names(in_state(found.skills, "harmed")):
        title = f"Edited, and it harms {harmed}"
    return replace(
        run,
        tone="bad" if is_worse else "warning",
        title=title,
        lead=f"{lead} It has had no held-out test.",
        how_sure=BEYOND_CHANCE if harmed else "",
        doubts=[],
        next=step or run.next,
        search="",
        certainty="",
        details=[],
        measured=None,
        wording_label="Edited wording",
        skills=found.skills,
    )


def of_its_run(run: Explanation, edit: str, source: str) -> Explanation:
    """`run` is told as if nothing had been promoted, but for its ending and its next step."""
    return replace(
        run,
        tone="warning",
        title=f"Edited and unproven{_FATES[run.ending]}" if run.ending in _FATES else "Reverted",
        how_sure="",
        lead=f"A person edited {source} into {edit}, which has had no held-out test. "
        f"All that follows is about {source}, as it was before the edit. {run.account}",
        wording_label="Wording before the edit",
    )
