"""snug is killed at random writes while it enrols workloads, resizes them under `lean`, and restores them."""

import queue
import random

import pytest

from support.api import path_of
from support.faulty_proxy import proxy_for
from support.handles import size
from support.history import A_WEEK, give_history
from support.manifests import container
from support.policies import enrolled_name, modes, sizing_policy
from support.quantity import Mi
from support.updating import QUICK_DECREASES, SHORT_CANARY
from support.waiting import eventually

ROOMY = dict(cpu="1/2", memory="2Gi/4Gi")
KILLS_IN_EACH_PHASE = 4
# The PDB alone is to limit disruptions.
FLAGS = ["--roles=recommender,updater", "--leader-elect=false", "--eviction-tolerance=1", SHORT_CANARY]
FLAGS += ["--max-disruptions-per-minute=600", *QUICK_DECREASES]


class Killer:
    def __init__(self, snug, proxy, seed):
        self.snug, self.dice, self.kills, self.left = snug, random.Random(seed), queue.Queue(), 0
        proxy.intercept = self.intercept

    def intercept(self, call):
        if call.method == "GET" or "/leases" in call.path or not self.left or self.dice.random() > 0.4:
            return None
        self.left -= 1
        process = self.snug.process
        if self.dice.random() < 0.5:
            call.forward()
        if process:
            process.kill()
        self.kills.put(process)
        return "lost"

    def until(self, is_done):
        """Starts snug again after each kill. At least one comes before the work is done."""
        self.left, restarts = KILLS_IN_EACH_PHASE, 0

        def step():
            nonlocal restarts
            while not self.kills.empty():
                if self.kills.get() is self.snug.process:
                    self.snug.kill()
                    self.snug.start(*FLAGS, wait=False)
                    restarts += 1
            return is_done()

        eventually(step, timeout=180)
        self.left = 0
        eventually(step)
        assert restarts > 0


@pytest.mark.parametrize("seed", [1, 2])
def test_no_history_is_lost_and_no_budget_exceeded(ns, snug, seed):
    use = dict(cpu="100m", memory="200Mi")
    free = ns.workload("free", container(**ROOMY), replicas=4, behaviour=use)
    restarting = ns.workload("restarting", container(**ROOMY, restarts_on=["memory"]), replicas=3, behaviour=use)
    workloads = [free, restarting]
    for each in workloads:
        ns.pdb(each, maxUnavailable=1)
    pasts = {each.name: give_history(ns, enrolled_name(each), A_WEEK, **use).get()["status"] for each in workloads}

    def all_pods(holds):
        return all(pod.ready and holds(each, pod.size()) for each in workloads for pod in each.pods())

    with proxy_for(snug) as proxy:
        snug.start(*FLAGS)
        killer = Killer(snug, proxy, seed)

        policy = sizing_policy(ns, algorithm="lean", createVPAs={"updateMode": "Off"})
        killer.until(lambda: len([each for each in ns.items("VerticalPodAutoscaler") if "status" in each]) == 2)

        policy.patch({"spec": {"createVPAs": {"updateMode": "InPlace"}}})
        killer.until(lambda: all_pods(lambda each, has: has.memory < (250 if each is free else 300) * Mi))

        own = [ns.vpa(each, "InPlace", annotations={"snug.vpa/restore": "true"}) for each in workloads]
        killer.until(lambda: set(modes(ns)) == {each.name for each in own} and all_pods(lambda _, has: has.cpu == 1000))
        eventually(lambda: set(free.sizes()) == {size(**ROOMY)})
        snug.kill()

    assert not free.history.harm() and restarting.history.most_down() == 1
    assert sorted(each.pod for each in restarting.history.harm()) == sorted(pod.name for pod in restarting.pods())
    for name, past in pasts.items():
        kept = ns.api.get(path_of("VerticalPodAutoscalerCheckpoint", f"{name}-app", ns.name))["status"]
        assert kept["firstSampleStart"] == past["firstSampleStart"]
        assert past["totalSamplesCount"] <= kept["totalSamplesCount"] < 2 * past["totalSamplesCount"]
