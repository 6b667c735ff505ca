"""What follows a resize: on a node that cannot apply it, and in a pod that it harms."""

import pytest

from support import manifests
from support.api import manifest
from support.handles import size
from support.manifests import container
from support.quantity import Gi, Mi
from support.updating import EVICTING, QUICK_DECREASES, SHORT_CANARY, UPDATER, cpus, held, limits, memories, state
from support.waiting import consistently, eventually
from support.webhook import admitting


def spec_cpus(workload):
    return [pod.spec_size().cpu for pod in workload.pods()]


@pytest.mark.compat(since=33)
def test_one_pod_goes_first_and_a_restart_that_nobody_asked_for_makes_the_rest_disruptions(ns, snug):
    web = ns.workload("web", replicas=4, behaviour=dict(restarts_unasked=["memory"]))
    ns.pdb(web, maxUnavailable=1)
    vpa = ns.vpa(web)
    vpa.recommend(cpu="100m", memory="256Mi")
    snug.start(UPDATER)

    held(vpa, "RestartsOnResize", saying="app restarted when its memory changed")
    eventually(lambda: memories(web) == [256 * Mi] * 4)
    assert web.history.most_down() == 1

    web.behave(restarts_unasked=[])
    web.roll_out()
    eventually(lambda: "RestartsOnResize" not in vpa.reasons())


@pytest.mark.compat(since=33)
def test_a_deferred_resize_applies_when_room_comes_and_else_takes_what_fits(ns, snug):
    ns.node(cpu="2")
    neighbour = ns.workload("neighbour", container(cpu="1"), replicas=1, wait=False)
    web = ns.workload("web", replicas=1)
    vpa = ns.vpa(web)
    vpa.recommend(cpu="1500m", memory="128Mi")
    snug.start(EVICTING, "--deferred-resize-timeout=4s")

    held(vpa, "ResizeDeferred")
    eventually(lambda: cpus(web) == [1000])
    neighbour.delete()
    eventually(lambda: cpus(web) == [1500])
    assert web.history.most_down() == 0


@pytest.mark.compat(since=33)
def test_a_pod_that_is_pinned_to_a_full_node_is_not_evicted(ns, snug):
    for _ in range(2):
        ns.node(cpu="2")
    ns.workload("neighbour", container(cpu="1100m"), wait=False)
    agent = ns.workload("agent", kind="DaemonSet")
    vpa = ns.vpa(agent)
    vpa.recommend(cpu="1500m", memory="128Mi")
    snug.start(EVICTING, "--deferred-resize-timeout=2s")

    held(vpa, "PinnedToNode")
    assert not agent.history.evictions()


@pytest.mark.compat(since=33)
def test_an_infeasible_resize_is_put_back_and_not_asked_for_again_even_after_a_restart(ns, snug):
    web = ns.workload("web", container(cpu="3/3", memory="1Gi/1Gi"), replicas=1, behaviour=dict(resize="infeasible"))
    vpa = ns.vpa(web, annotations={"vpa-post-processor.kubernetes.io/app_integerCPU": "true"})
    vpa.recommend(cpu="3850m", memory="1Gi")
    snug.start(EVICTING)

    held(vpa, "ResizeInfeasible")
    held(vpa, "MinReplicas")
    snug.restart()
    consistently(lambda: [each.resources["app"]["requests"]["cpu"] for each in web.history.patches()] == ["4", "3"])
    assert not web.history.evictions()


def test_a_limit_that_usage_has_overtaken_is_raised_again_so_that_the_rest_can_apply(ns, snug):
    web = ns.workload("web", container(memory="1Gi/1Gi"), replicas=1, behaviour=dict(memory="100Mi", resize="silent"))
    vpa = ns.vpa(web, minReplicas=1)
    vpa.recommend(cpu="100m", memory="1Gi")
    snug.start(EVICTING, *QUICK_DECREASES)
    eventually(lambda: ns.api.get(f"/apis/metrics.k8s.io/v1beta1/namespaces/{ns.name}/pods")["items"])
    consistently(lambda: not web.history.patches(), seconds=2)

    vpa.recommend(cpu="500m", memory="256Mi")
    eventually(lambda: web.pods()[0].spec_size() == size("500m", "256Mi/256Mi"))
    web.behave(memory="600Mi", resize="works")

    eventually(lambda: web.sizes() == [size("500m", "1Gi/1Gi")])
    held(vpa, "LimitBelowUsage")
    consistently(lambda: web.history.most_down() == 0 and limits(web) == [1 * Gi])


