"""Taking over from a release that stored version 1 of snug's state, and kept every limit in ratio to its request.

Each file in samples/version-1 holds one workload's objects as that release left them on the local cluster, less the
fields that the API server fills in. All but `guaranteed-in-place` began with a history from `support.history`.
"""

import json
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import yaml

from support.api import Json, manifest
from support.handles import Handle, Pod, Size, Vpa, Workload
from support.history import moved_in_time
from support.quantity import Mi
from support.reader import Reader
from support.updating import all_limits, memory_in_use, state
from support.waiting import consistently, eventually
from support.webhook import admitting

SAMPLES = Path(__file__).parent / "samples/version-1"


@dataclass
class Sample:
    workload: Workload
    vpa: Vpa
    checkpoint: Handle
    stored: dict[str, Json]  #: The last object of each kind, as loaded.

    @property
    def template_limits(self):
        size = Pod(self.stored["Deployment"]["spec"]["template"]).spec_size()
        return size.cpu_limit, size.memory_limit


def wait_until_controllers_see(ns, app, pods):
    """A ReplicaSet adds a pod for each that its controller has not seen yet. A PDB counts from the same cache."""
    spec = {"selector": {"matchLabels": {"app": app}}, "minAvailable": 1}
    pdb = ns.create(manifest("PodDisruptionBudget", app, spec=spec))
    eventually(lambda: pdb.get()["status"]["expectedPods"] == pods)
    pdb.delete()


def load(ns, file):
    """Pods come before their owners, which adopt them."""
    sample = yaml.safe_load(file.read_text())
    age = int(time.time() - datetime.fromisoformat(sample["taken"]).timestamp())
    ns.behave(file.stem, **sample["usage"])
    handles, stored = {}, {}
    for body in json.loads(moved_in_time(json.dumps(sample["objects"]), age)):
        body["metadata"]["namespace"] = ns.name
        if body["kind"] == "ReplicaSet":
            wait_until_controllers_see(ns, file.stem, sum(each["kind"] == "Pod" for each in sample["objects"]))
        stored[body["kind"]] = body
        handles[body["kind"]] = ns.owner(body) if body["kind"] == "Deployment" else ns.create(body)
    vpa = Vpa(ns.api, handles["VerticalPodAutoscaler"].get())
    ns.api.patch(f"{vpa.path}/status", {"status": stored["VerticalPodAutoscaler"]["status"]}, fieldManager="snug")
    return Sample(handles["Deployment"], vpa, handles["VerticalPodAutoscalerCheckpoint"], stored)


def load_all(ns):
    samples = {file.stem: load(ns, file) for file in sorted(SAMPLES.glob("*.yaml"))}
    for each in samples.values():
        each.workload.wait_ready()
        assert each.template_limits not in all_limits(each.workload)
    assert len(samples) == 6 and not ns.history().entries("deleted")
    return samples


def most_limits_changing_at_once(workload):
    """A pod that has its limits back may have its requests changed meanwhile."""
    in_force, changing, most = {}, set(), 0
    for entry in workload.history.entries():
        limits = {name: each.get("limits") for name, each in entry.resources.items()}
        if entry.kind in ("created", "resized"):
            in_force[entry.pod] = limits
            changing.discard(entry.pod)
        elif entry.kind == "patched" and limits != in_force[entry.pod]:
            changing.add(entry.pod)
        most = max(most, len(changing))
    return most


def test_limits_return_to_the_templates_one_pod_at_a_time_with_no_restart_or_eviction(ns, snug):
    samples = load_all(ns)

    admitting(snug.start())

    for name, each in samples.items():
        new = each.workload.next_pod().size()
        assert (new.cpu_limit, new.memory_limit) == each.template_limits, name
    for name, each in samples.items():
        eventually(lambda: all_limits(each.workload) == {each.template_limits})
        assert most_limits_changing_at_once(each.workload) == 1, name
    consistently(lambda: not ns.history().harm() and not ns.history().entries("down"))
    for name in ("burstable-in-place", "burstable-recreate", "cut-by-upstream"):
        # A request may have begun to follow use, which is 200Mi.
        assert all(200 * Mi <= size.memory <= 250 * Mi for size in samples[name].workload.sizes()), "the saving is kept"


def test_history_kills_and_past_changes_open_whole(ns, snug, tmp_path):
    samples = load_all(ns)
    # So that each target can only come from the checkpoint.
    for each in samples.values():
        ns.api.patch(f"{each.vpa.path}/status", {"status": {"recommendation": None}}, fieldManager="snug")

    snug.start()

    for name, each in samples.items():
        [before] = each.stored["VerticalPodAutoscaler"]["status"]["recommendation"]["containerRecommendations"]
        was_young = name == "guaranteed-in-place"
        eventually(lambda: was_young or each.vpa.target() == Size.of({"requests": before["target"]}))
        eventually(lambda: (each.vpa.condition("LowConfidence").get("status") == "True") == was_young)
        eventually(each.workload.history.resizes)
    reasons = {reason for each in samples.values() for reason in each.vpa.reasons()}
    assert not reasons & {"StateUnreadable", "CheckpointUnreadable", "UpstreamActive", "LimitBelowTemplate"}
    eventually(lambda: len(memory_in_use(ns)) == len(ns.items("Pod")))
    seen = time.time()
    eventually(lambda: snug.metric("snug_usage_last_success_timestamp_seconds") > seen + 2)

    snug.stop()
    explained = {item["name"]: item for item in Reader(ns, tmp_path).json("explain")["items"]}
    for name, each in samples.items():
        before, after = each.stored["VerticalPodAutoscalerCheckpoint"]["status"], each.checkpoint.get()["status"]
        assert after["firstSampleStart"] == before["firstSampleStart"]
        assert after["totalSamplesCount"] > before["totalSamplesCount"]
        past = [(change["pod"], change["reason"]) for change in state(each.stored["VerticalPodAutoscaler"])["changes"]]
        shown = [(change["pod"], change["reason"]) for change in explained[name]["changes"]]
        assert past and shown[: len(past)] == past
    [raised] = [state(pod)["raises"] for pod in samples["killed"].workload.pods() if "raises" in state(pod)]
    assert raised["app"]["kills"] == 1


def test_the_flag_for_the_old_rule_keeps_the_old_limits(ns, snug):
    samples = load_all(ns)
    # A kill below the template's limit returns it under every rule.
    del samples["killed"]
    before = {name: all_limits(each.workload) for name, each in samples.items()}

    admitting(snug.start("--limits=Proportional"))

    consistently(lambda: {name: all_limits(each.workload) for name, each in samples.items()} == before, seconds=8)
    new = samples["burstable-recreate"].workload.next_pod().size()
    assert {(new.cpu_limit, new.memory_limit)} == before["burstable-recreate"]
    assert not ns.history().harm()
