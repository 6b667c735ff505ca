"""Times an OOM kill to its raise, on default flags and with no metrics API. Run it with `make bench-oom`."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from support.handles import Size
from support.journal import Entry
from support.local_cluster import local_cluster
from support.manifests import container
from support.namespace import Namespace
from support.quantity import Mi
from support.snug import Installation, Snug
from support.waiting import eventually


def seconds_to_raise(ns: Namespace, name: str) -> float:
    """One of three pods starts to need more than its limit, under a VPA that is a moment old."""
    web = ns.workload(name, container(memory="512Mi/512Mi"), replicas=3)
    ns.vpa(web)
    time.sleep(1)
    web.behave(pod=web.pods()[0], memory="600Mi")
    kill = eventually(web.history.oom_kills)[0]

    def raises() -> list[Entry]:
        patches = [each for each in web.history.patches() if each.uid == kill.uid]
        return [each for each in patches if Size.of(each.resources["app"]).memory_limit != 512 * Mi]

    return eventually(raises, timeout=300)[0].at - kill.at


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20, help="each in a workload of its own")
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as folder, local_cluster(Path(folder) / "cluster", metrics=False) as plane:
        ns = Namespace(plane.cluster)
        installation = Installation(plane.cluster, Path(folder), None)
        try:
            Snug(installation).start(without=["--recommender-interval", "--updater-interval"])
            times = [1000 * seconds_to_raise(ns, f"web-{index}") for index in range(kills)]
        finally:
            installation.remove()
    print(f"From the kill to the node seeing the higher limit, over {kills} kills:")
    print(f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main()
