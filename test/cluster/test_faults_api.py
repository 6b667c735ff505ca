"""The API server, or the way to it, misbehaves."""

import json
import re
import threading
import time
from datetime import datetime

import pytest

from support.api import path_of, path_to
from support.certificates import issue, new_authority
from support.drill import PAST_SAMPLES, past, step_of
from support.fake_time import clock_off_by
from support.faulty_proxy import Answer
from support.local_cluster import install_crds
from support.quantity import Mi
from support.waiting import consistently, eventually


def lists_of_pods(drill):
    """Those that fill the cache."""
    gets = [call for call in drill.proxy.calls if call.path == f"/api/v1/namespaces/{drill.ns.name}/pods"]
    return [call for call in gets if not call.is_watch and "labelSelector" not in call.target]


def test_nothing_is_disrupted_on_the_word_of_a_silent_watch(ns, new_drill):
    drill = new_drill()
    drill.start()
    drill.proxy.watch_faults["pods"] = "silent"
    back = threading.Event()
    drill.proxy.intercept = lambda call: Answer(503) if "/pods?watch" in call.target and not back.is_set() else None
    # Without a PDB, only snug's own view of the other replica keeps this one up.
    drill.pdb.delete()
    for pod in drill.web.pods()[1:]:
        ns.api.patch(pod.path, {"metadata": {"labels": {"unseen": "true"}}})
    eventually(lambda: not drill.proxy.watch_faults)

    drill.grow()

    eventually(lambda: "CacheStale" in drill.vpa.reasons() or not drill.is_untouched())
    eventually(lambda: not drill.is_fresh(), timeout=40)
    assert drill.is_untouched()
    drill.pdb = ns.pdb(drill.web, maxUnavailable=1)
    back.set()
    drill.finish()


@pytest.mark.parametrize("fault, lists", [("cut", 1), ("gone", 3)])
def test_watches_that_break_in_the_middle_of_a_restart(new_drill, fault, lists):
    drill = new_drill()
    drill.start()
    broken = []

    def intercept(call):
        if step_of(call) == "reserve" and len(broken) < 2 and not drill.proxy.watch_faults:
            broken.append(call)
            drill.proxy.watch_faults |= dict.fromkeys(["pods", "poddisruptionbudgets", "verticalpodautoscalers"], fault)

    drill.proxy.intercept = intercept
    drill.grow()

    drill.finish()
    assert len(broken) == 2 and not drill.proxy.watch_faults
    assert len(lists_of_pods(drill)) == lists


def test_a_storm_of_429s_is_waited_out(new_drill):
    drill = new_drill(mode="Recreate")
    drill.start()
    seconds = 6
    refused = []

    def intercept(call):
        if not refused and step_of(call) != "evict" or refused and time.monotonic() > refused[0] + seconds:
            return None
        refused.append(time.monotonic())
        return Answer(429, b"Too many requests, please try again later.\n", {"Retry-After": "1"})

    drill.proxy.intercept = intercept
    drill.grow()

    drill.finish()
    assert 1 < len(refused) < 10 * seconds


def test_a_restart_that_had_to_wait_is_not_sent_once_the_cache_is_stale(new_drill):
    drill = new_drill()
    drill.start()
    over = threading.Event()
    attempts = []

    def intercept(call):
        if step_of(call) == "resize" and not attempts:
            attempts.append(call)
            drill.proxy.watch_faults["poddisruptionbudgets"] = "cut"
            drill.pdb.annotate({"touched": "true"})
            return Answer(429, b"", {"Retry-After": "1"})
        return Answer(503) if attempts and call.is_watch and not over.is_set() else None

    drill.proxy.intercept = intercept
    drill.grow()

    eventually(lambda: attempts and not drill.is_fresh())
    consistently(drill.is_untouched)
    over.set()
    drill.finish()


def test_permissions_are_withdrawn_and_given_back(cluster, new_drill, snug):
    drill = new_drill(mode="InPlace")
    drill.start()
    snug.installation.expects_denials = True
    roles = [each for each in snug.installation.objects if each["kind"] in ("Role", "ClusterRole")]

    def grant_all_but(*resources):
        for role in roles:
            rules = [rule for rule in role["rules"] if not set(resources) & set(rule["resources"])]
            cluster.api.patch(path_to(role), {"rules": rules})

    def rights():
        user = f"--as=system:serviceaccount:{snug.installation.name}:{snug.installation.name}"
        return cluster.kubectl("auth", "can-i", "--list", f"--namespace={drill.ns.name}", user)

    grant_all_but("pods/resize")
    eventually(lambda: "pods/resize" not in rights())
    drill.grow()
    eventually(lambda: "cannot patch resource" in str(drill.vpa.get()["status"]))

    grant_all_but("pods/resize", "poddisruptionbudgets")
    drill.proxy.watch_faults["poddisruptionbudgets"] = "cut"
    drill.pdb.annotate({"touched": "true"})
    eventually(lambda: re.search("cannot watch resource.*poddisruptionbudgets.*grant that permission", snug.log_text()))
    assert not drill.is_fresh() and drill.is_untouched()

    grant_all_but()
    drill.finish()


