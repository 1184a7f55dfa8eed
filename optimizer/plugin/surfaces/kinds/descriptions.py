"""The `description` and `when_to_use` of a skill, command or agent, which Claude Code lists."""

import re

from optimizer.plugin import frontmatter
from optimizer.plugin.strings.place import MASK, NotFound, Place
from optimizer.plugin.surfaces import frontmatter_style
from optimizer.plugin.surfaces.kinds.base import ShownToModel, SkillPart
from optimizer.plugin.surfaces.surface import PLACEHOLDER, Surface

LISTING_CHARACTERS = 1536
"""Claude Code cuts a skill's entry in its listing here."""
_LISTED_FIELDS = ("description", "when_to_use")

_UNSEEN = re.compile(r"\\n?|[\s\u034f\u115f\u1160\u3164\ufe00-\ufe0f\U000e0100-\U000e01ef]")
"""Marks that show nothing may be dropped. In a project's agent, a typed line break becomes one."""


class ListedField(SkillPart):
    """A field of the frontmatter that Claude Code lists. The kind's name is the field's key."""

    max_characters = 1024

    def locate(self, text: str, surface: Surface) -> Place:
        span = frontmatter.entry(text, self.name)
        if span is None:
            raise NotFound(
                "has no frontmatter that Claude Code can read; "
                "make `---` its first line, and close the block"
            )

        def encode(new: str) -> str:
            if new == MASK:  # Locks hold this spelling, whatever the author's style is.
                return frontmatter_style.on_one_line(text, self.name, new)
            return frontmatter_style.like_the_author(text, span, self.name, new) if new else ""

        return Place(*span, frontmatter.field(text, self.name), encode)

    def why_altered(self, text: str, before: str) -> str | None:
        if _angle_brackets(text) > _angle_brackets(before):
            return "holds < or >, which Claude Code would show as &lt; or &gt;; use words"
        return None

    def why_cut(self, data: bytes, surface: Surface) -> str | None:
        values = [frontmatter.field(data.decode(), key) for key in _LISTED_FIELDS]
        entry = " - ".join(value for value in values if value)
        if listed_length(entry) > LISTING_CHARACTERS:
            return f"would be cut: Claude Code lists {LISTING_CHARACTERS:,} characters a skill"
        return None

    def reaches_model(self, text: str, surface: Surface, shown: ShownToModel) -> bool:
        # Two fields share an entry, and a baseline may overflow it, so only the start is sought.
        return is_listed(text[: LISTING_CHARACTERS // 2 - 1], shown.listing)


class Description(ListedField):
    name = "description"
    when_seen = "listed at the start of every conversation; decides whether the skill is called"


class WhenToUse(ListedField):
    name = "when_to_use"
    when_seen = "listed after the description"


def listed_length(text: str) -> int:
    """As Claude Code counts towards its limit: in UTF-16 units, of which an emoji takes two."""
    return len(text.encode("utf-16-le", errors="surrogatepass")) // 2


def is_listed(text: str, listing: str) -> bool:
    """Whether all of `text` is there, but for what Claude Code respells in a listing."""
    whole = _letters(listing)
    return all(_letters(part) in whole for part in PLACEHOLDER.split(text))


def _letters(text: str) -> str:
    text = _UNSEEN.sub("", text).replace("&lt;", "<").replace("&gt;", ">")
    return text if text.isprintable() else "".join(filter(str.isprintable, text))


def _angle_brackets(text: str) -> int:
    return text.count("<") + text.count(">")
