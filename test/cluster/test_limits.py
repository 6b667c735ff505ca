"""The limit rules: how each is chosen, and how far it lets a limit fall."""

import pytest

from support.api import manifest
from support.handles import size
from support.history import A_DAY, with_history
from support.manifests import container
from support.quantity import Gi, Mi
from support.updating import OTHER_RECOMMENDER, QUICK_ROUNDS, all_are, all_limits, held, limits, untouched
from support.waiting import consistently, eventually
from support.webhook import admitting

ROOMY = container(cpu="500m/2", memory="1Gi/4Gi")
GUARANTEED = container(cpu="1/1", memory="4Gi/4Gi")


def rule(text):
    return {"snug.vpa/limits": text}


def rules_shown(size):
    """For CPU and memory, of a `ROOMY` container that has used 100m and 200Mi for a week."""
    cpu = "Keep" if size.cpu_limit == 2000 else "Proportional" if 400 <= size.cpu_limit <= 600 else size.cpu_limit
    # The published peak may be up to a step of 16Mi high.
    fitted = pytest.approx(1.1 * (208 + 256) * Mi, abs=1.1 * 8 * Mi)
    memory = {4 * Gi: "Keep", 4 * size.memory: "Proportional"}.get(size.memory_limit, size.memory_limit)
    return cpu, "Fit" if size.memory_limit == fitted else memory


def assert_rules(expected):
    """Of the running pods and the next one, once their requests have fallen."""
    for workload, rules in expected.items():
        eventually(lambda: all_are(workload, lambda size: size.memory < 300 * Mi and rules_shown(size) == rules))
    for workload, rules in expected.items():
        assert {rules_shown(each) for each in (*workload.sizes(), workload.next_pod().size())} == {rules}
        assert not workload.history.harm()


def governed(ns, name, **vpa):
    workload = with_history(ns, name, ROOMY, replicas=1, wait=False)
    ns.vpa(workload, **vpa)
    return workload


def test_the_annotation_gives_one_rule_or_one_for_each_resource_however_it_is_typed(ns, snug):
    # These histories have no CPU peaks, so `Fit` keeps the CPU limit.
    forms = {
        "Keep": ("Keep", "Keep"),
        " fit ": ("Keep", "Fit"),
        "PROPORTIONAL": ("Proportional", "Proportional"),
        "cpu=Proportional,memory=Fit": ("Proportional", "Fit"),
        "Memory = keep, CPU = proportional": ("Proportional", "Keep"),
        "memory=Proportional": ("Keep", "Proportional"),
    }
    expected = {governed(ns, f"web-{i}", annotations=rule(text)): forms[text] for i, text in enumerate(forms)}

    admitting(snug.start(*QUICK_ROUNDS))

    assert_rules(expected)


def test_the_annotation_outranks_the_flag_and_requests_only_outranks_both(ns, snug):
    requests_only = [{"controlledValues": "RequestsOnly"}]
    expected = {
        governed(ns, "flag"): ("Proportional", "Fit"),
        governed(ns, "annotation", annotations=rule("Keep")): ("Keep", "Keep"),
        governed(ns, "policy", annotations=rule("Fit"), policies=requests_only): ("Keep", "Keep"),
    }

    admitting(snug.start(*QUICK_ROUNDS, "--limits=cpu=Proportional,memory=Fit"))

    assert_rules(expected)


@pytest.mark.parametrize("text", ["Tight", "gpu=Fit"])
def test_a_wrong_annotation_is_named_and_lowers_no_limit(ns, snug, text):
    web = with_history(ns, "web", ROOMY)
    vpa = ns.vpa(web, annotations=rule(text))

    admitting(snug.start(*QUICK_ROUNDS))

    consistently(lambda: all_limits(web) == {(2000, 4 * Gi)} and web.next_pod().size().memory_limit == 4 * Gi, 5)
    vpa.patch({"metadata": {"labels": {"touched": "true"}}})
    assert any("snug.vpa/limits" in each and "Proportional" in each for each in ns.api.warnings)


def test_a_wrong_flag_is_refused_with_the_rules_that_exist(snug):
    snug.start("--limits=Tight", wait=False)

    assert snug.wait() == 2
    assert all(word in snug.log_text() for word in ("--limits", "Tight", "Keep", "Fit", "Proportional"))


