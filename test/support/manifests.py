"""Builders of Kubernetes objects."""

from collections.abc import Mapping, Sequence
from typing import Any

from support.api import Json, manifest

#: The stand-in kubelet runs the pods of nodes with this label, and no others.
SIMULATED = "snug.vpa/simulated"


def resources(cpu: str | None = None, memory: str | None = None) -> Json:
    """Each is "request", "request/limit" or "/limit"."""
    result: Json = {}
    for resource, text in {"cpu": cpu, "memory": memory}.items():
        for side, quantity in zip(("requests", "limits"), (text or "").split("/")):
            if quantity:
                result.setdefault(side, {})[resource] = quantity
    return result


def container(
    name: str = "app",
    cpu: str | None = "100m",
    memory: str | None = "128Mi",
    restarts_on: Sequence[str] = (),
    probe: bool = False,
    env: Mapping[str, str] = {},
    **fields: Any,
) -> Json:
    """`restarts_on` names the resources with the policy `RestartContainer`; `probe` adds a readiness probe."""
    result: Json = {"name": name, "image": "simulated", "resources": resources(cpu, memory)}
    if restarts_on:
        result["resizePolicy"] = [{"resourceName": each, "restartPolicy": "RestartContainer"} for each in restarts_on]
    if probe:
        result["readinessProbe"] = {"tcpSocket": {"port": 8080}}
    if env:
        result["env"] = [{"name": key, "value": value} for key, value in env.items()]
    return result | fields


def workload(kind: str, name: str, replicas: int, template: Json) -> Json:
    """One of the seven well-known kinds, selecting the label `app`. A CronJob is suspended."""
    selector: Json = {"matchLabels": {"app": name}}
    if kind in ("Job", "CronJob"):
        template["spec"].setdefault("restartPolicy", "Never")
    job = {"parallelism": replicas, "completions": replicas, "template": template}
    replicated: Json = {"replicas": replicas, "selector": selector, "template": template}
    specs = {
        "Deployment": replicated,
        "ReplicaSet": replicated,
        "StatefulSet": {**replicated, "serviceName": name, "podManagementPolicy": "Parallel"},
        "ReplicationController": {**replicated, "selector": {"app": name}},
        "DaemonSet": {"selector": selector, "template": template},
        "Job": job,
        "CronJob": {"schedule": "* * * * *", "suspend": True, "jobTemplate": {"spec": job}},
    }
    return manifest(kind, name, spec=specs[kind])


def node(name: str, minor: int, cpu: str, memory: str, labels: Mapping[str, str] = {}, **spec: Any) -> Json:
    room = {"cpu": cpu, "memory": memory, "pods": "1000"}
    labels = {SIMULATED: "true", "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", **labels}
    status = {
        "capacity": room,
        "allocatable": room,
        "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
        "nodeInfo": {"kubeletVersion": f"v1.{minor}.0", "operatingSystem": labels["kubernetes.io/os"]},
    }
    return manifest("Node", name, metadata={"labels": labels}, spec=spec, status=status)


def condition(owner: Json, kind: str) -> Json:
    """The condition of that type in an object's status, or {}."""
    return next((each for each in owner.get("status", {}).get("conditions") or [] if each["type"] == kind), {})
