"""`snug replay`, as a user runs it. It needs no cluster."""

import csv
import gzip
import json
import math
import subprocess
from datetime import datetime, timedelta, timezone

import pytest

from support.browser import browser
from support.prometheus import Recorded, backfilled_prometheus
from support.quantity import Gi, Mi
from support.snug import BINARY

HEADER = "timestamp,cpu_cores,memory_bytes"
SIZES_HEADER = f"{HEADER},cpu_limit_cores,memory_limit_bytes"
START = 1_767_571_200
HOUR = 3600
SPIKE = START + 80 * HOUR


def usage(step=1800, hours=96):
    """A daily wave, with one spike of memory on the fourth day."""
    return [
        (at, round(0.5 + 0.25 * math.sin(at / 86400 * math.tau), 3), 3 * Gi if at == SPIKE else 1536 * Mi)
        for at in range(START, START + hours * HOUR, step)
    ]


def as_csv(rows, header=HEADER, spell=lambda *row: row, separator=","):
    return "".join(f"{line}\n" for line in [header, *(separator.join(map(str, spell(*row))) for row in rows)])


def saved(file, content):
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def replay(*arguments, fails=False):
    done = subprocess.run([BINARY, "replay", *arguments], capture_output=True, text=True, timeout=300)
    assert (done.returncode != 0) == fails and done.returncode >= 0, done.stderr
    return done.stderr if fails else done.stdout


def sizes_in(file):
    header, *rows = csv.reader(file.open())
    assert ",".join(header) == SIZES_HEADER and {cpu_limit for *_, cpu_limit, _ in rows} == {""}
    return [(int(at), float(cores), int(memory), int(limit)) for at, cores, memory, _, limit in rows]


def replayed(folder, memory, *flags, step=300, hours=96):
    """The sizes and the figures for even CPU and `memory(hours since the start)`."""
    rows = [(at, 0.1, memory((at - START) / HOUR)) for at in range(START, START + hours * HOUR, step)]
    report = replay(saved(folder / "web.csv", as_csv(rows)), "-o=json", "--sizes", folder / "sizes", *flags)
    return sizes_in(folder / "sizes/web.csv"), json.loads(report)["series"][0]


@pytest.mark.parametrize("algorithm", ["classic", "steady", None])
def test_the_figures_follow_from_the_sizes_and_a_size_from_earlier_rows_alone(tmp_path, algorithm):
    rows = usage()
    calm = [(at, cores, 1536 * Mi) for at, cores, _ in rows]
    files = saved(tmp_path / "web.csv.gz", gzip.compress(as_csv(rows).encode())), tmp_path / "calm.csv"
    saved(files[1], as_csv(calm))
    choice = [f"--algorithm={algorithm}"] if algorithm else []

    report = json.loads(replay(*files, "-o", "json", "--sizes", tmp_path / "new/sizes", *choice))

    sizes = sizes_in(tmp_path / "new/sizes/web.csv")
    assert [size[0] for size in sizes] == [row[0] for row in rows] and sizes[0][1:] == (1, 8 * Gi, 8 * Gi)
    spike = [row[0] for row in rows].index(SPIKE)
    assert sizes[: spike + 1] == sizes_in(tmp_path / "new/sizes/calm.csv")[: spike + 1]
    assert sizes[spike + 1][2] >= 1.2 * sizes[spike][2]

    used, given = rows[96:], sizes[96:]
    # Only under classic does the limit follow the request down.
    kills = int(algorithm == "classic")
    assert sum(u[2] > g[3] for u, g in zip(rows, sizes)) == kills
    slack = [1 - sum(min(u[i], g[i]) for u, g in zip(used, given)) / sum(g[i] for g in given) for i in (1, 2)]
    assert report["series"][0][algorithm or "adaptive"] == pytest.approx(
        {
            "cpuSlack": slack[0],
            "memorySlack": slack[1],
            "memoryRequested": round(sum(g[2] for g in given) / len(given)),
            "memoryLimits": round(sum(g[3] for g in given) / len(given)),
            "cpuRequested": sum(g[1] for g in given) / len(given),
            "causedKills": kills,
            "seriesWithCausedKills": kills,
            "oomDays": kills / 2,
            "daysWithKills": kills,
            "memoryOver": sum(u[2] > g[2] for u, g in zip(used, given)) / len(used),
            "nodeOverflow": None,
            "cpuOver": sum(u[1] > g[1] for u, g in zip(used, given)) / len(used),
            "resizesPerDay": sum(a[1:] != b[1:] for a, b in zip(given, given[1:])) / 2,
            "evictionsPerDay": 0,
        },
        abs=1e-5,
    )
    assert report["sources"][0][algorithm or "adaptive"]["oomDays"] == kills / 4


