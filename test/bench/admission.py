"""Times admission reviews on kept-alive TLS connections."""

import gc
import json
import selectors
import socket
import ssl
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from support.api import Json
from support.snug import Snug


@dataclass(frozen=True)
class Timing:
    at: float
    milliseconds: float


def percentile(timings: Sequence[Timing], share: float) -> float:
    return sorted(each.milliseconds for each in timings)[int(share * len(timings))]


def _request(pod: Json) -> bytes:
    """The review of a new pod like `pod`, at its template's size."""
    metadata = {key: pod["metadata"][key] for key in ("namespace", "labels", "ownerReferences")}
    size = {"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"cpu": "40m", "memory": "128Mi"}}
    spec = {**pod["spec"], "containers": [{**each, "resources": size} for each in pod["spec"]["containers"]]}
    del spec["nodeName"]
    request = {
        "uid": "0",
        "operation": "CREATE",
        "resource": {"group": "", "version": "v1", "resource": "pods"},
        "namespace": metadata["namespace"],
        "object": {"metadata": {**metadata, "generateName": "bench-"}, "spec": spec},
    }
    body = json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
    head = f"POST / HTTP/1.1\r\nHost: snug\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    return (head + body).encode()


def _connect(snug: Snug) -> ssl.SSLSocket:
    tls = ssl.create_default_context(cafile=snug.installation.cluster.authority.certificate)
    plain = socket.create_connection(("127.0.0.1", snug.webhook_port), timeout=30)
    plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return tls.wrap_socket(plain, server_hostname="127.0.0.1")


def _read_reply(connection: ssl.SSLSocket) -> None:
    reply = connection.recv(65536)
    while not reply.endswith(b"}"):
        more = connection.recv(65536)
        assert more, reply
        reply += more
    assert b'"patch"' in reply, reply


def one_connection(snug: Snug, pods: Sequence[Json], seconds: float) -> list[Timing]:
    """About 400 reviews a second, one after the other."""
    requests = [_request(pod) for pod in pods]
    timings: list[Timing] = []
    end = time.time() + seconds
    gc.disable()
    with _connect(snug) as connection:
        while (sent := time.time()) < end:
            connection.sendall(requests[len(timings) % len(requests)])
            _read_reply(connection)
            timings.append(Timing(sent, 1000 * (time.time() - sent)))
            time.sleep(0.002)
    gc.enable()
    return timings


def many_connections(snug: Snug, pods: Sequence[Json], count: int, seconds: float) -> list[Timing]:
    """Each connection sends its next review as soon as it has an answer."""
    requests = [_request(pod) for pod in pods]
    timings: list[Timing] = []
    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        connections = [stack.enter_context(_connect(snug)) for _ in range(count)]
        sent = [0.0] * count

        def send(index: int) -> None:
            sent[index] = time.time()
            connections[index].sendall(requests[len(timings) % len(requests)])

        for index, connection in enumerate(connections):
            selector.register(connection, selectors.EVENT_READ, index)
            send(index)
        end = time.time() + seconds
        while time.time() < end:
            for key, _ in selector.select():
                _read_reply(connections[key.data])
                timings.append(Timing(sent[key.data], 1000 * (time.time() - sent[key.data])))
                send(key.data)
    return timings
