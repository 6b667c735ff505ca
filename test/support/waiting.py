"""Assertions about a cluster that is still changing."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_POLL_SECONDS = 0.25


def _name(check: Callable[[], object]) -> str:
    code = getattr(check, "__code__", None)
    return f"the check at {code.co_filename}:{code.co_firstlineno}" if code else repr(check)


def eventually(check: Callable[[], T], timeout: float = 60, pause: float = _POLL_SECONDS) -> T:
    """Repeats `check` until it gives a true value, and returns that. A failed `assert` in it counts as false."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while True:
        late = time.monotonic() > deadline
        try:
            if value := check():
                return value
            raise AssertionError(f"{_name(check)} still gives {value!r} after {timeout} s")
        except AssertionError:
            if late:
                raise
        time.sleep(pause)


def consistently(check: Callable[[], object], seconds: float = 3, pause: float = _POLL_SECONDS) -> None:
    """Fails as soon as `check` gives a false value within `seconds`."""
    __tracebackhide__ = True
    start = time.monotonic()
    while True:
        elapsed = time.monotonic() - start
        value = check()
        assert value, f"{_name(check)} gave {value!r} after {elapsed:.1f} s"
        if elapsed > seconds:
            return
        time.sleep(pause)
