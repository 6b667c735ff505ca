"""One snug with all roles and default intervals, on a real API server with many pods."""

import argparse
import calendar
import tempfile
import time
import uuid
from collections import Counter
from pathlib import Path

from bench import admission, load
from bench.process import cpu_seconds, put_first, resident_mib, show
from support.api import Json, path_of
from support.cluster import Cluster
from support.handles import Pod
from support.kubelet import script
from support.snug import Installation, Snug
from support.waiting import eventually

INTERVAL = 60
SCRAPE_INTERVAL = 30


def scrape_for(snug: Snug, seconds: float, metric: str = "snug_api_requests_total") -> float:
    """Scrapes as Prometheus would, and gives the counter's increase."""
    first = last = snug.metric(metric)
    for _ in range(round(seconds / SCRAPE_INTERVAL)):
        time.sleep(SCRAPE_INTERVAL)
        last = snug.metric(metric)
    return last - first


def next_pass(started: float) -> float:
    return started + INTERVAL * (1 + (time.time() - started) // INTERVAL)


def oldest_checkpoint(cluster: Cluster, expected: int) -> float:
    asked = time.time()
    checkpoints = cluster.api.items(path_of("VerticalPodAutoscalerCheckpoint"))
    assert len(checkpoints) == expected, f"{len(checkpoints)} checkpoints of {expected}"
    oldest = min(each["status"]["lastUpdateTime"] for each in checkpoints)
    return asked - calendar.timegm(time.strptime(oldest, "%Y-%m-%dT%H:%M:%SZ"))


def kill_to_resize(cluster: Cluster, pod: Json) -> float:
    """Between the two watch events."""
    name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
    events = cluster.api.watch(path_of("Pod", namespace=namespace), fieldSelector=f"metadata.name={name}")
    before = Pod(next(events)[1]).spec_size()
    spike = script.entries(name, "app", {"spike": uuid.uuid4().hex})
    cluster.api.patch(path_of("ConfigMap", script.CONFIG_MAP, namespace), {"data": spike})
    killed = next(time.time() for _, seen in events if "OOMKilled" in str(seen["status"]))
    return next(time.time() for _, seen in events if Pod(seen).spec_size() != before) - killed


def measure_admission(snug: Snug, pods: list[Json], pass_begins: float) -> None:
    time.sleep(max(0, pass_begins - time.time() - 5))
    timings = admission.one_connection(snug, pods, seconds=30)
    show("Admission p50, one connection", admission.percentile(timings, 0.5), "ms")
    show("Admission p99, one connection", admission.percentile(timings, 0.99), "ms")
    during = [each for each in timings if 0 <= each.at - pass_begins < 10]
    show("Admission p99, in the 10 s from the start of a pass", admission.percentile(during, 0.99), "ms")
    timings = admission.many_connections(snug, pods, 64, seconds=5)
    show("Admission p99, 64 connections at full speed", admission.percentile(timings, 0.99), "ms")
    show("Reviews a second, 64 connections", len(timings) / 5, "")


def measure_admission_under_resizes(snug: Snug, pods: list[Json], how: str) -> None:
    before = snug.metric("snug_actions_total")
    timings = admission.one_connection(snug, pods, seconds=20)
    show(f"Admission p99 during the first resizes, {how}", admission.percentile(timings, 0.99), "ms")
    show("  Resizes meanwhile", snug.metric("snug_actions_total") - before, "")


def measure_first_round(snug: Snug, pods: list[Json], began: float) -> None:
    """It is over with the last resize, hold or write to a pod, once none has followed for two intervals."""
    eventually(lambda: snug.metric("snug_actions_total"), timeout=10 * INTERVAL, pause=5)
    measure_admission_under_resizes(snug, pods, "cores shared")
    assert snug.process
    put_first(snug.process.pid)
    measure_admission_under_resizes(snug, pods, "snug first")
    last_busy = time.time()
    while time.time() < last_busy + 2 * INTERVAL:
        if scrape_for(snug, SCRAPE_INTERVAL, "snug_actions_total") or snug.metric("snug_workloads_held"):
            last_busy = time.time()
        elif time.time() >= last_busy + 2 * INTERVAL:
            last_busy = max(last_busy, snug.requests("patch", "pods")[-1].at)
    show("From start to rest", (last_busy - began) / 60, "minutes")
    resizes = snug.metric("snug_actions_total")
    show("Resizes until then", resizes, "")
    requests = Counter(
        f"{each.verb} {each.resource}{' as a dry run' if each.dry_run else ''}" for each in snug.requests()
    )
    show("Requests for each resize", requests.total() / resizes, "")
    for kind, count in requests.most_common(8):
        show(f"  {kind}", count / resizes, "")


def measure(cluster: Cluster, snug: Snug, pods: int, minutes: int) -> None:
    began = time.time()
    snug.start(without=["--recommender-interval", "--updater-interval"])
    started = time.time()
    assert snug.process
    pid = snug.process.pid
    show("From start to ready", started - began, "s")

    workloads = pods // load.REPLICAS
    sample = [load.first_pod(cluster, index) for index in range(0, workloads, max(1, workloads // 20))]
    measure_first_round(snug, sample, began)
    before = cpu_seconds(pid), time.time()
    requests = scrape_for(snug, minutes * 60)
    elapsed = time.time() - before[1]
    show(f"CPU at rest, over {minutes} minutes", 1000 * (cpu_seconds(pid) - before[0]) / elapsed, "millicores")
    show("API requests at rest", 60 * requests / elapsed, "a minute")
    show("Age of the oldest checkpoint", oldest_checkpoint(cluster, 2 * workloads) / 60, "minutes")

    measure_admission(snug, sample, next_pass(started))
    time.sleep(next_pass(started) - time.time())
    slowest = max(kill_to_resize(cluster, pod) for pod in sample[:5])
    show("From an OOM kill to its resize in a pass, worst of 5", slowest, "s")
    show("Peak resident memory", resident_mib(pid, peak=True), "MiB")

    snug.kill()
    began = time.time()
    snug.restart()
    show("From a restart to ready", time.time() - began, "s")
    scrape_for(snug, INTERVAL)
    assert snug.process
    show("Peak resident memory after the restart", resident_mib(snug.process.pid, peak=True), "MiB")
    snug.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, default=10_000, help="a multiple of 50")
    parser.add_argument("--minutes", type=int, default=10, help="how long to measure at rest")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="snug-bench-") as folder:
        print(f"Creating {options.pods} pods on a real API server, with simulated nodes", flush=True)
        with load.loaded_cluster(Path(folder) / "cluster", options.pods) as cluster:
            snug = Snug(Installation(cluster, Path(folder), scope=None))
            measure(cluster, snug, options.pods, options.minutes)


if __name__ == "__main__":
    main()
