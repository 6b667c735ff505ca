"""Many pods at the same moment. The API server opens one connection for each, and so do these tests."""

import base64
import json
import re
import resource
import signal
import ssl
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.api import path_of
from support.chart import of_kind, render
from support.processes import free_port
from support.quantity import byte_count
from support.waiting import consistently, eventually
from support.webhook import admitting, answer, connect, head, published_bundle, review_of

UNSIZED = "snug_admission_unsized_pods_total"
OVERFLOWS = "snug_admission_overflows_total"


@pytest.fixture
def started_with_few_files(snug):
    """snug starts with the soft limit that containerd 2 gives it. The test itself needs many more."""
    usual, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, most))
        snug.start("--roles=admission", wait=False)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        eventually(lambda: snug.http("/readyz")[0] == 200)
        yield admitting(snug)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (usual, most))


def sized_of(snug, connections, review):
    """Sends the review on each connection before snug can read any, and counts the answers that size the pod."""
    snug.signal(signal.SIGSTOP)
    for connection in connections:
        connection.sendall(head(len(review)) + review)
    snug.signal(signal.SIGCONT)
    answers = [answer(connection) for connection in connections]
    assert {status for status, _ in answers} == {200}
    responses = [json.loads(text)["response"] for _, text in answers]
    assert {(each["uid"], each["allowed"]) for each in responses} == {("the-uid", True)}
    return sum(b'"400m"' in base64.b64decode(each.get("patch", "")) for each in responses)


def test_2000_pods_at_once_are_all_sized_and_those_past_the_limit_are_allowed_and_counted(ns, started_with_few_files):
    snug = started_with_few_files
    for _ in range(6):
        ns.node(cpu="400", memory="200Gi")
    web = ns.workload("web", replicas=0, wait=False)
    ns.vpa(web).recommend(cpu="400m")
    eventually(lambda: ns.pod("new", owner=web, dry_run=True).spec_size().cpu == 400)
    pod = ns.template("web", metadata={"annotations": {"as-large-as-a-real-pod": "x" * 8000}})
    pod["metadata"]["ownerReferences"] = [{**web.reference, "controller": True}]
    review = review_of(ns.name, pod).encode()
    tls = ssl.create_default_context(cadata=published_bundle(snug))
    tls.set_ecdh_curve("prime256v1")  # Python may choose P-384, which takes several times as long.

    with ExitStack() as stack:
        connections = [stack.enter_context(connect(snug, tls)) for _ in range(3200)]
        assert sized_of(snug, connections[:2000], review) == 2000
        assert snug.metric(OVERFLOWS) == 0

        sized = sized_of(snug, connections, review)
        assert 2500 <= sized < 3200
        assert snug.metric(OVERFLOWS) == 3200 - sized

    process = Path(f"/proc/{snug.process.pid}")
    [peak] = re.findall(r"VmHWM:\s+(\d+) kB", (process / "status").read_text())
    [container] = of_kind(render(), "Deployment")[0]["spec"]["template"]["spec"]["containers"]
    # A sanitizer keeps freed memory. The other half of the limit is for the cache.
    if b"__asan_init" not in (process / "exe").read_bytes():
        assert int(peak) * 1024 < byte_count(container["resources"]["limits"]["memory"]) / 2


def test_pods_whose_review_never_arrives_are_counted_unless_none_was_due(ns, snug):
    web, off, bare, apart = (ns.workload(name, replicas=0, wait=False) for name in ("web", "off", "bare", "apart"))
    for workload, mode in ((web, "Initial"), (off, "Off"), (apart, "Initial")):
        ns.vpa(workload, mode)
    time.sleep(3)  # A pod that comes along with its VPA is not counted.
    ns.pod("before-snug", owner=web)
    admitting(snug.start("--roles=admission")).stop()
    path = path_of("MutatingWebhookConfiguration", snug.installation.webhook_name)
    selector = {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["apart"]}]}
    ns.api.patch(path, {"webhooks": [{"name": "vpa.k8s.io", "objectSelector": selector}]}, "strategic")
    snug.start("--roles=admission", "--register-webhook=false")
    assert f"\n{UNSIZED} 0\n" in snug.http("/metrics")[1]
    assert "vpaObservedContainers" in ns.pod("reviewed", owner=web).annotations

    nowhere = {"url": f"https://127.0.0.1:{free_port()}"}
    ns.api.patch(path, {"webhooks": [{"name": "vpa.k8s.io", "clientConfig": nowhere}]}, "strategic")
    eventually(lambda: not ns.pod("trial", owner=web, dry_run=True).annotations)
    for index, owner in enumerate([off, bare, apart, web, web]):
        ns.pod(f"unreviewed-{index}", owner=owner)
    eventually(lambda: snug.metric(UNSIZED) == 2)
    consistently(lambda: snug.metric(UNSIZED) == 2, seconds=1)
