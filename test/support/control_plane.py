"""Real etcd, kube-apiserver, kube-controller-manager and kube-scheduler on loopback, with RBAC on."""

import json
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from support.certificates import issue, new_authority
from support.cluster import Cluster
from support.processes import free_port, program, require_running, run, spawn
from support.waiting import eventually

# Without the node lifecycle controller, simulated nodes need no heartbeat.
CONTROLLERS = (
    "deployment,replicaset,replicationcontroller,statefulset,daemonset,job,cronjob,disruption,resourcequota,"
    "garbagecollector,namespace,serviceaccount,root-ca-cert-publisher"
)
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}],
}


def _feature_gates() -> list[str]:
    """Container restart rules are on from Kubernetes 1.35, and 1.34 has them behind a gate."""
    version = run([program("kube-apiserver"), "--version"])
    return ["--feature-gates=ContainerRestartRules=true"] if " v1.34." in version else []


class ControlPlane:
    """The flags are added to those of each program, and `certificate_names` to the API server's certificate."""

    def __init__(
        self,
        folder: Path,
        apiserver_flags: Sequence[str] = (),
        controller_manager_flags: Sequence[str] = (),
        certificate_names: Sequence[str] = (),
    ) -> None:
        self._folder = folder
        self._apiserver_flags = apiserver_flags
        self._controller_manager_flags = controller_manager_flags
        self._etcd_url = f"http://127.0.0.1:{free_port()}"
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

        folder.mkdir(parents=True, exist_ok=True)
        authority = new_authority(folder / "ca")
        issue(authority, folder / "admin", "/O=system:masters/CN=admin")
        issue(authority, folder / "server", names=["kubernetes.default.svc", "10.96.0.1", *certificate_names])
        run(["openssl", "ecparam", "-genkey", "-noout", "-name", "prime256v1", "-out", folder / "tokens.key"])
        (folder / "audit-policy.json").write_text(json.dumps(_AUDIT_POLICY))
        (folder / "port").write_text(str(free_port()))
        self.cluster = Cluster(folder)
        self.cluster.write_kubeconfig(self.cluster.kubeconfig)

    def start(self) -> None:
        peer = f"http://127.0.0.1:{free_port()}"
        self._start(
            "etcd",
            f"--data-dir={self._folder}/etcd",
            f"--listen-client-urls={self._etcd_url}",
            f"--advertise-client-urls={self._etcd_url}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
        )
        self.start_apiserver()
        client = [f"--kubeconfig={self.cluster.kubeconfig}", "--kube-api-qps=500", "--kube-api-burst=1000"]
        client += ["--leader-elect=false", "--secure-port=0"]
        # A second --controllers would add to the first.
        chosen = any(flag.startswith("--controllers=") for flag in self._controller_manager_flags)
        self._start(
            "kube-controller-manager",
            *client,
            *([] if chosen else [f"--controllers={CONTROLLERS}"]),
            f"--root-ca-file={self.cluster.authority.certificate}",
            *self._controller_manager_flags,
        )
        self._start("kube-scheduler", *client)

    def start_apiserver(self) -> None:
        self._start(
            "kube-apiserver",
            f"--etcd-servers={self._etcd_url}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.cluster.port}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            f"--tls-cert-file={self._folder}/server.crt",
            f"--tls-private-key-file={self._folder}/server.key",
            f"--client-ca-file={self.cluster.authority.certificate}",
            "--authorization-mode=Node,RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={self._folder}/tokens.key",
            f"--service-account-signing-key-file={self._folder}/tokens.key",
            "--disable-admission-plugins=TaintNodesByCondition",
            f"--audit-policy-file={self._folder}/audit-policy.json",
            f"--audit-log-path={self.cluster.audit_log}",
            "--audit-log-maxsize=100000",
            *_feature_gates(),
            *self._apiserver_flags,
        )
        eventually(self._is_ready, timeout=180)

    def stop_apiserver(self) -> None:
        self._stop("kube-apiserver")

    def stop(self) -> None:
        for name in reversed(list(self._processes)):
            self._stop(name)

    def _start(self, name: str, *flags: str) -> None:
        # Collecting garbage less often trades memory, which is plentiful, for CPU.
        env = {"GOGC": os.environ.get("GOGC", "300")}
        self._processes[name] = spawn([program(name), *flags], self._folder / f"{name}.log", env)

    def _stop(self, name: str) -> None:
        process = self._processes.pop(name)
        process.kill()
        process.wait()

    def _is_ready(self) -> bool:
        for name, process in self._processes.items():
            require_running(process, self._folder / f"{name}.log")
        with suppress(OSError):
            return bool(self.cluster.api.get("/readyz"))
        return False
