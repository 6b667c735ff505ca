"""History at rest: across restarts, failed look-ups, and a swap with upstream's recommender."""

import json
import time

from support.api import manifest
from support.kubelet.clock import timestamp
from support.manifests import container
from support.quantity import Gi, Mi
from support.updating import untouched
from support.waiting import consistently, eventually
from support.webhook import admitting

RECOMMENDER = "--roles=recommender"
DAY = 86400
#: Upstream's targets for a history that lies in these buckets.
CPU_BUCKET, CPU_TARGET = 36, 1168
MEMORY_BUCKET, MEMORY_TARGET = 47, 2162292018
SAMPLES = 8 * 1440


def upstreams_checkpoint(ns, vpa, annotations={}, **status):
    """Eight days of it."""
    now = time.time()

    def histogram(bucket):
        return {"referenceTimestamp": timestamp(now), "bucketWeights": {str(bucket): 10000}, "totalWeight": 300.5}

    status = {
        "version": "v3",
        "lastUpdateTime": timestamp(now - 60),
        "firstSampleStart": timestamp(now - 8 * DAY),
        "lastSampleStart": timestamp(now - 60),
        "totalSamplesCount": SAMPLES,
        "cpuHistogram": histogram(CPU_BUCKET),
        "memoryHistogram": histogram(MEMORY_BUCKET),
    } | status
    spec = {"vpaObjectName": vpa, "containerName": "app"}
    metadata = {"annotations": annotations} if annotations else {}
    return ns.create(
        manifest("VerticalPodAutoscalerCheckpoint", f"{vpa}-app", metadata=metadata, spec=spec, status=status)
    )


def forget_status(vpa):
    vpa.api.patch(f"{vpa.path}/status", {"status": None})


def test_a_takeover_keeps_the_history_stays_on_classic_and_leaves_it_readable(ns, snug):
    web = ns.workload("web", container(cpu=f"{CPU_TARGET}m", memory=f"{MEMORY_TARGET}/{MEMORY_TARGET}"))
    vpa = ns.vpa(web, mode="Recreate")
    checkpoint = upstreams_checkpoint(ns, "web")
    before = checkpoint.get()["status"]
    # Upstream answered a kill today, which its checkpoint does not hold yet.
    killed = ns.workload("killed", container(cpu=f"{CPU_TARGET}m", memory="3Gi/3Gi"))
    killed_vpa = ns.vpa(killed, mode="InPlaceOrRecreate")
    killed_vpa.recommend(cpu=f"{CPU_TARGET}m", memory="3Gi")
    upstreams_checkpoint(ns, "killed")

    admitting(snug.start("--in-recommendation-bounds-eviction-lifetime-threshold=1s"))

    eventually(lambda: (vpa.target().cpu, vpa.target().memory) == (CPU_TARGET, MEMORY_TARGET))
    consistently(lambda: untouched(web) and untouched(killed), seconds=5)
    assert killed_vpa.target().memory == 3 * Gi and killed_vpa.target(field="lowerBound").memory < 3 * Gi

    snug.stop()
    after = checkpoint.get()["status"]
    assert after.keys() == before.keys() and after["version"] == "v3"
    assert after["totalSamplesCount"] > SAMPLES and after["firstSampleStart"] == before["firstSampleStart"]
    for name, bucket in ("cpuHistogram", CPU_BUCKET), ("memoryHistogram", MEMORY_BUCKET):
        weights = after[name]["bucketWeights"]
        assert after[name].keys() == before[name].keys() and after[name]["totalWeight"] > 300.5
        assert weights[str(bucket)] == 10000
        assert all(0 <= int(index) <= 175 and type(weight) is int for index, weight in weights.items())

    forget_status(vpa)
    snug.restart()
    eventually(lambda: vpa.target().memory == MEMORY_TARGET)
    assert json.loads(checkpoint.get()["metadata"]["annotations"]["snug.vpa/history"])["inherited"]


