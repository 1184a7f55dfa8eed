"""The config's `style`: how the author wants a wording to read."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, StringConstraints

from optimizer.files.schema import Schema

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class WordingStyle(Schema):
    """Where the present text already breaks a rule, an edit may not break it further."""

    guide: str = ""
    forbid: tuple[Phrase, ...] = ()
    max_characters: int | None = Field(None, gt=0)
    """For each tuned surface."""

    def problems(self, text: str, before: str) -> Iterator[str]:
        """Each completes a sentence that starts with the surface's name."""
        for phrase in self.forbid:
            if _occurrences(phrase, text) > _occurrences(phrase, before):
                yield f'adds "{phrase}", which `style.forbid` rules out'
        if self.max_characters and len(text) > max(self.max_characters, len(before)):
            yield (
                f"is too long: {len(text):,} characters, and `style.max_characters` is "
                f"{self.max_characters:,}"
            )


def _occurrences(phrase: str, text: str) -> int:
    """As whole words, in scripts that put spaces between them."""
    phrase, text = (" ".join(each.casefold().replace("’", "'").split()) for each in (phrase, text))
    letter = "[0-9a-zß-öø-ɏα-ωа-џ]"
    start = f"(?<!{letter})" if re.match(letter, phrase[0]) else ""
    end = f"(?!{letter})" if re.match(letter, phrase[-1]) else ""
    return len(re.findall(f"{start}{re.escape(phrase)}{end}", text))
