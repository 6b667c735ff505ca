"""Memory requests below the target, under `adaptive` and `lean`."""

import json

from support.handles import size
from support.history import A_WEEK, give_history, with_history
from support.kubelet.clock import timestamp
from support.manifests import container
from support.quantity import Gi, Mi
from support.updating import QUICK_ROUNDS, all_are, memories
from support.waiting import eventually
from support.webhook import admitting

ROOMY = dict(cpu="1", memory="1Gi/2Gi")


def between(least, most):
    return lambda each: least * Mi <= each.memory <= most * Mi


def with_a_spike(ns, name, usual, spike):
    """A week of `usual` memory, but for one hour three days ago."""
    checkpoint = give_history(ns, name, A_WEEK, cpu="100m", memory=spike)
    stored = json.loads(checkpoint.get()["metadata"]["annotations"]["snug.vpa/history"])
    [high] = set(stored["memoryPeaks"])
    halvings = (spike // usual).bit_length() - 1
    stored["memoryPeaks"] = [high if hour == A_WEEK - 72 else high - 1024 * halvings for hour in range(A_WEEK)]
    stored["hourMemoryPeak"] = usual
    checkpoint.annotate({"snug.vpa/history": json.dumps(stored)})
    return ns.workload(name, container(**ROOMY), replicas=1, behaviour=dict(cpu="100m", memory=usual))


def test_by_default_the_request_covers_the_peak_and_the_limit_and_the_target_keep_their_margin(ns, snug):
    web = with_history(ns, "web", container(**ROOMY), cpu="2m", memory="100Mi", replicas=1)
    idle = with_history(ns, "idle", container(**ROOMY), cpu="2m", memory="10Mi", replicas=1)
    costly = with_history(ns, "costly", container(**ROOMY, restarts_on=["memory"]), memory="100Mi", replicas=0, wait=False)
    vpas = [ns.vpa(each) for each in (web, idle, costly)]
    costly.scale(1)
    costly.wait_ready()

    admitting(snug.start(*QUICK_ROUNDS))

    eventually(lambda: all_are(idle, lambda each: each == size("10m", "32Mi/2Gi")))
    eventually(lambda: all_are(web, between(100, 118)))
    assert vpas[0].target().memory == 250 * Mi and web.sizes()[0].memory_limit == 2 * Gi
    # A new pod has room for its start.
    assert between(115, 118)(web.next_pod().spec_size())
    assert costly.next_pod().spec_size().memory == 250 * Mi

    web.behave(memory="180Mi")

    eventually(lambda: all_are(web, between(180, 212)))
    assert not ns.history().harm() and not ns.history().restarts()

    for vpa in vpas:
        vpa.delete()

    eventually(lambda: memories(web) == memories(idle) == [250 * Mi])


def test_upstreams_minimum_binds_the_request_once_it_is_given(ns, snug):
    web = with_history(ns, "web", container(**ROOMY), cpu="2m", memory="10Mi", replicas=1)
    ns.vpa(web)

    snug.start("--pod-recommendation-min-memory-mb=250", "--pod-recommendation-min-cpu-millicores=25")

    eventually(lambda: web.sizes() == [size("25m", "250Mi/2Gi")])


def test_lean_leaves_a_rare_peak_out_but_for_what_fits_while_the_node_is_short_of_memory(ns, snug):
    node = ns.node(memory="2Gi")
    adaptive, lean = (with_a_spike(ns, name, usual=128 * Mi, spike=512 * Mi) for name in ("adaptive", "lean"))
    ns.vpa(adaptive)
    ns.vpa(lean, annotations={"snug.vpa/algorithm": "lean"})
    snug.start(*QUICK_ROUNDS)
    eventually(lambda: all_are(adaptive, between(512, 530)) and all_are(lean, between(128, 150)))
    room = 2 * Gi - memories(adaptive)[0] - 300 * Mi
    neighbour = ns.workload("neighbour", container(cpu="10m", memory=str(room)), replicas=1)

    def report_pressure(status):
        condition = {"type": "MemoryPressure", "status": status, "lastHeartbeatTime": timestamp(0)}
        ns.api.patch(f"{node.path}/status", {"status": {"conditions": [condition]}}, "strategic")

    report_pressure("True")
    eventually(lambda: memories(lean) == [300 * Mi])
    neighbour.delete()
    eventually(lambda: all_are(lean, between(512, 535)))

    report_pressure("False")
    eventually(lambda: all_are(lean, between(128, 150)))
    assert not ns.history().evictions() and not ns.history().restarts()
