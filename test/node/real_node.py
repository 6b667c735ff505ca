"""A control plane of its own with the real node joined to it, and what that node's kernel says."""

import json
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from node import disk, egress
from node.guest import Guest
from support.cluster import Cluster
from support.control_plane import CONTROLLERS
from support.handles import Pod
from support.local_cluster import local_cluster
from support.manifests import condition
from support.waiting import eventually

#: Seconds. Under emulation, on a busy machine, a pod can take a minute to start.
PATIENCE = 300


@dataclass(frozen=True)
class Cgroup:
    """In millicores and bytes; None where there is no limit."""

    cpu_weight: int
    cpu_limit: int | None
    memory_limit: int | None
    memory_used: int
    oom_kills: int
    processes: frozenset[int]


class RealNode:
    def __init__(self, cluster: Cluster, guest: Guest) -> None:
        self.cluster = cluster
        self.guest = guest

    def pod_cgroup(self, pod: Pod) -> Cgroup:
        return self._cgroup(_cgroup_path(pod))

    def container_cgroup(self, pod: Pod) -> Cgroup:
        """Asserts that the container runs."""
        status = pod.container_status()
        assert "running" in status.get("state", {}), f"{pod.name} does not run: {status}"
        return self._cgroup(f"{_cgroup_path(pod)}/{status['containerID'].removeprefix('containerd://')}")

    def _cgroup(self, path: str) -> Cgroup:
        files = "cpu.weight cpu.max memory.max memory.current memory.events cgroup.procs"
        weight, cpu, limit, used, *rest = self.guest.run(f"cd {path} && cat {files}").splitlines()
        quota, period = cpu.split()
        events = dict(line.split() for line in rest if " " in line)
        return Cgroup(
            cpu_weight=int(weight),
            cpu_limit=None if quota == "max" else int(quota) * 1000 // int(period),
            memory_limit=None if limit == "max" else int(limit),
            memory_used=int(used),
            oom_kills=int(events["oom_kill"]),
            processes=frozenset(int(line) for line in rest if " " not in line),
        )


@contextmanager
def real_node(logs: Path, images: Mapping[str, bytes]) -> Iterator[RealNode]:
    """The guest has busybox and these OCI archives, as localhost/NAME. `logs` gets its console and pods' changes."""
    with ExitStack() as stack:
        # The path of a socket must be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="snug-node-")))
        flags = [
            *egress.apiserver_flags(folder),
            "--kubelet-preferred-address-types=InternalIP",
            f"--kubelet-client-certificate={folder}/admin.crt",
            f"--kubelet-client-key={folder}/admin.key",
        ]
        endpoints = [f"--controllers={CONTROLLERS},endpoint,endpointslice"]
        cluster = stack.enter_context(
            local_cluster(folder, metrics=False, nodes=(), apiserver_flags=flags, controller_manager_flags=endpoints)
        ).cluster
        guest = Guest(folder, logs / "guest.log", cluster, images)
        stack.callback(guest.stop)
        stack.enter_context(egress.serve(folder, guest.forward))
        threading.Thread(target=_record_pods, args=(cluster, logs / "pods.jsonl"), daemon=True).start()

        def has_joined() -> bool:
            guest.require_running()
            return condition(cluster.api.get(f"/api/v1/nodes/{disk.NODE_NAME}"), "Ready").get("status") == "True"

        eventually(has_joined, PATIENCE)
        yield RealNode(cluster, guest)


def _cgroup_path(pod: Pod) -> str:
    level = pod["status"]["qosClass"].lower().replace("guaranteed", "")
    return f"/sys/fs/cgroup/kubepods/{level}/pod{pod.uid}"


def _record_pods(cluster: Cluster, file: Path) -> None:
    with file.open("w", buffering=1) as output:
        for change, pod in cluster.api.watch("/api/v1/pods"):
            pod["metadata"].pop("managedFields", None)
            output.write(json.dumps({"at": time.time(), "change": change, "pod": pod}) + "\n")
