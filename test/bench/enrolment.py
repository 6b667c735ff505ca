"""One SizingPolicy enrols many workloads at once, under a snug with default intervals and rate limit."""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

from bench import load
from bench.process import resident_mib, show
from support.api import manifest, path_of, path_to
from support.snug import Installation, Snug

POLL_SECONDS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", type=int, default=2000, help="a multiple of 10; each has one pod")
    workloads = parser.parse_args().workloads
    with tempfile.TemporaryDirectory(prefix="snug-bench-") as folder:
        with load.loaded_cluster(Path(folder) / "cluster", workloads, replicas=1, vpas=False) as cluster:
            snug = Snug(Installation(cluster, Path(folder), scope=None))
            snug.start(without=["--recommender-interval", "--updater-interval"])
            assert snug.process
            spec = {"createVPAs": {"updateMode": "InPlaceOrRecreate"}}
            policy = path_to(cluster.api.create(manifest("SizingPolicy", "all", spec=spec)))
            began = time.time()
            requests = [(began, snug.metric("snug_api_requests_total"))]
            progress = [0]

            def wait() -> None:
                time.sleep(POLL_SECONDS)
                requests.append((time.time(), snug.metric("snug_api_requests_total")))

            while progress[-1] < workloads:
                wait()
                progress.append(cluster.api.get(policy).get("status", {}).get("enrolled", 0))
            show("Until the status counts all as enrolled", time.time() - began, "s")
            print(f"Enrolled, every {POLL_SECONDS} s: {progress}")
            while len(cluster.api.items(path_of("VerticalPodAutoscalerCheckpoint"))) < 2 * workloads:
                for _ in range(3):
                    wait()
            show("Until all have a target and checkpoints", time.time() - began, "s")
            rates = [(count - had) / (at - then) for (then, had), (at, count) in zip(requests, requests[1:])]
            show(f"Requests, most in {POLL_SECONDS} s", max(rates), "a second")
            show("Requests for each workload", (requests[-1][1] - requests[0][1]) / workloads, "")
            show("Peak resident memory", resident_mib(snug.process.pid, peak=True), "MiB")
            for action in ("resize", "restart", "evict"):
                show(f"Actions: {action}", snug.metric("snug_actions_total", action=action), "")
            print(Counter(f"{each.verb} {each.resource} {each.code}" for each in snug.requests()).most_common(12))
            snug.kill()


if __name__ == "__main__":
    main()
