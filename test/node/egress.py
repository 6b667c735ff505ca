"""The API server's way to webhooks and the kubelet: an HTTP CONNECT proxy that leads only into the guest."""

import json
import select
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path

from node import addresses


def apiserver_flags(folder: Path) -> list[str]:
    transport = {"uds": {"udsName": str(folder / "egress")}}
    connection = {"proxyProtocol": "HTTPConnect", "transport": transport}
    configuration = {
        "apiVersion": "apiserver.k8s.io/v1beta1",
        "kind": "EgressSelectorConfiguration",
        "egressSelections": [{"name": "cluster", "connection": connection}],
    }
    (folder / "egress.json").write_text(json.dumps(configuration))
    # There is no kube-proxy, so the API server itself picks one of a Service's pods.
    return [f"--egress-selector-config-file={folder}/egress.json", "--enable-aggregator-routing=true"]


@contextmanager
def serve(folder: Path, forward: Callable[[str, int], int]) -> Iterator[None]:
    class Tunnel(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            host, _, port = self.rfile.readline().decode().split()[1].rpartition(":")
            while self.rfile.readline().strip():
                pass
            if not _is_in_guest(host):
                self.wfile.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")
                return
            with suppress(OSError), socket.create_connection(("127.0.0.1", forward(host, int(port)))) as guest:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                _splice(self.connection, guest)

    with socketserver.ThreadingUnixStreamServer(str(folder / "egress"), Tunnel) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def _is_in_guest(host: str) -> bool:
    with suppress(ValueError):
        return host == addresses.NODE or ip_address(host) in addresses.PODS
    return False


def _splice(one: socket.socket, other: socket.socket) -> None:
    while True:
        for source in select.select([one, other], [], [])[0]:
            if not (data := source.recv(65536)):
                return
            (other if source is one else one).sendall(data)
