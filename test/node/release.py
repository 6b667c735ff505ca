"""The chart, installed on the real node."""

import json

from node.real_node import PATIENCE, RealNode
from support.api import manifest, path_of
from support.chart import CHART
from support.handles import Pod
from support.journal import complete_lines
from support.waiting import eventually

NAME = "snug"

_VALUES = {
    "image": {"repository": "localhost/snug", "pullPolicy": "Never"},
    "replicas": 0,
    "usageSource": "kubelet",
    # The node stalls for seconds at a time under emulation.
    "leaderElection": {"leaseDuration": "120s", "renewDeadline": "90s", "retryPeriod": "10s"},
    "admissionController": {"mutatingWebhookConfiguration": {"timeoutSeconds": 30}},
    "extraArgs": [
        "--recommender-interval=10s",
        "--updater-interval=10s",
        "--decrease-cooldown=1s",
        "--decrease-soak=1s",
        "--canary-wait=10s",
        # Only a PDB limits how many pods are down.
        "--eviction-tolerance=1",
    ],
}


class Release:
    def __init__(self, node: RealNode) -> None:
        self._node = node
        self._cluster = node.cluster

    def install(self) -> None:
        """Into a namespace that enforces the restricted Pod Security level. Waits until snug is ready."""
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self._cluster.api.create(manifest("Namespace", NAME, metadata={"labels": labels}))
        values = self._cluster.folder / "values.json"
        values.write_text(json.dumps(_VALUES))
        self._cluster.helm("install", NAME, CHART, f"--namespace={NAME}", f"--values={values}")
        # On a busy machine the whole guest stalls for longer than the chart's probes wait.
        patient = {"periodSeconds": 15, "timeoutSeconds": 60}
        container = {"name": "snug", "livenessProbe": patient, "readinessProbe": patient}
        change = {"spec": {"replicas": 1, "template": {"spec": {"containers": [container]}}}}
        self._cluster.api.patch(path_of("Deployment", NAME, NAME), change, "strategic")
        eventually(lambda: [pod.ready for pod in self.pods()] == [True], PATIENCE)

    def pods(self) -> list[Pod]:
        return [Pod(item) for item in self._cluster.api.items(path_of("Pod", namespace=NAME))]

    def log_text(self) -> str:
        """With that of containers that have ended."""
        return self._node.guest.run(f"cat /var/log/pods/{NAME}_*/*/*.log | cut -d ' ' -f 4-")

    def denied(self) -> set[str]:
        """The requests that RBAC has refused it."""
        events = map(json.loads, complete_lines(self._cluster.audit_log))
        return {
            f"{event['verb']} {event['requestURI']}"
            for event in events
            if event.get("annotations", {}).get("authorization.k8s.io/decision") == "forbid"
        }
