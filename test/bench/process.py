"""What a process has used so far, by the kernel's accounts, and which goes first."""

import os
import re
from contextlib import suppress
from pathlib import Path

from support.processes import run


def cpu_seconds(pid: int) -> float:
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def resident_mib(pid: int, peak: bool = False) -> float:
    (kib,) = re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kib) / 1024


def put_first(pid: int) -> None:
    """From now on this process's other children get only idle CPU, much as if they ran on other machines."""
    for child in set(map(int, run(["pgrep", f"--parent={os.getpid()}"]).split())) - {pid}:
        for thread in Path(f"/proc/{child}/task").glob("*"):
            with suppress(ProcessLookupError):
                os.sched_setscheduler(int(thread.name), os.SCHED_IDLE, os.sched_param(0))


def show(figure: str, value: float, unit: str) -> None:
    print(f"{figure:<58}{value:>10.{2 if value < 10 else 0}f} {unit}", flush=True)
