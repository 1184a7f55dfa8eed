"""How a reply's events are framed: as server-sent events, or for Bedrock as AWS's event stream."""

import base64
import json
import re
import struct
import zlib
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

_CLOUD_MODEL = re.compile(r"/model/([^/]+)/invoke|/models/([^/:]+):")
_AWS_HEADERS = {
    ":event-type": "chunk",
    ":content-type": "application/json",
    ":message-type": "event",
}
_AWS_STRING = 7


def named_in_path(path: str) -> dict[str, Any]:
    """The parts of a request that Bedrock and Vertex take from its path."""
    found = _CLOUD_MODEL.search(path)
    if not found:
        return {}
    return {"model": unquote(found[1] or found[2]), "stream": "stream" in path}


def stream(path: str, events: Iterable[dict[str, Any]]) -> tuple[bytes, str]:
    """The body and its content type."""
    if "invoke-with-response-stream" in path:
        return b"".join(map(_aws_frame, events)), "application/vnd.amazon.eventstream"
    lines = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return "".join(lines).encode(), "text/event-stream"


def _aws_frame(event: dict[str, Any]) -> bytes:
    """Two lengths and their checksum, the headers, the payload, and a checksum of it all."""
    headers = b""
    for name, value in _AWS_HEADERS.items():
        headers += bytes([len(name)]) + name.encode()
        headers += struct.pack(">BH", _AWS_STRING, len(value)) + value.encode()
    encoded = base64.b64encode(json.dumps(event).encode()).decode()
    payload = json.dumps({"bytes": encoded}).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    return _with_checksum(_with_checksum(lengths) + headers + payload)


def _with_checksum(data: bytes) -> bytes:
    return data + struct.pack(">I", zlib.crc32(data))
