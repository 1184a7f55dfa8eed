"""The models and the proposer that tests tune against."""

import json
import re
import sys

from optimizer.claude.loopback.server import Reply, say, use
from optimizer.claude.stand_in.agent import StandIn
from optimizer.workspace.task import BY_STAND_IN
from tests.support.workspaces import GOOD, write

KEY = "dummy-key-for-tests"


def paying(url):
    return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": url}


def subscribing(env):
    """The same server, with a subscription in place of the key."""
    return {"CLAUDE_CODE_OAUTH_TOKEN": KEY, "ANTHROPIC_BASE_URL": env["ANTHROPIC_BASE_URL"]}


def paid_stand_in():
    """A paid run refuses tasks that say they are the stand-in's."""
    stand_in = StandIn()

    def respond(request):
        reply = stand_in(request)
        if request.is_agent:
            return reply
        return Reply([say(reply.content[0]["text"].replace(BY_STAND_IN, "model"))])

    return respond


def believing(draws):
    """A model that calls the skill when `draws(task, description)`.

    As the proposer it offers `GOOD`, and as the critic it finds no fault.
    """

    def respond(request):
        if not request.is_agent:
            return Reply([say(_answer(request.turns[-1]))])
        if not request.calls and draws(request.turns[0], request.skills.get("art:draw", "")):
            return Reply([use("Skill", skill="art:draw")])
        return Reply([say("Done.")])

    return respond


def _answer(prompt):
    if "[[ ## failures ## ]]" in prompt:
        surface = re.search(r"[\w-]*description", prompt.partition("[[ ## wording ## ]]")[2])[0]
        return json.dumps({"why": "Name the cue.", "edits": [{"text": GOOD, "surface": surface}]})
    faultless = {"why": "Fine.", "true": 1, "general": 1, "fair": 1}
    return json.dumps({"A": faultless, "B": faultless})


obedient = believing(lambda task, description: "picture" in task and "picture" in description)


def proposer(folder, *texts, surface="description"):
    """A `--proposer-cmd` that offers these texts in turn, then repeats the last."""
    script = write(
        folder / "proposer.py",
        "import json, pathlib, sys\n"
        "seen = pathlib.Path(__file__).with_suffix('.log')\n"
        "with seen.open('a') as log: log.write(sys.stdin.read() + '\\n')\n"
        f"texts = {texts!r}\n"
        "text = texts[min(len(seen.read_text().splitlines()), len(texts)) - 1]\n"
        f"print(json.dumps({{'wording': {{{surface!r}: text}}, 'why': 'Try ' + text[-40:]}}))\n",
    )
    return f'"{sys.executable}" -S "{script}"'
