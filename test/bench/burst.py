"""Creates many pods at the same moment through the real API server. Run it with `make bench-burst`."""

import argparse
import re
import resource
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.chart import of_kind, render
from support.local_cluster import local_cluster
from support.namespace import Namespace
from support.snug import Installation, Snug
from support.updating import OTHER_RECOMMENDER
from support.waiting import eventually
from support.webhook import admitting


def burst(ns: Namespace, pods: int) -> tuple[int, float]:
    """How many dry runs were sized, and the seconds until the last answer."""
    web = ns.workload("web", replicas=0, wait=False)
    ns.vpa(web, spec=OTHER_RECOMMENDER).recommend(cpu="400m")
    eventually(lambda: ns.pod("first", owner=web, dry_run=True).spec_size().cpu == 400)
    began: list[float] = []
    all_connected = threading.Barrier(pods, lambda: began.append(time.monotonic()))
    handshakes = threading.Semaphore(8)

    def create(index: int) -> bool:
        with handshakes:
            ns.get()
        all_connected.wait()
        return ns.pod(f"web-{index}", owner=web, dry_run=True).spec_size().cpu == 400

    with ThreadPoolExecutor(pods) as pool:
        sized = sum(pool.map(create, range(pods)))
    return sized, time.monotonic() - began[0]


def main() -> None:
    [configuration] = of_kind(render(), "MutatingWebhookConfiguration")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, default=2000)
    parser.add_argument("--timeout", type=int, default=configuration["webhooks"][0]["timeoutSeconds"], help="seconds")
    options = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory() as folder, local_cluster(Path(folder) / "cluster", metrics=False) as plane:
        installation = Installation(plane.cluster, Path(folder), None)
        try:
            snug = admitting(Snug(installation).start(f"--webhook-timeout-seconds={options.timeout}"))
            sized, seconds = burst(Namespace(plane.cluster), options.pods)
            assert snug.process is not None
            [peak] = re.findall(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{snug.process.pid}/status").read_text())
        finally:
            installation.remove()
    print(f"{sized} of {options.pods} pods sized in {seconds:.1f} s, with a peak of {int(peak) // 1024} MiB")


if __name__ == "__main__":
    main()
