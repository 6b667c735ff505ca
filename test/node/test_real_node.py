"""snug as a pod on a real kubelet. What counts is what the node's kernel says, not the pod's status."""

import base64

from node.real_node import PATIENCE
from node.workloads import holding
from support.api import path_of
from support.handles import Handle, size
from support.history import A_WEEK, give_history
from support.quantity import Mi
from support.waiting import consistently, eventually

#: The test writes such a VPA's target itself. It is never young, and limits keep their ratio to it.
SCRIPTED = {"recommenders": [{"name": "test"}]}
#: Seconds between two looks. Each takes CPU from the guest.
PAUSE = 2


def soon(check):
    return eventually(check, PATIENCE, PAUSE)


def start(ns, container, replicas=1, **pod_spec):
    workload = ns.workload("web", container, replicas=replicas, pod_spec=pod_spec, wait=False)
    soon(lambda: [pod.ready for pod in workload.pods()] == [True] * replicas)
    return workload


def cgroups(node, workload):
    """Of its only pod, and of that pod's container."""
    [pod] = workload.pods()
    return node.pod_cgroup(pod), node.container_cgroup(pod)


def limits(node, workload):
    return [(each.cpu_limit, each.memory_limit) for each in cgroups(node, workload)]


def uses(node, workload, mebibytes):
    return cgroups(node, workload)[1].memory_used >= mebibytes * Mi


def replica_set(ns):
    [found] = ns.items("ReplicaSet")
    return Handle(ns.api, {"apiVersion": "apps/v1", "kind": "ReplicaSet", **found})


def test_snug_runs_unprivileged_with_certificates_of_its_own(node, snug):
    for pod in snug.pods():
        [process] = node.container_cgroup(pod).processes
        status = dict(line.split(":", 1) for line in node.guest.run(f"cat /proc/{process}/status").splitlines())
        assert status["Uid"].split() == ["65534"] * 4 and int(status["CapBnd"], 16) == 0

    def trusted():
        [webhook] = node.cluster.api.get(path_of("MutatingWebhookConfiguration", "snug-webhook-config"))["webhooks"]
        return base64.b64decode(webhook["clientConfig"].get("caBundle", ""))

    own = base64.b64decode(node.cluster.api.get(path_of("Secret", "snug-tls", "snug"))["data"]["ca.crt"])
    assert soon(trusted) == own != node.cluster.authority.certificate.read_bytes()


def test_real_usage_sizes_a_running_pod_and_the_next_one_at_admission(node, snug, ns):
    web = start(ns, holding(300, cpu="10m", memory="200Mi/340Mi"))
    soon(lambda: uses(node, web, 300))
    processes = cgroups(node, web)[1].processes

    vpa = ns.vpa(web, policies=[{"maxAllowed": {"cpu": "200m", "memory": "600Mi"}}])

    soon(lambda: vpa.target().memory > 300 * Mi)
    # A fifth above the peak or at the target, and without a kill at most half above the template's.
    soon(lambda: all(360 * Mi <= each.memory_limit <= 510 * Mi for each in cgroups(node, web)))
    soon(lambda: web.sizes()[0].memory > 300 * Mi)
    assert cgroups(node, web)[1].processes == processes
    admitted = ns.pod("next", holding(300, cpu="10m", memory="200Mi/340Mi"), owner=replica_set(ns), dry_run=True)
    assert admitted.spec_size().memory > 300 * Mi


def test_a_week_of_history_lowers_the_requests_and_a_spike_far_above_them_kills_nothing(node, snug, ns):
    signals = f"/tmp/{ns.name}"
    web = start(
        ns,
        holding(
            600,
            first="until [ -e /signals/spike ]; do sleep 2; done",
            cpu="300m/1",
            memory="640Mi/800Mi",
            volumeMounts=[{"name": "signals", "mountPath": "/signals"}],
        ),
        volumes=[{"name": "signals", "hostPath": {"path": signals, "type": "DirectoryOrCreate"}}],
    )
    before = soon(lambda: cgroups(node, web))[1]
    give_history(ns, "web", A_WEEK, cpu="20m", memory="20Mi")

    ns.vpa(web)

    soon(lambda: web.sizes()[0].memory <= 250 * Mi and cgroups(node, web)[1].cpu_weight < before.cpu_weight)
    assert limits(node, web) == [(1000, 800 * Mi)] * 2

    node.guest.run(f"touch {signals}/spike")

    soon(lambda: uses(node, web, 600))
    consistently(lambda: uses(node, web, 600), 20, PAUSE)
    assert [(each.oom_kills, each.memory_limit >= 800 * Mi) for each in cgroups(node, web)] == [(0, True)] * 2
    assert web.pods()[0].restarts() == 0


