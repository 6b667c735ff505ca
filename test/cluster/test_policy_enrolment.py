"""The VPAs that a SizingPolicy creates."""

import time

import pytest

from support import manifests
from support.api import manifest, path_of
from support.handles import Handle
from support.history import A_WEEK, give_history
from support.manifests import container
from support.policies import by_name, enrolled_name, enrolled_vpa, modes, sizing_policy, status_of
from support.quantity import Gi, Mi
from support.snug import Snug
from support.updating import QUICK_ROUNDS, held, limits, memories, state, untouched
from support.waiting import consistently, eventually
from support.webhook import admitting

ACTING = {"updateMode": "InPlaceOrRecreate"}
LARGE = container(cpu="1/2", memory="1Gi/4Gi")
QUIET = {"cpu": "100m", "memory": "200Mi"}


def idle(ns, name, **arguments):
    return ns.workload(name, replicas=0, wait=False, **arguments)


def checkpoints(ns):
    return {each["metadata"]["name"] for each in ns.items("VerticalPodAutoscalerCheckpoint")}


def test_each_selected_workload_without_a_vpa_gets_one_that_it_owns(ns, snug):
    kinds = ("Deployment", "StatefulSet", "DaemonSet", "CronJob")
    workloads = [ns.workload("web", kind=kind, replicas=1, wait=False) for kind in kinds]
    longest = ns.create(
        manifests.workload("Deployment", "long", 0, ns.template("long")) | {"metadata": {"name": "x" * 253}}
    )
    idle(ns, "job", kind="Job")
    idle(ns, "db").patch({"metadata": {"labels": {"tier": "db"}}})
    ns.vpa(idle(ns, "own"), "Initial")
    selector = {"matchExpressions": [{"key": "tier", "operator": "NotIn", "values": ["db"]}]}
    policy = sizing_policy(ns, workloadSelector=selector, createVPAs={})

    snug.start()

    eventually(lambda: policy.condition("Enrolled").get("status") == "True")
    counts = {"selected": 6, "applied": 6, "enrolled": 5, "waiting": 0, "withOwnVPA": 1}
    assert counts.items() <= status_of(policy).items()
    short = {name: mode for name, mode in modes(ns).items() if len(name) < 253}
    assert short == {"own": "Initial", **{f"web-{kind.lower()}-snug": "Off" for kind in kinds}}
    eventually(enrolled_vpa(workloads[0]).target)

    policy.patch({"spec": {"createVPAs": ACTING}})
    eventually(lambda: set(modes(ns).values()) == {"Initial", "InPlaceOrRecreate"})

    for each in (*workloads, longest):
        each.delete()
    eventually(lambda: modes(ns) == {"own": "Initial"})


def test_a_vpa_that_is_no_longer_selected_turns_off_and_keeps_its_history(ns, snug):
    web = ns.workload("web", LARGE, behaviour=QUIET)
    give_history(ns, enrolled_name(web), A_WEEK, **QUIET)
    policy = sizing_policy(
        ns, workloadSelector={"matchExpressions": [{"key": "hold", "operator": "DoesNotExist"}]}, createVPAs=ACTING
    )
    snug.start(*QUICK_ROUNDS)
    vpa = enrolled_vpa(web)
    eventually(lambda: max(memories(web)) < Gi)

    web.patch({"metadata": {"labels": {"hold": "yes"}}})
    eventually(lambda: modes(ns) == {vpa.name: "Off"})
    web.patch({"metadata": {"labels": {"hold": None}}})
    eventually(lambda: modes(ns) == {vpa.name: "InPlaceOrRecreate"})
    snug.stop()
    policy.delete()
    snug.restart()
    eventually(lambda: modes(ns) == {vpa.name: "Off"})

    assert vpa.get()["metadata"]["uid"] == vpa.uid and not vpa.condition("LowConfidence")


@pytest.mark.parametrize("snug_is", ["running", "stopped"])
def test_a_persons_vpa_takes_over_with_the_history_and_gives_it_back(ns, snug, snug_is):
    web = ns.workload("web", LARGE, behaviour=QUIET)
    give_history(ns, enrolled_name(web), A_WEEK, **QUIET)
    policy = sizing_policy(ns, createVPAs=ACTING)
    snug.start(*QUICK_ROUNDS)
    enrolled = enrolled_vpa(web)
    eventually(lambda: max(memories(web)) < Gi)
    web.behave(memory="800Mi")
    web.evict_for_memory(web.pods()[0])
    troubles = eventually(lambda: state(enrolled.get()).get("troubles"))
    if snug_is == "stopped":
        snug.stop()

    own = ns.vpa(web, "InPlace", name="a-own")
    if snug_is == "stopped":
        snug.restart()

    eventually(lambda: modes(ns) == {own.name: "InPlace"})
    assert "a-own-app" in checkpoints(ns) and state(own.get())["troubles"] == troubles
    ns.api.delete(path_of("VerticalPodAutoscalerCheckpoint", f"{enrolled.name}-app", ns.name))
    snug.restart()
    eventually(own.target)
    consistently(lambda: not own.condition("LowConfidence"))
    assert status_of(policy)["withOwnVPA"] == 1

    own.delete()

    enrolled = enrolled_vpa(web)
    eventually(enrolled.target)
    assert not enrolled.condition("LowConfidence")
    assert eventually(lambda: state(enrolled.get()).get("troubles")) == troubles


