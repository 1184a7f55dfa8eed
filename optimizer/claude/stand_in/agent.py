"""A stand-in for Claude that decides from the request alone.

It acts more often the more words the task shares with the wording that arrived, with seeded noise.
It decides again when a tool or Stop hook has spoken. It sees no label, task id or checker.
Its results say nothing about Claude.

It cannot follow a note that asks for other work than a call, so a rehearsal of a plugin that is
only a hook shows no gain.
"""

import html
import math
import random
import re
import threading
from collections import Counter

from optimizer.claude.hook_response import OPENING_EVENTS
from optimizer.claude.loopback import mcp
from optimizer.claude.loopback.request import ApiRequest, Note
from optimizer.claude.loopback.server import Block, Reply, say, use
from optimizer.claude.stand_in.answers import answer
from optimizer.claude.stand_in.overlap import FORBIDS, overlap, terms
from optimizer.files.text import digest
from optimizer.files.words import sentences, words

_KEEP = re.compile(r"\b(remember\w*|keep in mind|forget)\b", re.IGNORECASE)
_TEMPLATE = re.compile(r"^```\w*\n(---\n.*?)^```", re.DOTALL | re.MULTILINE)
_TARGET = re.compile(r"`([^`\s]*<[\w-]+>[^`\s]*\.md)`")
_CHORE = re.compile(
    r"\b(?:run `(?P<command>[^`\n]+)`|(?:read|open) `?(?P<file>\w[\w/-]*\.\w+))", re.IGNORECASE
)
_PREPARING = ("Read", "Bash", mcp.SEARCH)
_BUILT_IN = frozenset(
    """dataviz update-config keybindings-help code-review simplify fewer-permission-prompts loop
    claude-api workflow-authoring run plugin-authoring init security-review schedule verify debug
    batch claude Explore general-purpose Plan statusline-setup""".split()
)


class StandIn:
    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        self._asked: Counter[str] = Counter()
        self._lock = threading.Lock()

    def __call__(self, request: ApiRequest) -> Reply:
        if not request.is_agent:
            return Reply([say(answer(request, self._noise(request.turns)))])
        if request.skill_body:
            return Reply([_follow(request, request.skill_body)])
        has_news = any(note.after_replies == request.replies for note in _later_notes(request))
        has_called = any(call["name"] not in _PREPARING for call in request.calls)
        decides = not mcp.has_acted(request) or (has_news and not has_called)
        return Reply([self._decide(request) if decides else say("Done.")])

    def _noise(self, about: object) -> random.Random:
        """Reps send the same request, so each repeat gets the next draw."""
        key = digest(self._seed, about)
        with self._lock:
            self._asked[key] += 1
            return random.Random(f"{key} {self._asked[key]}")

    def _decide(self, request: ApiRequest) -> Block:
        task = " ".join(request.turns)
        # A note is read only up to the sandbox's path, which would make the noise vary with it.
        sandbox = request.project.rpartition("/")[0]
        standing = [note.split(sandbox)[0] for note in _distinct_notes(request)]
        standing += request.instructions.values()
        tools = mcp.choices(request)
        listed = request.agents | request.skills | tools
        skills = {name: text for name, text in listed.items() if name not in _BUILT_IN}
        pull = {name: _pull(task, name, text, standing) for name, text in skills.items()}
        noise = self._noise([request.model, task, skills, standing])
        if pull:
            best = max(pull, key=lambda name: pull[name])
            if noise.random() < _chance_of_acting(pull[best], request.model):
                if best in tools:
                    return mcp.reach_for(request, best)
                if best in request.skills:
                    return use("Skill", skill=best)
                return use("Agent", subagent_type=best, description="Delegate", prompt="Go on.")
        if request.memory and _KEEP.search(task) and noise.random() < 0.8:
            return use("Write", file_path=f"{request.memory}/fact.md", content=task)
        return _chore(request, task) or say("Done.")


def _later_notes(request: ApiRequest) -> list[Note]:
    return [note for note in request.notes if note.event not in OPENING_EVENTS]


def _distinct_notes(request: ApiRequest) -> list[str]:
    """A refusal may be shown twice, once after the hook's command."""
    later = dict.fromkeys(note.text for note in _later_notes(request))
    repeats = [text for text in later for other in later if other != text and other in text]
    return [*request.hook_notes, *(text for text in later if text not in repeats)]


def _chore(request: ApiRequest, task: str) -> Block | None:
    """The step that a task spells out. It is what gives a tool hook its turn to speak."""
    found = None if request.calls else _CHORE.search(task)
    if not found:
        return None
    if found["command"]:
        return use("Bash", command=found["command"])
    return use("Read", file_path=f"{request.project}/{found['file']}")


def _chance_of_acting(pull: float, model: str) -> float:
    """A logistic curve: about 3% with no pull, and even odds at a pull of just over 2."""
    timidity = 0.4 if "haiku" in model else 0.0
    log_odds_against = min(30, 3.5 + timidity - 1.6 * pull)
    return 1 / (1 + math.exp(log_odds_against))


def _pull(task: str, skill: str, description: str, standing: list[str]) -> float:
    """Words shared with what recommends the skill, less those shared with what forbids it."""
    mentions = [sentence for text in standing for sentence in sentences(text) if skill in sentence]
    relevant = sentences(description) + mentions
    forbidding = [sentence for sentence in relevant if FORBIDS.search(sentence)]
    recommending = [sentence for sentence in relevant if sentence not in forbidding]
    return overlap(task, " ".join(recommending)) - overlap(task, " ".join(forbidding))


def _follow(request: ApiRequest, body: str) -> Block:
    """Do what the skill's body spells out: write its template, or run its own script."""
    last_tool = request.calls[-1]["name"]
    if last_tool != "Skill":
        printed = request.results[-1][:1500] if last_tool == "Bash" else ""
        return say(f"Done. {printed}".strip())

    task = " ".join(request.turns)
    keywords = [word for word in dict.fromkeys(words(task)) if terms(word)]
    template = _TEMPLATE.search(body)
    target = _TARGET.search(body)
    if template and target:
        path = _note_path(request, target[1], keywords)
        content = re.sub(r"<[^<>\n]+>", keywords[0] if keywords else "entry", template[1])
        return use("Write", file_path=path, content=f"{content}\n{task}\n")

    # The body's first line is "Base directory for this skill: PLUGIN/skills/NAME".
    skill_folder = body.partition("\n")[0].partition(": ")[2]
    plugin = skill_folder.partition("/skills/")[0]
    script = re.search(rf'^python3? "?{re.escape(plugin)}/.*$', html.unescape(body), re.MULTILINE)
    if script:
        return use("Bash", command=re.sub(r"<[^<>]+>", " ".join(keywords[:30]), script[0]))
    return say("Done.")


def _note_path(request: ApiRequest, target: str, keywords: list[str]) -> str:
    """Fills in a path such as `$VAULT/<name>.md`."""
    path = re.sub(r"<[\w-]+>", "-".join(keywords[:3]) or "entry", target)
    path = re.sub(r"^\$\{?\w+\}?", lambda _: request.added_folder or ".", path)
    return path if path.startswith("/") else f"{request.project}/{path}"
