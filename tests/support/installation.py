"""What the scripted executor finds in a sandbox, shows the model, and does for it."""

import itertools
import json
import re
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path

from optimizer.claude.hook_response import passed_on
from optimizer.claude.loopback.server import say
from optimizer.claude.sandbox import changes
from optimizer.claude.transcript import ROOT
from optimizer.plugin import frontmatter

INTERPRETERS = ("python", "python3", "perl", "node")
"""The binary never runs these unasked. Of other commands it allows some that look harmless."""
SHIPPED = ("os-vault", "os-adr")
"""Their hooks start Python, which costs more than all the rest of a cell, and their output
depends on the sandbox alone. An unknown hook may keep state elsewhere, so it always runs."""
START_COMMAND = 'sh "${CLAUDE_PLUGIN_ROOT}/hooks/start.sh"'
START_SCRIPT = 'cat "$CLAUDE_PLUGIN_ROOT/hooks/note.md"\n'
"""The hook of the tests' own plugin. It too depends on the sandbox alone."""

_hook_outputs = {}


class Unscripted(AssertionError):
    def __init__(self, what):
        super().__init__(f"the scripted executor cannot play {what}; pass real=True")


class ToolFailed(Exception):
    pass


class Denied(ToolFailed):
    pass


class Installation:
    def __init__(self, job, root, env):
        self.root = root
        self._job = job
        self.project = root / "project"
        self.memory = root / "home/.claude/projects/project/memory"
        self._env = env | {"CLAUDE_PROJECT_DIR": str(self.project)}
        self._flags = [flag.replace(ROOT, str(root)) for flag in job.flags]
        self._notes = []
        if (self.project / ".claude").exists() or "--bare" in self._flags:
            raise Unscripted("a project's own settings, or bare mode")
        folders = map(Path, self._values("--plugin-dir"))
        self.plugins = {_plugin_name(folder): folder for folder in folders}
        self.skills = {
            f"{name}:{file.parent.name}": file
            for name, folder in self.plugins.items()
            for file in sorted(folder.glob("skills/*/SKILL.md"))
        }

    def _values(self, flag):
        return [value for name, value in itertools.pairwise(self._flags) if name == flag]

    @property
    def has_tools(self):
        return self._values("--tools") != [""]

    @property
    def system_prompt(self):
        return "".join(self._values("--system-prompt")) or f"Your memory is in `{self.memory}/`."

    def run_hooks(self):
        """Gives their events, and keeps their notes for the first request."""
        events = []
        if "SessionStart" in self._job.settings.get("hooks", {}):
            events.append({"subtype": "hook_response", "hook_event": "SessionStart"})
        for name, folder in self.plugins.items():
            for command in _session_start_commands(folder):
                done = self._hook(name, command)
                hook = {"hook_id": str(len(events)), "hook_event": "SessionStart"}
                outcome = {
                    "output": done.stdout + done.stderr,
                    "stdout": done.stdout,
                    "stderr": done.stderr,
                    "exit_code": done.returncode,
                    "outcome": "error" if done.returncode else "success",
                }
                events.append({"subtype": "hook_started", **hook})
                events.append({"subtype": "hook_response", **hook, **outcome})
                note = passed_on(done.stdout).strip()
                if note and not done.returncode:
                    self._notes.append(f"SessionStart:startup hook success: {note}")
        return events

    def _hook(self, plugin, command):
        files = hash(frozenset((name, file.data) for name, file in self._job.files.items()))
        key = (plugin, command, files, frozenset(self._job.env.items()))
        if key in _hook_outputs:
            output = _hook_outputs[key].replace(ROOT, str(self.root))
            return subprocess.CompletedProcess(command, 0, output, "")
        done = self._shell(command, CLAUDE_PLUGIN_ROOT=str(self.plugins[plugin]))
        only_printed = not (done.returncode or done.stderr)
        if only_printed and self._is_known(plugin, command) and not changes(self.root, self._job):
            _hook_outputs[key] = done.stdout.replace(str(self.root), ROOT)
        return done

    def _is_known(self, plugin, command):
        script = self.plugins[plugin] / "hooks/start.sh"
        return plugin in SHIPPED or (
            command == START_COMMAND and script.read_text() == START_SCRIPT
        )

    def opening(self, task):
        """The first messages: CLAUDE.md and the task, then the notes and the skill listing."""
        content = [say(task)]
        instructions = self.project / "CLAUDE.md"
        if instructions.exists():
            text = f"Contents of {instructions}:\n\n{instructions.read_text().strip()}"
            content.insert(0, say(f"<system-reminder>\n{text}\n</system-reminder>"))
        places = f"# Environment\n - Primary working directory: {self.project}"
        if stores := self._values("--add-dir"):
            places += "\n - Additional working directories:\n  - " + "\n  - ".join(stores)
        listing = [f"- {name}: {_description(file)}" for name, file in self.skills.items()]
        skills = "\n".join(["The following skills are available:\n", *listing])
        context = "\n\n".join([*self._notes, places, skills, "Today's date is unknown."])
        return [{"role": "user", "content": content}, {"role": "system", "content": context}]

    def use(self, tool, arguments):
        """The tool's result, and then any text that it adds to the conversation."""
        tools = {"Skill": self._skill, "Read": self._read, "Write": self._write, "Bash": self._bash}
        if tool not in tools:
            raise Unscripted(f"the tool {tool}")
        return tools[tool](**arguments)

    def _skill(self, skill):
        for name, file in self.skills.items():
            if skill in (name, file.parent.name):
                body = file.read_text().partition("\n---\n")[2].lstrip()
                body = body.replace("${CLAUDE_PLUGIN_ROOT}", str(file.parents[2]))
                heading = f"Base directory for this skill: {file.parent}"
                return [f"Launching skill: {skill}", f"{heading}\n\n{body}"]
        raise ToolFailed(f"<tool_use_error>Unknown skill: {skill}</tool_use_error>")

    def _read(self, file_path):
        path = self._within(file_path, *self.plugins.values())
        if not path.is_file():
            raise ToolFailed("File does not exist.")
        return [path.read_text()]

    def _write(self, file_path, content):
        path = self._within(file_path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        return [f"File created successfully at: {path}"]

    def _within(self, file_path, *more_folders):
        path = (self.project / file_path).resolve()
        allowed = [self.project, self.memory, *self._values("--add-dir"), *more_folders]
        if not any(path.is_relative_to(folder) for folder in allowed):
            raise Denied(f"Claude requested permissions for {path}.")
        return path

    def _bash(self, command):
        rules = re.findall(r"(?m)^Bash\((.*)\)$", "\n".join(self._values("--allowedTools")))
        allowed = any(fnmatchcase(command, rule) for rule in rules)
        if not (allowed or self._job.free_commands):
            if command.split()[0] in INTERPRETERS:
                raise Denied("This command requires approval")
            raise Unscripted(f"the command `{command}`")
        done = self._shell(command)
        output = (done.stdout + done.stderr).strip()
        if done.returncode:
            raise ToolFailed(f"Exit code {done.returncode}\n{output}")
        return [output]

    def _shell(self, command, **variables):
        return subprocess.run(
            command,
            shell=True,
            cwd=self.project,
            env=self._env | variables,
            input="{}",
            capture_output=True,
            text=True,
        )


def _json(path):
    return json.loads(path.read_text()) if path.exists() else {}


def _plugin_name(folder):
    manifest = _json(folder / ".claude-plugin/plugin.json")
    for part in ("commands", "agents"):
        if (folder / part).exists():
            raise Unscripted(f"a plugin's {part}")
    if manifest.keys() & {"skills", "hooks", "commands", "agents"}:
        raise Unscripted("a manifest that moves a plugin's parts")
    return manifest.get("name", folder.name)


def _session_start_commands(folder):
    hooks = _json(folder / "hooks/hooks.json").get("hooks", {})
    if hooks.keys() - {"SessionStart"}:
        raise Unscripted("a hook other than SessionStart")
    return [hook["command"] for group in hooks.get("SessionStart", ()) for hook in group["hooks"]]


def _description(file):
    fields = (frontmatter.field(file.read_text(), name) for name in ("description", "when_to_use"))
    return " - ".join(filter(None, fields))
