"""One virtual machine and one installation of the chart serve all the tests, which run one at a time."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from node.real_node import PATIENCE, RealNode, real_node
from node.release import Release
from support import REPOSITORY
from support.namespace import Namespace
from support.waiting import eventually

IMAGE = Path(os.environ.get("SNUG_IMAGE", REPOSITORY / "build/snug-image.tar"))
LOGS = REPOSITORY / "build/node"


@pytest.fixture(scope="session")
def node() -> Iterator[RealNode]:
    images = {"snug": IMAGE.read_bytes()}
    shutil.rmtree(LOGS, ignore_errors=True)
    LOGS.mkdir(parents=True)
    with real_node(LOGS, images) as joined:
        yield joined


@pytest.fixture(scope="session")
def snug(node: RealNode) -> Iterator[Release]:
    release = Release(node)
    try:
        release.install()
        yield release
        assert [pod.restarts() for pod in release.pods()] == [0]
        assert not release.denied(), "the chart's RBAC denied these"
    finally:
        (LOGS / "snug.log").write_text(release.log_text())


@pytest.fixture
def ns(node: RealNode) -> Iterator[Namespace]:
    namespace = Namespace(node.cluster)
    yield namespace
    namespace.delete()
    # Pods that are still stopping would slow the next test down.
    eventually(lambda: not namespace.items("Pod"), PATIENCE)
