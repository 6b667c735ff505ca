"""`snug run` as a program: its flags, its errors, its routes and its metrics."""

import os
import re
import subprocess

import pytest
import yaml

from support import REPOSITORY
from support.manifests import container
from support.snug import BINARY
from support.waiting import eventually

#: Every flag of upstream 1.7.1's three programs, with a value where it takes one.
UPSTREAM_FLAGS = """
    kube-api-qps=50 kube-api-burst=100 profiling feature-gates=InPlace=true,CPUStartupBoost=true v=4
    stderrthreshold=info vmodule=a=1 logtostderr alsologtostderr alsologtostderrthreshold=0
    legacy-stderr-threshold-behavior add-dir-header log-backtrace-at=a.go:1 log-dir=logs log-file=log
    log-file-max-size=1 one-output skip-headers skip-log-headers
    leader-elect=false leader-elect-lease-duration=15s leader-elect-renew-deadline=10s leader-elect-retry-period=2s
    leader-elect-resource-lock=leases
    recommender-name=default update-worker-count=10 memory-saver storage=checkpoint checkpoints-gc-interval=10m
    checkpoints-timeout=1m min-checkpoints=10 target-cpu-percentile=0.9 target-memory-percentile=0.9
    recommendation-lower-bound-cpu-percentile=0.5 recommendation-lower-bound-memory-percentile=0.5
    recommendation-upper-bound-cpu-percentile=0.95 recommendation-upper-bound-memory-percentile=0.95
    recommendation-margin-fraction=0.15 confidence-interval-cpu=24h confidence-interval-memory=24h
    cpu-histogram-decay-half-life=24h memory-histogram-decay-half-life=24h memory-aggregation-interval=24h
    memory-aggregation-interval-count=8 oom-bump-up-ratio=1.2 oom-min-bump-up-bytes=104857600
    pod-recommendation-min-cpu-millicores=25 pod-recommendation-min-memory-mb=250
    container-recommendation-max-allowed-cpu=4 container-recommendation-max-allowed-memory=8Gi
    round-cpu-millicores=1 round-memory-bytes=1 humanize-memory cpu-integer-post-processor-enabled
    prometheus-address=http://127.0.0.1:1 prometheus-insecure prometheus-query-timeout=5m
    prometheus-cadvisor-job-name=kubernetes-cadvisor username=user password=secret prometheus-bearer-token=token
    prometheus-bearer-token-file= history-length=8d history-resolution=1h
    history-cpu-metric=container_cpu_usage_seconds_total history-memory-metric=container_memory_working_set_bytes
    metric-for-pod-labels=up{job="kubernetes-pods"} pod-label-prefix=pod_label_
    pod-namespace-label=kubernetes_namespace pod-name-label=kubernetes_pod_name container-namespace-label=namespace
    container-pod-name-label=pod_name container-name-label=name use-external-metrics=false
    external-metrics-cpu-metric=cpu external-metrics-memory-metric=memory
    min-replicas=2 eviction-tolerance=0.5 eviction-rate-limit=-1 eviction-rate-burst=1 pod-update-threshold=0.1
    in-recommendation-bounds-eviction-lifetime-threshold=12h evict-after-oom-threshold=10m
    in-place-skip-disruption-budget=true use-admission-controller-status=true
    admission-controller-status-lease-namespace= admission-controller-status-lease-timeout=1m
    reload-cert min-tls-version=tls1_2 tls-ciphers=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256 register-webhook=true
    webhook-service=vpa-webhook webhook-timeout-seconds=30 webhook-failure-policy-fail=false webhook-labels=a:b,c:d
    status-lease-namespace= status-lease-update-interval=10s max-allowed-cpu-boost=4 ignored-vpa-object-namespaces=
""".split()


def run(*arguments):
    return subprocess.run([BINARY, *arguments], capture_output=True, text=True, timeout=60, env={})


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--updater-intervall=1m"], "--updater-intervall"),
        (["--updater-interval", "60"], '--updater-interval: "60" is not a duration'),
        (["--eviction-tolerance=50"], "from 0 to 1"),
        (["--dry-run=maybe"], "true or false"),
        (["--larger-nodes=16/64"], "such as 16/64Gi"),
        (["--roles=updater,webhook"], '"webhook" is not one of'),
        (["--vpa-object-namespace=a", "--ignored-vpa-object-namespaces=b"], "exclude each other"),
    ],
)
def test_a_bad_flag_is_named_with_what_was_expected(flags, message, tmp_path):
    result = run("run", f"--kubeconfig={tmp_path / 'none'}", *flags)
    assert result.returncode in (1, 2)
    assert message in result.stderr


