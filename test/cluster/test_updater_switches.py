"""Pause and skip, and how the updater says what it does and what it does not."""

from datetime import datetime, timedelta, timezone

import pytest

from support.api import path_of
from support.handles import Handle, size
from support.manifests import container
from support.updating import EVICTING, QUICK_DECREASES, SHORT_CANARY, UPDATER, cpus, held, state, untouched
from support.waiting import consistently, eventually
from support.webhook import admitting


@pytest.mark.parametrize("where", ["VPA", "namespace", "snug's namespace"])
def test_while_paused_pods_grow_and_nothing_shrinks_or_is_disrupted(ns, snug, where):
    web, db = ns.workload("web", container(cpu="200m"), wait=False), ns.workload("db")
    vpas = [ns.vpa(web), ns.vpa(db, "Recreate")]
    own = Handle(ns.api, ns.api.get(path_of("Namespace", snug.installation.name)))
    switches = {"VPA": vpas, "namespace": [ns], "snug's namespace": [own]}[where]
    for each in switches:
        each.annotate({"snug.vpa/pause": "true"})
    for vpa in vpas:
        vpa.recommend(cpu="50m", memory="256Mi")
    snug.start(EVICTING, SHORT_CANARY)

    eventually(lambda: web.sizes() == [size("200m", "256Mi")] * 2)
    held(vpas[1], "Paused")
    assert untouched(db)

    soon = (datetime.now(timezone.utc) + timedelta(seconds=2)).isoformat()
    for each in switches:
        each.annotate({"snug.vpa/pause": soon})
    eventually(lambda: web.sizes() == db.sizes() == [size("50m", "256Mi")] * 2)
    eventually(lambda: "Paused" not in vpas[1].reasons())


def test_skipped_pods_and_containers_and_those_in_mode_off_stay_as_they_are(ns, snug):
    def skipping(name, value):
        annotations = {"annotations": {"snug.vpa/skip": value}}
        return ns.workload(name, *map(container, ("app", "log", "cache", "off")), pod_metadata=annotations)

    whole, part = skipping("whole", "true"), skipping("part", "log, cache")
    for vpa in (ns.vpa(whole, "Recreate"), ns.vpa(part, policies=[{"containerName": "off", "mode": "Off"}])):
        for name in ("app", "log", "cache", "off"):
            vpa.recommend(name, cpu="300m", memory="128Mi")
    snug.start(EVICTING, SHORT_CANARY)

    eventually(lambda: cpus(part) == [300] * 2)
    assert cpus(part, "log") == cpus(part, "cache") == cpus(part, "off") == [100] * 2
    assert untouched(whole)


def test_eviction_requirements_bind_resizes_too(ns, snug):
    web = ns.workload("web", container(cpu="200m"))
    vpa = ns.vpa(web, evictionRequirements=[{"resources": ["cpu"], "changeRequirement": "TargetHigherThanRequests"}])
    vpa.recommend(cpu="50m", memory="128Mi")
    snug.start(UPDATER, *QUICK_DECREASES, SHORT_CANARY)
    held(vpa, "EvictionRequirements")
    assert untouched(web)

    vpa.recommend(cpu="400m", memory="128Mi")
    eventually(lambda: cpus(web) == [400] * 2)


def test_a_boost_ends_in_every_mode_and_one_that_cannot_end_evicts_nothing(ns, snug):
    boost = {"startupBoost": {"cpu": {"type": "Quantity", "quantity": "1"}}}
    workloads = [ns.workload(name, replicas=0, wait=False) for name in ("off", "recreate", "stuck")]
    off, recreate, stuck = workloads
    stuck.behave(resize="unsupported")
    vpas = [ns.vpa(each, mode, spec=boost) for each, mode in zip(workloads, ("Off", "Recreate", "InPlaceOrRecreate"))]
    for vpa in vpas:
        vpa.recommend(cpu="200m", memory="128Mi")
    admitting(snug.start(EVICTING, SHORT_CANARY))
    for each in workloads:
        each.scale(2)

    eventually(lambda: cpus(off) == [100] * 2 and cpus(recreate) == [200] * 2)
    assert off.history.entries("created")[0].resources["app"]["requests"]["cpu"] == "1200m"
    held(vpas[2], "ResizeUnsupported")
    assert cpus(stuck) == [1200] * 2 and not ns.history().evictions()


def test_a_reason_is_a_condition_while_it_lasts_one_event_and_a_counter_label(ns, snug):
    web = ns.workload("web", container(restarts_on=["memory"]))
    pdb = ns.pdb(web, maxUnavailable=0)
    vpa = ns.vpa(web)
    vpa.recommend(cpu="100m", memory="256Mi")
    snug.start(UPDATER)

    held(vpa, "PDBExhausted", saying="loosen the PDB")
    assert snug.metric("snug_refusals_total", reason="PDBExhausted") == 1
    assert snug.metric("snug_workloads_held", reason="PDBExhausted") == 1
    eventually(lambda: ns.events("PDBExhausted"))
    snug.restart()
    consistently(lambda: len(ns.events("PDBExhausted")) == 1)

    pdb.patch({"spec": {"maxUnavailable": 1}})
    eventually(lambda: snug.metric("snug_actions_total", action="restart", reason="OutsideBounds") == 2)
    eventually(lambda: not vpa.reasons())
    assert len(ns.events("PDBExhausted")) == 1
    for event in ns.events("InPlaceResizedByVPA"):
        assert event["message"].startswith("OutsideBounds: ") and "memory 256Mi/-" in event["message"]
    lines = snug.logs(action="restart", reason="OutsideBounds")
    assert len(lines) == 2 and "target 256Mi" in lines[0]["evidence"] and "128Mi" in lines[0]["from"]
    eventually(lambda: [change["reason"] for change in state(vpa.get())["changes"]] == ["OutsideBounds"] * 2)


@pytest.mark.parametrize("text", ['{"version": 99}', "{not json"])
def test_state_that_cannot_be_read_is_kept_and_stops_only_its_own_pod_or_workload(ns, snug, text):
    web, db = ns.workload("web", wait=False), ns.workload("db")
    vpas = [ns.vpa(web), ns.vpa(db, annotations={"snug.vpa/state": text})]
    odd = web.wait_ready()[0]
    ns.api.patch(odd.path, {"metadata": {"annotations": {"snug.vpa/state": text}}})
    for vpa in vpas:
        vpa.recommend(cpu="300m", memory="128Mi")
    snug.start(UPDATER)

    eventually(lambda: cpus(web) == [100, 300])
    assert odd.name in held(vpas[0], "StateUnreadable") and held(vpas[1], "StateUnreadable")
    for subject in (web.pods()[0], vpas[1].get()):
        assert subject["metadata"]["annotations"]["snug.vpa/state"] == text
    assert untouched(db)
