"""Child processes that die with this one, and loopback ports for them."""

import http.client
import os
import shutil
import socket
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from support import REPOSITORY

# The parent-death signal fires when the starting thread ends, so one lasting thread starts them all.
_starter = ThreadPoolExecutor(max_workers=1)
_held_ports: list[socket.socket] = []


def program(name: str) -> str:
    """Finds a program in $SNUG_TOOLS, else where scripts/setup puts it, else on PATH."""
    folders = [os.environ.get("SNUG_TOOLS"), str(REPOSITORY / ".tools/bin"), os.environ["PATH"]]
    path = shutil.which(name, path=os.pathsep.join(filter(None, folders)))
    if not path:
        raise FileNotFoundError(f"{name} is not installed: run scripts/setup")
    return path


def free_port() -> int:
    """A loopback port that stays bound, but not listening, so that no parallel test is given it too."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    _held_ports.append(holder)
    return int(holder.getsockname()[1])


def http_get(port: int, path: str) -> tuple[int, str]:
    """The status and body from a loopback port; status 0 if nothing answers."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        try:
            connection.request("GET", path)
            reply = connection.getresponse()
            return reply.status, reply.read().decode()
        except OSError as error:
            return 0, str(error)


def spawn(command: Sequence[str | Path], log: Path, env: Mapping[str, str] = {}) -> "subprocess.Popen[bytes]":
    """Starts `command` with its output appended to `log`. The kernel kills it when this process ends."""
    with log.open("ab") as output:
        return _starter.submit(
            lambda: subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", *command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={**os.environ, **env},
                process_group=0,
            )
        ).result()


def run(command: Sequence[str | Path], stdin: str = "") -> str:
    """Runs `command` to its end and gives its output. A failure raises, with what the command said."""
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=300)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def require_running(process: "subprocess.Popen[bytes]", log: Path) -> None:
    if process.poll() is not None:
        raise RuntimeError(f"exit code {process.returncode}; {log} ends with:\n{log.read_text()[-4000:]}")
