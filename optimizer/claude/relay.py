"""A server on loopback that adds the user's credential to one cell's requests for a model."""

import contextlib
import json
import re
import secrets
import threading
from collections.abc import Iterable, Iterator, Mapping
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from optimizer.claude.access import Access
from optimizer.errors import ProviderStop

_FOR_A_MODEL = re.compile(
    r"(/v1/messages(/count_tokens)?"
    r"|/model/\w[\w.:%-]*(/\w[\w.:%-]*)?/(invoke|invoke-with-response-stream|count-tokens)"
    r"|/projects/\w[\w.:-]*/locations/(?P<region>[a-z0-9-]+)/publishers/anthropic/models"
    r"/\w[\w.@%-]*:(rawPredict|streamRawPredict)"
    r")(\?beta=true)?"
)
"""A cloud's credential may open far more than models, so nothing else is passed on."""
_OF_ONE_HOP = ("host", "connection", "keep-alive", "content-length", "transfer-encoding")
_NOT_SENT = (*_OF_ONE_HOP, "accept-encoding", "authorization", "x-api-key", "api-key")
_NOT_RETURNED = (*_OF_ONE_HOP, "content-encoding", "set-cookie")
_SILENCE_SECONDS = 600.0
_INSTALL = "install wordopt with its extra: pip install '.[cloud]'"
_LOG_IN = "log in to that cloud, or set its credential"


@contextlib.contextmanager
def relay(access: Access) -> Iterator[tuple[int, str]]:
    """Yields its port and its ticket, without which any user of this machine could spend.

    The ticket is given as the key. For a cloud, the path starts `/TICKET/CLOUD` instead.
    """
    with _Relay(access) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1], server.ticket
        finally:
            server.shutdown()
    # Claude Code would bury the cause in advice of its own. No spending is lost with this cell.
    if server.no_credential and not server.has_sent:
        raise ProviderStop(server.no_credential, stopped="provider")


class _Relay(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, access: Access) -> None:
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.access = access
        self.ticket = secrets.token_hex(16)
        self.has_sent = False
        self.no_credential: str | None = None

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A cell ends in mid-reply, or a reply is torn. The other side sees its connection end."""


class _Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Relay

    def log_message(self, *_: Any) -> None:
        pass

    def do_GET(self) -> None:
        """On Bedrock, Claude Code asks for inference profiles. It gets what the probe got."""
        self._refuse(404, "wordopt passes on only requests for a model")

    def do_POST(self) -> None:
        import anthropic
        import httpx2

        from optimizer.claude.clients import client_for

        access = self.server.access
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        ticket, path, cloud = self.headers.get("x-api-key", ""), self.path, None
        if access.clouds:
            ticket, name, rest = f"{path}///"[1:].split("/", 2)
            path = f"/{rest.rstrip('/')}"
            cloud = next((each for each in access.clouds if each.name == name), access.clouds[0])
        if not secrets.compare_digest(ticket.encode(), self.server.ticket.encode()):
            return self._refuse(403, "this is not the run's ticket")
        wanted = _FOR_A_MODEL.fullmatch(path)
        if not wanted:
            return self.do_GET()
        headers = _without(_NOT_SENT, self.headers.items())
        try:
            response = client_for(access, cloud, wanted["region"]).post(
                path,
                cast_to=httpx2.Response,
                content=body,
                options={"headers": headers, "timeout": _SILENCE_SECONDS},
                stream=True,
            )
        except anthropic.APIStatusError as error:
            response = error.response
        except Exception as error:
            return self._fail(error)
        self.server.has_sent = True
        with contextlib.closing(response):
            returned = _without(_NOT_RETURNED, response.headers.items())
            self._send(response.status_code, returned, response.iter_bytes())

    def _fail(self, error: Exception) -> None:
        """As Claude Code would see it with no relay, since that decides what is retried."""
        cause = error.__cause__ or error
        # Each vendor's library has its own classes for a lost network.
        kinds = f"{type(error).__name__} {type(cause).__name__}"
        if re.match("API(Connection|Timeout)Error (Read|Write|Remote)", kinds):
            self.server.has_sent = self.close_connection = True
        elif re.search("Connect|Transport|Timeout|ServiceRe", kinds):
            self._refuse(502, f"the provider cannot be reached: {cause}")
        else:
            cure = _INSTALL if isinstance(cause, ImportError) else _LOG_IN
            said = f"{self.server.access.credential} is set, but cannot be used ({cause}); {cure}"
            self.server.no_credential = self.server.access.redact(said)
            self._refuse(401, said)

    def _refuse(self, status: int, message: str) -> None:
        error = {"type": "api_error", "message": self.server.access.redact(message)}
        body = json.dumps({"type": "error", "error": error}).encode()
        self._send(status, {"content-type": "application/json"}, [body])

    def _send(self, status: int, headers: Mapping[str, str], chunks: Iterable[bytes]) -> None:
        """In chunks, so that a torn reply stays torn."""
        self.send_response_only(status)
        framing = {"transfer-encoding": "chunked", "connection": "close"}
        for name, value in {**headers, **framing}.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in filter(None, chunks):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")


def _without(names: tuple[str, ...], headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers if name.lower() not in names}
