"""`snug replay` on saved answers of a real Prometheus."""

import json
import subprocess
import time
from urllib.parse import urlencode, urlsplit

from support.processes import http_get, program, run
from support.prometheus import Recorded, backfilled_prometheus
from support.quantity import Gi
from support.snug import BINARY

SELECTOR = '{namespace="shop",pod=~"web-.*",container="app"}'
QUERIES = [
    f"max(rate(container_cpu_usage_seconds_total{SELECTOR}[5m]))",
    f"max(container_memory_working_set_bytes{SELECTOR})",
]
START = 1_767_571_200


def replay(folder, files):
    for name, content in files.items():
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return subprocess.run([BINARY, "replay", *files, "-o=json"], cwd=folder, capture_output=True, text=True)


def series(*values, start=START, **labels):
    return {"metric": labels, "values": [[start + 300 * index, value] for index, value in enumerate(values)]}


def test_the_answers_of_the_api_and_of_promtool_replay_as_the_same_numbers_in_csv_do(tmp_path):
    recorded = [Recorded("shop", "web-1", lambda at: 0.5 if at % 86400 < 30000 else 0.00002, Gi, (72, 0))]
    end = int(time.time()) - 600
    span = {"start": end - 70 * 3600, "end": end, "step": "300s"}
    with backfilled_prometheus(tmp_path / "prometheus", recorded) as url:
        paths = [f"/api/v1/query_range?{urlencode({'query': query, **span})}" for query in QUERIES]
        answers = [json.loads(http_get(urlsplit(url).port, path)[1]) for path in paths]
        promtool = [program("promtool"), "query", "-o", "json", "range", *(f"--{k}={v}" for k, v in span.items()), url]
        printed = [json.loads(run([*promtool, query])) for query in reversed(QUERIES)]
    cores, memory = (each["data"]["result"][0]["values"] for each in answers)
    table = "time,cpu,memory\n" + "".join(f"{at},{used},{held}\n" for (at, used), (_, held) in zip(cores, memory))

    done = replay(tmp_path, {"api.json": answers, "promtool.json": printed, "table.csv": table})

    api, promtool, csv = (each | {"name": ""} for each in json.loads(done.stdout)["series"])
    assert api == promtool == csv and (csv["rows"], csv["gaps"]) == (70 * 12 + 1, 0)


def test_a_time_that_lacks_cpu_or_memory_is_a_gap(tmp_path):
    done = replay(tmp_path, {"web.json": [series("1", "NaN", "1", "1"), series(*[str(Gi)] * 5, start=START + 300)]})

    [replayed] = json.loads(done.stdout)["series"]
    assert (replayed["rows"], replayed["gaps"]) == (2, 4)


def test_an_answer_that_is_not_one_containers_usage_is_named_with_its_cause(tmp_path):
    cpu, memory = series("0.5"), series(str(Gi))
    broken = {
        "cpu.json: 1 series of cores and 0 of bytes": [cpu],
        "pods.json: 2 series of cores and 1 of bytes": [cpu, cpu, memory],
        'counter.json: "cpu_seconds_total" is a counter': [series("5", __name__="cpu_seconds_total"), memory],
        "shifted.json: no time has both": [cpu, series(str(Gi), start=START + 1)],
        f'negative.json: the point [{START},"-1"] is negative': [series("-1"), memory],
        "instant.json: not the answer to a range query": {"data": {"result": [{"value": [START, "1"]}]}},
        'refused.json: Prometheus refused the query: "parse error"': {"status": "error", "error": "parse error"},
        "cut.json: not valid JSON": json.dumps([cpu, memory])[:-3],
    }

    done = replay(tmp_path, {message.split(":")[0]: content for message, content in broken.items()})

    assert done.returncode > 0 and all(message in done.stderr for message in broken), done.stderr
