"""One snug with all roles and default intervals, on a real API server with many pods."""

import argparse
import calendar
import tempfile
import time
import uuid
from pathlib import Path

from bench import admission, load
from bench.process import cpu_seconds, resident_mib, show
from support.api import Json, path_of
from support.cluster import Cluster
from support.journal import History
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
    name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
    history = History(cluster.journals / namespace, pod["metadata"]["labels"]["app"])
    history.clear()
    spike = script.entries(name, "app", {"spike": uuid.uuid4().hex})
    cluster.api.patch(path_of("ConfigMap", script.CONFIG_MAP, namespace), {"data": spike})
    killed = eventually(history.oom_kills)[0].at
    return eventually(lambda: [each.at for each in history.patches() if each.pod == name])[0] - killed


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


def measure(cluster: Cluster, snug: Snug, pods: int, minutes: int) -> None:
    began = time.time()
    snug.start(without=["--recommender-interval", "--updater-interval"])
    started = time.time()
    assert snug.process
    pid = snug.process.pid
    show("From start to ready", started - began, "s")

    actions = scrape_for(snug, minutes * 30, "snug_actions_total")
    show(f"Resizes in the first {minutes / 2:g} minutes", actions, "")
    before = cpu_seconds(pid), time.time()
    requests = scrape_for(snug, minutes * 30)
    elapsed = time.time() - before[1]
    show(f"CPU in the next {minutes / 2:g} minutes", 1000 * (cpu_seconds(pid) - before[0]) / elapsed, "millicores")
    show("API requests in that time", 60 * requests / elapsed, "a minute")
    workloads = pods // load.REPLICAS
    show("Age of the oldest checkpoint", oldest_checkpoint(cluster, 2 * workloads) / 60, "minutes")

    sample = [load.first_pod(cluster, index) for index in range(0, workloads, max(1, workloads // 20))]
    measure_admission(snug, sample, next_pass(started))
    time.sleep(next_pass(started) - time.time())
    show("From an OOM kill to its resize in a pass, worst of 5", max(kill_to_resize(cluster, p) for p in sample[:5]), "s")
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
    parser.add_argument("--minutes", type=int, default=20, help="half to settle, and half to measure at rest")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="snug-bench-") as folder:
        print(f"Creating {options.pods} pods on a real API server, with simulated nodes", flush=True)
        with load.loaded_cluster(Path(folder) / "cluster", options.pods) as cluster:
            snug = Snug(Installation(cluster, Path(folder), scope=None))
            measure(cluster, snug, options.pods, options.minutes)


if __name__ == "__main__":
    main()
