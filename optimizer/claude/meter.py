"""Counts the requests of one run from Claude Code's stream, while it runs.

Claude Code's own total comes only at the end of a turn, and leaves out some requests that broke
off. The stream shows the main agent's requests in full. Of a subagent's it shows the input, and
only once a part of the reply is whole. What it does not show is estimated, upward.

A subagent's thinking, and the price of its model when that is first met, are known only from the
total. So are the requests that Claude Code makes for itself, as for WebFetch.
"""

import json
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from optimizer.claude.transcript import Bill, Charge, Event

CHARACTERS_A_TOKEN = 3
"""Fewer than in ordinary prose, so that an estimate of output errs upward."""
_MAIN = ""
"""A subagent goes by the id of the call that started it."""
_INPUTS = {
    "input_tokens": "inputTokens",
    "cache_creation_input_tokens": "cacheCreationInputTokens",
    "cache_read_input_tokens": "cacheReadInputTokens",
}
"""Their names in a reply, and in Claude Code's total."""


@dataclass
class _Request:
    agent: str
    model: str
    usage: dict[str, Any]
    whole: bool = False
    """Whether the reply came to its end."""
    counted: bool = False
    """Whether the provider's count of its output is known."""
    characters: int = 0

    @property
    def input_tokens(self) -> int:
        return sum(self.usage.get(name) or 0 for name in _INPUTS)

    def again(self) -> "_Request":
        """Another of this size, of whose reply nothing is known."""
        return _Request(self.agent, self.model, self.usage | {"output_tokens": 0})


