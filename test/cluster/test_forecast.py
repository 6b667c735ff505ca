"""What mode Off shows is what the pods then get, and the settings that the controller publishes for that."""

import json
import re

import pytest

from support.api import path_of
from support.browser import browser
from support.handles import Size
from support.history import give_history, with_history
from support.manifests import container
from support.policies import sizing_policy
from support.prometheus import Gauge, backfilled_prometheus
from support.quantity import Gi, Mi
from support.reader import Reader
from support.snug import Snug
from support.updating import QUICK_ROUNDS, held, memory_in_use, untouched
from support.waiting import consistently, eventually
from support.webhook import admitting

KEYS = ("cpuMillicores", "memoryBytes")
ROOMY = container(cpu="1/4", memory="4Gi/8Gi")


@pytest.fixture
def reader(ns, tmp_path):
    return Reader(ns, tmp_path)


def home_of(snug):
    return f"--snug-namespace={snug.installation.name}"


def size_of(resources):
    return Size(*resources["requests"].values(), *resources["limits"].values())


def by_name(document):
    return {each["name"]: each for each in document["items"]}


def new_pod_in(explained):
    [app] = explained["containers"]
    return Size(*(app[key][side] for side in ("request", "limit") for key in KEYS))


def metric_of(snug, name, which):
    def value(metric):
        return snug.metric(f"snug_workload_{metric}", vpa_name=name, size=which)

    cpu, cpu_limit = (round(value(f"cpu_{side}_cores") * 1000) or None for side in ("requests", "limits"))
    return Size(cpu, value("memory_requests_bytes"), cpu_limit, value("memory_limits_bytes") or None)


def times(count, one):
    return Size(*(value and value * count for value in (one.cpu, one.memory, one.cpu_limit, one.memory_limit)))


@pytest.mark.parametrize(
    "flags",
    [[], ["--limits=Fit", "--pod-recommendation-min-memory-mb=900", "--algorithm=steady"], ["--algorithm=classic"]],
    ids=["defaults", "fit", "classic"],
)
def test_what_mode_off_shows_is_what_the_pods_then_get(ns, snug, reader, flags):
    ns.node(cpu="64", memory="256Gi")
    ns.limit_range({"min": {"cpu": "80m"}})
    # Use now is below the peak, so that no new sample moves a target during the test.
    calm = dict(behaviour={"memory": "200Mi"})
    old = dict(cpu="300m", memory="700Mi", **calm)
    give_history(ns, "quiet-now", 170, "600m", "700Mi", cpu_lately="100m")
    workloads = [
        ns.workload("quiet-now", ROOMY, behaviour=dict(cpu="100m", memory="200Mi")),
        with_history(ns, "probed", container(cpu="1/4", memory="4Gi/8Gi", probe=True), **old),
        with_history(ns, "guaranteed", container(cpu="1/1", memory="4Gi/4Gi"), **old),
        with_history(ns, "scaled", ROOMY, **old),
        with_history(ns, "idle", ROOMY, cpu="5m", memory="700Mi", **calm),
        with_history(ns, "young", ROOMY, hours=3, **old),
        with_history(ns, "growing", container(cpu="100m/4", memory="256Mi/1Gi"), memory="900Mi", **calm),
    ]
    ns.hpa(workloads[3], "cpu")
    templates = {each.name: each.sizes()[0] for each in workloads}
    vpas = [ns.vpa(each, "Off") for each in workloads]
    # No request follows use before its first sample.
    eventually(lambda: len(memory_in_use(ns)) == 2 * len(workloads))
    admitting(snug.start(*QUICK_ROUNDS, *flags))
    eventually(lambda: all(vpa.recommendation() for vpa in vpas))

    def shown():
        explained, reported = (by_name(reader.json(command, home_of(snug))) for command in ("explain", "report"))
        sizes = {name: size_of(each["containers"][0]["forecast"]) for name, each in reported.items()}
        for name, forecast in sizes.items():
            assert {size_of(pod["forecast"]["app"]) for pod in explained[name]["pods"]} == {forecast}
            assert metric_of(snug, name, "forecast") == times(2, forecast)
            assert metric_of(snug, name, "original") == times(2, templates[name])
            assert size_of(reported[name]["containers"][0]["template"]) == templates[name]
        return sizes, explained, reported

    sizes, explained, reported = eventually(shown)
    assert all(map(untouched, workloads))
    assert {name for name, each in reported.items() if not each["turnOn"]["ready"]} == {"young"}
    assert sizes["young"] == templates["young"] and sizes["scaled"].cpu == 1000 and sizes["idle"].cpu == 80
    assert sizes["growing"].memory > 900 * Mi and sizes["probed"].cpu < 500
    assert explained["guaranteed"]["containers"][0]["cpuMillicores"]["following"] is None
    if not flags:
        assert sizes["guaranteed"] == templates["guaranteed"]
        assert sizes["quiet-now"].cpu == explained["quiet-now"]["containers"][0]["cpuMillicores"]["following"] < 200
        memory = explained["quiet-now"]["containers"][0]["memoryBytes"]
        assert sizes["quiet-now"].memory == memory["following"] < memory["targetOnceOn"] < memory["target"]
    elif "--limits=Fit" in flags:
        assert sizes["idle"].memory_limit < 2 * Gi

    for vpa in vpas:
        vpa.patch({"spec": {"updatePolicy": {"updateMode": "InPlace"}}})

    def applied():
        assert {each.name: set(each.sizes()) for each in workloads} == {name: {each} for name, each in sizes.items()}
        return True

    eventually(applied)
    consistently(applied, seconds=2)
    assert len(workloads[0].history.patches()) == 2
    for each in workloads:
        assert each.next_pod().size() == new_pod_in(explained[each.name])
    told = [each["message"] for each in ns.events("InPlaceResizedByVPA")]
    told += [each.get("message", "") for vpa in vpas for each in vpa.get()["status"]["conditions"]]
    told += [line[field] for line in snug.logs(action="resize") for field in ("from", "to", "evidence")]
    told += [reader.run(command, home_of(snug), "-o", "wide").stdout for command in ("explain", "report")]
    assert not re.findall(r"(?<![-\w])\d{7,}(?:Ki)?\b(?!-)", " ".join(told))


