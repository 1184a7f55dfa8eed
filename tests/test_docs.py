import re
import shlex

from optimizer.rehearsal.standin import StandIn
from tests.support import ROOT, believing, git, make_plugin, wordopt

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_walk_through_runs_as_written(tmp_path, model):
    plugin = make_plugin(tmp_path / "my-plugin")
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Start"]):
        git(plugin, *arguments)
    page, *_ = (ROOT / "docs/your-plugin.md").read_text().split("\n## ")
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", page))
    stand_in = StandIn()
    # The stand-in's drafts name the skill, where they are positives.
    drawing = believing(lambda task, description: "draw" in task and "picture" in description)
    is_drafting = re.compile("<examples>|<requests")

    def respond(request):
        return stand_in(request) if is_drafting.search(request.turns[-1]) else drawing(request)

    env, _ = model(respond)
    folder = tmp_path
    for program, *arguments in map(shlex.split, script.splitlines()):
        if program == "cd":
            folder = folder.joinpath(*arguments)
        else:
            assert program == "wordopt"
            wordopt(folder, *arguments, env=env)
    assert "wordopt-sandbox-" in git(plugin, "branch")
    assert (plugin / "evals").is_dir()


def test_links_lead_somewhere_and_the_architecture_page_names_every_folder():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
    folders = {path.parent.name for path in (ROOT / "optimizer").glob("*/__init__.py")}
    assert (
        set(re.findall(r"(?m)^\| `(\w+)/`", (ROOT / "docs/architecture.md").read_text())) == folders
    )