def test_classic_and_another_recommender_keep_the_ratio_and_a_condition_says_how_to_end_that(ns, snug):
    classic, foreign = with_history(ns, "classic", ROOMY), ns.workload("foreign", ROOMY)
    vpas = [ns.vpa(classic, annotations={"snug.vpa/algorithm": "classic"}), ns.vpa(foreign, spec=OTHER_RECOMMENDER)]
    vpas[1].recommend(cpu="115m", memory="250Mi")
    admitting(snug.start(*QUICK_ROUNDS))
    assert_rules(dict.fromkeys((classic, foreign), ("Proportional", "Proportional")))

    for vpa in vpas:
        held(vpa, "LimitBelowTemplate", saying="snug.vpa/limits")
        vpa.annotate(rule("Keep"))

    assert_rules(dict.fromkeys((classic, foreign), ("Keep", "Keep")))
    eventually(lambda: not any("LimitBelowTemplate" in vpa.reasons() for vpa in vpas))


def test_fit_waits_for_a_week_of_history_and_for_a_saving_that_is_worth_it(ns, snug):
    recent = with_history(ns, "recent", ROOMY, A_DAY)
    close = with_history(ns, "close", container(memory="3Gi/4Gi"), memory="1600Mi")
    for each in (recent, close):
        ns.vpa(each)

    admitting(snug.start(*QUICK_ROUNDS, "--limits=Fit"))

    eventually(lambda: all_are(recent, lambda size: size.memory < Gi) and all_are(close, lambda s: s.memory < 2 * Gi))
    consistently(lambda: limits(recent) == limits(close) == [4 * Gi] * 2)
    assert recent.next_pod().size().memory_limit == close.next_pod().size().memory_limit == 4 * Gi


def test_a_guaranteed_pod_keeps_its_size_and_is_told_the_waste_until_fit_leaves_it_twice_its_peak(ns, snug):
    web = with_history(ns, "web", GUARANTEED, memory="1000Mi")
    vpa = ns.vpa(web)
    admitting(snug.start(*QUICK_ROUNDS))

    eventually(lambda: vpa.target().memory < 1300 * Mi)
    consistently(lambda: web.next_pod().size() == size("1/1", "4Gi/4Gi") and untouched(web))
    held(vpa, "GuaranteedWaste", saying="snug.vpa/limits")

    vpa.annotate(rule("Fit"))
    # The recommender publishes a peak rounded up, by 1% and then to 16Mi.
    least, most = (1.1 * 2 * peak * Mi for peak in (1000, 1026))
    eventually(lambda: all_are(web, lambda size: least <= size.memory == size.memory_limit <= most))
    new = web.next_pod()
    assert least <= new.size().memory_limit <= most and new["status"]["qosClass"] == "Guaranteed"
    assert not web.history.harm()


def test_a_new_pod_has_the_qos_class_of_its_template_and_no_limit_that_the_template_lacks(ns, snug):
    def admitted(name, cpu, memory, **vpa):
        workload = ns.workload(name, container(cpu=cpu, memory=memory), replicas=0, wait=False)
        ns.vpa(workload, spec=OTHER_RECOMMENDER, annotations=rule("Keep"), **vpa).recommend(cpu="500m", memory="512Mi")
        return workload

    burstable = [
        admitted("keep", "100m/500m", "128Mi/512Mi", policies=[{"maxAllowed": {"cpu": "500m", "memory": "512Mi"}}]),
        admitted("requests-only", "100m/500m", "128Mi/512Mi", policies=[{"controlledValues": "RequestsOnly"}]),
    ]
    guaranteed = admitted("guaranteed", "100m/100m", "1Gi/1Gi")
    unlimited = admitted("unlimited", "100m", "128Mi")

    admitting(snug.start())

    for pod in (each.next_pod() for each in burstable):
        assert pod["status"]["qosClass"] == "Burstable" and pod.size().cpu >= 499 and pod.size().memory >= 511 * Mi
    pod = guaranteed.next_pod()
    assert pod["status"]["qosClass"] == "Guaranteed" and pod.size() == size("500m/500m", "1Gi/1Gi")
    assert unlimited.next_pod().size() == size("500m", "512Mi")


def test_a_limit_ranges_ratio_holds_the_request_up_and_max_allowed_does_not_pull_the_limit_down(ns, snug):
    ns.limit_range({"maxLimitRequestRatio": {"memory": "4"}})
    web = with_history(ns, "web", container(cpu="1/2", memory="2Gi/4Gi"))
    ns.vpa(web, policies=[{"maxAllowed": {"cpu": "50m"}}])

    admitting(snug.start(*QUICK_ROUNDS))

    eventually(lambda: all_are(web, lambda size: size.memory < 2 * Gi and size.cpu < 1000))
    assert {*web.sizes(), web.next_pod().size()} == {size("50m/2", "1Gi/4Gi")}


