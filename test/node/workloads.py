"""Containers for the real node."""

from typing import Any

from node.disk import BUSYBOX_IMAGE
from support.api import Json
from support.manifests import container

STEP_MEBIBYTES = 64


def holding(mebibytes: int, after: int = 0, first: str = ":", on_stop: str = ":", **fields: Any) -> Json:
    """Takes that much memory `after` some seconds, and keeps it. `first` and `on_stop` are shell commands."""
    # dd fills its buffer, and then waits for ever for someone to read the pipe.
    script = f"""
        trap '{on_stop}; exit 0' TERM
        {first}
        sleep {after} & wait $!
        mkfifo /pipe && exec 3<>/pipe
        dd if=/dev/zero bs={mebibytes}M count=1 >&3 & wait $!
    """
    return container(image=BUSYBOX_IMAGE, command=["sh", "-c", script], **fields)


def growing(signal: str, **fields: Any) -> Json:
    """Takes another `STEP_MEBIBYTES` as each of the files `signal`1, `signal`2 and so on appears."""
    script = f"""
        trap 'exit 0' TERM
        mkfifo /pipe && exec 3<>/pipe
        step=1
        while :; do
            until [ -e {signal}$step ]; do sleep 1; done
            dd if=/dev/zero bs={STEP_MEBIBYTES}M count=1 >&3 &
            step=$((step + 1))
        done
    """
    return container(image=BUSYBOX_IMAGE, command=["sh", "-c", script], **fields)
