import argparse
import signal
import sys
import tempfile
import time
from pathlib import Path

from demo.screen import Screen
from demo.story import Story
from support import REPOSITORY
from support.local_cluster import local_cluster
from support.namespace import Namespace
from support.processes import program, run
from support.snug import BINARY, Installation, Snug


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make demo ARGS=", description="Shows snug at work on a local cluster.")
    parser.add_argument("--stay", action="store_true", help="keep the cluster running until Ctrl-C")
    parser.add_argument("--output", type=Path, default=REPOSITORY / "build/demo", help="where the replay page goes")
    return parser.parse_args()


def show_live(folder: Path, stay: bool) -> None:
    print("Starting a real Kubernetes control plane on loopback. Its nodes are simulated: no container runs,")
    print("and usage and its history are scripted. snug has its default rules, but looks every second.", flush=True)
    with local_cluster(folder) as plane:
        cluster = plane.cluster
        story = Story(Namespace(cluster, "demo"))
        snug = Snug(Installation(cluster, folder, scope="demo"))
        print("\nTo look around, from another terminal:")
        print(f"  {program('kubectl')} --kubeconfig {cluster.kubeconfig} -n demo get vpa,pods")
        print("Ctrl-C ends the demo." if stay else "The demo ends by itself; `make demo ARGS=--stay` keeps it running.")
        screen = Screen(story, snug)
        try:
            story.tell(snug.start, screen.show)
            while stay:
                screen.show("That was all. Change what you like with kubectl, and watch here.")
                time.sleep(1)
        finally:
            snug.kill()
        print(f"\n{story.summary()}")


def replay(output: Path) -> None:
    page = output / "replay.html"
    print("\nWhat each algorithm would have done with two weeks of synthetic usage, made up for this demo:\n")
    print(run([BINARY, "replay", "--synthetic", f"--html={page}"]))
    print(f"Open {page.resolve().as_uri()} for the plots.")


def main() -> None:
    arguments = parse_arguments()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory(prefix="snug-demo-") as folder:
            show_live(Path(folder), arguments.stay)
    except KeyboardInterrupt:
        print("\nThe cluster has stopped.")
        if not arguments.stay:
            sys.exit(130)
    replay(arguments.output)


main()
