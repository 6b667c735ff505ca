"""The stand-in kubelet does what a real 1.34 kubelet was seen to do. The other tests rest on this."""

import pytest

from support.api import ApiError
from support.handles import size
from support.kubelet.clock import Clock
from support.kubelet.container import Container
from support.manifests import container
from support.quantity import Gi, Mi, amount
from support.waiting import consistently, eventually


def only_pod(workload):
    [pod] = workload.pods()
    return pod


def resize_condition(workload, kind, reason):
    def found():
        condition = only_pod(workload).condition(kind)
        return condition if condition.get("reason") == reason else None

    return eventually(found)


def usage(ns):
    items = ns.api.items(f"/apis/metrics.k8s.io/v1beta1/namespaces/{ns.name}/pods")
    return [{name: amount(name, used) for name, used in item["containers"][0]["usage"].items()} for item in items]


def test_a_free_resize_applies_without_a_restart(ns):
    web = ns.workload("web", container(cpu="100m", memory="128Mi/256Mi"), replicas=1)

    ns.resize(only_pod(web), cpu="300m", memory="200Mi/400Mi")

    eventually(lambda: web.sizes() == [size("300m", "200Mi/400Mi")])
    pod = only_pod(web)
    assert pod["status"]["observedGeneration"] == pod["metadata"]["generation"] == 2
    assert not pod.condition("PodResizeInProgress")
    assert (pod.restarts(), web.history.most_down(), len(web.history.resizes())) == (0, 0, 1)


@pytest.mark.compat
def test_each_version_reports_only_what_its_kubelet_would(ns, cluster):
    web = ns.workload("web", replicas=1)

    assert ("observedGeneration" in only_pod(web)["status"]) == (cluster.minor >= 34)
    assert ("resources" in only_pod(web).container_status()) == (cluster.minor >= 33)
    if cluster.minor >= 33:
        ns.resize(only_pod(web), cpu="1000")
        pending = resize_condition(web, "PodResizePending", "Infeasible")
        assert ("observedGeneration" in pending) == (cluster.minor >= 34)
    else:
        with pytest.raises(ApiError):
            ns.resize(only_pod(web), cpu="200m")


def test_a_limit_below_usage_holds_back_the_whole_resize_until_usage_falls(ns):
    ns.simulate(speed=15)
    web = ns.workload(
        "web", container(memory="32Mi/128Mi"), replicas=1, behaviour=dict(memory="100Mi", allocates_after=0)
    )

    ns.resize(only_pod(web), cpu="300m", memory="32Mi/64Mi")

    assert "below current usage" in resize_condition(web, "PodResizeInProgress", "Error")["message"]
    assert web.sizes() == [size("100m", "32Mi/128Mi")]
    web.behave(memory="40Mi")
    eventually(lambda: web.sizes() == [size("300m", "32Mi/64Mi")])
    assert not web.history.oom_kills()


def test_a_raise_while_the_container_is_down_needs_a_second_change_while_it_runs(ns):
    web = ns.workload(
        "web", container(memory="48Mi/48Mi"), replicas=1, behaviour=dict(memory="90Mi", allocates_after=3)
    )
    eventually(lambda: len(web.history.oom_kills()) == 2)

    ns.resize(only_pod(web), memory="160Mi/160Mi")

    eventually(lambda: len(web.history.oom_kills()) == 3)
    assert only_pod(web).size().memory_limit == 160 * Mi
    eventually(lambda: only_pod(web).restarts() == 3)
    ns.resize(only_pod(web), memory="161Mi/161Mi")
    eventually(lambda: usage(ns) == [{"cpu": 10, "memory": 90 * Mi}])
    assert len(web.history.oom_kills()) == 3


def test_a_resize_cuts_a_back_off_short_and_the_next_one_is_ten_seconds():
    app, clock = Container(container(), is_init=False, restart_policy="Always"), Clock(now=0, speed=1)

    def back_off():
        app.start(clock)
        app.die(clock, "OOMKilled", 137)
        return app.restart_at

    assert [back_off() for _ in range(4)] == [5, 10, 20, 40]
    app.reset_back_off(clock)
    assert [app.restart_at, back_off(), back_off()] == [5, 10, 20]


@pytest.mark.parametrize("asked", [True, False])
def test_a_pod_stays_ready_while_a_resize_restarts_it(ns, asked):
    app = container(restarts_on=["memory"] if asked else [])
    web = ns.workload("web", app, replicas=1, behaviour=dict(restarts_unasked=[] if asked else ["memory"]))
    ready_since = only_pod(web).condition("Ready")

    ns.resize(only_pod(web), memory="256Mi")

    eventually(lambda: only_pod(web).restarts() == 1)
    pod = only_pod(web)
    assert pod.size().memory == 256 * Mi and not pod.condition("PodResizeInProgress")
    assert pod.container_status()["lastState"]["terminated"]["reason"] == "Completed"
    assert pod.condition("Ready") == ready_since
    assert web.history.most_down() == 1


