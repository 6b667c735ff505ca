"""snug's webhook, as the API server and as any other client reach it."""

import base64
import http.client
import json
import socket
import ssl
from contextlib import closing

from support.api import Json, manifest, path_of
from support.namespace import Namespace
from support.snug import Snug
from support.waiting import eventually

#: For a pod spec. Such pods are refused before any webhook, so snug can learn of the replicas before they come.
HELD_BACK = {"serviceAccountName": "held-back"}


def let_pods_come(ns: Namespace) -> None:
    """Those with `HELD_BACK` in their spec."""
    ns.create(manifest("ServiceAccount", HELD_BACK["serviceAccountName"]))


def admitting(snug: Snug) -> Snug:
    """Waits until the API server has reached the webhook."""
    eventually(lambda: snug.metric("snug_admission_works") == 1)
    return snug


def published_bundle(snug: Snug) -> str:
    configuration = snug.installation.cluster.api.get(
        path_of("MutatingWebhookConfiguration", snug.installation.webhook_name)
    )
    bundle = base64.b64decode(configuration["webhooks"][0]["clientConfig"].get("caBundle", "")).decode()
    assert bundle, "the webhook has no CA bundle"
    return bundle


def connect(snug: Snug, tls: ssl.SSLContext | None = None) -> ssl.SSLSocket:
    """Trusts only the published bundle, unless given a context."""
    tls = tls or ssl.create_default_context(cadata=published_bundle(snug))
    plain = socket.create_connection(("127.0.0.1", snug.webhook_port), timeout=60)
    return tls.wrap_socket(plain, server_hostname="127.0.0.1")


def served_certificate(snug: Snug) -> bytes:
    """Raises unless the published bundle trusts it."""
    with connect(snug) as connection:
        return connection.getpeercert(binary_form=True) or b""


def head(length: int, content_type: str = "application/json", more: str = "") -> bytes:
    lines = f"POST / HTTP/1.1\r\nHost: snug\r\nContent-Type: {content_type}\r\nContent-Length: {length}\r\n{more}\r\n"
    return lines.encode()


def answer(connection: ssl.SSLSocket) -> tuple[int, str]:
    with closing(http.client.HTTPResponse(connection)) as reply:
        reply.begin()
        return reply.status, reply.read().decode()


def post(snug: Snug, body: str, content_type: str = "application/json") -> tuple[int, str]:
    with connect(snug) as connection:
        connection.sendall(head(len(body.encode()), content_type) + body.encode())
        return answer(connection)


def review_of(namespace: str, created: Json, group: str = "", resource: str = "pods") -> str:
    request = {
        "uid": "the-uid",
        "operation": "CREATE",
        "namespace": namespace,
        "resource": {"group": group, "version": "v1", "resource": resource},
        "object": created,
    }
    return json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
