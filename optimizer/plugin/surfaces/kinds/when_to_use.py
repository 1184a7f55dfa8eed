"""The optional `when_to_use` of a skill or command."""

from optimizer.plugin.surfaces.kinds.owned import ListedField


class WhenToUse(ListedField):
    name = "when_to_use"
    when_seen = "listed after the description"
    rank = 20

    def tuned_by_default(self, text: str) -> bool:
        """Only where its author uses the field."""
        return bool(text)
