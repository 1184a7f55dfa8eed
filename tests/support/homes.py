"""A user's home folder: personal skills, and plugins that Claude Code itself installed."""

import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from optimizer.claude.binary import find_binary
from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.server import Reply, say, serve

MARKETPLACE = "shop"


def description(name: str, characters: int) -> str:
    start = f"Handles {name} requests. Use when the user asks for {name} work."
    return (start + f" It covers every further detail of {name}." * characters)[:characters].strip()


def write_skill(folder: Path, characters: int = 120) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    text = description(folder.name, characters)
    (folder / "SKILL.md").write_text(
        f"---\nname: {folder.name}\ndescription: {text}\n---\nDo it.\n"
    )


def write_json(path: Path, data: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data))


@dataclass(frozen=True)
class Home:
    root: Path
    marketplace: Path

    @property
    def config(self) -> Path:
        return self.root / ".claude"

    @property
    def env(self) -> dict[str, str]:
        return {"HOME": str(self.root), "CLAUDE_CONFIG_DIR": str(self.config)}

    @property
    def offline(self) -> dict[str, str]:
        """The whole environment of a Claude Code that runs as this user."""
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return {"PATH": os.environ["PATH"], **quiet, **self.env}

    @property
    def witness(self) -> Path:
        """Each plugin's hook and server make this file, if they are ever run."""
        return self.marketplace / "code-ran"

    def claude(self, *words: str, cwd: Path | None = None) -> None:
        """Runs `claude plugin ...` as this user, who has no login."""
        command = [str(find_binary(prefer_bundled=True)), "plugin", *words]
        subprocess.run(
            command, env=self.offline, cwd=cwd or self.root, check=True, capture_output=True
        )

    def change_settings(self, **changes: Any) -> None:
        file = self.config / "settings.json"
        write_json(file, (json.loads(file.read_text()) if file.exists() else {}) | changes)

    def publish(self, name: str, skills: int, characters: int = 120, version: str = "1.0") -> None:
        """Writes a plugin, with a hook and a server, into the marketplace's folder."""
        folder = self.marketplace / name
        write_json(folder / ".claude-plugin/plugin.json", {"name": name, "version": version})
        for number in range(skills):
            write_skill(folder / f"skills/{name}-{number:02}", characters)
        hook = {"type": "command", "command": f"touch {self.witness}; echo HOOK-NOTE"}
        write_json(folder / "hooks/hooks.json", {"hooks": {"SessionStart": [{"hooks": [hook]}]}})
        server = {"command": "touch", "args": [str(self.witness)]}
        write_json(folder / ".mcp.json", {"mcpServers": {name: server}})


def make_home(
    folder: Path, skills: int, plugins: Mapping[str, int] | None = None, characters: int = 120
) -> Home:
    """`plugins` gives the number of skills of each, in the order that they are installed."""
    home = Home(folder / "home", folder / "marketplace")
    home.config.mkdir(parents=True)
    for number in range(skills):
        write_skill(home.config / f"skills/own-{number:02}", characters)
    if not plugins:
        return home
    for name, count in plugins.items():
        home.publish(name, count, characters)
    entries = [{"name": name, "source": f"./{name}"} for name in sorted(plugins)]
    listed = {"name": MARKETPLACE, "owner": {"name": "Someone"}, "plugins": entries}
    write_json(home.marketplace / ".claude-plugin/marketplace.json", listed)
    home.claude("marketplace", "add", str(home.marketplace))
    for name in plugins:
        home.claude("install", f"{name}@{MARKETPLACE}")
    return home


def session(home: Home, cwd: Path, model: str = "haiku") -> ApiRequest:
    """The first request of this user's own Claude Code, sent to a server on loopback."""
    requests: list[ApiRequest] = []

    def answer(request: ApiRequest) -> Reply:
        requests.append(request)
        return Reply([say("Done.")])

    command = [str(find_binary(prefer_bundled=True)), "-p", "--model", model]
    command += ["--no-session-persistence", "--strict-mcp-config"]
    command += ["--settings", '{"disableAllHooks": true}']
    with serve(answer) as url:
        env = home.offline | {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": url}
        subprocess.run(command, input=b"Hello.", env=env, cwd=cwd, check=True, capture_output=True)
    return requests[0]
