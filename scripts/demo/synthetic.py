"""Made-up usage for `snug replay`. It shows what the page looks like, and is no evidence for any algorithm."""

import csv
import math
import random
from collections.abc import Callable
from pathlib import Path

from support.quantity import Mi

_HOUR = 3600
_DAY = 24 * _HOUR
_STEP = 300
_A_MONDAY = 1_767_571_200

#: Cores and MiB, from the seconds since a Monday's midnight.
Shape = Callable[[int], tuple[float, float]]


def _web_shop(seconds: int) -> tuple[float, float]:
    daylight = (1 - math.cos(2 * math.pi * (seconds % _DAY) / _DAY)) / 2
    load = daylight**2 * (0.5 if seconds // _DAY % 7 >= 5 else 1)
    return 0.15 + 1.6 * load, 700 + 300 * load


def _nightly_batch(seconds: int) -> tuple[float, float]:
    return (2.0, 1800 + 25 * seconds / _DAY) if 2 * _HOUR <= seconds % _DAY < 4 * _HOUR else (0.05, 350)


def _growing_cache(seconds: int) -> tuple[float, float]:
    return 0.3, 500 + 70 * seconds / _DAY


def write_samples(folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    shapes = {"web-shop": _web_shop, "nightly-batch": _nightly_batch, "growing-cache": _growing_cache}
    return [_write(folder / f"synthetic-{name}.csv", shape) for name, shape in shapes.items()]


def _write(file: Path, shape: Shape) -> Path:
    noise = random.Random(file.name)
    with file.open("w", newline="") as output:
        rows = csv.writer(output)
        rows.writerow(["timestamp", "cpu_cores", "memory_bytes"])
        for seconds in range(0, 14 * _DAY, _STEP):
            cores, mebibytes = shape(seconds)
            cpu = round(cores * noise.lognormvariate(0, 0.12), 3)
            rows.writerow([_A_MONDAY + seconds, cpu, round(mebibytes * Mi * noise.lognormvariate(0, 0.02))])
    return file
