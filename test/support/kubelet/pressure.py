"""What a kubelet writes when its node is short of memory, or a probe has failed."""

import time
from collections.abc import Sequence

from support.api import Json, manifest
from support.kubelet.clock import Clock, timestamp
from support.kubelet.container import Container, request


def _warning(subject: Json, node: str, reason: str, message: str, annotations: Json = {}) -> Json:
    now = timestamp(time.time())
    return manifest(
        "Event",
        f"{subject['name']}.{time.time_ns():x}",
        metadata={"namespace": subject.get("namespace", "default"), "annotations": annotations},
        involvedObject=subject,
        type="Warning",
        reason=reason,
        message=message,
        source={"component": "kubelet", "host": node},
        firstTimestamp=now,
        lastTimestamp=now,
        count=1,
    )


def _reference(pod: Json) -> Json:
    return {"apiVersion": "v1", "kind": "Pod"} | {key: pod["metadata"][key] for key in ("namespace", "name", "uid")}


def probe_kill_event(pod: Json, container: str, clock: Clock) -> Json:
    subject = _reference(pod) | {"fieldPath": f"spec.containers{{{container}}}"}
    message = f"Container {container} failed liveness probe, will be restarted"
    event = _warning(subject, pod["spec"]["nodeName"], "Killing", message)
    return event | {"type": "Normal", "firstTimestamp": timestamp(clock.now), "lastTimestamp": timestamp(clock.now)}


def system_oom_event(node: str) -> Json:
    """The kernel has killed a process because the whole node ran out."""
    subject = {"kind": "Node", "name": node, "uid": node}
    return _warning(subject, node, "SystemOOM", "System OOM encountered, victim process: app, pid: 4242")


class PressureEviction:
    """Made while the containers still run. It names only those that use more than they request."""

    def __init__(self, containers: Sequence[Container], clock: Clock) -> None:
        self._at = timestamp(clock.now)
        self._usage: dict[str, str] = {}
        self._message = "The node was low on resource: memory. Threshold quantity: 100Mi, available: 51200Ki. "
        for each in containers:
            if each.working_set(clock) > request(each.in_force, "memory"):
                used = self._usage[each.name] = f"{each.working_set(clock) // 1024}Ki"
                requested = each.in_force.get("requests", {}).get("memory", "0")
                self._message += (
                    f"Container {each.name} was using {used}, request is {requested}, "
                    "has larger consumption of memory. "
                )

    def event(self, pod: Json) -> Json:
        annotations = {
            "offending_containers": ",".join(self._usage),
            "offending_containers_usage": ",".join(self._usage.values()),
            "starved_resource": "memory",
        }
        return _warning(_reference(pod), pod["spec"]["nodeName"], "Evicted", self._message, annotations)

    def added_to(self, status: Json) -> Json:
        target = {
            "type": "DisruptionTarget",
            "status": "True",
            "reason": "TerminationByKubelet",
            "message": self._message,
            "lastProbeTime": None,
            "lastTransitionTime": self._at,
        }
        others = [each for each in status["conditions"] if each["type"] != target["type"]]
        return status | {"reason": "Evicted", "message": self._message, "conditions": [target, *others]}
