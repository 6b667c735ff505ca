"""New pods among tenants, policy engines, injectors and node autoscalers, with the real scheduler."""

import pytest

from support.api import manifest
from support.faulty_proxy import proxy_for
from support.history import with_history
from support.injector import injecting
from support.manifests import container
from support.quantity import Gi, Mi
from support.snug import Snug
from support.updating import EVICTING, QUICK_ROUNDS, cpus, held, memories, state, untouched
from support.waiting import consistently, eventually
from support.webhook import HELD_BACK, admitting, let_pods_come

SMALL = container(memory="256Mi")


def priority_class(ns, value):
    return ns.create(manifest("PriorityClass", ns.name, value=value)).name


def uids(workload):
    return {pod.uid for pod in workload.pods()}


def cap_memory_requests(ns, most):
    """Waits until the policy is enforced."""
    pods = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    within = f"!quantity(c.resources.requests.memory).isGreaterThan(quantity('{most}'))"
    check = {"expression": f"object.spec.containers.all(c, {within})", "message": f"memory is capped at {most}"}
    here = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns.name}}}
    policy = {"matchConstraints": {"resourceRules": [pods]}, "validations": [check]}
    binding = {"policyName": ns.name, "validationActions": ["Deny"], "matchResources": here}
    ns.create(manifest("ValidatingAdmissionPolicy", ns.name, spec=policy))
    ns.create(manifest("ValidatingAdmissionPolicyBinding", ns.name, spec=binding))

    def refuses():
        try:
            ns.pod("probe", container(memory="64Gi"), dry_run=True)
        except AssertionError as error:
            return "memory is capped" in str(error)
        return False

    eventually(refuses)


@pytest.mark.private_cluster(nodes=())
def test_a_critical_agent_grows_only_into_free_room_and_preempts_no_tenant(ns, new_installation):
    ns.node(memory="4Gi"), ns.node(memory="4Gi")
    agent = ns.workload("agent", SMALL, kind="DaemonSet", pod_spec={"priorityClassName": "system-node-critical"})
    tenants = ns.workload("tenant", container(memory="3Gi"))
    ns.pdb(tenants, maxUnavailable=0)
    before, old = uids(tenants), uids(agent)
    vpa = ns.vpa(agent)
    vpa.recommend(memory="2Gi")
    admitting(Snug(new_installation(scope=None)).start(EVICTING, *QUICK_ROUNDS))

    eventually(lambda: memories(agent) == [1 * Gi] * 2)
    held(vpa, "PinnedToNode", saying="room for 1Gi")
    agent.roll_out()

    eventually(lambda: uids(agent).isdisjoint(old) and memories(agent) == [1 * Gi] * 2)
    agent.wait_ready()
    assert uids(tenants) == before


@pytest.fixture
def above_tenants(ns):
    """Makes a workload that could preempt two tenants, on a node with 4Gi for it. Fails if it does."""
    ns.node(memory="8Gi")
    tenants = ns.workload("tenant", container(memory="2Gi"))
    before = uids(tenants)

    def create(replicas, **pod_spec):
        pod_spec["priorityClassName"] = priority_class(ns, 1000)
        web = ns.workload("web", SMALL, replicas=replicas, pod_spec=pod_spec, wait=False)
        ns.vpa(web, "Initial").recommend(memory="2Gi")
        return web

    yield create
    assert uids(tenants) == before


@pytest.mark.private_cluster(nodes=())
def test_replicas_that_are_created_together_share_the_free_room(ns, new_installation, above_tenants):
    web = above_tenants(7, **HELD_BACK)
    admitting(Snug(new_installation(scope=None)).start("--roles=admission"))

    let_pods_come(ns)

    web.wait_ready()
    assert 2 * Gi < sum(memories(web)) <= 4 * Gi


@pytest.mark.private_cluster(nodes=())
def test_replicas_that_come_before_the_news_of_a_scale_up_do_not_grow(ns, new_installation, above_tenants):
    web = above_tenants(1)
    web.wait_ready()
    snug = Snug(new_installation(scope=None))
    with proxy_for(snug) as proxy:
        admitting(snug.start(EVICTING))
        proxy.watch_faults = {"deployments": "silent", "replicasets": "silent"}

        web.scale(7)

        web.wait_ready()
    assert memories(web) == [256 * Mi] * 7


def test_a_policy_that_refuses_the_target_costs_one_pod_a_moment(ns, snug):
    cap_memory_requests(ns, "512Mi")
    web = ns.workload("web", SMALL, replicas=4)
    vpa = ns.vpa(web, "Recreate")
    vpa.recommend(memory="1Gi")

    snug.start(EVICTING)

    held(vpa, "PodRefused", saying="memory is capped at 512Mi")
    web.wait_ready()
    web.scale(5)
    web.wait_ready()
    consistently(lambda: len(web.history.evictions()) == 1)
    assert memories(web) == [256 * Mi] * 5


