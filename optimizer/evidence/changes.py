"""What pairs of runs say of a change, and the bets that `wordopt test` places on them."""

from functools import cached_property

import numpy as np

from optimizer.evidence.betting import Flags, Floats, Indices

LEAD = 2
MOST_PAIRS = 4
RATE_BETS = np.array([0.3, 0.6, 0.85])
FLIP_BETS = np.array([0.7, 0.95])


class Pairs:
    def __init__(self, differences: Floats, ended: Flags, rounds: int) -> None:
        self.differences = differences
        self.ended = ended
        self._rounds = rounds

    def differences_of(self, cases: Indices, stakes: Floats | float = 1.0) -> Floats:
        values = (self.differences[: self._rounds, cases] * stakes).ravel()
        return _until_gap(values, self.ended[: self._rounds, cases].ravel())

    @cached_property
    def _walks(self) -> tuple[Floats, Flags, Indices]:
        lead = np.zeros(self.ended.shape[1])
        used = np.zeros(len(lead), int)
        settled = np.zeros(len(lead), bool)
        for rep in range(MOST_PAIRS):
            steps = ~settled & (used == rep) & self.ended[rep]
            lead += np.where(steps, np.nan_to_num(self.differences[rep]), 0)
            used += steps
            settled |= steps & ((lead == 0) | (abs(lead) == LEAD) | (used == MOST_PAIRS))
        return np.trunc(lead / LEAD), settled, used

    def flips_of(self, cases: Indices) -> Floats:
        flips, settled, _ = self._walks
        return _until_gap(flips[cases], settled[cases])

    def repeats_wanted(self) -> list[tuple[int, int]]:
        _, settled, used = self._walks
        return [(int(used[case]), int(case)) for case in np.flatnonzero(~settled & (used > 0))]

    def means(self) -> Floats:
        rounds = self.differences[: self._rounds]
        counts = (~np.isnan(rounds)).sum(axis=0)
        return np.where(counts, np.nansum(rounds, axis=0) / np.maximum(counts, 1), np.nan)

    def moved(self, sign: int) -> Flags:
        total = sign * np.nansum(self.differences, axis=0)
        counts = (~np.isnan(self.differences)).sum(axis=0)
        moved: Flags = (total >= LEAD) & (total >= counts / 2)
        return moved


def _until_gap(values: Floats, known: Flags) -> Floats:
    head = values if known.all() else values[: known.argmin()]
    return head[~np.isnan(head)]


def _wealths(values: Floats, null: float, bets: Floats) -> Floats:
    logs = np.log1p(np.multiply.outer(values, bets)) - np.log1p(null * bets)
    wealths: Floats = np.exp(np.minimum(logs.cumsum(axis=0), 100)).mean(axis=1)
    return wealths


def wealth(values: Floats, bets: Floats) -> float:
    return float(_wealths(values, 0, bets)[-1]) if len(values) else 1.0


def exceeds(values: Floats, null: float, error_rate: float, bets: Floats = RATE_BETS) -> bool:
    return bool((_wealths(values, null, bets) >= 1 / error_rate).any())
