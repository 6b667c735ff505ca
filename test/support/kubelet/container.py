"""The life of one simulated container."""

import math
from typing import Literal

from support.api import Json
from support.kubelet.clock import Clock, Delay, timestamp
from support.kubelet.script import Behaviour
from support.quantity import amount, byte_count, millicores


def limit(resources: Json, resource: str) -> float:
    quantity = resources.get("limits", {}).get(resource)
    return (amount(resource, quantity) if quantity else 0) or math.inf


def request(resources: Json, resource: str) -> int:
    return amount(resource, resources.get("requests", {}).get(resource, 0))


def differences(old: Json, new: Json) -> set[str]:
    """Which of `cpu` and `memory` have another request or limit."""
    return {
        resource
        for resource in ("cpu", "memory")
        if any(side(old, resource) != side(new, resource) for side in (request, limit))
    }


class Container:
    def __init__(self, spec: Json, is_init: bool, restart_policy: str) -> None:
        self.spec = spec
        self.name: str = spec["name"]
        self.is_init = is_init
        self.is_sidecar = is_init and spec.get("restartPolicy") == "Always"
        self.behaviour = Behaviour()
        #: `restarting` is down for a resize, while the status still says that it runs.
        self.state: Literal["creating", "running", "restarting", "crashed", "finished"] = "creating"
        self.allocated: Json = self.wanted
        self.in_force: Json = self.wanted
        self.restart_count = 0
        self.started_at = 0.0
        self.restart_at = 0.0
        self.termination: Json = {}
        self._restart_policy = spec.get("restartPolicy", restart_policy)
        self._earlier_termination: Json = {}
        self._ended_at = 0.0
        self._crashes = 0
        self._booted = False
        self._last_spike = ""
        self._resized_at = math.inf

    @property
    def wanted(self) -> Json:
        return dict(self.spec.get("resources", {}))

    @property
    def seems_running(self) -> bool:
        return self.state in ("running", "restarting")

    @property
    def boots_too_slowly(self) -> bool:
        return millicores(self.behaviour.startup_cpu) > limit(self.in_force, "cpu")

    def restarts_for_allocation(self) -> bool:
        policies = self.spec.get("resizePolicy", [])
        asked = {policy["resourceName"] for policy in policies if policy["restartPolicy"] == "RestartContainer"}
        return bool(differences(self.in_force, self.allocated) & {*asked, *self.behaviour.restarts_unasked})

    def has_allocated(self, clock: Clock) -> bool:
        return self.state == "running" and clock.passed(self.started_at + self.behaviour.allocates_after)

    def memory_needed(self, clock: Clock) -> int:
        if not self.has_allocated(clock):
            return 0
        allocated_at = self.started_at + self.behaviour.allocates_after
        leak = byte_count(self.behaviour.leak)
        if leak:
            clock.passed(clock.now + 0.5)
        needed = byte_count(self.behaviour.memory) + int(leak * (clock.now - allocated_at))
        return max(needed, byte_count(self.behaviour.startup_memory)) if self._is_starting(clock) else needed

    def working_set(self, clock: Clock) -> int:
        cached = byte_count(self.behaviour.page_cache)
        return int(min(self.memory_needed(clock) + cached, limit(self.in_force, "memory")))

    def memory_charged(self, clock: Clock) -> int:
        """`memory.current`, which is what the kubelet checks a lower limit against."""
        idle = byte_count(self.behaviour.idle_page_cache)
        return int(min(self.memory_needed(clock) + idle, limit(self.in_force, "memory")))

    def cpu_wanted(self, clock: Clock) -> int:
        if not self.has_allocated(clock):
            return 0
        return max(millicores(self.behaviour.cpu), millicores(self.behaviour.startup_cpu) * self._is_starting(clock))

    def cpu_used(self, clock: Clock) -> int:
        return int(min(self.cpu_wanted(clock), limit(self.in_force, "cpu")))

    def is_throttled(self, clock: Clock) -> bool:
        return self.cpu_used(clock) < self.cpu_wanted(clock)

    def is_ready(self, clock: Clock) -> bool:
        probing = "readinessProbe" in self.spec and self.seems_running
        waiting = probing and not clock.passed(clock.after(Delay.PASS_READINESS_PROBE, self.started_at))
        return self.seems_running and self.behaviour.ready and not waiting

    def start(self, clock: Clock) -> None:
        if self.state == "restarting":
            self._record_end(clock, "Completed", 0)
        if self.state != "creating":
            self.restart_count += 1
        self.state = "running"
        self.started_at = clock.now
        self.in_force = self.allocated
        self._booted = False
        self._last_spike = self.behaviour.spike
        self._resized_at = math.inf
        if self.is_init and not self.is_sidecar:
            self.finish(clock)

    def resize_while_running(self, clock: Clock) -> None:
        self.in_force = self.allocated
        self._resized_at = min(self._resized_at, clock.now)

    def cause_of_death(self, clock: Clock, pod_room: float) -> tuple[str, int] | None:
        """The reason and exit code, if the running container ends now. `pod_room` is left in the pod's cgroup."""
        behaviour = self.behaviour
        room = min(limit(self.in_force, "memory"), pod_room)
        booting = self.has_allocated(clock) and not self._booted
        self._booted |= booting
        needed = max(self.memory_needed(clock), byte_count(behaviour.startup_memory) if booting else 0)
        if needed > max(room, 0) or behaviour.spike != self._last_spike:
            return "OOMKilled", 137
        if booting and self.boots_too_slowly:
            return "Error", 137
        exits = ((self.started_at, behaviour.runs_for), (self._resized_at, behaviour.exits_after_resize))
        if any(delay is not None and clock.passed(since + delay) for since, delay in exits):
            return ("Error" if behaviour.exit_code else "Completed"), behaviour.exit_code
        return None

    def die(self, clock: Clock, reason: str, exit_code: int) -> None:
        self._record_end(clock, reason, exit_code)
        if not self._restarts_after(exit_code):
            self.state = "finished"
            return
        if clock.now > clock.after(Delay.FORGET_CRASHES, self.started_at):
            self._crashes = 0
        back_off = min(300, 10 * 2 ** (self._crashes - 1)) if self._crashes else Delay.RESTART_WITHOUT_BACK_OFF
        self.state = "crashed"
        self.restart_at = clock.after(back_off)
        self._crashes += 1

    def reset_back_off(self, clock: Clock) -> None:
        """The next start is early, and the one after it waits the shortest back-off."""
        self._crashes = min(self._crashes, 1)
        self.restart_at = min(self.restart_at, clock.after(Delay.RESTART_WITHOUT_BACK_OFF))

    def finish(self, clock: Clock, reason: str = "Completed", exit_code: int = 0) -> None:
        if self.state not in ("crashed", "finished"):
            self._record_end(clock, reason, exit_code)
        self.state = "finished"

    def status(self, clock: Clock, reports_resources: bool) -> Json:
        state, last = self._states(clock)
        status = {
            "name": self.name,
            "image": self.spec["image"],
            "imageID": "",
            "ready": self.is_ready(clock) or (self.is_init and not self.is_sidecar and self.state == "finished"),
            "started": self.seems_running,
            "restartCount": self.restart_count,
            "state": state,
            "lastState": {"terminated": last} if last and not self.behaviour.hides_last_state else {},
        }
        if reports_resources and self.state != "creating":
            status["resources"] = self.in_force
            if "requests" in self.allocated:
                status["allocatedResources"] = self.allocated["requests"]
        return status

    def _restarts_after(self, exit_code: int) -> bool:
        rules = (rule["exitCodes"] for rule in self.spec.get("restartPolicyRules", []))
        by_rule = any((exit_code in codes.get("values", [])) == (codes["operator"] == "In") for codes in rules)
        return by_rule or self._restart_policy == "Always" or (self._restart_policy == "OnFailure" and exit_code != 0)

    def _is_starting(self, clock: Clock) -> bool:
        return not clock.passed(self.started_at + self.behaviour.allocates_after + self.behaviour.startup_seconds)

    def _states(self, clock: Clock) -> tuple[Json, Json]:
        if self.state == "creating":
            return {"waiting": {"reason": "ContainerCreating"}}, {}
        if self.seems_running:
            since = self.started_at - self.behaviour.seems_older_by
            return {"running": {"startedAt": timestamp(since)}}, self.termination
        if self.state == "crashed" and clock.passed(clock.after(Delay.SHOW_TERMINATED, self._ended_at)):
            return {"waiting": {"reason": "CrashLoopBackOff"}}, self.termination
        return {"terminated": self.termination}, self._earlier_termination

    def _record_end(self, clock: Clock, reason: str, exit_code: int) -> None:
        self._ended_at = clock.now
        self._earlier_termination = self.termination
        self.termination = {
            "reason": reason,
            "exitCode": exit_code,
            "startedAt": timestamp(self.started_at or clock.now),
            "finishedAt": timestamp(clock.now),
        }
