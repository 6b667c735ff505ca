"""A running local cluster, known by its folder. Any process may attach to it."""

import json
from functools import cached_property
from pathlib import Path

from support.api import Api, Json, path_of
from support.certificates import KeyPair
from support.processes import program, run


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.port = int((folder / "port").read_text())
        self.url = f"https://127.0.0.1:{self.port}"
        self.authority = KeyPair.at(folder / "ca")
        self.admin = KeyPair.at(folder / "admin")
        self.kubeconfig = folder / "kubeconfig"
        self.audit_log = folder / "audit.log"
        self.journals = folder / "journals"
        self.api = Api(self.port, self.authority.certificate, self.admin)

    @cached_property
    def minor(self) -> int:
        """34 for Kubernetes 1.34."""
        return int(self.api.get("/version")["minor"].rstrip("+"))

    def token(self, namespace: str, service_account: str) -> str:
        path = path_of("ServiceAccount", service_account, namespace) + "/token"
        return str(self.api.request("POST", path, {"spec": {"expirationSeconds": 86400}})["status"]["token"])

    def write_kubeconfig(self, path: Path, token: str = "", server: str = "") -> Path:
        """For the administrator unless given a token, and straight to the API server unless given another."""
        admin = {"client-certificate": str(self.admin.certificate), "client-key": str(self.admin.key)}
        cluster = {"server": server or self.url, "certificate-authority": str(self.authority.certificate)}
        config: Json = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "local", "user": {"token": token} if token else admin}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
            "current-context": "local",
        }
        path.write_text(json.dumps(config, indent=2))
        return path

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        cache = f"--cache-dir={self.folder}/kubectl-cache"
        return run([program("kubectl"), f"--kubeconfig={self.kubeconfig}", cache, *arguments], stdin)

    def helm(self, *arguments: str | Path) -> str:
        return run([program("helm"), f"--kubeconfig={self.kubeconfig}", *arguments])
