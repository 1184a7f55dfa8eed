"""The stand-in's replies to the proposer, judge, critic and drafter, from the prompt alone."""

import json
import random
import re
from typing import Any

from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.stand_in import drafts, proposals, shorter
from optimizer.claude.stand_in.overlap import terms

_OFFER = re.compile(r"\b(shall i|should i|want me to|would you like|i can|i could)\b", re.I)


def answer(request: ApiRequest, noise: random.Random) -> str:
    prompt = request.turns[-1] if request.turns else ""
    if "<requests_needing_projects>" in prompt:
        return drafts.projects(_data(prompt, "requests_needing_projects"))
    if "<known_answer>" in prompt:
        return _judge(prompt)
    if "<version_A>" in prompt:
        return _criticise(prompt)
    if "<orders>" in prompt:
        return drafts.write(_data(prompt, "kinds"), _data(prompt, "orders"), noise)
    if "<unsorted>" in prompt:
        return drafts.sort(_data(prompt, "kinds"), _data(prompt, "unsorted"))
    if "<requests>" in prompt:
        return drafts.label(_data(prompt, "skills"), _data(prompt, "requests"))
    if "<examples>" in prompt:
        return drafts.survey(_data(prompt, "goal"), _data(prompt, "skills"))
    if "[[ ## failures ## ]]" in prompt:
        return _propose(prompt, noise)
    if "[[ ## neighbours ## ]]" in prompt:
        return _shorten(prompt)
    return "Done."


def _element(prompt: str, name: str) -> str:
    found = re.search(rf"<{name}>(.*?)</{name}>", prompt, re.DOTALL)
    return found[1].strip() if found else ""


def _data(prompt: str, name: str) -> Any:
    return json.loads(_element(prompt, name))


def _judge(prompt: str) -> str:
    transcript = _data(prompt, "transcript")
    known = terms(_element(prompt, "known_answer"))
    said = " ".join(
        [transcript["assistant"], *transcript["actions"], *transcript["new_files"].values()]
    )
    right = len(known & terms(said)) >= 0.5 * len(known)
    about_an_offer = "offer" in _element(prompt, "question").lower()
    yes = bool(_OFFER.search(said)) if about_an_offer else right
    return json.dumps({"why": "By word overlap.", "answer": yes, "right": yes and right})


def _criticise(prompt: str) -> str:
    fitted = terms(_element(prompt, "tasks")) - terms(_element(prompt, "plugin"))
    review = {}
    for name in "AB":
        used = terms(_element(prompt, f"version_{name}"))
        share = len(used & fitted) / max(1, len(used))
        review[name] = {
            "why": f"{share:.0%} of its words come from the tasks.",
            "true": 1,
            "general": round(1 - share, 2),
            "fair": 1,
        }
    return json.dumps(review)


def _inputs(prompt: str) -> dict[str, str]:
    # dspy heads each input with its name, and ends with how to reply.
    inputs = prompt.rpartition("\n\nRespond with")[0]
    _, *parts = re.split(r"^\[\[ ## (\w+) ## \]\]$", inputs, flags=re.MULTILINE)
    return dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))


def _shorten(prompt: str) -> str:
    orders = json.loads(_inputs(prompt)["texts"])
    edits = [{"text": shorter.shortened(order), "surface": name} for name, order in orders.items()]
    return json.dumps({"edits": edits})


def _propose(prompt: str, noise: random.Random) -> str:
    given = _inputs(prompt)
    data = ("bodies", "surfaces", "wording", "failures", "passes", "tried")
    asked = proposals.Asked(
        skill=given["skill"],
        assignment=given["assignment"],
        **{name: json.loads(given[name]) for name in data},
    )
    offered = proposals.propose(asked, noise)
    edits = [{"text": text, "surface": name} for name, text in offered.edits.items()]
    return json.dumps({"why": offered.why, "edits": edits, "aims": offered.aims, "unfair": []})
