"""The real app in a process of its own, as a user starts it."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2

ROOT = Path(__file__).parents[2]
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")  # the first takes the least CPU
CHROMIUM = next(filter(None, map(shutil.which, _BROWSERS)), None)
RIVIERA = {
    "destination": "Italian Riviera",
    "days": 5,
    "travelers": 4,
    "tripType": "family",
    "budget": "moderate",
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


class App:
    """`with App(TRIPDEMO_ENGINE="rules") as app:` gives `app.url`, `app.http` and `app.log()`."""

    def __init__(self, command=(sys.executable, "app.py"), **environment):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx2.Client(base_url=self.url, timeout=120, trust_env=False)
        own = {
            "TRIPDEMO_HOME": self._folder.name,
            "GRADIO_SERVER_PORT": self.port,
            "GRADIO_SERVER_NAME": "127.0.0.1",
        }
        settings = {name: str(value) for name, value in (own | environment).items()}
        self.home = Path(settings["TRIPDEMO_HOME"])
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command, cwd=ROOT, env=os.environ | settings, stdout=log, stderr=log
            )

    def __enter__(self):
        try:
            until(self._is_up)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.http.close()
        self._folder.cleanup()

    def _is_up(self):
        assert self.process.poll() is None, self.log()
        try:
            return self.http.get("/config").is_success
        except httpx2.TransportError:
            return False

    def log(self):
        return self._log.read_text()

    @property
    def host_link(self):
        return until(lambda: re.search(r"http\S+\?token=\S+", self.log()))[0]

    def be_host(self):
        """From here on, `http` is a caller who has opened the host's link."""
        self.http.get(f"/healthz?{self.host_link.partition('?')[2]}").raise_for_status()
        return self

    def plan(self, headers=None, **changes):
        return self.http.post("/trip/plan", json=RIVIERA | changes, headers=headers)
