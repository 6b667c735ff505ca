"""A small client for the Kubernetes API."""

import http.client
import json
import select
import ssl
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from support.certificates import KeyPair

Json = dict[str, Any]

_CONTENT_TYPES = {
    "merge": "application/merge-patch+json",
    "strategic": "application/strategic-merge-patch+json",
    "json": "application/json-patch+json",
    "apply": "application/apply-patch+yaml",
}
_KINDS_BY_VERSION = {
    "v1": "Pod Node Namespace ConfigMap Secret Service ServiceAccount Event LimitRange ResourceQuota "
    "ReplicationController",
    "apps/v1": "Deployment ReplicaSet StatefulSet DaemonSet",
    "batch/v1": "Job CronJob",
    "policy/v1": "PodDisruptionBudget",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "autoscaling.k8s.io/v1": "VerticalPodAutoscaler VerticalPodAutoscalerCheckpoint",
    "coordination.k8s.io/v1": "Lease",
    "node.k8s.io/v1": "RuntimeClass",
    "scheduling.k8s.io/v1": "PriorityClass",
    "networking.k8s.io/v1": "NetworkPolicy",
    "rbac.authorization.k8s.io/v1": "Role RoleBinding ClusterRole ClusterRoleBinding",
    "admissionregistration.k8s.io/v1": "MutatingWebhookConfiguration ValidatingAdmissionPolicy "
    "ValidatingAdmissionPolicyBinding",
    "snug.vpa/v1alpha1": "SizingPolicy",
    "apiextensions.k8s.io/v1": "CustomResourceDefinition",
    "apiregistration.k8s.io/v1": "APIService",
}
_VERSIONS = {kind: version for version, kinds in _KINDS_BY_VERSION.items() for kind in kinds.split()}
CLUSTER_SCOPED = frozenset(
    "Node Namespace RuntimeClass PriorityClass ClusterRole ClusterRoleBinding MutatingWebhookConfiguration "
    "CustomResourceDefinition APIService ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding SizingPolicy".split()
)


class ApiError(AssertionError):
    """A refusal by the server. It is an assertion error so that `eventually` waits for a missing object."""

    def __init__(self, request: str, code: int, body: str) -> None:
        super().__init__(f"{request}: {code} {body}")
        self.code = code
        self.body = body


def path_of(kind: str, name: str = "", namespace: str = "", version: str = "") -> str:
    """The URL path of an object, or of a collection. `version` is needed only for custom kinds."""
    version = version or _VERSIONS[kind]
    plural = kind.lower() + ("es" if kind.endswith("s") else "s")
    plural = plural.replace("policys", "policies")
    scope = f"/namespaces/{namespace}" if namespace and kind not in CLUSTER_SCOPED else ""
    return f"/{'api' if version == 'v1' else 'apis'}/{version}{scope}/{plural}/{name}".rstrip("/")


def path_to(manifest: Json) -> str:
    metadata = manifest["metadata"]
    return path_of(manifest["kind"], metadata["name"], metadata.get("namespace", ""), manifest.get("apiVersion", ""))


def manifest(kind: str, name: str, **fields: Any) -> Json:
    metadata = {"name": name, **fields.pop("metadata", {})}
    return {
        "apiVersion": fields.pop("apiVersion", None) or _VERSIONS[kind],
        "kind": kind,
        "metadata": metadata,
        **fields,
    }


class Api:
    """Takes URL paths; keyword arguments become the query. Each thread keeps its own connection."""

    def __init__(self, port: int, authority: Path, client: KeyPair) -> None:
        self._port = port
        self._tls = ssl.create_default_context(cafile=authority)
        self._tls.load_cert_chain(client.certificate, client.key)
        self._local = threading.local()
        #: The `Warning` headers of the latest reply.
        self.warnings: list[str] = []

    def request(self, method: str, path: str, body: object = None, content_type: str = "", **query: str) -> Json:
        connection = self._connection()
        try:
            connection.request(
                method,
                f"{path}?{urlencode(query)}" if query else path,
                None if body is None else json.dumps(body).encode(),
                {"Content-Type": content_type or "application/json"},
            )
            reply = connection.getresponse()
            text = reply.read().decode()
        except BaseException:
            connection.close()
            raise
        self.warnings = reply.headers.get_all("Warning") or []
        if reply.status >= 400:
            raise ApiError(f"{method} {path}", reply.status, text)
        return dict(json.loads(text)) if reply.headers.get_content_type() == "application/json" else {"text": text}

    def get(self, path: str, **query: str) -> Json:
        return self.request("GET", path, **query)

    def items(self, path: str, **query: str) -> list[Json]:
        return list(self.get(path, **query)["items"])

    def create(self, body: Json, **query: str) -> Json:
        collection = path_of(body["kind"], "", body["metadata"].get("namespace", ""), body["apiVersion"])
        return self.request("POST", collection, body, **query)

    def apply(self, body: Json) -> Json:
        return self.patch(path_to(body), body, "apply", fieldManager="test", force="true")

    def patch(self, path: str, body: object, style: str = "merge", **query: str) -> Json:
        return self.request("PATCH", path, body, _CONTENT_TYPES[style], **query)

    def delete(self, path: str, **options: Any) -> None:
        """Succeeds if the object is already gone."""
        try:
            self.request("DELETE", path, {"propagationPolicy": "Background", **options})
        except ApiError as error:
            if error.code != 404:
                raise

    def watch(self, path: str, **query: str) -> Iterator[tuple[str, Json]]:
        """Yields (ADDED, MODIFIED or DELETED, object) for ever, present objects first, across server restarts."""
        known: dict[str, Json] = {}
        while True:
            try:
                for kind, item in self._list_and_watch(path, known, query):
                    known[item["metadata"]["uid"]] = item
                    if kind == "DELETED":
                        del known[item["metadata"]["uid"]]
                    yield kind, item
            except (OSError, http.client.HTTPException, ApiError, json.JSONDecodeError):
                time.sleep(0.5)

    def _list_and_watch(self, path: str, known: dict[str, Json], query: dict[str, str]) -> Iterator[tuple[str, Json]]:
        listed = self.get(path, **query)
        present = {item["metadata"]["uid"]: item for item in listed["items"]}
        yield from [("DELETED", item) for uid, item in known.items() if uid not in present]
        yield from [("MODIFIED" if uid in known else "ADDED", item) for uid, item in present.items()]
        connection = http.client.HTTPSConnection("127.0.0.1", self._port, context=self._tls)
        try:
            since = listed["metadata"]["resourceVersion"]
            connection.request("GET", f"{path}?{urlencode({**query, 'watch': '1', 'resourceVersion': since})}")
            for line in connection.getresponse():
                event = json.loads(line)
                if event.get("type", "ERROR") == "ERROR":
                    raise ApiError(f"WATCH {path}", 410, line.decode())
                yield event["type"], event["object"]
        finally:
            connection.close()

    def _connection(self) -> http.client.HTTPSConnection:
        if not hasattr(self._local, "connection"):
            self._local.connection = http.client.HTTPSConnection("127.0.0.1", self._port, context=self._tls, timeout=60)
        connection: http.client.HTTPSConnection = self._local.connection
        if connection.sock:
            # An idle connection is readable only if the server has closed it.
            poller = select.poll()
            poller.register(connection.sock, select.POLLIN)
            if poller.poll(0):
                connection.close()
        return connection
