"""Restarting resizes and evictions: what each needs, and what it spends."""

import pytest

from support.api import manifest
from support.handles import size
from support.manifests import container
from support.quantity import Mi
from support.snug import Snug
from support.updating import EVICTING, SHORT_CANARY, UPDATER, cpus, held, memories, reserved, state, untouched
from support.waiting import consistently, eventually

RESTARTING = container(memory="256Mi/256Mi", restarts_on=["memory"])


def grow(vpa, cpu="100m"):
    vpa.recommend(cpu=cpu, memory="512Mi")
    return vpa


@pytest.mark.compat
def test_six_pods_whose_resize_restarts_them_go_one_at_a_time_even_if_snug_is_killed_meanwhile(ns, snug, cluster):
    ns.simulate(speed=10)
    web = ns.workload("web", RESTARTING | {"readinessProbe": {"tcpSocket": {"port": 80}}}, replicas=6)
    pdb = ns.pdb(web, maxUnavailable=1)
    vpa = grow(ns.vpa(web))
    Snug(snug.installation).start("--roles=admission")
    snug.start(UPDATER, "--leader-elect=false")

    eventually(lambda: len(web.history.entries("down")) >= 2)
    snug.kill()
    snug.restart()

    eventually(lambda: memories(web) == [512 * Mi] * 6, timeout=180)
    eventually(lambda: not reserved(pdb) and not state(vpa.get()).get("disruptions"))
    assert web.history.most_down() == 1
    counts = len(web.history.restarts()), len(web.history.evictions())
    assert counts == ((6, 0) if cluster.minor >= 33 else (0, 6))


@pytest.mark.compat(since=33)
def test_a_drain_is_refused_during_a_restarting_resize_and_allowed_after_it(ns, snug):
    web = ns.workload("web", RESTARTING, replicas=3)
    web.behave(resize="stuck")
    pdb = ns.pdb(web, maxUnavailable=1)
    grow(ns.vpa(web))
    snug.start(UPDATER)

    [patch] = eventually(web.history.patches)
    assert reserved(pdb) == [patch.pod]
    assert all(pod.ready for pod in web.pods())
    consistently(lambda: [ns.evict(pod, dry_run=True) for pod in web.pods()] == [429] * 3, seconds=2)

    web.behave(resize="works")
    eventually(lambda: memories(web) == [512 * Mi] * 3)
    eventually(lambda: ns.evict(web.pods()[0]) == 201)


@pytest.mark.compat(since=33)
def test_a_drain_that_came_first_keeps_the_budget_and_only_the_free_part_goes_out(ns, snug):
    web = ns.workload("web", RESTARTING, replicas=3)
    ns.pdb(web, maxUnavailable=1)
    web.behave(ready=False)
    for pod in web.pods():
        web.behave(pod=pod, ready=True)
    eventually(lambda: ns.evict(web.wait_ready()[0]) == 201)
    stayers = [pod.name for pod in web.pods() if pod.ready]
    vpa = grow(ns.vpa(web), cpu="300m")
    snug.start(UPDATER, "--eviction-tolerance=1", SHORT_CANARY)

    held(vpa, "PDBExhausted")
    eventually(lambda: [pod.size() for pod in web.pods() if pod.name in stayers] == [size("300m", "256Mi/256Mi")] * 2)
    assert not [each for each in web.history.restarts() if each.pod in stayers]

    web.behave(ready=True)
    eventually(lambda: memories(web) == [512 * Mi] * 3)


@pytest.mark.compat(since=33)
@pytest.mark.parametrize("answer", ["deferred", "infeasible", "silent"])
def test_a_restarting_resize_that_the_kubelet_does_not_take_is_withdrawn_and_frees_the_budget(ns, snug, answer):
    web = ns.workload("web", RESTARTING, behaviour=dict(resize=answer))
    pdb = ns.pdb(web, maxUnavailable=1)
    ns.vpa(web, "InPlace").recommend(cpu="100m", memory="512Mi")
    snug.start(UPDATER, "--resize-acknowledge-timeout=2s")

    [asked, withdrawn, *_] = eventually(lambda: len(web.history.patches()) >= 2 and web.history.patches())
    assert asked.pod == withdrawn.pod and withdrawn.resources["app"]["limits"]["memory"] == "256Mi"
    if answer == "silent":
        # Until the kubelet has seen the spec put back, it may still restart the container.
        assert reserved(pdb) == [asked.pod]
        web.behave(pod=next(pod for pod in web.pods() if pod.name == asked.pod), resize="works")
    eventually(lambda: asked.pod not in reserved(pdb))
    assert not web.history.restarts() and not web.history.evictions()


