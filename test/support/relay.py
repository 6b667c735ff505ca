"""Stands between snug and one loopback port: as a plain relay, an HTTP proxy or a SOCKS5 proxy, with faults."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import Literal


class Relay(ThreadingTCPServer):
    """Connects only to `target_port`, whatever a client asks for."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(
        self, target_port: int, protocol: Literal["tcp", "http", "socks5"] = "tcp", host: str = "127.0.0.1"
    ) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), BaseRequestHandler)
        self.port: int = self.server_address[1]
        #: Each `host:port` that a proxy's client asked for.
        self.asked: list[str] = []
        #: While true, new connections are closed at once.
        self.refusing = False
        self._target_port = target_port
        self._protocol = protocol
        self._clients: set[socket.socket] = set()
        self._silenced: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def silence(self) -> None:
        """The open connections stay open, and carry nothing more."""
        self._silenced |= self._clients

    def cut(self) -> None:
        for client in list(self._clients):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def server_close(self) -> None:
        self.shutdown()
        self.cut()
        super().server_close()

    def finish_request(self, client: object, _address: object) -> None:
        assert isinstance(client, socket.socket)
        if self.refusing:
            return
        self._clients.add(client)
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._target_port)) as server:
            if self._protocol != "tcp":
                self.asked.append(_accept_connect(client) if self._protocol == "http" else _accept_socks(client))
            self._carry(client, server)
        self._clients.discard(client)

    def _carry(self, client: socket.socket, server: socket.socket) -> None:
        ends = [client, server]
        for end in ends:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while True:
            source = select.select(ends, [], [])[0][0]
            data = source.recv(65536)
            if not data and source is server and client in self._silenced:
                ends = [client]
            elif not data:
                return
            elif client not in self._silenced:
                (server if source is client else client).sendall(data)


def _accept_connect(client: socket.socket) -> str:
    with client.makefile("rb", buffering=0) as stream:
        lines = list(iter(lambda: stream.readline().strip(), b""))
    client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
    return lines[0].split()[1].decode()


def _accept_socks(client: socket.socket) -> str:
    def take(count: int) -> bytes:
        return client.recv(count, socket.MSG_WAITALL)

    take(take(2)[1])
    client.sendall(b"\5\0")
    host = take(take(5)[4]).decode()
    port = int.from_bytes(take(2), "big")
    client.sendall(b"\5\0\0\1" + bytes(6))
    return f"{host}:{port}"
