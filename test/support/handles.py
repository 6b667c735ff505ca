"""Handles on a test's workloads, pods and VerticalPodAutoscalers."""

import time
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from support.api import Api, Json, manifest, path_of, path_to
from support.journal import History
from support.kubelet.clock import timestamp
from support.kubelet.pressure import system_oom_event
from support.manifests import condition, resources
from support.quantity import Quantity, amount
from support.waiting import eventually


@dataclass(frozen=True)
class Size:
    """A container's requests and limits, in millicores and bytes. None where unset."""

    cpu: int | None = None
    memory: int | None = None
    cpu_limit: int | None = None
    memory_limit: int | None = None

    @staticmethod
    def of(resources: Json) -> "Size":
        sides = [resources.get("requests", {}), resources.get("limits", {})]
        return Size(
            *(amount(name, side[name]) if name in side else None for side in sides for name in ("cpu", "memory"))
        )


def size(cpu: str | None = None, memory: str | None = None) -> Size:
    """The size of `container(cpu=..., memory=...)`: each is "request", "request/limit" or "/limit"."""
    return Size.of(resources(cpu, memory))


class Pod(dict[str, Any]):
    """A pod's JSON as it was when read. Where no container is named, the first regular one is meant."""

    @property
    def name(self) -> str:
        return str(self["metadata"]["name"])

    @property
    def uid(self) -> str:
        return str(self["metadata"]["uid"])

    @property
    def path(self) -> str:
        return path_of("Pod", self.name, self["metadata"]["namespace"])

    @property
    def annotations(self) -> dict[str, str]:
        return dict(self["metadata"].get("annotations", {}))

    @property
    def ready(self) -> bool:
        return self.condition("Ready").get("status") == "True"

    def condition(self, kind: str) -> Json:
        return condition(self, kind)

    def container_status(self, container: str = "") -> Json:
        statuses = self["status"].get("containerStatuses", []) + self["status"].get("initContainerStatuses", [])
        return next((each for each in statuses if container in ("", each["name"])), {})

    def spec_size(self, container: str = "") -> Size:
        specs = self["spec"]["containers"] + self["spec"].get("initContainers", [])
        return Size.of(next(each for each in specs if container in ("", each["name"]))["resources"])

    def size(self, container: str = "") -> Size:
        """What the kubelet reports as in force, else the spec."""
        in_force = self.container_status(container).get("resources")
        return self.spec_size(container) if in_force is None else Size.of(in_force)

    def restarts(self, container: str = "") -> int:
        return int(self.container_status(container).get("restartCount", 0))


class Handle:
    """Any object in the cluster."""

    def __init__(self, api: Api, created: Json) -> None:
        self.api = api
        self.name: str = created["metadata"]["name"]
        self.namespace: str = created["metadata"].get("namespace", "")
        self.uid: str = created["metadata"]["uid"]
        self.reference = {"apiVersion": created["apiVersion"], "kind": created["kind"], "name": self.name}
        self.path = path_to(created)

    def get(self) -> Json:
        return self.api.get(self.path)

    def patch(self, body: Json, style: str = "merge") -> Json:
        return self.api.patch(self.path, body, style)

    def annotate(self, annotations: Mapping[str, str | None]) -> None:
        self.patch({"metadata": {"annotations": annotations}})

    def condition(self, kind: str) -> Json:
        """The condition of that type, or {}."""
        return condition(self.get(), kind)

    def delete(self) -> None:
        self.api.delete(self.path)