def test_a_readiness_probe_fails_only_once_the_restart_is_reported(ns):
    web = ns.workload("web", container(restarts_on=["memory"], probe=True), replicas=1)

    ns.resize(only_pod(web), memory="256Mi")

    assert eventually(lambda: [pod for pod in web.pods() if not pod.ready])[0].restarts() == 1
    web.wait_ready()


def test_a_resize_beyond_the_free_room_waits_and_one_beyond_the_node_is_infeasible(ns):
    ns.node(cpu="1", memory="2Gi")
    neighbour = ns.workload("neighbour", container(memory="1Gi"), replicas=1)
    web = ns.workload("web", replicas=1)

    ns.resize(only_pod(web), cpu="4")
    assert "cpu, requested: 4000, capacity: 1000" in resize_condition(web, "PodResizePending", "Infeasible")["message"]
    ns.resize(only_pod(web), cpu="100m", memory="1500Mi")
    assert resize_condition(web, "PodResizePending", "Deferred")["observedGeneration"] == 3
    assert web.sizes() == [size("100m", "128Mi")]

    neighbour.delete()
    eventually(lambda: web.sizes() == [size("100m", "1500Mi")])


def test_a_node_may_be_unable_to_resize_or_never_answer(ns):
    unable = ns.workload("unable", replicas=1, behaviour=dict(resize="unsupported"))
    silent = ns.workload("silent", replicas=1, behaviour=dict(resize="silent"))

    with pytest.raises(ApiError, match="422"):
        ns.resize(only_pod(unable), cpu="200m")
    ns.resize(only_pod(silent), cpu="200m")

    consistently(lambda: only_pod(silent)["status"]["observedGeneration"] == 1, seconds=2)
    assert silent.sizes() == [size("100m", "128Mi")]


def test_jobs_finish_and_report_a_kill_without_a_restart(ns):
    good = ns.workload("good", kind="Job", replicas=1, behaviour=dict(runs_for=0.5), wait=False)
    greedy = ns.workload(
        "greedy", container(memory="64Mi/64Mi"), kind="Job", replicas=1, behaviour=dict(memory="1Gi"), wait=False
    )

    eventually(lambda: good.condition("Complete"))
    failed = eventually(lambda: [pod for pod in greedy.pods() if pod["status"]["phase"] == "Failed"])[0]
    assert (failed.container_status()["state"]["terminated"]["reason"], failed.restarts()) == ("OOMKilled", 0)


@pytest.mark.compat
def test_an_evicted_pod_is_recorded_and_replaced(ns):
    web = ns.workload("web", replicas=2, behaviour=dict(stops_in=1))
    ns.pdb(web, maxUnavailable=1)
    first, second = web.pods()

    assert [ns.evict(first), ns.evict(second)] == [201, 429]

    eventually(lambda: web.history.entries("deleted"))
    web.wait_ready()
    assert [entry.pod for entry in web.history.evictions()] == [first.name]
    assert web.history.most_down() == 1
    web.history.clear()
    assert web.history.most_down() == 0


def test_usage_follows_the_script_within_the_limits_and_can_fail(ns):
    ns.simulate(speed=15)
    web = ns.workload(
        "web", container(cpu="100m/1", memory="1Gi/1Gi"), replicas=1, behaviour=dict(cpu="500m", memory="400Mi")
    )
    eventually(lambda: usage(ns) == [{"cpu": 500, "memory": 400 * Mi}])

    web.behave(cpu="3", page_cache="5Gi")
    eventually(lambda: usage(ns) == [{"cpu": 1000, "memory": 1024 * Mi}])

    ns.simulate(metrics="stale")
    web.behave(cpu="20m")
    consistently(lambda: usage(ns)[0]["cpu"] == 1000, seconds=2)

    ns.simulate(metrics="failing")
    with pytest.raises(ApiError, match="503"):
        consistently(lambda: usage(ns), seconds=30)


def test_a_container_is_killed_only_once_its_use_passes_the_limit_in_force(ns):
    stuck = dict(memory="128Mi", allocates_after=0, resize="stuck")
    web = ns.workload("web", container(memory="64Mi/128Mi"), replicas=1, behaviour=stuck)
    ns.resize(only_pod(web), memory="64Mi/1Gi")
    eventually(lambda: usage(ns) == [{"cpu": 10, "memory": 128 * Mi}])
    assert not web.history.harm()

    web.behave(memory="129Mi")

    eventually(web.history.oom_kills)


