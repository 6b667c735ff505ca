"""A past for a workload: the checkpoint that snug would have stored after watching it.

It is in version 1 of the stored format, which has each hour's memory peak and mean CPU, but no CPU peak.
"""

import json
import math
import re
import time
from datetime import datetime
from typing import Any

from support.api import Json, manifest
from support.handles import Handle, Workload
from support.kubelet.clock import timestamp
from support.namespace import Namespace
from support.quantity import Quantity, byte_count, millicores

#: In hours. Each is a little more than snug asks for by default.
A_DAY = 26
A_WEEK = 7 * 24 + 2

_HOUR = 3600
_LOAD_SLOTS_AN_HOUR = 12


def _logarithmic(amount: int) -> int:
    return 1 + math.ceil(math.log2(amount) * 1024)


def _histogram(value: float, first_bucket: float, weight: float, now: float) -> Json:
    """Upstream's, in which each bucket is 5% wider than the last."""
    bucket = int(math.log(value * 0.05 / first_bucket + 1, 1.05))
    return {"referenceTimestamp": timestamp(now), "bucketWeights": {str(bucket): 10000}, "totalWeight": weight}


def give_history(
    ns: Namespace,
    vpa: str,
    hours: int,
    cpu: Quantity,
    memory: Quantity,
    container: str = "app",
    cpu_lately: Quantity | None = None,
    total_cpu: Quantity | None = None,
) -> Handle:
    """Even use until a minute ago, or for the last hour a load of `cpu_lately`. Call it before snug sees the VPA.

    `total_cpu` is the most that all replicas have used together.
    """
    last = int(time.time()) - 60
    used, peak, load = millicores(cpu), byte_count(memory), millicores(cpu_lately or cpu)
    extras: Json = {
        "version": 1,
        # A status with a later sample than these would show that upstream has had the history.
        "lastCpu": last * 1000,
        "lastMemory": last * 1000,
        "cpuMeans": [_logarithmic(used)] * hours,
        "memoryPeaks": [_logarithmic(peak)] * hours,
        "hour": last // _HOUR,
        "hourCpuSum": load,
        "hourCpuSamples": 1,
        "hourMemoryPeak": peak,
        "loadLevel": load,
        "loadLatest": load,
        "loadDeviation": load / 20,
        "loadSlots": hours * _LOAD_SLOTS_AN_HOUR,
    }
    if total_cpu:
        today = last - last % (24 * _HOUR)
        extras |= {"dayTotals": [[today * 1000, millicores(total_cpu), 0]], "sampledTotalCpu": hours * _HOUR * 1000}
    # With a half-life of a day, all samples together weigh as much as this many days of fresh ones.
    days = (1 - 2 ** (-hours / 24)) / math.log(2)
    status = {
        "version": "v3",
        "lastUpdateTime": timestamp(last),
        "firstSampleStart": timestamp(last - hours * _HOUR),
        "lastSampleStart": timestamp(last),
        "totalSamplesCount": hours * 60,
        "cpuHistogram": _histogram(used / 1000, 0.01, 0.1 * 24 * 60 * days, last),
        "memoryHistogram": _histogram(peak, 1e7, days, last),
    }
    return ns.create(
        manifest(
            "VerticalPodAutoscalerCheckpoint",
            f"{vpa}-{container}",
            metadata={"annotations": {"snug.vpa/history": json.dumps(extras)}},
            spec={"vpaObjectName": vpa, "containerName": container},
            status=status,
        )
    )


def with_history(
    ns: Namespace,
    name: str,
    app: Json,
    hours: int = A_WEEK,
    cpu: Quantity = "100m",
    memory: Quantity = "200Mi",
    **workload: Any,
) -> Workload:
    """A workload that uses that much now, and has done so for `hours`. Its VPA must have its name."""
    give_history(ns, name, hours, cpu, memory, app["name"])
    behaviour = {"cpu": cpu, "memory": memory, **workload.pop("behaviour", {})}
    return ns.workload(name, app, behaviour=behaviour, **workload)


def moved_in_time(stored: str, seconds: int) -> str:
    """JSON text with each of its times that much later: RFC 3339, and a history's milliseconds and hour."""

    def text(match: re.Match[str]) -> str:
        return timestamp(datetime.fromisoformat(match[1] + "+00:00").timestamp() + seconds)[:-1]

    stored = re.sub(r"(2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d)", text, stored)
    stored = re.sub(r'(?<=":)\d{13}(?=[,}])', lambda match: str(int(match[0]) + seconds * 1000), stored)
    return re.sub(r'("hour\\?":)(\d+)', lambda match: f"{match[1]}{int(match[2]) + seconds // _HOUR}", stored)
