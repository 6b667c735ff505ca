"""Debian's packages for the guest and for QEMU, unpacked under .tools/node. None is installed on this machine."""

import platform
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from support import REPOSITORY
from support.processes import run

_FOLDER = REPOSITORY / ".tools/node"
_GUEST = ("busybox-static", "containerd", "runc", "containernetworking-plugins", "libc6", "libseccomp2")


def guest_system() -> Path:
    """Holds a container runtime, which only the guest may run."""
    return _unpacked("system", lambda: _GUEST)


def kernel() -> Path:
    return _unpacked(
        "kernel", lambda: re.findall(r"Depends: (\S+)", run(["apt-cache", "depends", "linux-image-cloud-amd64"]))
    )


def qemu() -> Path:
    """With those of its dependencies that this machine lacks."""

    def names() -> list[str]:
        plan = run(["apt-get", "--simulate", "--no-install-recommends", "install", "qemu-system-x86"])
        own = ["qemu-system-x86", "qemu-system-common", "qemu-system-data", "seabios"]
        return sorted({*own, *re.findall(r"^Inst (\S+)", plan, re.MULTILINE)})

    return _unpacked("qemu", names)


def busybox() -> Path:
    return guest_system() / "bin/busybox"


def _unpacked(name: str, packages: Callable[[], Sequence[str]]) -> Path:
    folder = _FOLDER / name
    if folder.exists():
        return folder
    if platform.machine() != "x86_64" or not shutil.which("apt-get"):
        raise RuntimeError("the guest is made of this machine's own packages, so it needs Debian on x86-64")
    _FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_FOLDER) as scratch:
        if subprocess.run(["apt-get", "download", "-qq", *packages()], cwd=scratch).returncode:
            raise RuntimeError(f"cannot download the packages for {folder}: run `apt-get update`, and try again")
        for package in sorted(Path(scratch).glob("*.deb")):
            run(["dpkg-deb", "--extract", package, f"{scratch}/files"])
        Path(scratch, "files").rename(folder)
    return folder
