"""No pod is stranded with a size that was meant to pass: a boost, or a request that followed the load."""

from support.history import A_WEEK, give_history
from support.manifests import container
from support.quantity import Mi
from support.updating import OTHER_RECOMMENDER, QUICK_ROUNDS, SHORT_CANARY, all_are, cpus, held, memories
from support.waiting import consistently, eventually
from support.webhook import admitting


def boosted(ns, app, seconds=0):
    """A workload with no pods yet. Each will start with 1200m."""
    web = ns.workload("web", app, replicas=0, wait=False)
    boost = {"cpu": {"type": "Quantity", "quantity": "1", "durationSeconds": seconds}}
    vpa = ns.vpa(web, "InPlace", spec={"startupBoost": boost, **OTHER_RECOMMENDER})
    vpa.recommend(cpu="200m", memory="128Mi")
    return web, vpa


def start_pods(web):
    web.scale(2)
    web.wait_ready()
    assert cpus(web) == [1200] * 2


def test_a_request_at_its_night_time_low_returns_to_the_target_when_the_vpa_stops_following(ns, snug):
    def at_night(name):
        give_history(ns, name, A_WEEK, cpu="800m", memory="200Mi", cpu_lately="100m")
        return ns.workload(name, container(cpu="1", memory="250Mi"), behaviour=dict(cpu="100m", memory="200Mi"))

    workloads = [at_night(name) for name in ("off", "initial", "deleted")]
    off, initial, deleted = vpas = [ns.vpa(each) for each in workloads]
    snug.start(*QUICK_ROUNDS)
    eventually(lambda: all(all_are(each, lambda size: size.cpu < 200) for each in workloads))
    targets = [vpa.target().cpu for vpa in vpas]
    assert min(targets) >= 800

    off.patch({"spec": {"updatePolicy": {"updateMode": "Off"}}})
    initial.patch({"spec": {"updatePolicy": {"updateMode": "Initial"}}})
    deleted.delete()

    for workload, target in zip(workloads, targets):
        eventually(lambda: all_are(workload, lambda size: size.cpu == target), timeout=20)
    assert not ns.history().harm()


def test_a_boost_ends_in_its_own_time_after_its_vpa_was_deleted(ns, snug):
    web, vpa = boosted(ns, container(), seconds=6)
    admitting(snug.start(SHORT_CANARY))
    start_pods(web)

    vpa.delete()

    eventually(lambda: all_are(web, lambda size: 100 <= size.cpu <= 200), timeout=45)
    assert not web.history.harm()


def test_a_boost_that_cannot_end_does_not_keep_memory_from_growing(ns, snug):
    web, vpa = boosted(ns, container(restarts_on=["cpu"]))
    ns.pdb(web, maxUnavailable=0)
    admitting(snug.start(*QUICK_ROUNDS))
    start_pods(web)

    vpa.recommend(cpu="200m", memory="512Mi")

    eventually(lambda: memories(web) == [512 * Mi] * 2, timeout=20)
    assert cpus(web) == [1200] * 2 and not web.history.harm()


def test_a_boost_whose_end_needs_a_budget_that_snug_may_not_write_backs_off_and_starves_no_one(ns, snug):
    snug.installation.expects_denials = True
    for role in (each for each in snug.installation.objects if each["kind"].endswith("Role")):
        rules = [rule for rule in role["rules"] if "poddisruptionbudgets/status" not in rule["resources"]]
        ns.api.apply(role | {"rules": rules})
    web, vpa = boosted(ns, container(restarts_on=["cpu"]))
    ns.pdb(web, maxUnavailable=1)
    other = ns.workload("other")
    admitting(snug.start(*QUICK_ROUNDS, "--max-disruptions-per-minute=6"))
    start_pods(web)

    def attempts():
        return len(snug.requests("patch", "poddisruptionbudgets/status"))

    eventually(attempts)
    consistently(lambda: attempts() <= 4, seconds=8, pause=1)
    held(vpa, "PDBForbidden")
    assert not web.history.harm()

    ns.vpa(other, "Recreate", spec=OTHER_RECOMMENDER).recommend(cpu="300m", memory="128Mi")
    eventually(lambda: cpus(other) == [300] * 2, timeout=30)
