"""What really happened to a namespace's pods, as the stand-in kubelet saw it.

The API alone cannot tell: a pod stays Ready while a resize restarts its container.
"""

import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from support.api import Json

Kind = Literal[
    "created",
    "up",
    "down",
    "patched",
    "resized",
    "restarted",
    "oom-killed",
    "throttled",
    "evicted",
    "pressure-evicted",
    "deleted",
]


@dataclass(frozen=True)
class Entry:
    kind: Kind
    pod: str
    uid: str
    app: str
    container: str = ""
    #: For `created` and `patched` the spec's, for `resized` those in force; by container.
    resources: Json = field(default_factory=dict)
    at: float = field(default_factory=time.time)


def append(file: Path, entry: Entry) -> None:
    with file.open("a") as output:
        output.write(json.dumps(asdict(entry)) + "\n")


def complete_lines(file: Path, offset: int = 0) -> list[str]:
    """The lines of a file that another process is appending to."""
    if not file.exists():
        return []
    with file.open("rb") as source:
        source.seek(offset)
        return source.read().decode(errors="replace").split("\n")[:-1]


class History:
    """The entries about one workload's pods, or about all. Each list is read afresh, oldest first."""

    def __init__(self, file: Path, app: str | None = None, replicas: Callable[[], int] = lambda: 0) -> None:
        self._file = file
        self._app = app
        self._replicas = replicas
        self._start = 0

    def clear(self) -> None:
        """Counts from now."""
        self._start = len(self._all())

    def entries(self, kind: Kind | None = None) -> list[Entry]:
        return [entry for entry in self._all()[self._start :] if kind in (None, entry.kind)]

    def knows(self, uids: set[str]) -> bool:
        return uids <= {entry.uid for entry in self._all()}

    def evictions(self) -> list[Entry]:
        return self.entries("evicted")

    def patches(self) -> list[Entry]:
        """Changes of a pod's resources in its spec, whether or not they were then applied."""
        return self.entries("patched")

    def resizes(self) -> list[Entry]:
        """Changes that the kubelet reported as applied."""
        return self.entries("resized")

    def restarts(self) -> list[Entry]:
        return self.entries("restarted")

    def oom_kills(self) -> list[Entry]:
        return self.entries("oom-killed")

    def throttlings(self) -> list[Entry]:
        """Each time that a container began to want more CPU than its limit."""
        return self.entries("throttled")

    def harm(self) -> list[Entry]:
        """Kills, throttling, restarts and evictions of either kind."""
        kinds = ("oom-killed", "throttled", "restarted", "evicted", "pressure-evicted")
        return [entry for entry in self.entries() if entry.kind in kinds]

    def most_down(self) -> int:
        """The most replicas that were not serving at one moment, since all first were."""
        replicas = self._replicas()
        serving: set[str] = set()
        fewest: int | None = None
        for index, entry in enumerate(self._all()):
            if entry.kind == "up":
                serving.add(entry.uid)
            elif entry.kind == "down":
                serving.discard(entry.uid)
            if fewest is not None or len(serving) >= replicas:
                fewest = len(serving) if fewest is None or index < self._start else min(fewest, len(serving))
        assert replicas and fewest is not None, "most_down needs a workload whose replicas have all been up"
        return max(0, replicas - fewest)

    def _all(self) -> list[Entry]:
        entries = (Entry(**json.loads(line)) for line in complete_lines(self._file))
        return [entry for entry in entries if self._app in (None, entry.app)]
