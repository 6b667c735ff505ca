"""OOM kills, and memory that is about to run out."""

import pytest

from support.handles import size
from support.manifests import container
from support.quantity import Gi, Mi
from support.updating import UPDATER, all_are, held, limits, untouched
from support.waiting import consistently, eventually

DEFAULT_INTERVALS = ("--recommender-interval", "--updater-interval")


def limits_given(workload, pod):
    """In MiB."""
    patches = [each for each in workload.history.patches() if each.pod == pod.name]
    return [size(memory="/" + each.resources["app"]["limits"]["memory"]).memory_limit // Mi for each in patches]


def test_one_pod_in_an_oom_loop_is_raised_on_default_intervals_with_no_metrics_and_the_others_stay(ns, snug):
    ns.simulate(metrics="failing")
    web = ns.workload("web", container(memory="250Mi/250Mi"), replicas=3, behaviour=dict(pod_cgroup_fault=False))
    snug.start(UPDATER, without=DEFAULT_INTERVALS)
    ns.vpa(web)
    busy = web.pods()[0]
    web.behave(pod=busy, memory="600Mi")

    # Four raises, one for each kill, in less than one interval. Repairs in between add 1Mi each.
    eventually(lambda: len(snug.logs(reason="OOMKilled")) == 4, timeout=55)
    web.wait_ready()
    consistently(lambda: len(web.history.oom_kills()) == 4, seconds=4)
    assert sorted({round(limit, -1) for limit in limits_given(web, busy)}) == [350, 450, 550, 660]
    assert limits(web)[1:] == [250 * Mi] * 2


@pytest.mark.parametrize("mode", ["Recreate", "InPlace"])
def test_no_budget_pause_or_missing_recommendation_delays_a_raise(ns, snug, mode):
    restarting = container(memory="50Mi/50Mi", restarts_on=["memory"])
    web = ns.workload("web", restarting, replicas=3, behaviour=dict(pod_cgroup_fault=False))
    ns.pdb(web, maxUnavailable=0)
    web.behave(memory="100Mi", allocates_after=0.5)
    ns.vpa(web, mode, annotations={"snug.vpa/pause": "true"})
    snug.start(UPDATER)

    # A pod that is killed again before its raise arrives gets the repair of 1Mi too.
    eventually(lambda: all_are(web, lambda now: now.memory == now.memory_limit in (150 * Mi, 151 * Mi)))
    web.wait_ready()
    assert not web.history.entries("deleted")


def test_a_raise_counts_from_the_limit_and_happens_once_for_each_kill_even_across_a_restart(ns, snug):
    web = ns.workload("web", container(memory="256Mi/2Gi"), replicas=1, behaviour=dict(pod_cgroup_fault=False))
    ns.vpa(web).recommend(cpu="100m", memory="256Mi")
    snug.start(UPDATER, "--decrease-cooldown=0", "--leader-elect=false")
    web.oom_kill()

    eventually(lambda: limits(web) == [2458 * Mi])
    snug.kill()
    snug.restart()
    consistently(lambda: len(web.history.patches()) == 1, seconds=4)


def test_a_raise_that_the_node_reports_and_does_not_apply_is_repaired_while_the_container_runs(ns, snug):
    web = ns.workload("web", container(memory="48Mi/48Mi"), replicas=1)
    ns.vpa(web, "InPlace")
    snug.start(UPDATER)
    ns.simulate(speed=1)  # So that the container is still down when each raise arrives.
    web.behave(memory="90Mi", allocates_after=8)

    eventually(lambda: snug.logs(reason="RaiseIneffective"), timeout=120)
    web.wait_ready()
    kills = len(web.history.oom_kills())
    consistently(lambda: len(web.history.oom_kills()) == kills <= 2, seconds=10)


def test_a_raise_that_the_runtime_fails_for_a_while_is_neither_taken_back_nor_a_reason_to_evict(ns, snug):
    web = ns.workload("web", container(memory="48Mi/48Mi"), behaviour=dict(resize="failing"))
    sick = web.pods()[0]
    web.oom_kill(sick)
    eventually(lambda: web.pods()[0].restarts() == 1)
    ns.vpa(web)
    snug.start(UPDATER)

    eventually(lambda: web.pods()[0].condition("PodResizeInProgress").get("reason") == "Error")
    consistently(lambda: len(web.history.patches()) == 1 and not web.history.evictions())
    web.behave(resize="works")
    eventually(lambda: limits(web) == [148 * Mi, 48 * Mi])


def test_a_pod_that_no_raise_helps_is_recreated(ns, snug):
    web = ns.workload("web", container(memory="48Mi/48Mi"))
    sick = web.pods()[0]
    ns.vpa(web)
    snug.start()
    # It dies too soon after each start for a change of the limit to find it running.
    web.behave(pod=sick, memory="90Mi", allocates_after=0)

    [eviction] = eventually(web.history.evictions)
    assert eviction.pod == sick.name
    web.wait_ready()
    assert web.history.entries("created")[-1].resources["app"]["limits"]["memory"] != "48Mi"


def test_kills_raise_only_as_far_as_the_policy_or_one_day_allows(ns, snug):
    ns.simulate(speed=20)
    hungry = dict(memory="50Gi", allocates_after=1, pod_cgroup_fault=False)
    leaking, capped, fixed, off = (
        ns.workload(name, container(memory="1Gi/1Gi"), replicas=1, behaviour=hungry, wait=False)
        for name in ("leaking", "capped", "fixed", "off")
    )
    vpas = [
        ns.vpa(leaking, policies=[{"oomBumpUpRatio": "2.5"}]),
        ns.vpa(capped, policies=[{"maxAllowed": {"memory": "1100Mi"}}]),
        ns.vpa(fixed, policies=[{"controlledValues": "RequestsOnly"}]),
        ns.vpa(off, "Initial"),
    ]
    snug.start(UPDATER)

    for vpa, reason in zip(vpas, ["LeakSuspected", "MaxAllowed", "RequestsOnly"]):
        held(vpa, reason)
    # A raise that came while the container was down is repaired by 1Mi more, which the day's cap lets through.
    at_the_cap = ([4 * Gi], [4 * Gi + Mi])
    eventually(lambda: limits(leaking) in at_the_cap and limits(capped) == [1100 * Mi])
    consistently(lambda: limits(leaking) in at_the_cap and limits(capped) == [1100 * Mi])
    assert untouched(fixed) and untouched(off)


def test_usage_that_nears_the_limit_raises_it_before_a_kill_and_page_cache_only_by_half(ns, snug):
    ns.simulate(speed=15)
    web = ns.workload("web", container(memory="1000Mi/1000Mi"), replicas=1, behaviour=dict(memory="500Mi"))
    ns.vpa(web)
    snug.start(UPDATER)
    consistently(lambda: untouched(web), seconds=4)
    web.behave(page_cache="100Gi")

    eventually(lambda: limits(web) == [1500 * Mi])
    consistently(lambda: limits_given(web, web.pods()[0]) == [1200, 1440, 1500], seconds=4)
    assert not web.history.oom_kills()
