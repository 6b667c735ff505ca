"""Headless Chromium, driven through ChromeDriver on loopback."""

import base64
import http.client
import json
import os
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from support.processes import free_port, http_get, program, spawn
from support.waiting import eventually

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1400,1000"
).split()


class Browser:
    def __init__(self, port: int, profile: Path) -> None:
        self._port = port
        self._session = "/session"
        flags = [*_FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        options = {"goog:chromeOptions": {"binary": program("chromium"), "args": flags}}
        self._session += "/" + self._call("", {"capabilities": {"alwaysMatch": options}})["sessionId"]

    def open(self, page: Path) -> None:
        self._call("/url", {"url": page.as_uri()})

    def evaluate(self, expression: str) -> Any:
        return self._call("/execute/sync", {"script": f"return {expression}", "args": []})

    def texts(self, selector: str) -> list[str]:
        return list(self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"))

    def click(self, xpath: str) -> None:
        self._call(f"/element/{self._find(xpath)}/click", {})

    def type(self, xpath: str, text: str) -> None:
        self._call(f"/element/{self._find(xpath)}/value", {"text": text})

    def errors(self) -> list[Any]:
        """Script errors, and all that the page's policy blocked."""
        return list(self._call("/se/log", {"type": "browser"}))

    def screenshot(self, file: Path) -> None:
        file.write_bytes(base64.b64decode(self._call("/screenshot")))

    def _find(self, xpath: str) -> str:
        [element] = self._call("/element", {"using": "xpath", "value": xpath}).values()
        return str(element)

    def _call(self, path: str, body: object = None) -> Any:
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=180)) as connection:
            text = None if body is None else json.dumps(body)
            connection.request("POST" if text else "GET", self._session + path, text)
            reply = connection.getresponse()
            value = json.load(reply)["value"]
        assert reply.status == 200, value
        return value


@contextmanager
def browser(folder: Path) -> Iterator[Browser]:
    port = free_port()
    driver = spawn([program("chromedriver"), f"--port={port}"], folder / "chromedriver.log")
    try:
        eventually(lambda: http_get(port, "/status")[0] == 200)
        yield Browser(port, folder / "chromium")
    finally:
        os.killpg(driver.pid, signal.SIGKILL)
        driver.wait()
