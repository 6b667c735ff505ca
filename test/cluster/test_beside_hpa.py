"""An HPA on utilisation protects a request, and never a limit."""

from support.handles import Size
from support.history import moved_in_time, with_history
from support.manifests import container
from support.quantity import Gi, Mi
from support.updating import QUICK_ROUNDS, all_are, cpus, held, limits, memories
from support.waiting import consistently, eventually
from support.webhook import admitting

ROOMY = container(cpu="1/2", memory="1Gi/2Gi")


def test_a_kill_raises_the_limit_and_leaves_the_request_that_the_hpa_scales_on(ns, snug):
    web = with_history(ns, "web", ROOMY, behaviour=dict(pod_cgroup_fault=False))
    ns.hpa(web, "memory")
    vpa = ns.vpa(web)
    admitting(snug.start(*QUICK_ROUNDS))
    held(vpa, "HPAConflict")

    web.oom_kill(web.pods()[0])

    eventually(lambda: limits(web)[0] >= 2.4 * Gi and web.next_pod().size().memory_limit >= 2.4 * Gi, timeout=20)
    consistently(lambda: memories(web) == [Gi] * 2 and web.next_pod().size().memory == Gi)


def test_an_hpa_that_comes_after_a_decrease_gets_the_templates_request_back(ns, snug):
    web = with_history(ns, "web", ROOMY)
    ns.vpa(web)
    admitting(snug.start(*QUICK_ROUNDS))
    eventually(lambda: all_are(web, lambda size: size.cpu < 200 and size.memory < 300 * Mi))

    ns.hpa(web, "cpu")

    eventually(lambda: cpus(web) == [1000] * 2 and web.next_pod().size().cpu == 1000, timeout=20)
    assert max(memories(web)) < 300 * Mi and not web.history.harm()


def test_an_hpa_that_was_deleted_protects_its_request_at_first_and_no_longer_a_day_later(ns, snug):
    web = with_history(ns, "web", ROOMY)
    hpa = ns.hpa(web, "cpu")
    vpa = ns.vpa(web)
    snug.start(*QUICK_ROUNDS)
    eventually(lambda: max(memories(web)) < 300 * Mi)

    hpa.delete()
    consistently(lambda: cpus(web) == [1000] * 2)

    snug.stop()
    record = vpa.get()["metadata"]["annotations"]["snug.vpa/state"]
    vpa.annotate({"snug.vpa/state": moved_in_time(record, -24 * 3600)})
    snug.restart()
    eventually(lambda: all_are(web, lambda size: size.cpu < 200), timeout=20)


def test_a_boost_goes_on_under_an_hpa_and_ends_at_the_templates_request(ns, snug):
    web = with_history(ns, "web", container(cpu="500m"), replicas=1)
    ns.hpa(web, "cpu")
    ns.vpa(web, spec={"startupBoost": {"cpu": {"type": "Quantity", "quantity": "1"}}})
    admitting(snug.start(*QUICK_ROUNDS))

    web.scale(2)

    web.wait_ready()
    assert Size.of(web.history.entries("created")[-1].resources["app"]).cpu == 1500
    eventually(lambda: cpus(web) == [500] * 2)
