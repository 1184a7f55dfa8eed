"""What really answers for a model's alias. Cells are keyed by it, so unlike ones never mix."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from optimizer.claude.price import Model
from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo


@dataclass(frozen=True)
class AnsweringModel:
    """The model that answered first, and lately. A provider can swap it behind an unchanged id."""

    first: str | None = None
    now: str | None = None


class Identities:
    def __init__(
        self,
        ledger: Ledger,
        backend: str,
        model: Callable[[str], Model],
        say: Callable[[str], None],
    ) -> None:
        self._stored = Memo(ledger, "served", AnsweringModel)
        self._served: dict[str, AnsweringModel] = {}
        self._backend = backend
        self._model = model
        self._say = say
        self._lock = threading.RLock()

    def _asked_for(self, alias: str) -> str:
        model = self._model(alias)
        return f"{self._backend} {alias} {model.id} {model.claude_code}"

    def _seen(self, alias: str) -> AnsweringModel:
        asked_for = self._asked_for(alias)
        with self._lock:
            if alias not in self._served:
                self._served[alias] = self._stored.get(asked_for) or AnsweringModel()
            return self._served[alias]

    def of(self, alias: str, served: str | None = None) -> str:
        """The back end, model and Claude Code that answer for an alias: now, or as `served`."""
        seen = self._seen(alias)
        served = served or seen.now
        identity = f"served {self._asked_for(alias)}"
        # Whatever answered first needs no name, so a key can be made before the first cell.
        return identity if served == seen.first else f"{identity}, then {served}"

    def note(self, alias: str, served: str) -> None:
        with self._lock:
            seen = self._seen(alias)
            if seen.now == served:
                return
            self._served[alias] = AnsweringModel(first=seen.first or served, now=served)
            self._stored.put(self._asked_for(alias), self._served[alias])
        if seen.now:
            self._say(f"{alias} was {seen.now}, and is now {served}")
