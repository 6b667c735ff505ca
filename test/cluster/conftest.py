"""Fixtures of the cluster tests. docs/development.md shows how to use them."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from support.cluster import Cluster
from support.control_plane import ControlPlane
from support.drill import Drill
from support.faulty_proxy import proxy_for
from support.local_cluster import local_cluster
from support.namespace import Namespace
from support.snug import Installation, Snug


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    """Starts the one cluster that all workers share, unless SNUG_CLUSTER names a running one."""
    if "SNUG_CLUSTER" in os.environ or session.config.option.collectonly:
        return
    stack = ExitStack()
    session.config.add_cleanup(stack.close)
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="snug-cluster-"))
    stack.enter_context(local_cluster(Path(folder)))
    os.environ["SNUG_CLUSTER"] = folder


@pytest.fixture
def control_plane(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[ControlPlane]:
    """A cluster for this test alone. The mark `private_cluster` gives the arguments of `local_cluster`."""
    with local_cluster(tmp_path / "cluster", **request.node.get_closest_marker("private_cluster").kwargs) as plane:
        yield plane


@pytest.fixture
def cluster(request: pytest.FixtureRequest) -> Cluster:
    if request.node.get_closest_marker("private_cluster"):
        return Cluster(request.getfixturevalue("control_plane").cluster.folder)
    shared = Cluster(Path(os.environ["SNUG_CLUSTER"]))
    if (mark := request.node.get_closest_marker("compat")) and shared.minor < mark.kwargs.get("since", 0):
        pytest.skip(f"Kubernetes 1.{shared.minor} lacks what this test is about")
    return shared


@pytest.fixture
def new_namespace(cluster: Cluster) -> Iterator[Callable[[], Namespace]]:
    with ExitStack() as stack:

        def create() -> Namespace:
            namespace = Namespace(cluster)
            stack.callback(namespace.delete)
            return namespace

        yield create


@pytest.fixture
def ns(new_namespace: Callable[[], Namespace]) -> Namespace:
    return new_namespace()


@pytest.fixture
def new_installation(cluster: Cluster, ns: Namespace, tmp_path: Path) -> Iterator[Callable[..., Installation]]:
    """Installs with the given chart values, for `ns` unless given another `scope`."""
    with ExitStack() as stack:

        def create(scope: str | None = ns.name, **values: Any) -> Installation:
            installation = Installation(cluster, tmp_path, scope, values)
            stack.callback(installation.remove)
            return installation

        yield create


@pytest.fixture
def snug(request: pytest.FixtureRequest, new_installation: Callable[..., Installation]) -> Snug:
    """Installed for `ns` and not yet started. The mark `chart_values` changes its RBAC."""
    mark = request.node.get_closest_marker("chart_values")
    return Snug(new_installation(**(mark.kwargs if mark else {})))


@pytest.fixture
def new_drill(ns: Namespace, snug: Snug) -> Iterator[Callable[..., Drill]]:
    """Puts `snug` behind a proxy that injects faults."""
    with proxy_for(snug) as proxy:
        yield lambda **arguments: Drill(ns, snug, proxy, **arguments)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Function) -> Iterator[None]:
    """Shows what snug logged and what happened to the pods beside a failure."""
    outcome: Any = yield
    report = outcome.get_result()
    if not report.failed or report.when != "call":
        return
    for log in sorted(Path(str(item.funcargs.get("tmp_path", os.devnull))).glob("snug-*.log")):
        report.sections.append((str(log), log.read_text(errors="replace")[-8000:]))
    if isinstance(namespace := item.funcargs.get("ns"), Namespace):
        entries = namespace.history().entries()
        lines = [
            f"{each.at - entries[0].at:6.1f} {each.pod} {each.kind} {each.resources or each.container}"
            for each in entries
        ]
        report.sections.append(("pods", "\n".join(lines[-60:])))
