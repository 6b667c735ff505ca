"""The demo's workloads, and what happens to them."""

import time
from collections.abc import Callable

from support.handles import Size, Workload
from support.manifests import container
from support.namespace import Namespace
from support.quantity import Gi, Mi
from support.waiting import eventually


def _all(workload: Workload, holds: Callable[[Size], bool]) -> bool:
    return all(map(holds, workload.sizes()))


class Story:
    def __init__(self, namespace: Namespace) -> None:
        self.namespace = namespace
        namespace.simulate(speed=10)
        namespace.behave("web", cpu="500m", memory="400Mi")
        namespace.behave("reports", cpu="120m", memory="300Mi")
        namespace.behave("search", cpu="200m", memory="350Mi")
        self.web = namespace.workload("web", container(cpu="10m", memory="64Mi"), replicas=3, wait=False)
        self.reports = namespace.workload("reports", container(cpu="2", memory="4Gi/8Gi"), replicas=2, wait=False)
        self.search = namespace.workload("search", container(cpu="250m", memory="450Mi/450Mi"), replicas=1, wait=False)
        self.workloads = [self.web, self.reports, self.search]
        for each in self.workloads:
            namespace.vpa(each)
            each.wait_ready()

    def tell(self, start_snug: Callable[[], object], show: Callable[[str], None]) -> None:
        """Each chapter lasts until its point is made, and some seconds more for reading."""

        def chapter(caption: str, is_over: Callable[[], bool] = lambda: True) -> None:
            def shown_and_over() -> bool:
                show(caption)
                return is_over()

            eventually(shown_and_over, timeout=120)
            for _ in range(5):
                time.sleep(1)
                show(caption)

        chapter("Before snug: web asks for far too little, and reports for far too much.")
        start_snug()
        chapter("snug resizes the running pods. None restarts, and none is evicted.", self._is_right_sized)
        self.web.scale(4)
        chapter("web gets a fourth replica, which is created at the right size.", self._has_fourth_replica)
        limit = self.search.sizes()[0].memory_limit or 0
        self.search.behave(memory=limit + 50 * Mi, allocates_after=4)
        chapter("search now needs more than its limit. snug answers the kill.", lambda: self._has_recovered(limit))

    def summary(self) -> str:
        history = self.namespace.history()
        return (
            f"Resizes in place: {len(history.resizes())}. Evictions: {len(history.evictions())}. "
            f"Restarts: {len(history.restarts())}, after {len(history.oom_kills())} OOM kills."
        )

    def _is_right_sized(self) -> bool:
        return _all(self.web, lambda size: (size.cpu or 0) >= 500) and _all(
            self.reports, lambda size: (size.memory or 0) < Gi
        )

    def _has_fourth_replica(self) -> bool:
        return sum(pod.ready for pod in self.web.pods()) == 4

    def _has_recovered(self, old_limit: int) -> bool:
        last = self.search.history.entries()[-1]
        has_stayed_up = all(pod.ready for pod in self.search.pods()) and time.time() > last.at + 5
        return has_stayed_up and _all(self.search, lambda size: (size.memory_limit or 0) > old_limit)
