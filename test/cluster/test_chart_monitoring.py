"""The chart's alerts and dashboard, against Prometheus's own programs."""

import json
import re
import shutil
from pathlib import Path
from urllib.parse import urlencode

import pytest
import yaml

from support import REPOSITORY
from support.chart import of_kind, render
from support.history import with_history
from support.manifests import container
from support.processes import free_port, http_get, program, run, spawn
from support.reader import Reader
from support.updating import SHORT_CANARY
from support.waiting import eventually

MONITORING = dict.fromkeys(["serviceMonitor", "prometheusRule", "grafanaDashboard"], {"enabled": True})
ALERT_TESTS = Path(__file__).with_name("alerts_test.yaml")


@pytest.fixture(scope="module")
def objects():
    return render(values=MONITORING)


def alerts(objects):
    return of_kind(objects, "PrometheusRule")[0]["spec"]["groups"][0]["rules"]


def test_each_alert_stays_quiet_and_then_fires(objects, tmp_path):
    file = tmp_path / "alerts.yaml"
    file.write_text(json.dumps({"groups": [{"name": "snug", "rules": alerts(objects)}]}))
    run([program("promtool"), "check", "rules", file])

    # promtool would want the wording repeated in each test.
    unworded = [{**alert, "annotations": {}} for alert in alerts(objects)]
    file.write_text(json.dumps({"groups": [{"name": "snug", "rules": unworded}]}))
    assert "SUCCESS" in run([program("promtool"), "test", "rules", shutil.copy(ALERT_TESTS, tmp_path)])

    checks = [check for test in yaml.safe_load(ALERT_TESTS.read_text())["tests"] for check in test["alert_rule_test"]]
    tested = {(check["alertname"], "exp_alerts" in check) for check in checks}
    assert tested == {(alert["alert"], fires) for alert in alerts(objects) for fires in (False, True)}


def test_alerts_name_only_reasons_that_exist(objects):
    [pattern] = re.findall(r'reason=~"(.*?)"', " ".join(alert["expr"] for alert in alerts(objects)))
    declared = re.findall(r'Reason::\w+,\s+"(\w+)"', (REPOSITORY / "model/reason.cpp").read_text())

    assert set(pattern.split("|")) <= set(declared)


def test_the_service_monitor_selects_the_job_that_the_alerts_ask_about(objects):
    [monitor] = of_kind(objects, "ServiceMonitor")
    wanted = monitor["spec"]["selector"]["matchLabels"].items()
    [service] = [each for each in of_kind(objects, "Service") if wanted <= each["metadata"]["labels"].items()]

    assert [port["name"] for port in service["spec"]["ports"]] == [monitor["spec"]["endpoints"][0]["port"]]
    assert all(f'job="{service["metadata"]["name"]}", namespace="snug"' in alert["expr"] for alert in alerts(objects))


def test_one_value_gives_what_a_stock_kube_prometheus_stack_selects():
    objects = render(values={"prometheusStackRelease": "kps", "serviceMonitor": {"labels": {"team": "infra"}}})

    def labels(kind):
        [found] = of_kind(objects, kind)
        return found["metadata"]["labels"]

    assert labels("ServiceMonitor")["release"] == labels("PrometheusRule")["release"] == "kps"
    assert labels("ServiceMonitor")["team"] == "infra" and "team" not in labels("PrometheusRule")
    assert labels("ConfigMap")["grafana_dashboard"] == "1"


@pytest.fixture
def prometheus(snug, tmp_path):
    """Gives the result of an instant query, from a Prometheus that scrapes snug as the ServiceMonitor would."""
    target = {"targets": [f"127.0.0.1:{snug.port}"], "labels": {"namespace": "snug"}}
    job = {"job_name": "snug-metrics", "scrape_interval": "1s", "static_configs": [target]}
    (tmp_path / "prometheus.yaml").write_text(json.dumps({"scrape_configs": [job]}))
    port = free_port()
    flags = [f"--config.file={tmp_path}/prometheus.yaml", f"--storage.tsdb.path={tmp_path}/data"]
    server = spawn(
        [program("prometheus"), *flags, f"--web.listen-address=127.0.0.1:{port}"], tmp_path / "prometheus.log"
    )

    def query(expression):
        status, text = http_get(port, "/api/v1/query?" + urlencode({"query": expression}))
        assert status == 200, text
        return json.loads(text)["data"]["result"]

    yield query
    server.kill()
    server.wait()


def dashboard_queries(objects, ns):
    dashboard = json.loads(of_kind(objects, "ConfigMap")[0]["data"]["snug.json"])
    return {
        panel["title"]: panel["targets"][0]["expr"].replace("$namespace", ns.name).replace("$__rate_interval", "1m")
        for panel in dashboard["panels"]
    }


def test_the_dashboard_and_the_alerts_ask_for_series_that_snug_serves(objects, ns, snug, prometheus):
    web = with_history(ns, "web", container(cpu="2/3", memory="64Mi/1Gi"), cpu="100m", memory="400Mi")
    ns.vpa(web)
    held = ns.workload("held", behaviour=dict(cpu="900m"))
    ns.vpa(held, mode="Recreate", minReplicas=5)
    snug.start("--decrease-cooldown=1s", SHORT_CANARY)
    eventually(lambda: all(size.cpu < 1000 for size in web.sizes()))
    web.oom_kill(web.pods()[0])
    ns.pod("new", owner=web, dry_run=True)

    queries = dashboard_queries(objects, ns)
    for expression in queries.values():
        eventually(lambda: prometheus(expression))
    eventually(lambda: float(prometheus(queries["CPU freed (cores)"])[0]["value"][1]) > 2)
    for alert in alerts(objects):
        [series] = re.findall(r'\w+\{job="snug-metrics", namespace="snug"', alert["expr"])
        eventually(lambda: prometheus(series + "}"))


def test_the_dashboard_and_the_report_agree_on_what_is_freed_and_left_to_free(objects, ns, snug, prometheus, tmp_path):
    app = container(cpu="500m", memory="1Gi/2Gi")
    shrunk, orphan, off = (with_history(ns, name, app, replicas=1) for name in ("shrunk", "orphan", "off"))
    grown = with_history(ns, "grown", container(cpu="10m", memory="64Mi/2Gi"), replicas=1)
    ns.workload("never-sized", app, replicas=1)
    vpas = [ns.vpa(each, "InPlace") for each in (orphan, shrunk, grown)]
    ns.vpa(shrunk, "Off", name="second")
    ns.vpa(off, "Off")
    snug.start(SHORT_CANARY)
    eventually(lambda: all(each.sizes()[0].cpu not in (10, 500) for each in (shrunk, orphan, grown)))
    vpas[0].delete()
    reader, queries = Reader(ns, tmp_path), dashboard_queries(objects, ns)

    def agree():
        total = reader.json("report", f"--snug-namespace={snug.installation.name}")["total"]
        for key, unit, freed, left in [
            ("cpuMillicores", 1000, "CPU freed (cores)", "CPU left to free (cores)"),
            ("memoryBytes", 1, "Memory freed", "Memory left to free"),
        ]:
            shown = [round(float(each["value"][1]) * unit) for title in (freed, left) for each in prometheus(queries[title])]
            assert shown == [total["freed"][key], total["requested"][key] - total["forecast"][key]]
            assert min(shown) > 0
        return snug.metric("snug_workload_memory_requests_bytes", vpa_name="", size="original") == 1 << 30

    eventually(agree)