@pytest.mark.compat(since=33)
def test_a_memory_limit_falls_in_place_where_kubernetes_allows_it_and_no_refused_call_is_sent(ns, snug, cluster):
    web, db = (ns.workload(name, container(memory="1Gi/1Gi")) for name in ("web", "db"))
    vpas = [ns.vpa(web), ns.vpa(db, "InPlace")]
    for vpa in vpas:
        vpa.recommend(cpu="300m", memory="512Mi")
    snug.start(EVICTING, *QUICK_DECREASES, SHORT_CANARY)

    # Memory waits for its first sample, so CPU and memory each have a canary of their own.
    eventually(lambda: cpus(web) == cpus(db) == [300] * 2)
    eventually(lambda: web.sizes() == [size("300m", "512Mi/512Mi")] * 2)
    if cluster.minor == 33:
        held(vpas[1], "LimitDecreaseUnsupported")
    eventually(lambda: limits(db) == [(1024 if cluster.minor == 33 else 512) * Mi] * 2)
    assert len(web.history.evictions()) == (2 if cluster.minor == 33 else 0)
    assert {each.code for each in snug.requests(resource="pods/resize")} <= {200, 409}


def test_a_resize_that_a_policy_refuses_has_its_legal_part_applied_and_backs_off(ns, snug):
    web = ns.workload("web", replicas=1)
    api = "admissionregistration.k8s.io/v1"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["pods/resize"]}
    here = {"matchLabels": {"kubernetes.io/metadata.name": ns.name}}
    check = {"expression": "object.spec.containers[0].resources.requests.cpu == '100m'", "message": "CPU is frozen"}
    policy = {"matchConstraints": {"resourceRules": [rule], "namespaceSelector": here}, "validations": [check]}
    ns.create(manifest("ValidatingAdmissionPolicy", ns.name, apiVersion=api, spec=policy))
    binding = {"policyName": ns.name, "validationActions": ["Deny"]}
    ns.create(manifest("ValidatingAdmissionPolicyBinding", ns.name, apiVersion=api, spec=binding))

    def is_enforced():
        change = {"spec": {"containers": [container(cpu="200m")]}}
        try:
            ns.api.patch(f"{web.pods()[0].path}/resize", change, "strategic", dryRun="All")
        except AssertionError as error:
            return "CPU is frozen" in str(error)

    eventually(is_enforced)
    vpa = ns.vpa(web, minReplicas=1)
    vpa.recommend(cpu="500m", memory="256Mi")
    snug.start(EVICTING)

    eventually(lambda: web.sizes() == [size("100m", "256Mi")])
    held(vpa, "ResizeRefused", saying="CPU is frozen")
    asked = len(snug.requests(resource="pods/resize"))
    consistently(lambda: len(snug.requests(resource="pods/resize")) <= asked + 3 and not web.history.evictions())


def test_a_new_pod_that_snug_made_too_large_to_schedule_goes_back_to_a_size_that_ran(ns, new_namespace, snug):
    ns.node(cpu="2")
    # This install cannot see the pods of another namespace, and so overrates the node's room.
    neighbour = manifests.workload("Deployment", "neighbour", 1, ns.template("neighbour", container(cpu="1")))
    new_namespace().owner(neighbour).wait_ready()
    web = ns.workload("web", replicas=1)
    vpa = ns.vpa(web, "Initial")
    vpa.recommend(cpu="1500m", memory="128Mi")
    admitting(snug.start(EVICTING))

    web.scale(2)
    web.wait_ready()
    assert web.history.entries("created")[-1].resources["app"]["requests"]["cpu"] == "1500m"
    assert cpus(web) == [100] * 2


