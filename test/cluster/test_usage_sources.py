"""Usage from the kubelets and from external metrics, and history from a real Prometheus."""

import json

import pytest

from support.certificates import KeyPair, issue, new_authority
from support.manifests import container
from support.processes import free_port
from support.prometheus import Recorded, backfilled_prometheus
from support.quantity import Gi, Mi
from support.usage_endpoints import external_metrics, kubelet_endpoint
from support.waiting import consistently, eventually

RECOMMENDER = "--roles=recommender"
CLASSIC = "--algorithm=classic"
GONE_POD = "web-7d9f8b6c54-x2k9p"


def covers(vpa, millicores, memory):
    """The target is the usage plus upstream's margin, give or take a histogram bucket."""
    target = vpa.target()
    assert 1.1 * millicores <= target.cpu <= 1.3 * millicores and 1.1 * memory <= target.memory <= 1.3 * memory
    return True


def message(vpa, reason):
    return vpa.condition(f"Recommendation{reason}").get("message", "")


@pytest.fixture
def kubelet_identity(cluster):
    return KeyPair.at(cluster.folder / "server")


@pytest.mark.chart_values(usageSource="kubelet")
def test_usage_comes_from_each_kubelet_and_one_that_is_down_stops_no_other(ns, snug, kubelet_identity):
    good, down = ns.node(), ns.node()
    web = ns.vpa(ns.workload("web", replicas=1, pod_spec={"nodeName": good.name}), mode="Off")
    other = ns.vpa(ns.workload("other", replicas=1, pod_spec={"nodeName": down.name}), mode="Off")
    with kubelet_endpoint(down, kubelet_identity, cores=1, memory=Gi):
        pass

    with kubelet_endpoint(good, kubelet_identity, cores=0.5, memory=800 * Mi) as kubelet:
        snug.start(RECOMMENDER, CLASSIC, "--usage-source=kubelet")

        eventually(lambda: covers(web, 500, 800 * Mi))
        assert kubelet.paths == {"/metrics/resource"}
        assert f"node {down.name} at 127.0.0.1" in message(other, "UsageSourceFailing")

        with kubelet_endpoint(down, kubelet_identity, cores=1, memory=Gi):
            eventually(lambda: covers(other, 1000, Gi))
            eventually(lambda: not message(other, "UsageSourceFailing"))


@pytest.mark.chart_values(usageSource="kubelet")
def test_a_throttled_container_gets_more_than_one_that_uses_as_much_freely(ns, snug, kubelet_identity):
    nodes = ns.node(), ns.node()
    free, throttled = (
        ns.vpa(ns.workload(name, container(cpu="500m/500m"), replicas=1, pod_spec={"nodeName": node.name}), mode="Off")
        for name, node in zip(("free", "throttled"), nodes)
    )
    with (
        kubelet_endpoint(nodes[0], kubelet_identity, cores=0.45, memory=Gi),
        kubelet_endpoint(nodes[1], kubelet_identity, cores=0.45, memory=Gi, throttled=0.8),
    ):
        snug.start(RECOMMENDER, "--usage-source=kubelet")

        eventually(lambda: throttled.target().cpu > 1.1 * free.target().cpu > 450)


def test_a_kubelet_that_cannot_be_trusted_or_refuses_is_reported_with_the_fix(ns, snug, tmp_path):
    node = ns.node()
    vpa = ns.vpa(ns.workload("web", replicas=1), mode="Off")
    authority = new_authority(tmp_path / "kubelet-ca")
    rule = {"apiGroups": [""], "resources": ["nodes"], "verbs": ["get"]}
    role = next(each for each in snug.installation.objects if "nodes" in str(each.get("rules")))
    path = f"/apis/rbac.authorization.k8s.io/v1/clusterroles/{role['metadata']['name']}"
    ns.api.patch(path, {"rules": [*role["rules"], rule]})

    with kubelet_endpoint(node, issue(authority, tmp_path / "kubelet"), cores=0.5, memory=Gi) as kubelet:
        snug.start(RECOMMENDER, "--usage-source=kubelet")
        eventually(lambda: "--kubelet-certificate-authority" in message(vpa, "UsageSourceFailing"))
        assert not kubelet.paths

        for trust in (f"--kubelet-certificate-authority={authority.certificate}", "--kubelet-insecure-tls"):
            snug.stop()
            kubelet.paths.clear()
            snug.start(RECOMMENDER, "--usage-source=kubelet", trust)
            eventually(lambda: kubelet.paths and "`get` on nodes/metrics" in message(vpa, "UsageSourceFailing"))


@pytest.mark.chart_values(usageSource="external")
def test_external_metrics_are_read_for_each_pod_and_a_missing_one_is_not_zero(ns, snug):
    web = ns.workload("web")
    vpa = ns.vpa(web, mode="Off")
    metrics = {"cpu_used": {"app": "700m"}, "memory_used": {}}

    with external_metrics(ns, metrics) as selectors:
        names = "--external-metrics-cpu-metric=cpu_used", "--external-metrics-memory-metric=memory_used"
        snug.start(RECOMMENDER, CLASSIC, "--use-external-metrics", *names)
        eventually(lambda: (vpa.target().cpu or 0) >= 700)
        assert selectors == {f"app=web,pod={pod.name}" for pod in web.pods()}

        metrics["memory_used"] = {"app": "2Gi"}
        eventually(lambda: covers(vpa, 700, 2 * Gi))

        del metrics["cpu_used"]
        eventually(lambda: "does not serve cpu_used" in message(vpa, "UsageSourceFailing"))


