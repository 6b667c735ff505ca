"""How far a limit rises under the default rule."""

from support.handles import Size
from support.manifests import container
from support.quantity import Gi, Mi
from support.updating import QUICK_ROUNDS, UPDATER, all_are, held, limits
from support.waiting import consistently, eventually
from support.webhook import admitting

FOURFOLD = container(memory="256Mi/1Gi")


def test_page_cache_that_fills_any_limit_raises_it_by_half_and_no_more(ns, snug):
    ns.simulate(speed=15)
    shipper = ns.workload("shipper", container(memory="512Mi/1Gi"), behaviour=dict(page_cache="1Ti"))
    vpa = ns.vpa(shipper)

    admitting(snug.start(*QUICK_ROUNDS))

    eventually(lambda: min(limits(shipper)) >= 1536 * Mi)
    consistently(lambda: all_are(shipper, lambda size: size.memory <= size.memory_limit == 1536 * Mi), seconds=6)
    assert shipper.next_pod().size().memory_limit == 1536 * Mi
    held(vpa, "GrowthCapped")
    assert not shipper.history.harm()

    policy = {"containerName": "*", "minAllowed": {"memory": "2Gi"}}
    vpa.patch({"spec": {"resourcePolicy": {"containerPolicies": [policy]}}})
    eventually(lambda: all_are(shipper, lambda size: size.memory_limit >= size.memory >= 2 * Gi))


def test_use_near_the_limit_raises_it_a_fifth_above_the_peak_and_not_by_the_templates_ratio(ns, snug):
    web = ns.workload("web", FOURFOLD, behaviour=dict(memory="1000Mi"))
    ns.vpa(web)

    admitting(snug.start(*QUICK_ROUNDS))

    eventually(lambda: min(limits(web)) >= 1200 * Mi)
    consistently(lambda: max(*limits(web), web.next_pod().size().memory_limit) <= 1300 * Mi)
    assert not web.history.harm()


def test_a_cpu_limit_rises_until_the_throttling_ends_and_to_twice_the_target_at_most(ns, snug):
    ns.simulate(speed=15)
    web = ns.workload("web", container(cpu="10m/500m"), behaviour=dict(cpu="800m"))
    vpa = ns.vpa(web)

    snug.start(*QUICK_ROUNDS)

    eventually(lambda: all_are(web, lambda size: size.cpu >= 800 and size.cpu_limit > 800))
    consistently(lambda: all_are(web, lambda size: size.cpu_limit <= 2 * vpa.target().cpu))


def test_one_kill_raises_the_limit_by_a_fifth_and_the_templates_ratio_does_not_multiply_that(ns, snug):
    web = ns.workload("web", FOURFOLD, behaviour=dict(memory="200Mi", pod_cgroup_fault=False))
    vpa = ns.vpa(web)
    admitting(snug.start(*QUICK_ROUNDS))
    eventually(vpa.recommendation)

    web.oom_kill(web.pods()[0])

    eventually(lambda: min(limits(web)) >= 1.2 * Gi)
    consistently(lambda: all_are(web, lambda size: size.memory_limit <= 1.25 * Gi), seconds=5)
    assert 1.2 * Gi <= web.next_pod().size().memory_limit <= 1.25 * Gi


def test_a_kill_raises_the_limit_of_a_native_sidecar_in_a_pod_that_never_restarts(ns, snug):
    proxy = container("proxy", memory="250Mi/250Mi", restartPolicy="Always")
    job = ns.workload("import", kind="Job", replicas=1, pod_spec={"initContainers": [proxy], "restartPolicy": "Never"})
    ns.vpa(job, policies=[{"containerName": "proxy"}])
    snug.start(UPDATER)

    job.oom_kill(job.pods()[0], "proxy")

    eventually(lambda: limits(job, "proxy") == [350 * Mi], timeout=30)


def test_a_leak_gains_a_fifth_for_each_kill_until_the_days_cap(ns, snug):
    ns.simulate(speed=20)
    web = ns.workload("web", FOURFOLD, replicas=1, behaviour=dict(allocates_after=1, pod_cgroup_fault=False))
    vpa = ns.vpa(web, "InPlace")
    snug.start(*QUICK_ROUNDS)

    web.behave(memory="50Gi")

    eventually(lambda: limits(web)[0] >= 4 * Gi)
    earned = in_force = Gi
    for entry in web.history.entries():
        if entry.kind == "patched":
            given = Size.of(entry.resources["app"]).memory_limit
            assert given <= 1.03 * earned, f"{given // Mi}Mi where the kills call for {earned // Mi}Mi"
        elif entry.kind == "resized":
            in_force = Size.of(entry.resources["app"]).memory_limit
        elif entry.kind == "oom-killed":
            earned = 1.2 * in_force
    held(vpa, "LeakSuspected")
    consistently(lambda: limits(web)[0] <= 4 * Gi + 8 * Mi)


def test_a_request_that_doubles_leaves_a_quota_on_limits_to_the_replicas(ns, snug):
    ns.quota({"limits.memory": "10Gi"})
    web = ns.workload("web", FOURFOLD, behaviour=dict(memory="450Mi"))
    ns.vpa(web)
    admitting(snug.start(*QUICK_ROUNDS))
    eventually(lambda: all_are(web, lambda size: size.memory >= 450 * Mi))

    web.scale(10)

    eventually(lambda: sum(pod.ready for pod in web.pods()) == 10, timeout=30)
    assert all_are(web, lambda size: size.memory >= 450 * Mi and size.memory_limit == Gi)
