"""The files in the image, and how it starts."""

import re
import tempfile
from pathlib import Path
from typing import Any

from image import debian, sbom
from image.oci import File

SBOM = "/usr/share/doc/snug/sbom.spdx.json"
#: The Dockerfile repeats these.
SETTINGS: dict[str, Any] = {"User": "65534:65534", "Entrypoint": ["/usr/bin/snug"], "Cmd": ["run"]}

_ROOTS = "/etc/ssl/certs/ca-certificates.crt"
_ZONES = "/usr/share/zoneinfo"
# Header-only libraries leave no trace that ldd could find.
_COMPILED_IN = ("boost/asio.hpp", "CLI/CLI.hpp", "nlohmann/json.hpp")


def version_of(binary: Path) -> str:
    if not binary.is_file():
        raise ValueError(f"there is no {binary}: build it with `make`")
    match = re.fullmatch(r"snug (\S+)\n", debian.output_of(binary, "--version"))
    if not match:
        raise ValueError(f"{binary} is not snug: its --version gives another name")
    return match[1]


def collect(binary: Path, version: str, created: int) -> dict[str, File]:
    libraries = debian.libraries_of(binary)
    shipped = {*debian.owners_of(libraries), debian.package("ca-certificates"), debian.package("tzdata")}
    compiled_in = debian.owners_of(Path("/usr/include", header) for header in _COMPILED_IN)
    program = _stripped(binary)
    return {
        "/usr/bin/snug": File(program, executable=True),
        **{str(library): File(library.read_bytes(), executable=True) for library in libraries},
        **_system_files(),
        **_public_roots(),
        **_time_zones(),
        **_licences(shipped | compiled_in),
        # Vulnerability scanners look here in an image that has no dpkg.
        **{f"/var/lib/dpkg/status.d/{package.name}": File(package.status.encode()) for package in shipped},
        SBOM: File(sbom.document(version, program, shipped, compiled_in, created)),
    }


def _stripped(binary: Path) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        debian.output_of("strip", "-o", f"{folder}/snug", binary)
        return Path(folder, "snug").read_bytes()


def _system_files() -> dict[str, File]:
    return {
        "/etc/os-release": File(Path("/etc/os-release").read_bytes()),
        "/etc/passwd": File(b"nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n"),
        "/etc/group": File(b"nogroup:x:65534:\n"),
        # Since 2.34 glibc has both of these built in.
        "/etc/nsswitch.conf": File(b"hosts: files dns\n"),
    }


def _public_roots() -> dict[str, File]:
    """From the package's own files: this system's bundle may also hold private authorities."""
    roots = [file for file in debian.files_of("ca-certificates") if file.parent.name == "mozilla"]
    return {
        _ROOTS: File(b"".join(root.read_bytes().rstrip() + b"\n" for root in roots)),
        "/usr/lib/ssl/cert.pem": File(link=_ROOTS),
    }


def _time_zones() -> dict[str, File]:
    """For disruption windows. Names in lower case are tables, copies, or this system's own zone."""
    return {
        str(file): File(file.read_bytes())
        for file in debian.files_of("tzdata")
        if file.is_file() and file.is_relative_to(_ZONES) and file.relative_to(_ZONES).parts[0][0].isupper()
    }


def _licences(packages: set[debian.Package]) -> dict[str, File]:
    """Each package's copyright file, and the full texts that those refer to."""
    notices = {str(package.copyright): File(package.copyright.read_bytes()) for package in packages}
    cited = [
        text
        for text in Path("/usr/share/common-licenses").iterdir()
        if any(bytes(text) in notice.data for notice in notices.values())
    ]
    return notices | {str(text): File(text.read_bytes()) for text in cited}
