"""The loop that runs every pod of every simulated node. It sleeps until an object changes or a pod's time comes."""

import heapq
import http.client
import itertools
import math
import queue
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from support.api import ApiError, Json, path_of
from support.cluster import Cluster
from support.kubelet.clock import Clock
from support.kubelet.pod import Pod
from support.kubelet.resize import Room
from support.kubelet.script import CONFIG_MAP, Script
from support.manifests import SIMULATED
from support.quantity import amount

Handler = Callable[[str, Json], None]

#: Real nodes report side by side. One after the other, they would fall behind a busy API server.
_REPORTS_AT_ONCE = 16


class Kubelet:
    def __init__(self, cluster: Cluster) -> None:
        self.pods: dict[str, Pod] = {}
        self._cluster = cluster
        self._nodes: dict[str, Json] = {}
        self._pods_by_node: defaultdict[str, set[Pod]] = defaultdict(set)
        #: A heap. An entry counts only while its time is still the pod's `wake_at`.
        self._alarms: list[tuple[float, int, Pod]] = []
        self._serials = itertools.count()
        self._scripts: dict[str, Script] = {}
        self._events: queue.SimpleQueue[tuple[Handler, str, Json]] = queue.SimpleQueue()
        cluster.journals.mkdir(exist_ok=True)

    def script(self, namespace: str) -> Script:
        return self._scripts.get(namespace) or Script()

    def run(self) -> None:
        self._follow(self._on_node, path_of("Node"), labelSelector=SIMULATED)
        self._follow(self._on_script, path_of("ConfigMap"), fieldSelector=f"metadata.name={CONFIG_MAP}")
        self._follow(self._on_pod, path_of("Pod"))
        with ThreadPoolExecutor(_REPORTS_AT_ONCE) as pool:
            while True:
                self._take_events(max(0, min(3600, self._alarms[0][0] - time.time())) if self._alarms else 3600)
                due = self._due_pods()
                statuses = [_guarded(lambda: self._advance(pod)) for pod in due]
                for pod in itertools.compress(due, list(pool.map(self._report, due, statuses))):
                    self._wake_at(pod, time.time() + 1)

    def _take_events(self, wait: float) -> None:
        with suppress(queue.Empty):
            while True:
                handler, kind, item = self._events.get(timeout=wait)
                _guarded(lambda: handler(kind, item))
                wait = 0

    def _due_pods(self) -> list[Pod]:
        due: list[Pod] = []
        while self._alarms and self._alarms[0][0] <= time.time() and len(due) < 4 * _REPORTS_AT_ONCE:
            at, _, pod = heapq.heappop(self._alarms)
            if at == pod.wake_at:
                pod.wake_at = math.inf
                due.append(pod)
        return due

    def _follow(self, handler: Handler, path: str, **query: str) -> None:
        def forward() -> None:
            for kind, item in self._cluster.api.watch(path, **query):
                self._events.put((handler, kind, item))

        threading.Thread(target=forward, daemon=True).start()

    def _wake_at(self, pod: Pod, at: float) -> None:
        if at < pod.wake_at:
            pod.wake_at = at
            heapq.heappush(self._alarms, (at, next(self._serials), pod))

    def _on_node(self, _kind: str, node: Json) -> None:
        # A deleted node is kept, so that its pods can still finish.
        name: str = node["metadata"]["name"]
        self._nodes[name] = node
        for pod in self._pods_by_node[name]:
            self._wake_at(pod, time.time())

    def _on_script(self, kind: str, config_map: Json) -> None:
        namespace: str = config_map["metadata"]["namespace"]
        self._scripts[namespace] = Script({} if kind == "DELETED" else config_map.get("data", {}))
        for pod in self.pods.values():
            if pod.namespace == namespace:
                self._wake_at(pod, time.time())

    def _on_pod(self, kind: str, item: Json) -> None:
        uid = item["metadata"]["uid"]
        if uid not in self.pods:
            self.pods[uid] = Pod(item, self._cluster.minor, self._cluster.journals / item["metadata"]["namespace"])
        elif kind != "DELETED" and _version(item) <= _version(self.pods[uid].object):
            return
        pod = self.pods[uid]
        self._pods_by_node[pod.node_name].discard(pod)
        pod.update(item)
        if kind == "DELETED":
            pod.set_serving(False)
            pod.record("deleted")
            pod.wake_at = math.inf
            del self.pods[uid]
        else:
            self._pods_by_node[pod.node_name].add(pod)
            self._wake_at(pod, time.time())

    def _room(self, pod: Pod, resource: str) -> Room:
        capacity = amount(resource, self._nodes[pod.node_name]["status"]["allocatable"][resource])
        return Room(capacity, sum(other.allocated(resource) for other in self._pods_by_node[pod.node_name] - {pod}))

    def _advance(self, pod: Pod) -> Json | None:
        """The status to report, if the pod's node is a simulated one."""
        if pod.node_name not in self._nodes:
            return None
        script = self.script(pod.namespace)
        clock = Clock(time.time(), script.settings.speed)
        status = pod.advance(clock, script, lambda resource: self._room(pod, resource))
        self._wake_at(pod, clock.wake_at)
        return status

    def _report(self, pod: Pod, status: Json | None) -> bool:
        """Whether to try again. It runs beside other pods' reports, so it touches only its own pod."""
        path = path_of("Pod", pod.name, pod.namespace)
        try:
            while pod.events:
                self._cluster.api.create(pod.events.pop(0))
            if status and status != pod.object["status"]:
                pod.object = self._cluster.api.request("PUT", f"{path}/status", {**pod.object, "status": status})
            if pod.can_be_removed:
                self._cluster.api.delete(path, gracePeriodSeconds=0, preconditions={"uid": pod.uid})
        except (ApiError, OSError, ValueError, http.client.HTTPException) as error:
            # After a conflict the watch brings the newer pod, and with it another try.
            if not isinstance(error, ApiError) or error.code not in (404, 409):
                traceback.print_exc()
                return True
        return False


def _guarded(step: Callable[[], Json | None]) -> Json | None:
    """One test's bad script must not stop the pods of the others."""
    try:
        return step()
    except Exception:
        traceback.print_exc()
        return None


def _version(item: Json) -> int:
    return int(item["metadata"]["resourceVersion"])
