"""The git repository that holds a plugin."""

from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.plugin.plugin import Plugin


def plugin_repo(plugin: Plugin) -> Repo:
    top = Repo(plugin.root).top
    if top is None:
        raise BadInput(
            f"{plugin.root.resolve()}: is in no git repository, "
            "so there is no state to go back to; "
            "run `git init` there, commit the plugin, and try again"
        )
    return Repo(top)
