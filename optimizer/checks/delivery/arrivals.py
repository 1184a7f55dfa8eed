"""Whether each artifact arrived and where, and if it was lost on the way, the cause and the fix."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from optimizer.checks.delivery.artifacts import Artifact
from optimizer.checks.delivery.hook_losses import UNSET_VARIABLE
from optimizer.checks.delivery.hooks import hook_delivery, later_notes, sent_per
from optimizer.checks.delivery.listing import UNREAD, listed_as, listing_loss, unread
from optimizer.checks.delivery.misplaced_files import misplacement
from optimizer.checks.delivery.offered_texts import OfferedText
from optimizer.checks.delivery.replay import Replayed
from optimizer.checks.delivery.results import Arrival, CheckOutcome, Placement, left_out
from optimizer.checks.delivery.switches import USER_ONLY
from optimizer.checks.trigger_evals.files import Eval
from optimizer.claude.hook_response import passed_on
from optimizer.plugin.surfaces.surface import arrives

BARE = left_out(
    "bare-mode",
    "--bare skips hook notes, the listing and CLAUDE.md",
    "run Claude Code without --bare",
)


def outcome_of(
    trigger_eval: Eval, check: str, path: str, placed: Placement, passed: bool
) -> CheckOutcome:
    return CheckOutcome(
        trigger_eval.name,
        check,
        path,
        passed,
        placed.engine,
        placed.cause,
        placed.detail,
        placed.fix,
    )


def arrivals_in(
    trigger_eval: Eval, artifacts: Sequence[Artifact], seen: Replayed
) -> Iterator[Arrival]:
    """Whether each description and note arrives whole, and what it costs."""
    for artifact in artifacts:
        loaded_as = artifact.plugin.from_project(artifact.file)
        imported = artifact.plugin.layout == "project" and loaded_as in seen.instructions
        if artifact.kind == "file" and not imported and not misplacement(artifact, seen, artifacts):
            continue
        placed = placement(artifact, seen, artifacts)
        sees = listed_as(artifact, seen) or seen.instructions.get(loaded_as, "")
        # A command may be meant for the user alone.
        users_own = artifact.kind == "command" and placed.cause == USER_ONLY
        passed = placed.cause in ("", UNREAD) or users_own
        if artifact.kind == "hook" and not seen.bare:
            result = hook_delivery(artifact, seen, artifacts)
            sees = result.text
            passed = result.passed
        path = artifact.path
        if artifact.hook and placed.cause == UNSET_VARIABLE:  # Its script is not to blame.
            path = path.removesuffix(artifact.file) + artifact.hook.file
        outcome = outcome_of(trigger_eval, "arrival", path, placed, passed)
        per = sent_per(artifact.hook)
        yield Arrival(**vars(outcome), sees=sees, bytes=len(sees.encode()), per=per)


def with_missing(
    trigger_eval: Eval, arrivals: Sequence[Arrival], missing: Sequence[OfferedText]
) -> list[Arrival]:
    """A file whose offer is missing is named once, with that cause."""
    lost = {
        offer.path: outcome_of(trigger_eval, "arrival", offer.path, offer.loss, passed=False)
        for offer in missing
    }
    return [
        *(each for each in arrivals if each.path not in lost),
        *(Arrival(**vars(each), sees="", bytes=0, per="conversation") for each in lost.values()),
    ]


def placement(artifact: Artifact, seen: Replayed, artifacts: Sequence[Artifact]) -> Placement:
    if seen.bare:
        return BARE
    if artifact.kind != "file" and (said := seen.lacking.get(artifact.plugin.name)):
        fix = (
            "`dependencies` names plugins, not programs: take it out there, "
            "or pass that plugin's folder with --plugin too"
        )
        return left_out("dependency-missing", f"the plugin is not loaded: {said}", fix)
    if artifact.kind == "hook":
        return hook_delivery(artifact, seen, artifacts).placement
    if _in_instructions(artifact, seen):
        return Placement(frozenset({"must_load"}), _how_loaded(artifact))
    if artifact.kind in ("skill", "command", "agent"):
        return _in_listing(artifact, seen)
    if _printed(artifact, seen):
        return Placement(frozenset({"must_load"}), "a hook prints it")
    if artifact.kind == "file" and _mentioned(artifact, seen):
        return Placement(frozenset({"should_load"}), "text that is loaded names it")
    through_hook = _through_hook(artifact, seen, artifacts)
    if through_hook:
        return through_hook
    if artifact.kind == "instructions":
        return _why_not_loaded(artifact, seen)
    return misplacement(artifact, seen, artifacts) or left_out(
        "not-referenced",
        "nothing loads it or names it",
        f"import it from CLAUDE.md with @{artifact.file}, or print it from a SessionStart hook",
    )


def _why_not_loaded(artifact: Artifact, seen: Replayed) -> Placement:
    """Instructions with text in them are always due, unless they wait for a file to be read."""
    at_the_top = artifact.file.startswith(".claude/") or "/" not in artifact.file
    has_text = re.sub(r"(?s)<!--.*?-->", "", artifact.body).strip()
    due = at_the_top and has_text and not artifact.values("paths")
    return (seen.switches.excluded() if due else None) or unread(artifact)


def _in_instructions(artifact: Artifact, seen: Replayed) -> bool:
    """Under its own name, or that of a link to it."""
    if artifact.plugin.layout != "project":
        return False
    links = [name for name, file in artifact.plugin.files.items() if file.link == artifact.file]
    return any(
        artifact.plugin.from_project(name) in seen.instructions for name in (artifact.file, *links)
    )


def _in_listing(artifact: Artifact, seen: Replayed) -> Placement:
    tiers = {"must_load"} if _printed(artifact, seen) else set()
    loss = listing_loss(artifact, seen)
    if loss:
        return Placement(frozenset(tiers), loss.detail, loss.cause, loss.fix)
    return Placement(frozenset({*tiers, "skills", "should_load"}), _how_loaded(artifact))


def _printed(artifact: Artifact, seen: Replayed) -> bool:
    note = passed_on(artifact.body)
    # A text of a few characters would be found in any note.
    return len(note) > 3 and arrives(note, "\n".join([*seen.notes, *later_notes(seen)]))


def _mentioned(artifact: Artifact, seen: Replayed) -> bool:
    whole_path = rf"(?<![\w/.-])(?:\./|/sandbox/\S+/)?{re.escape(artifact.file)}\b"
    return re.search(whole_path, seen.standing_text) is not None


def _through_hook(
    artifact: Artifact, seen: Replayed, artifacts: Sequence[Artifact]
) -> Placement | None:
    """A file that declares hooks shares their fate. A file that a hook names shares its loss."""
    declares_hooks = artifact.file in artifact.plugin.hook_files
    for hook in artifacts:
        if hook.kind != "hook" or hook.plugin is not artifact.plugin:
            continue
        names_it = (
            hook.file == artifact.file or posixpath.basename(artifact.file) in hook.name + hook.text
        )
        if declares_hooks or names_it:
            placed = hook_delivery(hook, seen, artifacts).placement
            if declares_hooks or placed.cause:
                return placed
    return None


def _how_loaded(artifact: Artifact) -> str:
    if patterns := artifact.values("paths"):
        return f"a file that fits `paths: {', '.join(patterns)}` was read"
    if artifact.file.endswith("/CLAUDE.md") and not artifact.file.startswith(".claude/"):
        return f"a file in {posixpath.dirname(artifact.file)}/ was read"
    return "it is in every conversation"