@pytest.mark.parametrize("name", ["Keep", "Fit", "Proportional"])
def test_a_running_job_keeps_its_limits_for_the_data_that_it_loads_late(ns, snug, name):
    job = with_history(ns, "import", ROOMY, kind="Job", replicas=1, spec={"backoffLimit": 0})
    vpa = ns.vpa(job)
    snug.start(*QUICK_ROUNDS, f"--limits={name}")

    eventually(lambda: vpa.target().memory < 300 * Mi)
    consistently(lambda: all_are(job, lambda size: (size.cpu_limit, size.memory_limit) == (2000, 4 * Gi)), 5)
    job.behave(cpu="1500m", memory="3Gi")
    eventually(lambda: vpa.target().memory > 3 * Gi)
    job.behave(runs_for=0)

    eventually(lambda: job.condition("Complete"))
    assert not job.history.harm()


@pytest.mark.parametrize("name", ["Fit", "Proportional"])
def test_a_limit_leaves_room_for_a_memory_backed_volume_that_is_still_empty(ns, snug, name):
    def mounting(name, **volume):
        app = ROOMY | {"volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}]}
        volumes = [{"name": "scratch", "emptyDir": {"medium": "Memory", **volume}}]
        return with_history(ns, name, app, pod_spec={"volumes": volumes}, replicas=1)

    bounded, unbounded = mounting("bounded", sizeLimit="2Gi"), mounting("unbounded")
    vpas = [ns.vpa(bounded), ns.vpa(unbounded)]

    admitting(snug.start(*QUICK_ROUNDS, f"--limits={name}"))

    for each, least in (bounded, (2 * Gi + 200 * Mi) / 0.85), (unbounded, 4 * Gi):
        eventually(lambda: all_are(each, lambda size: size.memory < Gi))
        consistently(lambda: all_are(each, lambda size: size.memory_limit >= least), seconds=2)
        assert each.next_pod().size().memory_limit >= least
    held(vpas[1], "MemoryVolume")
    bounded.behave(memory=2 * Gi + 200 * Mi)
    eventually(lambda: vpas[0].target().memory > 2 * Gi)
    assert not ns.history().harm()


@pytest.mark.parametrize("name", ["Keep", "Proportional"])
def test_idle_followers_do_not_take_the_cpu_limit_from_their_leader(ns, snug, name):
    app = container(cpu="1/2", memory="1Gi/4Gi")
    db = with_history(ns, "db", app, cpu="20m", kind="StatefulSet", replicas=3, behaviour=dict(allocates_after=0))
    db.behave(pod=db.pods()[1], cpu="1500m")
    ns.vpa(db)

    admitting(snug.start(*QUICK_ROUNDS, f"--limits={name}"))

    eventually(lambda: all_are(db, lambda size: size.memory < Gi))
    consistently(lambda: all_are(db, lambda size: size.cpu_limit >= 1800))
    assert db.next_pod().size().cpu_limit >= 1800 and not db.history.harm()


def test_the_limit_of_a_runtime_that_sized_its_heap_at_the_start_is_not_lowered_in_place(ns, snug):
    ns.create(manifest("ConfigMap", "java-options", data={"JAVA_TOOL_OPTIONS": "-XX:MaxRAMPercentage=75"}))
    signs = {
        "jvm": {"envFrom": [{"configMapRef": {"name": "java-options"}}]},
        "paketo": {"env": [{"name": "BPL_JVM_THREAD_COUNT", "value": "50"}]},
        "nodejs": {"command": ["node", "server.js"]},
        "dotnet": {"env": [{"name": "ASPNETCORE_URLS", "value": "http://+:8080"}]},
        "plain": {},
    }
    *runtimes, plain = [with_history(ns, name, ROOMY | signs[name], replicas=1, wait=False) for name in signs]
    vpas = [ns.vpa(each, "InPlace") for each in (*runtimes, plain)]

    snug.start(*QUICK_ROUNDS, "--limits=Fit")

    eventually(lambda: all_are(plain, lambda size: size.memory_limit < 2 * Gi))
    eventually(lambda: all(vpa.recommendation() for vpa in vpas))
    consistently(lambda: not [each.name for each in runtimes if limits(each) != [4 * Gi]], seconds=4)
