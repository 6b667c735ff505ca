"""Resizes that the API server or the kubelet turns down, or that would do harm in place."""

import pytest

from support.api import manifest
from support.handles import size
from support.manifests import container
from support.quantity import Mi
from support.updating import EVICTING, QUICK_ROUNDS, UPDATER, cpus, held, limits, state
from support.waiting import consistently, eventually
from support.webhook import admitting

GOMAXPROCS = [{"name": "GOMAXPROCS", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}}]


@pytest.mark.compat(since=33)
def test_on_a_node_with_swap_cpu_grows_and_a_kill_still_raises_the_limit(ns, snug):
    web = ns.workload("web", container(memory="128Mi/512Mi"), replicas=1, behaviour=dict(swap=True))
    vpa = ns.vpa(web, "InPlace", annotations={"snug.vpa/limits": "Keep"})
    vpa.recommend(cpu="500m", memory="256Mi")
    snug.start(UPDATER)

    eventually(lambda: web.sizes() == [size("500m", "128Mi/512Mi")])
    advice = held(vpa, "NodeRefusesResize")
    assert "RestartContainer" in advice and "maxAllowed" not in advice

    web.oom_kill()
    eventually(lambda: limits(web)[0] > 600 * Mi)


def test_a_pod_with_hugepages_is_recreated_and_never_resized(ns, snug):
    node = ns.node()
    pages = {"hugepages-2Mi": "8Gi"}
    ns.api.patch(f"{node.path}/status", {"status": {"capacity": pages, "allocatable": pages}})
    resources = {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"hugepages-2Mi": "1Gi"}}
    db = ns.workload("db", container(resources=resources))
    vpa = ns.vpa(db, "InPlace")
    vpa.recommend(cpu="500m", memory="128Mi")
    snug.start(EVICTING)

    held(vpa, "ResizeUnsupported", saying="hugepages")
    vpa.patch({"spec": {"updatePolicy": {"updateMode": "InPlaceOrRecreate"}}})
    eventually(lambda: cpus(db) == [500] * 2)
    assert not db.history.patches()


@pytest.mark.compat
def test_a_request_or_limit_of_zero_counts_as_unset(ns, snug):
    zeros = ns.workload("zeros", container(cpu="0/0", memory="0/0"))
    mixed = ns.workload("mixed", container(cpu="0/0", memory="0/1Gi"))
    for workload in (zeros, mixed):
        ns.vpa(workload, annotations={"snug.vpa/limits": "Keep"}).recommend(cpu="200m", memory="256Mi")
    snug.start(EVICTING, *QUICK_ROUNDS)

    eventually(lambda: zeros.sizes() == [size("200m", "256Mi")] * 2)
    eventually(lambda: mixed.sizes() == [size("200m", "256Mi/1Gi")] * 2)
    consistently(lambda: len(ns.history().evictions()) == 4)


def test_a_limit_of_zero_is_not_given_up_for_the_default_of_a_limit_range(ns, snug):
    ns.limit_range({"default": {"cpu": "300m"}})
    web = ns.workload("web", container(cpu="0/0"))
    vpa = ns.vpa(web)
    vpa.recommend(cpu="200m", memory="256Mi")
    admitting(snug.start(EVICTING, *QUICK_ROUNDS))

    eventually(lambda: web.sizes() == [size("0/0", "256Mi")] * 2)
    assert web.next_pod().size() == size("0/0", "256Mi")
    held(vpa, "LimitRange", saying="limit of 0")
    assert not web.history.evictions()


def test_a_raise_after_a_kill_follows_soon_after_a_passing_403(ns, snug):
    web = ns.workload("web", container(memory="256Mi/256Mi"), replicas=1)
    api = "admissionregistration.k8s.io/v1"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["pods/resize"]}
    here = {"matchLabels": {"kubernetes.io/metadata.name": ns.name}}
    check = {"expression": "false", "reason": "Forbidden", "message": "not yet ready to handle request"}
    policy = {"matchConstraints": {"resourceRules": [rule], "namespaceSelector": here}, "validations": [check]}
    ns.create(manifest("ValidatingAdmissionPolicy", ns.name, apiVersion=api, spec=policy))
    spec = {"policyName": ns.name, "validationActions": ["Deny"]}
    binding = ns.create(manifest("ValidatingAdmissionPolicyBinding", ns.name, apiVersion=api, spec=spec))

    def is_refused():
        try:
            ns.api.patch(f"{web.pods()[0].path}/resize", {}, "strategic", dryRun="All")
        except AssertionError as error:
            return "403" in str(error)

    eventually(is_refused)
    vpa = ns.vpa(web)
    vpa.recommend(cpu="100m", memory="256Mi")
    snug.start(UPDATER)
    web.oom_kill()

    eventually(lambda: state(web.pods()[0]).get("refusals"))
    binding.delete()
    eventually(lambda: limits(web) == [356 * Mi])


def test_a_limit_that_idle_page_cache_keeps_from_falling_is_left_to_the_next_pod(ns, snug):
    cached = dict(memory="100Mi", idle_page_cache="800Mi")
    web = ns.workload("web", container(memory="512Mi/1Gi"), replicas=1, behaviour=cached)
    vpa = ns.vpa(web, minReplicas=1)
    vpa.recommend(cpu="100m", memory="128Mi")
    admitting(snug.start(EVICTING, *QUICK_ROUNDS))

    held(vpa, "LimitBelowUsage", saying="page cache")
    eventually(lambda: web.sizes() == [size("100m", "128Mi/1Gi")])
    assert web.next_pod().size() == size("100m", "128Mi/256Mi")
    assert not web.history.evictions()


def test_a_cpu_limit_that_the_process_read_does_not_fall_in_place_and_a_raise_is_reported(ns, snug):
    web = ns.workload("web", container(cpu="1/2") | {"env": GOMAXPROCS})
    vpa = ns.vpa(web, "InPlace")
    vpa.recommend(cpu="250m", memory="128Mi")
    snug.start(UPDATER, *QUICK_ROUNDS)

    held(vpa, "LimitReadAtStart")
    eventually(lambda: "UsageUnknown" not in vpa.reasons())
    eventually(lambda: web.sizes() == [size("250m/2", "128Mi")] * 2)

    vpa.recommend(cpu="2", memory="128Mi")
    eventually(lambda: web.sizes() == [size("2/4", "128Mi")] * 2)
    held(vpa, "RaiseNeedsRestart")
    assert not web.history.restarts()
