"""A whole local cluster. `python3 -m support.local_cluster FOLDER` keeps one running until interrupted."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import yaml

from support import REPOSITORY, manifests
from support.api import Api, Json, manifest, path_of, path_to
from support.control_plane import ControlPlane
from support.processes import free_port, require_running, spawn
from support.waiting import eventually

SHARED_NODES = ("node-1", "node-2", "node-3")


@contextmanager
def local_cluster(
    folder: Path,
    crds: bool = True,
    metrics: bool = True,
    nodes: Sequence[str] = SHARED_NODES,
    apiserver_flags: Sequence[str] = (),
    controller_manager_flags: Sequence[str] = (),
    certificate_names: Sequence[str] = (),
) -> Iterator[ControlPlane]:
    """A control plane with snug's CRDs, `metrics.k8s.io`, and simulated nodes too large to fill by accident."""
    plane = ControlPlane(folder, apiserver_flags, controller_manager_flags, certificate_names)
    api = plane.cluster.api
    with ExitStack() as stack:
        stack.callback(plane.stop)
        plane.start()
        metrics_port = free_port()
        log = folder / "kubelet.log"
        command = [sys.executable, "-m", "support.kubelet", str(folder), str(metrics_port)]
        kubelet = spawn(command, log, {"PYTHONPATH": str(REPOSITORY / "test")})
        stack.callback(kubelet.wait)
        stack.callback(kubelet.kill)
        for name in nodes:
            api.create(manifests.node(name, plane.cluster.minor, cpu="256", memory="1Ti"))
        if crds:
            install_crds(api)
        if metrics:
            _register_metrics(api, metrics_port)
        eventually(lambda: api.get(path_of("ServiceAccount", "default", "default")), timeout=120)
        require_running(kubelet, log)
        yield plane


def install_crds(api: Api) -> None:
    for file in sorted((REPOSITORY / "crds").glob("*.yaml")):
        crd = api.apply(yaml.safe_load(file.read_text()))
        eventually(lambda: manifests.condition(api.get(path_to(crd)), "Established").get("status") == "True")


def _register_metrics(api: Api, port: int) -> None:
    service: Json = {"name": "metrics-server", "namespace": "kube-system"}
    spec = {"type": "ExternalName", "externalName": "localhost"}
    api.create(manifest("Service", service["name"], metadata=service, spec=spec))
    registration = {
        "group": "metrics.k8s.io",
        "version": "v1beta1",
        "service": {**service, "port": port},
        "insecureSkipTLSVerify": True,
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
    }
    api.create(manifest("APIService", "v1beta1.metrics.k8s.io", spec=registration))
    eventually(lambda: api.get("/apis/metrics.k8s.io/v1beta1/pods"))


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    if folder.exists() and any(folder.iterdir()):
        sys.exit(f"{folder} is not empty: name a new folder for the cluster's files")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with local_cluster(folder):
            print(f"export SNUG_CLUSTER={folder} KUBECONFIG={folder}/kubeconfig", flush=True)
            signal.pause()
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
