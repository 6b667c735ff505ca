"""A real Prometheus on loopback, with backfilled usage."""

import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from support.processes import free_port, program, require_running, run, spawn
from support.waiting import eventually

_STEP = 120
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Recorded:
    """One container's series, labelled as kube-prometheus-stack does, between two ages in hours."""

    namespace: str
    pod: str
    #: Constant, or by the number of seconds since the series began.
    cores: float | Callable[[int], float]
    memory: float
    hours_ago: tuple[float, float] = (30, 0)
    container: str = "app"
    labels: Mapping[str, str] = field(default_factory=dict)
    #: If given, there is also a series of the job `kubernetes-pods` that carries them.
    pod_labels: Mapping[str, str] = field(default_factory=dict)

    def lines(self, metric: str, now: int) -> Iterator[str]:
        labels = {"job": "kubelet", "namespace": self.namespace, "pod": self.pod, "container": self.container}
        labels |= self.labels
        if metric == "up":
            labels = {"job": "kubernetes-pods", "kubernetes_namespace": self.namespace, "kubernetes_pod_name": self.pod}
            labels |= {f"pod_label_{name}": value for name, value in self.pod_labels.items()}
        series = metric + "{" + ",".join(f'{name}="{value}"' for name, value in labels.items()) + "}"
        first, last = (now - int(hours * 3600) for hours in self.hours_ago)
        cpu_seconds = 0.0
        for at in range(first, last + 1, _STEP):
            yield f"{series} {cpu_seconds if 'cpu' in metric else self.memory if 'memory' in metric else 1} {at}\n"
            cpu_seconds += _STEP * (self.cores(at - first) if callable(self.cores) else self.cores)


@dataclass(frozen=True)
class Gauge:
    """Any other series, at one value between two ages in hours."""

    series: str
    value: float
    hours_ago: tuple[float, float]

    def lines(self, now: int) -> Iterator[str]:
        first, last = (now - int(hours * 3600) for hours in self.hours_ago)
        return (f"{self.series} {self.value} {at}\n" for at in range(first + _STEP, last + 1, _STEP))


@contextmanager
def backfilled_prometheus(
    folder: Path, recorded: Sequence[Recorded], port: int = 0, config: str = "{}", gauges: Sequence[Gauge] = ()
) -> Iterator[str]:
    """Gives its URL. It scrapes nothing."""
    folder.mkdir()
    now = int(time.time())
    with (folder / "series").open("w") as file:
        for metric in ("container_cpu_usage_seconds_total", "container_memory_working_set_bytes", "up"):
            for each in recorded:
                file.writelines(each.lines(metric, now) if metric != "up" or each.pod_labels else [])
        for gauge in gauges:
            file.writelines(gauge.lines(now))
        file.write("# EOF\n")
    backfill = [program("promtool"), "tsdb", "create-blocks-from", "--max-block-duration=200h", "openmetrics"]
    run([*backfill, folder / "series", folder / "data"])
    (folder / "config.yaml").write_text(config)
    address = f"127.0.0.1:{port or free_port()}"
    flags = [f"--config.file={folder}/config.yaml", f"--storage.tsdb.path={folder}/data"]
    process = spawn([program("prometheus"), *flags, f"--web.listen-address={address}"], folder / "log")

    def is_ready() -> bool:
        require_running(process, folder / "log")
        with suppress(OSError), _direct.open(f"http://{address}/-/ready", timeout=10):
            return True
        return False

    try:
        eventually(is_ready)
        yield f"http://{address}"
    finally:
        process.kill()
        process.wait()
