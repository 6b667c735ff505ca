"""`make demo`, as a newcomer sees it."""

import os
import re
import subprocess
import sys
from pathlib import Path

from support import REPOSITORY


def processes_naming(text):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [file.parent.name] if text.encode() in file.read_bytes() else []
        except OSError:
            pass  # It ended meanwhile.
    return found


def test_the_demo_resizes_pods_points_at_a_replay_and_leaves_nothing_running(tmp_path):
    env = {**os.environ, "PYTHONPATH": f"{REPOSITORY}/test:{REPOSITORY}/scripts"}
    command = [sys.executable, "-m", "demo", f"--output={tmp_path}"]

    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "nodes are simulated" in done.stdout
    resizes, restarts, kills = re.search(
        r"in place: (\d+). Evictions: 0. Restarts: (\d+), after (\d+)", done.stdout
    ).groups()
    assert int(resizes) >= 6 and restarts == kills != "0"
    assert (tmp_path / "replay.html").as_uri() in done.stdout.splitlines()[-1]
    assert "synthetic sample / web" in (tmp_path / "replay.html").read_text()
    [folder] = re.findall(r"kubectl --kubeconfig (\S+)/kubeconfig", done.stdout)
    assert not processes_naming(folder) and not Path(folder).exists()
