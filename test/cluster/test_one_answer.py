"""Admission, the recommender, the updater and the commands agree on who governs a pod, from when, and to what end."""

import time

import pytest

from support.history import with_history
from support.manifests import container
from support.quantity import Mi
from support.reader import Reader
from support.updating import OTHER_RECOMMENDER, QUICK_ROUNDS, cpus, held, untouched
from support.waiting import consistently, eventually
from support.webhook import admitting


def two_vpas(ns, workload, older_mode, newer_mode):
    """With targets of 300m and 600m. By name, the newer one comes first."""
    older = ns.vpa(workload, older_mode, name="z-older", spec=OTHER_RECOMMENDER)
    older.recommend(cpu="300m", memory="128Mi")
    time.sleep(1)  # An object's age is in whole seconds.
    newer = ns.vpa(workload, newer_mode, name="a-newer", spec=OTHER_RECOMMENDER)
    newer.recommend(cpu="600m", memory="128Mi")
    return older, newer


@pytest.mark.parametrize("mode", ["Recreate", "InPlace"])
def test_an_older_vpa_in_mode_initial_governs_for_the_updater_too_and_the_newer_one_says_so(ns, snug, mode):
    web = ns.workload("web")
    older, newer = two_vpas(ns, web, "Initial", mode)

    admitting(snug.start(*QUICK_ROUNDS))

    assert web.next_pod().size().cpu == 300
    consistently(lambda: untouched(web), seconds=5)
    held(newer, "OverlappingVPA", saying=older.name)
    assert "OverlappingVPA" not in older.reasons()


def test_a_vpa_that_acts_governs_before_an_older_one_that_is_off(ns, snug):
    web = ns.workload("web")
    older, newer = two_vpas(ns, web, "Off", "InPlace")

    admitting(snug.start(*QUICK_ROUNDS))

    eventually(lambda: cpus(web) == [600] * 2)
    assert web.next_pod().size().cpu == 600
    held(older, "OverlappingVPA", saying=newer.name)


def test_a_new_vpa_disrupts_nothing_before_the_pdb_that_is_applied_just_after_it(ns, snug):
    web = ns.workload("web")
    admitting(snug.start("--updater-interval=10s"))

    vpa = ns.vpa(web, "Recreate", spec=OTHER_RECOMMENDER)
    vpa.recommend(cpu="600m", memory="128Mi")

    consistently(lambda: untouched(web), seconds=2)
    held(vpa, "NewVPA")
    pdb = ns.pdb(web, maxUnavailable=0)
    ns.limit_range({"max": {"cpu": "400m"}})
    held(vpa, "PDBExhausted")
    assert untouched(web)

    pdb.patch({"spec": {"maxUnavailable": 1}})
    eventually(lambda: cpus(web) == [400] * 2)
    assert web.history.most_down() == 1


def test_with_resizes_turned_off_an_in_place_mode_is_sized_as_one_that_recreates(ns, snug):
    app = container(cpu="1/2", memory="1Gi/2Gi", livenessProbe={"tcpSocket": {"port": 8080}})
    twins = [with_history(ns, name, app, memory="600Mi", replicas=1) for name in ("in-place", "recreate")]
    vpas = [ns.vpa(twins[0], "InPlaceOrRecreate"), ns.vpa(twins[1], "Recreate")]

    admitting(snug.start("--in-place=false"))

    eventually(lambda: all(vpa.recommendation() for vpa in vpas))
    eventually(lambda: twins[1].next_pod().size().memory < 1000 * Mi)
    eventually(lambda: vpas[0].target() == vpas[1].target(), timeout=10)
    eventually(lambda: twins[0].next_pod().size() == twins[1].next_pod().size(), timeout=10)
    assert "snug.vpa/following" not in vpas[0].get()["metadata"].get("annotations", {})


def test_during_a_pause_explain_gives_the_size_that_a_new_pod_then_gets(ns, snug, tmp_path):
    web = ns.workload("web", container(cpu="400m", memory="512Mi"))
    vpa = ns.vpa(web, spec=OTHER_RECOMMENDER, annotations={"snug.vpa/pause": "true"})
    vpa.recommend(cpu="50m", memory="1Gi")
    admitting(snug.start(*QUICK_ROUNDS))

    [item] = Reader(ns, tmp_path).json("explain", "web")["items"]

    [app], new = item["containers"], web.next_pod().size()
    assert (app["cpuMillicores"]["request"], app["memoryBytes"]["request"]) == (new.cpu, new.memory) == (400, 1024 * Mi)
