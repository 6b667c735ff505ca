"""One test's namespace, and all that it creates there."""

import json
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from support import manifests
from support.api import CLUSTER_SCOPED, ApiError, Json, manifest, path_of
from support.cluster import Cluster
from support.handles import Handle, Pod, Vpa, Workload
from support.journal import History
from support.kubelet import script
from support.waiting import eventually

_OWNER_LABEL = "snug.vpa/test"


class Namespace(Handle):
    def __init__(self, cluster: Cluster, name: str = "") -> None:
        super().__init__(cluster.api, cluster.api.create(manifest("Namespace", name or f"test-{secrets.token_hex(4)}")))
        self.cluster = cluster
        self._cluster_scoped: list[Handle] = []
        self._has_own_nodes = False
        self._script = self.create(manifest("ConfigMap", script.CONFIG_MAP))
        eventually(lambda: self.api.get(path_of("ServiceAccount", "default", self.name)))

    def delete(self) -> None:
        super().delete()
        for handle in self._cluster_scoped:
            handle.delete()

    def create(self, body: Json) -> Handle:
        """Any object. One that is not namespaced needs a unique name, and is deleted with the namespace."""
        if body["kind"] not in CLUSTER_SCOPED:
            return Handle(self.api, self._create(body))
        self._cluster_scoped.append(Handle(self.api, self.api.create(body)))
        return self._cluster_scoped[-1]

    def items(self, kind: str, **query: str) -> list[Json]:
        return self.api.items(path_of(kind, namespace=self.name), **query)

    def events(self, reason: str = "") -> list[Json]:
        return [event for event in self.items("Event") if reason in ("", event.get("reason"))]

    def history(self, app: str | None = None, replicas: Callable[[], int] = lambda: 0) -> History:
        return History(self.cluster.journals / self.name, app, replicas)

    def simulate(self, **settings: Any) -> None:
        """Sets fields of `kubelet.script.Settings`: the kubelet's speed, and faults of the metrics API."""
        script.Settings(**settings)
        self._script.patch({"data": {name: json.dumps(value) for name, value in settings.items()}})

    def behave(self, subject: str, container: str = "", **behaviour: Any) -> None:
        """Sets fields of `kubelet.script.Behaviour` for a pod, an `app` label or a node, by name."""
        self._script.patch({"data": script.entries(subject, container, behaviour)})

    def node(self, cpu: str = "8", memory: str = "64Gi", labels: Mapping[str, str] = {}) -> Handle:
        """A node for this test alone. Workloads made from now on run only on such nodes."""
        self._has_own_nodes = True
        name = f"{self.name}-{len(self._cluster_scoped)}"
        taint = {"key": _OWNER_LABEL, "value": self.name, "effect": "NoSchedule"}
        labels = {**labels, _OWNER_LABEL: self.name}
        return self.create(manifests.node(name, self.cluster.minor, cpu, memory, labels, taints=[taint]))

    def template(self, app: str, *containers: Json, metadata: Json = {}, **spec: Any) -> Json:
        """A pod template with the label `app`, placed on this test's nodes if it has any, else on the shared ones."""
        spec = {
            "containers": list(containers or [manifests.container()]),
            "automountServiceAccountToken": False,
            **spec,
        }
        if self._has_own_nodes:
            spec["nodeSelector"] = {_OWNER_LABEL: self.name, **spec.get("nodeSelector", {})}
            spec["tolerations"] = [{"key": _OWNER_LABEL, "value": self.name}, *spec.get("tolerations", [])]
        return {"metadata": {**metadata, "labels": {"app": app, **metadata.get("labels", {})}}, "spec": spec}

    def workload(
        self,
        name: str,
        *containers: Json,
        replicas: int = 2,
        kind: str = "Deployment",
        behaviour: Mapping[str, Any] = {},
        spec: Json = {},
        pod_spec: Json = {},
        pod_metadata: Json = {},
        wait: bool = True,
    ) -> Workload:
        """One of the seven well-known kinds. Waits for its pods to be Ready, unless told not to or it is a CronJob."""
        if behaviour:
            self.behave(name, **behaviour)
        template = self.template(name, *containers, metadata=pod_metadata, **pod_spec)
        body = manifests.workload(kind, name, replicas, template)
        body["spec"] |= spec
        workload = self.owner(body)
        if wait and kind != "CronJob":
            workload.wait_ready()
        return workload

    def owner(self, body: Json) -> Workload:
        """A workload from a manifest, such as one of a custom kind. Its pods must have its name in the label `app`."""
        return Workload(self.api, self._create(body), self.history, self.behave)

    def pod(self, name: str, *containers: Json, owner: Handle | None = None, dry_run: bool = False, **spec: Any) -> Pod:
        """A single pod, as admitted. With `owner` it is that object's, and has its name in the label `app`."""
        body = self.template(owner.name if owner else name, *containers, **spec)
        body["metadata"]["namespace"] = self.name
        if owner:
            body["metadata"]["ownerReferences"] = [{**owner.reference, "uid": owner.uid, "controller": True}]
        return Pod(self.api.create(manifest("Pod", name, **body), **({"dryRun": "All"} if dry_run else {})))

    def vpa(
        self,
        target: Handle | Json,
        mode: str | None = "InPlaceOrRecreate",
        policies: Sequence[Json] = (),
        name: str = "",
        annotations: Mapping[str, str] = {},
        spec: Json = {},
        **update_policy: Any,
    ) -> Vpa:
        """For a workload or a `targetRef`. A policy is for `*` unless it has a `containerName`."""
        reference = target.reference if isinstance(target, Handle) else target
        spec = {"targetRef": reference, **spec}
        if mode:
            spec["updatePolicy"] = {"updateMode": mode, **update_policy}
        if policies:
            spec["resourcePolicy"] = {"containerPolicies": [{"containerName": "*", **policy} for policy in policies]}
        body = manifest(
            "VerticalPodAutoscaler", name or reference["name"], metadata={"annotations": annotations}, spec=spec
        )
        return Vpa(self.api, self._create(body))

    def pdb(self, workload: Handle, name: str = "", **spec: Any) -> Handle:
        """Takes `maxUnavailable=` or `minAvailable=`, and waits for the disruption controller to see it."""
        spec = {"selector": {"matchLabels": {"app": workload.name}}, **spec}
        pdb = self.create(manifest("PodDisruptionBudget", name or workload.name, spec=spec))
        eventually(lambda: pdb.condition("DisruptionAllowed"))
        return pdb

    def hpa(self, workload: Workload, resource: str, **spec: Any) -> Handle:
        """On that resource's utilisation. No controller acts on it, unless a private cluster runs one."""
        target = {"type": "Utilization", "averageUtilization": 70}
        metric = {"type": "Resource", "resource": {"name": resource, "target": target}}
        spec = {"scaleTargetRef": workload.reference, "maxReplicas": 10, "metrics": [metric], **spec}
        return self.create(manifest("HorizontalPodAutoscaler", workload.name, spec=spec))

    def limit_range(self, *limits: Json, name: str = "limits") -> Handle:
        """Each limit is of type Container unless it says otherwise."""
        return self.create(
            manifest("LimitRange", name, spec={"limits": [{"type": "Container", **each} for each in limits]})
        )

    def quota(self, hard: Mapping[str, str], name: str = "quota", **spec: Any) -> Handle:
        """Waits until it is enforced."""
        quota = self.create(manifest("ResourceQuota", name, spec={"hard": hard, **spec}))
        eventually(lambda: "used" in quota.get()["status"])
        return quota

    def resize(self, pod: Pod, container: str = "app", cpu: str | None = None, memory: str | None = None) -> Pod:
        """Resizes a pod as a person would."""
        change = {"spec": {"containers": [{"name": container, "resources": manifests.resources(cpu, memory)}]}}
        return Pod(self.api.patch(f"{pod.path}/resize", change, "strategic"))

    def evict(self, pod: Pod, dry_run: bool = False) -> int:
        """Evicts as a drain would, and gives the HTTP status: 201, or 429 when a PDB refuses."""
        body = manifest("Eviction", pod.name, apiVersion="policy/v1")
        try:
            self.api.request("POST", f"{pod.path}/eviction", body, **({"dryRun": "All"} if dry_run else {}))
        except ApiError as error:
            return error.code
        return 201

    def _create(self, body: Json) -> Json:
        return self.api.create({**body, "metadata": {**body["metadata"], "namespace": self.name}})
