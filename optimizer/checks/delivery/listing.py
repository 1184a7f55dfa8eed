"""Why the description of a skill, command or agent did not arrive whole in the listing."""

import posixpath
import re
from collections.abc import Iterator

from optimizer.checks.delivery.artifacts import Artifact
from optimizer.checks.delivery.frontmatter_losses import (
    NO_DESCRIPTION,
    cut_short,
    why_no_description,
)
from optimizer.checks.delivery.replay import Replayed
from optimizer.checks.delivery.results import Placement, left_out
from optimizer.checks.delivery.switches import USER_ONLY
from optimizer.files.text import one_line
from optimizer.plugin import frontmatter
from optimizer.plugin.layout import MANIFEST
from optimizer.plugin.plugin import nested_in
from optimizer.plugin.settings import LISTING_BUDGET
from optimizer.plugin.surfaces.kinds.descriptions import (
    LISTING_CHARACTERS,
    is_listed,
    listed_length,
)

UNREAD = "not-read"
LISTING_FULL = "listing-full"


def listed_as(artifact: Artifact, seen: Replayed) -> str | None:
    """As much of its description as arrived, or None if it is not listed."""
    if artifact.file in artifact.plugin.displaced:
        return None
    name = artifact.listed_name
    listed = (seen.request.agents if artifact.kind == "agent" else seen.request.skills).get(name)
    if listed is None and " " in name:
        # A name with a space cannot be told from a description's bullet without knowing it.
        entry = rf"(?m)^- {re.escape(name)}(?: \([^)]*\))?(?:: (.*))?$"
        found = re.search(entry, seen.request.context)
        listed = (found[1] or "") if found else None
    return None if listed is None else re.sub(r"\s+\(Tools: .*\)$", "", listed)


def unread(artifact: Artifact) -> Placement:
    folder = nested_in(artifact.file) or posixpath.dirname(artifact.file)
    wanted = ", ".join(artifact.values("paths")) or f"{folder}/"
    fix = "add such a file to the eval's paths, or widen `paths:`"
    return left_out(UNREAD, f"it arrives only after a file under {wanted} is read", fix)


def _keys(artifact: Artifact) -> tuple[str, ...]:
    return ("description",) if artifact.kind == "agent" else ("description", "when_to_use")


def _wanted(artifact: Artifact) -> str:
    parts = [frontmatter.field(artifact.text, key) for key in _keys(artifact)]
    return " - ".join(filter(None, parts))


def listing_loss(artifact: Artifact, seen: Replayed) -> Placement | None:
    listed = listed_as(artifact, seen)
    if not _description_arrived(artifact, listed):
        return _why_missing(artifact, listed, seen)
    for key in _keys(artifact):
        if loss := cut_short(artifact.text, key, listed or ""):
            return loss
    return seen.switches.denied(artifact)


def _description_arrived(artifact: Artifact, listed: str | None) -> bool:
    if not listed:
        return False
    if wanted := _wanted(artifact):
        return is_listed(wanted, listed)
    # Our reader found none. What is listed may be one all the same, or the body's first line.
    block = frontmatter.block(artifact.text)
    first_words = " ".join(listed.split()[:3])
    return bool(block and re.search(rf"description:\W*{re.escape(first_words)}", block[1]))


def _why_missing(artifact: Artifact, listed: str | None, seen: Replayed) -> Placement | None:
    if artifact.file in artifact.plugin.displaced:
        return _displaced(artifact)
    if artifact.kind != "agent":
        if listed is None and frontmatter.is_on(artifact.text, "disable-model-invocation"):
            fix = "remove `disable-model-invocation: true`"
            return left_out(USER_ONLY, "it is not listed", fix)
        if not listed and (loss := seen.switches.overridden(artifact)):
            return loss
    loss = seen.switches.denied(artifact) or why_no_description(artifact.text)
    if loss:
        return loss
    waits = artifact.values("paths") or nested_in(artifact.file)
    if listed is None and artifact.kind != "agent" and waits:
        return unread(artifact)
    if not _wanted(artifact):
        loss = cut_short(artifact.text, "description", "")
        if loss or artifact.kind == "command":
            return loss
        return left_out("no-description", NO_DESCRIPTION, "add `description:` to its frontmatter")
    return _why_unlisted(artifact) if listed is None else _why_cut(artifact, listed, seen)


