"""scripts/setup, in a folder of its own, with stand-ins for the package managers and the makers' download sites."""

import functools
import hashlib
import http.server
import io
import os
import platform
import shutil
import subprocess
import tarfile
import threading

import pytest

from support import REPOSITORY

ARCH = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
KUBERNETES = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"]
VERSIONS = {**dict.fromkeys(KUBERNETES, "Kubernetes v1.34.3"), "etcd": "etcd Version: 3.4.16", "helm": "v4.2.0"}
SYSTEM_PROGRAMS = "bash chmod curl dirname env gzip ln mkdir mktemp mv realpath rm sha256sum tar uname".split()


def script(body):
    return f"#!/bin/sh\n{body}\n".encode()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def archive(member, content):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w:gz") as tar:
        info = tarfile.TarInfo(member)
        info.size = len(content)
        tar.addfile(info, io.BytesIO(content))
    return output.getvalue()


def releases():
    """By path, laid out as each maker does."""
    files = {}
    for name in KUBERNETES:
        path = f"v1.34.3/bin/linux/{ARCH}/{name}"
        files[path] = script(f"echo released {name}")
        files[f"{path}.sha256"] = sha256(files[path]).encode()
    etcd = f"etcd-v3.6.4-linux-{ARCH}"
    content = files[f"v3.6.4/{etcd}.tar.gz"] = archive(f"{etcd}/etcd", script("echo released etcd"))
    files["v3.6.4/SHA256SUMS"] = f"{sha256(content)}  {etcd}.tar.gz\n{sha256(b'')}  etcd-windows.zip\n".encode()
    helm = f"helm-v4.2.0-linux-{ARCH}.tar.gz"
    files[helm] = archive(f"linux-{ARCH}/helm", script("echo released helm"))
    files[f"{helm}.sha256sum"] = f"{sha256(files[helm])}  {helm}\n".encode()
    return files


class Machine:
    def __init__(self, folder, url):
        self.path = folder / "path"
        self.site = folder / "site"
        self.checkout = folder / "my checkout"
        self.calls = folder / "calls"
        self.env = dict.fromkeys(["KUBERNETES_RELEASES", "ETCD_RELEASES", "HELM_RELEASES"], url)
        self.path.mkdir()
        self.calls.touch()
        (self.checkout / "scripts").mkdir(parents=True)
        shutil.copy(REPOSITORY / "scripts/setup", self.checkout / "scripts")
        for name in SYSTEM_PROGRAMS:
            (self.path / name).symlink_to(shutil.which(name))
        for path, content in releases().items():
            (self.site / path).parent.mkdir(parents=True, exist_ok=True)
            (self.site / path).write_bytes(content)

    def has(self, name, body=""):
        (self.path / name).write_bytes(script(f'echo "{name} $*" >>"{self.calls}"\n{body}'))
        (self.path / name).chmod(0o755)

    def setup(self, *arguments):
        command = [self.checkout / "scripts/setup", *arguments]
        return subprocess.run(command, env={**self.env, "PATH": str(self.path)}, capture_output=True, text=True)

    def installed(self):
        """What each program in .tools/bin prints."""
        folder = self.checkout / ".tools/bin"
        return {name: subprocess.check_output(folder / name, text=True).strip() for name in os.listdir(folder)}


@pytest.fixture
def machine(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield Machine(tmp_path, f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def test_without_conda_programs_come_from_their_makers_and_only_once(machine):
    assert machine.setup("demo").returncode == 0
    assert machine.installed() == {name: f"released {name}" for name in VERSIONS}

    shutil.rmtree(machine.site)
    assert machine.setup("demo").returncode == 0
    assert os.listdir(machine.checkout / ".tools") == ["bin"]


@pytest.mark.parametrize("name", ["kube-scheduler", "etcd", "helm"])
def test_a_download_that_fails_its_checksum_is_not_installed(machine, name):
    [file] = [path for path in machine.site.rglob(f"{name}*") if "sha256" not in path.name]
    file.write_bytes(archive(f"other/{name}", script("echo tampered")))

    done = machine.setup("demo")

    assert done.returncode == 1 and f"{file.name} does not match the checksum" in done.stderr
    assert name not in machine.installed()


@pytest.mark.parametrize("content", [None, b""])
def test_a_download_without_a_checksum_is_not_installed(machine, content):
    sums = machine.site / "v3.6.4/SHA256SUMS"
    sums.unlink() if content is None else sums.write_bytes(content)

    done = machine.setup("demo")

    assert done.returncode == 1 and "SHA256SUMS" in done.stderr
    assert "etcd" not in machine.installed()


def test_programs_on_path_come_first_unless_they_are_another_version(machine):
    for name, version in VERSIONS.items():
        machine.has(name, f"echo '{version}'")
    machine.has("kubectl", "echo Client Version: v1.32.4")

    assert machine.setup("demo").returncode == 0
    assert machine.installed() == {**VERSIONS, "kubectl": "released kubectl"}


@pytest.mark.parametrize("conda", ["micromamba", "conda"])
def test_conda_comes_before_the_makers_who_supply_what_it_lacks(machine, conda):
    machine.has(
        conda,
        """case $9 in kubernetes-server=1.34.3) ;; *) exit 1 ;; esac
        mkdir -p "$5/bin" && cd "$5/bin"
        for name in kube-apiserver kube-controller-manager kube-scheduler; do
          printf '#!/bin/sh\\necho conda v1.34.3\\n' >$name && chmod +x $name
        done""",
    )

    assert machine.setup("demo").returncode == 0
    assert [name for name, said in sorted(machine.installed().items()) if said == "conda v1.34.3"] == KUBERNETES[:3]
    assert machine.installed()["helm"] == "released helm"
    assert machine.calls.read_text().count("--override-channels --channel conda-forge kubernetes-server") == 1


@pytest.mark.parametrize("user, through_sudo", [(0, False), (1000, True)])
def test_only_missing_packages_are_installed_and_through_sudo_unless_root(machine, user, through_sudo):
    machine.has("id", f"echo {user}")
    machine.has("dpkg-query", "echo ' cmake=installed  ccache=config-files '")
    machine.has("sudo", 'exec "$@"')
    machine.has("apt-get")

    assert machine.setup("build").returncode == 0

    calls = machine.calls.read_text().splitlines()
    [install] = [call.split() for call in calls if call.startswith("apt-get install")]
    assert "ccache" in install and "clang-19" in install and "cmake" not in install
    assert any(call.startswith("sudo") for call in calls) == through_sudo
