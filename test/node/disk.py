"""The guest's initramfs and disk, made as plain files: this machine mounts nothing."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from image import oci
from node import addresses, packages
from support.api import Json
from support.certificates import issue
from support.cluster import Cluster
from support.processes import program, run

NODE_NAME = "real"
#: A shell and its tools. It is also every pod's sandbox.
BUSYBOX_IMAGE = "localhost/busybox:1"

_MODULES = ("virtio_pci", "virtio_blk", "virtio_net", "overlay", "bridge", "veth")
_CREDENTIALS = Path("/etc/kubernetes")


def write_initramfs(file: Path) -> None:
    root = file.with_suffix(".files")
    available = {module.stem.replace("-", "_"): module for module in packages.kernel().rglob("*.ko")}
    modules = dict.fromkeys(each for name in _MODULES for each in _in_load_order(name, available))
    steps = [
        "#!/busybox sh",
        "set -e",
        *(f"/busybox insmod /{module.name}" for module in modules),
        "/busybox mkdir -p /dev /root",
        "/busybox mount -t devtmpfs devtmpfs /dev",
        "/busybox mount -t ext4 /dev/vda /root",
        "exec /busybox switch_root /root /init",
    ]
    _write(root / "init", "\n".join(steps) + "\n").chmod(0o755)
    for each in (packages.busybox(), *modules):
        shutil.copy(each, root)
    names = "\n".join(each.name for each in root.iterdir()).encode()
    cpio = [str(packages.busybox()), "cpio", "-o", "-H", "newc"]
    file.write_bytes(subprocess.run(cpio, input=names, cwd=root, check=True, stdout=subprocess.PIPE).stdout)


def write_disk(file: Path, cluster: Cluster, images: Mapping[str, bytes]) -> None:
    root = file.with_suffix(".files")
    shutil.copytree(packages.guest_system(), root, symlinks=True)
    for folder in ("dev", "proc", "sys", "run", "tmp", "var/log", "images"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for applet in _applets():
        (root / "bin" / applet).symlink_to("busybox")
    shutil.copy(program("kubelet"), root / "usr/bin/kubelet")
    shutil.copy(Path(__file__).with_name("init"), root)
    for name, archive in {**images, "busybox": _busybox_image()}.items():
        (root / f"images/{name}.tar").write_bytes(archive)
    for path, text in _configuration().items():
        _write(root / path, text)
    _write_credentials(root / _CREDENTIALS.relative_to("/"), cluster)
    run(["/sbin/mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-d", root, file, "4G"])
    shutil.rmtree(root)


def _in_load_order(name: str, available: Mapping[str, Path]) -> Iterator[Path]:
    for needs in re.findall(rb"\0depends=([\w,-]+)\0", available[name].read_bytes()):
        for need in needs.decode().replace("-", "_").split(","):
            yield from _in_load_order(need, available)
    yield available[name]


def _applets() -> set[str]:
    return set(run([packages.busybox(), "--list"]).split()) - {"busybox"}


def _busybox_image() -> bytes:
    files = {f"/bin/{applet}": oci.File(link="busybox") for applet in _applets()}
    files["/bin/busybox"] = oci.File(packages.busybox().read_bytes(), executable=True)
    return oci.archive("busybox", "1", files, {"Cmd": ["/bin/sleep", "1d"], "Env": ["PATH=/bin"]}, "amd64", 0)[0]


def _configuration() -> dict[str, str]:
    bridge = {
        "type": "bridge",
        "isDefaultGateway": True,
        "ipMasq": False,
        "ipam": {"type": "host-local", "subnet": str(addresses.PODS)},
    }
    return {
        "etc/passwd": "root:x:0:0::/:/bin/sh\n",
        "etc/hosts": "127.0.0.1 localhost\n",
        "etc/resolv.conf": "",
        "etc/machine-id": "0" * 31 + "1\n",
        "etc/dnsd.conf": f"kubernetes.default.svc {addresses.API_SERVER}\n",
        "etc/cni/net.d/pods.conflist": json.dumps({"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]}),
        "etc/containerd/config.toml": (
            'version = 2\n[plugins."io.containerd.grpc.v1.cri"]\n'
            f'sandbox_image = "{BUSYBOX_IMAGE}"\ncni.bin_dir = "/usr/lib/cni"\n'
        ),
        "etc/kubernetes/kubelet.json": json.dumps(_kubelet_configuration()),
    }


def _kubelet_configuration() -> Json:
    return {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "cgroupDriver": "cgroupfs",
        "makeIPTablesUtilChains": False,
        # Above the default of 100Mi, so that a slow kubelet still acts before the kernel does.
        "evictionHard": {"memory.available": "300Mi"},
        "clusterDNS": [addresses.NODE],
        "authentication": {"x509": {"clientCAFile": f"{_CREDENTIALS}/ca.crt"}},
        "tlsCertFile": f"{_CREDENTIALS}/kubelet.crt",
        "tlsPrivateKeyFile": f"{_CREDENTIALS}/kubelet.key",
    }


def _write_credentials(folder: Path, cluster: Cluster) -> None:
    """One certificate makes the kubelet both a client of the API server and a server that the cluster trusts."""
    issue(cluster.authority, folder / "kubelet", f"/O=system:nodes/CN=system:node:{NODE_NAME}", [addresses.NODE])
    shutil.copy(cluster.authority.certificate, folder / "ca.crt")
    server = {"server": f"https://{addresses.API_SERVER}", "certificate-authority": "ca.crt"}
    kubeconfig = {
        "clusters": [{"name": "local", "cluster": server}],
        "users": [{"name": "local", "user": {"client-certificate": "kubelet.crt", "client-key": "kubelet.key"}}],
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
        "current-context": "local",
    }
    _write(folder / "kubeconfig", json.dumps(kubeconfig))


def _write(file: Path, text: str) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file