def test_sizing_goes_on_if_the_template_is_refused_too(ns, snug):
    web = ns.workload("web", SMALL)
    vpa = ns.vpa(web, "Initial")
    vpa.recommend(memory="1Gi")
    admitting(snug.start(EVICTING))

    web.patch({"spec": {"template": {"spec": {"serviceAccountName": "missing"}}}})

    eventually(lambda: state(vpa.get()).get("refusal", {}).get("templateToo"))
    ns.create(manifest("ServiceAccount", "missing"))
    eventually(lambda: memories(web) == [1 * Gi] * 2, timeout=120)
    assert "PodRefused" not in vpa.reasons()


def test_new_pods_leave_quota_for_the_sidecar_that_a_later_webhook_injects(ns, snug):
    with injecting(ns, snug.installation.certificate):
        ns.quota({"requests.cpu": "2"})
        web = ns.workload("web", kind="StatefulSet")
        ns.vpa(web, "Initial").recommend(cpu="2")
        admitting(snug.start(EVICTING))
        old = uids(web)

        web.roll_out()

        eventually(lambda: uids(web).isdisjoint(old) and web.wait_ready())
        # The quota may still count an old pod when its replacement comes.
        assert all(400 <= each <= 750 for each in cpus(web, "app")) and cpus(web, "vault-agent") == [250] * 2
        assert not ns.events("FailedCreate")


def test_a_node_that_an_autoscaler_is_draining_has_no_room(ns, snug):
    ns.node(memory="1Gi")
    for taint in ("ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"):
        node = ns.node(memory="16Gi")
        node.patch({"spec": {"taints": [*node.get()["spec"]["taints"], {"key": taint, "effect": "NoSchedule"}]}})
    web = ns.workload("web", SMALL, replicas=1)
    ns.vpa(web, "Initial").recommend(memory="2Gi")
    admitting(snug.start("--roles=admission"))

    web.scale(2)

    web.wait_ready()
    assert sorted(memories(web)) == [256 * Mi, 768 * Mi]


def test_a_surge_pod_waits_for_a_node_and_a_pod_that_is_needed_does_not(ns, snug):
    ns.node(memory="4Gi")
    ns.workload("tenant", container(memory="2Gi"), replicas=1)
    web = ns.workload("web", SMALL, replicas=1)
    vpa = ns.vpa(web, "Initial")
    vpa.recommend(memory="3Gi")
    admitting(snug.start(EVICTING))

    web.roll_out()
    held(vpa, "WaitingForNode")
    consistently(lambda: untouched(web))
    ns.node(memory="4Gi")
    eventually(lambda: memories(web) == [3 * Gi] and web.wait_ready())

    eventually(lambda: len(ns.items("Pod")) == 2)
    web.scale(2)
    web.wait_ready()
    assert sorted(memories(web)) == [2 * Gi, 3 * Gi]


def test_a_pod_that_must_stay_apart_is_not_evicted_for_a_node_that_it_cannot_take(ns, snug):
    ns.node(memory="1Gi"), ns.node(memory="16Gi")
    apart = {"labelSelector": {"matchLabels": {"app": "web"}}, "topologyKey": "kubernetes.io/hostname"}
    affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}}
    web = ns.workload("web", SMALL, pod_spec={"affinity": affinity})
    vpa = ns.vpa(web, "Recreate")
    vpa.recommend(memory="2Gi")

    snug.start(EVICTING)

    eventually(lambda: sorted(memories(web)) == [256 * Mi, 2 * Gi] and web.wait_ready())
    held(vpa, "NoRoom")
    consistently(lambda: len(web.history.evictions()) == 1)


def test_a_pod_with_huge_pages_is_not_evicted_for_a_node_without_them(ns, snug):
    pages = {"hugepages-2Mi": "2Gi"}
    own = ns.node(memory="1Gi")
    ns.node(memory="16Gi")
    ns.api.patch(f"{own.path}/status", {"status": {"capacity": pages, "allocatable": pages}})
    app = container(memory="256Mi")
    app["resources"]["limits"] = {"hugepages-2Mi": "1Gi"}
    web = ns.workload("web", app)
    vpa = ns.vpa(web, "Recreate")
    vpa.recommend(memory="2Gi")

    snug.start(EVICTING)

    held(vpa, "NoRoom")
    consistently(lambda: untouched(web))


def test_grown_pods_give_back_the_room_that_a_rollout_needs(ns, snug):
    ns.node(memory="4Gi")
    web = with_history(ns, "web", container(cpu="1", memory="256Mi"), memory=3 * Gi, replicas=1)
    ns.vpa(web)
    admitting(snug.start(*QUICK_ROUNDS))
    eventually(lambda: memories(web)[0] > 3 * Gi)
    old = uids(web)

    web.set_template(memory="3800Mi")

    eventually(lambda: uids(web).isdisjoint(old), timeout=120)
    web.wait_ready()
    assert not web.history.harm()


def test_a_template_above_the_limit_range_for_a_pod_is_admitted_at_a_size_that_passes(ns, snug):
    ns.limit_range({"type": "Pod", "max": {"memory": "2Gi"}})
    web = with_history(ns, "web", container(cpu=None, memory="3Gi/4Gi"), wait=False)
    ns.vpa(web)

    snug.start()

    eventually(lambda: web.pods(), timeout=120)
    web.wait_ready()
    assert {each.memory_limit for each in web.sizes()} == {2 * Gi}