@pytest.mark.compat(since=33)
def test_under_a_pdb_that_cannot_be_trusted_only_the_free_changes_are_made(ns, snug):
    twice, broken, everything = (
        ns.workload(name, RESTARTING, pod_metadata={"labels": {"in": name}}) for name in ("twice", "broken", "all")
    )
    ns.pdb(twice, maxUnavailable=1)
    ns.pdb(twice, "second", maxUnavailable=1)
    ns.pod("stray", owner=ns.create(manifest("ConfigMap", "broken")), metadata={"labels": {"app": "x", "in": "broken"}})
    pdb = ns.pdb(broken, maxUnavailable=1, selector={"matchLabels": {"in": "broken"}})
    eventually(lambda: pdb.condition("DisruptionAllowed").get("reason") == "SyncFailed")
    vpas = [grow(ns.vpa(each), cpu="300m") for each in (twice, broken)]
    snug.start(EVICTING, SHORT_CANARY)

    held(vpas[0], "PDBOverlap")
    held(vpas[1], "PDBSyncFailed")
    eventually(lambda: twice.sizes() == broken.sizes() == [size("300m", "256Mi/256Mi")] * 2)

    ns.pdb(everything, minAvailable=100, selector={})
    held(grow(ns.vpa(everything)), "PDBExhausted")
    assert untouched(everything)
    assert not ns.history().restarts() and not ns.history().evictions()


def test_without_the_right_to_reserve_a_restart_becomes_an_eviction(ns, snug):
    snug.installation.expects_denials = True
    for role in (each for each in snug.installation.objects if each["kind"].endswith("Role")):
        rules = [rule for rule in role["rules"] if "poddisruptionbudgets/status" not in rule["resources"]]
        ns.api.apply(role | {"rules": rules})
    web, db = ns.workload("web", RESTARTING), ns.workload("db", RESTARTING)
    for each in (web, db):
        ns.pdb(each, maxUnavailable=1)
    grow(ns.vpa(web))
    in_place_only = grow(ns.vpa(db, "InPlace"))
    snug.start(EVICTING)

    eventually(lambda: memories(web) == [512 * Mi] * 2)
    assert len(web.history.evictions()) == 2 and web.history.most_down() == 1
    held(in_place_only, "PDBForbidden", saying="poddisruptionbudgets/status")
    assert untouched(db)


def test_evictions_stop_when_a_replacement_arrives_unchanged_and_stay_stopped_after_a_restart(ns, snug):
    web = ns.workload("web", replicas=4)
    vpa = grow(ns.vpa(web, "Recreate"))
    snug.start(UPDATER, "--use-admission-controller-status=false")

    held(vpa, "ReplacementUnchanged")
    web.wait_ready()
    snug.restart()
    consistently(lambda: 1 <= len(web.history.evictions()) <= 2, seconds=4)


def test_the_cluster_wide_limits_hold_across_workloads(ns, snug):
    workloads = [ns.workload(f"web-{index}", wait=False) for index in range(4)]
    vpas = [grow(ns.vpa(each, "Recreate")) for each in workloads]
    for each in workloads:
        each.wait_ready()
    snug.start(EVICTING, "--max-disruptions-per-minute=3", "--max-disruptions-at-once=1")

    eventually(lambda: len(ns.history().evictions()) == 3)
    eventually(lambda: any("RateLimited" in vpa.reasons() for vpa in vpas))
    consistently(lambda: len(ns.history().evictions()) == 3, seconds=4)
    assert ns.history(replicas=lambda: 8).most_down() == 1


def test_protected_pods_get_the_free_part_and_are_never_disrupted(ns, snug):
    def annotated(name, key, value):
        return ns.workload(name, RESTARTING, pod_metadata={"annotations": {key: value}}, wait=False)

    workloads = [
        ("DoNotDisrupt", annotated("karpenter", "karpenter.sh/do-not-disrupt", "true")),
        ("DoNotDisrupt", annotated("autoscaler", "cluster-autoscaler.kubernetes.io/safe-to-evict", "false")),
        ("MinReplicas", ns.workload("alone", RESTARTING, replicas=1, kind="StatefulSet", wait=False)),
        ("RunningJob", ns.workload("job", RESTARTING, kind="Job", pod_spec={"restartPolicy": "OnFailure"})),
    ]
    vpas = [grow(ns.vpa(workload), cpu="300m") for _, workload in workloads]
    snug.start(EVICTING)

    for (reason, workload), vpa in zip(workloads, vpas):
        held(vpa, reason)
        eventually(lambda: set(workload.sizes()) == {size("300m", "256Mi/256Mi")})
    assert not ns.history().restarts() and not ns.history().evictions()


