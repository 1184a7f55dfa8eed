"""A Messages API on loopback. What it answers is up to the `Responder` that it is given."""

import contextlib
import json
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from optimizer.claude.loopback import wire
from optimizer.claude.loopback.request import ApiRequest

Block = dict[str, Any]
CHARACTERS_A_TOKEN = 4
_REFUSAL = {"type": "refusal", "category": "cyber", "explanation": None}
"""A category for which Claude Code falls back to an older model."""


@dataclass(frozen=True)
class Reply:
    """Content blocks, or with a `status` other than 200 the error `message`."""

    content: list[Block] = field(default_factory=list)
    usage: dict[str, int] | None = None
    model: str | None = None
    status: int = 200
    message: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    torn: bool = False
    hangs: float = 0.0
    """Seconds of silence after `message_start`, and then the connection is closed."""
    stop_reason: str | None = None
    """Such as `refusal` or `max_tokens`. By default it follows from the content."""
    dropped: bool = False
    """Whether the connection is closed with no answer at all."""


Responder = Callable[[ApiRequest], Reply]


def say(text: str) -> Block:
    return {"type": "text", "text": text}


def use(tool: str, /, **arguments: Any) -> Block:
    return {
        "type": "tool_use",
        "id": f"toolu_{uuid.uuid4().hex[:20]}",
        "name": tool,
        "input": arguments,
    }


@contextlib.contextmanager
def serve(responder: Responder, port: int = 0) -> Iterator[str]:
    """Yields the base URL."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_: Any) -> None:
            pass

        def do_POST(self) -> None:
            raw = self.rfile.read(int(self.headers.get("content-length", 0)))
            try:
                request = ApiRequest(wire.named_in_path(self.path) | json.loads(raw))
            except ValueError:  # The client was ended in mid-request.
                return
            if "count_tokens" in self.path or "count-tokens" in self.path:
                count = {"input_tokens": len(raw) // CHARACTERS_A_TOKEN}
                return self._send(Reply(), json.dumps(count).encode())
            reply = responder(request)
            if reply.dropped:
                return
            if reply.status != 200:
                error = {"type": "api_error", "message": reply.message}
                return self._send(reply, json.dumps({"type": "error", "error": error}).encode())
            message = _message(request, reply, len(raw))
            if request.body.get("stream"):
                return self._send(reply, *wire.stream(self.path, _events(message)))
            self._send(reply, json.dumps(message).encode())

        def do_GET(self) -> None:
            """On Bedrock, Claude Code asks for the account's inference profiles."""
            self._send(Reply(status=404), b"{}")

        def _send(self, reply: Reply, body: bytes, kind: str = "application/json") -> None:
            self.send_response(reply.status)
            headers = {"content-type": kind, "content-length": str(len(body)), **reply.headers}
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            data = body
            if reply.torn:
                data = data[: len(body) // 2]
            if reply.hangs:
                data = data[: data.find(b"\n\n") + 2]
            self.wfile.write(data)
            time.sleep(reply.hangs)

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

        def handle_error(self, request: Any, client_address: Any) -> None:
            # Cells are ended as soon as they are settled, so a lost connection is no news.
            if not isinstance(sys.exception(), ConnectionError):
                super().handle_error(request, client_address)

    with Server(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _message(request: ApiRequest, reply: Reply, size: int) -> dict[str, Any]:
    counted = {
        "input_tokens": size // CHARACTERS_A_TOKEN,
        "output_tokens": len(json.dumps(reply.content)) // CHARACTERS_A_TOKEN,
    }
    calls_a_tool = any(block["type"] == "tool_use" for block in reply.content)
    return {
        "id": f"msg_{uuid.uuid4().hex[:20]}",
        "type": "message",
        "role": "assistant",
        "model": reply.model or request.model,
        "content": reply.content,
        "stop_reason": reply.stop_reason or ("tool_use" if calls_a_tool else "end_turn"),
        "stop_details": _REFUSAL if reply.stop_reason == "refusal" else None,
        "usage": reply.usage or counted,
    }


def _events(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    usage = message["usage"]
    start: Block = {
        **message,
        "content": [],
        "stop_reason": None,
        "stop_details": None,
        "usage": {**usage, "output_tokens": 0},
    }
    yield {"type": "message_start", "message": start}
    for index, block in enumerate(message["content"]):
        kind = block["type"]
        empty: Block
        if kind == "tool_use":
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty = {kind: ""}
            delta = {"type": f"{kind}_delta", kind: block[kind]}
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {name: message.get(name) for name in ("stop_reason", "stop_details", "stop_sequence")}
    yield {
        "type": "message_delta",
        "delta": end,
        "usage": {"output_tokens": usage["output_tokens"]},
    }
    yield {"type": "message_stop"}
