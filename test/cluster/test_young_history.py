"""Nothing falls on little evidence, and a template that a person has raised is believed."""

from support.handles import Size, size
from support.history import A_DAY, give_history, with_history
from support.manifests import container
from support.quantity import Gi, Mi
from support.updating import OTHER_RECOMMENDER, QUICK_ROUNDS, all_are, all_limits, cpus, held, untouched
from support.waiting import consistently, eventually
from support.webhook import admitting

ROOMY = container(cpu="1/2", memory="2Gi/4Gi")
TEMPLATE = size("1/2", "2Gi/4Gi")
QUIET = dict(cpu="20m", memory="200Mi")
BUSY = dict(cpu="1500m", memory="3Gi")


def is_young(vpa):
    return vpa.condition("LowConfidence").get("status") == "True"


def has_shrunk(size):
    return size.cpu < 500 and size.memory < Gi


def test_a_new_vpa_in_a_quiet_minute_takes_nothing_away_and_the_load_that_follows_does_no_harm(ns, snug):
    resized, recreated = (ns.workload(name, ROOMY, behaviour=QUIET) for name in ("resized", "recreated"))
    vpas = [ns.vpa(resized), ns.vpa(recreated, "Recreate")]

    admitting(snug.start(*QUICK_ROUNDS, "--in-recommendation-bounds-eviction-lifetime-threshold=1s"))

    eventually(lambda: all(has_shrunk(vpa.target()) for vpa in vpas))
    consistently(lambda: resized.sizes() == recreated.sizes() == [TEMPLATE] * 2, seconds=5)
    assert resized.next_pod().size() == recreated.next_pod().size() == TEMPLATE
    assert untouched(resized) and untouched(recreated) and all(map(is_young, vpas))

    resized.behave(**BUSY)
    eventually(lambda: all_are(resized, lambda size: size.memory >= 3 * Gi))
    assert not resized.history.harm() and resized.history.most_down() == 0


def test_after_a_day_the_requests_fall_the_limits_stay_and_the_load_does_no_harm(ns, snug):
    web = with_history(ns, "web", ROOMY, A_DAY, **QUIET)
    vpa = ns.vpa(web)

    admitting(snug.start(*QUICK_ROUNDS))

    eventually(lambda: all_are(web, has_shrunk))
    assert all_limits(web) == {(2000, 4 * Gi)} and not is_young(vpa)
    web.scale(3)
    web.wait_ready()
    assert has_shrunk(Size.of(web.history.entries("created")[-1].resources["app"]))
    assert all_limits(web) == {(2000, 4 * Gi)}

    web.behave(**BUSY)
    eventually(lambda: all_are(web, lambda size: size.memory >= 3 * Gi))
    assert not web.history.harm()


def test_a_young_container_grows_in_one_resource_and_keeps_the_other(ns, snug):
    web = ns.workload("web", container(cpu="10m", memory="2Gi/4Gi"), behaviour=dict(cpu="500m", memory="200Mi"))
    vpa = ns.vpa(web)

    admitting(snug.start(*QUICK_ROUNDS))

    eventually(lambda: all_are(web, lambda size: size.cpu >= 500))
    for each in (*web.sizes(), web.next_pod().size()):
        assert each.cpu >= 500 and (each.memory, each.memory_limit) == (2 * Gi, 4 * Gi)
    assert is_young(vpa)


def test_a_young_container_does_not_hold_back_an_old_one_in_the_same_pod(ns, snug):
    give_history(ns, "web", A_DAY, **QUIET)
    web = ns.workload("web", ROOMY, ROOMY | {"name": "added"}, behaviour=QUIET)
    vpa = ns.vpa(web)

    admitting(snug.start(*QUICK_ROUNDS))

    eventually(lambda: all_are(web, has_shrunk) and has_shrunk(vpa.target("added")))
    consistently(lambda: web.sizes("added") == [TEMPLATE] * 2)
    new = web.next_pod()
    assert has_shrunk(new.size()) and new.size("added") == TEMPLATE
    assert is_young(vpa) and "added" in vpa.condition("LowConfidence")["message"]


def test_the_annotation_shortens_or_lengthens_the_wait(ns, snug):
    trusting, wary = ns.workload("trusting", ROOMY, behaviour=QUIET), with_history(ns, "wary", ROOMY, A_DAY, **QUIET)
    impatient = ns.vpa(trusting, annotations={"snug.vpa/min-history": "5s"})
    patient = ns.vpa(wary, annotations={"snug.vpa/min-history": "72h"})

    snug.start(*QUICK_ROUNDS)

    eventually(lambda: all_are(trusting, has_shrunk) and has_shrunk(patient.target()))
    consistently(lambda: wary.sizes() == [TEMPLATE] * 2)
    assert is_young(patient) and not is_young(impatient)

    patient.annotate({"snug.vpa/min-history": None})
    eventually(lambda: all_are(wary, has_shrunk) and not is_young(patient))


def test_another_recommenders_targets_are_young_for_as_long_as_it_says_so(ns, snug):
    web = ns.workload("web", container(cpu="200m"))
    vpa = ns.vpa(web, spec=OTHER_RECOMMENDER)

    def say_young(status):
        others = [each for each in vpa.get()["status"]["conditions"] if each["type"] != "LowConfidence"]
        conditions = [*others, {"type": "LowConfidence", "status": status}]
        ns.api.patch(f"{vpa.path}/status", {"status": {"conditions": conditions}})

    vpa.recommend(cpu="600m", memory="128Mi")
    say_young("True")
    admitting(snug.start(*QUICK_ROUNDS))
    eventually(lambda: cpus(web) == [600] * 2)

    vpa.recommend(cpu="50m", memory="128Mi")
    consistently(lambda: cpus(web) == [600] * 2 and web.next_pod().size().cpu == 600)

    say_young("False")
    eventually(lambda: cpus(web) == [50] * 2)


def test_a_release_whose_template_asks_for_more_gets_it_whatever_the_history_says(ns, snug):
    web = with_history(ns, "web", container(memory="1Gi/1Gi"))
    vpa = ns.vpa(web)
    admitting(snug.start(*QUICK_ROUNDS))
    eventually(lambda: all_are(web, lambda size: size.memory < 300 * Mi))
    for old in web.pods():
        web.behave(pod=old, memory="200Mi", allocates_after=0)
    web.history.clear()

    # The new release takes its memory late, so that usage does not give it away.
    web.behave(memory="3Gi", allocates_after=3600)
    web.set_template(memory="4Gi/4Gi")

    eventually(lambda: len(web.history.entries("deleted")) == 2)
    for created in web.history.entries("created"):
        given = Size.of(created.resources["app"])
        assert (given.memory, given.memory_limit) == (4 * Gi, 4 * Gi)
    held(vpa, "TemplateRaised")
    web.behave(allocates_after=0)
    consistently(lambda: all_are(web, lambda size: size.memory == 4 * Gi) and not web.history.harm(), seconds=5)
