"""`lean` beside the real HPA controller."""

import time

import pytest

from support.control_plane import CONTROLLERS
from support.history import A_WEEK, give_history, moved_in_time
from support.manifests import container
from support.updating import QUICK_ROUNDS, cpus, held
from support.waiting import eventually
from support.webhook import admitting

QUICK_HPA = (
    f"--controllers={CONTROLLERS},horizontalpodautoscaling",
    "--horizontal-pod-autoscaler-sync-period=1s",
    "--horizontal-pod-autoscaler-downscale-stabilization=3s",
    "--horizontal-pod-autoscaler-cpu-initialization-period=0s",
    "--horizontal-pod-autoscaler-initial-readiness-delay=0s",
)
#: 1.15 times 400m, over 2 replicas times 70%, and the 1% by which the published total lies above the true one.
LOWERED = 332


class Service:
    """A workload whose replicas share one load, and used at most 400m together last week."""

    def __init__(self, ns, name, max_replicas):
        give_history(ns, name, A_WEEK, "100m", "200Mi", total_cpu="400m")
        self.workload = ns.workload(name, container(cpu="1/2", memory="256Mi/1Gi"), behaviour={"cpu": "50m"})
        self.hpa = ns.hpa(self.workload, "cpu", minReplicas=2, maxReplicas=max_replicas)
        self.vpa = ns.vpa(self.workload, annotations={"snug.vpa/algorithm": "lean"})

    def serve(self, millicores):
        """Spreads that load over the replicas, and gives their number."""
        replicas = self.workload.replicas()
        self.workload.behave(cpu=f"{millicores // replicas}m")
        return replicas

    def serve_for(self, millicores, seconds=5):
        """Gives each number of replicas and each request that was seen meanwhile."""
        replicas, requests = set(), set()
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            replicas.add(self.serve(millicores))
            requests.update(cpus(self.workload))
            time.sleep(0.25)
        return replicas, requests

    def utilisation(self):
        return self.hpa.get()["status"]["currentMetrics"][0]["resource"]["current"]["averageUtilization"]


@pytest.mark.private_cluster(controller_manager_flags=QUICK_HPA)
def test_a_week_like_the_last_adds_no_replica_and_a_heavier_one_sets_off_no_oscillation(ns, snug):
    ns.simulate(speed=15)
    web, narrow = Service(ns, "web", max_replicas=10), Service(ns, "narrow", max_replicas=3)
    admitting(snug.start(*QUICK_ROUNDS))
    eventually(lambda: cpus(web.workload) == cpus(narrow.workload) == [LOWERED] * 2)

    # Last week's highest load.
    eventually(lambda: web.serve(400) == 2 and web.utilisation() == 60)
    assert web.serve_for(400) == ({2}, {LOWERED})

    # Twice that: the HPA works alone, and its new pods join the others.
    narrow.serve(800)
    eventually(lambda: web.serve(800) == 4 and web.utilisation() == 60)
    assert web.serve_for(800) == ({4}, {LOWERED})
    eventually(lambda: narrow.serve(800) == 2 and cpus(narrow.workload) == [1000] * 2)
    held(narrow.vpa, "HPAConflict", saying="maxReplicas")

    # Back at rest on the same day, nothing changes.
    eventually(lambda: web.serve(100) == 2 and len(web.workload.pods()) == 2)
    assert web.serve_for(100, seconds=3) == ({2}, {LOWERED})

    # A day later one raise makes room for the new peak. The HPA that reached its maximum keeps the template's.
    snug.stop()
    for each in (web, narrow):
        record = each.vpa.get()["metadata"]["annotations"]["snug.vpa/state"]
        each.vpa.annotate({"snug.vpa/state": moved_in_time(record, -25 * 3600)})
    snug.restart()
    eventually(lambda: min(cpus(web.workload)) >= 2 * LOWERED)
    raised = set(cpus(web.workload))
    assert web.serve_for(800) == ({2}, raised)
    assert web.utilisation() <= 60 and cpus(narrow.workload) == [1000] * 2
    assert not web.workload.history.harm() and not web.workload.history.evictions()
