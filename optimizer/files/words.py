"""Words, sentences and likeness of texts, in any script."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?=[^a-z])|(?<=[。！？])|\n\s*\n|\n(?=\s*[-*#])")
NEAR_DUPLICATE = 0.6
Fingerprint = frozenset[tuple[str, ...]]

# Where spaces do not mark words, a letter counts as a part of one. Sizes are twelfths of a word.
_WORD_SIZE = 12
_LETTER_SIZES = {
    "\u3005\u3400-\u9fff": 6,  # Han
    "\u3041-\u3096": 4,  # Hiragana
    "\uac00-\ud7a3": 4,  # Hangul, whose words carry their particles and are spaced at will
    "\u30a1-\u30fa\u30fc": 3,  # Katakana
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff": 3,  # Thai, Lao, Burmese and Khmer
}
_LETTERS = "".join(_LETTER_SIZES)
# `\w` leaves out combining marks, such as the vowels of Thai and Hindi.
_MARKS = "".join(
    mark for mark in map(chr, range(0x300, 0x3100)) if unicodedata.category(mark).startswith("M")
)
_PIECE = re.compile(rf"[{_LETTERS}][{_MARKS}]*|(?:[^\W_{_LETTERS}][{_MARKS}]*)+")
_LETTER = re.compile(f"[{_LETTERS}]")


def words(text: str) -> list[str]:
    """Chinese, Japanese and Thai come a character at a time. Stored hashes depend on the result."""
    return _WORD.findall(_folded(text))


def runs(text: str, length: float) -> set[tuple[str, ...]]:
    """Every shortest stretch of the text that is worth `length` words."""
    pieces = _PIECE.findall(_folded(text))
    sizes = [_size(piece[0]) for piece in pieces]
    wanted = round(length * _WORD_SIZE)
    found = set()
    end = 0
    size = 0
    for start in range(len(pieces)):
        while size < wanted and end < len(pieces):
            size += sizes[end]
            end += 1
        if size >= wanted:
            found.add(tuple(pieces[start:end]))
        size -= sizes[start]
    return found


def spelled(run: tuple[str, ...]) -> str:
    """One of `runs` as text, with spaces only where its script has them."""
    return re.sub(rf"(?<=[{_LETTERS}{_MARKS}]) (?=[{_LETTERS}])", "", " ".join(run))


def spaced_part(text: str) -> str:
    """The text less its unspaced scripts, so that a name set among them stands alone."""
    return _LETTER.sub(" ", text)


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_BREAK.split(text) if part.strip()]


def fingerprint(text: str) -> Fingerprint:
    """The text's words and word pairs, or stretches of letters that tell about as much."""
    # Stretches overlap, so a changed word spoils several. They are kept short to make up for it.
    features = runs(text, 2 / 3) | runs(text, 4 / 3)
    return frozenset(features or runs(text, 1 / _WORD_SIZE))


def likeness(one: Fingerprint, other: Fingerprint) -> float:
    """The share of their features that both have (Jaccard's index). Empty ones are the same."""
    shared = len(one & other)
    total = len(one) + len(other) - shared
    return shared / total if total else 1.0


def alike(one: Fingerprint, other: Fingerprint) -> bool:
    """Whether they are near-duplicates."""
    return likeness(one, other) >= NEAR_DUPLICATE


class NearDuplicates:
    """Named texts, among which the near-duplicates of another are found without trying each.

    A near-duplicate has at least 60% of a text's features, so it has one of any 40% of them and
    one more. Only the texts that have one of the rarest are compared, and none is missed. This is
    the prefix filter of set-similarity joins.
    """

    def __init__(self) -> None:
        self._names: list[str] = []
        self._prints: list[Fingerprint] = []
        self._holders: dict[tuple[str, ...], list[int]] = {}

    def add(self, text: str, name: str) -> None:
        features = _features(text)
        for feature in features:
            self._holders.setdefault(feature, []).append(len(self._names))
        self._names.append(name)
        self._prints.append(features)

    def like(self, text: str) -> str | None:
        """The name of the earliest near-duplicate."""
        return next(self.all_like(text), None)

    def all_like(self, text: str) -> Iterator[str]:
        """The names of all its near-duplicates, in the order of their adding."""
        features = _features(text)
        holders = sorted((self._holders.get(feature, []) for feature in features), key=len)
        may_differ = len(features) - int(NEAR_DUPLICATE * len(features))
        candidates: set[int] = set().union(*holders[: may_differ + 1])
        for number in sorted(candidates):
            if alike(features, self._prints[number]):
                yield self._names[number]


def _features(text: str) -> Fingerprint:
    # Texts without a word are all alike, so they are given one feature to share.
    return fingerprint(text) or frozenset({()})


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


@cache
def _size(first_letter: str) -> int:
    for letters, size in _LETTER_SIZES.items():
        if re.match(f"[{letters}]", first_letter):
            return size
    return _WORD_SIZE