@pytest.mark.parametrize("harm", ["kill", "lost readiness"])
def test_harm_after_a_decrease_restores_the_last_good_size_and_keeps_the_others_from_it(ns, snug, harm):
    web = ns.workload("web", container(memory="1Gi/1Gi"), replicas=3, behaviour=dict(memory="150Mi"))
    vpa = ns.vpa(web)
    vpa.recommend(cpu="100m", memory="256Mi")
    snug.start(UPDATER, "--decrease-cooldown=0", SHORT_CANARY)

    [first] = eventually(lambda: [pod for pod in web.pods() if pod.size().memory_limit == 256 * Mi])
    held(vpa, "Soaking")
    web.behave(pod=first, **(dict(memory="400Mi") if harm == "kill" else dict(ready=False)))

    eventually(lambda: web.sizes() == [size("100m", "1Gi/1Gi")] * 3)
    held(vpa, "Floor")
    assert state(vpa.get())["floors"]["app"]["size"]["requests"] == {"memory": "1Gi"}
    consistently(lambda: {each.pod for each in web.history.patches()} == {first.name})


def test_increases_go_at_once_decreases_wait_and_a_raise_by_someone_else_stands(ns, snug):
    web = ns.workload("web")
    vpa = ns.vpa(web)
    snug.start(UPDATER, "--decrease-cooldown=6s", SHORT_CANARY)
    for cpu in (300, 500):
        vpa.recommend(cpu=f"{cpu}m", memory="128Mi")
        eventually(lambda: cpus(web) == [cpu] * 2)

    vpa.recommend(cpu="200m", memory="128Mi")
    held(vpa, "CoolingDown")
    ns.resize(web.pods()[0], cpu="2")
    eventually(lambda: cpus(web) == [2000, 200])
    held(vpa, "Floor")
    consistently(lambda: spec_cpus(web) == [2000, 200])


def test_a_probed_container_starts_with_the_cpu_to_boot_and_shrinks_only_once_ready(ns, snug):
    probed = container(cpu="50m/200m", livenessProbe={"tcpSocket": {"port": 80}})
    web = ns.workload("web", probed, replicas=0, wait=False, behaviour=dict(startup_cpu="150m", ready=False))
    vpa = ns.vpa(web, policies=[{"minAllowed": {"cpu": "15m"}}])
    vpa.recommend(cpu="4m", memory="128Mi")
    admitting(snug.start(EVICTING, *QUICK_DECREASES))
    web.scale(1)

    held(vpa, "StartupCPU")
    consistently(lambda: spec_cpus(web) == [50])
    web.behave(ready=True)
    eventually(lambda: web.sizes() == [size("15m/60m", "128Mi")])
    assert not web.history.restarts()


def test_taking_over_from_upstream_disrupts_nothing_and_clears_a_resize_that_it_left_stuck(ns, snug):
    admitted = dict(pod_metadata={"annotations": {"vpaObservedContainers": "app"}})
    web, db = ns.workload("web", **admitted), ns.workload("db", replicas=1, **admitted)
    ns.resize(db.pods()[0], cpu="1000")
    eventually(lambda: db.pods()[0].condition("PodResizePending"))
    for vpa in (ns.vpa(web, "Recreate"), ns.vpa(db, "InPlace")):
        vpa.recommend(cpu="150m", memory="200Mi", lower={"cpu": "50m", "memory": "100Mi"})
    snug.start(EVICTING)

    eventually(lambda: db.sizes() == [size("150m", "200Mi")])
    assert not ns.history().evictions()


@pytest.mark.compat(since=33)
def test_a_guaranteed_pod_whose_memory_raise_is_infeasible_is_recreated_without_a_storm_of_calls(ns, snug):
    web = ns.workload("web", container(cpu="1/1", memory="1Gi/1Gi"), behaviour=dict(resize="infeasible"))
    ns.vpa(web).recommend(cpu="1", memory="2Gi")
    snug.start(EVICTING)

    eventually(lambda: limits(web) == [2 * Gi] * 2)
    assert len(web.history.evictions()) == 2 and web.history.most_down() == 1
    assert {each.code for each in snug.requests(resource="pods/resize")} <= {200, 409}
