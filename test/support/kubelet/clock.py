"""Time, as one look at one pod sees it."""

import enum
import math
import time
from dataclasses import dataclass


class Delay(float, enum.Enum):
    """Seconds, within the range that a real 1.34 kubelet took under software emulation."""

    START_POD = 7
    STOP_POD = 2
    ACCEPT_RESIZE = 0.4
    APPLY_RESIZE = 2.1
    RESTART_FOR_RESIZE = 12
    PASS_READINESS_PROBE = 10
    REPORT_RESIZE_ERROR = 20
    RETRY_FAILED_RESIZE = 27
    RETRY_DEFERRED_RESIZE = 6
    RESTART_WITHOUT_BACK_OFF = 5
    SHOW_TERMINATED = 13
    RENEW_SAMPLE = 15
    FORGET_CRASHES = 600


@dataclass
class Clock:
    """Remembers the first deadline that was asked about and is still ahead: the time of the next look."""

    now: float
    speed: float
    wake_at: float = math.inf

    def passed(self, deadline: float) -> bool:
        if deadline > self.now:
            self.wake_at = min(self.wake_at, deadline)
        return deadline <= self.now

    def after(self, delay: float, start: float | None = None) -> float:
        """When a delay of the real kubelet ends in the simulation."""
        return (self.now if start is None else start) + delay / self.speed


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
