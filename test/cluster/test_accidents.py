"""History outlives a restore from a backup, a VPA that is replaced or created again, and a name at the limit."""

import json
import time

import pytest

from support.history import A_WEEK, give_history, with_history
from support.manifests import container
from support.quantity import Gi, Mi
from support.updating import QUICK_ROUNDS, all_are, state
from support.waiting import consistently, eventually
from support.webhook import admitting

RECOMMENDER = "--roles=recommender"
CHECKPOINT = "VerticalPodAutoscalerCheckpoint"


def as_restored(stored, annotations=True):
    """What Velero creates from a backup: no status, and none of the metadata that the server sets."""
    kept = ("name", "namespace", *(["annotations"] if annotations else []))
    metadata = {key: value for key, value in stored["metadata"].items() if key in kept}
    return {key: stored[key] for key in ("apiVersion", "kind", "spec")} | {"metadata": metadata}


def backup_of_a_busy_week(ns, vpa):
    checkpoint = give_history(ns, vpa, A_WEEK, "1", "2Gi")
    backup = as_restored(checkpoint.get())
    checkpoint.delete()
    return backup


def has_the_busy_week(vpa):
    target = vpa.target()
    assert target.cpu >= 1000 and target.memory >= 2 * Gi
    assert not {"LowConfidence", "CheckpointUnreadable"} & vpa.reasons()
    return True


def stored_history(ns):
    [checkpoint] = ns.items(CHECKPOINT) or [{}]
    assert checkpoint.get("status"), "no checkpoint has been written"
    return json.loads(checkpoint["metadata"]["annotations"]["snug.vpa/history"])


@pytest.mark.parametrize("algorithm", ["adaptive", "classic"])
def test_a_checkpoint_that_is_restored_without_its_status_long_before_its_vpa_is_used_and_kept_up(ns, snug, algorithm):
    web = ns.workload("web", replicas=1)
    snug.start(RECOMMENDER, f"--algorithm={algorithm}", "--checkpoints-gc-interval=1s")
    ns.create(backup_of_a_busy_week(ns, "web"))
    consistently(lambda: ns.items(CHECKPOINT), seconds=3)

    vpa = ns.vpa(web, mode="Off")

    eventually(lambda: has_the_busy_week(vpa))
    snug.stop()
    assert len(stored_history(ns)["memoryPeaks"]) >= A_WEEK


def test_a_checkpoint_that_is_restored_over_a_new_one_is_merged_with_it(ns, snug):
    backup = backup_of_a_busy_week(ns, "web")
    web = ns.workload("web", container(memory="4Gi/4Gi"), replicas=1)
    vpa = ns.vpa(web, mode="Off")
    snug.start(RECOMMENDER)
    eventually(vpa.recommendation)
    web.oom_kill()
    eventually(lambda: stored_history(ns).get("killedAt") == 4 * Gi)

    path = f"/apis/autoscaling.k8s.io/v1/namespaces/{ns.name}/verticalpodautoscalercheckpoints/web-app"
    ns.api.patch(path, {"metadata": backup["metadata"], "status": None})

    eventually(lambda: has_the_busy_week(vpa) and len(stored_history(ns)["memoryPeaks"]) >= A_WEEK)
    assert stored_history(ns)["killedAt"] == 4 * Gi and vpa.target().memory > 4 * Gi


def test_a_restored_vpa_leaves_room_for_its_checkpoint_and_nothing_falls_until_that_comes(ns, snug):
    backup = backup_of_a_busy_week(ns, "web")
    web = ns.workload("web", container(cpu="2", memory="4Gi"), replicas=1)
    admitting(snug.start(*QUICK_ROUNDS))
    observed = {"version": 1, "algorithm": "adaptive", "containers": {"app": {"young": False}}}

    vpa = ns.vpa(web, annotations={"snug.vpa/observed": json.dumps(observed)})

    eventually(vpa.recommendation)
    consistently(lambda: not ns.items(CHECKPOINT) and web.next_pod().size().memory == 4 * Gi, seconds=4)
    assert not web.history.patches()
    ns.create(backup)
    eventually(lambda: has_the_busy_week(vpa))
    eventually(lambda: all_are(web, lambda size: 2 * Gi <= size.memory < 3 * Gi))


def test_a_vpa_that_is_replaced_or_created_again_keeps_its_history_and_what_trouble_has_taught(ns, snug):
    web = with_history(ns, "web", container(cpu="1/2", memory="2Gi/4Gi"), replicas=2)
    vpa = ns.vpa(web)
    admitting(snug.start(*QUICK_ROUNDS, "--checkpoints-gc-interval=1s"))
    eventually(lambda: all_are(web, lambda size: size.cpu < 1000 and size.memory < 300 * Mi))
    time.sleep(3)  # An exit in the second of a resize is put down to that resize.
    sick = web.pods()[0]
    web.behave(pod=sick, runs_for=0, exit_code=143)
    eventually(lambda: all_are(web, lambda size: size.cpu == 1000))
    # From here on only the VPA's annotation tells of the trouble.
    ns.api.delete(sick.path)
    eventually(lambda: web.history.entries("deleted") and web.wait_ready())
    troubles = state(vpa.get())["troubles"]
    from_git = as_restored(vpa.get(), annotations=False)

    def keeps_the_templates_cpu():
        assert web.next_pod().size().cpu == 1000
        return all_are(web, lambda size: size.cpu == 1000)

    def assert_nothing_is_lost():
        consistently(keeps_the_templates_cpu, seconds=3)
        eventually(lambda: state(vpa.get()).get("troubles") == troubles and vpa.target().memory < Gi)
        assert "snug.vpa/observed" in vpa.get()["metadata"]["annotations"] and "LowConfidence" not in vpa.reasons()

    def replace():
        version = {"resourceVersion": vpa.get()["metadata"]["resourceVersion"]}
        return ns.api.request("PUT", vpa.path, from_git | {"metadata": from_git["metadata"] | version})

    assert "annotations" not in eventually(replace)["metadata"]
    assert_nothing_is_lost()

    vpa.delete()
    consistently(lambda: ns.items(CHECKPOINT), seconds=4)
    ns.create(from_git)
    assert_nothing_is_lost()


def test_vpas_whose_checkpoints_cannot_have_the_usual_name_keep_their_history_across_a_crash(ns, snug):
    containers = {"a" * 251: "app", "a" * 252: "app", "a" * 253: "app", "web-x": "app", "web": "x-app"}
    vpas = {}
    for index, (name, app) in enumerate(containers.items()):
        workload = ns.workload(f"w{index}", container(app), replicas=1, behaviour={"memory": "64Mi"})
        vpas[name] = ns.vpa(workload, mode="Off", name=name)
    snug.start(RECOMMENDER)

    def first_samples():
        found = {each["spec"]["vpaObjectName"]: each["status"]["firstSampleStart"] for each in ns.items(CHECKPOINT)}
        assert found.keys() == containers.keys() and len(ns.items(CHECKPOINT)) == len(containers)
        return found

    before = eventually(first_samples)
    snug.kill()
    snug.restart()
    eventually(lambda: snug.metric("vpa_recommender_metric_server_responses") >= 2)
    snug.stop()
    assert first_samples() == before and snug.requests("patch", "verticalpodautoscalercheckpoints")
    assert not any("CheckpointUnreadable" in vpa.reasons() for vpa in vpas.values())
