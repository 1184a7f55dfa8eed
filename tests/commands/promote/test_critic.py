import json

from optimizer.commands.promote.critic import criticise
from optimizer.plugin.reading import read_plugin
from optimizer.plugin.surfaces.surface import Surface
from tests.support.workspaces import make_plugin, write


def test_the_critic_reads_the_whole_of_the_changed_skill_among_many(tmp_path):
    make_plugin(tmp_path)
    surfaces = {}
    for name in "abcdefghijklmnop":
        file = f"skills/{name}/SKILL.md"
        write(tmp_path / file, f"---\ndescription: Old.\n---\n{'Step. ' * 5000}End of {name}.")
        surfaces[name] = Surface(kind="description", file=file)
    plugin = read_plugin(tmp_path, surfaces)
    asked = []

    def ask(prompt):
        asked.append(prompt.user)
        return json.dumps({side: {"true": 1, "general": 1, "fair": 1} for side in "AB"})

    criticise(ask, plugin, "Goal.", [], plugin.baseline, plugin.baseline | {"p": "New."})
    assert "End of p." in asked[0]
    assert len(asked[0]) < 50_000
