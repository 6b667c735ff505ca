"""The loop that runs every pod of every simulated node. It sleeps until an object changes or a pod's time comes."""

import heapq
import http.client
import math
import operator
import queue
import threading
import time
import traceback
from collections.abc import Callable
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


class Kubelet:
    def __init__(self, cluster: Cluster) -> None:
        self.pods: dict[str, Pod] = {}
        self._cluster = cluster
        self._nodes: dict[str, Json] = {}
        self._scripts: dict[str, Script] = {}
        self._events: queue.SimpleQueue[tuple[Handler, str, Json]] = queue.SimpleQueue()
        cluster.journals.mkdir(exist_ok=True)

    def script(self, namespace: str) -> Script:
        return self._scripts.get(namespace) or Script()

    def run(self) -> None:
        self._follow(self._on_node, path_of("Node"), labelSelector=SIMULATED)
        self._follow(self._on_script, path_of("ConfigMap"), fieldSelector=f"metadata.name={CONFIG_MAP}")
        self._follow(self._on_pod, path_of("Pod"))
        wait = 0.0
        while True:
            with suppress(queue.Empty):
                while True:
                    handler, kind, item = self._events.get(timeout=wait)
                    self._guarded(lambda: handler(kind, item))
                    wait = 0
            # In batches: among thousands of pods, finding the next costs more than running it.
            soonest = heapq.nsmallest(20, self.pods.values(), key=operator.attrgetter("wake_at"))
            due = [pod for pod in soonest if pod.wake_at <= time.time()]
            for pod in due:
                self._guarded(lambda: self._sync(pod))
            wait = 0 if due else max(0, min([3600, *(pod.wake_at - time.time() for pod in soonest)]))

    @staticmethod
    def _guarded(step: Callable[[], None]) -> None:
        """One test's bad script must not stop the pods of the others."""
        try:
            step()
        except Exception:
            traceback.print_exc()

    def _follow(self, handler: Handler, path: str, **query: str) -> None:
        def forward() -> None:
            for kind, item in self._cluster.api.watch(path, **query):
                self._events.put((handler, kind, item))

        threading.Thread(target=forward, daemon=True).start()

    def _wake(self, concerned: Callable[[Pod], bool]) -> None:
        for pod in filter(concerned, self.pods.values()):
            pod.wake_at = min(pod.wake_at, time.time())

    def _on_node(self, _kind: str, node: Json) -> None:
        # A deleted node is kept, so that its pods can still finish.
        name: str = node["metadata"]["name"]
        self._nodes[name] = node
        self._wake(lambda pod: pod.node_name == name)

    def _on_script(self, kind: str, config_map: Json) -> None:
        namespace: str = config_map["metadata"]["namespace"]
        self._scripts[namespace] = Script({} if kind == "DELETED" else config_map.get("data", {}))
        self._wake(lambda pod: pod.namespace == namespace)

    def _on_pod(self, kind: str, item: Json) -> None:
        uid = item["metadata"]["uid"]
        if uid not in self.pods:
            self.pods[uid] = Pod(item, self._cluster.minor, self._cluster.journals / item["metadata"]["namespace"])
        elif kind != "DELETED" and _version(item) <= _version(self.pods[uid].object):
            return
        pod = self.pods[uid]
        pod.update(item)
        pod.wake_at = min(pod.wake_at, time.time())
        if kind == "DELETED":
            pod.set_serving(False)
            pod.record("deleted")
            del self.pods[uid]

    def _room(self, pod: Pod, resource: str) -> Room:
        neighbours = (other for other in self.pods.values() if other.node_name == pod.node_name and other is not pod)
        capacity = amount(resource, self._nodes[pod.node_name]["status"]["allocatable"][resource])
        return Room(capacity, sum(other.allocated(resource) for other in neighbours))

    def _sync(self, pod: Pod) -> None:
        pod.wake_at = math.inf
        if pod.node_name not in self._nodes:
            return
        script = self.script(pod.namespace)
        clock = Clock(time.time(), script.settings.speed)
        status = pod.advance(clock, script, lambda resource: self._room(pod, resource))
        pod.wake_at = clock.wake_at
        path = path_of("Pod", pod.name, pod.namespace)
        try:
            while pod.events:
                self._cluster.api.create(pod.events.pop(0))
            if status != pod.object["status"]:
                pod.object = self._cluster.api.request("PUT", f"{path}/status", {**pod.object, "status": status})
            if pod.can_be_removed:
                self._cluster.api.delete(path, gracePeriodSeconds=0, preconditions={"uid": pod.uid})
        except (ApiError, OSError, http.client.HTTPException) as error:
            # After a conflict the watch brings the newer pod, and with it another try.
            if not isinstance(error, ApiError) or error.code not in (404, 409):
                pod.wake_at = min(pod.wake_at, time.time() + 1)
                raise


def _version(item: Json) -> int:
    return int(item["metadata"]["resourceVersion"])
