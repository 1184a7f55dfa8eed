"""An executor that plays Claude Code's part in Python, for tests of what wordopt decides.

The sandbox, the hooks and the model's server are the real ones. `tests/claude/test_scripted.py`
holds it to the binary. It knows skills, SessionStart hooks, a CLAUDE.md, four tools, the caps and
API errors. It does not cut or lose wording as the binary can, so tests of that need `real=True`.
"""

import contextlib
import http.client
import json
import os
import select
import threading
import time
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from optimizer.claude import process
from optimizer.claude.access import Access
from optimizer.claude.credentials import Handover
from optimizer.claude.executor import LocalExecutor, executors_from
from optimizer.claude.faults import OVER_BUDGET
from optimizer.claude.loopback.probe import resolve
from optimizer.claude.loopback.server import say
from optimizer.claude.sandbox import changes, sandbox
from optimizer.claude.transcript import ROOT, Transcript, text_of
from tests.support.installation import Denied, Installation, ToolFailed, Unscripted
from tests.support.memory import MEMORY

RETRIES = 2
RETRIED = (401, 408, 409, 429)
LIMIT_HEADER = "anthropic-ratelimit-unified"
# The server bills by size, so the tools weigh as much as the binary's tools and prompt do.
TOOLS = [{"name": "Skill", "description": "." * 52_000}]

_this_thread = threading.local()
_resolving = threading.Lock()


def scripted_claude():
    """Within it, every job that would start the binary in this process is played instead."""
    return executors_from(ScriptedExecutor)


class ScriptedExecutor(LocalExecutor):
    def run(self, job, stop=None):
        # How much room the listing has, and how it names a file, are the binary's own facts.
        fills_listing = "project/.claude/skills/w000/SKILL.md" in job.files
        asks_for_names = any(b": wordopt-mark-" in file.data for file in job.files.values())
        if fills_listing or asks_for_names or getattr(_this_thread, "needs_binary", False):
            return super().run(job, stop)
        with _resolving:
            model = _model(self.binary, job.model, tuple(self.access.choices.items()))
        started = time.monotonic()
        with sandbox(_in_memory(self.home), job) as root:
            handover = Handover({"ANTHROPIC_BASE_URL": self.access.base_url}, ())
            installed = Installation(job, root, process.environment(handover, job, root))
            stop = stop or threading.Event()
            conversation = _Conversation(job, installed, self.access, model, stop)
            ended = conversation.play()
            changed = changes(root, job)
        seconds = round(time.monotonic() - started, 3)
        return Transcript(job.turns, conversation.events, changed, ended, seconds=seconds)


@cache
def _model(binary, alias, choices):
    """Names, prices and the version are the binary's own, asked for once."""
    _this_thread.needs_binary = True
    try:
        return resolve(binary, alias, Access(dict(choices)))
    finally:
        _this_thread.needs_binary = False


def _in_memory(home):
    if not MEMORY or "WORDOPT_SANDBOXES" in os.environ:
        return home
    home = Path(MEMORY, home.name)
    home.mkdir(mode=0o700, exist_ok=True)
    return home


class _Ended(Exception):
    """Its argument is the transcript's `ended`."""


class _Conversation:
    def __init__(self, job, installed, access, model, stop):
        self.job = job
        self.installed = installed
        self.access = access
        self.model = model
        self.stop = stop
        self.deadline = time.monotonic() + job.caps.seconds
        self.events = []
        self.messages = []
        self.usd = 0.0

    def play(self):
        for event in self.installed.run_hooks():
            self._emit("system", **event)
        self._emit(
            "system",
            subtype="init",
            model=self.model.id,
            claude_code_version=self.model.claude_code,
            plugins=[{"name": name} for name in self.installed.plugins],
            skills=list(self.installed.skills),
        )
        try:
            self.messages += self.installed.opening(self.job.turns[0])
            self._answer_turn()
            for turn in self.job.turns[1:]:
                self._end_if_over_cap()
                self.messages.append({"role": "user", "content": [say(turn)]})
                self._answer_turn()
        except _Ended as ended:
            return ended.args[0]
        return "finished"

    def _answer_turn(self):
        for _ in range(self.job.caps.turns):
            reply = self._reply()
            self.usd += self.model.price(reply["usage"])
            self.messages.append({"role": "assistant", "content": reply["content"]})
            self._emit("assistant", message=reply, parent_tool_use_id=None)
            self._end_if_settled()
            calls = [block for block in reply["content"] if block["type"] == "tool_use"]
            if not calls:
                self._result(subtype="success", is_error=False, result=text_of(reply))
                return
            self._end_if_over_cap()
            for call in calls:
                self._use_tool(call)
        self._fail(subtype="error_max_turns")

    def _use_tool(self, call):
        result = {"type": "tool_result", "tool_use_id": call["id"]}
        added = []
        try:
            result["content"], *added = self.installed.use(call["name"], call["input"])
        except ToolFailed as failure:
            result |= {"content": str(failure), "is_error": True}
            if isinstance(failure, Denied):
                self._emit("system", subtype="permission_denied", tool_use_id=call["id"])
        message = {"role": "user", "content": [result, *map(say, added)]}
        self.messages.append(message)
        self._emit("user", message=message, parent_tool_use_id=None)
        self._end_if_settled()

    def _reply(self):
        """Retries as the binary does, but without its pauses."""
        for attempt in range(RETRIES + 1):
            response, body = self._post()
            status = response.status
            if status == 200:
                return body
            if response.getheader(f"{LIMIT_HEADER}-status") == "rejected":
                resets = int(response.getheader(f"{LIMIT_HEADER}-reset"))
                limit = {"status": "rejected", "resetsAt": resets}
                self._emit("rate_limit_event", rate_limit_info=limit)
                break
            if attempt == RETRIES or (status < 500 and status not in RETRIED):
                break
            self._emit("system", subtype="api_retry", error_status=status)
        text = f"API Error: {status} {body['error']['message']}"
        self._fail(subtype="success", api_error_status=status, result=text)

    def _post(self):
        address = urlsplit(self.access.env.get("ANTHROPIC_BASE_URL", ""))
        if address.hostname != "127.0.0.1":
            raise Unscripted("a server that is not on loopback")
        request = {
            "model": self.model.id,
            "system": self.installed.system_prompt,
            "tools": TOOLS if self.installed.has_tools else [],
            "messages": self.messages,
        }
        with contextlib.closing(http.client.HTTPConnection(address.netloc)) as connection:
            connection.request("POST", "/v1/messages", json.dumps(request))
            while not select.select([connection.sock], [], [], 0.05)[0]:
                if self.stop.is_set() or time.monotonic() > self.deadline:
                    raise _Ended("timeout")
            try:
                response = connection.getresponse()
                return response, json.load(response)
            except http.client.HTTPException as error:
                raise Unscripted("a reply that breaks off") from error

    def _end_if_settled(self):
        so_far = Transcript(self.job.turns, self.events, ended="settled")
        if self.job.settled and self.job.settled(so_far):
            raise _Ended("settled")

    def _end_if_over_cap(self):
        if self.job.tariff and self.usd >= self.job.caps.usd:
            self._emit("result", subtype=OVER_BUDGET, is_error=True)
            raise _Ended("finished")

    def _fail(self, **fields):
        self._result(is_error=True, **fields)
        raise _Ended("finished")

    def _result(self, **fields):
        self._emit("result", total_cost_usd=self.usd, **fields)

    def _emit(self, kind, **fields):
        line = json.dumps({"type": kind, **fields})
        line = line.replace(str(self.installed.root), ROOT)
        self.events.append(json.loads(self.access.redact(line)))
