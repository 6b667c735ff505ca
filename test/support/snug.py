"""The snug binary, run against a local cluster with only the rights that the chart gives it."""

import json
import os
import re
import secrets
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from support import REPOSITORY, chart
from support.api import Json, manifest, path_of, path_to
from support.certificates import issue
from support.cluster import Cluster
from support.journal import complete_lines
from support.processes import free_port, http_get, require_running, spawn
from support.waiting import eventually

BINARY = Path(os.environ.get("SNUG_BINARY", REPOSITORY / "build/snug")).resolve()

_INSTALLED_KINDS = ("Secret", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")


@dataclass(frozen=True)
class Request:
    """One call of snug's, from the API server's audit log."""

    verb: str
    resource: str  #: Such as `pods/resize`.
    name: str
    uri: str
    at: float
    code: int
    dry_run: bool
    denied: bool  #: By RBAC, as opposed to a 403 from a quota or a LimitRange.


class Installation:
    """What `helm install` would give snug, less its pods: a namespace of its own, a ServiceAccount and RBAC."""

    def __init__(self, cluster: Cluster, folder: Path, scope: str | None, values: Json = {}) -> None:
        self.cluster = cluster
        self.folder = folder
        self.scope = scope
        #: Of the release, its namespace, its ServiceAccount and the leader's lease.
        self.name = f"snug-{secrets.token_hex(4)}"
        self.webhook_name = f"{self.name}-webhook-config"
        self.admission_lease = f"{self.name}-admission"
        self.tls_secret = f"{self.name}-tls"
        self.replicas: list[Snug] = []
        #: Set by a test that withdraws a permission on purpose.
        self.expects_denials = False
        self._audit_offset = cluster.audit_log.stat().st_size if cluster.audit_log.exists() else 0
        cluster.api.create(manifest("Namespace", self.name))
        # No Service leads to a process outside the cluster, so snug registers its webhook itself, by URL.
        values = {**values, "admissionController": {"registerWebhook": True, **values.get("admissionController", {})}}
        self.objects = [each for each in chart.render(self.name, self.name, values) if each["kind"] in _INSTALLED_KINDS]
        for each in self.objects:
            cluster.api.create(each)
        self.certificate = issue(cluster.authority, folder / self.name)

    def requests(self, verb: str = "", resource: str = "") -> list[Request]:
        found = []
        for line in complete_lines(self.cluster.audit_log, self._audit_offset):
            if f'"username":"system:serviceaccount:{self.name}:' in line and line.startswith('{"kind"'):
                found.append(_request(json.loads(line)))
        return [each for each in found if verb in ("", each.verb) and resource in ("", each.resource)]

    def remove(self) -> None:
        """Stops every replica, and fails if one crashed or lacked a permission."""
        try:
            for replica in self.replicas:
                replica.stop()
            denied = {f"{each.verb} {each.uri.split('?')[0]}" for each in self.requests() if each.denied}
            assert self.expects_denials or not denied, f"the chart's RBAC denied: {sorted(denied)}"
        finally:
            for replica in self.replicas:
                replica.kill()
            self.cluster.api.delete(path_of("MutatingWebhookConfiguration", self.webhook_name))
            for each in self.objects:
                self.cluster.api.delete(path_to(each))
            self.cluster.api.delete(path_of("Namespace", self.name))


def _request(event: Json) -> Request:
    target = event.get("objectRef", {})
    return Request(
        verb=event["verb"],
        resource="/".join(filter(None, [target.get("resource"), target.get("subresource")])),
        name=target.get("name", ""),
        uri=event["requestURI"],
        at=datetime.fromisoformat(event["stageTimestamp"]).timestamp(),
        code=event.get("responseStatus", {}).get("code", 0),
        dry_run="dryRun=" in event["requestURI"],
        denied=event.get("annotations", {}).get("authorization.k8s.io/decision") == "forbid",
    )


class Snug:
    """One `snug run` process."""

    def __init__(self, installation: Installation, service_account: str = "") -> None:
        self.installation = installation
        self.requests = installation.requests
        self.port = free_port()
        self.webhook_port = free_port()
        stem = installation.folder / f"{installation.name}-{len(installation.replicas)}"
        self.log_file = Path(f"{stem}.log")
        self.token = installation.cluster.token(installation.name, service_account or installation.name)
        self.kubeconfig = installation.cluster.write_kubeconfig(Path(f"{stem}.kubeconfig"), self.token)
        self.process: subprocess.Popen[bytes] | None = None
        self._command: list[str] = []
        self._env: dict[str, str] = {}
        installation.replicas.append(self)

    def default_flags(self) -> dict[str, object]:
        installation = self.installation
        return {
            "--kubeconfig": self.kubeconfig,
            "--address": f"127.0.0.1:{self.port}",
            **({"--vpa-object-namespace": installation.scope} if installation.scope else {}),
            "--recommender-interval": "1s",
            "--updater-interval": "1s",
            "--leader-elect-resource-namespace": installation.name,
            "--leader-elect-resource-name": installation.name,
            "--status-lease-name": installation.admission_lease,
            "--admission-controller-status-lease-name": installation.admission_lease,
            "--certificate-secret": installation.tls_secret,
            "--webhook-bind-address": "127.0.0.1",
            "--port": self.webhook_port,
            "--register-by-url": "true",
            "--webhook-address": "https://127.0.0.1",
            "--webhook-port": self.webhook_port,
            "--webhook-config-name": installation.webhook_name,
            "--client-ca-file": installation.cluster.authority.certificate,
            "--tls-cert-file": installation.certificate.certificate,
            "--tls-private-key": installation.certificate.key,
        }

    def configure(self, cluster: Json = {}, user: Json | None = None) -> None:
        """Adds to the cluster in its kubeconfig, and replaces the user."""
        config = json.loads(self.kubeconfig.read_text())
        config["clusters"][0]["cluster"] |= cluster
        config["users"][0]["user"] = user or config["users"][0]["user"]
        self.kubeconfig.write_text(json.dumps(config))

    def start(self, *flags: str, without: Sequence[str] = (), env: Mapping[str, str] = {}, wait: bool = True) -> "Snug":
        """Runs with `flags` (as `--name=value`) and the defaults that neither they nor `without` name, until ready."""
        assert not self.process, "snug is already running"
        named = {*without, *(flag.split("=")[0] for flag in flags)}
        defaults = [f"{name}={value}" for name, value in self.default_flags().items() if name not in named]
        self._command = [str(BINARY), "run", *defaults, *flags]
        self._env = {"NAMESPACE": self.installation.name, "POD_NAME": self.log_file.stem, **env}
        return self._launch(wait)

    def restart(self) -> "Snug":
        """Starts again with the same flags, after a clean stop if it is still running."""
        self.stop()
        return self._launch(wait=True)

    def stop(self) -> None:
        """Sends SIGTERM, and fails unless snug was still running and exits with 0."""
        if not self.process:
            return
        require_running(self.process, self.log_file)
        self.signal(signal.SIGTERM)
        self.signal(signal.SIGCONT)
        code = self.wait()
        assert code == 0, f"snug exited with {code} on SIGTERM:\n{self.log_text()[-4000:]}"

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.wait()

    def signal(self, number: int) -> None:
        assert self.process
        self.process.send_signal(number)

    def wait(self) -> int:
        """The exit code, for a test that expects snug to end."""
        assert self.process
        code = self.process.wait(timeout=60)
        self.process = None
        return code

    def log_text(self) -> str:
        return "\n".join(complete_lines(self.log_file))

    def logs(self, **fields: object) -> list[Json]:
        """The JSON log lines of all its runs that have these values."""
        lines = (json.loads(line) for line in complete_lines(self.log_file) if line.startswith("{"))
        return [line for line in lines if all(line.get(name) == value for name, value in fields.items())]

    def http(self, path: str) -> tuple[int, str]:
        """The status and body of a route on `--address`; status 0 if nothing listens."""
        return http_get(self.port, path)

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the series that have these labels; 0 if there is none."""
        code, text = self.http("/metrics")
        assert code == 200, text
        series = re.findall(rf"^{name}(\{{.*\}})? (\S+)", text, re.MULTILINE)
        wanted = [f'{label}="{value}"' for label, value in labels.items()]
        return sum(
            float(value) for has, value in series if all(re.search("[{,]" + re.escape(pair), has) for pair in wanted)
        )

    def _launch(self, wait: bool) -> "Snug":
        process = self.process = spawn(self._command, self.log_file, self._env)

        def is_ready() -> bool:
            require_running(process, self.log_file)
            return self.http("/readyz")[0] == 200

        if wait:
            eventually(is_ready)
        return self
