"""A workload with a past and a PDB, which snug has to grow while a test lets something go wrong."""

import time
from collections import Counter

from support.api import Json, manifest, path_of
from support.faulty_proxy import Call, FaultyProxy
from support.handles import Vpa
from support.kubelet.clock import timestamp
from support.manifests import container
from support.namespace import Namespace
from support.quantity import Mi
from support.snug import Snug
from support.waiting import eventually

#: Far more than a test adds, so that a history which is lost, or counted twice, shows.
PAST_SAMPLES = 100_000
_DAY = 86_400


def past(namespace: str, vpa: str, days_since_reference: int = 0) -> Json:
    """The checkpoint of a container that used about two cores for a week, until an hour ago."""
    end = time.time() - 3600
    reference = timestamp(end - days_since_reference * _DAY)
    histogram: Json = {"referenceTimestamp": reference, "totalWeight": 1000 * 2.0**days_since_reference}
    status = {
        "version": "v3",
        "cpuHistogram": {**histogram, "bucketWeights": {"49": 10000}},
        "memoryHistogram": {**histogram, "bucketWeights": {"10": 10000}},
        "firstSampleStart": timestamp(end - 7 * _DAY),
        "lastSampleStart": timestamp(end),
        "lastUpdateTime": timestamp(end),
        "totalSamplesCount": PAST_SAMPLES,
    }
    spec = {"vpaObjectName": vpa, "containerName": "app"}
    kind = "VerticalPodAutoscalerCheckpoint"
    return manifest(kind, f"{vpa}-app", metadata={"namespace": namespace}, spec=spec, status=status)


def step_of(call: Call) -> str:
    """Which step of a disruption a write is; empty for any other call."""
    *_, plural, _, last = ["", "", *call.path.split("/")]
    if call.method == "GET":
        return ""
    if last == "resize":
        return "dry run" if "dryRun" in call.target else "resize"
    if last == "eviction":
        return "evict"
    if plural == "poddisruptionbudgets":
        return "release" if "null" in call.body else "reserve"
    if "snug.vpa/state" not in call.body:
        return ""
    if "/pods/" in call.path:
        return "note as sent" if '\\"phase\\":\\"sent' in call.body else "note the outcome"
    return "open the record" if "disruptions" in call.body else "close the record"


class Drill:
    """Memory is pinned by the VPA's policy, and a change of it restarts the container."""

    def __init__(
        self, ns: Namespace, snug: Snug, proxy: FaultyProxy, replicas: int = 2, mode: str = "InPlaceOrRecreate"
    ) -> None:
        self.ns = ns
        self.snug = snug
        self.proxy = proxy
        self._mode = mode
        self.web = ns.workload("web", container(memory="256Mi", restarts_on=["memory"]), replicas=replicas)
        self.pdb = ns.pdb(self.web, maxUnavailable=1)
        ns.create(past(ns.name, "web"))
        self.vpa = self.apply_vpa()
        self._first_sample = self.checkpoint()["firstSampleStart"]
        if mode == "Recreate":
            Snug(snug.installation).start("--roles=admission")
        # The PDB alone is to limit disruptions.
        self.flags = ["--roles=recommender,updater", "--eviction-tolerance=1", "--max-disruptions-per-minute=600"]

    def apply_vpa(self) -> Vpa:
        return self.ns.vpa(self.web, self._mode, [pinned("256Mi")])

    def start(self, *flags: str, env: dict[str, str] = {}) -> None:
        self.snug.start(*self.flags, *flags, env=env)
        eventually(lambda: self.vpa.target().memory == 256 * Mi and self.is_fresh())

    def is_fresh(self) -> bool:
        return self.snug.metric("snug_cache_fresh") == 1

    def grow(self) -> None:
        if self._mode != "Recreate":
            return pin(self.vpa, "512Mi")
        # Admission runs apart, and an eviction is in vain if the updater learns of the change before it does.
        self.vpa.annotate({"snug.vpa/pause": "true"})
        pin(self.vpa, "512Mi")
        eventually(lambda: self.web.next_pod().spec_size().memory == 512 * Mi)
        self.vpa.annotate({"snug.vpa/pause": None})

    def has_grown(self) -> bool:
        pods = self.web.pods()
        grown = [pod for pod in pods if pod.ready and pod.size().memory == 512 * Mi]
        return len(grown) == len(pods) == self.web.replicas() and not self.pdb.get()["status"].get("disruptedPods")

    def is_untouched(self) -> bool:
        return not self.web.history.patches() and not self.web.history.evictions()

    def checkpoint(self) -> Json:
        return dict(self.ns.api.get(path_of("VerticalPodAutoscalerCheckpoint", "web-app", self.ns.name))["status"])

    def finish(self, leader: Snug | None = None) -> None:
        """Checks what must hold after any fault."""
        eventually(self.has_grown, timeout=120)
        history = self.web.history
        assert history.most_down() == 1
        assert len(history.restarts() + history.evictions()) == self.web.replicas()
        assert set(Counter(each.uid for each in history.restarts() + history.evictions()).values()) == {1}
        # This fails unless it is still running, and it writes the checkpoint.
        (leader or self.snug).stop()
        kept = self.checkpoint()
        assert kept["firstSampleStart"] == self._first_sample
        assert PAST_SAMPLES <= kept["totalSamplesCount"] < 2 * PAST_SAMPLES
        assert kept["cpuHistogram"]["bucketWeights"]["49"] == 10000


def pinned(memory: str) -> Json:
    bounds = {"minAllowed": {"memory": memory}, "maxAllowed": {"memory": memory}}
    return {"containerName": "*", "controlledResources": ["memory"], **bounds}


def pin(vpa: Vpa, memory: str) -> None:
    vpa.patch({"spec": {"resourcePolicy": {"containerPolicies": [pinned(memory)]}}})