def test_no_pod_is_evicted_during_a_rollout_or_into_another_revision(ns, snug):
    def on(strategy):
        return {"kind": "StatefulSet", "spec": {"updateStrategy": strategy}, "wait": False}

    paused, rolling = ns.workload("paused", wait=False), ns.workload("rolling", wait=False)
    on_delete = ns.workload("on-delete", **on({"type": "OnDelete"}))
    partitioned = ns.workload("partitioned", **on({"rollingUpdate": {"partition": 2}}))
    workloads = [paused, on_delete, partitioned, rolling]
    for each in workloads:
        each.wait_ready()
    paused.patch({"spec": {"paused": True}})
    rolling.behave(ready=False)
    for pod in rolling.pods():
        rolling.behave(pod=pod, ready=True)
    for each in workloads:
        each.roll_out()
    eventually(lambda: len(rolling.pods()) == 3)
    vpas = [grow(ns.vpa(each, "Recreate")) for each in workloads]
    snug.start(EVICTING)

    for vpa, reason in zip(vpas, ["OtherRevision"] * 3 + ["Rollout"]):
        held(vpa, reason)
    assert not ns.history().evictions()


def test_no_pod_is_evicted_whose_replacement_could_not_run(ns, snug):
    ns.node(cpu="2", memory="2Gi")
    crowded = ns.workload("crowded", container(cpu="700m"), wait=False)
    limited = ns.workload("limited", container(memory="1Gi/1Gi"), replicas=1, behaviour=dict(memory="900Mi"))
    vpas = [ns.vpa(crowded, "Recreate"), ns.vpa(limited, "Recreate", minReplicas=1)]
    vpas[0].recommend(cpu="1500m", memory="128Mi")
    vpas[1].recommend(cpu="100m", memory="300Mi")
    snug.start(EVICTING)

    held(vpas[0], "NoRoom")
    held(vpas[1], "MemoryInUse", saying="900Mi")
    assert not ns.history().evictions()


def test_a_replacement_that_finds_no_room_gets_its_old_size_back(ns, new_namespace, snug):
    """snug acts in one namespace, and cannot see the pod of another that fills the node."""
    node = ns.node(cpu="1")
    new_namespace().pod("unseen", container(cpu="700m"), nodeName=node.name)
    web = ns.workload("web", replicas=3)
    vpa = ns.vpa(web, "Recreate")
    vpa.recommend(cpu="250m", memory="128Mi")
    snug.start(EVICTING)

    eventually(lambda: web.history.evictions() and web.history.patches())
    assert [pod.size().cpu for pod in web.wait_ready()] == [100] * 3
    consistently(lambda: len(web.history.evictions()) == 1)
    assert snug.metric("snug_actions_total", reason="Unschedulable") == 1


def test_a_best_effort_pod_is_recreated_once_or_reported_and_never_sent_a_resize(ns, snug):
    web, db = (ns.workload(name, container(cpu=None, memory=None)) for name in ("web", "db"))
    vpas = [ns.vpa(web), ns.vpa(db, "InPlace")]
    for vpa in vpas:
        vpa.recommend(cpu="25m", memory="250Mi")
    snug.start(EVICTING)

    eventually(lambda: web.sizes() == [size("25m", "250Mi")] * 2)
    held(vpas[1], "QoSClass")
    assert len(web.history.evictions()) == 2 and untouched(db)
    assert not snug.requests(resource="pods/resize")


@pytest.mark.compat
@pytest.mark.parametrize("cause", ["cluster or node", "flag"])
def test_where_there_is_no_resize_pods_are_evicted_if_the_mode_allows(ns, snug, cause):
    behaviour = {} if cause == "flag" else dict(resize="unsupported")
    web, db = (ns.workload(name, behaviour=behaviour) for name in ("web", "db"))
    ns.pdb(web, maxUnavailable=1)
    grow(ns.vpa(web), cpu="300m")
    in_place_only = grow(ns.vpa(db, "InPlace"))
    snug.start(EVICTING, f"--in-place={cause != 'flag'}")

    eventually(lambda: cpus(web) == [300] * 2)
    held(in_place_only, "InPlaceDisabled" if cause == "flag" else "ResizeUnsupported")
    assert len(web.history.evictions()) == 2 and web.history.most_down() == 1 and untouched(db)
    assert not snug.requests(resource="pods/resize")