def test_a_quota_bounds_the_forecast_as_it_bounds_the_pods(ns, snug, reader):
    web = with_history(ns, "web", container(cpu="100m", memory="256Mi"), memory="1Gi", replicas=3)
    ns.quota({"requests.memory": "2Gi"})
    vpa = ns.vpa(web, "Off")
    admitting(snug.start(*QUICK_ROUNDS))
    eventually(vpa.recommendation)
    [shown] = reader.json("report", home_of(snug))["items"]
    forecast = shown["containers"][0]["forecast"]["requests"]["memoryBytes"]
    assert 256 * Mi < forecast < 1 * Gi and shown["short"]["memoryBytes"] > 2 * Gi

    vpa.patch({"spec": {"updatePolicy": {"updateMode": "InPlace"}}})

    eventually(lambda: [each.memory for each in web.sizes()] == [forecast] * 3)


def test_a_workload_under_an_hpa_is_healthy_and_shows_its_waste_and_the_ways_to_free_it(ns, snug, reader):
    web = with_history(ns, "web", container(cpu="1", memory="256Mi"), cpu="100m")
    ns.hpa(web, "cpu")
    vpa = ns.vpa(web, "InPlace")
    snug.start(*QUICK_ROUNDS)
    held(vpa, "HPAConflict")

    [item] = reader.json("report", home_of(snug))["items"]
    assert item["forecast"]["cpuMillicores"] == 2000
    assert item["waste"]["cpuMillicores"] == 2 * (1000 - vpa.target().cpu) > 1500
    assert [(each["reason"], each["waste"]["cpuMillicores"]) for each in item["kept"]] == [
        ("HPAConflict", item["waste"]["cpuMillicores"])
    ]
    for command in ("report", "explain"):
        text = " ".join(reader.run(command, home_of(snug), "--exit-code").stdout.split())
        assert all(way in text for way in ("`minReplicas`", "`AverageValue`", "lower the template's request"))


