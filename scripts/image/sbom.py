"""The image's software bill of materials, in SPDX 2.3."""

import hashlib
import json
import re
import uuid
from typing import Any
from urllib.parse import quote

from image import debian
from image.oci import timestamp

_PUBLIC_DOMAIN = "LicenseRef-public-domain"
# The licence of the part that snug uses, by source package less its version. Debian's copyright files also cover
# build scripts and tests, and are not all machine-readable.
_LICENCES = {
    "boost": "BSL-1.0",
    "ca-certificates": "MPL-2.0",
    "cctz": "Apache-2.0",
    "cli": "BSD-3-Clause",
    "fmtlib": "MIT",
    "gcc": "GPL-3.0-or-later WITH GCC-exception-3.1",
    "glibc": "LGPL-2.1-or-later",
    "nlohmann-json": "MIT",
    "openssl": "Apache-2.0",
    "prometheus-cpp": "MIT",
    "simdjson": "Apache-2.0",
    "spdlog": "MIT",
    "tzdata": _PUBLIC_DOMAIN,
    "yaml-cpp": "MIT",
    "zlib": "Zlib",
}
_UNKNOWN = "NOASSERTION"
_SNUG = "SPDXRef-snug"


def document(
    version: str, program: bytes, shipped: set[debian.Package], compiled_in: set[debian.Package], created: int
) -> bytes:
    snug = {
        **_package(_SNUG, "snug", version),
        "primaryPackagePurpose": "APPLICATION",
        "checksums": [{"algorithm": "SHA256", "checksumValue": hashlib.sha256(program).hexdigest()}],
    }
    packages = [snug, *map(_debian_package, sorted(shipped | compiled_in))]
    body = {
        "spdxVersion": "SPDX-2.3",
        "dataLicense": "CC0-1.0",
        "SPDXID": "SPDXRef-DOCUMENT",
        "name": f"snug-{version}",
        # Unique to these contents, yet the same on every build of them.
        "documentNamespace": uuid.uuid5(uuid.NAMESPACE_URL, json.dumps([packages, created])).urn,
        "creationInfo": {"created": timestamp(created), "creators": [f"Tool: snug-image-{version}"]},
        "packages": packages,
        "hasExtractedLicensingInfos": [{"licenseId": _PUBLIC_DOMAIN, "extractedText": "In the public domain."}],
        "relationships": [
            _relationship("SPDXRef-DOCUMENT", "DESCRIBES", _SNUG),
            *(_relationship(_SNUG, "DEPENDS_ON", _identifier(package)) for package in sorted(shipped)),
            *(_relationship(_SNUG, "STATIC_LINK", _identifier(package)) for package in sorted(compiled_in)),
        ],
    }
    return json.dumps(body, indent=2).encode() + b"\n"


def _package(identifier: str, name: str, version: str) -> dict[str, Any]:
    return {
        "SPDXID": identifier,
        "name": name,
        "versionInfo": version,
        "downloadLocation": _UNKNOWN,
        "filesAnalyzed": False,
    }


def _debian_package(package: debian.Package) -> dict[str, Any]:
    vendor, release = debian.distribution()
    url = (
        f"pkg:deb/{vendor}/{quote(package.name)}@{quote(package.version)}"
        f"?arch={package.architecture}&distro={vendor}-{release}&upstream={quote(package.source)}"
    )
    return {
        **_package(_identifier(package), package.name, package.version),
        "supplier": f"Organization: {vendor.capitalize()}",
        "sourceInfo": f"built package from: {package.source} {package.source_version}",
        "licenseDeclared": _LICENCES.get(package.source.rstrip("0123456789.-"), _UNKNOWN),
        "licenseComments": f"The full terms are in {package.copyright}.",
        "externalRefs": [{"referenceCategory": "PACKAGE-MANAGER", "referenceType": "purl", "referenceLocator": url}],
    }


def _identifier(package: debian.Package) -> str:
    return "SPDXRef-deb-" + re.sub(r"[^a-z0-9.-]", "-", package.name)


def _relationship(element: str, kind: str, other: str) -> dict[str, str]:
    return {"spdxElementId": element, "relationshipType": kind, "relatedSpdxElement": other}
