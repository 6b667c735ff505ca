"""What this Debian system knows about its files and packages."""

import platform
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

# Debian's names where they differ from those of OCI.
_ARCHITECTURES = {"i386": "386", "armhf": "arm", "armel": "arm", "ppc64el": "ppc64le", "mips64el": "mips64le"}


@dataclass(frozen=True, order=True)
class Package:
    name: str
    version: str
    architecture: str
    source: str
    source_version: str

    @property
    def copyright(self) -> Path:
        return Path("/usr/share/doc", self.name, "copyright")

    @property
    def status(self) -> str:
        """Its entry in dpkg's database."""
        return (
            f"Package: {self.name}\nStatus: install ok installed\nVersion: {self.version}\n"
            f"Architecture: {self.architecture}\nSource: {self.source} ({self.source_version})\n"
        )


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def architecture() -> str:
    """As OCI names it."""
    name = output_of("dpkg", "--print-architecture").strip()
    return _ARCHITECTURES.get(name, name)


def distribution() -> tuple[str, str]:
    """Such as ("debian", "12")."""
    release = platform.freedesktop_os_release()
    return release["ID"], release.get("VERSION_ID", "unstable")


def package(name: str) -> Package:
    fields = "${Package} ${Version} ${Architecture} ${source:Package} ${source:Version}"
    return Package(*output_of("dpkg-query", "--show", f"--showformat={fields}", name).split())


def files_of(name: str) -> list[Path]:
    return sorted(map(Path, output_of("dpkg-query", "--listfiles", name).splitlines()))


def owners_of(files: Iterable[Path]) -> set[Package]:
    # /lib is a link to /usr/lib, and dpkg knows a file only under the name that its package used.
    patterns = ["*" + str(file.resolve()).removeprefix("/usr") for file in files]
    try:
        found = output_of("dpkg-query", "--search", *patterns)
    except subprocess.CalledProcessError as error:
        raise ValueError(f"the SBOM can list only files from Debian's packages: {error.stderr.strip()}") from None
    return {package(line.partition(": ")[0]) for line in found.splitlines() if not line.startswith("diversion ")}


def libraries_of(binary: Path) -> list[Path]:
    """All that it loads at start, the loader included, under the names by which it finds them."""
    return sorted(map(Path, re.findall(r"(/\S+) \(0x", output_of("ldd", binary))))
