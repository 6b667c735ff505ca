"""What a SizingPolicy says about sizes and disruptions, and what becomes of one that is wrong."""

import json
from datetime import timedelta

import pytest
import yaml

from support import REPOSITORY, chart
from support.api import ApiError, manifest, path_of, path_to
from support.history import with_history
from support.local_cluster import install_crds
from support.manifests import container
from support.policies import enrolled_vpa, modes, sizing_policy, status_of, window
from support.quantity import Gi, Mi
from support.updating import OTHER_RECOMMENDER, QUICK_ROUNDS, all_limits, cpus, held, limits, memories, untouched
from support.waiting import consistently, eventually
from support.webhook import admitting

LIMITED = container(cpu="1/2", memory="1Gi/4Gi")
CRD = yaml.safe_load((REPOSITORY / "crds/sizingpolicies.yaml").read_text())


def test_one_policy_applies_whole_below_an_annotation_and_above_a_flag(ns, snug):
    by_policy, annotated, by_flag = (with_history(ns, name, LIMITED) for name in ("policy", "annotated", "flag"))
    by_flag.patch({"metadata": {"labels": {"tier": "db"}}})
    not_db = {"matchExpressions": [{"key": "tier", "operator": "NotIn", "values": ["db"]}]}
    first = sizing_policy(ns, "b", priority=10, workloadSelector=not_db, limits={"memory": "Fit"}, algorithm="steady")
    second = sizing_policy(ns, "a", workloadSelector=not_db, limits={"cpu": "Fit"}, minHistory="52w")
    vpa = ns.vpa(by_policy)
    ns.vpa(annotated, annotations={"snug.vpa/limits": "Keep"})
    ns.vpa(by_flag)

    snug.start(*QUICK_ROUNDS, "--limits=cpu=Keep,memory=Proportional")

    eventually(lambda: all(max(memories(each)) < Gi for each in (by_policy, annotated, by_flag)))
    eventually(lambda: all(cpu == 2000 and 500 * Mi < memory < 520 * Mi for cpu, memory in all_limits(by_policy)))
    assert all_limits(annotated) == {(2000, 4 * Gi)}
    eventually(lambda: limits(by_flag) == [4 * request for request in memories(by_flag)])
    assert json.loads(vpa.get()["metadata"]["annotations"]["snug.vpa/observed"])["algorithm"] == "steady"
    counts = [(status["selected"], status["applied"]) for status in map(status_of, (first, second))]
    assert counts == [(2, 2), (2, 0)]


def test_remove_leaves_the_cpu_limit_out_of_new_pods_that_can_do_without(ns, snug):
    sizing_policy(ns, limits={"cpu": "Remove"})
    web = with_history(ns, "web", LIMITED)
    java = with_history(ns, "java", LIMITED | {"env": [{"name": "JAVA_OPTS", "value": "-Xmx512m"}]})
    ns.vpa(web)
    vpa = ns.vpa(java)
    admitting(snug.start(*QUICK_ROUNDS))
    eventually(lambda: max(cpus(web)) < 1000)
    assert all_limits(web) == {(2000, 4 * Gi)} and not web.history.evictions()

    web.roll_out()

    eventually(lambda: web.wait_ready() and all_limits(web) == {(None, 4 * Gi)})
    assert "cpu limit removed" in web.pods()[0].annotations["vpaUpdates"]
    assert java.next_pod().size().cpu_limit == 2000
    held(vpa, "LimitNotRemoved", saying="may read its limit")

    web.oom_kill()
    eventually(lambda: all(cpu is None and memory > 4 * Gi for cpu, memory in all_limits(web)))

    ns.quota({"limits.cpu": "100"})
    eventually(lambda: web.next_pod().size().cpu_limit == 2000)


def test_outside_the_windows_only_free_changes_and_raises_after_a_kill_are_made(ns, snug):
    policy = sizing_policy(ns, disruptionWindows=[window(opens_in=timedelta(hours=3))])
    free = ns.workload("free")
    restarted = ns.workload("restarted", container(restarts_on=["memory"]))
    evicted = ns.workload("evicted")
    killed = ns.workload("killed", container(memory="128Mi/128Mi", restarts_on=["memory"]), replicas=1)
    vpas = [ns.vpa(each, spec=OTHER_RECOMMENDER) for each in (free, restarted)]
    vpas.append(ns.vpa(evicted, "Recreate", spec=OTHER_RECOMMENDER))
    for vpa in vpas:
        vpa.recommend(memory="256Mi")
    ns.vpa(killed, spec=OTHER_RECOMMENDER)
    admitting(snug.start(*QUICK_ROUNDS))

    killed.oom_kill()

    eventually(lambda: memories(free) == [256 * Mi] * 2 and limits(killed)[0] > 128 * Mi)
    assert all("until" in held(vpa, "OutsideWindow") for vpa in vpas[1:])
    consistently(lambda: untouched(restarted) and untouched(evicted))

    policy.patch({"spec": {"disruptionWindows": [window(opens_in=timedelta(hours=-1))]}})

    eventually(lambda: memories(restarted) == memories(evicted) == [256 * Mi] * 2, timeout=120)