def test_the_token_and_the_clusters_authority_rotate(cluster, new_drill, snug, tmp_path):
    drill = new_drill()
    trusted, token = tmp_path / "trusted.crt", tmp_path / "token"
    trusted.write_text(cluster.authority.certificate.read_text())
    token.write_text(snug.token)
    snug.configure({"certificate-authority": str(trusted)}, {"tokenFile": str(token)})
    drill.start()

    authority = new_authority(tmp_path / "next")
    drill.proxy.present(issue(authority, tmp_path / "next-server"))
    fresh_token = cluster.token(snug.installation.name, snug.installation.name)
    drill.proxy.intercept = lambda call: None if call.token == fresh_token else "lost"
    drill.grow()
    eventually(lambda: "not trusted" in snug.log_text())
    trusted.write_text(authority.certificate.read_text())
    token.write_text(fresh_token)

    drill.finish()


@pytest.mark.private_cluster()
def test_the_crds_are_applied_anew_and_then_the_api_server_restarts(cluster, control_plane, new_drill, snug):
    drill = new_drill()
    drill.start()
    eventually(lambda: drill.checkpoint()["totalSamplesCount"] > PAST_SAMPLES)

    for crd in cluster.api.items(path_of("CustomResourceDefinition")):
        cluster.api.delete(path_of("CustomResourceDefinition", crd["metadata"]["name"]))
    eventually(lambda: not cluster.api.items(path_of("CustomResourceDefinition")) and not drill.is_fresh())
    install_crds(cluster.api)
    drill.vpa = eventually(drill.apply_vpa)
    # Now snug's memory is the only copy of the history.
    eventually(lambda: drill.checkpoint()["totalSamplesCount"] > PAST_SAMPLES)

    stopped = threading.Event()

    def intercept(call):
        if step_of(call) != "resize" or stopped.is_set():
            return None
        call.forward()
        control_plane.stop_apiserver()
        stopped.set()
        return "lost"

    drill.proxy.intercept = intercept
    drill.grow()
    assert stopped.wait(60)
    eventually(lambda: not drill.is_fresh())
    assert snug.http("/healthz")[0] == 200
    snug.installation.expects_denials = True  # An API server that is starting answers before it has read RBAC.
    control_plane.start_apiserver()

    drill.finish()


@pytest.mark.parametrize("minutes", [-4, 4])
def test_a_reservation_holds_while_all_clocks_disagree(ns, new_drill, snug, tmp_path, monkeypatch, minutes):
    ns.simulate(metrics_skew=-60 * minutes)
    drill = new_drill()
    # A clock that is behind would find the cluster's own certificates too new.
    with monkeypatch.context() as earlier:
        for name, value in clock_off_by(-60).items():
            earlier.setenv(name, value)
        authority = new_authority(tmp_path / "older")
        drill.proxy.present(issue(authority, tmp_path / "older-server"))
    snug.configure({"certificate-authority": str(authority.certificate)})
    drill.start(env=clock_off_by(minutes))
    drill.web.behave(resize="silent")

    drill.grow()

    eventually(drill.web.history.patches)
    [other] = [pod for pod in drill.web.pods() if pod.spec_size().memory == 256 * Mi]
    consistently(lambda: ns.evict(other, dry_run=True) == 429, seconds=1)
    [stamp] = drill.pdb.get()["status"]["disruptedPods"].values()
    assert abs(datetime.fromisoformat(stamp).timestamp() - time.time()) < 90
    assert drill.snug.logs(msg="going by the API server's clock")
    drill.web.behave(resize="works")
    drill.finish()
    assert drill.checkpoint()["totalSamplesCount"] > PAST_SAMPLES


def test_objects_at_the_edge_of_json_stop_no_list_and_no_watch(ns, new_drill):
    def create_deep_pod(name):
        fields = {}
        for _ in range(300):
            fields = {"f:deeper": fields}
        entry = {"manager": "odd", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1"}
        pod = ns.pod(name)
        patched = ns.api.patch(pod.path, {"metadata": {"managedFields": [{**entry, "fieldsV1": fields}]}})
        assert json.dumps(patched).count("f:deeper") == 300

    drill = new_drill()
    # The server prints a float below 1e21 as an integer. Weights pass 2^64 in the eighth week of a history.
    ns.create(past(ns.name, "old", days_since_reference=58))
    old = ns.vpa({"apiVersion": "apps/v1", "kind": "Deployment", "name": "old"}, mode="Off")
    create_deep_pod("listed")
    drill.start()
    create_deep_pod("watched")

    drill.grow()

    eventually(lambda: old.target().cpu > 2000)
    drill.finish()
    assert len(lists_of_pods(drill)) == 1
