"""A copy of each charge outside the ledger, so that spend outlives a ledger that is lost."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path


class Receipts:
    """A file for each run, which only grows, with a line for each charge."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, run: str, kind: str, item: str, usd: float) -> None:
        self._folder.mkdir(exist_ok=True)
        with (self._folder / f"{run}.jsonl").open("a", encoding="utf-8") as file:
            # The line break comes first, so that a line that was cut short spoils no other.
            file.write("\n" + json.dumps([kind, item, usd]))

    def __iter__(self) -> Iterator[tuple[str, str, str, float]]:
        """The run, kind, item and dollars of each charge."""
        for path in sorted(self._folder.glob("*.jsonl")):
            for line in path.read_text("utf-8", "replace").splitlines():
                with contextlib.suppress(ValueError, TypeError):
                    kind, item, usd = json.loads(line)
                    yield path.stem, str(kind), str(item), float(usd)

    def forget(self, run: str) -> None:
        (self._folder / f"{run}.jsonl").unlink(missing_ok=True)
