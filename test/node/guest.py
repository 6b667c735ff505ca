"""The virtual machine."""

import socket
import threading
from collections.abc import Mapping
from pathlib import Path

from node import addresses, disk, packages
from support.cluster import Cluster
from support.processes import free_port, require_running, spawn
from support.waiting import eventually


class Guest:
    """Boots at once. Its console, which has the logs of the kernel, containerd and the kubelet, goes to `log`."""

    def __init__(self, folder: Path, log: Path, cluster: Cluster, images: Mapping[str, bytes]) -> None:
        disk.write_initramfs(folder / "initramfs")
        disk.write_disk(folder / "disk", cluster, images)
        self._log = log
        self._process = spawn(_qemu_command(folder, cluster.port), log, _qemu_environment())
        self._monitor = eventually(lambda: self._connect(folder / "monitor"))
        self._shell = eventually(lambda: self._connect(folder / "shell"))
        self._forwards: dict[tuple[str, int], int] = {}
        self._forwards_lock = threading.Lock()
        _read_until(self._monitor, "(qemu) ")

    def require_running(self) -> None:
        require_running(self._process, self._log)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def run(self, command: str) -> str:
        """Runs one line of shell in the guest. Asserts that it succeeds, so that `eventually` repeats it."""
        self._shell.sendall(f"({command}); printf '\\1%d\\2' $?\n".encode())
        output, _, code = _read_until(self._shell, "\2").rpartition("\1")
        assert code == "0", f"`{command}` exited with {code} in the guest: {output}"
        return output

    def forward(self, address: str, port: int) -> int:
        """The loopback port of this machine that leads to the node or to a pod."""
        with self._forwards_lock:
            if (address, port) not in self._forwards:
                local = self._forwards[address, port] = free_port()
                self._monitor.sendall(f"hostfwd_add tcp:127.0.0.1:{local}-{address}:{port}\n".encode())
                _read_until(self._monitor, "(qemu) ")
            return self._forwards[address, port]

    def _connect(self, path: Path) -> socket.socket:
        self.require_running()
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(120)
        assert connection.connect_ex(str(path)) == 0, f"QEMU does not listen on {path}"
        return connection


def _read_until(connection: socket.socket, end: str) -> str:
    received = b""
    while not received.endswith(end.encode()):
        if not (more := connection.recv(65536)):
            raise ConnectionError("the guest has stopped")
        received += more
    return received.decode(errors="replace").removesuffix(end)


def _qemu_command(folder: Path, api_port: int) -> list[str | Path]:
    qemu = packages.qemu()
    [kernel] = packages.kernel().glob("boot/vmlinuz-*")
    boot = "console=ttyS0 quiet panic=-1 mitigations=off"
    boot += f" name={disk.NODE_NAME} node={addresses.NODE} gateway={addresses.GATEWAY}"
    to_api_server = f"tcp:{addresses.API_SERVER}:443-cmd:{packages.busybox()} nc 127.0.0.1 {api_port}"
    network = f"user,id=net,restrict=on,ipv6=off,net={addresses.LINK},host={addresses.GATEWAY},guestfwd={to_api_server}"
    return [
        *("nice", qemu / "usr/bin/qemu-system-x86_64"),
        *("-L", qemu / "usr/share/qemu", "-L", qemu / "usr/share/seabios"),
        *"-nodefaults -no-user-config -no-reboot -display none -accel tcg -cpu qemu64 -smp 1 -m 2G".split(),
        *("-kernel", kernel, "-initrd", folder / "initramfs", "-append", boot),
        *("-drive", f"file={folder}/disk,format=raw,if=virtio,cache=unsafe"),
        *("-netdev", network, "-device", "virtio-net-pci,netdev=net,romfile="),
        *("-serial", "stdio", "-serial", f"unix:{folder}/shell,server=on,wait=off"),
        *("-monitor", f"unix:{folder}/monitor,server=on,wait=off"),
    ]


def _qemu_environment() -> dict[str, str]:
    libraries = packages.qemu() / "usr/lib/x86_64-linux-gnu"
    return {
        "LD_LIBRARY_PATH": f"{libraries}:{packages.qemu()}/lib/x86_64-linux-gnu",
        "QEMU_MODULE_DIR": str(libraries / "qemu"),
    }
