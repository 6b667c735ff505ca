"""The chart's alerts and dashboard, against Prometheus's own programs."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from support import REPOSITORY
from support.chart import of_kind, render
from support.processes import program, run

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
