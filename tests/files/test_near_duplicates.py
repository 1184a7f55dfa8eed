"""The index of near-duplicates finds what comparing every pair finds."""

import random

from optimizer.files.words import NearDuplicates, alike, fingerprint


def test_the_index_agrees_with_alike():
    chance = random.Random(0)
    words = "draw a heron at dusk 絵 を ?".split()
    texts = [" ".join(chance.choices(words, k=chance.randrange(9))) for _ in range(250)]
    prints = [fingerprint(text) for text in texts]
    seen = NearDuplicates()
    for number, text in enumerate(texts):
        expected = [str(old) for old in range(number) if alike(prints[number], prints[old])]
        assert list(seen.all_like(text)) == expected
        assert seen.like(text) == (expected[0] if expected else None)
        seen.add(text, str(number))