def test_every_upstream_flag_is_accepted_and_one_with_no_effect_warns_once(snug):
    snug.start(*(f"--{flag}" for flag in UPSTREAM_FLAGS))
    warned = [line["flag"] for line in snug.logs(msg="this flag has no effect")]
    assert warned.count("--memory-saver") == 1
    assert "--min-replicas" not in warned


def flag_tables():
    text = ""
    for title, body in re.findall(r"^(\S.*):\n((?: .*\n)+)", run("run", "--help").stdout, re.MULTILINE)[1:]:
        text += f"\n## {title}\n\n| Flag | Default | Meaning |\n|---|---|---|\n"
        for name, default, meaning in re.findall(r"^  (-\S+) [^=\s]+(?:=(\S+))?\s+(.*)", body, re.MULTILINE):
            cells = [f"`{name}`", f"`{default}`" if default else "", meaning]
            text += "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"
    return text


def test_the_flags_page_matches_the_help():
    """SNUG_UPDATE_DOCS=1 rewrites the tables."""
    page = REPOSITORY / "docs/flags.md"
    wanted = page.read_text().partition("\n## ")[0] + flag_tables()
    if os.environ.get("SNUG_UPDATE_DOCS"):
        page.write_text(wanted)
    assert page.read_text() == wanted
    assert [flag for flag in UPSTREAM_FLAGS if f"--{flag.split('=')[0]}`" not in wanted] == []


def test_flags_are_read_in_each_of_gos_spellings(snug):
    snug.start("--roles", "updater", "--dry-run", "false", "--kube_api_qps=20", "-v=2", "--context=", "--in-place")
    assert snug.logs(msg="started", roles="updater")


@pytest.mark.private_cluster(crds=False, metrics=False)
def test_missing_and_old_crds_are_named_with_the_fix(cluster, snug):
    snug.start(wait=False)
    assert snug.wait() == 1
    assert "CRD is missing" in snug.log_text() and "kubectl apply" in snug.log_text()

    for crd in (each for file in (REPOSITORY / "crds").glob("*.yaml") for each in yaml.safe_load_all(file.read_text())):
        (stored,) = [version for version in crd["spec"]["versions"] if version["storage"]]
        stored["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"].pop("startupBoost", None)
        cluster.api.create(crd)
    schemas = "io.k8s.autoscaling.v1.VerticalPodAutoscaler"
    eventually(lambda: schemas in cluster.api.get("/openapi/v3/apis/autoscaling.k8s.io/v1")["components"]["schemas"])
    snug.start()
    assert snug.logs(level="warning", missing="startupBoost")


def test_health_routes(snug):
    snug.start()
    assert [snug.http(route) for route in ("/healthz", "/readyz", "/health-check")] == [(200, "OK")] * 3
    assert snug.http("/other")[0] == 404


def test_metrics_count_what_happened_and_the_docs_list_them_all(ns, snug):
    web = ns.workload("web", container(cpu="10m", memory="64Mi/1Gi"), behaviour=dict(cpu="500m", memory="400Mi"))
    vpa = ns.vpa(web)
    snug.start()

    def requests(size):
        return snug.metric("snug_workload_cpu_requests_cores", vpa_name="web", size=size)

    eventually(lambda: requests("in_force") >= 1 and requests("target") >= 1)
    assert requests("original") == 0.02
    assert snug.metric("vpa_updater_in_place_updated_pods_total", vpa_name="web", vpa_size_log2="1") >= 2
    assert snug.metric("snug_actions_total", action="resize") >= 2
    assert snug.metric("vpa_updater_controlled_pods_total", update_mode="InPlaceOrRecreate") == 2
    assert snug.metric("vpa_recommender_vpa_objects_count", has_recommendation="true", matches_pods="true") == 1
    assert snug.metric("vpa_recommender_execution_latency_seconds_count", step="total") > 0
    eventually(lambda: snug.metric("vpa_quality_cpu_recommendations_cores_count") > 0)
    web.oom_kill(web.pods()[0])
    eventually(lambda: snug.metric("snug_oom_kills_total", vpa_name="web") == 1)
    assert snug.metric("vpa_resources_get_resources_count", source="containerStatus") == 1

    page = (REPOSITORY / "docs/metrics.md").read_text()
    served = re.findall(r"^# TYPE (\S+)", snug.http("/metrics")[1], re.MULTILINE)
    assert [name for name in served if f"`{name}`" not in page] == []

    vpa.delete()
    eventually(lambda: 'vpa_name="web"' not in snug.http("/metrics")[1])
