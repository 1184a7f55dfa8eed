"""Past runs: from the ledger, or in a clone that has none, from git."""

import sys
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.files.schema import suggestion
from optimizer.store.database import Damaged
from optimizer.store.ledger import Ledger
from optimizer.store.models import BASELINE, Candidate, Run
from optimizer.store.record_branch import RecordBranch


@dataclass
class StoredRun:
    """A run, with its candidates and what it spent on each kind of work."""

    run: Run
    candidates: list[Candidate]
    spend: dict[str, tuple[int, float]]

    @property
    def cells(self) -> int:
        return self.spend.get("cell", (0, 0.0))[0]

    @property
    def usd(self) -> float:
        return sum(usd for _, usd in self.spend.values())

    @property
    def baseline(self) -> Candidate:
        return self.candidates[0]

    @property
    def searched(self) -> list[Candidate]:
        """The baseline and the search's edits, without those that were made for promotion."""
        return [each for each in self.candidates if each.standing.verdict != "edited"]

    @property
    def best(self) -> Candidate:
        """The candidate that went to confirmation, or else the search's best."""
        confirmation = self.run.confirmation
        return self.candidate(confirmation.candidate if confirmation else self.run.best)

    def candidate(self, name: str) -> Candidate:
        """By id, by the start of its commit, or as `baseline` or `best`."""
        aliases = {"baseline": BASELINE, "best": self.run.best, "winner": self.run.winner}
        name = aliases.get(name) or name
        for candidate in self.candidates:
            is_commit = len(name) > 6 and (candidate.commit or "").startswith(name)
            if is_commit or name in (candidate.id, str(candidate.number)):
                return candidate
        raise BadInput(
            f'run {self.run.id} has no candidate "{name}"; '
            f"`wordopt log` lists c0 to {self.candidates[-1].id}"
        )


def _is_locked(path: Path) -> bool:
    """As `FileLock` would tell, but that opens the file for writing."""
    import fcntl

    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


class RunStore:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.ledger = Ledger(root)

    @cached_property
    def record(self) -> RecordBranch:
        return RecordBranch(Repo(self.root))

    @cached_property
    def _recorded(self) -> dict[str, StoredRun]:
        pruned = self.record.forgotten_runs()
        recorded = self.record.read("runs", StoredRun)
        return {stored.run.id: stored for stored in recorded if stored.run.id not in pruned}

    def runs(self) -> list[Run]:
        """Oldest first."""
        runs = {name: stored.run for name, stored in self._recorded.items()}
        runs |= {run.id: run for run in self.ledger.runs()}
        return sorted(runs.values(), key=lambda run: run.started)

    def find(self, name: str | None = None, kind: str | None = None) -> Run:
        """The run with this id or end of an id; by default the latest, of `kind` if given."""

        def fitting(runs: list[Run]) -> list[Run]:
            if name:
                return [run for run in runs if run.id.endswith(name)]
            return [run for run in runs if kind in (None, run.kind)]

        # The ledger comes first, since reading git is slower.
        found = fitting(self.ledger.runs()) or fitting(self.runs())
        if found:
            run = found[-1]
            if kind not in (None, run.kind):
                raise BadInput(
                    f"run {run.id} is a {run.kind}, not a {kind}; `wordopt runs` lists them"
                )
            return run
        latest = [run.id for run in self.runs()[-10:]]
        if name and latest:
            raise BadInput(f'there is no run "{name}"; {suggestion(name, latest)}')
        raise BadInput(
            f"{self.root}: has no {kind or 'such'} run yet; "
            f"start one with `wordopt {kind or 'tune'} --rehearse`"
        )

    def latest(self, name: str | None = None) -> Run:
        """A grid has no search to tell of, so a tuning run comes first."""
        tuned = not name and any(run.kind == "tune" for run in self.ledger.runs() or self.runs())
        return self.find(name, "tune" if tuned else None)

    def load(self, run: Run) -> StoredRun:
        if candidates := self.ledger.candidates(run.id):
            return StoredRun(run, candidates, self.ledger.spend(run.id))
        if run.id not in self._recorded:
            raise Damaged(self.ledger.path, f"run {run.id} has no candidates")
        return replace(self._recorded[run.id], run=run)

    def runs_with_results(self) -> list[StoredRun]:
        """The runs that have a result: pruned ones too, and other workspaces' and clones'."""
        recorded = [stored for _, stored in self.record.everywhere("runs", StoredRun)]
        here = [self.load(run) for run in self.ledger.runs() if run.state.confirmations]
        return [stored for stored in (*recorded, *here) if stored.run.state.confirmations]

    def fetch_if_new(self) -> None:
        """A clone that has run nothing may not have been given the record either."""
        if not self.ledger.runs():
            self.record.fetch_once()

    def adopt(self, run: Run) -> StoredRun:
        """Copy a run that only git knows into the ledger, so that it can go on."""
        stored = self.load(run)
        if not self.ledger.candidates(run.id):
            self._charge_what_is_missing(stored)
            self.ledger.save_candidates(run.id, stored.candidates)
            self.ledger.save_run(run)
        return self.load(run)

    def _charge_what_is_missing(self, stored: StoredRun) -> None:
        """A clone has no receipts, and a run from before there were any has too few."""
        known = self.ledger.spend(stored.run.id)
        for kind, (count, usd) in stored.spend.items():
            known_count, known_usd = known.get(kind, (0, 0.0))
            missing_usd = max(0.0, usd - known_usd)
            for number in range(known_count, count):
                share = missing_usd / (count - known_count)
                self.ledger.charge(stored.run.id, kind, f"recorded {number}", share)

    def is_running(self) -> bool:
        lock = self.ledger.folder / "run.lock"
        if sys.platform != "win32" and not self.ledger.writable:
            return _is_locked(lock)
        try:
            with FileLock(lock, timeout=0):
                return False
        except Timeout:
            return True
        except PermissionError:
            return False
