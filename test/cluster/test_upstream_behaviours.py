"""What upstream's end-to-end suite expects of the updater and of the whole system."""

from datetime import datetime, timezone

import pytest

from support.api import manifest
from support.handles import size
from support.manifests import container
from support.quantity import Mi
from support.updating import EVICTING, QUICK_DECREASES, SHORT_CANARY, cpus, untouched
from support.waiting import consistently, eventually


def boost(seconds):
    return {"cpu": {"type": "Factor", "factor": 3, "durationSeconds": seconds}}


@pytest.mark.parametrize("mode, cpu", [("Recreate", 400), ("Auto", 50)])
def test_pods_are_evicted_up_or_down_only_while_admission_holds_its_lease(ns, snug, mode, cpu):
    web = ns.workload("web", container(cpu="200m"))
    vpa = ns.vpa(web, mode=mode)
    vpa.recommend(cpu=f"{cpu}m", memory="128Mi")
    snug.start("--roles=updater")
    eventually(lambda: "AdmissionDown" in vpa.reasons())
    assert untouched(web)

    snug.stop()
    snug.start(EVICTING)
    eventually(lambda: cpus(web) == [cpu] * 2)
    assert len(web.history.evictions()) == 2 and not web.history.patches()
    eventually(lambda: len(ns.events("EvictedByVPA")) == len(ns.events("EvictedPod")) == 2)


def test_an_eviction_requirement_blocks_scaling_down(ns, snug):
    web = ns.workload("web", container(cpu="200m"))
    requirement = {"resources": ["cpu"], "changeRequirement": "TargetHigherThanRequests"}
    vpa = ns.vpa(web, mode="Recreate", evictionRequirements=[requirement])
    vpa.recommend(cpu="50m", memory="128Mi")
    snug.start(EVICTING)
    eventually(lambda: "EvictionRequirements" in vpa.reasons())
    assert untouched(web)

    vpa.recommend(cpu="400m", memory="128Mi")
    eventually(lambda: cpus(web) == [400] * 2)


@pytest.mark.parametrize("mode", ["InPlaceOrRecreate", "InPlace"])
def test_every_container_follows_the_target_in_place_and_a_replacement_gets_it_too(ns, snug, mode):
    web = ns.workload("web", container(), container("worker"))
    vpa = ns.vpa(web, mode=mode)
    snug.start(EVICTING, *QUICK_DECREASES, SHORT_CANARY)

    for wanted in [("400m", "256Mi"), ("50m", "64Mi")]:
        for name in ("app", "worker"):
            vpa.recommend(name, cpu=wanted[0], memory=wanted[1])
        # The first target may be acted on before the second is written, and then each has a canary of its own.
        for name in ("app", "worker"):
            eventually(lambda: web.sizes(name) == [size(*wanted)] * 2)
    assert not web.history.evictions() and not web.history.restarts()
    assert all(pod.annotations["vpaInPlaceUpdated"] == "true" for pod in web.pods())
    eventually(lambda: ns.events("InPlaceResizedByVPA"))

    gone = web.pods()[0]
    web.history.clear()
    ns.api.delete(gone.path)
    eventually(lambda: web.history.entries("created"))
    assert [pod.size("worker") for pod in web.wait_ready()] == [size("50m", "64Mi")] * 2
    assert not web.history.patches()


@pytest.mark.parametrize("threshold, evicts", [(3600, True), (1, False)])
def test_a_kill_justifies_an_eviction_only_if_it_came_soon_enough(ns, snug, threshold, evicts):
    web = ns.workload("web")
    vpa = ns.vpa(web, mode="Recreate", evictAfterOOMSeconds=threshold)
    vpa.recommend(cpu="100m", memory="200Mi", lower={"memory": "100Mi"})
    snug.start(EVICTING, "--in-place=false")
    consistently(lambda: untouched(web))

    web.oom_kill(web.pods()[0])
    eventually(web.history.restarts)
    if evicts:
        eventually(web.history.evictions)
    else:
        consistently(lambda: untouched(web), seconds=5)


