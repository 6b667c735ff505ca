"""Beside Karpenter, Argo Rollouts and OpenKruise, by the objects that they write; and a PDB's own policy."""

import time

import pytest
from test_targets import custom, owned_by

from support import manifests
from support.faulty_proxy import proxy_for
from support.updating import EVICTING, QUICK_ROUNDS, UPDATER, cpus, held
from support.waiting import eventually

may_read_rollouts_and_clone_sets = pytest.mark.chart_values(
    customOwners=[
        {"apiGroup": "argoproj.io", "resources": ["rollouts"]},
        {"apiGroup": "apps.kruise.io", "resources": ["clonesets"]},
    ]
)


def test_a_pod_is_not_disrupted_until_the_duration_in_karpenters_annotation_ends(ns, snug):
    def protected(name, duration):
        workload = ns.workload(name, pod_metadata={"annotations": {"karpenter.sh/do-not-disrupt": duration}})
        vpa = ns.vpa(workload, "Recreate")
        vpa.recommend(cpu="300m", memory="128Mi")
        return workload, vpa

    (trainer, vpa), (web, _) = protected("trainer", "2h30m"), protected("web", "3s")
    snug.start(EVICTING)

    eventually(lambda: cpus(web) == [300] * 2)
    assert not trainer.history.evictions()
    held(vpa, "DoNotDisrupt")


@may_read_rollouts_and_clone_sets
@pytest.mark.parametrize("has_vpa", [True, False])
def test_quota_is_kept_for_the_second_set_of_a_blue_green_rollout_that_is_slow_to_read(ns, snug, has_vpa):
    def replica_set(revision):
        labels = {"rollouts-pod-template-hash": revision}
        body = manifests.workload("ReplicaSet", f"shop-{revision}", 3, ns.template("shop", metadata={"labels": labels}))
        body["spec"]["selector"] = {"matchLabels": {"app": "shop", **labels}}
        body["metadata"] |= owned_by(rollout)
        ns.create(body)

    ns.quota({"requests.cpu": "1"})
    spec = {"replicas": 3, "template": ns.template("shop"), "strategy": {"blueGreen": {"activeService": "shop"}}}
    rollout = custom(ns, "Rollout", "shop", scalable=True, group="argoproj.io", **spec)
    replica_set("6d9f7b8c5")
    rollout.wait_ready()
    if has_vpa:
        ns.vpa(rollout, "Off")
    db = ns.workload("db", kind="StatefulSet", replicas=1)
    vpa = ns.vpa(db)
    vpa.recommend(cpu="700m", memory="128Mi")

    with proxy_for(snug) as proxy:
        proxy.intercept = lambda call: time.sleep(2) if "argoproj.io" in call.path else None
        snug.start(UPDATER, *QUICK_ROUNDS)
        eventually(lambda: cpus(db) != [100])

    assert cpus(db) == [400]
    replica_set("7c4b5d6f9")
    eventually(lambda: sum(pod.ready for pod in rollout.pods()) == 6)


@may_read_rollouts_and_clone_sets
def test_a_clone_sets_pods_are_evicted_only_while_they_have_its_update_revision(ns, snug):
    spec = {"replicas": 2, "template": ns.template("web")}
    clones = custom(ns, "CloneSet", "web", scalable=True, group="apps.kruise.io", **spec)
    labels = {"pod-template-hash": "5f7c9d8b6", "controller-revision-hash": "web-5f7c9d8b6"}
    for name in ("web-4xk2p", "web-9tq7z"):
        ns.pod(name, owner=clones, metadata={"labels": labels})
    clones.wait_ready()
    clones.patch({"status": {"currentRevision": "web-5f7c9d8b6", "updateRevision": "web-84d6c7f59"}})
    vpa = ns.vpa(clones, "Recreate")
    vpa.recommend(cpu="300m", memory="128Mi")
    snug.start(EVICTING)

    held(vpa, "OtherRevision")
    clones.patch({"status": {"updateRevision": "web-5f7c9d8b6"}})
    eventually(lambda: clones.history.evictions())


@pytest.mark.compat
def test_a_workload_that_is_all_down_is_recreated_once_its_pdb_always_allows_that(ns, snug):
    web = ns.workload("web", wait=False, behaviour=dict(ready=False))
    pdb = ns.pdb(web, maxUnavailable=1)
    vpa = ns.vpa(web, "Recreate")
    vpa.recommend(cpu="300m", memory="128Mi")
    eventually(lambda: [pod["status"]["phase"] for pod in web.pods()] == ["Running"] * 2)
    snug.start(EVICTING)

    held(vpa, "PDBExhausted")
    pdb.patch({"spec": {"unhealthyPodEvictionPolicy": "AlwaysAllow"}})
    # The second pod waits for the first one's replacement to be Ready.
    eventually(lambda: cpus(web) == [100, 300], timeout=120)
