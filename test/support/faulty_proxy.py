"""Stands between snug and its test's API server, reads each call, and lets the test decide what becomes of it."""

import http.client
import json
import ssl
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Literal
from urllib.parse import urlsplit

from support.certificates import KeyPair
from support.cluster import Cluster
from support.snug import Snug

#: `silent` carries nothing more and stays open, `cut` closes in mid-event, `gone` sends 410 in place of the event.
WatchFault = Literal["silent", "cut", "gone"]

_GONE = json.dumps({"type": "ERROR", "object": {"kind": "Status", "code": 410, "reason": "Expired"}}).encode() + b"\n"


@dataclass(frozen=True)
class Answer:
    code: int
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Call:
    method: str
    target: str
    body: str
    token: str = field(repr=False)
    #: Lets the API server carry it out now, and gives the answer. Not for a watch.
    forward: Callable[[], Answer] = field(repr=False)

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    @property
    def is_watch(self) -> bool:
        return "watch=true" in self.target


#: Gives the answer for snug, `lost` to close the connection without one, or None to leave the call alone.
Interceptor = Callable[[Call], Answer | Literal["lost"] | None]


class FaultyProxy(ThreadingHTTPServer):
    """Connects only to `cluster`."""

    request_queue_size = 128

    def __init__(self, cluster: Cluster, identity: KeyPair) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"https://127.0.0.1:{self.server_address[1]}"
        self.intercept: Interceptor = lambda call: None
        #: By plural, what is to happen at the next event of a watch. An entry is removed once it has.
        self.watch_faults: dict[str, WatchFault] = {}
        self.calls: list[Call] = []
        self.cluster_port = cluster.port
        self.trust = ssl.create_default_context(cafile=cluster.authority.certificate)
        self.closed = threading.Event()
        self.present(identity)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def present(self, identity: KeyPair) -> None:
        """Shows new connections this certificate."""
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(identity.certificate, identity.key)
        self._tls = tls

    def get_request(self) -> tuple[ssl.SSLSocket, object]:
        client, address = super().get_request()
        return self._tls.wrap_socket(client, server_side=True, do_handshake_on_connect=False), address

    def handle_error(self, request: object, client_address: object) -> None:
        # Either end may vanish at any moment.
        if not isinstance(sys.exc_info()[1], (OSError, http.client.HTTPException)):
            raise

    def server_close(self) -> None:
        self.closed.set()
        self.shutdown()
        super().server_close()


@contextmanager
def proxy_for(snug: Snug) -> Iterator[FaultyProxy]:
    """`snug` goes through it once it is started, and is stopped before the proxy closes."""
    with FaultyProxy(snug.installation.cluster, snug.installation.certificate) as proxy:
        snug.configure({"server": proxy.url})
        yield proxy
        snug.stop()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: FaultyProxy

    def handle(self) -> None:
        self._upstream = http.client.HTTPSConnection("127.0.0.1", self.server.cluster_port, context=self.server.trust)
        with closing(self._upstream):
            super().handle()

    def _serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        call = Call(self.command, self.path, body.decode(), token, lambda: _answer_of(self._ask(body)))
        self.server.calls.append(call)
        answer = self.server.intercept(call)
        if answer is None:
            reply = self._ask(body)
            if call.is_watch and reply.status == 200:
                return self._stream(reply, plural=call.path.rsplit("/", 1)[1])
            answer = _answer_of(reply)
        if isinstance(answer, Answer):
            self._begin(answer.code, {**answer.headers, "Content-Length": str(len(answer.body))})
            self.wfile.write(answer.body)
        else:
            self.close_connection = True

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _ask(self, body: bytes) -> http.client.HTTPResponse:
        self._upstream.request(self.command, self.path, body or None, dict(self.headers))
        return self._upstream.getresponse()

    def _begin(self, code: int, headers: Mapping[str, str]) -> None:
        self.send_response_only(code)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, reply: http.client.HTTPResponse, plural: str) -> None:
        self._begin(200, dict(reply.headers))
        for event in reply:
            fault = self.server.watch_faults.pop(plural, None)
            if fault == "silent":
                self.server.closed.wait()
            else:
                part = _GONE if fault == "gone" else event[: len(event) // 2] if fault == "cut" else event
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
            if fault:
                self.close_connection = True
                return
        self.wfile.write(b"0\r\n\r\n")


def _answer_of(reply: http.client.HTTPResponse) -> Answer:
    kept = {name: value for name, value in reply.headers.items() if name in ("Content-Type", "Date", "Retry-After")}
    return Answer(reply.status, reply.read(), kept)
