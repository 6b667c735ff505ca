"""What the updater's cluster tests share."""

import json
from collections.abc import Callable

from support.api import Json
from support.handles import Handle, Size, Vpa, Workload
from support.namespace import Namespace
from support.quantity import byte_count
from support.waiting import eventually

UPDATER = "--roles=updater"
#: An eviction needs admission to be at work.
EVICTING = "--roles=updater,admission"
QUICK_DECREASES = ("--decrease-cooldown=0", "--decrease-soak=0")
#: For a test that is about sizes, and not about the pace at which pods get them.
QUICK_ROUNDS = (*QUICK_DECREASES, "--canary-wait=0s")
#: One pod still goes first, for a test that has no need to watch it for the default 30 seconds.
SHORT_CANARY = "--canary-wait=2s"
#: The `spec` of a VPA whose targets the test writes, while snug's recommender runs.
OTHER_RECOMMENDER = {"recommenders": [{"name": "other"}]}


def untouched(workload: Workload) -> bool:
    return not workload.history.patches() and not workload.history.evictions()


def cpus(workload: Workload, container: str = "") -> list[int | None]:
    return [each.cpu for each in workload.sizes(container)]


def memories(workload: Workload, container: str = "") -> list[int | None]:
    return [each.memory for each in workload.sizes(container)]


def limits(workload: Workload, container: str = "") -> list[int | None]:
    return [each.memory_limit for each in workload.sizes(container)]


def all_limits(workload: Workload) -> set[tuple[int | None, int | None]]:
    """Of CPU and memory."""
    return {(each.cpu_limit, each.memory_limit) for each in workload.sizes()}


def all_are(workload: Workload, holds: Callable[[Size], object]) -> bool:
    """Of the pods that have not ended. Asserts, so that `eventually` shows the sizes when it gives up."""
    sizes = [pod.size() for pod in workload.pods() if pod["status"]["phase"] not in ("Succeeded", "Failed")]
    assert sizes and all(map(holds, sizes)), f"{workload.name} has {sizes}"
    return True


def held(vpa: Vpa, reason: str, saying: str = "") -> str:
    """Waits for the updater's condition with that reason and those words, and gives its message."""

    def message() -> str:
        condition = vpa.condition(f"Update{reason}")
        assert condition, f"{vpa.name} is not held by {reason}, but has {sorted(vpa.reasons())}"
        assert saying in condition["message"], f"{reason} says {condition['message']!r}"
        return str(condition["message"])

    return eventually(message)


def memory_in_use(ns: Namespace) -> list[int]:
    """By each pod's first container, as the metrics API has it."""
    items = ns.api.items(f"/apis/metrics.k8s.io/v1beta1/namespaces/{ns.name}/pods")
    return [byte_count(item["containers"][0]["usage"]["memory"]) for item in items]


def reserved(pdb: Handle) -> list[str]:
    """The pods that hold a share of the budget."""
    return sorted(pdb.get()["status"].get("disruptedPods") or {})


def state(subject: Json) -> Json:
    """What snug remembers in a pod's or a VPA's annotation."""
    return dict(json.loads(subject["metadata"].get("annotations", {}).get("snug.vpa/state", "{}")))