def test_a_cronjob_between_runs_shows_the_size_of_a_run(ns, snug, reader):
    job = ns.workload("nightly", container(cpu="2", memory="4Gi/4Gi"), kind="CronJob", replicas=1)
    [bare] = reader.json("report")["items"]
    assert bare["run"]["requested"] == {"cpuMillicores": 2000, "memoryBytes": 4 * Gi} and bare["run"]["forecast"] is None
    give_history(ns, "nightly", 170, "300m", "700Mi")
    vpa = ns.vpa(job, "Off")
    admitting(snug.start())
    eventually(vpa.recommendation)

    report = reader.json("report", home_of(snug))
    [item] = report["items"]
    forecast = size_of(item["containers"][0]["forecast"])
    assert forecast.cpu == item["run"]["forecast"]["cpuMillicores"] < 500 and forecast.memory_limit == 4 * Gi
    assert report["total"]["requested"] == {"cpuMillicores": 0, "memoryBytes": 0}
    assert f"cronjob/nightly Off 1/run 2 {forecast.cpu}m" in " ".join(reader.run("report", home_of(snug)).stdout.split())
    assert new_pod_in(reader.json("explain", home_of(snug))["items"][0]) == forecast

    vpa.patch({"spec": {"updatePolicy": {"updateMode": "InPlace"}}})
    app = container(cpu="2", memory="4Gi/4Gi")
    eventually(lambda: ns.pod("run", app, owner=job, dry_run=True).size() == forecast)


def test_the_controller_publishes_its_settings_but_no_address_path_or_credential(ns, new_installation, tmp_path):
    group = f"system:serviceaccounts:{ns.name}"
    snug = Snug(new_installation(rbac={"settingsReaders": [group]}))
    name = snug.installation.name
    ns.vpa(ns.workload("web", replicas=1), "Off", annotations={"snug.vpa/limits": "cpu=Proportional"})
    snug.start("--limits=Fit", "--min-history=2h", "--prometheus-bearer-token=hunter2", "--in-place")
    path = path_of("Lease", f"{name}-settings", name)
    lease = eventually(lambda: ns.api.items(path_of("Lease", namespace=name), labelSelector="snug.vpa/settings"))[0]
    published = json.loads(lease["metadata"]["annotations"]["snug.vpa/settings"])
    assert published["version"] == 1 and "--limits=Fit" in published["flags"]
    assert not re.search("hunter2|/|127.0.0.1", json.dumps(published))

    tenant = Reader(ns, tmp_path, everywhere=False)
    [item] = tenant.json("explain", home_of(snug))["items"]
    assert item["flagsFrom"] == dict.fromkeys(["recommender", "updater"], f"{name}/{name}-settings")
    assert {key: tuple(each.values()) for key, each in item["settings"].items()} == {
        "algorithm": ("adaptive", "default", None),
        "minHistory": ("2h", "flag", "--min-history"),
        "cpuLimitRule": ("Proportional", "annotation", "snug.vpa/limits"),
        "memoryLimitRule": ("Fit", "flag", "--limits"),
    }
    text = " ".join(tenant.run("explain", home_of(snug), "--run-flag=--algorithm=steady").stdout.split())
    assert "Algorithm steady, from the flag --algorithm" in text and "Memory limit Fit, from the flag --limits" in text
    snug.stop()

    def explain_with(settings, renewed=lease["spec"]["renewTime"]):
        annotations = {"snug.vpa/settings": json.dumps(settings)}
        ns.api.patch(path, {"metadata": {"annotations": annotations}, "spec": {"renewTime": renewed}})
        return tenant.run("explain", home_of(snug))

    later = explain_with({**published, "release": "9", "flags": [*published["flags"], "--novel=1", "--kubeconfig=x"]})
    assert "Fit, from the flag" in later.stdout and "The controller is snug 9" in later.stdout
    assert "The flag --novel=1 in" in later.stderr and "The flag --kubeconfig=x in" in later.stderr
    assert "may not be running" in " ".join(explain_with(published, "2020-01-01T00:00:00.000000Z").stdout.split())
    unknown = explain_with({**published, "version": 2})
    assert "cannot be used" in unknown.stderr and "flags are assumed" in unknown.stdout