def test_a_new_vpa_starts_from_the_history_of_its_own_pods_present_or_gone(ns, snug, tmp_path):
    web, batch, fresh = (ns.workload(name, replicas=1) for name in ("web", "batch", "fresh"))
    recorded = [
        # Busy for 20 minutes of each hour, and scraped by two jobs.
        *(
            Recorded(ns.name, GONE_POD, lambda at: 2 if at % 3600 < 1200 else 0.1, 2 * Gi, (30, 2), labels={"job": job})
            for job in ("kubelet", "cadvisor")
        ),
        Recorded(ns.name, GONE_POD, 9, 9 * Gi, (30, 2), container=""),
        Recorded(ns.name, GONE_POD, 9, 9 * Gi, (30, 2), container="removed"),
        Recorded(ns.name, web.pods()[0].name, float("nan"), float("nan"), (2, 0)),
        Recorded(ns.name, "web-api-7d9f8b6c54-x2k9p", 9, 9 * Gi),
        Recorded("elsewhere", GONE_POD, 9, 9 * Gi),
        Recorded(ns.name, "named-by-an-operator", 3, Gi, pod_labels={"app": "batch"}),
    ]
    with backfilled_prometheus(tmp_path / "prometheus", recorded) as url:
        # With no second round of samples in sight, all that it knows comes from Prometheus.
        snug.start(
            RECOMMENDER, CLASSIC, "--storage=prometheus", f"--prometheus-address={url}", "--recommender-interval=1h"
        )
        by_name, by_label, unknown = (ns.vpa(each, mode="Off") for each in (web, batch, fresh))

        eventually(by_name.recommendation)
        assert covers(by_name, 2000, 2 * Gi)
        assert not by_name.recommendation("removed")
        eventually(lambda: covers(by_label, 3000, Gi))
        selector = f'container_memory_working_set_bytes{{namespace="{ns.name}",pod=~"'
        eventually(lambda: selector in message(unknown, "HistoryNotFound"))
        assert not message(by_name, "HistoryNotFound")
    assert snug.metric("vpa_recommender_prometheus_client_api_requests_count", code="200") >= 6
    snug.stop()
    assert not ns.items("VerticalPodAutoscalerCheckpoint")


def test_while_prometheus_is_down_the_target_holds_and_then_history_arrives(ns, snug, tmp_path):
    vpa = ns.vpa(ns.workload("web", replicas=1), mode="Off")
    vpa.recommend(cpu="4", memory="4Gi")
    port = free_port()
    flags = ["--storage=both", f"--prometheus-address=127.0.0.1:{port}", "--history-resolution=1m"]
    flags += ["--history-length=1d", '--prometheus-matcher=cluster="prod"', "--prometheus-header=X-Scope-OrgID: a"]

    snug.start(RECOMMENDER, CLASSIC, *flags)

    eventually(lambda: f"no answer from Prometheus at http://127.0.0.1:{port}" in message(vpa, "HistoryUnavailable"))
    consistently(lambda: vpa.target().memory == 4 * Gi)

    recorded = [
        Recorded(ns.name, GONE_POD, 1, Gi, labels={"cluster": "prod"}),
        Recorded(ns.name, GONE_POD, 9, 9 * Gi, labels={"cluster": "test"}),
    ]
    with backfilled_prometheus(tmp_path / "prometheus", recorded, port):
        eventually(lambda: covers(vpa, 1000, Gi), timeout=120)
    assert not message(vpa, "HistoryUnavailable")
    snug.stop()
    assert ns.items("VerticalPodAutoscalerCheckpoint")


def test_nothing_falls_on_a_part_of_the_history_and_the_whole_is_read_later(ns, snug, tmp_path):
    vpa = ns.vpa(ns.workload("web", replicas=1), mode="Off")
    vpa.recommend(cpu="1", memory="4Gi")
    port, store = free_port(), free_port()
    quiet, busy = Recorded(ns.name, GONE_POD, 0.1, Gi, (60, 0)), Recorded(ns.name, GONE_POD[:-1] + "q", 1, 6 * Gi)
    config = json.dumps({"remote_read": [{"url": f"http://127.0.0.1:{store}/api/v1/read", "read_recent": True}]})

    with backfilled_prometheus(tmp_path / "querier", [quiet], port, config):
        snug.start(RECOMMENDER, "--storage=prometheus", f"--prometheus-address=127.0.0.1:{port}")

        eventually(lambda: "LowConfidence" in vpa.reasons() or vpa.target().memory != 4 * Gi)
        consistently(lambda: vpa.target().memory == 4 * Gi)
        assert "gave only part of the data" in message(vpa, "HistoryUnavailable")
        assert "only part" in snug.logs(msg="could not read history")[0]["error"]

        with backfilled_prometheus(tmp_path / "store", [busy], store):
            eventually(lambda: vpa.target().memory >= 6 * Gi, timeout=120)
    assert not {"HistoryUnavailable", "LowConfidence"} & vpa.reasons()
