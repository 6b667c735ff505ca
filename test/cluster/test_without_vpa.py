"""Which pods snug still looks after once it has no VPA for them."""

import pytest

from support.manifests import container
from support.snug import Snug
from support.updating import UPDATER, cpus, untouched
from support.waiting import consistently, eventually
from support.webhook import admitting


def left_boosted(ns, snug):
    """Two pods whose boost is due to end, and that only admission has seen."""
    web = ns.workload("web", container(cpu="100m/200m"), replicas=0, wait=False)
    vpa = ns.vpa(web, "Off", spec={"startupBoost": {"cpu": {"type": "Factor", "factor": 10}}})
    admitting(snug.start("--roles=admission"))
    web.scale(2)
    web.wait_ready()
    snug.stop()
    assert cpus(web) == [1000] * 2
    return web, vpa


def test_a_boost_ends_though_the_vpa_went_while_snug_was_down(ns, snug):
    web, vpa = left_boosted(ns, snug)
    vpa.delete()

    snug.start(UPDATER, "--canary-wait=1s")

    eventually(lambda: [(each.cpu, each.cpu_limit) for each in web.sizes()] == [(100, 200)] * 2)
    eventually(lambda: not any("vpaCpuStartupBoost/app" in pod.annotations for pod in web.pods()))
    assert not web.history.harm()
    assert not [each for each in snug.requests("patch") if each.resource.startswith("vertical") and not each.dry_run]


@pytest.mark.private_cluster()
def test_pods_in_an_ignored_namespace_are_not_taken_to_have_lost_their_vpa(ns, snug, new_installation):
    web, _ = left_boosted(ns, snug)

    other = Snug(new_installation(scope=None)).start(UPDATER, f"--ignored-vpa-object-namespaces={ns.name}")

    eventually(lambda: other.metric("vpa_updater_execution_latency_seconds_count", step="total") >= 2)
    consistently(lambda: untouched(web))
