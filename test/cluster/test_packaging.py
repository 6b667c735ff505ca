"""The image, the installed files and the Debian package, each made from the snug that is already built."""

import gzip
import hashlib
import io
import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

from support import REPOSITORY
from support.chart import CHART
from support.processes import program, run
from support.snug import BINARY

VERSION = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
DOCKERFILE = (REPOSITORY / "Dockerfile").read_text().replace("\\\n", "")


def pack(*arguments, **env):
    env = {**os.environ, "PYTHONPATH": str(REPOSITORY / "scripts"), **env}
    return subprocess.run([sys.executable, "-m", "image", *arguments], env=env, capture_output=True, text=True)


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def unpack_image(archive, root):
    """Follows the digests from the index down, and gives the image's configuration."""
    with tarfile.open(archive) as layout:

        def blob(descriptor):
            data = layout.extractfile("blobs/" + descriptor["digest"].replace(":", "/")).read()
            assert (digest(data), len(data)) == (descriptor["digest"], descriptor["size"])
            return data

        [listed] = json.load(layout.extractfile("index.json"))["manifests"]
        assert listed["annotations"]["org.opencontainers.image.ref.name"] == VERSION
        manifest = json.loads(blob(listed))
        config = json.loads(blob(manifest["config"]))
        [layer] = [gzip.decompress(blob(each)) for each in manifest["layers"]]
    assert config["rootfs"]["diff_ids"] == [digest(layer)]
    with tarfile.open(fileobj=io.BytesIO(layer)) as files:
        files.extractall(root)
    return config["config"]


def contents(root):
    return {
        path.relative_to(root): path.readlink() if path.is_symlink() else digest(path.read_bytes())
        for path in root.rglob("*")
        if not path.is_dir()
    }


def check_installation(prefix):
    for command in (["snug"], [program("kubectl"), "snug"]):
        said = subprocess.check_output([*command, "--version"], cwd="/", env={"PATH": f"{prefix}/bin"}, text=True)
        assert said == f"snug {VERSION}\n"
    assert (prefix / "bin/kubectl_complete-snug").samefile(prefix / "bin/snug")
    assert all(prefix in path.resolve().parents for path in prefix.rglob("*"))
    assert str(REPOSITORY) not in run(["readelf", "--dynamic", prefix / "bin/snug"])
    rendered = run([program("helm"), "template", "--include-crds", prefix / "share/snug/chart"])
    assert rendered.count("kind: CustomResourceDefinition") == 3 and "kind: Deployment" in rendered


def test_the_image_runs_on_its_own_libraries_lists_them_and_equals_the_dockerfiles(tmp_path):
    root = tmp_path / "root"
    done = pack(BINARY, "--archive", tmp_path / "image.tar")
    assert done.returncode == 0, done.stderr
    settings = unpack_image(tmp_path / "image.tar", root)

    snug = f"{root}{settings['Entrypoint'][0]}"
    [loader] = re.findall(r"interpreter: (\S+)]", run(["readelf", "--program-headers", snug]))
    folders = ":".join({str(library.parent) for library in root.rglob("*.so*")})
    start = [f"{root}{loader}", "--inhibit-cache", "--library-path", folders]
    assert run([*start, snug, "--version"]) == f"snug {VERSION}\n"
    loaded = re.findall(r"(/\S+) \(0x", run([*start, "--list", snug]))
    assert loaded and all(root in Path(library).parents for library in loaded)

    sbom = (tmp_path / "image.spdx.json").read_text()
    assert sbom == (root / "usr/share/doc/snug/sbom.spdx.json").read_text()
    packages = {each["name"]: each for each in json.loads(sbom)["packages"]}
    assert "sha256:" + packages.pop("snug")["checksums"][0]["checksumValue"] == digest(Path(snug).read_bytes())
    owned = {Path(file).name for file in run(["dpkg-query", "--listfiles", *packages]).splitlines()}
    assert {Path(library).name for library in loaded} <= owned
    assert [name for name, each in packages.items() if each["licenseDeclared"] == "NOASSERTION"] == []

    context = tmp_path / "context"
    (context / "build").mkdir(parents=True)
    (context / "build/snug").symlink_to(BINARY)
    (context / "scripts").symlink_to(REPOSITORY / "scripts")
    [after_compiling] = re.findall(r"^RUN make build +&& (.*)", DOCKERFILE, re.MULTILINE)
    subprocess.run(after_compiling.replace("python3", sys.executable), shell=True, cwd=context, check=True)
    last_stage = dict(line.split(" ", 1) for line in DOCKERFILE.split("FROM scratch\n")[1].splitlines())
    assert contents(context / last_stage["COPY"].split()[1].removeprefix("/snug/")) == contents(root)
    assert settings == {
        "User": last_stage["USER"],
        "Entrypoint": json.loads(last_stage["ENTRYPOINT"]),
        "Cmd": json.loads(last_stage["CMD"]),
    }


@pytest.mark.parametrize(
    "binary, env, message",
    [
        ("/no/such/snug", {}, "build it with `make`"),
        ("/bin/true", {}, "is not snug"),
        (BINARY, {"SOURCE_DATE_EPOCH": "noon"}, "SOURCE_DATE_EPOCH is 'noon'"),
    ],
    ids=["missing", "another program", "bad time"],
)
def test_no_image_is_made_from_bad_input(tmp_path, binary, env, message):
    done = pack(binary, "--archive", tmp_path / "image.tar", **env)

    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_installed_files_work_after_they_are_moved(tmp_path):
    run(["cmake", "--install", BINARY.parent, "--prefix", tmp_path / "first"])

    check_installation((tmp_path / "first").rename(tmp_path / "second place"))


def test_the_debian_package_works_and_names_the_libraries_that_it_needs(tmp_path):
    run(["cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", tmp_path])
    [package] = tmp_path.glob(f"snug_{VERSION}_*.deb")
    run(["dpkg-deb", "--extract", package, tmp_path / "root"])

    check_installation(tmp_path / "root/usr")
    assert {"libc6", "libssl3", "zlib1g"} <= set(run(["dpkg-deb", "--field", package, "Depends"]).split())


@pytest.mark.skipif(not (REPOSITORY / ".git").exists(), reason="not a git checkout")
def test_a_clone_has_every_input_of_the_build_and_of_the_chart(tmp_path):
    clone = tmp_path / "clone"
    run(["git", "clone", "--quiet", "--depth=1", REPOSITORY.as_uri(), clone])
    run(["cmake", "-S", clone, "--preset=dev"])

    commands = json.loads((clone / "build/dev/compile_commands.json").read_text())
    sources = [Path(each["file"]) for each in commands]
    assert clone / "cli/main.cpp" in sources
    assert not [each["file"] for each in commands if f"{REPOSITORY}/" in each["command"]]
    for file in [*sources, *clone.rglob("*.h")]:
        for header in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE):
            assert (clone / header).exists() or (file.parent / header).exists(), f"{file} needs {header}"
    assert run([program("helm"), "show", "crds", clone / "charts/snug"]).count("kind: CustomResourceDefinition") == 3
