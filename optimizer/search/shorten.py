"""The search for the shortest descriptions that hold their score.

A step has up to three candidates: all the texts cut to a length, a longer try for those that lost
a task by it, and the text from before the step for those that lost one again. Where the listing
overflows, the lengths are those that fit, and otherwise half. Each step costs a few cells a skill.
The baseline runs only where a candidate fails.
"""

import math
import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Protocol

import numpy as np

from optimizer.errors import LimitReached
from optimizer.files.english import counted
from optimizer.plugin.surfaces.surface import Wording
from optimizer.search.room import SHORTEST, Room
from optimizer.search.scoreboard import Scoreboard
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.score import Indices
from optimizer.store.models import USER, Candidate
from optimizer.store.stop import Stop

SHORTER, LONGER, RESTORED = "shorter", "longer", "restored"
"""A candidate's place in its step, kept as its `rewrite`."""
MOST_STEPS = 3
WORTH_A_STEP = 0.8
"""A text is left alone unless it can be cut to this share of its length."""
LEAST_LONGER = 1.25
POSITIVES_A_SKILL = 2
LEAST_POSITIVES = 16
LEAST_NEGATIVES = 8
CELLS_A_SKILL = 3
LEAST_CELLS = 80
"""Once these are spent, another step is taken only to make the listing fit."""

Losses = dict[str, list[int]]
"""By surface, the tasks that its new text is taken to have lost."""


class ShorteningLab(Protocol):
    """Where the search gets cells and texts. Candidates are entered on the board for it."""

    board: Scoreboard
    candidates: list[Candidate]

    def measure(self, requests: Sequence[CellRequest[int, int, int]]) -> None:
        """May raise `LimitReached`, once those that did run are recorded."""

    def write(self, parent: Candidate, limits: Mapping[str, int], lost: Losses) -> dict[str, str]:
        """New texts within the limits, for as many as could be had. May raise `LimitReached`."""

    def add(
        self, parent: Candidate, texts: Wording, place: str, why: str, aims: Collection[int]
    ) -> bool:
        """False if that wording was already tried."""

    def called(self, candidate: int, task: int) -> set[str]:
        """The surfaces of the skills that were called where the candidate failed the task."""

    def record(self) -> None:
        """Store the standings, and commit the candidates that are judged."""


@dataclass(frozen=True)
class Texts:
    """Which texts may be shortened, and which tasks are whose."""

    skills: Sequence[Sequence[str]]
    """Each one's surfaces."""
    of_task: Sequence[frozenset[str] | None]
    """For each task, the surfaces of what it is about. None if its rule names nothing to call."""


