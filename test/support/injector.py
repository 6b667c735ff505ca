"""A webhook that adds a sidecar as Vault's does: it has Vault's name, and so runs after snug's."""

import base64
import json
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.api import manifest
from support.certificates import KeyPair
from support.manifests import container
from support.namespace import Namespace
from support.waiting import eventually

AGENT = container("vault-agent", cpu="250m/500m", memory="64Mi/128Mi")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        patch = json.dumps([{"op": "add", "path": "/spec/containers/-", "value": AGENT}]).encode()
        response = {"allowed": True, "patchType": "JSONPatch", "patch": base64.b64encode(patch).decode()}
        review["response"] = {"uid": review.pop("request")["uid"], **response}
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def injecting(ns: Namespace, identity: KeyPair) -> Iterator[None]:
    """Into every new pod of `ns`."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(identity.certificate, identity.key)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        webhook = {
            "name": "vault.hashicorp.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {
                "url": f"https://127.0.0.1:{server.server_port}",
                "caBundle": base64.b64encode(ns.cluster.authority.certificate.read_bytes()).decode(),
            },
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns.name}},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
        }
        ns.create(manifest("MutatingWebhookConfiguration", f"vault-agent-injector-{ns.name}", webhooks=[webhook]))
        try:
            eventually(lambda: len(ns.pod("probe", dry_run=True)["spec"]["containers"]) == 2)
            yield
        finally:
            server.shutdown()
