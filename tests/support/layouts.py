"""Folders laid out as people keep their skills."""

from tests.support.workspaces import write

MANIFEST = ".claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"


def document(name):
    """A skill, command or agent."""
    return f"---\nname: {name}\ndescription: Knows how to {name}.\n---\n\nGo and {name}.\n"


def echoing(text):
    return {"SessionStart": [{"hooks": [{"type": "command", "command": f"echo '{text}'"}]}]}


def listing(*entries, **more):
    """A marketplace. Unless it says otherwise, an entry is `art`, at the top."""
    plugins = [{"name": "art", "source": "./", **entry} for entry in entries]
    return {MARKETPLACE: {"name": "shop", "owner": {"name": "Kim"}, "plugins": plugins, **more}}


def lay_out(root, files, links=None):
    for name, content in files.items():
        write(root / name, content)
    for name, target in (links or {}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(target)
    return root
