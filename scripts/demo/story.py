"""The demo's workloads, and what happens to them."""

import time
from collections.abc import Callable

from support.handles import Size, Workload
from support.history import with_history
from support.manifests import container
from support.namespace import Namespace
from support.quantity import Gi
from support.waiting import eventually

_READING_SECONDS = 4


def _all(workload: Workload, holds: Callable[[Size], bool]) -> bool:
    return all(map(holds, workload.sizes()))


def _has_grown(size: Size) -> bool:
    return (size.cpu or 0) >= 500


def _has_shrunk(size: Size) -> bool:
    return (size.cpu or 0) < 1000 and (size.memory or 0) < Gi


class Story:
    def __init__(self, namespace: Namespace) -> None:
        self.namespace = namespace
        namespace.simulate(speed=10)
        namespace.behave("web", cpu="500m", memory="400Mi")
        namespace.behave("search", cpu="120m", memory="300Mi")
        roomy = container(cpu="1/2", memory="2Gi/4Gi")
        self.web = namespace.workload("web", container(cpu="10m", memory="64Mi"), replicas=2, wait=False)
        self.search = namespace.workload("search", roomy, replicas=1, wait=False)
        self.reports = with_history(namespace, "reports", roomy, cpu="120m", memory="300Mi", replicas=2, wait=False)
        self.workloads = [self.web, self.search, self.reports]
        self._vpas = {each: namespace.vpa(each) for each in self.workloads}
        for each in self.workloads:
            each.wait_ready()

    def tell(self, start_snug: Callable[[], object], show: Callable[[str], None]) -> None:
        """Each chapter lasts until its point is made, and some seconds more for reading."""

        def chapter(caption: str, is_over: Callable[[], bool] = lambda: True) -> None:
            def shown_and_over() -> bool:
                show(caption)
                return is_over()

            eventually(shown_and_over, timeout=120)
            for _ in range(_READING_SECONDS):
                time.sleep(1)
                show(caption)

        chapter("Before snug: web asks for far too little, and search and reports for far too much.")
        start_snug()
        chapter(
            "web grows at once, with no restart. One pod goes first.", lambda: any(map(_has_grown, self.web.sizes()))
        )
        chapter("search is new to snug, which leaves it alone until it has seen a whole day.", self._is_search_young)
        chapter(
            "reports has a week of history. It gives back its requests, and keeps its limits.",
            lambda: any(map(_has_shrunk, self.reports.sizes())),
        )
        chapter("The other pods follow once the first has run well for 30 seconds.", self._is_right_sized)
        self.web.scale(3)
        chapter("web gets a third replica, which is created at the right size.", self._has_third_replica)
        self.reports.behave(cpu="1500m", memory="3Gi")
        chapter(
            "reports spikes to ten times its usual memory. Its limits have room, so nothing is killed.",
            lambda: _all(self.reports, lambda size: (size.memory or 0) >= 3 * Gi),
        )

    def summary(self) -> str:
        history = self.namespace.history()
        return (
            f"Resizes in place: {len(history.resizes())}. Evictions: {len(history.evictions())}. "
            f"Restarts: {len(history.restarts())}. OOM kills: {len(history.oom_kills())}. "
            f"Throttled: {len(history.throttlings())}."
        )

    def _is_search_young(self) -> bool:
        return self._vpas[self.search].condition("LowConfidence").get("status") == "True"

    def _is_right_sized(self) -> bool:
        return _all(self.web, _has_grown) and _all(self.reports, _has_shrunk)

    def _has_third_replica(self) -> bool:
        return sum(pod.ready for pod in self.web.pods()) == 3