def test_a_window_that_cannot_be_read_is_shut_and_stops_no_other_policy(ns, snug):
    web, other = ns.workload("web"), ns.workload("other")
    web.patch({"metadata": {"labels": {"tier": "web"}}})
    # The API server takes this for the zone of its own machine.
    wrong = sizing_policy(
        ns, "a", workloadSelector={"matchLabels": {"tier": "web"}}, disruptionWindows=[{"timeZone": "Local"}]
    )
    sizing_policy(ns, "b", createVPAs={})
    vpa = ns.vpa(web, "Recreate", spec=OTHER_RECOMMENDER)
    vpa.recommend(memory="256Mi")

    admitting(snug.start(*QUICK_ROUNDS))

    enrolled_vpa(other)
    assert 'disruptionWindows[0].timeZone: "Local"' in wrong.condition("Valid")["message"]
    assert held(vpa, "OutsideWindow") and wrong.name in held(vpa, "SizingPolicyInvalid")
    assert untouched(web)
    assert snug.metric("snug_sizing_policy_problems", policy=wrong.name) == 1


WRONG = {
    "spec.algorithm": {"algorithm": "Adaptive"},
    "spec.limits.memory": {"limits": {"memory": "Remove"}},
    "spec.minHistory": {"minHistory": "3 days"},
    "spec.createVPAs.updateMode": {"createVPAs": {"updateMode": False}},
    "namespaceSelecter": {"namespaceSelecter": {}},
    "a label's key": {"workloadSelector": {"matchLabels": {"tier ": "db"}}},
    "In and NotIn need values": {"workloadSelector": {"matchExpressions": [{"key": "tier", "operator": "NotIn"}]}},
    "at least 1": {"disruptionWindows": []},
    "days[0]": {"disruptionWindows": [{"days": ["Monday"]}]},
    "[0].to": {"disruptionWindows": [{"to": "25:00"}]},
    "from and to must differ": {"disruptionWindows": [{"from": "09:00", "to": "09:00"}]},
    "Europe/Berlln": {"disruptionWindows": [{"timeZone": "Europe/Berlln"}]},
}


@pytest.mark.compat
def test_the_schema_refuses_what_it_can_tell_and_names_it(cluster):
    def attempt(spec):
        return cluster.api.create(manifest("SizingPolicy", "wrong", spec=spec), dryRun="All", fieldValidation="Strict")

    assert attempt({"createVPAs": {}})["spec"] == {"createVPAs": {"updateMode": "Off"}, "priority": 0}
    for named, spec in WRONG.items():
        with pytest.raises(ApiError) as refusal:
            attempt(spec)
        assert named in refusal.value.body


def test_the_chart_holds_policies_and_refuses_a_field_that_the_api_server_would_drop(cluster):
    spec = {"namespaceSelector": {"matchLabels": {"team": "shop"}}, "createVPAs": {"updateMode": "Off"}, "priority": 10}
    rendered = chart.render("snug", "snug", {"sizingPolicies": {"shops": spec}})
    (policy,) = (each for each in rendered if each["kind"] == "SizingPolicy")
    assert cluster.api.create(policy, dryRun="All")["spec"] == spec

    with pytest.raises(RuntimeError, match="namespaceSelecter"):
        chart.render("snug", "snug", {"sizingPolicies": {"shops": {"namespaceSelecter": {}}}})
    values = json.loads((REPOSITORY / "charts/snug/values.schema.json").read_text())
    fields = CRD["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
    assert values["definitions"]["sizingPolicy"]["properties"].keys() == fields.keys()


@pytest.mark.private_cluster
def test_the_crd_may_come_and_go_and_nothing_is_disrupted_while_it_cannot_be_read(cluster, ns, snug):
    cluster.api.delete(path_to(CRD))
    eventually(lambda: "snug.vpa" not in [group["name"] for group in cluster.api.get("/apis")["groups"]])
    web, other = ns.workload("web"), ns.workload("other")
    vpa = ns.vpa(web, "Recreate", spec=OTHER_RECOMMENDER)
    vpa.recommend(memory="256Mi")
    admitting(snug.start(*QUICK_ROUNDS))
    eventually(lambda: memories(web) == [256 * Mi] * 2 and web.wait_ready())
    assert not snug.logs(level="warning")

    install_crds(cluster.api)
    eventually(lambda: sizing_policy(ns, createVPAs={"updateMode": "InPlace"}))
    enrolled = enrolled_vpa(other)

    snug.installation.expects_denials = True
    role = path_of("ClusterRole", snug.installation.name)
    rules = [rule for rule in cluster.api.get(role)["rules"] if rule["apiGroups"] != ["snug.vpa"]]
    cluster.api.patch(role, {"rules": rules})
    snug.restart()
    vpa.recommend(memory="512Mi")
    assert held(vpa, "CacheStale")
    consistently(lambda: memories(web) == [256 * Mi] * 2 and modes(ns)[enrolled.name] == "InPlace")

    cluster.api.delete(path_to(CRD))
    eventually(lambda: modes(ns)[enrolled.name] == "Off" and memories(web) == [512 * Mi] * 2, timeout=120)
