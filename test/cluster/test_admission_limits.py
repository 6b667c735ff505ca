"""What the webhook answers to clients other than the API server."""

import json
import resource
import select
import socket
import ssl
from contextlib import ExitStack

import pytest

from support.waiting import eventually
from support.webhook import admitting, answer, connect, head, post, published_bundle, review_of

MiB = 2**20


@pytest.fixture
def web(ns, snug):
    web = ns.workload("web", replicas=0, wait=False)
    ns.vpa(web).recommend(cpu="400m")
    admitting(snug.start("--roles=admission"))
    return web


def is_sized(ns, web):
    return ns.pod("new", owner=web, dry_run=True).spec_size().cpu == 400


def test_a_request_past_a_limit_is_refused_before_it_is_complete(ns, snug, web):
    def answer_to(start):
        with connect(snug) as connection:
            connection.sendall(start)
            return answer(connection)

    assert answer_to(head(5 * MiB + 1)) == (413, f"the body exceeds {5 * MiB} bytes\n")
    assert answer_to(b"POST / HTTP/1.1\r\nLong: " + b"x" * 16 * 1024)[0] == 431
    assert answer_to(b"not HTTP\r\n")[0] == 400
    with socket.create_connection(("127.0.0.1", snug.webhook_port), timeout=8) as plain:
        plain.sendall(bytes([22, 3, 1, 0, 4, 1]) + (100_000).to_bytes(3, "big"))  # The start of a huge ClientHello.
        assert plain.recv(1) in (b"", bytes([21]))
    assert is_sized(ns, web)


def test_a_body_is_reviewed_up_to_each_limit_and_refused_past_it(ns, snug, web):
    def status_with(value):
        return post(snug, review_of(ns.name, {"more": None}).replace("null", value))[0]

    assert [status_with("[" * depth + "]" * depth) for depth in (120, 130, 20_000)] == [200, 400, 400]
    assert [status_with(json.dumps([0] * count)) for count in (49_000, 50_000, 1_500_000)] == [200, 413, 413]
    assert status_with(json.dumps('\\",[{' * (MiB // 2))) == 200
    assert [post(snug, body)[0] for body in ("", "{", "[]", '{"request": 1}')] == [400] * 4
    assert post(snug, "{}", "text/plain") == (200, "")

    owners = {"ownerReferences": [{**web.reference, "controller": True}]}
    odd = {"name": "app", "resources": {"limits": {"cpu": []}}}
    for spec in (None, 7, {"containers": 7}, {"containers": [7, odd]}):
        status, text = post(snug, review_of(ns.name, {"metadata": owners, "spec": spec}))
        assert (status, json.loads(text)["response"]["allowed"]) == (200, True)

    nameless = {"spec": {"resourcePolicy": {"containerPolicies": [{}] * 20_000}}}
    _, text = post(snug, review_of(ns.name, nameless, "autoscaling.k8s.io", "verticalpodautoscalers"))
    assert len(json.loads(text)["response"]["status"]["details"]["causes"]) == 32
    wordy = {"spec": {"updatePolicy": {"updateMode": "é" * (MiB // 2)}}}
    _, text = post(snug, review_of(ns.name, wordy, "autoscaling.k8s.io", "verticalpodautoscalers"))
    assert len(text) < 4000 and "is not one of Off, Initial" in json.loads(text)["response"]["status"]["message"]
    assert is_sized(ns, web)


def test_slow_clients_lose_their_place_and_starve_nobody(ns, snug, web):
    tls = ssl.create_default_context(cadata=published_bundle(snug))
    with ExitStack() as stack:

        def stalled(start):
            connection = stack.enter_context(connect(snug, tls))
            connection.sendall(start)
            return connection

        heavy = [stalled(head(5 * MiB) + b" " * (5 * MiB - 1)) for _ in range(13)]
        [first_answered, *_] = eventually(lambda: select.select(heavy, [], [], 0)[0])
        assert answer(first_answered) == (429, f"more than {64 * MiB} bytes of unfinished requests\n")
        assert is_sized(ns, web)

        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
        oldest = stalled(head(100))
        for _ in range(4000):
            stack.enter_context(socket.create_connection(("127.0.0.1", snug.webhook_port)))
        assert answer(oldest) == (429, "more than 4000 connections\n")
        newest = stalled(head(100))
        assert is_sized(ns, web)
        assert answer(newest)[0] == 408
