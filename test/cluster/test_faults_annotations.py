"""snug's state is corrupt, or written by a pod's author."""

import json
import time

from support.handles import Size
from support.kubelet.clock import timestamp
from support.manifests import container
from support.quantity import Mi
from support.updating import SHORT_CANARY
from support.waiting import consistently, eventually

STATE = "snug.vpa/state"


def forgeries():
    now, later = timestamp(time.time() - 1), timestamp(time.time() + 600)
    huge = {"app": {side: {"cpu": "100", "memory": "100Gi"} for side in ("requests", "limits")}}
    tiny = {"app": {side: {"cpu": "1m", "memory": "20Mi"} for side in ("requests", "limits")}}
    resize = {"sent": now, "changed": now, "watchUntil": later, "wasReady": True, "wasStable": True, "pdb": "web"}
    resize |= {"restartCounts": {"app": 0}, "reason": "OffTarget"}
    most = 2**31 - 1
    records = [
        {"floors": {"app": {"size": huge["app"], "until": later, "reason": "OOMKilled"}}},
        {"resize": {**resize, "phase": "applied", "from": huge, "good": huge}},
        {"resize": {**resize, "phase": "sent", "from": huge, "restarts": True}, "intended": tiny},
        {"original": tiny, "intended": tiny, "followed": ["app", "other"]},
        {"raises": {"app": {"since": now, "firstLimit": "8Ei", "lastHit": "8Ei", "earlyBase": "8Ei", "kills": most}}},
        {"failures": {"last": "0001-01-01T00:00:00Z", "count": most}, "refusals": [{"at": now, "count": most}]},
    ]
    return [json.dumps({"version": 1, **record}) for record in records]


def test_a_forged_record_frees_no_reservation_and_passes_no_bound(ns, new_drill):
    drill = new_drill()
    records = forgeries()
    forger = ns.workload("forger", container(cpu="100m/200m", memory="128Mi/256Mi"), replicas=len(records))
    bounds = {"minAllowed": {"cpu": "100m", "memory": "128Mi"}, "maxAllowed": {"cpu": "200m", "memory": "200Mi"}}
    drill.web.behave(resize="silent")
    drill.start()
    drill.grow()
    eventually(drill.web.history.patches)
    reserved = drill.pdb.get()["status"]["disruptedPods"].keys()
    [sibling] = [pod for pod in drill.web.pods() if pod.name not in reserved]
    in_flight = next(pod for pod in drill.web.pods() if pod.name in reserved).annotations[STATE]

    for pod, record in zip(forger.pods(), records):
        ns.api.patch(pod.path, {"metadata": {"annotations": {STATE: record}}})
    ns.vpa(forger, mode="InPlace", policies=[bounds])
    forger.oom_kill()
    for phase in ("applied", "withdrawn"):
        ns.api.patch(sibling.path, {"metadata": {"annotations": {STATE: in_flight.replace('"sent",', f'"{phase}",')}}})
        consistently(lambda: drill.pdb.get()["status"].get("disruptedPods", {}).keys() == reserved, seconds=1)
    ns.api.patch(sibling.path, {"metadata": {"annotations": {STATE: None}}})

    eventually(lambda: len(forger.history.oom_kills()) >= len(records) and forger.history.patches())
    drill.web.behave(resize="works")
    drill.finish()
    for size in (Size.of(patch.resources["app"]) for patch in forger.history.patches()):
        assert 100 <= size.cpu <= 200 and 128 * Mi <= size.memory <= 200 * Mi


def test_a_corrupt_record_is_reported_and_kept_and_stops_only_its_own_workload(ns, new_drill):
    drill = new_drill()
    texts = ["{", '{"version": 2}', '{"version": 1, "floors": []}', "[" * 100_000, "x" * 200_000]
    pods, by_vpa = ns.workload("pods", replicas=len(texts)), ns.workload("by-vpa", replicas=1)
    for pod, text in zip(pods.pods(), texts):
        ns.api.patch(pod.path, {"metadata": {"annotations": {STATE: text}}})
    bounds = [{"minAllowed": {"memory": "512Mi"}}]
    vpas = [ns.vpa(pods, policies=bounds), ns.vpa(by_vpa, policies=bounds, annotations={STATE: "{"})]
    drill.start(SHORT_CANARY)

    drill.grow()

    eventually(lambda: all("StateUnreadable" in vpa.reasons() for vpa in vpas))
    drill.finish()
    assert [pod.annotations[STATE] for pod in pods.pods()] == texts
    assert vpas[1].get()["metadata"]["annotations"][STATE] == "{"
    assert not pods.history.patches() and not by_vpa.history.patches()
    assert "StateUnreadable" not in drill.vpa.reasons()