class ShorterSearch:
    """All its state is in the candidates and on the board, so a resumed one goes on alike."""

    def __init__(self, lab: ShorteningLab, room: Room, texts: Texts) -> None:
        self._lab = lab
        self._board = lab.board
        self._room = room
        self._texts = texts
        self._surfaces = [name for skill in texts.skills for name in skill]
        self._aims_to_fit = bool(room.limits_to_fit(room.baseline, self._surfaces))
        self._positives: dict[str, list[int]] = {name: [] for name in self._surfaces}
        for task in np.unique(self._board.task[self._board.positive]).tolist():
            about = texts.of_task[task]
            for name in self._surfaces if about is None else about:
                self._positives[name].append(task)

    def run(self) -> Stop:
        """Until there is nothing left to cut, and say why; or raise `LimitReached`."""
        lab = self._lab
        if self._made():
            self._finish_step()
        else:
            self._try_the_users_own()
        while limits := self._next_limits():
            leader = lab.candidates[self._board.leader]
            texts = lab.write(leader, limits, {})
            aim = "to fit the skill listing" if self._aims_to_fit else "to about half"
            why = f"Shorten {_count(texts)} {aim}."
            if not (texts and lab.add(leader, texts, SHORTER, why, ())):
                break
            self._finish_step()
        return Stop("fits" if self._aims_to_fit and not self._overflows() else "shortest")

    def _made(self) -> list[Candidate]:
        return [each for each in self._lab.candidates if each.rewrite]

    def _overflows(self) -> bool:
        leader = self._lab.candidates[self._board.leader]
        return any(fit.dropped for fit in self._room.after(leader.wording))

    def _try_the_users_own(self) -> None:
        runners = self._board.runners
        for candidate in self._lab.candidates:
            if candidate.proposer == USER and runners[candidate.number].entry.races:
                number = candidate.number
                self._check(candidate)
                is_shorter = runners[number].entry.length < runners[self._board.leader].entry.length
                if is_shorter and runners[number].cells.any() and not len(self._lost(number)):
                    self._board.leader = number
                runners[number].judged = True
                self._lab.record()

    def _next_limits(self) -> dict[str, int]:
        """A text that has lost a task is cut no further."""
        board = self._board
        made = self._made()
        if sum(each.rewrite == SHORTER for each in made) >= MOST_STEPS:
            return {}
        if made and made[-1].number != board.leader:
            return {}
        settled = {name for each in made if each.rewrite != SHORTER for name in self._changed(each)}
        free = [name for name in self._surfaces if name not in settled]
        wording = self._lab.candidates[board.leader].wording
        if self._aims_to_fit:
            return self._room.limits_to_fit(wording, free)
        spent = sum(board.runners[each.number].begun.sum() for each in made)
        if spent >= max(LEAST_CELLS, CELLS_A_SKILL * len(self._texts.skills)):
            return {}
        # Nothing would show that a skill with no task holds its score.
        limits = {
            name: max(SHORTEST, len(wording[name]) // 2) for name in free if self._positives[name]
        }
        return {
            name: limit
            for name, limit in limits.items()
            if limit <= WORTH_A_STEP * len(wording[name])
        }

    def _finish_step(self) -> None:
        """From its latest candidate on."""
        lab = self._lab
        first = next(each for each in reversed(self._made()) if each.rewrite == SHORTER)
        before = lab.candidates[first.parent_number or 0]
        for runner in self._board.runners[first.number :]:
            runner.judged = False
        try:
            if self._made()[-1] is first:
                self._check(first)
                self._try_longer(first, before)
            if self._made()[-1].rewrite == LONGER:
                self._check(self._made()[-1])
        except LimitReached:
            # A step that is half checked is better than none, since the full grid follows.
            if self._aims_to_fit or not before.number:
                self._settle(first, before)
            raise
        self._settle(first, before)
        for runner in self._board.runners:
            runner.judged = True
        lab.record()

    def _try_longer(self, short: Candidate, before: Candidate) -> None:
        lost = self._losses(short, before)
        if not lost:
            return
        spare = min((fit.spare for fit in self._room.after(short.wording)), default=0)
        share = spare // len(lost) if self._aims_to_fit else math.inf
        limits = {}
        for name in lost:
            now, old = len(short.wording[name]), len(before.wording[name])
            limits[name] = int(min((now + old) / 2, max(LEAST_LONGER * now, now + share)))
        if texts := self._lab.write(short, limits, lost):
            why = f"Give more room to {_count(texts)} that lost a task."
            self._lab.add(short, texts, LONGER, why, _tasks_in(lost))

    def _settle(self, first: Candidate, before: Candidate) -> None:
        """The step's last candidate leads, once the texts that still lose are put back."""
        lab = self._lab
        last = self._made()[-1]
        self._board.leader = before.number
        if not self._board.runners[first.number].cells.any():
            return
        lost = {} if last.rewrite == RESTORED else self._losses(last, before)
        # A text that never arrived is not what passed the task, and would only take room.
        old = {
            name: before.wording[name]
            for name in lost
            if before.wording[name] != self._room.baseline[name] or not self._room.was_dropped(name)
        }
        why = f"Put back {_count(old)} that lost a task when shorter."
        if not old or lab.add(last, old, RESTORED, why, _tasks_in(lost)):
            self._board.leader = self._made()[-1].number

    def _changed(self, candidate: Candidate, since: Candidate | None = None) -> set[str]:
        since = since or self._lab.candidates[candidate.parent_number or 0]
        return {name for name, text in candidate.wording.items() if text != since.wording[name]}

    def _check(self, candidate: Candidate) -> None:
        number = candidate.number
        place = {task: place for place, task in enumerate(self._tasks_for(candidate))}
        slots = np.flatnonzero(self._board.slots_of(list(place)))
        slots = slots[np.argsort([place[task] for task in self._board.task[slots]], kind="stable")]
        self._top_up(number, slots, 1)
        self._top_up(0, self._lost(number), 1)
        # A lone failure may be a fluke.
        self._top_up(number, self._lost(number), 2)

    def _tasks_for(self, candidate: Candidate) -> list[int]:
        """Those that it is to mend, some of each changed skill's own in turns, and negatives."""
        board = self._board
        rng = random.Random(candidate.number)
        changed = self._changed(candidate)
        skills = [skill for skill in self._texts.skills if changed.intersection(skill)]
        each = max(POSITIVES_A_SKILL, LEAST_POSITIVES // max(1, len(skills)))
        negatives = np.unique(board.task[~board.positive]).tolist()
        pools = [(self._positives[skill[0]], each) for skill in skills]
        drawn = [rng.sample(pool, min(len(pool), most)) for pool, most in pools]
        in_turns = [task for turn in zip_longest(*drawn) for task in turn if task is not None]
        negatives = rng.sample(negatives, min(len(negatives), max(LEAST_NEGATIVES, len(skills))))
        aims = board.runners[candidate.number].entry.aims
        return list(dict.fromkeys([*aims, *in_turns, *negatives]))

    def _lost(self, candidate: int) -> Indices:
        """The slots that it only failed, unless the baseline was seen to fail them too."""
        board = self._board
        return np.flatnonzero((board.own_rates(candidate) == 0) & ~(board.own_rates(0) <= 0.5))

    def _losses(self, candidate: Candidate, before: Candidate) -> Losses:
        """A lost task is put down to the new text of its own skill, and of any called instead."""
        board = self._board
        changed = self._changed(candidate, before)
        slots = set(self._lost(candidate.number).tolist())
        if candidate.rewrite == LONGER:
            # If the limit came first, what the shorter one lost is not known to be mended.
            unmet = board.runners[candidate.number].cells == 0
            slots |= {slot for slot in self._lost(candidate.parent_number or 0) if unmet[slot]}
        if self._aims_to_fit:
            # To put a text back drops others for certain, so the baseline must be seen to pass.
            slots &= set(np.flatnonzero(board.own_rates(0) > 0.5).tolist())
        losses: Losses = {}
        for task in sorted({int(board.task[slot]) for slot in slots}):
            about = self._texts.of_task[task]
            called = self._lab.called(candidate.number, task)
            blamed = (called or changed) if about is None else about | called
            for name in sorted(changed & blamed):
                losses.setdefault(name, []).append(task)
        return losses

    def _top_up(self, candidate: int, slots: Indices, reps: int) -> None:
        begun = self._board.runners[candidate].begun
        while len(lacking := slots[begun[slots] < reps][: LEAST_POSITIVES * 2]):
            self._lab.measure([self._board.request(candidate, int(slot)) for slot in lacking])
            self._lab.record()


def _tasks_in(losses: Losses) -> list[int]:
    return sorted({task for tasks in losses.values() for task in tasks})


def _count(texts: Wording) -> str:
    return counted(len(texts), "text")