def test_a_pod_grows_and_shrinks_without_a_restart(node, snug, ns):
    web = start(ns, holding(20, cpu="100m/800m", memory="64Mi/128Mi"))
    soon(lambda: uses(node, web, 20))
    before = cgroups(node, web)[1]
    vpa = ns.vpa(web, mode="InPlace", spec=SCRIPTED)

    vpa.recommend(cpu="200m", memory="128Mi")
    soon(lambda: limits(node, web) == [(1600, 256 * Mi)] * 2)
    assert cgroups(node, web)[1].cpu_weight > before.cpu_weight

    vpa.recommend(cpu="50m", memory="32Mi")
    soon(lambda: limits(node, web) == [(400, 64 * Mi)] * 2)
    after = cgroups(node, web)[1]
    assert after.cpu_weight < before.cpu_weight and after.processes == before.processes
    soon(lambda: web.sizes() == [size("50m/400m", "32Mi/64Mi")])


def test_a_limit_is_held_above_live_usage(node, snug, ns):
    web = start(ns, holding(100, memory="256Mi/256Mi"))
    soon(lambda: uses(node, web, 100))
    processes = cgroups(node, web)[1].processes

    ns.vpa(web, mode="InPlace", spec=SCRIPTED).recommend(cpu="100m", memory="64Mi")

    soon(lambda: all(each.memory_limit < 256 * Mi for each in cgroups(node, web)))
    consistently(lambda: all(each.memory_limit * 0.85 >= 100 * Mi for each in cgroups(node, web)), 30, PAUSE)
    pod_level, container = cgroups(node, web)
    assert container.processes == processes and pod_level.oom_kills == 0
    assert not web.pods()[0].condition("PodResizeInProgress")


def test_a_restarting_resize_takes_down_only_what_the_pdb_allows(node, snug, ns):
    # The containers keep the record themselves: a pod stays Ready while a resize restarts it.
    diary = f"/tmp/{ns.name}"
    web = start(
        ns,
        holding(
            8,
            first="echo up >>/diary",
            on_stop="echo down >>/diary; sleep 5",
            memory="64Mi/64Mi",
            restarts_on=["memory"],
            volumeMounts=[{"name": "diary", "mountPath": "/diary"}],
        ),
        replicas=2,
        volumes=[{"name": "diary", "hostPath": {"path": diary, "type": "FileOrCreate"}}],
    )

    def entries():
        return node.guest.run(f"cat {diary}").split()

    names = {pod.name for pod in web.pods()}
    pdb = ns.pdb(web, maxUnavailable=0)
    vpa = ns.vpa(web, mode="InPlace", spec=SCRIPTED)
    vpa.recommend(cpu="100m", memory="128Mi")
    soon(lambda: "PDBExhausted" in vpa.reasons())
    assert entries() == ["up", "up"]

    pdb.patch({"spec": {"maxUnavailable": 1}})
    soon(lambda: "down" in entries())
    assert [ns.evict(pod, dry_run=True) for pod in web.pods()] == [429, 429]

    soon(lambda: [node.container_cgroup(pod).memory_limit for pod in web.pods()] == [128 * Mi] * 2)
    soon(lambda: pdb.get()["status"]["disruptionsAllowed"] == 1)
    assert entries() == ["up", "up", "down", "up", "down", "up"]
    assert {pod.name: node.pod_cgroup(pod).memory_limit for pod in web.pods()} == dict.fromkeys(names, 128 * Mi)


def test_a_container_in_an_oom_crash_loop_ends_up_running(node, snug, ns):
    web = ns.workload("web", holding(90, after=20, memory="48Mi/48Mi"), replicas=1, wait=False)

    def backing_off():
        return [pod for pod in web.pods() if pod.restarts() >= 2 and "running" not in pod.container_status()["state"]]

    [first] = eventually(backing_off, PATIENCE)

    ns.vpa(web, mode="InPlace", spec=SCRIPTED)

    eventually(lambda: web.sizes()[0].memory_limit > 90 * Mi, PATIENCE)
    assert node.pod_cgroup(first).memory_limit == 48 * Mi, "the kubelet's fault did not show, so this proves nothing"
    soon(lambda: uses(node, web, 90))
    processes = cgroups(node, web)[1].processes
    consistently(lambda: cgroups(node, web)[1].processes == processes, 15, PAUSE)
    assert all(each.memory_limit > 90 * Mi for each in cgroups(node, web))
    assert web.pods()[0].uid == first.uid
