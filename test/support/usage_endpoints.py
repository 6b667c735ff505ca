"""Stand-ins for a kubelet's metrics endpoints and for an adapter of external metrics. They live in the test's process."""

import json
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from support.api import Api, Json, manifest, path_of
from support.certificates import KeyPair
from support.handles import Handle
from support.kubelet.clock import timestamp
from support.namespace import Namespace
from support.waiting import eventually

_EXTERNAL = "external.metrics.k8s.io/v1beta1"


@contextmanager
def _serving(identity: KeyPair, answer: Callable[[str, str], tuple[int, str | Json]]) -> Iterator[int]:
    """`answer` takes the request's target and bearer token. Gives the port."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            code, content = answer(self.path, self.headers.get("Authorization", "").removeprefix("Bearer "))
            body = (content if isinstance(content, str) else json.dumps(content)).encode()
            self.send_response_only(code)
            self.send_header("Content-Type", "text/plain" if isinstance(content, str) else "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(identity.certificate, identity.key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@dataclass
class KubeletEndpoint:
    """Every container on the node has had this usage for an hour."""

    api: Api
    node: str
    cores: float
    memory: int
    throttled: float = 0
    paths: set[str] = field(default_factory=set)
    _started: float = field(default_factory=lambda: time.time() - 3600)

    def answer(self, path: str, token: str) -> tuple[int, str]:
        self.paths.add(path)
        if refusal := self._refusal(token):
            return refusal, "refused"
        now = time.time()
        age = now - self._started
        values = {
            "/metrics/resource": {
                "cpu_usage_seconds_total": self.cores * age,
                "memory_working_set_bytes": self.memory,
                "start_time_seconds": self._started,
            },
            "/metrics/cadvisor": {
                "cpu_cfs_periods_total": 10 * age,
                "cpu_cfs_throttled_periods_total": 10 * age * self.throttled,
            },
        }[path]
        series = [
            f'container="{each["name"]}",namespace="{pod["metadata"]["namespace"]}",pod="{pod["metadata"]["name"]}"'
            for pod in self.api.items(path_of("Pod"), fieldSelector=f"spec.nodeName={self.node}")
            for each in pod["spec"]["containers"]
        ]
        return 200, "".join(
            f"container_{name}{{{labels}}} {value} {int(now * 1000)}\n"
            for name, value in values.items()
            for labels in series
        )

    def _refusal(self, token: str) -> int:
        """Asks the API server the two questions that a real kubelet asks."""
        reviews = "/apis/authentication.k8s.io/v1/tokenreviews"
        user = self.api.request("POST", reviews, {"spec": {"token": token or "none"}})["status"].get("user")
        if not user:
            return 401
        action = {"verb": "get", "resource": "nodes", "subresource": "metrics", "name": self.node}
        spec = {"user": user["username"], "groups": user["groups"], "resourceAttributes": action}
        verdict = self.api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec})
        return 0 if verdict["status"]["allowed"] else 403


@contextmanager
def kubelet_endpoint(
    node: Handle, identity: KeyPair, cores: float, memory: int, throttled: float = 0
) -> Iterator[KubeletEndpoint]:
    """Also puts its address in the node's status."""
    endpoint = KubeletEndpoint(node.api, node.name, cores, memory, throttled)
    with _serving(identity, endpoint.answer) as port:
        addresses = [{"type": "InternalIP", "address": "127.0.0.1"}]
        status = {"addresses": addresses, "daemonEndpoints": {"kubeletEndpoint": {"Port": port}}}
        node.api.patch(f"{node.path}/status", {"status": status})
        yield endpoint


@contextmanager
def external_metrics(ns: Namespace, metrics: Mapping[str, Mapping[str, str]]) -> Iterator[set[str]]:
    """Serves each metric's value by container name, for any pod. Gives the label selectors that it is asked for.

    A cluster has only one such API, so only one test may use this.
    """
    selectors: set[str] = set()

    def answer(target: str, _token: str) -> tuple[int, str | Json]:
        url = urlsplit(target)
        metric = url.path.removeprefix(f"/apis/{_EXTERNAL}/namespaces/{ns.name}/")
        if url.path == f"/apis/{_EXTERNAL}":
            resources = [{"name": name, "namespaced": True, "kind": "ExternalMetricValueList"} for name in metrics]
            return 200, {"kind": "APIResourceList", "groupVersion": _EXTERNAL, "resources": resources}
        if metric not in metrics:
            return 404, "not found"
        selectors.update(parse_qs(url.query)["labelSelector"])
        items = [
            {"metricName": metric, "metricLabels": {"name": name}, "timestamp": timestamp(time.time()), "value": value}
            for name, value in metrics[metric].items()
        ]
        return 200, {"kind": "ExternalMetricValueList", "apiVersion": _EXTERNAL, "items": items}

    with _serving(KeyPair.at(ns.cluster.folder / "server"), answer) as port:
        ns.create(manifest("Service", "adapter", spec={"type": "ExternalName", "externalName": "localhost"}))
        group, version = _EXTERNAL.split("/")
        spec = {"group": group, "version": version, "groupPriorityMinimum": 100, "versionPriority": 100}
        spec |= {"service": {"name": "adapter", "namespace": ns.name, "port": port}, "insecureSkipTLSVerify": True}
        registration = ns.create(manifest("APIService", f"{version}.{group}", spec=spec))
        try:
            eventually(lambda: ns.api.get(f"/apis/{_EXTERNAL}"))
            yield selectors
        finally:
            registration.delete()
