"""How a namespace's containers and nodes behave. Tests write this to a ConfigMap, and may change it at any time."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from support.quantity import Quantity

CONFIG_MAP = "simulation"


@dataclass(frozen=True)
class Behaviour:
    """Times here are wall-clock seconds from the container's start."""

    #: What the process wants. It is throttled while that is above its limit, and then uses the limit.
    cpu: Quantity = "10m"
    #: What the process needs. It is OOM-killed when that passes its limit, or the pod's.
    memory: Quantity = "16Mi"
    #: Added to `memory` every second.
    leak: Quantity = 0
    #: Counts in the working set as far as the limit allows, and never causes a kill.
    page_cache: Quantity = 0
    #: Not in the working set, but the kubelet refuses a limit that has no room for it.
    idle_page_cache: Quantity = 0
    #: Until then the process takes no memory, and has no metrics.
    allocates_after: float = 2
    #: Needed instead of `memory` for `startup_seconds` after that.
    startup_memory: Quantity = 0
    startup_seconds: float = 0
    #: Wanted instead of `cpu` for those seconds. Under a lower limit it boots too slowly, and its liveness probe
    #: kills it at `allocates_after`.
    startup_cpu: Quantity = 0
    #: It exits by itself with `exit_code` after this long.
    runs_for: float | None = None
    exit_code: int = 0
    #: How long it takes to exit once its pod is deleted, if not the usual.
    stops_in: float | None = None
    ready: bool = True
    #: Its status dates its start, and its wait to be Ready, this much earlier, which spares a test the wait.
    seems_older_by: float = 0
    #: Each new value is one OOM kill, as by a spike between two samples.
    spike: str = ""
    #: The resources whose resize restarts it, whatever its `resizePolicy` says.
    restarts_unasked: Sequence[str] = ()
    #: It takes a resize in its stride, and exits with `exit_code` this long after it has applied.
    exits_after_resize: float | None = None
    #: Real kubelets sometimes report no `lastState` after a restart.
    hides_last_state: bool = False

    #: What the pod's node does with a resize. `unsupported` reports no resources in the status, so the API server
    #: refuses the resize; `silent` never acknowledges it; `stuck` accepts it and never finishes; `failing` does so
    #: with the runtime's error, as for a container that has died while its status still says that it runs.
    resize: Literal["works", "unsupported", "silent", "stuck", "failing", "deferred", "infeasible"] = "works"
    #: The node lets its containers swap, so it refuses to change a memory request in place.
    swap: bool = False
    #: A limit raised while the container is down never reaches the pod's cgroup (kubernetes/kubernetes#138760).
    pod_cgroup_fault: bool = True
    #: The node is short of memory, and its kubelet evicts the pod.
    evicted_for_memory: bool = False


@dataclass(frozen=True)
class Settings:
    #: How many times faster than a real one the kubelet is.
    speed: float = 5
    #: `failing` answers 503, `stale` repeats the last samples, `empty` lists no pod.
    metrics: Literal["fresh", "failing", "stale", "empty"] = "fresh"
    #: Seconds before the metrics API answers.
    metrics_delay: float = 0
    #: Seconds added to the time of each sample.
    metrics_skew: float = 0
    #: Each sample is lower than the true usage by a random share, up to this.
    metrics_noise: float = 0


def entries(subject: str, container: str, values: Mapping[str, Any]) -> dict[str, str]:
    """ConfigMap data that sets `values` for a pod, an `app` label or a node; for all containers if none is named."""
    Behaviour(**values)
    return {f"{subject}_{container}_{name}": json.dumps(value) for name, value in values.items()}


class Script:
    def __init__(self, data: Mapping[str, str] = {}) -> None:
        self._values = {key: json.loads(text) for key, text in data.items()}
        names = (field.name for field in fields(Settings))
        self.settings = Settings(**{name: self._values[name] for name in names if name in self._values})

    def behaviour(self, subjects: Sequence[str], container: str = "") -> Behaviour:
        """Later subjects override earlier ones, field by field."""
        found = {}
        for prefix in (f"{subject}_{name}_" for subject in subjects for name in ("", container)):
            found.update(
                {key.removeprefix(prefix): value for key, value in self._values.items() if key.startswith(prefix)}
            )
        return Behaviour(**found)