class Meter:
    """`opening` is the usage to assume for a first request that gets no answer."""

    def __init__(self, opening: Mapping[str, Any]) -> None:
        self.has_subagents = False
        self._opening = _Request(_MAIN, "", dict(opening))
        self._seen: dict[Any, _Request] = {}
        self._arriving: _Request | None = None
        self._waiting: set[str] = set()
        """The agents whose request is out, with no sign of a reply."""
        self._lost: Counter[str] = Counter()
        """For each agent, the requests that broke off unseen since its last reply."""
        self._repeated: list[_Request] = []
        """Earlier lost requests, each sized by the try that got through."""
        self._on_last_try = False
        self._total: Event = {}
        self._seen_at_total = 0

    def see(self, event: Event) -> None:
        agent = event.get("parent_tool_use_id") or _MAIN
        kind = event.get("type")
        if kind == "stream_event":
            self._see_part(agent, event.get("event") or {})
        elif kind == "assistant":
            self._see_reply(agent, event.get("message") or {})
        elif kind == "user" and agent != _MAIN:
            self._waiting.add(agent)
        elif kind == "tool_progress" and event.get("subagent_retry"):
            if event["subagent_retry"].get("error_status") is None:
                self._lost[agent] += 1
        elif kind == "system":
            self._see_notice(event)
        elif kind == "result":
            self._see_total(event)

    def _see_part(self, agent: str, part: Event) -> None:
        kind = part.get("type")
        if kind == "message_start":
            self._arriving = self._begin(agent, part["message"])
        elif self._arriving and kind == "content_block_delta":
            delta = part.get("delta") or {}
            text = delta.get("text") or delta.get("thinking") or delta.get("partial_json") or ""
            self._arriving.characters += len(text)
        elif self._arriving and kind == "message_delta":
            usage = part.get("usage") or {}
            self._arriving.usage |= {name: count for name, count in usage.items() if count}
            self._arriving.whole = True
            self._arriving.counted = True
            self._on_last_try = False
            self._arriving = None
        elif self._arriving and kind == "message_stop" and self._on_last_try:
            # When its last stream is torn, Claude Code asks without streaming, and does not say so.
            self._waiting.add(_MAIN)
            self._on_last_try = False

    def _see_reply(self, agent: str, message: Event) -> None:
        if message.get("model") == "<synthetic>":
            return
        request = self._seen.get(message.get("id"))
        if request is None:
            if agent == _MAIN and self._on_last_try:
                # It was asked for without streaming, so the last stream was torn unseen.
                self._see_failure(None)
            request = self._begin(agent, message)
        if message.get("stop_reason") and not request.counted:
            # It was not streamed, so its usage is final.
            request.usage |= message.get("usage") or {}
            request.whole = True
            request.counted = True
        if agent != _MAIN:
            request.whole = True
            request.characters += len(json.dumps(message.get("content")))
        elif request.counted:
            self._arriving = None

    def _begin(self, agent: str, message: Event) -> _Request:
        request = _Request(agent, str(message.get("model")), dict(message.get("usage") or {}))
        self._seen[message.get("id")] = request
        self._waiting.discard(agent)
        self._repeated += [request.again()] * self._lost.pop(agent, 0)
        return request

    def _see_notice(self, event: Event) -> None:
        subtype = event.get("subtype")
        if subtype == "status" and event.get("status") == "requesting":
            self._arriving = None
            self._on_last_try = False
            self._waiting.add(_MAIN)
        elif subtype == "api_retry":
            self._see_failure(event.get("error_status"))
            self._on_last_try = event.get("attempt") == event.get("max_retries")
            # A provider that is turning requests away is likely to turn the next away too.
            if event.get("error_status") is None:
                self._waiting.add(_MAIN)
        elif subtype == "task_started" and event.get("subagent_type"):
            self.has_subagents = True
            self._waiting.add(str(event.get("tool_use_id")))
        elif subtype == "task_notification" and event.get("status") != "stopped":
            agent = str(event.get("tool_use_id"))
            if self._lost[agent] and event.get("status") == "failed":
                self._lost[agent] += 1
            self._waiting.discard(agent)

    def _see_failure(self, status: int | None) -> None:
        """An error status is free. No answer at all may be a stream torn before it showed."""
        if status is None and _MAIN in self._waiting:
            self._lost[_MAIN] += 1
        self._waiting.discard(_MAIN)
        self._on_last_try = False

    def _see_total(self, result: Event) -> None:
        # An interruption is no answer to the request that was out.
        if not str(result.get("terminal_reason")).startswith("aborted"):
            status = result.get("api_error_status")
            if status is None and self._on_last_try and _MAIN in self._waiting:
                # The last stream may have been torn unseen, and a plain request after it.
                self._lost[_MAIN] += 1
            self._see_failure(status)
        if (result.get("total_cost_usd") or 0) >= (self._total.get("total_cost_usd") or 0):
            self._total = result
            self._seen_at_total = len(self._seen)

    def bill(self, *, in_flight: bool = True) -> Bill:
        """With `in_flight`, requests of which nothing has come back yet are charged too."""
        charges = self._beyond_total() if self._seen else []
        unanswered = 0 if self._seen else self._lost[_MAIN]
        if in_flight:
            charges += [self._in_full(self._next_of(agent)) for agent in self._waiting]
        return Bill(float(self._total.get("total_cost_usd") or 0), tuple(charges), unanswered)

    def _beyond_total(self) -> list[Charge]:
        """Claude Code's total says how many tokens it holds, and so which requests it left out."""
        requests = list(self._seen.values())
        lost = [*self._repeated, *map(self._next_of, self._lost.elements())]
        earlier = [*requests[: self._seen_at_total], *lost]
        left_out = requests[self._seen_at_total :]
        usages = (self._total.get("modelUsage") or {}).values()
        unexplained = sum(usage.get(name) or 0 for usage in usages for name in _INPUTS.values())
        charges = []
        for request in sorted(earlier, key=lambda request: not request.whole):
            if request.input_tokens > unexplained:
                left_out.append(request)
                continue
            unexplained -= request.input_tokens
            if not request.whole:
                charges.append(self._charge(request, {"output_tokens": self._output(request)}))
        return charges + [self._in_full(request) for request in left_out]

    def _in_full(self, request: _Request) -> Charge:
        return self._charge(request, request.usage | {"output_tokens": self._output(request)})

    def _charge(self, request: _Request, usage: dict[str, Any]) -> Charge:
        first = next(iter(self._seen.values()), self._opening)
        return Charge(None if request.model in ("", first.model) else request.model, usage)

    def _next_of(self, agent: str) -> _Request:
        """Taken to be like the agent's own last request, or else another subagent's, or any."""
        requests = [self._opening, *self._seen.values()]
        own = [request for request in requests if request.agent == agent]
        subagents = [request for request in requests if request.agent != _MAIN]
        return (own or subagents or requests)[-1].again()

    def _output(self, request: _Request) -> int:
        reported: int = request.usage.get("output_tokens") or 0
        if request.counted:
            return reported
        shown = max(reported, math.ceil(request.characters / CHARACTERS_A_TOKEN))
        # Thinking is paid for and not always shown, and so is the rest of a reply that broke off.
        return max(shown, self._usual_output())

    def _usual_output(self) -> int:
        counts = [self._output(request) for request in self._seen.values() if request.counted]
        if not counts:
            return int(self._opening.usage.get("output_tokens") or 0)
        return math.ceil(sum(counts) / len(counts))
