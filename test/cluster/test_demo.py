"""`make demo`, as a newcomer sees it."""

import os
import re
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

from support import REPOSITORY

Row = namedtuple("Row", "cpu_used cpu_target cpu cpu_limit memory_used memory_target memory memory_limit")


def processes_naming(text):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [file.parent.name] if text.encode() in file.read_bytes() else []
        except OSError:
            pass  # It ended meanwhile.
    return found


def rows(output, workload):
    """Each line that was shown for its pods, in millicores and Mi; 0 for a dash."""
    lines = (line.split()[1:9] for line in output.splitlines() if line.startswith(f"{workload}-"))
    return [Row(*(int(cell.rstrip("mMi-") or 0) for cell in line)) for line in lines]


def test_the_demo_tells_its_story_with_no_harm_points_at_a_replay_and_leaves_nothing_running(tmp_path):
    env = {**os.environ, "PYTHONPATH": f"{REPOSITORY}/test:{REPOSITORY}/scripts"}
    command = [sys.executable, "-m", "demo", f"--output={tmp_path}"]

    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "nodes are simulated" in done.stdout
    assert "Evictions: 0. Restarts: 0. OOM kills: 0. Throttled: 0." in done.stdout
    web, search, reports = (rows(done.stdout, name) for name in ("web", "search", "reports"))
    assert web[0].cpu == 10 and all(row.cpu >= 500 and row.memory >= 400 for row in web[-3:])
    assert {(row.cpu, row.memory) for row in search} == {(1000, 2048)}
    assert any(row.cpu < 200 and row.memory < 400 for row in reports) and reports[-1].memory_used == 3072
    assert min(row.cpu_limit for row in reports) == 2000 and min(row.memory_limit for row in reports) == 4096
    assert (tmp_path / "replay.html").as_uri() in done.stdout.splitlines()[-1]
    assert "synthetic sample / web" in (tmp_path / "replay.html").read_text()
    [folder] = re.findall(r"kubectl --kubeconfig (\S+)/kubeconfig", done.stdout)
    assert not processes_naming(folder) and not Path(folder).exists()
