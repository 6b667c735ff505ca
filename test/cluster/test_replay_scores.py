"""The figures of `snug replay`, against two scorers that see only the usage and the sizes that it wrote."""

import gzip
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from support import REPOSITORY
from support.quantity import Gi, Mi
from support.snug import BINARY

#: The traces and their scorer may not be redistributed, so they lie beside the repository.
TRACES = Path(os.environ.get("SNUG_TRACES", REPOSITORY.parent / "shared/traces"))
START, SLOT, DAY = 1_767_571_200, 300, 86_400
#: From the scorer's name for a figure to snug's, and to the factor between their units.
FIGURES = {
    "memory_slack": ("memorySlack", 100),
    "memory_requested": ("memoryRequested", 1 / Gi),
    "memory_over": ("memoryOver", 100),
    "memory_limits": ("memoryLimits", 1 / Gi),
    "cpu_slack": ("cpuSlack", 100),
    "cpu_requested": ("cpuRequested", 1),
    "cpu_over": ("cpuOver", 100),
    "node_overflow": ("nodeOverflow", 100),
    "resizes": ("resizesPerDay", 1),
    "caused_kills": ("seriesWithCausedKills", 1),
    "oom_days": ("daysWithKills", 1),
}


def made_up_source(folder, gaps):
    """Seventeen series of four days that all rise on the last, with spikes, of which one passes the template's limit."""
    dice = random.Random(1)
    folder.mkdir()
    usage = {}
    for index in range(17):
        usual = dice.randint(50, 900) * Mi
        rows = usage[f"web-{index:02}"] = []
        for at in range(0, 4 * DAY + index * SLOT, SLOT):
            factor = (1.4 if at > 3.5 * DAY else 1) * (1.3 if dice.random() < 0.002 else dice.uniform(0.9, 1))
            memory = 9 * Gi if (index, at) == (3, 3.75 * DAY) else int(usual * factor)
            if not gaps or at == 0 or dice.random() > 0.1:
                rows.append((START + index * DAY + at, round(dice.uniform(0.1, 0.3), 3), memory))
        text = "timestamp,cpu_cores,memory_bytes\n" + "".join(f"{at},{cpu},{memory}\n" for at, cpu, memory in rows)
        (folder / f"web-{index:02}.csv.gz").write_bytes(gzip.compress(text.encode()))
    return usage


def replayed(source, sizes, algorithm):
    command = [BINARY, "replay", source, "-o=json", "--sizes", sizes, f"--algorithm={algorithm}"]
    [report] = json.loads(subprocess.run(command, capture_output=True, check=True, timeout=600).stdout)["sources"]
    return {"days": report["scoredDays"]} | {
        name: report[algorithm][key] * factor for name, (key, factor) in FIGURES.items()
    }


def test_node_overflow_and_memory_over_follow_from_the_sizes(tmp_path):
    usage = made_up_source(tmp_path / "shop", gaps=False)

    figures = replayed(tmp_path / "shop", tmp_path / "sizes", "lean")

    warm_up = 2 * DAY // SLOT
    used = [[memory for *_, memory in rows[warm_up:]] for rows in usage.values()]
    lines = [(tmp_path / f"sizes/{name}.csv").read_text().splitlines()[1 + warm_up :] for name in usage]
    asked = [[int(line.split(",")[2]) for line in each] for each in lines]
    overflows = []
    for first in range(len(usage)):
        node = [(first + offset) % len(usage) for offset in range(15)]
        total = [sum(slot) for slot in zip(*(used[each] for each in node))]
        for slot in range(0, len(total) - DAY // SLOT, 3600 // SLOT):
            overflows.append(max(total[slot : slot + DAY // SLOT]) > sum(asked[each][slot] for each in node))
    over = [sum(map(int.__gt__, *pair)) / len(pair[0]) for pair in zip(used, asked)]
    assert 10 < figures["node_overflow"] < 90 and figures["memory_over"] > 0 and figures["oom_days"] == 1
    assert figures["node_overflow"] == pytest.approx(100 * sum(overflows) / len(overflows), abs=1e-3)
    assert figures["memory_over"] == pytest.approx(100 * sum(over) / len(over), abs=1e-3)


@pytest.mark.skipif(not (TRACES / "score.py").exists(), reason="needs the traces and their scorer")
@pytest.mark.parametrize("source, algorithm", [("made up", "classic"), ("made up", "adaptive"), ("google-2011", "lean")])
def test_every_figure_of_the_traces_own_scorer_agrees(tmp_path, source, algorithm):
    folder = tmp_path / "shop" if source == "made up" else TRACES / source
    if source == "made up":
        made_up_source(folder, gaps=True)

    figures = replayed(folder, tmp_path / "sizes", algorithm)

    command = [sys.executable, TRACES / "score.py", folder, tmp_path / "sizes"]
    scored = json.loads(subprocess.run(command, capture_output=True, check=True, timeout=600).stdout)
    assert figures == pytest.approx(scored, abs=0.006)
