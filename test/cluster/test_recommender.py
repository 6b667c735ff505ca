"""What the recommender makes of kills, start-ups and missing usage, and what becomes of the pods."""

import json

from support.faulty_proxy import Answer, proxy_for
from support.history import A_WEEK, with_history
from support.manifests import container
from support.quantity import Gi, Mi
from support.updating import OTHER_RECOMMENDER, QUICK_DECREASES, limits, memories, untouched
from support.waiting import consistently, eventually
from support.webhook import admitting

RECOMMENDER = "--roles=recommender"


def test_the_status_has_bounds_and_conditions_and_is_not_rewritten_for_nothing(ns, snug):
    web = ns.workload("web", container(), container("log"), behaviour={"cpu": "500m", "memory": "400Mi"})
    policies = [{"containerName": "app", "maxAllowed": {"cpu": "300m"}}, {"containerName": "log", "mode": "Off"}]
    vpa = ns.vpa(web, mode="Off", policies=policies, annotations={"snug.vpa/algorithm": "classic"})
    idle = ns.vpa(ns.workload("idle", replicas=0, wait=False), mode="Off")

    snug.start(RECOMMENDER)

    eventually(lambda: vpa.target(field="uncappedTarget").cpu == 587)
    assert (vpa.target().cpu, vpa.target().memory) == (300, 511772986)
    assert vpa.target(field="lowerBound").memory <= vpa.target().memory <= vpa.target(field="upperBound").memory
    assert not vpa.recommendation("log")
    assert vpa.condition("RecommendationProvided")["status"] == "True"
    assert vpa.get()["status"]["observedGeneration"] == vpa.get()["metadata"]["generation"]
    eventually(lambda: idle.condition("NoPodsMatched"))
    assert idle.condition("RecommendationProvided")["status"] == "False"
    version = idle.get()["metadata"]["resourceVersion"]
    consistently(lambda: idle.get()["metadata"]["resourceVersion"] == version)


def observed(vpa):
    return json.loads(vpa.get()["metadata"].get("annotations", {}).get("snug.vpa/observed", "{}"))


def test_no_target_is_published_before_what_was_observed(ns, snug):
    vpa = ns.vpa(ns.workload("web", replicas=1), mode="Off")
    with proxy_for(snug) as proxy:
        proxy.intercept = lambda call: Answer(500) if "snug.vpa/observed" in call.body else None
        snug.start(RECOMMENDER)

        eventually(lambda: len(snug.logs(msg="could not write a VPA")) >= 2)
        assert not vpa.recommendation()

        proxy.intercept = lambda call: None
        eventually(vpa.recommendation)
        assert observed(vpa)["containers"]["app"]["young"]


def test_a_steady_workload_costs_no_writes_whether_it_is_young_or_old(ns, snug):
    young = ns.vpa(ns.workload("young", replicas=1), mode="Off")
    old = ns.vpa(with_history(ns, "old", container(memory="1Gi"), A_WEEK, replicas=1), mode="Off")
    snug.start(RECOMMENDER)
    eventually(lambda: young.condition("LowConfidence") and old.recommendation())
    eventually(lambda: snug.metric("vpa_recommender_metric_server_responses") >= 5)

    def state():
        return young.condition("LowConfidence"), len(snug.requests("patch", "verticalpodautoscalers"))

    before = state()
    consistently(lambda: state() == before, seconds=5)
    assert "app: needs " in before[0]["message"] and not old.condition("LowConfidence")


def test_low_confidence_is_not_left_behind_for_another_recommender(ns, snug):
    vpa = ns.vpa(ns.workload("web", replicas=1), mode="Off")
    snug.start(RECOMMENDER)
    eventually(lambda: vpa.condition("LowConfidence"))

    vpa.patch({"spec": OTHER_RECOMMENDER})

    eventually(lambda: not vpa.condition("LowConfidence"))


