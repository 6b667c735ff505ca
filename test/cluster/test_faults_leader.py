"""The leader dies or freezes, or does not learn what became of a write."""

import queue
import signal
import threading

import pytest

from support.api import path_of
from support.drill import step_of
from support.faulty_proxy import Answer
from support.snug import Snug
from support.waiting import eventually

RESTART = ["open the record", "dry run", "note as sent", "reserve", "resize", "note the outcome", "release"]
RESTART += ["close the record"]
EVICTION = ["open the record", "evict", "close the record"]
STEPS = {"InPlaceOrRecreate": RESTART, "Recreate": EVICTION}
ELECTION = ["--leader-elect", "--leader-elect-lease-duration=4s", "--leader-elect-renew-deadline=3s"]
ELECTION += ["--leader-elect-retry-period=300ms"]


def strike_each_once(drill, steps, fault):
    """Lets each step take effect, in this order, and then gives `fault()` for an answer. Returns those still ahead."""
    ahead = list(steps)

    def intercept(call):
        if not ahead or step_of(call) != ahead[0]:
            return None
        answer = call.forward()
        if answer.code >= 300:
            return answer
        ahead.pop(0)
        return fault()

    drill.proxy.intercept = intercept
    return ahead


@pytest.mark.parametrize("mode", STEPS)
def test_a_kill_of_the_leader_after_every_step_of_a_disruption(new_drill, snug, mode):
    drill = new_drill(replicas=3, mode=mode)
    drill.start(*ELECTION)
    kills = queue.Queue()
    ahead = strike_each_once(drill, STEPS[mode], lambda: kills.put(snug.kill()) or "lost")

    drill.grow()
    for _ in STEPS[mode]:
        kills.get(timeout=90)
        snug.start(*drill.flags, *ELECTION, wait=False)

    assert not ahead
    eventually(lambda: drill.is_fresh() and snug.metric("snug_leader") == 1)
    leases = snug.installation.cluster.api.items(path_of("Lease", namespace=snug.installation.name))
    assert max(each["spec"].get("leaseTransitions", 0) for each in leases) >= len(STEPS[mode])
    drill.finish()


@pytest.mark.parametrize("answer", ["lost", Answer(200), Answer(504)], ids=["lost", "empty", "timed-out"])
def test_a_reply_that_hides_the_effect_of_every_step_of_a_restart(new_drill, answer):
    drill = new_drill(replicas=3)
    drill.start()
    ahead = strike_each_once(drill, RESTART, lambda: answer)

    drill.grow()

    eventually(lambda: not ahead, timeout=120)
    drill.finish()
    resizes = [call for call in drill.proxy.calls if step_of(call) == "resize"]
    assert resizes and not any('"resourceVersion":""' in call.body for call in resizes)


def test_a_lost_reply_to_an_eviction(new_drill):
    drill = new_drill(mode="Recreate")
    drill.start()
    ahead = strike_each_once(drill, ["evict"], lambda: "lost")

    drill.grow()

    eventually(lambda: not ahead, timeout=120)
    drill.finish()


def test_a_kill_before_and_after_each_kind_of_checkpoint_write(ns, new_drill, snug):
    drill = new_drill()
    ns.vpa(ns.workload("young", replicas=1), mode="Off")
    ahead = [("POST", "before"), ("POST", "after"), ("PATCH", "before"), ("PATCH", "after")]
    kills = queue.Queue()

    def intercept(call):
        if not ahead or "checkpoints" not in call.path or call.method != ahead[0][0] or "web-app" in call.path:
            return None
        if ahead.pop(0)[1] == "after":
            call.forward()
        kills.put(snug.kill())
        return "lost"

    def young():
        found = ns.items("VerticalPodAutoscalerCheckpoint", fieldSelector="metadata.name=young-app")
        return (found[0]["status"]["totalSamplesCount"], found[0]["status"]["firstSampleStart"]) if found else None

    drill.proxy.intercept = intercept
    stored = []
    for _ in list(ahead):
        snug.start(*drill.flags, wait=False)
        kills.get(timeout=60)
        stored.append(young())

    nothing, created, unchanged, patched = stored
    assert nothing is None and created == unchanged
    assert patched[0] > created[0] and patched[1] == created[1]
    drill.start()
    drill.grow()
    drill.finish()


def test_a_leader_frozen_between_reserving_and_resizing_does_nothing_when_it_wakes(cluster, new_drill, snug):
    drill = new_drill()
    drill.start(*ELECTION)
    frozen = threading.Event()

    def intercept(call):
        if step_of(call) != "reserve" or frozen.is_set():
            return None
        answer = call.forward()
        if answer.code == 200:
            snug.signal(signal.SIGSTOP)
            frozen.set()
        return answer

    drill.proxy.intercept = intercept
    drill.grow()
    assert frozen.wait(60)
    second = Snug(snug.installation).start(*drill.flags, *ELECTION)
    eventually(lambda: second.metric("snug_leader") == 1)
    drill.proxy.calls.clear()

    snug.signal(signal.SIGCONT)

    eventually(lambda: snug.logs(msg="no longer the leader") and drill.has_grown())
    assert [call for call in drill.proxy.calls if call.method != "GET" and "/leases" not in call.path] == []
    snug.stop()
    drill.finish(second)
