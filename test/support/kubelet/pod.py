"""One simulated pod: its containers, and the status that a kubelet would report."""

import math
from collections.abc import Callable
from pathlib import Path

from support import journal
from support.api import Json
from support.kubelet.clock import Clock, Delay, timestamp
from support.kubelet.container import Container
from support.kubelet.pressure import PressureEviction, probe_kill_event
from support.kubelet.resize import Resizer, Room, pod_request
from support.kubelet.script import Behaviour, Script
from support.manifests import condition

_OWN_CONDITIONS = ("Initialized", "ContainersReady", "Ready", "PodResizePending", "PodResizeInProgress")


def _resources(pod: Json) -> Json:
    specs = pod["spec"].get("initContainers", []) + pod["spec"]["containers"]
    return {spec["name"]: spec.get("resources", {}) for spec in specs}


class Pod:
    def __init__(self, pod: Json, minor: int, journal_file: Path) -> None:
        self.object = pod
        self.name: str = pod["metadata"]["name"]
        self.namespace: str = pod["metadata"]["namespace"]
        self.uid: str = pod["metadata"]["uid"]
        self.wake_at = math.inf
        #: The latest PodMetrics, and when it was taken.
        self.sample: tuple[float, Json] = (0, {})
        self.containers: list[Container] = []
        #: Those that are still to be sent.
        self.events: list[Json] = []
        self._minor = minor
        self._journal_file = journal_file
        self._resizer: Resizer | None = None
        self._node = Behaviour()
        self._bound_at = 0.0
        self._deleted_at = 0.0
        self._serving = False
        self._has_been_ready = False
        self._evicted = False
        self._pressure: PressureEviction | None = None
        self._throttled: set[str] = set()
        self._spec_changed = False
        self.record("created", resources=_resources(pod))

    @property
    def node_name(self) -> str:
        return str(self.object["spec"].get("nodeName", ""))

    @property
    def can_be_removed(self) -> bool:
        return bool(self._deleted_at) and self._phase() in ("Succeeded", "Failed")

    def update(self, pod: Json) -> None:
        if _resources(pod) != _resources(self.object):
            self.record("patched", resources=_resources(pod))
        self._spec_changed |= pod["spec"] != self.object["spec"]
        self.object = pod
        deleting = "deletionTimestamp" in pod["metadata"]
        if deleting:
            self.set_serving(False)
        if condition(pod, "DisruptionTarget").get("reason") == "EvictionByEvictionAPI" and not self._evicted:
            self._evicted = True
            self.record("evicted")

    def record(self, kind: journal.Kind, container: str = "", resources: Json = {}) -> None:
        app = self.object["metadata"].get("labels", {}).get("app", "")
        journal.append(self._journal_file, journal.Entry(kind, self.name, self.uid, app, container, resources))

    def set_serving(self, serving: bool) -> None:
        if serving != self._serving:
            self._serving = serving
            self.record("up" if serving else "down")

    def allocated(self, resource: str) -> int:
        if not self.containers or self._phase() in ("Succeeded", "Failed"):
            return 0
        return pod_request(self.object, self.containers, resource, lambda each: each.allocated)

    def advance(self, clock: Clock, script: Script, room: Callable[[str], Room]) -> Json:
        """Moves on to the clock's time, and gives the status to report."""
        resizer = self._resizer or self._bind(clock)
        self._read_spec(script)
        if "deletionTimestamp" in self.object["metadata"]:
            self._terminate(clock)
            resizer.observed_generation = self.object["metadata"].get("generation", 0)
        elif self._node.evicted_for_memory or self._pressure:
            self._evict_for_memory(clock)
        else:
            if self._spec_changed:
                resizer.notice_change(clock)
                self._spec_changed = False
            before = {each.name: each.in_force for each in self.containers}
            self._end_containers(clock, resizer.pod_limit)
            resizer.advance(clock, self.object, self._node, room)
            if self._start_containers(clock):
                resizer.advance(clock, self.object, self._node, room)
                self._end_containers(clock, resizer.pod_limit)
            if (after := {each.name: each.in_force for each in self.containers}) != before:
                self.record("resized", resources=after)
            self._record_throttling(clock)
            self.set_serving(self._is_ready(clock) and all(each.state != "restarting" for each in self.containers))
        return self._status(clock, resizer)

    def _bind(self, clock: Clock) -> Resizer:
        spec = self.object["spec"]
        self.containers = [Container(each, True, spec["restartPolicy"]) for each in spec.get("initContainers", [])]
        self.containers += [Container(each, False, spec["restartPolicy"]) for each in spec["containers"]]
        self._bound_at = clock.now
        self._resizer = Resizer(self.object, self.containers)
        return self._resizer

    def _read_spec(self, script: Script) -> None:
        subjects = [self.node_name, self.object["metadata"].get("labels", {}).get("app", ""), self.name]
        self._node = script.behaviour(subjects)
        specs = self.object["spec"].get("initContainers", []) + self.object["spec"]["containers"]
        for container, spec in zip(self.containers, specs):
            container.spec = spec
            container.behaviour = script.behaviour(subjects, container.name)

    def _start_containers(self, clock: Clock) -> bool:
        started = False
        for each in self.containers:
            if each.state == "creating" and clock.passed(clock.after(Delay.START_POD, self._bound_at)):
                each.start(clock)
                started = True
            elif each.state in ("crashed", "restarting") and clock.passed(each.restart_at):
                each.start(clock)
                started = True
                self.record("restarted", each.name)
        return started

    def _end_containers(self, clock: Clock, pod_limit: float) -> None:
        # When the pod's cgroup runs out, the kernel kills the largest process.
        for each in sorted(self.containers, key=lambda container: -container.memory_needed(clock)):
            others = sum(other.memory_needed(clock) for other in self.containers if other is not each)
            if each.state == "running" and (death := each.cause_of_death(clock, pod_limit - others)):
                each.die(clock, *death)
                if death[0] == "OOMKilled":
                    self.record("oom-killed", each.name)
                elif death[1] == 137 and each.boots_too_slowly:
                    self.events.append(probe_kill_event(self.object, each.name, clock))
        if self._phase() in ("Succeeded", "Failed"):
            for each in self.containers:
                each.finish(clock)

    def _record_throttling(self, clock: Clock) -> None:
        throttled = {each.name for each in self.containers if each.is_throttled(clock)}
        for name in sorted(throttled - self._throttled):
            self.record("throttled", name)
        self._throttled = throttled

    def _evict_for_memory(self, clock: Clock) -> None:
        if self._pressure:
            return
        self._pressure = PressureEviction(self.containers, clock)
        self.events.append(self._pressure.event(self.object))
        self.record("pressure-evicted")
        self.set_serving(False)
        for each in self.containers:
            each.finish(clock, "Error", 137)

    def _terminate(self, clock: Clock) -> None:
        self._deleted_at = self._deleted_at or clock.now
        grace = self.object["metadata"].get("deletionGracePeriodSeconds", 0)
        for each in self.containers:
            stops_in = each.behaviour.stops_in
            stop_at = clock.after(Delay.STOP_POD, self._deleted_at) if stops_in is None else self._deleted_at + stops_in
            if clock.passed(min(stop_at, self._deleted_at + grace)):
                each.finish(clock)

    def _phase(self) -> str:
        regular = [each for each in self.containers if not each.is_init]
        if not regular or any(each.state == "creating" for each in regular):
            return "Pending"
        if any(each.state != "finished" for each in regular):
            return "Running"
        return "Failed" if any(each.termination["exitCode"] for each in regular) else "Succeeded"

    def _is_ready(self, clock: Clock) -> bool:
        return all([each.is_ready(clock) for each in self.containers if each.is_sidecar or not each.is_init])

    def _status(self, clock: Clock, resizer: Resizer) -> Json:
        # Resizing is off by default before 1.33, and `observedGeneration` before 1.34.
        can_resize = self._minor >= 33 and self._node.resize != "unsupported"
        status: Json = {
            **self.object["status"],
            "phase": self._phase(),
            "startTime": timestamp(self._bound_at),
            "conditions": self._conditions(clock, resizer),
            "containerStatuses": [each.status(clock, can_resize) for each in self.containers if not each.is_init],
        }
        if init := [each.status(clock, can_resize) for each in self.containers if each.is_init]:
            status["initContainerStatuses"] = init
        if self._minor >= 34:
            status["observedGeneration"] = resizer.observed_generation
        return self._pressure.added_to(status) if self._pressure else status

    def _conditions(self, clock: Clock, resizer: Resizer) -> list[Json]:
        true = {"status": "True"}
        reason = {"Succeeded": "PodCompleted", "Failed": "PodFailed"}.get(self._phase(), "ContainersNotReady")
        ready = true if self._is_ready(clock) else {"status": "False", "reason": reason}
        self._has_been_ready |= ready is true
        resizing = [fields and true | fields for fields in (resizer.pending, resizer.in_progress)]
        conditions = [
            each for each in self.object["status"].get("conditions", []) if each["type"] not in _OWN_CONDITIONS
        ]
        for kind, fields in zip(_OWN_CONDITIONS, [true, ready, ready, *resizing]):
            if not fields:
                continue
            old = condition(self.object, kind)
            since = old["lastTransitionTime"] if old.get("status") == fields["status"] else timestamp(clock.now)
            if fields is ready and not self._has_been_ready:
                since = timestamp(self._bound_at - self._node.seems_older_by)
            new = {"type": kind, "lastProbeTime": None, "lastTransitionTime": since, **fields}
            if self._minor < 34:
                new.pop("observedGeneration", None)
            conditions.append(new)
        return sorted(conditions, key=lambda each: str(each["type"]))