def test_explain_names_the_policy_that_a_setting_came_from_and_the_forecast_obeys_it(ns, snug, reader):
    web = with_history(ns, "web", ROOMY, hours=3, replicas=1)
    policy = sizing_policy(ns, algorithm="steady", minHistory="1h", limits={"cpu": "Remove"})
    vpa = ns.vpa(web, "Off", annotations={"snug.vpa/min-history": "2h"})
    admitting(snug.start())
    eventually(vpa.recommendation)

    [item] = reader.json("explain", home_of(snug))["items"]
    assert item["sizingPolicy"] == policy.name
    assert {key: tuple(each.values()) for key, each in item["settings"].items()} == {
        "algorithm": ("steady", "policy", policy.name),
        "minHistory": ("2h", "annotation", "snug.vpa/min-history"),
        "cpuLimitRule": ("Remove", "policy", policy.name),
        "memoryLimitRule": ("Keep", "default", None),
    }
    assert f"Remove, from the policy {policy.name}" in reader.run("explain", home_of(snug)).stdout
    assert new_pod_in(item).cpu_limit is None and new_pod_in(item).cpu < 200

    vpa.patch({"spec": {"updatePolicy": {"updateMode": "InPlace"}}})
    eventually(lambda: web.next_pod().size() == new_pod_in(item))
    eventually(lambda: web.sizes() == [size_of(item["pods"][0]["forecast"]["app"])])


def test_the_page_shows_sizes_over_time_and_what_is_ready_to_be_turned_on(ns, snug, reader, tmp_path):
    web = with_history(ns, "web", ROOMY, cpu="300m", memory="700Mi", replicas=1)
    vpas = [ns.vpa(web, "Off"), ns.vpa(ns.workload("new", replicas=1), "Off")]
    snug.start("--roles=recommender")
    eventually(lambda: all(vpa.recommendation() for vpa in vpas))
    pod = f'namespace="{ns.name}",pod="{web.pods()[0].name}",container="app",resource="memory"'
    own = f'vpa_namespace="{ns.name}",vpa_name="web"'
    gauges = [
        Gauge(f"kube_pod_container_resource_requests{{{pod}}}", 2 * Gi, (96, 48)),
        Gauge(f"kube_pod_container_resource_requests{{{pod}}}", 4 * Gi, (48, 0)),
        Gauge(f"kube_pod_container_resource_limits{{{pod}}}", 8 * Gi, (96, 72)),
        Gauge(f"kube_pod_container_resource_limits{{{pod}}}", 8 * Gi, (48, 0)),
        Gauge(f'snug_workload_memory_requests_bytes{{{own},size="original"}}', 2 * Gi, (96, 48)),
        Gauge(f'snug_workload_memory_requests_bytes{{{own},size="original"}}', 4 * Gi, (48, 0)),
        Gauge(f'snug_workload_memory_requests_bytes{{{own},size="in_force"}}', 1 * Gi, (96, 0)),
        Gauge(f'snug_workload_memory_limits_bytes{{{own},size="in_force"}}', 8 * Gi, (96, 0)),
    ]
    with backfilled_prometheus(tmp_path / "prometheus", [], gauges=gauges) as url:
        html = reader.run("report", home_of(snug), "-o", "html", f"--prometheus-address={url}").stdout
    (tmp_path / "report.html").write_text(html)

    with browser(tmp_path) as page:
        page.open(tmp_path / "report.html")
        assert page.texts("#workloads .turn-on") == ["yes", "no: its history is too short"]
        page.click("//button[.='deployment/web']")
        page.evaluate("scrollTo(0, 9999)"); page.screenshot(tmp_path / "report.png")

        def line(plot, name):
            found = f"document.querySelector('svg[aria-label=\"{plot}\"] g.{name} path')"
            return page.evaluate(f"{found}.getAttribute('d')")

        assert line("Memory, hourly peak", "request").count("V") == 1
        assert line("Memory, hourly peak", "limit").count("M") == 2
        assert [line("Memory", name).count("V") for name in ("template", "request", "limit")] == [1, 0, 0]
        assert "Template: cpu 1/4, memory 4Gi/8Gi. Forecast: cpu " in page.texts("h4")[0]
        assert page.errors() == []
