"""A DaemonSet's pods share one size, except on the nodes where they need much more."""

from support.handles import Size
from support.history import A_WEEK, give_history
from support.manifests import container
from support.quantity import Gi, Mi
from support.reader import Reader
from support.updating import QUICK_ROUNDS
from support.waiting import consistently, eventually
from support.webhook import admitting


def on(workload, node):
    return next((pod for pod in workload.pods() if pod["spec"].get("nodeName") == node and pod.ready), None)


def test_the_replacement_of_a_heavy_pod_starts_at_its_nodes_size_even_after_a_restart_of_snug(ns, snug, tmp_path):
    nodes = [ns.node().name for _ in range(20)]
    for node in nodes:
        ns.behave(node, memory="150Mi", pod_cgroup_fault=False)
    give_history(ns, "agent", A_WEEK, "10m", "150Mi")
    agent = ns.workload("agent", container(cpu="100m", memory="512Mi/1000Mi"), kind="DaemonSet")
    eventually(lambda: len(agent.wait_ready()) == len(nodes))
    ns.vpa(agent)
    admitting(snug.start(*QUICK_ROUNDS))

    def ordinary_pods_are_small():
        sizes = [pod.size() for pod in agent.pods() if pod["spec"].get("nodeName") in nodes[2:]]
        return len(sizes) == 18 and all(150 * Mi <= each.memory <= 250 * Mi for each in sizes)

    eventually(ordinary_pods_are_small)
    for node in nodes[:2]:
        ns.behave(node, memory="1Gi")
    eventually(lambda: all((pod := on(agent, node)) and pod.size().memory_limit >= 1200 * Mi for node in nodes[:2]))

    snug.stop()
    admitting(snug.restart())
    old = eventually(lambda: on(agent, nodes[0]))
    ns.api.delete(old.path)

    new = eventually(lambda: (pod := on(agent, nodes[0])) and pod.uid != old.uid and pod)
    born = next(each for each in agent.history.entries("created") if each.pod == new.name).resources["app"]
    assert Gi < Size.of(born).memory <= Size.of(born).memory_limit < 1400 * Mi, born
    consistently(lambda: on(agent, nodes[0]).restarts() == 0 and on(agent, nodes[0]).size().memory > Gi, seconds=4)
    assert ordinary_pods_are_small()
    assert {on(agent, node).size().memory_limit for node in nodes[2:]} == {1000 * Mi}

    reader = Reader(ns, tmp_path)
    [explained] = reader.json("explain", "agent")["items"]
    [reported] = reader.json("report")["items"]
    own = explained["containers"][0]["heavyNodes"]
    assert [each["node"] for each in own] == [each["node"] for each in reported["heavyNodes"]] == sorted(nodes[:2])
    assert all(each["target"]["memoryBytes"] > Gi for each in own)
    assert all(each["forecast"]["requests"]["memoryBytes"] > Gi for each in reported["heavyNodes"])
    assert explained["containers"][0]["memoryBytes"]["request"] <= 250 * Mi
    assert reported["containers"][0]["requests"]["memoryBytes"] <= 250 * Mi
    for output in (reader.run("explain", "agent"), reader.run("report"), reader.run("report", "-o=html")):
        assert nodes[0] in output.stdout and "heavy node" in output.stdout.lower()
