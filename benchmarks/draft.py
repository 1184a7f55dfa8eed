"""What drafting 320 tasks costs at list prices, from the requests that wordopt really sends.

No model is asked. A server answers with texts of realistic length, and bills as a model that thinks
would. Four characters count as a token, and Claude Code's own prices apply.

    python benchmarks/draft.py
"""

import json
import random
import re
import tempfile
from pathlib import Path

from rig import environment, wordopt

from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.server import CHARACTERS_A_TOKEN, Reply, say, serve
from optimizer.claude.stand_in.agent import StandIn

TASK_CHARACTERS = 240
"""The longest of six public sets of trigger queries averages 93."""
BODY_CHARACTERS = 12_000
PROJECT_CHARACTERS = 1200
"""The prompt asks for 700, but code takes more tokens a character than prose."""
WITH_FILES = 1 / 3
"""The prompt asks for a quarter."""
DISPUTED = 0.1
THINKING_TOKENS = (0, 1000, 2500)


def filler(rng: random.Random, characters: int) -> str:
    return " ".join(f"w{rng.randrange(10_000):04}" for _ in range(characters // 6))


class Realistic:
    def __init__(self, thinking: int) -> None:
        self.calls = 0
        self._thinking = thinking
        self._stand_in = StandIn()

    def __call__(self, request: ApiRequest) -> Reply:
        if request.is_agent:
            # The screening's runs are not priced here. Every positive fails, so all is drafted.
            return Reply([say("Done.")], usage={"input_tokens": 0, "output_tokens": 0})
        self.calls += 1
        prompt = request.turns[-1]
        rng = random.Random(prompt)
        text = self._stand_in(request).content[0]["text"]
        if "<orders>" in prompt:
            text = "\n".join(_longer_task(json.loads(line), rng) for line in text.splitlines())
        elif "<requests>" in prompt:
            text = re.sub(r'"use": "[^"]*"', lambda use: _label(use[0], rng), text)
        elif "<examples>" not in prompt:
            text = _projects(prompt, rng)
        usage = {
            "input_tokens": len(json.dumps(request.body)) // CHARACTERS_A_TOKEN,
            "output_tokens": len(text) // CHARACTERS_A_TOKEN + self._thinking,
        }
        return Reply([say(text)], usage=usage)


def _longer_task(item: dict, rng: random.Random) -> str:
    task = f"{item['task']} {filler(rng, TASK_CHARACTERS - len(item['task']))}"
    return json.dumps({"n": item["n"], "task": task, "files": rng.random() < WITH_FILES})


def _label(use: str, rng: random.Random) -> str:
    return '"use": "unsure"' if rng.random() < DISPUTED else use


def _projects(prompt: str, rng: random.Random) -> str:
    items = []
    for number in map(int, re.findall(r'"n": (\d+)', prompt)):
        files = {"src/main.py": filler(rng, PROJECT_CHARACTERS)}
        items.append(json.dumps({"n": number, "files": files}))
    return "\n".join(items)


if __name__ == "__main__":
    for thinking in THINKING_TOKENS:
        model = Realistic(thinking)
        with tempfile.TemporaryDirectory() as scratch, serve(model) as url:
            folder = Path(scratch)
            body = filler(random.Random(0), BODY_CHARACTERS)
            (folder / "draw").mkdir()
            (folder / "draw/SKILL.md").write_text(f"---\ndescription: Draws.\n---\n\n{body}\n")
            flags = ("--plugin", folder / "draw", "--draft", "--usd", 10)
            made = wordopt(folder, environment(folder / "home", url), "init", folder / "ws", *flags)
        drafted = made["drafted"]
        tasks = made["scenarios"] + made["reserve"]
        print(
            f"{thinking:,} tokens of thinking a call: {tasks} tasks and {drafted['projects']} "
            f"projects in {model.calls} calls, for ${drafted['cost_usd']:.2f}."
        )
