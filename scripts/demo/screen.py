"""The live table: redrawn in place on a terminal, and printed at each change elsewhere."""

import shutil
import sys

from demo.story import Story
from support.api import Json
from support.handles import Pod, Size
from support.quantity import Mi
from support.snug import Snug

_ROW = "{:<25}{:>7}{:>8}{:>8}{:>7}  {:>8}{:>8}{:>8}{:>8}{:>10}"
_HEADER = [
    f"{'':<25}{' CPU ':-^30}  {' MEMORY ':-^32}",
    _ROW.format("POD", "used", "target", "request", "limit", "used", "target", "request", "limit", "RESTARTS"),
]
_LATEST_ACTIONS = 4


def _cpu(millicores: int | None) -> str:
    return "-" if millicores is None else f"{millicores}m"


def _memory(size: int | None) -> str:
    return "-" if size is None else f"{round(size / Mi)}Mi"


def _row(pod: Pod, used: Size, target: Size) -> str:
    size = pod.size()
    cpu = map(_cpu, [used.cpu, target.cpu, size.cpu, size.cpu_limit])
    memory = map(_memory, [used.memory, target.memory, size.memory, size.memory_limit])
    return _ROW.format(pod.name, *cpu, *memory, pod.restarts())


def _as_size(amounts: Json) -> Size:
    return Size.of({"requests": amounts})


class Screen:
    def __init__(self, story: Story, snug: Snug) -> None:
        self._story = story
        self._snug = snug
        self._shown: list[str] = []

    def show(self, caption: str) -> None:
        lines = ["", caption, "", *_HEADER, *self._rows(), *self._actions()]
        if lines == self._shown:
            return
        if sys.stdout.isatty():
            self._redraw(lines)
        else:
            print("\n".join(lines), flush=True)
        self._shown = lines

    def _redraw(self, lines: list[str]) -> None:
        width = shutil.get_terminal_size().columns
        up = f"\x1b[{len(self._shown)}F" if self._shown else ""
        # A line that wrapped would throw off the count of lines to go up.
        styled = [line[:width] if line in self._shown else f"\x1b[1m{line[:width]}\x1b[0m" for line in lines]
        print(f"{up}\x1b[J" + "\n".join(styled), flush=True)

    def _rows(self) -> list[str]:
        namespace = self._story.namespace
        samples = namespace.api.items(f"/apis/metrics.k8s.io/v1beta1/namespaces/{namespace.name}/pods")
        used = {sample["metadata"]["name"]: sample["containers"][0]["usage"] for sample in samples}
        targets = {vpa["metadata"]["name"]: _target(vpa) for vpa in namespace.items("VerticalPodAutoscaler")}
        pods = [pod for workload in self._story.workloads for pod in workload.pods()]
        return [
            _row(pod, _as_size(used.get(pod.name, {})), targets.get(pod["metadata"]["labels"]["app"], Size()))
            for pod in pods
        ]

    def _actions(self) -> list[str]:
        actions = [line for line in self._snug.logs() if "action" in line and "to" in line][-_LATEST_ACTIONS:]
        lines = [f"  {line['msg']} {line['pod']}: {line['reason']}" for line in actions]
        return ["", "snug's latest actions:", *lines] if lines else []


def _target(vpa: Json) -> Size:
    entries = vpa.get("status", {}).get("recommendation", {}).get("containerRecommendations")
    return _as_size(entries[0]["target"]) if entries else Size()