def test_a_spike_between_samples_proves_the_limit_and_the_ratio_does_not_multiply_it(ns, snug):
    watched, sized = (
        ns.workload(name, container(memory="256Mi/2Gi"), behaviour={"memory": "200Mi"}) for name in ("watched", "sized")
    )
    vpas = [ns.vpa(watched, mode="Off"), ns.vpa(sized)]
    snug.start("--roles=recommender,updater", "--pod-recommendation-min-memory-mb=256")
    eventually(lambda: all(vpa.target().memory == 256 * Mi for vpa in vpas))

    for workload in (watched, sized):
        workload.oom_kill(workload.pods()[0])

    eventually(lambda: vpas[0].target().memory >= 2457 * Mi)
    eventually(lambda: min(limits(sized)) >= 2458 * Mi)
    consistently(lambda: max(limits(sized)) <= 8 * Gi)


def test_the_busiest_pod_of_a_daemon_set_grows_alone(ns, snug):
    nodes = [ns.node() for _ in range(12)]
    agent = ns.workload("agent", container(memory="250Mi/250Mi"), kind="DaemonSet", behaviour={"memory": "100Mi"})
    eventually(lambda: len(agent.wait_ready()) == len(nodes))
    vpa = ns.vpa(agent, policies=[{"controlledResources": ["memory"]}])
    snug.start("--roles=recommender,updater")
    eventually(vpa.recommendation)
    busy = agent.pods()[0]

    agent.behave(pod=busy, memory="400Mi", pod_cgroup_fault=False)

    eventually(lambda: max(limits(agent)) in (450 * Mi, 451 * Mi) and agent.wait_ready(), timeout=120)

    def others_are_left_alone():
        assert (sorted(limits(agent))[:-1], vpa.target().memory) == ([250 * Mi] * 11, 250 * Mi)
        return True

    consistently(others_are_left_alone, seconds=5)


def test_a_kill_before_any_sample_is_evidence_and_nothing_else_is(ns, snug):
    ns.simulate(metrics="empty")
    dying = ns.workload("dying", container(memory="50Mi/50Mi"), replicas=1, behaviour={"memory": "100Mi"}, wait=False)
    quiet = ns.workload("quiet", container(cpu="10m", memory="16Mi"))
    killed, unknown = ns.vpa(dying, mode="Off"), ns.vpa(quiet)

    snug.start("--roles=recommender,updater", "--pod-recommendation-min-memory-mb=20", "--usage-stale-after=2s")

    eventually(lambda: 150 * Mi <= killed.target().memory < 200 * Mi)
    eventually(lambda: "UsageStale" in unknown.reasons())
    assert not unknown.recommendation() and untouched(quiet)


def test_each_killed_run_of_a_cron_job_raises_the_next_up_to_max_allowed(ns, snug):
    nightly = ns.workload("nightly", container(memory="100Mi/100Mi"), kind="CronJob", behaviour={"memory": "10Gi"})
    vpa = ns.vpa(nightly, mode="Initial", policies=[{"maxAllowed": {"memory": "400Mi"}}])
    admitting(snug.start("--pod-recommendation-min-memory-mb=50"))
    given = []

    def run(dry_run=False):
        app = container(memory="100Mi/100Mi")
        return ns.pod(f"run-{len(given)}", app, owner=nightly, restartPolicy="Never", dry_run=dry_run).spec_size()

    while "KilledAtMaxAllowed" not in vpa.reasons():
        assert len(given) < 5
        given.append(run().memory_limit)
        eventually(lambda: run(dry_run=True).memory >= min(given[-1] + 100 * Mi, 400 * Mi))
        if given[-1] == 400 * Mi:
            eventually(lambda: "KilledAtMaxAllowed" in vpa.reasons())

    assert given[0] == 100 * Mi and given[1] >= 200 * Mi and given[-1] == 400 * Mi


def test_kills_at_max_allowed_do_not_compound(ns, snug):
    web = ns.workload("web", container(memory="4Gi/4Gi"), replicas=1, behaviour={"memory": "5Gi"}, wait=False)
    vpa = ns.vpa(web, policies=[{"maxAllowed": {"memory": "4Gi"}, "oomBumpUpRatio": "2"}])
    snug.start(RECOMMENDER, "--algorithm=steady")

    eventually(lambda: "KilledAtMaxAllowed" in vpa.reasons())
    first = vpa.target(field="uncappedTarget").memory
    web.history.clear()
    eventually(lambda: len(web.history.oom_kills()) >= 2)

    assert vpa.target().memory == 4 * Gi
    # A young history has classic's margin on top of the bump.
    assert 8 * Gi <= vpa.target(field="uncappedTarget").memory == first < 1.2 * 8 * Gi


