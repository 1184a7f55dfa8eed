"""What real conversations show: what was offered, what Claude chose, and what the user typed.

Only positives are harvested, since a transcript does not show that a skill was unwanted.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from optimizer.checks.delivery.results import OFFERS_FOR_ADVICE, NotHarvested
from optimizer.commands.usage.conversations import BUILT_IN_COMMANDS, SavedConversation
from optimizer.plugin.plugin import Plugin

MAX_LISTED = 50
MAX_HARVEST = 500
_MEASURES = ("offered", "loaded", "typed")
_GAPS = {
    "used_though_not_offered": "used, though never offered",
    "by_hand_though_not_chosen": "used by hand, though not chosen",
}
_SECRETS = re.compile(
    r"""(?sx) -----BEGIN[ A-Z]*KEY-----.*?(?:-----END[ A-Z]*KEY-----|\Z)
    | \b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|npm|pypi)[-_][\w-]{10,}
    | \b(?:AKIA|ASIA|AIza)[\w-]{12,} | \beyJ[\w-]+\.[\w.-]+
    | (?<=://)[^\s/@]+(?=@) | \b[\w.+-]{1,64}@[\w-]+\.[\w.-]+
    | (?P<label>(?i: (?:password|passwd|pwd|passphrase|secret|token|key)\w*["']?
                     \s*(?:[:=]|\sis\s)\s*
                   | (?:bearer|--password)\s+))
      (?:"[^"\n]*"|'[^'\n]*'|\S+)
    | \b(?=[\w+/=-]{0,200}\d)[A-Za-z0-9][A-Za-z0-9+_=-]{27,}"""
)


def masked(text: str) -> str:
    """By the shapes that secrets usually have. It can miss one, so drafts must be reviewed."""
    return _SECRETS.sub(lambda found: f"{found['label'] or ''}[masked]", text)


def _full_names(plugins: Sequence[Plugin]) -> dict[str, str]:
    """Each name that means just one skill, and that skill as Claude Code lists it."""
    meanings = defaultdict(set)
    for plugin in plugins:
        for alias, skill in plugin.skill_names.items():
            meanings[alias].add(plugin.call_name(skill))
    unique = {alias: min(names) for alias, names in meanings.items() if len(names) == 1}
    return unique | {name: name for names in meanings.values() for name in names}


class UsageCounter:
    """Counts conversations. With plugins given, only their skills and hooks are reported.

    `pivot` is the time of the last promotion, if there is one to compare around.
    """

    def __init__(
        self,
        plugins: Sequence[Plugin],
        hooks: Sequence[str],
        mandatory: Sequence[str],
        pivot: float | None,
    ) -> None:
        self._names = _full_names(plugins)
        self._reported = set(self._names.values())
        self._hooks = hooks
        self._mandatory = mandatory
        self._pivot = pivot
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for name in self._names.values():
            self._counts[name] = Counter()  # So that a skill that never appears is reported too.
        self._notes: Counter[str] = Counter()
        self._missed: defaultdict[str, list[str]] = defaultdict(list)
        self.harvest: dict[tuple[str, ...], str] = {}
        """The turns after which the user typed a command, masked, and that command."""
        self.not_harvested: Counter[NotHarvested] = Counter()
        self.conversations = 0

    def _full(self, name: str, offered: set[str]) -> str:
        """A skill's name as Claude Code lists it, since users may leave out the plugin's."""
        if ":" in name:
            return self._names.get(name, name)
        if name in offered:
            return name
        if name in self._names:
            return self._names[name]
        return min((each for each in offered if each.endswith(f":{name}")), default=name)

    def _ours(self, names: Iterable[str], offered: set[str]) -> set[str]:
        """The full names of those that are to be reported."""
        found = {
            self._full(name, offered)
            for name in names
            if name in offered or name in self._names or name not in BUILT_IN_COMMANDS
        }
        return found & self._reported if self._names else found

    def add(self, conversation: SavedConversation) -> None:
        self.conversations += 1
        self._count_skills(conversation)
        for note in conversation.notes:
            if not self._names or note in self._hooks:
                self._notes[note] += 1
        self._note_missed(conversation)
        self._harvest_from(conversation)

    def _count_skills(self, conversation: SavedConversation) -> None:
        listed = conversation.offered
        offered = self._ours(listed, listed)
        loaded = self._ours(conversation.loaded, listed)
        typed = self._ours(conversation.typed, listed)
        by_hand = typed | self._ours(conversation.read, listed)
        groups = {
            "offered": offered,
            "loaded": loaded,
            "typed": typed,
            "used_though_not_offered": (loaded | by_hand) - offered,
            "by_hand_though_not_chosen": (by_hand & offered) - loaded,
        }
        if self._pivot is not None:
            period = "before" if conversation.started < self._pivot else "after"
            for measure in _MEASURES:
                groups[f"{period} {measure}"] = groups[measure] & offered
        for key, names in groups.items():
            for name in names:
                self._counts[name][key] += 1

    def _note_missed(self, conversation: SavedConversation) -> None:
        listed = conversation.offered
        used = {self._full(name, listed) for name in (*conversation.loaded, *conversation.typed)}
        for given in self._mandatory:
            name = self._full(given, listed)
            if name not in used:
                self._missed[name].append(conversation.id)

    def _harvest_from(self, conversation: SavedConversation) -> None:
        for command, request in conversation.typed.items():
            ours = self._ours([command], conversation.offered)
            if request is None or not ours:
                continue
            turns = tuple(map(masked, request.turns))
            if request.unfit:
                self.not_harvested[request.unfit] += 1
            elif len(self.harvest) >= MAX_HARVEST and turns not in self.harvest:
                self.not_harvested["over_limit"] += 1
            else:
                self.harvest.setdefault(turns, ours.pop())

    def report(self) -> dict[str, Any]:
        skills = dict(sorted(self._counts.items()))
        gaps = [
            {"artifact": name, "gap": gap, "conversations": counts[key]}
            for name, counts in skills.items()
            for key, gap in _GAPS.items()
            if counts[key]
        ]
        missed = {
            name: {"conversations": len(ids), "ids": ids[:MAX_LISTED]}
            for name, ids in self._missed.items()
        }
        never_loaded = [name for name, counts in skills.items() if not counts["loaded"]]
        promotion = None
        if self._pivot:
            promotion = {
                name: {"before": _measures(counts, "before "), "after": _measures(counts, "after ")}
                for name, counts in skills.items()
            }
        return {
            "conversations": self.conversations,
            "artifacts": {name: _measures(counts) for name, counts in skills.items()},
            "hook_notes": {masked(note): count for note, count in sorted(self._notes.items())},
            "gaps": gaps,
            "missed_mandatory": missed,
            "unused": never_loaded if self.conversations else [],
            "worth_rewording": [
                name for name in never_loaded if skills[name]["offered"] >= OFFERS_FOR_ADVICE
            ],
            "promotion": promotion,
        }


def _measures(counts: Counter[str], period: str = "") -> dict[str, int]:
    return {measure: counts[period + measure] for measure in _MEASURES}