class Workload(Handle):
    """An owner whose pods carry its name in the label `app`."""

    def __init__(self, api: Api, created: Json, history: Callable[..., History], behave: Callable[..., None]) -> None:
        super().__init__(api, created)
        self.history = history(self.name, self.replicas)
        self._behave = behave

    def replicas(self) -> int:
        current = self.get()
        if current["kind"] == "DaemonSet":
            return int(current["status"]["desiredNumberScheduled"])
        return int(current["spec"].get("replicas", current["spec"].get("parallelism", 1)))

    def pods(self) -> list[Pod]:
        """Those that are not being deleted, oldest first. The history is complete up to their creation."""
        items = self.api.items(path_of("Pod", namespace=self.namespace), labelSelector=f"app={self.name}")
        eventually(lambda: self.history.knows({item["metadata"]["uid"] for item in items}))
        live = (Pod(item) for item in items if "deletionTimestamp" not in item["metadata"])
        return sorted(live, key=lambda pod: (pod["metadata"]["creationTimestamp"], pod.name))

    def sizes(self, container: str = "") -> list[Size]:
        return [pod.size(container) for pod in self.pods()]

    def wait_ready(self) -> list[Pod]:
        """Waits until there are exactly as many Ready pods as replicas."""

        def ready_pods() -> list[Pod]:
            pods = [pod for pod in self.pods() if pod.ready]
            assert len(pods) == self.replicas() > 0, f"{self.name} has {len(pods)} Ready pods"
            return pods

        return eventually(ready_pods, timeout=120)

    def behave(self, container: str = "", pod: Pod | None = None, **behaviour: Any) -> None:
        """Sets fields of `kubelet.script.Behaviour` for present and future pods, or for one pod."""
        self._behave(pod.name if pod else self.name, container, **behaviour)

    def oom_kill(self, pod: Pod | None = None, container: str = "") -> None:
        """Kills once, as a spike between two samples would."""
        self.behave(container, pod, spike=uuid.uuid4().hex)

    def oom_kill_by_node(self, pod: Pod, container: str = "", seconds_apart: int = 0) -> None:
        """Kills once, as a node that has run out of memory would. The Event casts doubt on all kills on that node."""
        reported = dict.fromkeys(("firstTimestamp", "lastTimestamp"), timestamp(time.time() - seconds_apart))
        self.api.create(system_oom_event(pod["spec"]["nodeName"]) | reported)
        # A kubelet reads the kernel's log at once, and its containers' state once a second.
        time.sleep(1)
        self.oom_kill(pod, container)

    def evict_for_memory(self, pod: Pod) -> None:
        """As the kubelet of a node under memory pressure would. The pod stays, as Failed."""
        self.behave(pod=pod, evicted_for_memory=True)

    def next_pod(self) -> Pod:
        """A dry run of a pod from the template, as admitted."""
        template = self.get()["spec"]["template"]
        owner = {**self.reference, "uid": self.uid, "controller": True}
        template["metadata"] |= {"namespace": self.namespace, "ownerReferences": [owner]}
        return Pod(self.api.create(manifest("Pod", "next", **template), dryRun="All"))

    def set_template(self, container: str = "app", cpu: str | None = None, memory: str | None = None) -> None:
        """Changes a container's size as its author would, which starts a rollout."""
        containers = [{"name": container, "resources": resources(cpu, memory)}]
        self.patch({"spec": {"template": {"spec": {"containers": containers}}}}, "strategic")

    def scale(self, replicas: int) -> None:
        self.patch({"spec": {"replicas": replicas}})

    def roll_out(self) -> None:
        """As `kubectl rollout restart` does."""
        self.patch({"spec": {"template": {"metadata": {"annotations": {"restart": uuid.uuid4().hex}}}}})


class Vpa(Handle):
    def recommend(
        self,
        container: str = "app",
        lower: Mapping[str, Quantity] | None = None,
        upper: Mapping[str, Quantity] | None = None,
        **target: Quantity,
    ) -> None:
        """Writes a target (`cpu=`, `memory=`) as another vendor's recommender would. Bounds default to the target."""
        current = self.get()
        status = current.get("status", {})
        entries = {
            each["containerName"]: each for each in status.get("recommendation", {}).get("containerRecommendations", [])
        }
        entries[container] = {
            "containerName": container,
            "target": target,
            "uncappedTarget": target,
            "lowerBound": {**target, **(lower or {})},
            "upperBound": {**target, **(upper or {})},
        }
        change: Json = {"recommendation": {"containerRecommendations": [entries[name] for name in sorted(entries)]}}
        if condition(current, "RecommendationProvided").get("status") != "True":
            others = [each for each in status.get("conditions", []) if each["type"] != "RecommendationProvided"]
            change["conditions"] = [*others, {"type": "RecommendationProvided", "status": "True"}]
        self.api.patch(f"{self.path}/status", {"status": change})

    def recommendation(self, container: str = "app") -> Json:
        """The container's entry in the status, or {}."""
        entries = self.get().get("status", {}).get("recommendation", {}).get("containerRecommendations", [])
        return next((each for each in entries if each["containerName"] == container), {})

    def target(self, container: str = "app", field: str = "target") -> Size:
        """Asserts that there is one, so `eventually` waits for it. `field` may name a bound instead."""
        recommendation = self.recommendation(container)
        assert recommendation, f"{self.name} has no recommendation for {container}"
        return Size.of({"requests": recommendation[field]})

    def reasons(self) -> set[str]:
        """Of all its conditions."""
        return {each["reason"] for each in self.get().get("status", {}).get("conditions", []) if "reason" in each}
