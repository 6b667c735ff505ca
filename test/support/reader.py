"""A person who runs `snug explain` and `snug report` with the read-only role of docs/explain.md."""

import json
import os
import pty
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import yaml

from support import REPOSITORY
from support.api import Json, manifest
from support.namespace import Namespace
from support.snug import BINARY
from support.waiting import eventually


def documented_rules() -> list[Json]:
    [role] = re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "docs/explain.md").read_text(), re.DOTALL)
    return list(yaml.safe_load(role)["rules"])


class Reader:
    """The current context's namespace is `ns`. The context `nowhere` has the namespace `nowhere`."""

    def __init__(
        self, ns: Namespace, folder: Path, everywhere: bool = True, rules: Sequence[Json] = (), server: str = ""
    ) -> None:
        self.ns = ns
        name = f"{ns.name}-reader-{len(ns.items('ServiceAccount'))}"
        rules = list(rules or documented_rules())
        ns.create(manifest("ServiceAccount", name))
        ns.create(manifest("ClusterRole", name, rules=rules))
        subject = {"kind": "ServiceAccount", "name": name, "namespace": ns.name}
        role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name}
        kind = "ClusterRoleBinding" if everywhere else "RoleBinding"
        ns.create(manifest(kind, name, subjects=[subject], roleRef=role))
        attributes = {"namespace": ns.name, "verb": "list", "resource": "pods"}
        spec = {"user": f"system:serviceaccount:{ns.name}:{name}", "resourceAttributes": attributes}
        reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        eventually(lambda: bool(ns.api.request("POST", reviews, {"spec": spec})["status"]["allowed"]))

        kubeconfig = ns.cluster.write_kubeconfig(folder / name, ns.cluster.token(ns.name, name), server)
        config = json.loads(kubeconfig.read_text())
        context = config["contexts"][0]["context"]
        context["namespace"] = ns.name
        config["contexts"].append({"name": "nowhere", "context": {**context, "namespace": "nowhere"}})
        kubeconfig.write_text(json.dumps(config))
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "KUBECONFIG": str(kubeconfig)}

    def run(self, command: str, *arguments: str, code: int = 0) -> "subprocess.CompletedProcess[str]":
        done = subprocess.run(self._line(command, arguments), env=self.env, capture_output=True, text=True, timeout=120)
        assert done.returncode == code, f"exit code {done.returncode}:\n{done.stdout}{done.stderr}"
        return done

    def json(self, command: str, *arguments: str, code: int = 0) -> Json:
        return dict(json.loads(self.run(command, *arguments, "-o", "json", code=code).stdout))

    def on_terminal(self, command: str, *arguments: str, **env: str) -> str:
        screen, terminal = pty.openpty()
        shown = b""
        with subprocess.Popen(self._line(command, arguments), env=self.env | env, stdout=terminal):
            os.close(terminal)
            with suppress(OSError):
                while chunk := os.read(screen, 65536):
                    shown += chunk
        os.close(screen)
        return shown.decode()

    def _line(self, command: str, arguments: Sequence[str]) -> list[str]:
        """The settings that other tests publish must not be taken for those of this namespace's controller."""
        return [str(BINARY), command, f"--snug-namespace={self.ns.name}", *arguments]