@pytest.mark.parametrize("step", [60, 3 * HOUR])
@pytest.mark.parametrize("flags, young_hours", [([], 24), (["--min-history=6h"], 6), (["--min-history=0s"], 0)])
def test_the_request_falls_once_there_is_history_and_the_limit_stays(tmp_path, step, flags, young_hours):
    sizes, _ = replayed(tmp_path, lambda _: Gi, *flags, step=step, hours=30)

    fell = next(at for at, _, request, _ in sizes if request < 8 * Gi)
    assert 0 < fell - START - young_hours * HOUR <= step + 300
    assert {limit for *_, limit in sizes} == {8 * Gi}


def test_the_limit_rule_is_chosen_by_a_flag(tmp_path):
    def last_limit(*flags):
        return replayed(tmp_path, lambda _: Gi, *flags)[0][-1][3] / Gi

    assert last_limit("--limits=Fit") == last_limit("--algorithm=classic", "--limits", " keep ") == 8
    assert last_limit("--limits=cpu=Keep, memory=fit", "--min-limit-history=48h") == pytest.approx(2.2, rel=0.03)
    assert last_limit("--limits=Proportional") < 1.3
    assert '"Tight" is not Keep, Fit, Proportional' in replay("--synthetic", "--limits=Tight", fails=True)


def test_a_kill_below_the_templates_limit_counts_in_the_warm_up_too(tmp_path):
    def spiky(hour):
        return 3 * Gi if hour == 30 else Gi

    for hours in (40, 96):
        _, figures = replayed(tmp_path, spiky, hours=hours)
        assert figures["classic"]["causedKills"] == 1 and not figures["classic"]["oomDays"]
        assert "Caused kills 1 0 0" in " ".join(replay(tmp_path / "web.csv").split())


@pytest.mark.parametrize("algorithm", ["steady", "adaptive"])
@pytest.mark.parametrize("mode", ["InPlaceOrRecreate", "Recreate"])
@pytest.mark.parametrize("killed_in_hour", [0, 5, 60])
def test_one_kill_raises_the_limit_by_a_fifth(tmp_path, algorithm, mode, killed_in_hour):
    def jumpy(hour):
        return 2 * Gi if hour == killed_in_hour else (100, 400)[int(hour) % 2] * Mi

    sizes, figures = replayed(tmp_path, jumpy, "--start-memory=1000Mi", f"--algorithm={algorithm}", f"--mode={mode}")

    assert {limit for at, *_, limit in sizes if at <= START + killed_in_hour * HOUR} == {1000 * Mi}
    assert {limit for at, *_, limit in sizes if at > START + killed_in_hour * HOUR} == {1200 * Mi}
    assert figures[algorithm]["causedKills"] == 0


def test_use_that_fills_every_limit_raises_it_by_half_at_most(tmp_path):
    # As page cache does: each row uses all of the limit that the replay so far has given it.
    filled = {}
    for _ in range(12):
        sizes, _ = replayed(tmp_path, lambda hour: filled.get(hour, Gi), "--start-memory=1Gi", step=1800, hours=120)
        filled = {(at - START) / HOUR: limit for at, *_, limit in sizes}

    assert max(filled.values()) == 1.5 * Gi and max(request for _, _, request, _ in sizes) <= 1.5 * Gi


def test_the_mode_decides_how_sizes_change(tmp_path):
    busier = [(at, cores * (1 if at < SPIKE else 3), Gi) for at, cores, _ in usage()]
    file = saved(tmp_path / "web.csv", as_csv(busier))

    def figures(mode):
        return json.loads(replay(file, "-o=json", f"--mode={mode}"))["series"][0]

    recreate = figures("Recreate")
    assert recreate["steady"]["evictionsPerDay"] == recreate["steady"]["resizesPerDay"] > 0
    assert recreate["adaptive"] == recreate["lean"] == recreate["steady"]
    assert figures("Initial")["adaptive"]["resizesPerDay"] == 0
    assert figures("Off") == figures("InPlace") != recreate
    assert json.loads(replay(file, "-o=json", "--start-cpu=250m"))["template"] == {"cpu": 0.25, "memory": 8 * Gi}
    assert replay(file, "--mode=Off").endswith("In mode InPlace, from a template of cpu 1 and memory 8Gi/8Gi.\n")
    assert replay(file).splitlines()[1].split() == ["classic", "steady", "adaptive", "lean"]


