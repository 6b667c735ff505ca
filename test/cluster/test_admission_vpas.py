"""VerticalPodAutoscalers, as the webhook checks them."""

import json

import pytest

from support.api import ApiError, manifest
from support.quantity import Gi
from support.updating import OTHER_RECOMMENDER, held
from support.waiting import eventually
from support.webhook import admitting

WEB = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
POLICY = "spec.resourcePolicy.containerPolicies[0]"


def policy(**fields):
    return {"resourcePolicy": {"containerPolicies": [{"containerName": "*", **fields}]}}


def submit(ns, spec, annotations={}):
    metadata = {"namespace": ns.name, "annotations": annotations}
    body = manifest("VerticalPodAutoscaler", "web", metadata=metadata, spec={"targetRef": WEB, **spec})
    return ns.api.create(body, dryRun="All")


def refused_fields(request):
    with pytest.raises(ApiError, match="admission webhook") as refusal:
        request()
    assert refusal.value.code == 422
    return [cause["field"] for cause in json.loads(refusal.value.body)["details"]["causes"]]


def test_an_invalid_vpa_is_refused_with_the_path_of_each_field(ns, snug):
    fractional = {"cpu": {"type": "Quantity", "quantity": "0.5m"}}
    cases = [
        ({"targetRef": {**WEB, "name": ""}}, ["spec.targetRef.name"]),
        ({"recommenders": [{"name": "a"}, {"name": "b"}]}, ["spec.recommenders"]),
        ({"updatePolicy": {"minReplicas": 0}}, ["spec.updatePolicy.updateMode", "spec.updatePolicy.minReplicas"]),
        ({"startupBoost": {"cpu": {"type": "Factor", "factor": 0}}}, ["spec.startupBoost.cpu.factor"]),
        (policy(startupBoost=fractional), [f"{POLICY}.startupBoost.cpu.quantity"]),
        (policy(containerName=""), [f"{POLICY}.containerName"]),
        (policy(minAllowed={"cpu": "2"}, maxAllowed={"cpu": "1"}), [f"{POLICY}.maxAllowed[cpu]"]),
        (policy(minAllowed={"cpu": "0.5m"}), [f"{POLICY}.minAllowed[cpu]"]),
        (policy(minAllowed={"memory": "-1Gi"}), [f"{POLICY}.minAllowed[memory]"]),
        (policy(controlledResources=["cpu", "gpu"]), [f"{POLICY}.controlledResources[1]"]),
        (policy(mode="Off", controlledValues="RequestsAndLimits"), [f"{POLICY}.controlledValues"]),
        (policy(oomBumpUpRatio="0.9", oomMinBumpUp="-1"), [f"{POLICY}.oomBumpUpRatio", f"{POLICY}.oomMinBumpUp"]),
    ]
    admitting(snug.start("--roles=admission"))

    assert [refused_fields(lambda: submit(ns, spec)) for spec, _ in cases] == [fields for _, fields in cases]
    algorithm = {"snug.vpa/algorithm": "fast"}
    assert refused_fields(lambda: submit(ns, {}, algorithm)) == ["metadata.annotations[snug.vpa/algorithm]"]


