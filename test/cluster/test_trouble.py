"""Trouble below the template's size goes straight back to it, and trouble after a resize stops the round."""

import pytest

from support.chart import of_kind, render
from support.handles import Size
from support.history import with_history
from support.manifests import container
from support.quantity import Gi, Mi
from support.reader import Reader
from support.snug import Snug
from support.updating import (
    OTHER_RECOMMENDER,
    QUICK_ROUNDS,
    UPDATER,
    all_are,
    cpus,
    held,
    limits,
    memory_in_use,
    untouched,
)
from support.waiting import consistently, eventually
from support.webhook import admitting

ROOMY = container(cpu="1/2", memory="2Gi/16Gi")
#: Long enough that a second change of the limit finds the container running.
SLOW_START = dict(allocates_after=4)


def shrunken(ns, snug, rule, app=ROOMY, **workload):
    """Three pods with lower requests than the template's, and unless under `Keep` a lower memory limit."""
    web = with_history(ns, "web", app, replicas=3, **workload)
    vpa = ns.vpa(web)
    admitting(snug.start(*QUICK_ROUNDS, f"--limits={rule}"))
    eventually(lambda: all_are(web, lambda size: size.cpu < 1000 and size.memory < 300 * Mi))
    eventually(lambda: rule == "Keep" or all_are(web, lambda size: size.memory_limit < 3 * Gi))
    web.history.clear()
    return web, vpa


def assert_returns(web, is_back, timeout=30):
    """For all pods, for good, and for the next one."""
    eventually(lambda: all_are(web, is_back), timeout)
    consistently(lambda: all_are(web, is_back))
    assert is_back(web.next_pod().size())


def has_limits_and_cpu_back(size):
    return (size.cpu, size.cpu_limit, size.memory_limit) == (1000, 2000, 16 * Gi)


@pytest.mark.parametrize("rule", ["Fit", "Proportional"])
def test_one_kill_at_a_lowered_limit_gives_every_pod_the_templates_in_one_step(ns, snug, rule):
    web, vpa = shrunken(ns, snug, rule, behaviour=dict(pod_cgroup_fault=False))

    web.oom_kill(web.pods()[0])

    assert_returns(web, lambda size: size.memory_limit >= 16 * Gi)
    for each in (Size.of(patch.resources["app"]) for patch in web.history.patches()):
        # The kill raises the target too, and `Proportional` keeps the template's ratio to that.
        assert each.memory_limit == max(16 * Gi, 8 * each.memory if rule == "Proportional" else 0)
    assert len(web.history.oom_kills()) == 1 and web.history.most_down() == 1
    if rule == "Fit":
        held(vpa, "TroubleBelowTemplate", saying="16Gi")

    snug.restart()
    assert_returns(web, lambda size: size.memory_limit >= 16 * Gi)


def test_when_the_load_kills_all_pods_at_a_lowered_limit_they_are_soon_back_though_the_first_raise_is_lost(ns, snug):
    web, _ = shrunken(ns, snug, "Fit", behaviour=SLOW_START)
    # A kill long after the decrease, in pods that never had the template's size.
    old = {pod.uid for pod in web.pods()}
    web.roll_out()
    eventually(lambda: len(web.history.entries("deleted")) == 3 and not old & {pod.uid for pod in web.wait_ready()})
    eventually(lambda: memory_in_use(ns) == [200 * Mi] * 3)

    web.behave(memory="12Gi")

    eventually(lambda: min(limits(web)) >= 16 * Gi, timeout=30)
    eventually(lambda: all_are(web, lambda size: size.memory >= 12 * Gi), timeout=30)
    # A pod is Ready before it takes its memory, so only its use shows that its raise has taken.
    eventually(lambda: memory_in_use(ns) == [12 * Gi] * 3)
    kills = len(web.history.oom_kills())
    consistently(lambda: 3 <= len(web.history.oom_kills()) == kills <= 2 * 3)


def test_an_eviction_for_memory_pressure_above_the_request_returns_the_templates_request(ns, snug):
    web, _ = shrunken(ns, snug, "Keep")
    # A pod is Ready before it takes its memory.
    eventually(lambda: memory_in_use(ns) == [200 * Mi] * 3)

    web.behave(pod=web.pods()[0], memory="400Mi", evicted_for_memory=True)

    eventually(lambda: web.history.entries("pressure-evicted"))
    assert_returns(web, lambda size: size.memory == 2 * Gi and size.cpu < 1000)
    assert [entry.kind for entry in web.history.harm()] == ["pressure-evicted"]


@pytest.mark.private_cluster()
def test_a_kill_by_the_node_returns_the_templates_request_and_leaves_the_limit(ns, new_installation):
    web, _ = shrunken(ns, Snug(new_installation(scope=None)), "Keep")

    web.oom_kill_by_node(web.pods()[0])

    assert_returns(web, lambda size: (size.memory, size.memory_limit) == (2 * Gi, 16 * Gi))


@pytest.mark.private_cluster()
def test_an_updater_that_runs_alone_with_its_own_rights_raises_no_limit_for_a_kill_by_the_node(ns, new_installation):
    values = {"splitRoles": True}
    installation = new_installation(scope=None, **values)
    deployments = of_kind(render(installation.name, installation.name, values), "Deployment")
    specs = [each["spec"]["template"]["spec"] for each in deployments]
    [account] = [spec["serviceAccountName"] for spec in specs if UPDATER in spec["containers"][0]["args"]]
    web = ns.workload("web", container(memory="256Mi/1Gi"))
    vpa = ns.vpa(web)
    vpa.recommend(cpu="100m", memory="256Mi")
    Snug(installation, account).start(UPDATER, f"--leader-elect-resource-name={account}")

    web.oom_kill_by_node(web.pods()[0])

    eventually(web.history.restarts)
    consistently(lambda: untouched(web))
    held(vpa, "NodeOutOfMemory")