def test_a_file_as_people_export_it_gives_the_same_result(tmp_path):
    rows = usage(step=2 * HOUR)
    clean = as_csv(rows)
    berlin = timezone(timedelta(hours=1))

    def on_the_clock(at, *values):
        return datetime.fromtimestamp(at, berlin).isoformat(), *values

    exports = {
        "clean": clean,
        "windows": "\ufeff" + clean.replace("\n", "\r\n"),
        "blank-lines": "Exported on Monday\n\n" + clean.replace("\n", "\n\n,,\n"),
        "semicolons": clean.replace(",", ";").replace(".", ","),
        "reordered": as_csv(rows, "Memory_Bytes,pod,TIMESTAMP,CPU cores", lambda t, c, m: (m, '"a,b"', t, c)),
        "rfc-3339": as_csv(rows, spell=on_the_clock),
        "milliseconds": as_csv(rows, spell=lambda t, c, m: (t * 1000, c, f"{m:.12e}")),
        "quantities": as_csv(rows, spell=lambda t, c, m: (t, f"{round(c * 1000)}m", f"{m / Gi}Gi")),
        "units-in-header": as_csv(rows, "time\tcpu\tMemory (MiB)", lambda t, c, m: (t, c, m // Mi), "\t"),
        "row-of-units": as_csv(rows, "Time,CPU,Memory\ns,millicores,[MiB]", lambda t, c, m: (t, c * 1000, m // Mi)),
        "totals": f"{clean}\nTotal,99,99Gi\nMean,0.5,1Gi\n,99,99Gi",
        "legends": as_csv(rows, "sep=,\nTime,CPU limit,CPU Usage,Memory Usage (WSS)", lambda t, c, m: (t, 4, c, m)),
        "queries": as_csv(
            rows,
            '"Time","sum(rate(container_cpu_usage_seconds_total{pod=~""web-.*"",container=""app""}[5m]))",'
            '"container_memory_working_set_bytes{container=""app""}"',
        ),
        "newest-first": as_csv(reversed(rows)),
    }
    for name, text in exports.items():
        saved(tmp_path / f"in/{name}.csv", text)

    replay(tmp_path / "in", "--sizes", tmp_path / "out")

    for name in exports:
        assert sorted(sizes_in(tmp_path / f"out/{name}.csv")) == sizes_in(tmp_path / "out/clean.csv"), name


def test_gaps_are_skipped_and_counted(tmp_path):
    rows = usage(step=2 * HOUR)
    marks = ["", "NaN", "null", "n/a", "#N/A", "undefined", "-"]
    gaps = [(START + 60 * n, *((mark, 9 * Gi), (3, mark))[n % 2]) for n, mark in enumerate(marks * 2, start=1)]
    saved(tmp_path / "in/clean.csv", as_csv(rows))
    saved(tmp_path / "in/gappy.csv", as_csv(sorted([*rows, *gaps], key=lambda row: row[0])))

    done = subprocess.run([BINARY, "replay", tmp_path / "in", "-o=json"], capture_output=True, text=True, check=True)

    clean, gappy = json.loads(done.stdout)["series"]
    assert gappy == clean | {"name": "gappy", "gaps": len(gaps)}
    assert f"gappy lacks CPU or memory in {len(gaps)} of {len(rows) + len(gaps)} rows" in done.stderr


def test_every_broken_file_is_named_with_its_line_and_cause_and_nothing_is_written(tmp_path):
    good = f"{HEADER}\n{START},0.5,1Gi\n"
    broken = {
        "empty.csv:1: no column timestamp": "",
        "no-memory.csv:1: no column memory_bytes": "timestamp,cpu_cores\n1,1\n",
        "twice.csv:1: two columns could be cpu_cores": f"{HEADER},cpu\n",
        "no-rows.csv:1: no rows": HEADER,
        'word.csv:4: cpu_cores "lots" is not a number': f"{good}\n{START + 60},lots,1Gi",
        'inf.csv:3: memory_bytes "+Inf" is not a number': f"{good}{START + 60},1,+Inf",
        'negative.csv:3: cpu_cores "-1" is negative': f"{good}{START + 60},-1,1Gi",
        'milli.csv:3: memory_bytes "512m" is in thousandths': f"{good}{START + 60},1,512m",
        'huge.csv:3: memory_bytes "1e30" is over': f"{good}{START + 60},1,1e30",
        'date.csv:3: timestamp "01/02/2026 10:00" is neither': f"{good}01/02/2026 10:00,1,1Gi",
        'comma.csv:2: cpu_cores "1,250" could be a decimal': f"timestamp;cpu;memory\n{START};1,250;1Gi",
        "gaps.csv:1: no row has both CPU and memory": f"{HEADER}\n{START},,1Gi\n{START + 60},1",
        'unit.csv:2: "%" is not a known unit of cpu_cores': f"time,cpu,memory\ns,%,MiB\n{START},50,100",
        'units.csv:2: "MiB" is not the unit in the heading of memory_bytes': f"{HEADER}\ns,cores,MiB\n{START},1,100",
        "counter.csv:1: no column cpu_cores": f"Time,container_cpu_usage_seconds_total,memory\n{START},1,1Gi",
        "pods.csv:1: two columns could be cpu_cores": f"Time,CPU usage,CPU usage,memory\n{START},1,1,1Gi",
        "wide.csv:3: the row has over 10,000 fields": good + "," * 20_000,
        "endless.csv:3: the line is over 1 MiB long": good + "," * 3_000_000,
        "long.csv:3: 4 fields": f"{good}{START + 60},0,5,1Gi",
        "two-pods.csv:3: the same time as line 2": f"{good}{START},0.7,1Gi",
        "quote.csv:3: a quotation mark is never closed": f'{good}"{START + 60},1,1Gi',
        "cut.csv.gz: unexpected end of file": gzip.compress(as_csv(usage()).encode())[:-20],
    }
    files = [saved(tmp_path / message.split(":")[0], content) for message, content in broken.items()]

    errors = replay(*files, tmp_path / "missing.csv", "--sizes", tmp_path / "out", fails=True)

    for message in [*broken, "missing.csv: No such file"]:
        assert f"{tmp_path}/{message}" in errors
    assert not (tmp_path / "out").exists()


def test_no_input_is_overwritten_and_no_output_written_twice(tmp_path):
    text = as_csv(usage(hours=2))
    files = [saved(tmp_path / folder / "web.csv", text) for folder in "ab"]

    assert "would be overwritten" in replay(files[0], "--sizes", tmp_path / "a", fails=True)
    assert "would be overwritten" in replay(files[0], "--html", files[0], fails=True)
    assert "both be written" in replay(*files, "--sizes", tmp_path / "out", fails=True)
    assert "cannot write" in replay(files[0], "--html", files[1] / "page.html", fails=True)
    assert files[0].read_text() == text
    assert json.loads(replay(files[0], "-o", "json"))["series"][0]["adaptive"] is None


def test_the_page_plots_each_series_with_its_kills_and_names_stay_text(tmp_path):
    name = "<img src=x onerror=\"document.title='run'\"> & co"
    file = saved(tmp_path / "<b>team" / f"{name}.csv", as_csv(usage()))
    page = tmp_path / "page.html"

    report = json.loads(replay(file, "--html", page, "-o", "json"))

    assert report["series"][0]["name"] == name
    with browser(tmp_path) as chromium:
        chromium.open(page)
        assert chromium.texts("h3") == [f"<b>team / {name}"] and not chromium.texts("img, b")
        assert len(chromium.texts("svg g.adaptive path.request")) == 2
        assert len(chromium.texts("svg g.adaptive path.limit")) == 1
        assert chromium.texts("circle") == chromium.texts("g.classic circle.caused")
        assert chromium.texts("circle") == ["Killed at 2026-01-08T08:00:00Z, below the template's limit"]
        shown = "getComputedStyle(document.querySelector('g.classic')).display"
        assert chromium.evaluate(shown) != "none"
        chromium.click("//input[@id='classic']")
        assert chromium.evaluate(shown) == "none"
        assert chromium.evaluate("performance.getEntriesByType('resource').length") == 0
        assert not chromium.errors()


def test_a_workload_is_read_from_prometheus_across_its_pods(tmp_path):
    recorded = [
        Recorded("shop", "web-7d9f8b6c54-x2k9p", 0.5, Gi, (72, 30)),
        Recorded("shop", "web-5c8d7f9b4d-q7w2z", 0.5, Gi, (31, 0)),
        Recorded("shop", "web-5c8d7f9b4d-q7w2z", 0.1, 300 * Mi, (31, 0), container="proxy"),
        Recorded("shop", "web-api-7d9f8b6c54-x2k9p", 9, 9 * Gi, (72, 0)),
    ]
    with backfilled_prometheus(tmp_path / "prometheus", recorded) as url:
        source = [f"--prometheus-address={url}", "-n", "shop"]
        report = json.loads(replay(*source, "--workload=deploy/web", "-o", "json", "--sizes", tmp_path))
        assert "namespace=" in replay(*source, "--workload=deploy/typo", fails=True)

    assert [(each["source"], each["name"]) for each in report["series"]] == [("shop/web", "app"), ("shop/web", "proxy")]
    assert report["series"][0]["rows"] == pytest.approx(72 * 12, abs=3)
    _, cores, memory, _ = sizes_in(tmp_path / "app.csv")[-1]
    assert 0.5 <= cores < 0.6 and Gi < memory < 1.25 * Gi
    assert f"no answer from Prometheus at {url}" in replay(*source, "--workload=deploy/web", fails=True)