def test_a_likely_typo_draws_a_warning_and_a_sound_vpa_none(ns, snug):
    twice = {"resourcePolicy": {"containerPolicies": [{"containerName": "app"}] * 2}}
    all_twice = {"resourcePolicy": {"containerPolicies": [{"containerName": "*"}] * 2}}
    cases = [
        (policy(maxAllowed={"memory": "100m"}), {}, f"{POLICY}.maxAllowed[memory]", "is 0.1 bytes"),
        (policy(minAllowed={"memory": 512}), {}, f"{POLICY}.minAllowed[memory]", "as in 100Mi"),
        (policy(maxAllowed={"cpu": "500"}), {}, f"{POLICY}.maxAllowed[cpu]", "as in 500m"),
        (policy(maxAllowed={"mem": "1Gi"}), {}, f"{POLICY}.maxAllowed[mem]", "has no effect"),
        ({"targetRef": {**WEB, "kind": "deployment"}}, {}, "spec.targetRef.kind", "did you mean Deployment?"),
        ({"updatePolicy": {"updateMode": "Auto"}}, {}, "spec.updatePolicy.updateMode", "deprecated"),
        (twice, {}, "containerPolicies[1].containerName", "containerPolicies[0] counts"),
        (all_twice, {}, "containerPolicies[0].containerName", "containerPolicies[1] counts"),
        ({}, {"snug.vpa/pause": "tomorrow"}, "annotations[snug.vpa/pause]", "pauses with no end"),
        ({}, {"snug.vpa/paused": "true"}, "annotations[snug.vpa/paused]", "not an annotation that snug knows"),
        ({}, {"snug.vpa/skip": "true"}, "annotations[snug.vpa/skip]", "belongs on the pod template"),
    ]
    admitting(snug.start("--roles=admission"))

    for spec, annotations, path, words in cases:
        submit(ns, spec, annotations)
        [warning] = ns.api.warnings
        assert f"{path}: " in warning and words in warning

    sound = policy(minAllowed={"memory": "1.2Gi", "cpu": 1}, maxAllowed={"memory": "0"}, oomBumpUpRatio="1.5")
    stored = submit(ns, sound, {"snug.vpa/pause": "2031-01-02T15:04:05Z"})
    assert ns.api.warnings == []
    assert stored["spec"] == {"targetRef": WEB, **sound, "updatePolicy": {"updateMode": "Recreate"}}


def test_an_invalid_vpa_that_got_in_has_a_condition_stops_nothing_and_can_be_mended(ns, snug):
    broken, sound = (ns.workload(name, replicas=1, behaviour=dict(cpu="500m")) for name in ("broken", "sound"))
    vpa = ns.vpa(broken, policies=[{"minAllowed": {"cpu": "2"}, "maxAllowed": {"cpu": "1"}}])
    ns.vpa(sound)
    admitting(snug.start())

    eventually(lambda: f"{POLICY}.maxAllowed[cpu]" in vpa.condition("ConfigUnsupported").get("message", ""))
    eventually(lambda: sound.sizes()[0].cpu >= 500)
    assert not broken.history.patches() and ns.pod("new", owner=broken, dry_run=True).spec_size().cpu == 100

    vpa.annotate({"note": "an old error does not block other changes"})
    assert "is below minAllowed" in ns.api.warnings[0]
    worse = {"spec": {"updatePolicy": {"minReplicas": 0}}}
    assert refused_fields(lambda: vpa.patch(worse)) == ["spec.updatePolicy.minReplicas"]

    vpa.patch({"spec": policy(maxAllowed={"cpu": "1"})})
    eventually(lambda: broken.sizes()[0].cpu >= 500 and not vpa.condition("ConfigUnsupported"))


def test_a_condition_names_the_one_of_two_policies_that_counts(ns, snug):
    def twice(name):
        return [{"containerName": name, "minAllowed": {"memory": least}} for least in ("1Gi", "2Gi")]

    by_name = ns.vpa(ns.workload("by-name", replicas=1), mode="Off", policies=twice("app"))
    for_all = ns.vpa(ns.workload("for-all", replicas=1), mode="Off", policies=twice("*"))
    foreign = ns.vpa(ns.workload("foreign", replicas=1), mode="Off", policies=twice("app"), spec=OTHER_RECOMMENDER)
    foreign.recommend(memory="1Gi")
    snug.start()

    for vpa, counts in (by_name, 0), (for_all, 1):
        eventually(lambda: vpa.target().memory == (counts + 1) * Gi)
        assert f"containerPolicies[{counts}] counts" in vpa.condition("RecommendationPolicyIgnored")["message"]
    held(foreign, "PolicyIgnored", saying="containerPolicies[0] counts")
