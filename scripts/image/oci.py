"""Writes a one-layer OCI image. The same files always give the same bytes."""

import gzip
import hashlib
import io
import json
import tarfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

_MEDIA_TYPE = "application/vnd.oci.image."


@dataclass(frozen=True)
class File:
    data: bytes = b""
    executable: bool = False
    #: If set, it is a symbolic link to this path.
    link: str = ""


def timestamp(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def tar(files: Mapping[str, File], created: int) -> bytes:
    """Takes absolute paths, and adds the folders above them. Root owns everything."""
    folders = {str(folder) for path in files for folder in PurePosixPath(path).parents} - {"/"}
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w", format=tarfile.USTAR_FORMAT) as writer:
        for path in sorted({*folders, *files}):
            file = files.get(path, File(executable=True))
            entry = tarfile.TarInfo(path.removeprefix("/"))
            entry.type = tarfile.DIRTYPE if path in folders else tarfile.SYMTYPE if file.link else tarfile.REGTYPE
            entry.mode = 0o755 if file.executable else 0o644
            entry.linkname = file.link
            entry.size = len(file.data)
            entry.mtime = created
            writer.addfile(entry, io.BytesIO(file.data))
    return output.getvalue()


def archive(
    name: str, tag: str, files: Mapping[str, File], settings: Mapping[str, Any], architecture: str, created: int
) -> tuple[bytes, str]:
    """The image as a tar file in the OCI layout, and the digest of its manifest."""
    layout: dict[str, File] = {}

    def store(kind: str, data: bytes) -> dict[str, Any]:
        layout["/" + _blob_path(_digest(data))] = File(data)
        return {"mediaType": _MEDIA_TYPE + kind, "digest": _digest(data), "size": len(data)}

    plain = tar(files, created)
    platform = {"architecture": architecture, "os": "linux"}
    rootfs = {"type": "layers", "diff_ids": [_digest(plain)]}
    layer = store("layer.v1.tar+gzip", gzip.compress(plain, compresslevel=6, mtime=0))
    config = store(
        "config.v1+json", _json({"created": timestamp(created), **platform, "config": settings, "rootfs": rootfs})
    )
    manifest = store("manifest.v1+json", _document("manifest.v1+json", config=config, layers=[layer]))

    listed = {**manifest, "platform": platform, "annotations": {"org.opencontainers.image.ref.name": tag}}
    layout["/index.json"] = File(_document("index.v1+json", manifests=[listed]))
    layout["/oci-layout"] = File(_json({"imageLayoutVersion": "1.0.0"}))
    # Docker's own archive format, over the same blobs.
    blobs: dict[str, Any] = {"Config": _blob_path(config["digest"]), "Layers": [_blob_path(layer["digest"])]}
    layout["/manifest.json"] = File(_json([{**blobs, "RepoTags": [f"{name}:{tag}"]}]))
    return tar(layout, created), manifest["digest"]


def _document(kind: str, **fields: object) -> bytes:
    return _json({"schemaVersion": 2, "mediaType": _MEDIA_TYPE + kind, **fields})


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _digest(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def _blob_path(digest: str) -> str:
    return "blobs/" + digest.replace(":", "/")
