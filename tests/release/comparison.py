"""What it means for today's JSON to keep the release's promise."""

from collections.abc import Collection, Iterator

import pytest

# Written for people, and free to be reworded.
PROSE = frozenset(
    """advice against cautions command critique detail error fix lines markdown next note notes
    objections reason reasons subject summary title warning warnings why""".split()
)
# These hold the user's own texts, under names that the user chose.
WORDINGS = frozenset({"wording", "before", "after", "surfaces"})


def differences(released, today, may_vary: Collection[str] = (), path: str = "") -> Iterator[str]:
    """Keys may be added. None may vanish, and only prose and `may_vary` may change value."""
    if isinstance(released, dict) and isinstance(today, dict):
        prose = () if path.rpartition(".")[2] in WORDINGS else PROSE
        for key, value in released.items():
            if key not in today:
                yield f"{path}.{key} is gone"
            elif key not in prose and key not in may_vary:
                yield from differences(value, today[key], may_vary, f"{path}.{key}")
            elif value is not None and type(today[key]) is not type(value):
                yield f"{path}.{key} was like {value!r}, and is {today[key]!r}"
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        for index, (old, new) in enumerate(zip(released, today, strict=True)):
            yield from differences(old, new, may_vary, f"{path}[{index}]")
    elif not _same(released, today):
        yield f"{path} was {released!r}, and is {today!r}"


def _same(released, today) -> bool:
    if isinstance(released, float):
        # A sum of dollars may be taken in another order.
        return today == pytest.approx(released, rel=1e-9)
    return type(today) is type(released) and today == released


def assert_kept(released, today, may_vary: Collection[str] = ()) -> None:
    broken = list(differences(released, today, may_vary))
    assert not broken, "\n".join(broken)
