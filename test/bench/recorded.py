"""The real snug on recorded objects: clusters too large for a local API server, and a month in minutes."""

import argparse
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench import load
from bench.playback import Playback, serve
from bench.process import cpu_seconds, resident_mib, show
from bench.recording import Copy, Recorded, record
from support.certificates import KeyPair
from support.cluster import Cluster
from support.fake_time import MovableClock
from support.processes import free_port, http_get, require_running, spawn
from support.snug import BINARY
from support.waiting import eventually

Recording = dict[str, Recorded]
HOUR = 3600


@dataclass(frozen=True)
class Running:
    pid: int
    port: int

    def metric(self, series: str) -> float:
        found = re.search(rf"^{re.escape(series)} (\S+)", http_get(self.port, "/metrics")[1], re.MULTILINE)
        return float(found[1]) if found else 0

    def passes(self) -> float:
        return self.metric('vpa_recommender_execution_latency_seconds_count{step="total"}')


@contextmanager
def running_on(playback: Playback, folder: Path, interval: str, env: Mapping[str, str] = {}) -> Iterator[Running]:
    cluster, port, log = Cluster(folder / "cluster"), free_port(), folder / "snug.log"
    server = f"https://127.0.0.1:{serve(playback, KeyPair.at(cluster.folder / 'server'))}"
    flags = [f"--kubeconfig={cluster.write_kubeconfig(folder / 'kubeconfig', 'token', server)}", "--kube-api-qps=0"]
    flags += [f"--address=127.0.0.1:{port}", f"--recommender-interval={interval}", f"--updater-interval={interval}"]
    process = spawn([BINARY, "run", "--dry-run", "--roles=recommender,updater", *flags], log, env)
    try:
        while http_get(port, "/readyz")[0] != 200:
            require_running(process, log)
            time.sleep(0.1)
        yield Running(process.pid, port)
    finally:
        process.kill()
        process.wait()


def revision_of(recording: Recording, workload: int, revision: int, at: float) -> list[Copy]:
    """A ReplicaSet, then its pods."""
    pods = [Copy(recording["Pod"], workload, at, revision, replica) for replica in range(load.REPLICAS)]
    return [Copy(recording["ReplicaSet"], workload, at, revision), *pods]


def cluster_of(recording: Recording, workloads: int, born: float) -> Playback:
    playback = Playback(recording["PodMetrics"])
    for sort, step in (("Namespace", load.WORKLOADS_PER_NAMESPACE), ("Node", load.WORKLOADS_PER_NODE)):
        playback.change(Copy(recording[sort], index, born) for index in range(0, workloads, step))
    for index in range(workloads):
        own = [Copy(recording[sort], index, born) for sort in ("Deployment", "Vpa", "AppCheckpoint", "ProxyCheckpoint")]
        old = [Copy(recording["ReplicaSet"], index, born, revision) for revision in (0, 1)]
        playback.change([*own, *old, *revision_of(recording, index, 2, born)])
    return playback


def measure_size(recording: Recording, folder: Path, pods: int) -> None:
    workloads = pods // load.REPLICAS
    with running_on(cluster_of(recording, workloads, time.time() - HOUR), folder, "1m") as snug:
        show(f"{pods} pods: CPU until ready", cpu_seconds(snug.pid), "s")
        time.sleep(60)
        before = cpu_seconds(snug.pid)
        time.sleep(120)
        show(f"{pods} pods: CPU over two intervals", 1000 * (cpu_seconds(snug.pid) - before) / 120, "millicores")
        histories = snug.metric("vpa_recommender_aggregate_container_states_count")
        assert histories == 2 * workloads and snug.passes() >= 2, (histories, snug.passes())
        show(f"{pods} pods: peak resident memory, with one scrape", resident_mib(snug.pid, peak=True), "MiB")


def measure_month(recording: Recording, folder: Path) -> None:
    """200 Deployments that each roll out daily, and 20 hourly CronJobs."""
    workloads, born = 200, time.time() - HOUR
    playback = cluster_of(recording, workloads, born)
    cron_jobs = range(workloads, workloads + 20)
    playback.change(Copy(recording[sort], index, born) for index in cron_jobs for sort in ("CronJob", "CronJobVpa"))
    revisions = [[revision_of(recording, index, revision, born) for revision in range(3)] for index in range(workloads)]
    jobs: list[Copy] = []
    clock = MovableClock(folder / "clock")
    with running_on(playback, folder, "200ms", clock.env) as snug:
        for hour in range(30 * 24):
            playback.ahead += HOUR
            clock.set_ahead(playback.ahead)
            for index in range(hour % 24, workloads, 24):
                oldest, *kept = revisions[index]
                revisions[index] = [*kept, revision_of(recording, index, 3 + hour, playback.now())]
                playback.change(revisions[index][-1], deleted=[*kept[-1][1:], oldest[0]])
            finished = jobs
            jobs = [Copy(recording[sort], i, playback.now(), hour) for i in cron_jobs for sort in ("Job", "JobPod")]
            playback.change(jobs, deleted=finished)
            sampled = "snug_usage_last_success_timestamp_seconds"
            eventually(lambda: snug.metric(sampled) > playback.now() - HOUR / 2)
            if (hour + 1) / 24 in (1, 5, 10, 20, 30):
                show(f"Resident memory after day {(hour + 1) // 24}", resident_mib(snug.pid), "MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, nargs="*", default=[1_000, 10_000, 150_000])
    parser.add_argument("--month", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="snug-bench-") as name:
        recording = record(Path(name))
        for pods in options.pods:
            measure_size(recording, Path(name), pods)
        if options.month:
            measure_month(recording, Path(name))


if __name__ == "__main__":
    main()
