"""Usage cannot be had, or is not what it seems."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

from support.drill import PAST_SAMPLES, pin, pinned
from support.faulty_proxy import Answer
from support.handles import size
from support.history import with_history
from support.manifests import container
from support.quantity import Gi, Mi
from support.updating import SHORT_CANARY
from support.waiting import eventually


def test_no_memory_limit_falls_while_the_metrics_api_fails_in_one_way_after_another(ns, new_drill):
    ns.simulate(metrics_skew=-3600)
    drill = new_drill()
    first, second, kept = (
        with_history(ns, name, container(memory="1Gi/1Gi"), memory="100Mi", replicas=1)
        for name in ("first", "second", "kept")
    )
    lowering = {"snug.vpa/limits": "Proportional"}
    ns.vpa(first, policies=[pinned("256Mi")], annotations=lowering)
    second_vpa = ns.vpa(second, policies=[pinned("1Gi")], annotations=lowering)
    ns.vpa(kept, policies=[pinned("256Mi")])

    def is_for_usage(call):
        return call.path.startswith("/apis/metrics.k8s.io")

    def limit_after_reads(workload, count=2):
        def reads():
            return sum(map(is_for_usage, drill.proxy.calls))

        before = reads()
        eventually(lambda: reads() > before + count)
        return workload.pods()[0].spec_size().memory_limit

    def partial(call):
        """Has only the CPU of one pod, and nothing of the others."""
        answer = call.forward()
        listed = json.loads(answer.body)
        listed["items"] = [item for item in listed["items"] if item["metadata"]["name"].startswith("first")]
        for item in listed["items"]:
            del item["containers"][0]["usage"]["memory"]
        return Answer(200, json.dumps(listed).encode(), answer.headers)

    def answer_with(fault):
        drill.proxy.intercept = lambda call: fault(call) if is_for_usage(call) else None

    drill.start("--usage-stale-after=2s", "--decrease-cooldown=0s", SHORT_CANARY)
    assert limit_after_reads(first) == Gi, "with samples that are an hour old"

    answer_with(lambda call: Answer(503))
    ns.simulate(metrics_skew=0)
    assert limit_after_reads(first) == Gi, "while it is down"
    eventually(lambda: "UsageSourceFailing" in drill.vpa.reasons())

    answer_with(partial)
    assert limit_after_reads(first) == Gi, "with partial answers"

    waiting, back = threading.Event(), threading.Event()
    answer_with(lambda call: waiting.set() or back.wait(120) and None)
    assert waiting.wait(60)
    drill.grow()
    eventually(drill.has_grown)
    assert first.pods()[0].spec_size().memory_limit == Gi, "while it is slow"

    back.set()
    eventually(lambda: first.sizes()[0].memory_limit == 256 * Mi)

    ns.simulate(metrics="stale")
    limit_after_reads(second, count=4)
    pin(second_vpa, "256Mi")
    assert limit_after_reads(second) == Gi, "while it repeats its last samples"

    ns.simulate(metrics="fresh")
    eventually(lambda: second.sizes()[0].memory_limit == 256 * Mi)
    assert kept.sizes() == [size("100m", "256Mi/1Gi")], "by default only the request falls"
    drill.finish()
    assert drill.checkpoint()["totalSamplesCount"] > PAST_SAMPLES


@contextmanager
def prometheus_that_answers(answer):
    """`answer` takes the query, and gives a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            code, body = answer(form["query"][0])
            self.send_response_only(code)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def test_prometheus_returns_errors_and_then_nonsense_or_nothing(ns, new_drill, snug):
    drill = new_drill()
    behaviour = {"cpu": "500m", "memory": "400Mi"}
    workloads = [ns.workload(name, replicas=1, behaviour=behaviour) for name in ("nonsense", "nothing")]
    vpas = [ns.vpa(each, mode="Off") for each in workloads]
    pods = [each.pods()[0].name for each in (drill.web, workloads[0])]
    failing = True

    def answer(query):
        if failing:
            return 503, {"status": "error", "errorType": "unavailable", "error": "the store is away"}
        values = ["NaN", "+Inf", "-Inf", "-1", "", "1e400"] * 20
        points = [[int(time.time()) - 3600 * (len(values) - index), each] for index, each in enumerate(values)]
        labels = ({"namespace": ns.name, "pod": pod, "container": "app"} for pod in pods)
        series = [] if "nothing" in query else [{"metric": each, "values": points} for each in labels]
        return 200, {"status": "success", "data": {"resultType": "matrix", "result": series}}

    with prometheus_that_answers(answer) as address:
        drill.start("--storage=both", f"--prometheus-address={address}")
        eventually(lambda: all("the store is away" in str(vpa.get().get("status")) for vpa in vpas))
        drill.grow()
        failing = False

        eventually(lambda: not any("HistoryUnavailable" in vpa.reasons() for vpa in (drill.vpa, *vpas)))
        for vpa in vpas:
            eventually(lambda: 500 <= vpa.target().cpu < 2000 and 400 * Mi <= vpa.target().memory < 2 * Gi)
        assert snug.logs(msg="found no history", vpa=f"{ns.name}/nothing")
        drill.finish()