def test_a_pod_boots_at_a_size_that_is_known_to_work_and_shrinks_once_ready(ns, snug):
    app = container(cpu="50m/200m", livenessProbe={"tcpSocket": {"port": 8080}}, probe=True)
    web = ns.workload("web", app, replicas=1, behaviour={"cpu": "4m", "startup_cpu": "150m"})
    ns.vpa(web, policies=[{"minAllowed": {"cpu": "15m"}, "controlledResources": ["cpu"]}])
    admitting(snug.start("--pod-recommendation-min-cpu-millicores=1", "--min-history=0s", *QUICK_DECREASES))
    eventually(lambda: (web.sizes()[0].cpu, web.sizes()[0].cpu_limit) == (15, 200))
    web.history.clear()

    web.roll_out()

    [created] = eventually(lambda: web.history.entries("created"))
    assert [created.resources["app"][side]["cpu"] for side in ("requests", "limits")] == ["50m", "200m"]
    eventually(lambda: [(pod.uid, pod.size().cpu) for pod in web.pods()] == [(created.uid, 15)])
    assert not web.history.restarts()


def test_a_jvm_keeps_what_it_may_commit(ns, snug):
    def jvm(name, options):
        app = container(memory="4Gi/4Gi", env={"JAVA_TOOL_OPTIONS": options})
        return ns.workload(name, app, replicas=1, behaviour={"memory": "900Mi"})

    sized, unsized = jvm("sized", "-Xmx2g"), jvm("unsized", "-XX:+UseG1GC")
    vpas = [ns.vpa(each) for each in (sized, unsized)]

    admitting(snug.start("--min-history=0s", "--limits=Proportional", *QUICK_DECREASES))

    eventually(lambda: [vpa.target().memory for vpa in vpas] == [2560 * Mi, 4 * Gi])
    for each in (sized, unsized):
        each.scale(2)
    eventually(lambda: sorted(limits(sized)) == [2560 * Mi, 4 * Gi] and limits(unsized) == [4 * Gi] * 2)


def test_while_metrics_fail_nothing_shrinks_kills_still_count_and_the_vpa_says_why(ns, snug):
    web = ns.workload("web", container(memory="1Gi/1Gi"), behaviour={"cpu": "500m", "memory": "800Mi"})
    vpa = ns.vpa(web, mode="Off")
    snug.start(RECOMMENDER, "--usage-stale-after=3s")
    eventually(lambda: vpa.target().cpu > 500 and vpa.target().memory > 800 * Mi)
    before = vpa.target()

    ns.simulate(metrics="failing")

    eventually(lambda: {"UsageSourceFailing", "UsageStale"} <= vpa.reasons())
    assert "503" in vpa.condition("RecommendationUsageSourceFailing")["message"]
    assert "no usage since 20" in vpa.condition("RecommendationUsageStale")["message"]
    assert vpa.target() == before
    web.oom_kill(web.pods()[0])
    eventually(lambda: vpa.target().memory >= 1228 * Mi)

    ns.simulate(metrics="fresh")
    eventually(lambda: not {"UsageSourceFailing", "UsageStale"} & vpa.reasons())


def test_a_change_of_runtime_class_starts_a_new_history(ns, snug):
    sandbox = ns.create(
        {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": ns.name}, "handler": "kata"}
    )
    web = ns.workload("web", replicas=1, behaviour={"memory": "300Mi"})
    web.behave(pod=web.pods()[0], memory="2Gi")
    vpa = ns.vpa(web, mode="Off")
    snug.start(RECOMMENDER)
    eventually(lambda: vpa.target().memory > 2 * Gi)

    web.patch({"spec": {"template": {"spec": {"runtimeClassName": sandbox.name}}}})

    eventually(lambda: 300 * Mi < vpa.target().memory < Gi and memories(web) == [128 * Mi])
