"""Containers for the real node."""

from typing import Any

from node.disk import BUSYBOX_IMAGE
from support.api import Json
from support.manifests import container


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
