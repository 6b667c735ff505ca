"""The command behind both `make image` and the Dockerfile."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from image import contents, debian, oci


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m image", description="Packs snug with all that it needs to run.")
    parser.add_argument("binary", type=Path, help="a snug that was built on this Debian system")
    output = parser.add_mutually_exclusive_group(required=True)
    output.add_argument("--archive", type=Path, metavar="FILE", help="write an OCI archive, and its SBOM beside it")
    output.add_argument("--layer", type=Path, metavar="FILE", help="write only the image's files, as a tar file")
    return parser.parse_args()


def _build_time() -> int:
    text = os.environ.get("SOURCE_DATE_EPOCH") or "0"
    if not text.isdecimal():
        raise ValueError(f"SOURCE_DATE_EPOCH is {text!r}, not a number of seconds")
    return int(text)


def _write(arguments: argparse.Namespace) -> None:
    created = _build_time()
    binary = arguments.binary.resolve()
    version = contents.version_of(binary)
    files = contents.collect(binary, version, created)
    if arguments.layer:
        arguments.layer.write_bytes(oci.tar(files, created))
        return
    archive, digest = oci.archive("snug", version, files, contents.SETTINGS, debian.architecture(), created)
    sbom = arguments.archive.with_suffix(".spdx.json")
    arguments.archive.write_bytes(archive)
    sbom.write_bytes(files[contents.SBOM].data)
    print(f"{arguments.archive}: snug:{version}@{digest}, {len(archive) / 2**20:.1f} MiB\n{sbom}: its packages")


def main() -> None:
    try:
        _write(_arguments())
    except subprocess.CalledProcessError as error:
        sys.exit(f"image: {' '.join(map(str, error.cmd))} failed: {error.stderr.strip()}")
    except (OSError, ValueError) as error:
        sys.exit(f"image: {error}")


if __name__ == "__main__":
    main()