def test_enrolling_disrupts_nothing_but_answers_a_kill(ns, snug):
    busy = {"cpu": "500m", "memory": "100Mi"}
    best_effort = ns.workload("best-effort", container(cpu=None, memory=None), behaviour=busy)
    restarting = ns.workload("restarting", container(restarts_on=["cpu", "memory"]), behaviour=busy)
    killed = ns.workload("killed", container(memory="256Mi/256Mi", restarts_on=["memory"]), behaviour=busy)
    sizing_policy(ns, createVPAs=ACTING)

    admitting(snug.start(*QUICK_ROUNDS))

    for workload in (best_effort, restarting):
        assert held(enrolled_vpa(workload), "NewlyEnrolled")
    killed.oom_kill()
    eventually(lambda: min(limits(killed)) > 256 * Mi)
    assert untouched(best_effort) and untouched(restarting)


def test_what_people_have_written_is_left_alone_and_named(ns, snug):
    by_hand, blocked, free = (idle(ns, name) for name in ("by-hand", "blocked", "free"))
    ns.vpa(idle(ns, "other"), "Initial", name=enrolled_name(blocked))
    policy = sizing_policy(ns, createVPAs={"updateMode": "InPlace"})
    snug.start()

    enrolled_vpa(by_hand).patch({"spec": {"updatePolicy": {"updateMode": "Off"}}})
    policy.patch({"spec": {"createVPAs": ACTING}})

    wanted = {
        enrolled_name(by_hand): "Off",
        enrolled_name(blocked): "Initial",
        enrolled_name(free): "InPlaceOrRecreate",
    }
    eventually(lambda: status_of(policy)["waiting"] == 0 and modes(ns) == wanted)
    message = policy.condition("Enrolled")["message"]
    assert f"would use: {ns.name}/blocked." in message and f"by hand stays: {ns.name}/by-hand." in message


def test_a_workload_that_comes_with_its_own_vpa_gets_no_second_one(ns, snug):
    sizing_policy(ns, createVPAs=ACTING)
    snug.start()

    web, later = idle(ns, "web"), idle(ns, "z")
    time.sleep(1)
    ns.vpa(web, "Off")

    enrolled_vpa(later)
    created = [each for each in snug.requests("create", "verticalpodautoscalers") if not each.dry_run]
    assert len(created) == 1


@pytest.mark.private_cluster(metrics=False)
def test_the_fleet_but_for_reserved_namespaces_and_one_that_refuses(cluster, ns, new_namespace, new_installation):
    snug = Snug(new_installation(scope=None))
    full = new_namespace()
    # The quota controller takes a while to learn of a new kind.
    none = {"count/verticalpodautoscalers.autoscaling.k8s.io": "0"}
    quota = full.create(manifest("ResourceQuota", "quota", spec={"hard": none}))
    cluster.api.patch(f"{quota.path}/status", {"status": {"hard": none, "used": none}})
    for name in (ns.name, full.name, "kube-system", snug.installation.name):
        body = manifests.workload("Deployment", "web", 0, ns.template("web"))
        cluster.api.create({**body, "metadata": {"name": "web", "namespace": name}})
    policy = Handle(cluster.api, cluster.api.create(manifest("SizingPolicy", "all", spec={"createVPAs": {}})))

    def enrolled():
        return {each["metadata"]["namespace"] for each in cluster.api.items(path_of("VerticalPodAutoscaler"))}

    snug.start()

    eventually(lambda: policy.condition("Enrolled").get("reason") == "Blocked" and enrolled() == {ns.name})
    message = policy.condition("Enrolled")["message"]
    assert "exceeded quota" in message and "only by name: kube-system/web and 1 more" in message

    quota.delete()
    sizing_policy(ns, priority=1, namespaceSelector=by_name("kube-system"), createVPAs={})
    eventually(lambda: enrolled() == {ns.name, full.name, "kube-system"}, timeout=90)


@pytest.mark.chart_values(dryRun=True)
def test_a_dry_run_only_says_which_vpas_it_would_create(ns, snug):
    idle(ns, "web")
    policy = sizing_policy(ns, createVPAs=ACTING)

    snug.start("--dry-run")

    eventually(lambda: snug.logs(msg="would write a policy's VPA", vpa=f"{ns.name}/web-deployment-snug"))
    assert not modes(ns) and "status" not in policy.get()
