"""Whether a task holds a phrase in any form of its words: `creating files` in "create a file".

Irregular forms differ, so `writing` is not found in "wrote".
"""

import re
import unicodedata
from functools import lru_cache

from optimizer.files.words import runs, spaced_part

_LANGUAGES = {
    "LATIN": "english",
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}
"""The Snowball stemmer for each script. Trying more would join unrelated words."""
# Not `in`, `on` or `to`: without them `log in` would fire on any log.
_JOINING_WORDS = {"a", "an", "the", "and", "or", "of"}
_HAN = re.compile("[\u3005\u3400-\u9fff]+")
_HIRAGANA = re.compile("[\u3041-\u3096]+")
# Katakana; Hangul; Thai, Lao, Burmese and Khmer.
_OTHER_UNSPACED = re.compile(
    "[\u30a1-\u30fa\u30fc]+|[\uac00-\ud7a3]+|[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff]+"
)


def holds_stems(phrase: str, task: str) -> bool:
    """Whether each word of the phrase is in the task, in any order and with any ending."""
    phrase = _folded(phrase)
    task = _folded(task)
    han = _HAN.findall(phrase)
    found = [_holds_han(stretch, task) for stretch in han]
    found += [stretch in task for stretch in _OTHER_UNSPACED.findall(phrase)]
    found += [each in _stems(task) for each in _stems(phrase) - _JOINING_WORDS]
    if not found:
        # Beside other words these are only endings, particles and joints. Alone they are the cue.
        found += [stretch in task for stretch in _HIRAGANA.findall(phrase)]
        found += [each in _stems(task) for each in _stems(phrase)]
    return bool(found) and all(found)


def _holds_han(stretch: str, task: str) -> bool:
    """Nothing marks its words, so each character must occur beside one of its neighbours."""
    for place in range(len(stretch)):
        starts = [start for start in (place - 1, place) if 0 <= start <= len(stretch) - 2]
        pairs = [stretch[start : start + 2] for start in starts] or [stretch]
        if not any(pair in task for pair in pairs):
            return False
    return True


def _folded(text: str) -> str:
    """In lower case, and with no accents on Latin letters."""
    apart = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFKC", re.sub("(?<=[a-z])[\u0300-\u036f]+", "", apart))


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for (word,) in runs(spaced_part(text), 1))


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    # It loads every language, and most runs need none.
    import snowballstemmer

    script = unicodedata.name(word[0], "").partition(" ")[0]
    if script not in _LANGUAGES:
        return word
    return str(snowballstemmer.stemmer(_LANGUAGES[script]).stemWord(word))
