"""A read-only server that plays copies of recorded objects to snug, as lists and watch events, on a clock of its own."""

import json
import ssl
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from bench import load
from bench.recording import Copy, Recorded
from support.api import path_of
from support.certificates import KeyPair

_VPA_RESOURCES = ("verticalpodautoscalers", "verticalpodautoscalers/status", "verticalpodautoscalercheckpoints")
_DOCUMENTS = {
    "/version": {"minor": "34"},
    "/apis/autoscaling.k8s.io/v1": {"resources": [{"name": name} for name in _VPA_RESOURCES]},
}


class Playback:
    def __init__(self, pod_metrics: Recorded) -> None:
        #: Seconds that this server's clock is ahead.
        self.ahead = 0.0
        self._pod_metrics = pod_metrics
        self._objects: defaultdict[str, dict[Copy, None]] = defaultdict(dict)
        #: By collection. An event's resourceVersion is its position here, from 1.
        self._events: defaultdict[str, list[tuple[str, Copy]]] = defaultdict(list)
        self._listed: dict[str, tuple[list[Copy], int]] = {}
        self._changed = threading.Condition()

    def now(self) -> float:
        return time.time() + self.ahead

    def change(self, added: Iterable[Copy], deleted: Iterable[Copy] = ()) -> None:
        with self._changed:
            for event, copies in (("ADDED", added), ("DELETED", deleted)):
                for copy in copies:
                    path = path_of(copy.recorded.kind)
                    self._objects[path][copy] = None
                    if event == "DELETED":
                        del self._objects[path][copy]
                    self._events[path].append((event, copy))
            self._changed.notify_all()

    def page(self, path: str, start: int, limit: int) -> str:
        if start == 0:
            with self._changed:
                self._listed[path] = list(self._objects[path]), len(self._events[path])
        copies, version = self._listed[path]
        more = str(start + limit) if start + limit < len(copies) else ""
        return _list((copy.text(version) for copy in copies[start : start + limit]), version, more)

    def usage(self, namespace: str) -> str:
        """All at once, as metrics-server does not page."""
        with self._changed:
            pods = list(self._objects[path_of("Pod")])
        wanted = (pod for pod in pods if namespace in ("", load.namespace_name(pod.workload)))
        return _list(Copy(self._pod_metrics, p.workload, self.now(), p.revision, p.replica).text(0) for p in wanted)

    def events_after(self, path: str, version: int, timeout: float) -> list[str]:
        with self._changed:
            self._changed.wait_for(lambda: len(self._events[path]) > version, timeout)
            events = enumerate(self._events[path][version:], version + 1)
        return [f'{{"type":"{event}","object":{copy.text(number)}}}\n' for number, (event, copy) in events]


def _list(items: Iterable[str], version: int = 0, more: str = "") -> str:
    metadata = json.dumps({"resourceVersion": str(version), "continue": more})
    return f'{{"kind":"List","metadata":{metadata},"items":[{",".join(items)}]}}'


def serve(playback: Playback, identity: KeyPair) -> int:
    """On a loopback port, which it returns, until this process ends."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            url = urlsplit(self.path)
            query = dict(parse_qsl(url.query))
            self.send_response_only(200)
            self.send_header("Date", self.date_time_string(int(playback.now())))
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            if "watch" in query:
                self._watch(url.path, int(query["resourceVersion"]), time.time() + int(query["timeoutSeconds"]))
            elif url.path in _DOCUMENTS:
                self._chunk(json.dumps(_DOCUMENTS[url.path]))
            elif "metrics.k8s.io" in url.path:
                self._chunk(playback.usage(url.path.partition("/namespaces/")[2].removesuffix("/pods")))
            else:
                self._chunk(playback.page(url.path, int(query.get("continue", 0)), int(query.get("limit", 500))))
            self._chunk("")

        def _watch(self, path: str, version: int, end: float) -> None:
            while time.time() < end:
                if lines := playback.events_after(path, version, end - time.time()):
                    self._chunk("".join(lines))
                    version += len(lines)

        def _chunk(self, text: str) -> None:
            self.wfile.write(f"{len(text):x}\r\n{text}\r\n".encode())

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

        def handle_error(self, request: object, client_address: object) -> None:
            """A snug that stops cuts its watches."""

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(identity.certificate, identity.key)
    server = Server(("127.0.0.1", 0), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port