def test_a_start_up_peak_and_a_kill_outlive_a_crash_and_a_failed_look_up(ns, snug):
    booting = {"memory": "150Mi", "startup_memory": "400Mi", "startup_seconds": 3600}
    web = ns.workload("web", container(memory="1Gi/1Gi"), replicas=1, behaviour=booting)
    vpa = ns.vpa(web, mode="Off")
    snug.start(RECOMMENDER)
    eventually(lambda: vpa.target().memory >= 460 * Mi)
    web.behave(startup_seconds=0)
    web.oom_kill()

    def stored():
        [checkpoint] = eventually(lambda: ns.items("VerticalPodAutoscalerCheckpoint"))
        return json.loads(checkpoint["metadata"]["annotations"]["snug.vpa/history"])

    eventually(lambda: stored().get("killedAt") == Gi)
    assert stored()["startMemory"] >= 400 * Mi
    snug.kill()
    vpa.patch({"spec": {"targetRef": {"name": "missing"}}})
    forget_status(vpa)

    snug.start(RECOMMENDER, "--checkpoints-gc-interval=1s")
    eventually(lambda: vpa.condition("ConfigUnsupported"))
    consistently(lambda: stored()["killedAt"] == Gi)
    vpa.patch({"spec": {"targetRef": {"name": "web"}}})

    eventually(lambda: not vpa.condition("ConfigUnsupported") and not vpa.condition("NoPodsMatched"))
    assert 1228 * Mi <= vpa.target().memory < 1500 * Mi


def test_a_repeated_sample_counts_once(ns, snug):
    vpa = ns.vpa(ns.workload("web", replicas=1), mode="Off")
    snug.start(RECOMMENDER, "--usage-stale-after=2s")
    eventually(vpa.recommendation)
    ns.simulate(metrics="stale")
    eventually(lambda: "UsageStale" in vpa.reasons())

    def samples():
        snug.stop()
        return ns.items("VerticalPodAutoscalerCheckpoint")[0]["status"]["totalSamplesCount"]

    before = samples()
    snug.restart()
    eventually(lambda: snug.metric("vpa_recommender_metric_server_responses") >= 3)
    assert samples() == before


def test_a_broken_checkpoint_is_reported_and_kept_and_stops_no_other_workload(ns, snug):
    faults = {
        "version": ({"version": "v9"}, 'status.version is "v9"'),
        "bucket": ({"memoryHistogram": {"bucketWeights": {"999": 1}}}, "memoryHistogram.bucketWeights is not valid"),
        "text": ({"annotations": {"snug.vpa/history": "{"}}, "is not JSON"),
        "future": ({"annotations": {"snug.vpa/history": '{"version":2}'}}, "does not know"),
    }
    vpas = {name: ns.vpa(ns.workload(name, replicas=1), mode="Off") for name in (*faults, "sound", "hollow")}
    broken = {name: upstreams_checkpoint(ns, name, **fault) for name, (fault, _) in faults.items()}
    before = {name: checkpoint.get() for name, checkpoint in broken.items()}
    vpas["version"].recommend(cpu="1", memory="2Gi")
    upstreams_checkpoint(ns, "sound")
    upstreams_checkpoint(ns, "hollow", memoryHistogram={"totalWeight": 5})
    ns.behave("hollow", memory="1Gi")
    orphan = upstreams_checkpoint(ns, "gone")

    snug.start(RECOMMENDER, "--checkpoints-gc-interval=1s", "--checkpoints-retention=2s", "--min-history=0s")

    for name, (_, cause) in faults.items():
        eventually(lambda: cause in vpas[name].condition("RecommendationCheckpointUnreadable").get("message", ""))
    eventually(lambda: vpas["sound"].target().memory == MEMORY_TARGET)
    eventually(lambda: vpas["hollow"].target().memory > Gi)
    eventually(lambda: orphan.name not in str(ns.items("VerticalPodAutoscalerCheckpoint")))
    assert vpas["version"].target().memory == 2 * Gi
    assert not {"CheckpointUnreadable", "LowConfidence"} & vpas["sound"].reasons()
    eventually(lambda: "stored history" in vpas["version"].condition("LowConfidence").get("message", ""))
    snug.restart()
    assert {name: checkpoint.get() for name, checkpoint in broken.items()} == before

    broken["text"].delete()
    eventually(lambda: "CheckpointUnreadable" not in vpas["text"].reasons())
