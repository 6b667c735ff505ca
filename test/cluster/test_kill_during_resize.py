"""An OOM kill at each moment of a resize. The intervals are an hour, so no pass can make up for a missed one."""

import threading

import pytest

from support.drill import step_of
from support.faulty_proxy import proxy_for
from support.manifests import container
from support.quantity import Gi
from support.updating import QUICK_ROUNDS, UPDATER
from support.waiting import eventually

MOMENTS = [
    (step, side) for step in ("dry run", "note as sent", "resize", "note the outcome") for side in ("before", "after")
]


@pytest.mark.parametrize("target", [dict(cpu="200m"), dict(cpu="1", memory="256Mi")], ids=["cpu", "both"])
def test_the_limit_rises_at_once(ns, snug, target):
    app = container(cpu="500m", memory="512Mi/1Gi")
    workloads = {moment: ns.workload(f"web-{i}", app, replicas=1, wait=False) for i, moment in enumerate(MOMENTS)}
    pods = {moment: each.wait_ready()[0] for moment, each in workloads.items()}
    vpas = [ns.vpa(each, "InPlace", annotations={"snug.vpa/limits": "Keep"}) for each in workloads.values()]
    ahead, lock = set(MOMENTS), threading.Lock()

    def kill_if_due(call, side):
        moment = (step_of(call), side)
        with lock:
            if moment not in ahead or pods[moment].name not in call.path:
                return
            ahead.remove(moment)
        workloads[moment].oom_kill(pods[moment])
        eventually(lambda: "OOMKilled" in str(ns.api.get(pods[moment].path)["status"]))

    def intercept(call):
        if not step_of(call):
            return None
        kill_if_due(call, "before")
        answer = call.forward()
        kill_if_due(call, "after")
        return answer

    with proxy_for(snug) as proxy:
        proxy.intercept = intercept
        snug.start(UPDATER, "--updater-interval=1h", *QUICK_ROUNDS)
        for vpa in vpas:
            vpa.recommend(**target)

        eventually(lambda: not ahead)
        eventually(lambda: all(each.sizes()[0].memory_limit > Gi for each in workloads.values()), timeout=30)
    assert [len(each.history.oom_kills()) for each in workloads.values()] == [1] * len(MOMENTS)
