"""The user is told before any code of a plugin is run with no jail."""

from collections.abc import Callable, Sequence

from optimizer.claude import jail
from optimizer.plugin.mcp import servers
from optimizer.plugin.plugin import Plugin


def warn_of_code(plugins: Sequence[Plugin], say: Callable[[str], None]) -> None:
    if jail.is_off() and any(each.hook_files or servers(each) for each in plugins):
        say(f"{jail.SWITCH} is off, so the plugin's hooks and MCP servers will now run as you.")
