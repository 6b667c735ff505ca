"""A certificate authority in a folder."""

import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support.processes import run

_NEW_CERTIFICATE = "openssl req -x509 -nodes -days 90 -newkey ec -pkeyopt ec_paramgen_curve:P-256".split()


@dataclass(frozen=True)
class KeyPair:
    certificate: Path
    key: Path

    @staticmethod
    def at(stem: Path) -> "KeyPair":
        return KeyPair(Path(f"{stem}.crt"), Path(f"{stem}.key"))


def new_authority(stem: Path) -> KeyPair:
    """Writes `stem`.crt and `stem`.key."""
    pair = KeyPair.at(stem)
    run([*_NEW_CERTIFICATE, "-subj", f"/CN={stem.name}", "-out", pair.certificate, "-keyout", pair.key])
    return pair


def issue(authority: KeyPair, stem: Path, subject: str = "/CN=localhost", names: Sequence[str] = ()) -> KeyPair:
    """A certificate for clients and servers, valid for loopback and for `names`."""
    pair = KeyPair.at(stem)
    alternatives = ",".join(map(_alternative_name, ["localhost", "127.0.0.1", "::1", *names]))
    signer = [f"-CA={authority.certificate}", f"-CAkey={authority.key}"]
    extensions = ["-addext=basicConstraints=CA:FALSE", f"-addext=subjectAltName={alternatives}"]
    run([*_NEW_CERTIFICATE, "-subj", subject, "-out", pair.certificate, "-keyout", pair.key, *signer, *extensions])
    return pair


def _alternative_name(name: str) -> str:
    try:
        return f"IP:{ipaddress.ip_address(name)}"
    except ValueError:
        return f"DNS:{name}"