@pytest.mark.parametrize("answer", ["infeasible", "deferred"])
def test_a_resize_that_the_node_cannot_take_ends_in_an_eviction(ns, snug, answer):
    web = ns.workload("web", behaviour=dict(resize=answer))
    ns.vpa(web).recommend(cpu="400m", memory="128Mi")
    snug.start(EVICTING, "--deferred-resize-timeout=3s")

    eventually(web.history.evictions)
    assert web.history.patches()[0].at < web.history.evictions()[0].at
    eventually(lambda: cpus(web) == [400] * 2, timeout=180)
    assert web.history.most_down() == 1


def test_evictions_stop_while_replacements_stay_pending(ns, snug):
    node = ns.node()
    web = ns.workload("web", container(cpu="200m"), replicas=4)
    node.patch({"spec": {"unschedulable": True}})
    ns.vpa(web, mode="Recreate").recommend(cpu="50m", memory="128Mi")
    snug.start(EVICTING)

    eventually(web.history.evictions)
    consistently(lambda: sum(pod.ready for pod in web.pods()) >= 2, seconds=8)


@pytest.mark.parametrize("mode, new_pod_cpu", [("Off", 100), ("Initial", 400)])
def test_off_never_applies_and_initial_applies_only_to_new_pods(ns, snug, mode, new_pod_cpu):
    web = ns.workload("web")
    ns.vpa(web, mode=mode).recommend(cpu="400m", memory="128Mi")
    snug.start(EVICTING)
    consistently(lambda: untouched(web))

    web.scale(3)
    assert sorted(pod.size().cpu for pod in web.wait_ready()) == [100, 100, new_pod_cpu]


def start(ns, kind, name, replicas):
    """A CronJob is suspended, so its Job is made here."""
    workload = ns.workload(name, kind=kind, replicas=replicas)
    if kind == "CronJob":
        owner = {"ownerReferences": [{**workload.reference, "uid": workload.uid, "controller": True}]}
        ns.create(manifest("Job", f"{name}-1", metadata=owner, spec=workload.get()["spec"]["jobTemplate"]["spec"]))
        eventually(lambda: sum(pod.ready for pod in workload.pods()) == replicas)
    return workload


@pytest.mark.parametrize("kind", ["Deployment", "ReplicationController", "ReplicaSet", "StatefulSet"])
def test_several_replicas_are_evicted_but_one_only_if_min_replicas_allows(ns, snug, kind):
    several, alone, allowed = start(ns, kind, "several", 2), start(ns, kind, "alone", 1), start(ns, kind, "allowed", 1)
    vpas = [ns.vpa(several, "Recreate"), ns.vpa(alone, "Recreate"), ns.vpa(allowed, "Recreate", minReplicas=1)]
    for vpa in vpas:
        vpa.recommend(cpu="400m", memory="128Mi")
    snug.start(EVICTING)

    eventually(lambda: cpus(several) == [400] * 2 and cpus(allowed) == [400])
    assert "MinReplicas" in vpas[1].reasons() and untouched(alone)


@pytest.mark.parametrize("kind", ["Job", "CronJob"])
def test_a_running_job_is_resized_where_upstream_would_evict_it(ns, snug, kind):
    job = start(ns, kind, "job", 2)
    vpa = ns.vpa(job, "Recreate")
    vpa.recommend(cpu="400m", memory="128Mi")
    snug.start(EVICTING, SHORT_CANARY)
    eventually(lambda: "RunningJob" in vpa.reasons())
    assert untouched(job)

    vpa.patch({"spec": {"updatePolicy": {"updateMode": "InPlaceOrRecreate"}}})
    eventually(lambda: cpus(job) == [400] * 2)
    assert not job.history.evictions()


def test_a_daemon_set_is_resized_on_every_node(ns, snug):
    for _ in range(2):
        ns.node()
    agent = ns.workload("agent", kind="DaemonSet")
    ns.vpa(agent).recommend(cpu="400m", memory="128Mi")
    snug.start(EVICTING, SHORT_CANARY)
    eventually(lambda: cpus(agent) == [400] * 2)


def test_evictions_keep_to_the_pdb(ns, snug):
    web = ns.workload("web", replicas=4)
    pdb = ns.pdb(web, maxUnavailable=0)
    vpa = ns.vpa(web, "Recreate")
    vpa.recommend(cpu="400m", memory="128Mi")
    snug.start(EVICTING)
    eventually(lambda: "PDBExhausted" in vpa.reasons())
    assert untouched(web)

    pdb.patch({"spec": {"maxUnavailable": 1}})
    eventually(lambda: cpus(web) == [400] * 4)
    assert web.history.most_down() == 1


