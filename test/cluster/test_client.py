"""The ways to reach the API server, the ways that fail, and leader election."""

import json
import socket
import time

import pytest

from support.api import manifest, path_of
from support.certificates import issue, new_authority
from support.processes import free_port
from support.relay import Relay
from support.snug import Snug
from support.waiting import consistently, eventually

RECOMMENDER = "--roles=recommender"
ELECTION = "--leader-elect", "--leader-elect-renew-deadline=4s", "--leader-elect-retry-period=500ms"


def new_vpa(ns, name):
    return ns.vpa({"apiVersion": "apps/v1", "kind": "Deployment", "name": name}, mode="Off")


def is_answered(vpa):
    """A condition proves that snug both watches and writes."""
    return eventually(lambda: vpa.condition("RecommendationProvided"), timeout=100)


def revocable_token(snug, name):
    """A token, and the call that revokes it."""
    api, own = snug.installation.cluster.api, snug.installation.name
    api.create(manifest("Secret", name, metadata={"namespace": own}))
    spec = {"boundObjectRef": {"apiVersion": "v1", "kind": "Secret", "name": name}}
    token = api.request("POST", path_of("ServiceAccount", own, own) + "/token", {"spec": spec})["status"]["token"]
    return token, lambda: api.delete(path_of("Secret", name, own))


def has_ipv6_loopback():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize("protocol", ["http", "socks5"])
def test_through_a_proxy_to_a_name_that_only_the_proxy_knows(cluster, ns, snug, protocol):
    with Relay(cluster.port, protocol) as proxy:
        route = {"server": "https://api.invalid:6443", "proxy-url": f"{protocol}://127.0.0.1:{proxy.port}"}
        snug.configure({**route, "tls-server-name": "kubernetes.default.svc"})
        snug.start(RECOMMENDER)
        is_answered(new_vpa(ns, "web"))
        assert set(proxy.asked) == {"api.invalid:6443"}


@pytest.mark.skipif(not has_ipv6_loopback(), reason="this machine has no IPv6")
def test_over_ipv6(cluster, ns, snug):
    with Relay(cluster.port, host="::1") as relay:
        snug.configure({"server": f"https://[::1]:{relay.port}"})
        snug.start(RECOMMENDER, f"--address=[::1]:{snug.port}", wait=False)
        is_answered(new_vpa(ns, "web"))
    with socket.create_connection(("::1", snug.port)) as health:
        health.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
        assert health.recv(100).startswith(b"HTTP/1.1 200")


@pytest.mark.parametrize("source", ["file", "plugin"])
def test_a_token_rotates_without_a_restart(ns, snug, tmp_path, source):
    token, revoke = revocable_token(snug, "first")
    (tmp_path / "token").write_text(token + "\n")
    script = """printf '{"kind": "ExecCredential", "status": {"token": "%s"}}' "$(cat "$0")" """
    plugin = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "sh",
        "args": ["-c", script, f"{tmp_path}/token"],
    }
    snug.configure(user={"tokenFile": "token"} if source == "file" else {"exec": plugin})
    snug.start(RECOMMENDER)
    is_answered(new_vpa(ns, "before"))

    revoke()
    names = (f"after-{number}" for number in range(1000))

    def is_refused():
        new_vpa(ns, next(names))
        time.sleep(1)
        return snug.metric("snug_api_requests_total", code="401")

    eventually(is_refused)
    waiting = new_vpa(ns, "waiting")
    (tmp_path / "token").write_text(snug.token)
    is_answered(waiting)


def test_with_a_client_certificate_from_an_exec_plugin(cluster, ns, snug, tmp_path):
    own = snug.installation.name
    pair = issue(cluster.authority, tmp_path / "user", f"/CN=system:serviceaccount:{own}:{own}")
    status = {"clientCertificateData": pair.certificate.read_text(), "clientKeyData": pair.key.read_text()}
    (tmp_path / "credential").write_text(json.dumps({"kind": "ExecCredential", "status": status}))
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "cat", "args": [f"{tmp_path}/credential"]}
    snug.configure({"server": f"https://localhost:{cluster.port}"}, {"exec": plugin})
    snug.start(RECOMMENDER)
    is_answered(new_vpa(ns, "web"))


def test_a_server_that_cannot_be_used_ends_the_start_with_the_cause_and_the_fix(snug, tmp_path):
    good = snug.kubeconfig.read_text()
    closed = f"127.0.0.1:{free_port()}"
    other_authority = str(new_authority(tmp_path / "other").certificate)
    for change, words in [
        (dict(cluster={"server": f"https://{closed}"}), [closed, "Connection refused", str(snug.kubeconfig)]),
        (dict(cluster={"proxy-url": f"http://{closed}"}), [f"proxy http://{closed}", "Connection refused"]),
        (dict(cluster={"certificate-authority": other_authority}), ["not trusted", "check the certificate authority"]),
        (dict(cluster={"tls-server-name": "other.invalid"}), ["hostname mismatch", "tls-server-name"]),
        (dict(user={"token": "expired"}), ["401 Unauthorized", "renew"]),
        (dict(user={"tokenFile": "missing"}), [f"{tmp_path}/missing", "No such file"]),
    ]:
        snug.kubeconfig.write_text(good)
        snug.configure(**change)
        snug.log_file.write_text("")
        assert snug.start(RECOMMENDER, wait=False).wait() == 1
        assert all(each in snug.log_text() for each in words), snug.log_text()


def test_what_happens_during_an_outage_is_seen_after_it(cluster, ns, snug):
    with Relay(cluster.port) as relay:
        snug.configure({"server": f"https://127.0.0.1:{relay.port}"})
        snug.start(RECOMMENDER)
        eventually(lambda: snug.metric("snug_cache_fresh") == 1)

        relay.refusing = True
        relay.cut()
        eventually(lambda: snug.metric("snug_cache_fresh") == 0)
        missed = new_vpa(ns, "missed")
        relay.refusing = False

        is_answered(missed)
        eventually(lambda: snug.metric("snug_cache_fresh") == 1)


def test_connections_that_go_silent_are_replaced(cluster, ns, snug):
    with Relay(cluster.port) as relay:
        snug.configure({"server": f"https://127.0.0.1:{relay.port}"})
        snug.start(RECOMMENDER)
        is_answered(new_vpa(ns, "before"))

        relay.silence()

        is_answered(new_vpa(ns, "after"))


def leads(replica):
    return replica.metric("snug_leader") == 1


def test_a_leader_that_stops_hands_over_without_waiting_for_its_lease(cluster, ns, snug):
    flags = RECOMMENDER, *ELECTION, "--leader-elect-lease-duration=1h"
    snug.start(*flags)
    eventually(lambda: leads(snug))
    second = Snug(snug.installation).start(*flags)
    consistently(lambda: not leads(second), seconds=2)

    snug.stop()

    eventually(lambda: leads(second))
    is_answered(new_vpa(ns, "web"))
    lease = cluster.api.get(path_of("Lease", snug.installation.name, snug.installation.name))
    assert lease["metadata"]["labels"]["app.kubernetes.io/managed-by"] == "snug"
    assert lease["spec"]["leaseTransitions"] == 1
