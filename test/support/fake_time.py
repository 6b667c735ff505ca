"""Environments that move a program's wall clock, through libfaketime."""

import sysconfig
from pathlib import Path

_PRELOAD = {
    "LD_PRELOAD": f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/faketime/libfaketimeMT.so.1",
    "FAKETIME_DONT_FAKE_MONOTONIC": "1",
}


def clock_off_by(minutes: int) -> dict[str, str]:
    return {**_PRELOAD, "FAKETIME": f"{minutes:+}m"}


class MovableClock:
    def __init__(self, file: Path) -> None:
        self._file = file
        self.env = {**_PRELOAD, "FAKETIME_TIMESTAMP_FILE": str(file), "FAKETIME_NO_CACHE": "1"}
        self.set_ahead(0)

    def set_ahead(self, seconds: float) -> None:
        draft = self._file.with_suffix(".new")
        draft.write_text(f"{seconds:+.0f}\n")
        draft.replace(self._file)
