"""What a process has used so far, by the kernel's accounts."""

import re
from pathlib import Path


def cpu_seconds(pid: int) -> float:
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def resident_mib(pid: int, peak: bool = False) -> float:
    (kib,) = re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kib) / 1024


def show(figure: str, value: float, unit: str) -> None:
    print(f"{figure:<58}{value:>10.{2 if value < 10 else 0}f} {unit}", flush=True)
