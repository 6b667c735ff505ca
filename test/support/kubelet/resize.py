"""The kubelet's side of an in-place resize: accept it, then apply it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from support.api import Json
from support.kubelet.clock import Clock, Delay
from support.kubelet.container import Container, limit, request
from support.kubelet.script import Behaviour
from support.quantity import amount


@dataclass(frozen=True)
class Room:
    """One resource of the pod's node."""

    capacity: int
    used_by_others: int


def pod_request(pod: Json, containers: Sequence[Container], resource: str, side: Callable[[Container], Json]) -> int:
    overhead = amount(resource, pod["spec"].get("overhead", {}).get(resource, 0))
    if own := request(pod["spec"].get("resources", {}), resource):
        return own + overhead
    lasting = sum(request(side(each), resource) for each in containers if each.is_sidecar or not each.is_init)
    largest = max(request(side(each), resource) for each in containers)
    return max(lasting, largest) + overhead


def _would_change_swap(container: Container) -> bool:
    """A container's swap follows its memory request, and only a restart sets it anew."""
    moves = request(container.wanted, "memory") != request(container.allocated, "memory")
    return moves and {"resourceName": "memory", "restartPolicy": "RestartContainer"} not in container.spec.get(
        "resizePolicy", []
    )


class Resizer:
    def __init__(self, pod: Json, containers: Sequence[Container]) -> None:
        self._containers = [each for each in containers if each.is_sidecar or not each.is_init]
        self._all_containers = containers
        self._own_limit = limit(pod["spec"].get("resources", {}), "memory")
        self.observed_generation: int = pod["metadata"].get("generation", 0)
        #: The fields of `PodResizePending` and `PodResizeInProgress`; empty while the condition is absent.
        self.pending: Json = {}
        self.in_progress: Json = {}
        #: `memory.max` of the pod's cgroup.
        self.pod_limit = self._allocated_pod_limit()
        self._judged_generation = self.observed_generation
        self._report_generation_at = 0.0
        self._admit_at = math.inf
        self._apply_at = math.inf
        self._accepted_at = 0.0

    def notice_change(self, clock: Clock) -> None:
        self._admit_at = min(self._admit_at, clock.after(Delay.ACCEPT_RESIZE))

    def advance(self, clock: Clock, pod: Json, node: Behaviour, room: Callable[[str], Room]) -> None:
        if node.resize != "silent" and clock.passed(self._admit_at):
            self._admit(clock, pod, node, room)
        if clock.passed(self._report_generation_at):
            self.observed_generation = self._judged_generation
        self._update_stopped_containers(clock, node)
        changing = [each for each in self._containers if each.in_force != each.allocated]
        if not changing:
            self.in_progress = {}
        elif node.resize == "failing":
            self.in_progress |= {"reason": "Error", "message": "rpc error: cannot update a stopped container"}
        elif node.resize != "stuck":
            self._apply(clock, changing)

    def _admit(self, clock: Clock, pod: Json, node: Behaviour, room: Callable[[str], Room]) -> None:
        self._admit_at = math.inf
        self._judged_generation = pod["metadata"].get("generation", 0)
        self.pending = {}
        if all(each.wanted == each.allocated for each in self._containers):
            return
        if refusal := self._refusal(pod, node, room):
            self.pending = {**refusal, "observedGeneration": self._judged_generation}
            # A refusal shows before the status's own `observedGeneration` moves.
            self._report_generation_at = clock.after(Delay.ACCEPT_RESIZE)
            if refusal["reason"] == "Deferred":
                self._admit_at = clock.after(Delay.RETRY_DEFERRED_RESIZE)
                clock.passed(self._admit_at)
            return
        for each in self._containers:
            each.allocated = each.wanted
        self.in_progress = {"observedGeneration": self._judged_generation}
        self._accepted_at = clock.now
        self._apply_at = clock.after(Delay.APPLY_RESIZE)

    def _refusal(self, pod: Json, node: Behaviour, room: Callable[[str], Room]) -> Json:
        if node.resize in ("infeasible", "deferred"):
            return {"reason": node.resize.capitalize(), "message": "The simulated node was told to refuse"}
        if node.swap and any(map(_would_change_swap, self._containers)):
            return {"reason": "Infeasible", "message": "In-place resize of containers with swap is not supported"}
        asks = [
            (resource, pod_request(pod, self._all_containers, resource, lambda each: each.wanted), room(resource))
            for resource in ("memory", "cpu")
        ]
        for resource, wanted, space in asks:
            if wanted > space.capacity:
                figures = f"{resource}, requested: {wanted}, capacity: {space.capacity}"
                return {"reason": "Infeasible", "message": f"Node didn't have enough capacity: {figures}"}
        for resource, wanted, space in asks:
            if wanted + space.used_by_others > space.capacity:
                figures = f"{resource}, requested: {wanted}, used: {space.used_by_others}, capacity: {space.capacity}"
                return {"reason": "Deferred", "message": f"Node didn't have enough resource: {figures}"}
        return {}

    def _update_stopped_containers(self, clock: Clock, node: Behaviour) -> None:
        """These count as resized at once, and the real kubelet then forgets the pod's cgroup."""
        for each in self._containers:
            if not each.seems_running and each.in_force != each.allocated:
                each.in_force = each.allocated
                each.reset_back_off(clock)
                if each.state == "creating" or not node.pod_cgroup_fault:
                    self.pod_limit = self._allocated_pod_limit()

    def _apply(self, clock: Clock, changing: Sequence[Container]) -> None:
        live = [each for each in changing if each.state == "running" and not each.restarts_for_allocation()]
        if too_low := [each for each in live if limit(each.allocated, "memory") < each.memory_charged(clock)]:
            self._fail(clock, too_low[0])
            return
        for each in changing:
            if each.state == "running" and each.restarts_for_allocation():
                self._resize_pod_cgroup(each)
                each.state = "restarting"
                each.restart_at = clock.after(Delay.RESTART_FOR_RESIZE)
        if any(each.state == "restarting" for each in changing) or not clock.passed(self._apply_at):
            return
        for each in live:
            self._resize_pod_cgroup(each)
            each.resize_while_running(clock)
        self.in_progress = {}

    def _fail(self, clock: Clock, container: Container) -> None:
        """A limit below usage holds back the whole resize, and is reported late."""
        if clock.passed(clock.after(Delay.REPORT_RESIZE_ERROR, self._accepted_at)) and "reason" not in self.in_progress:
            self.in_progress |= {
                "reason": "Error",
                "message": f'cannot decrease memory limits: [attempting to set container "{container.name}" memory '
                f"limit ({limit(container.allocated, 'memory')}) below current usage "
                f"({container.memory_charged(clock)})]",
            }
        if clock.passed(self._apply_at):
            self._apply_at = clock.after(Delay.RETRY_FAILED_RESIZE)
            clock.passed(self._apply_at)

    def _resize_pod_cgroup(self, running: Container) -> None:
        if limit(running.in_force, "memory") != limit(running.allocated, "memory"):
            self.pod_limit = self._allocated_pod_limit()

    def _allocated_pod_limit(self) -> float:
        return min(self._own_limit, sum(limit(each.allocated, "memory") for each in self._containers))
