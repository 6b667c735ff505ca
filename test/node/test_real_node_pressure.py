"""The node runs out of memory. This runs last, since a kubelet goes on reporting that for five minutes."""

import time

from node.real_node import PATIENCE
from node.workloads import STEP_MEBIBYTES, growing, holding
from support.api import path_of
from support.handles import Pod
from support.history import A_WEEK, give_history
from support.quantity import Mi, byte_count
from support.waiting import eventually

#: Seconds. The kubelet compares the node's memory with its threshold every ten.
KUBELET_LOOKS_WITHIN = 12


def soon(check):
    return eventually(check, PATIENCE, 2)


def unrequested_memory(api):
    [node] = api.items(path_of("Node"))
    pods = [Pod(each) for each in api.items(path_of("Pod")) if each["status"]["phase"] in ("Pending", "Running")]
    return byte_count(node["status"]["allocatable"]["memory"]) - sum(pod.size().memory or 0 for pod in pods)


def test_an_eviction_for_memory_pressure_brings_the_templates_request_back(node, snug, ns):
    signals = f"/tmp/{ns.name}"
    mounts = [{"name": "signals", "mountPath": "/signals"}]
    pod_spec = {"volumes": [{"name": "signals", "hostPath": {"path": signals, "type": "DirectoryOrCreate"}}]}
    app = holding(200, first="until [ -e /signals/spike ]; do sleep 2; done", memory="384Mi/512Mi", volumeMounts=mounts)
    web = ns.workload("web", app, replicas=1, pod_spec=pod_spec, wait=False)
    soon(lambda: [pod.ready for pod in web.pods()] == [True])
    give_history(ns, "web", A_WEEK, cpu="20m", memory="20Mi")
    vpa = ns.vpa(web, mode="InPlace")
    soon(lambda: web.sizes()[0].memory == 32 * Mi)
    [victim] = web.pods()

    # A neighbour takes the room that was freed, so the request cannot rise when the spike comes.
    room = (unrequested_memory(ns.api) // Mi - 1) * Mi
    filler = growing("/signals/step", memory=str(room), volumeMounts=mounts)
    neighbour = ns.workload("neighbour", filler, replicas=1, pod_spec=pod_spec, wait=False)
    soon(lambda: [pod.ready for pod in neighbour.pods()] == [True])
    [hog] = neighbour.pods()
    node.guest.run(f"touch {signals}/spike")
    soon(lambda: node.container_cgroup(victim).memory_used >= 200 * Mi)
    node.guest.run(f"rm {signals}/spike")

    # The neighbour stays within its request, and grows so slowly that the kubelet acts before the kernel must.
    for step in range(1, room // Mi // STEP_MEBIBYTES + 1):
        node.guest.run(f"touch {signals}/step{step}")
        soon(lambda: node.container_cgroup(hog).memory_used >= step * STEP_MEBIBYTES * Mi)
        time.sleep(KUBELET_LOOKS_WITHIN if step * STEP_MEBIBYTES * Mi > room / 3 else 0)
        if ns.events("Evicted"):
            break
    neighbour.delete()

    [eviction] = ns.events("Evicted")
    assert eviction["involvedObject"]["uid"] == victim.uid and "low on resource: memory" in eviction["message"]
    soon(lambda: "evicted for memory pressure" in vpa.condition("UpdateTroubleBelowTemplate").get("message", ""))
    soon(lambda: [pod.size().memory for pod in web.pods() if pod.ready and pod.uid != victim.uid] == [384 * Mi])
    assert web.next_pod().spec_size().memory == 384 * Mi