def _displaced(artifact: Artifact) -> Placement:
    plugin = artifact.plugin
    other = plugin.displaced[artifact.file]
    if other in plugin.commands.values():
        detail = f"{other} is listed under its name"
        return left_out("shadowed-by-command", detail, "rename or remove that command")
    name = plugin.call_name(plugin.listed[other])
    detail = f'Claude Code names both it and {other} "{name}", and lists only that one'
    fix = "rename one of the two, in ASCII letters, digits and hyphens"
    return left_out("same-name", detail, fix)


def _why_unlisted(artifact: Artifact) -> Placement:
    plugin = artifact.plugin
    if artifact.file in plugin.skipped:
        detail = f"a plugin's {artifact.kind} is not loaded through a link"
        return left_out("behind-a-link", detail, "put the file itself there")
    if artifact.kind == "agent" and not plugin.loads_as_plugin and not artifact.fields.get("name"):
        return left_out(
            "no-name", "a project's agent needs a name", "add `name:` to its frontmatter"
        )
    if artifact.kind != "skill" and f"{artifact.kind}s" in plugin.manifest:
        detail = f"`{artifact.kind}s` in {MANIFEST} replaces its folder, and does not name it"
        return left_out("not-in-manifest", detail, f'add "./{artifact.file}" there')
    above = posixpath.dirname(posixpath.dirname(artifact.file))
    if f"{above}/SKILL.md" in plugin.files and plugin.layout == "plugin":
        detail = f"{above}/SKILL.md makes all of {above}/ one skill"
        return left_out("misplaced", detail, "move that file into a folder of its own")
    if artifact.file == ".claude/skills/SKILL.md":
        return left_out("misplaced", "a skill needs a folder of its own", "move it into one")
    fix = "see what `claude plugin validate` says"
    return left_out("not-listed", "Claude Code does not list it", fix)


def _why_cut(artifact: Artifact, listed: str, seen: Replayed) -> Placement:
    wanted = _wanted(artifact)
    if listed and not listed.endswith("…"):
        detail = f'the model sees another text under its name: "{one_line(listed, 60)}"'
        fix = "look for another file of that name, and for control characters in this one"
        return left_out("other-text", detail, fix)
    length = f"{listed_length(wanted):,} characters"
    if listed_length(wanted) != len(wanted):
        length += " (an emoji counts as two)"
    if listed and (limit := seen.switches.context("skillListingMaxDescChars")):
        detail = f"{length}, of which {limit} leaves {listed_length(listed):,}"
        return left_out("description-too-long", detail, "shorten it, or raise that setting")
    if listed_length(wanted) > LISTING_CHARACTERS:
        detail = f"{length}, of which the model sees {LISTING_CHARACTERS:,}"
        fix = "shorten it, with `when_to_use`, to 1,024 characters"
        return left_out("description-too-long", detail, fix)
    return listing_full(seen)


def listing_full(seen: Replayed) -> Placement:
    count = len(seen.request.skills)
    detail = f"with {count} skills the listing is full, so its description is dropped or cut"
    fix = "shorten the descriptions with `wordopt tune --shorten`, or remove skills"
    if budget := seen.switches.context("skillListingBudgetFraction"):
        fix += f", or raise {budget}"
    for file, kept in seen.switches.by_file.items():
        if LISTING_BUDGET in kept.get("env", ()):
            fix += f", or raise `{LISTING_BUDGET}` in {file}"
    return left_out(LISTING_FULL, detail, fix)


def remarks(artifact: Artifact, seen: Replayed) -> Iterator[str]:
    """What its author should know about a description that arrives."""
    if artifact.kind not in ("skill", "command", "agent"):
        return
    line = re.search(rf"(?m)^- {re.escape(artifact.listed_name)}[: ].*", seen.request.context)
    if re.search("[<>]", _wanted(artifact)) and line and re.search("&[lg]t;", line[0]):
        yield f"{artifact.path}: it arrives whole, with < and > shown as &lt; and &gt;"
    if artifact.kind == "agent" and line and artifact.fields.get("when_to_use"):
        yield f"{artifact.path}: an agent's `when_to_use` is not listed; put it in the description"