def test_a_container_is_throttled_for_as_long_as_it_wants_more_than_its_cpu_limit(ns):
    ns.simulate(speed=15)
    web = ns.workload("web", container(cpu="100m/500m"), replicas=1, behaviour=dict(cpu="500m", allocates_after=0))
    eventually(lambda: usage(ns) and usage(ns)[0]["cpu"] == 500)
    assert not web.history.throttlings()

    web.behave(cpu="800m")
    assert [entry.container for entry in eventually(web.history.throttlings)] == ["app"]
    consistently(lambda: usage(ns)[0]["cpu"] == 500, seconds=1)

    ns.resize(only_pod(web), cpu="100m/1")
    eventually(lambda: usage(ns)[0]["cpu"] == 800)
    assert [entry.kind for entry in web.history.harm()] == ["throttled"]


def test_page_cache_fills_each_new_limit_and_kills_nothing(ns):
    ns.simulate(speed=15)
    web = ns.workload("web", container(memory="64Mi/1Gi"), replicas=1, behaviour=dict(page_cache="1Ti"))
    eventually(lambda: usage(ns) == [{"cpu": 10, "memory": Gi}])

    ns.resize(only_pod(web), memory="64Mi/8Gi")

    eventually(lambda: usage(ns) == [{"cpu": 10, "memory": 8 * Gi}])
    assert not web.history.harm()


def test_a_start_up_peak_shows_in_usage_and_kills_under_a_limit_that_fits_only_what_comes_after(ns):
    ns.simulate(speed=15)
    booting = dict(memory="100Mi", startup_memory="400Mi", startup_cpu="900m", startup_seconds=4, allocates_after=0)
    roomy = ns.workload("roomy", container(memory="128Mi/512Mi"), replicas=1, behaviour=booting, wait=False)
    eventually(lambda: usage(ns) == [{"cpu": 900, "memory": 400 * Mi}])
    eventually(lambda: usage(ns) == [{"cpu": 10, "memory": 100 * Mi}])

    tight = ns.workload("tight", container(memory="128Mi/256Mi"), replicas=1, behaviour=booting, wait=False)

    eventually(tight.history.oom_kills)
    assert not roomy.history.harm()


def test_a_container_may_exit_some_time_after_a_resize_that_seemed_free(ns):
    web = ns.workload("web", replicas=1, behaviour=dict(exits_after_resize=2, exit_code=1))

    ns.resize(only_pod(web), cpu="200m")

    eventually(lambda: only_pod(web).restarts() == 1)
    [resized], [down] = web.history.resizes(), web.history.entries("down")
    assert down.at - resized.at > 1.5
    assert only_pod(web).container_status()["lastState"]["terminated"]["exitCode"] == 1
    consistently(lambda: len(web.history.restarts()) == 1)


def test_an_eviction_for_memory_pressure_leaves_a_failed_pod_and_names_the_containers_above_their_request(ns):
    containers = container(memory="128Mi"), container("modest", memory="1Gi")
    web = ns.workload("web", *containers, replicas=1, behaviour=dict(memory="300Mi", allocates_after=0))

    web.evict_for_memory(only_pod(web))

    [failed] = eventually(lambda: [pod for pod in web.pods() if pod["status"]["phase"] == "Failed"])
    [event], target = ns.events("Evicted"), failed.condition("DisruptionTarget")
    assert (failed["status"]["reason"], target["reason"]) == ("Evicted", "TerminationByKubelet")
    assert failed["status"]["message"] == target["message"] == event["message"]
    assert event["message"].startswith("The node was low on resource: memory. ")
    assert "Container app was using 307200Ki, request is 128Mi" in event["message"]
    assert event["involvedObject"]["uid"] == failed.uid
    assert event["metadata"]["annotations"] == {
        "offending_containers": "app",
        "offending_containers_usage": "307200Ki",
        "starved_resource": "memory",
    }
    assert web.wait_ready()[0].uid != failed.uid
    assert [entry.kind for entry in web.history.harm()] == ["pressure-evicted"]


def test_a_kill_by_the_node_differs_from_one_at_the_limit_only_by_the_nodes_event(ns):
    node = ns.node()
    web = ns.workload("web", replicas=1)

    web.oom_kill_by_node(only_pod(web))

    eventually(lambda: only_pod(web).restarts() == 1)
    assert only_pod(web).container_status()["lastState"]["terminated"]["reason"] == "OOMKilled"
    selector = f"reason=SystemOOM,involvedObject.kind=Node,involvedObject.name={node.name}"
    assert len(ns.api.items("/api/v1/namespaces/default/events", fieldSelector=selector)) == 1