@pytest.mark.parametrize("kind", ["Container", "Pod"])
def test_a_replacement_keeps_to_the_limit_range_and_is_then_left_alone(ns, snug, kind):
    ns.limit_range({"type": kind, "max": {"cpu": "300m"}})
    web = ns.workload("web", container(cpu="100m/100m"))
    ns.vpa(web, "Recreate").recommend(cpu="900m", memory="128Mi")
    snug.start(EVICTING)

    eventually(lambda: web.sizes() == [size("300m/300m", "128Mi")] * 2)
    consistently(lambda: len(web.history.evictions()) == 2)


@pytest.mark.parametrize("mode", ["Recreate", "InPlaceOrRecreate"])
def test_requests_follow_the_load(ns, snug, mode):
    web = ns.workload("web", container(cpu="10m", memory="32Mi"), behaviour=dict(cpu="200m", memory="300Mi"))
    ns.vpa(web, mode)
    snug.start("--in-recommendation-bounds-eviction-lifetime-threshold=5s", SHORT_CANARY)
    eventually(lambda: all(each.cpu >= 200 and each.memory >= 300 * Mi for each in web.sizes()))

    web.behave(cpu="900m", memory="1200Mi")
    eventually(lambda: all(each.cpu >= 900 and each.memory >= 1200 * Mi for each in web.sizes()), timeout=120)
    assert bool(web.history.evictions()) == (mode == "Recreate")


def test_only_vpas_that_name_this_recommender_or_none_get_a_recommendation(ns, snug):
    named, foreign = ns.workload("named", behaviour=dict(cpu="500m")), ns.workload("foreign", behaviour=dict(cpu="500m"))
    ns.vpa(named, spec={"recommenders": [{"name": "default"}]})
    other = ns.vpa(foreign, spec={"recommenders": [{"name": "other"}]})
    snug.start()

    eventually(lambda: min(cpus(named)) >= 500)
    assert not other.recommendation() and untouched(foreign)


def test_kills_raise_memory_until_the_container_runs(ns, snug):
    web = ns.workload("web", container(memory="100Mi/100Mi"))
    vpa = ns.vpa(web)
    web.behave(memory="500Mi")
    snug.start()

    eventually(lambda: vpa.target().memory > 500 * Mi, timeout=120)
    eventually(lambda: all(pod.ready and pod.size().memory_limit > 500 * Mi for pod in web.pods()), timeout=120)


def test_a_boost_covers_the_chosen_containers_and_each_ends_in_its_own_time(ns, snug):
    web = ns.workload("web", container(), container("slow"), container("plain"), replicas=0, wait=False)
    policies = [{"containerName": "app", "startupBoost": boost(0)}, {"containerName": "slow", "startupBoost": boost(12)}]
    vpa = ns.vpa(web, policies=policies)
    for name in ("app", "slow", "plain"):
        vpa.recommend(name, cpu="200m", memory="128Mi")
    snug.start(EVICTING, SHORT_CANARY)
    web.scale(1)

    def sizes():
        return [cpus(web, name) for name in ("app", "slow", "plain")]

    eventually(lambda: sizes() == [[200], [600], [200]])
    assert web.history.entries("created")[0].resources["app"]["requests"]["cpu"] == "600m"
    eventually(lambda: sizes() == [[200]] * 3)
    [pod] = web.pods()
    ready = datetime.fromisoformat(pod.condition("Ready")["lastTransitionTime"])
    assert (datetime.now(timezone.utc) - ready).total_seconds() >= 12
    eventually(lambda: not [name for name in web.pods()[0].annotations if name.startswith("vpaCpuStartupBoost/")])


def test_a_boost_of_the_whole_pod_ends_at_the_original_size_in_mode_off(ns, snug):
    web = ns.workload("web", container(), container("worker"), replicas=0, wait=False)
    ns.vpa(web, "Off", spec={"startupBoost": boost(3)})
    snug.start(EVICTING)
    web.scale(1)

    eventually(lambda: cpus(web, "app") == cpus(web, "worker") == [300])
    eventually(lambda: cpus(web, "app") == cpus(web, "worker") == [100])
