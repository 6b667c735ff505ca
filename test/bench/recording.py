"""Objects as a real API server served them, and copies of them under other names."""

import json
import re
import uuid
from dataclasses import dataclass
from pathlib import Path

from bench import load
from support import manifests
from support.api import Json, manifest, path_of
from support.cluster import Cluster
from support.kubelet.clock import timestamp
from support.snug import Installation, Snug
from support.waiting import eventually

_TIMESTAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"


@dataclass(frozen=True)
class Recorded:
    kind: str
    #: JSON, with `%(field)s` for what differs between copies.
    text: str


@dataclass(frozen=True, slots=True)
class Copy:
    recorded: Recorded
    workload: int
    born: float
    revision: int = 0
    replica: int = 0

    def text(self, version: int, at: float | None = None) -> str:
        return self.recorded.text % {
            "name": load.workload_name(self.workload),
            "namespace": load.namespace_name(self.workload),
            "node": load.node_name(self.workload),
            "revision": f"{self.revision:010}",
            "replica": f"pod{self.replica:02}",
            "uid": uuid.UUID(int=hash(self) % 2**128),
            "version": version,
            "time": timestamp(at or self.born),
        }


def _recorded(kind: str, item: Json, revision: str) -> Recorded:
    item["metadata"] |= {"uid": "@uid@", "resourceVersion": "@version@"}
    text = re.sub(_TIMESTAMP, "@time@", json.dumps(item, separators=(",", ":"))).replace("%", "%%")
    names = {"name": load.workload_name(0), "namespace": load.namespace_name(0), "node": load.node_name(0)}
    for field, value in {**names, "revision": revision, "replica": "pod00"}.items():
        text = text.replace(value, f"@{field}@")
    return Recorded(kind, re.sub(r"@(\w+)@", r"%(\1)s", text))


def _create_cron_job(cluster: Cluster, pod: Json, revision: str) -> dict[str, Json]:
    """With a Job and its pod, named like the first Deployment's objects."""
    name, here = load.workload_name(0), {"namespace": load.namespace_name(0)}
    spec = {**pod["spec"], "restartPolicy": "Never"}
    body = manifests.workload("CronJob", name, 1, {"spec": spec})
    cron_job = cluster.api.create({**body, "metadata": {"name": name, **here}})
    job_spec = body["spec"]["jobTemplate"]["spec"]
    job = cluster.api.create(manifest("Job", f"{name}-{revision}", metadata=load.below(cron_job, {}), spec=job_spec))
    return {"CronJob": cron_job, "Job": job, "JobPod": {**pod, "metadata": pod["metadata"] | load.below(job, {})}}


def record(folder: Path) -> dict[str, Recorded]:
    """Runs snug on a small real cluster, and takes one object of each sort once the pods are resized."""
    name, namespace = load.workload_name(0), load.namespace_name(0)
    with load.loaded_cluster(folder / "cluster", load.REPLICAS) as cluster:
        snug = Snug(Installation(cluster, folder, scope=None)).start("--canary-wait=1s")
        checkpoints = path_of("VerticalPodAutoscalerCheckpoint", namespace=namespace)
        eventually(lambda: snug.metric("snug_actions_total") >= load.REPLICAS)
        eventually(lambda: '"applied"' in str(load.first_pod(cluster, 0)["metadata"]["annotations"]))
        snug.stop()
        pod = cluster.api.get(path_of("Pod", load.first_pod(cluster, 0)["metadata"]["name"], namespace))
        revision = pod["metadata"]["labels"]["pod-template-hash"]
        paths = {
            "Namespace": path_of("Namespace", namespace),
            "Node": path_of("Node", load.node_name(0)),
            "Deployment": path_of("Deployment", name, namespace),
            "ReplicaSet": path_of("ReplicaSet", f"{name}-{revision}", namespace),
            "Vpa": path_of("VerticalPodAutoscaler", name, namespace),
            "AppCheckpoint": f"{checkpoints}/{name}-app",
            "ProxyCheckpoint": f"{checkpoints}/{name}-proxy",
            "PodMetrics": path_of("Pod", pod["metadata"]["name"], namespace, "metrics.k8s.io/v1beta1"),
        }
        items = {"Pod": pod, **{sort: cluster.api.get(path) for sort, path in paths.items()}}
        items |= _create_cron_job(cluster, pod, revision)
    target = {"apiVersion": "batch/v1", "kind": "CronJob", "name": name}
    items["CronJobVpa"] = {**items["Vpa"], "spec": {**items["Vpa"]["spec"], "targetRef": target}}
    return {sort: _recorded(item["kind"], item, revision) for sort, item in items.items()}
