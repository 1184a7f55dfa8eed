"""A plugin that is only a server, from `init` to a promotion."""

import yaml

from optimizer.claude.loopback import mcp
from optimizer.claude.loopback.server import Reply, say, use
from tests.support import DESCRIPTION, GOOD, configure, git, obedient, wordopt, write
from tests.support.mcp_servers import INSTRUCTIONS, ON_THE_SDK, WITHOUT_THE_SDK, server_plugin

PREFIX = "mcp__plugin_art_studio__"
DRAW = f"{PREFIX}draw"
BETTER = f"{INSTRUCTIONS} Look there when asked for any picture."
TUNING = {"Draw a picture of a heron.": True, "Why does my kettle hum?": False}
HELD_OUT = {
    **{f"One picture, {tree}.": True for tree in "alder birch cedar damson elm".split()},
    "The accounts are overdue.": False,
}


def reader(request):
    """Searches if the instructions say so, and then calls if the description does."""
    if not request.is_agent:
        return obedient(request)
    shown = mcp.texts(request)
    if "picture" in request.turns[0] and not mcp.has_acted(request):
        if "picture" in shown.get(DRAW, ""):
            return Reply([use(DRAW, subject="it")])
        if "picture" in shown[PREFIX] and not request.calls:
            return mcp.loading(request)
    return Reply([say("Done.")])


def queries(path, tasks):
    return write(path, [{"query": task, "should_trigger": label} for task, label in tasks.items()])


def test_the_texts_of_a_server_on_the_official_sdk_are_found(tmp_path):
    plugin = server_plugin(tmp_path / "art", ON_THE_SDK, python=())
    tasks = "--import", queries(tmp_path / "run.json", TUNING)
    chosen = "--surface", "mcp-studio-instructions", "--surface", "mcp-studio-draw"
    made = wordopt(tmp_path, "init", "ws", "--plugin", plugin, *tasks, *chosen, "--json", real=True)
    assert "mcp-studio-gallery" in made.json["offered"]
    surfaces = yaml.safe_load((tmp_path / "ws/wordopt.yaml").read_text())["surfaces"]
    assert surfaces["mcp-studio-draw"]["at"] == ["python draw.docstring"]


def test_instructions_and_a_docstring_are_tuned_confirmed_and_promoted(tmp_path, model):
    plugin = server_plugin(tmp_path / "art", WITHOUT_THE_SDK)
    git(tmp_path, "init", "--initial-branch=main")
    tasks = "--import", queries(tmp_path / "run.json", TUNING)
    tasks += "--reserve", queries(tmp_path / "held.json", HELD_OUT)
    chosen = "--surface", "mcp-studio-instructions", "--surface", "mcp-studio-draw"
    wordopt(tmp_path, "init", "ws", "--plugin", plugin, *tasks, *chosen, "--json", real=True)
    root = tmp_path / "ws"
    configure(root, models=["haiku"], reps=1)
    git(tmp_path, "add", "--all")
    git(tmp_path, "commit", "--message", "Start")

    env, _ = model(reader)
    wording = {"mcp-studio-instructions": BETTER, "mcp-studio-draw": GOOD}
    offer = write(tmp_path / "offer.json", {"wording": wording, "why": "Name the cue."})
    flags = "--proposer-cmd", f'cat "{offer}"', "--cells", "40", "-j", "2", "--json"
    tuned = wordopt(root, "tune", *flags, env=env, real=True)
    assert tuned.json["verdict"] == "confirmed", tuned.err

    promoted = wordopt(root, "promote", "--approve", "--json", env=env, real=True).json
    branch = promoted["branch"]
    assert git(tmp_path, "show", f"{branch}:art/server/instructions.txt") == BETTER
    server = git(tmp_path, "show", f"{branch}:art/server/main.py")
    assert server == WITHOUT_THE_SDK.replace(DESCRIPTION, GOOD).strip()
