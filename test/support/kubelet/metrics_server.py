"""Serves the simulated pods' usage as `metrics.k8s.io`, behind the API server's aggregation layer."""

import json
import random
import re
import ssl
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from support.api import Json
from support.certificates import KeyPair
from support.kubelet.clock import Clock, Delay, timestamp
from support.kubelet.kubelet import Kubelet
from support.kubelet.pod import Pod
from support.kubelet.script import Settings

_VERSION = "metrics.k8s.io/v1beta1"
_DISCOVERY = {
    "kind": "APIResourceList",
    "apiVersion": "v1",
    "groupVersion": _VERSION,
    "resources": [
        {"name": "pods", "singularName": "", "namespaced": True, "kind": "PodMetrics", "verbs": ["get", "list"]}
    ],
}


def _usage(millicores: float, working_set: float) -> Json:
    return {"cpu": f"{round(millicores * 10**6)}n", "memory": str(round(working_set))}


def _sample(pod: Pod, settings: Settings) -> Json:
    """The pod's PodMetrics, which is renewed only now and then; {} if it has none."""
    clock = Clock(time.time(), settings.speed)
    taken_at, sample = pod.sample
    if settings.metrics == "empty":
        return {}
    # Timestamps have whole seconds, and two samples must not share one.
    renew_at = max(clock.after(Delay.RENEW_SAMPLE, taken_at), taken_at + 1)
    if settings.metrics == "stale" or (sample and not clock.passed(renew_at)):
        return sample
    share = 1 - random.uniform(0, settings.metrics_noise)
    containers = [
        {"name": each.name, "usage": _usage(share * each.cpu_used(clock), share * each.working_set(clock))}
        for each in pod.containers
        if each.has_allocated(clock)
    ]
    sample = {
        "metadata": {"name": pod.name, "namespace": pod.namespace, "labels": pod.object["metadata"].get("labels", {})},
        "timestamp": timestamp(clock.now + settings.metrics_skew),
        "window": "15s",
        "containers": containers,
    }
    pod.sample = (clock.now, sample if containers else {})
    return pod.sample[1]


def _failure(code: int, reason: str, message: str) -> tuple[int, Json]:
    return code, {
        "kind": "Status",
        "apiVersion": "v1",
        "status": "Failure",
        "code": code,
        "reason": reason,
        "message": message,
    }


def _answer(kubelet: Kubelet, path: str) -> tuple[int, Json]:
    if path == f"/apis/{_VERSION}":
        return 200, _DISCOVERY
    match = re.fullmatch(f"/apis/{_VERSION}(?:/namespaces/([^/]+))?/pods(?:/([^/]+))?", path)
    if not match:
        return _failure(404, "NotFound", "the server could not find the requested resource")
    namespace, name = match.groups()
    asked = kubelet.script(namespace or "").settings
    time.sleep(asked.metrics_delay)
    if asked.metrics == "failing":
        return _failure(503, "ServiceUnavailable", "the server is currently unable to handle the request")
    pods = [
        pod for pod in list(kubelet.pods.values()) if namespace in (None, pod.namespace) and name in (None, pod.name)
    ]
    settings = {pod.namespace: asked if namespace else kubelet.script(pod.namespace).settings for pod in pods}
    samples = (_sample(pod, settings[pod.namespace]) for pod in pods if settings[pod.namespace].metrics != "failing")
    items = [sample for sample in samples if sample]
    if not name:
        return 200, {"kind": "PodMetricsList", "apiVersion": _VERSION, "metadata": {}, "items": items}
    if not items:
        return _failure(404, "NotFound", f'podmetrics "{namespace}/{name}" not found')
    return 200, {"kind": "PodMetrics", "apiVersion": _VERSION, **items[0]}


def metrics_server(kubelet: Kubelet, port: int, identity: KeyPair) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            code, answer = _answer(kubelet, urlsplit(self.path).path)
            body = json.dumps(answer).encode()
            self.send_response_only(code)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(identity.certificate, identity.key)
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    return server