@pytest.mark.private_cluster()
def test_a_kill_90_seconds_after_its_node_ran_out_is_the_nodes_for_every_role(ns, new_installation):
    web = ns.workload("web", container(memory="256Mi/1Gi"), replicas=1, behaviour=dict(memory="200Mi"))
    vpa = ns.vpa(web)
    admitting(Snug(new_installation(scope=None)).start())
    eventually(vpa.recommendation)

    web.oom_kill_by_node(web.pods()[0], seconds_apart=90)

    eventually(web.history.restarts)
    consistently(lambda: limits(web) == [Gi] and web.next_pod().size().memory_limit == Gi)
    held(vpa, "NodeOutOfMemory")


def test_a_crash_loop_returns_both_limits_and_the_cpu_request_and_leaves_the_memory_request(ns, snug):
    web, _ = shrunken(ns, snug, "Proportional")
    web.scale(4)
    web.wait_ready()

    web.behave(pod=web.pods()[-1], runs_for=0.5, exit_code=1)

    assert_returns(web, lambda size: has_limits_and_cpu_back(size) and size.memory < Gi, timeout=45)
    assert not web.history.evictions()


def test_an_end_by_a_signal_returns_both_limits_and_the_cpu_request_and_is_called_by_its_name(ns, snug, tmp_path):
    web, vpa = shrunken(ns, snug, "Proportional")
    sick = web.pods()[0]

    web.behave(pod=sick, runs_for=0, exit_code=143)
    eventually(lambda: web.history.entries("down"))
    web.behave(pod=sick, runs_for=None)

    assert_returns(web, has_limits_and_cpu_back)
    events = [each["message"] for each in ns.events("InPlaceResizedByVPA") if "Trouble" in each["message"]]
    logs = [each["evidence"] for each in snug.logs(msg="resized", reason="TroubleBelowTemplate")]
    explained = " ".join(Reader(ns, tmp_path).run("explain", "web").stdout.split())
    for text in held(vpa, "TroubleBelowTemplate"), events[0], logs[0], explained:
        assert "exited with code 143" in text and "kill" not in text.lower()


def test_an_exit_after_a_resize_is_reported_as_that_exit(ns, snug):
    web = ns.workload("web", container(probe=True), behaviour=dict(exits_after_resize=1, exit_code=143))
    vpa = ns.vpa(web, mode="InPlace", spec=OTHER_RECOMMENDER)
    vpa.recommend(cpu="300m", memory="128Mi")

    snug.start(UPDATER)

    held(vpa, "RestartsOnResize", saying="exited with code 143")


def test_a_slow_start_gets_more_cpu_on_the_kubelets_word_and_not_on_an_exit_code(ns, snug):
    app = container(cpu="50m/200m", livenessProbe={"tcpSocket": {"port": 8080}})
    slow, exiting = (ns.workload(name, app, replicas=1, behaviour={"cpu": "4m"}) for name in ("slow", "exiting"))
    vpas = [ns.vpa(each, mode="Off") for each in (slow, exiting)]
    snug.start("--roles=recommender")
    eventually(lambda: all(vpa.target().cpu < 50 for vpa in vpas))

    exiting.behave(runs_for=0, exit_code=137)
    slow.behave(startup_cpu="300m")
    slow.oom_kill()

    eventually(lambda: exiting.history.restarts() and vpas[0].target().cpu == 200)
    consistently(lambda: vpas[1].target().cpu < 50)


def test_a_new_pod_that_is_not_ready_after_five_minutes_returns_both_limits_and_the_cpu_request(ns, snug):
    web, _ = shrunken(ns, snug, "Proportional")
    for pod in web.pods():
        web.behave(pod=pod, ready=True, seems_older_by=0)
    web.behave(ready=False, seems_older_by=4 * 60)
    web.scale(4)
    eventually(lambda: [pod["status"]["phase"] for pod in web.pods()] == ["Running"] * 4)
    consistently(lambda: all_are(web, lambda size: size.memory_limit < 3 * Gi))

    web.behave(seems_older_by=5 * 60)

    assert_returns(web, has_limits_and_cpu_back)


def test_a_container_with_a_probe_starts_with_the_templates_cpu_request_and_gives_it_back_once_ready(ns, snug):
    web, _ = shrunken(ns, snug, "Keep", ROOMY | {"livenessProbe": {"tcpSocket": {"port": 8080}}})

    web.scale(4)

    [created] = eventually(lambda: web.history.entries("created"))
    assert Size.of(created.resources["app"]).cpu == 1000
    web.wait_ready()
    eventually(lambda: all_are(web, lambda size: size.cpu < 1000))
    assert not web.history.harm()


def test_a_restart_some_seconds_after_the_first_pods_resize_takes_down_only_that_pod(ns, snug):
    fragile = dict(exits_after_resize=6, exit_code=1)
    web = ns.workload("web", container(probe=True), replicas=6, behaviour=fragile)
    ns.pdb(web, maxUnavailable=1)
    vpa = ns.vpa(web, spec=OTHER_RECOMMENDER)
    vpa.recommend(cpu="300m", memory="128Mi")

    snug.start()

    eventually(web.history.restarts)
    assert cpus(web).count(300) <= 2
    held(vpa, "RestartsOnResize")
    consistently(lambda: web.history.most_down() == 1, seconds=20)
