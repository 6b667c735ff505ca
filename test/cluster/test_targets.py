"""Which pods a VPA has: the well-known kinds, and the custom owners of rollouts, event scalers and databases."""

import pytest

from support import manifests
from support.api import ApiError, manifest
from support.handles import size
from support.updating import SHORT_CANARY
from support.waiting import consistently, eventually

GROUP = "stand-in.example.com"
KINDS = ["Rollout", "ScaledJob", "Database", "PodSet"]
may_read_stand_ins = pytest.mark.chart_values(
    customOwners=[{"apiGroup": GROUP, "resources": [kind.lower() + "s" for kind in KINDS]}]
)


def custom(ns, kind, name, owner=None, scalable=False, group=GROUP, **spec):
    """An object of a stand-in kind, whose CRD is made on first use. A real group keeps its count in `replicas`."""
    count = "size" if group == GROUP else "replicas"
    scale = {"specReplicasPath": f".spec.{count}", "statusReplicasPath": f".status.{count}"}
    version = {
        "name": "v1alpha1",
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        "subresources": {"scale": scale} if scalable else {},
    }
    plural = kind.lower() + "s"
    definition = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]}
    ns.api.apply(manifest("CustomResourceDefinition", f"{plural}.{group}", spec=definition))

    def create():
        try:
            return ns.owner(manifest(kind, name, apiVersion=f"{group}/v1alpha1", metadata=owned_by(owner), spec=spec))
        except ApiError as error:
            assert error.code != 404
            raise

    return eventually(create)


def owned_by(owner):
    return {"ownerReferences": [{**owner.reference, "uid": owner.uid, "controller": True}]} if owner else {}


def child(ns, kind, owner, replicas, *containers):
    body = manifests.workload(kind, owner.name, replicas, ns.template(owner.name, *containers))
    body["metadata"] |= owned_by(owner)
    workload = ns.owner(body)
    workload.wait_ready()
    return workload


def cpus(workload):
    return [each.cpu for each in workload.sizes()]


@may_read_stand_ins
def test_a_rollout_with_a_scale_and_no_template_is_sized_through_its_replica_set(ns, snug):
    rollout = custom(ns, "Rollout", "web", scalable=True, size=4, workloadRef={"name": "elsewhere"})
    pods = child(ns, "ReplicaSet", rollout, 4)
    ns.vpa(rollout, mode="Recreate").recommend(cpu="300m", memory="128Mi")
    snug.start("--roles=updater,admission", SHORT_CANARY)

    eventually(lambda: cpus(pods) == [300] * 4)
    assert len(pods.history.evictions()) == 4
    assert pods.history.most_down() <= 2


@may_read_stand_ins
def test_a_scaled_job_with_no_scale_gets_a_recommendation_for_its_next_job(ns, snug):
    scaler = custom(ns, "ScaledJob", "import", jobTargetRef={})
    ns.behave("import", cpu="700m", memory="100Mi")
    job = child(ns, "Job", scaler, 1)
    vpa = ns.vpa(scaler, mode="Initial")
    snug.start()

    eventually(lambda: vpa.target().cpu >= 700)
    assert not vpa.condition("ConfigUnsupported")
    eventually(lambda: ns.pod("next", owner=job, dry_run=True).spec_size().cpu >= 700)


@may_read_stand_ins
def test_a_database_is_followed_through_a_custom_owner_in_between(ns, snug):
    database = custom(ns, "Database", "db", instances=2)
    members = custom(ns, "PodSet", "db-members", owner=database)
    for index in range(2):
        ns.pod(f"db-{index}", owner=members)
    ns.vpa(database).recommend(cpu="300m", memory="128Mi")
    snug.start("--roles=updater", SHORT_CANARY)

    eventually(lambda: cpus(members) == [300] * 2)
    assert not members.history.evictions()


@may_read_stand_ins
def test_the_pods_of_a_custom_owner_with_no_count_are_not_all_evicted_at_once(ns, snug):
    database = custom(ns, "Database", "db")
    for index in range(4):
        ns.pod(f"db-{index}", owner=database)
    eventually(lambda: all(pod.ready for pod in database.pods()))
    ns.vpa(database, mode="Recreate").recommend(cpu="300m", memory="128Mi")
    snug.start("--roles=updater,admission")

    eventually(database.history.evictions)
    consistently(lambda: len(database.pods()) >= 2, seconds=6)  # Nothing replaces them here.


def test_an_owner_that_snug_may_not_read_still_has_its_pods_sized(ns, snug):
    snug.installation.expects_denials = True
    database = custom(ns, "Database", "db")
    pods = child(ns, "StatefulSet", database, 2)
    ns.vpa(database).recommend(cpu="300m", memory="128Mi")
    snug.start("--roles=updater", SHORT_CANARY)
    eventually(lambda: cpus(pods) == [300] * 2)


@pytest.mark.parametrize(
    "api_version, kind, message",
    [
        ("apps/v1", "Deployment", "/gone does not exist"),
        ("apps/v1", "deployment", "no namespaced kind deployment in API group apps"),
        ("absent.example.com/v1", "Deployment", "no namespaced kind Deployment"),
        ("v1", "Pod", "owns no pods"),
    ],
)
def test_a_target_that_cannot_be_found_is_explained_and_stops_nothing_else(ns, snug, api_version, kind, message):
    lost = ns.vpa({"apiVersion": api_version, "kind": kind, "name": "gone"})
    sound = ns.vpa(ns.workload("web"), mode="Off")
    snug.start("--roles=recommender")

    eventually(lambda: message in lost.condition("ConfigUnsupported").get("message", ""))
    assert lost.condition("RecommendationProvided")["reason"] == "NoPodsMatched"
    assert eventually(sound.target)


def test_an_invalid_vpa_that_got_in_has_a_condition_and_stops_nothing_else(ns, snug):
    bad, good = ns.workload("bad"), ns.workload("good", behaviour=dict(cpu="500m"))
    invalid = ns.vpa(bad, policies=[{"minAllowed": {"cpu": "2"}, "maxAllowed": {"cpu": "1"}}])
    invalid.recommend(cpu="2", memory="1Gi")
    ns.vpa(good)
    snug.start()

    eventually(lambda: "containerPolicies[0].maxAllowed" in invalid.condition("ConfigUnsupported").get("message", ""))
    eventually(lambda: min(cpus(good)) >= 500)
    assert not bad.history.patches() and not bad.history.evictions()


def test_of_two_vpas_on_one_workload_the_older_acts_and_the_newer_says_so(ns, snug):
    web = ns.workload("web")
    older, newer = ns.vpa(web, name="a"), ns.vpa(web, name="b")
    older.recommend(cpu="300m", memory="128Mi")
    newer.recommend(cpu="900m", memory="128Mi")
    snug.start("--roles=updater", SHORT_CANARY)

    eventually(lambda: web.sizes() == [size("300m", "128Mi")] * 2 and "OverlappingVPA" in newer.reasons())
    assert len(web.history.patches()) == 2
