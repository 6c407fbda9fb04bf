"""The OTLP receiver's rate, memory and delay, and heavy reads of a large run. Linux only.

python -m benchmarks.receiver rate [PHOENIX]    # `phoenix` from arize-phoenix, with opentelemetry-sdk<1.45
python -m benchmarks.receiver screen
python -m benchmarks.receiver reads
"""

import json
import os
import random
import sqlite3
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import httpx2

from tests.support.app import CHROMIUM, App, free_port, until
from tests.support.traces import envelope, otlp_span
from tripdemo.importing.wire import from_json

BATCH, TRACE = 500, 10  # spans
WORDS = [f"{random.Random(n).getrandbits(24):x}" for n in range(2000)]


def span(trace, n, words=100, **more):
    """An agent, then model calls and tools in turn, each with about a kilobyte of text."""
    text = " ".join(random.choices(WORDS, k=words))
    values = {"openinference.span.kind": "AGENT" if n == 1 else ("LLM", "TOOL")[n % 2]}
    values |= {"input.value": text, "output.value": text[:200]}
    if n % 2 == 0:
        values |= {
            "llm.model_name": "gpt-4.1-mini",
            "llm.token_count.prompt": 200,
            "llm.token_count.completion": 40,
        }
    first, ms = trace * 10**6 + 1, (0, 10**5) if n == 1 else (n, n + 1)
    fields = {"name": f"step {n % TRACE}", "ms": ms, "attributes": values, "trace": trace} | more
    return otlp_span(first + n - 1, first if n > 1 else None, **fields)


def encoded(spans, media="x-protobuf"):
    data = json.dumps(envelope(*spans)).encode()
    return media, data if media == "json" else from_json(data).SerializeToString()


def batches(total, media="x-protobuf", first=1):
    spans = [span(first + at // TRACE, TRACE - at % TRACE) for at in range(total)]
    return [encoded(spans[at : at + BATCH], media) for at in range(0, total, BATCH)]


def send(http, batch):
    headers = {"content-type": f"application/{batch[0]}"}
    while (reply := http.post("/v1/traces", content=batch[1], headers=headers)).status_code in (429, 503):
        time.sleep(float(reply.headers.get("retry-after", 0.5)))
    reply.raise_for_status()


def cpu(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def peak_mb(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) // 1024


def settle(pid):
    """Until the server has loaded all that it loads at start."""
    before = -1
    while cpu(pid) - before > 0.6:
        before = cpu(pid)
        time.sleep(3)


def p95(values):
    return sorted(values)[int(len(values) * 0.95)]


@contextmanager
def probing(url):
    waits, over = [], threading.Event()

    def probe():
        with httpx2.Client(trust_env=False, timeout=60) as http:
            while not waits or not over.wait(0.05):
                waits.append(http.get(f"{url}/healthz").elapsed.total_seconds())

    with ThreadPoolExecutor(1) as thread:
        thread.submit(probe)
        try:
            yield waits
        finally:
            over.set()


def measure(name, app, load, database, query):
    def stored():
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            return connection.execute(query).fetchone()[0] or 0

    pid, total = app.process.pid, len(load) * BATCH
    send(app.http, batches(BATCH, first=10**6)[0])
    until(lambda: stored() == BATCH, 600)
    settle(pid)
    with probing(app.url) as waits:
        began, used = time.perf_counter(), cpu(pid)
        for batch in load:
            send(app.http, batch)
        while stored() < total + BATCH and time.perf_counter() - began < 900:
            time.sleep(0.25)
        seconds, used = time.perf_counter() - began, cpu(pid) - used
    print(
        f"{name}: {total / seconds:,.0f} spans/s, {total / used:,.0f} a CPU second, "
        f"{total + BATCH - stored()} lost, {peak_mb(pid)} MB at peak, /healthz p95 {p95(waits):.3f} s",
        flush=True,
    )


class SlowApp(App):
    def _is_up(self):
        return until(super()._is_up, 600)


def rate(phoenix=None, total=5_000):
    query = "SELECT sum(n) FROM (SELECT max(spans) AS n FROM received GROUP BY run)"
    for media in ("x-protobuf", "json"):
        with App() as app:
            measure(f"tripdemo, {media}", app, batches(total, media), app.home / "tripdemo.db", query)
    if phoenix:
        with tempfile.TemporaryDirectory() as folder:
            port = free_port()
            settings = {"WORKING_DIR": folder, "HOST": "127.0.0.1", "PORT": port, "GRPC_PORT": free_port()}
            settings |= {"TELEMETRY_ENABLED": "false", "ALLOW_EXTERNAL_RESOURCES": "false"}
            app = SlowApp(
                (phoenix, "serve"), **{f"PHOENIX_{name}": value for name, value in settings.items()}
            )
            app.http.base_url = app.url = f"http://127.0.0.1:{port}"
            with app:
                measure(
                    "Phoenix", app, batches(total), Path(folder, "phoenix.db"), "SELECT count(*) FROM spans"
                )


def screen():
    """From before a span is posted until its row is in the timeline, while 2,000 others arrive a second."""
    from playwright.sync_api import sync_playwright

    load, over = [from_json(data) for _, data in batches(BATCH, "json")], threading.Event()

    def flood(url):
        with httpx2.Client(base_url=url, trust_env=False, timeout=60) as http:
            began, sent = time.perf_counter(), 0
            while not over.wait(began + sent * BATCH / 2000 - time.perf_counter()):
                sent += 1
                for each in load[0].resource_spans[0].scope_spans[0].spans:
                    each.trace_id = sent.to_bytes(8) + each.trace_id[8:]
                send(http, ("x-protobuf", load[0].SerializeToString()))
            return sent * BATCH / (time.perf_counter() - began)

    with App() as app, sync_playwright() as playwright, ThreadPoolExecutor(1) as thread:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_viewport_size({"width": 1440, "height": 2400})
        send(app.http, encoded([span(99, 2)]))
        page.goto(f"{app.host_link}&run={99:032x}")
        page.wait_for_selector(".td-row")
        settle(app.process.pid)
        flooding, delays = thread.submit(flood, app.url), []
        try:
            for n in range(3, 43):
                batch, began = encoded([span(99, n, name=f"span {n}!")]), time.perf_counter()
                send(app.http, batch)
                page.wait_for_function(f"document.body.innerText.includes('span {n}!')", polling=20)
                delays.append(time.perf_counter() - began)
                time.sleep(random.uniform(0.1, 0.5))
        finally:
            over.set()
        print(
            f"on screen: median {sorted(delays)[20]:.2f} s, p95 {p95(delays):.2f} s, "
            f"at {flooding.result():,.0f} spans/s"
        )


def reads():
    """Six downloads at once of each kind, of 50,000 spans that were imported and that were received."""
    import asyncio

    from tripdemo.runs import Runner, Visitor
    from tripdemo.runs.uploads import import_traces
    from tripdemo.settings import Settings

    spans = [span(1, n, words=25) for n in range(1, 50_001)]
    with tempfile.TemporaryDirectory() as home:
        importing = import_traces(Runner(Settings(home=home)), encoded(spans)[1], "large", Visitor())
        for how, run in (("imported", asyncio.run(importing)[0]), ("received", f"{1:032x}")):
            with App(TRIPDEMO_HOME=home) as app, ThreadPoolExecutor(6) as threads:
                for at in range(0, len(spans) * (how == "received"), 5000):
                    send(app.http, encoded(spans[at : at + 5000]))
                settle(app.process.pid)
                for path in (f"/runs/{run}{kind}" for kind in ("/otlp", "", "/report")):
                    with probing(app.url) as waits:
                        sizes = set(
                            threads.map(_size, [f"{app.url}{path}?{app.host_link.partition('?')[2]}"] * 6)
                        )
                    print(
                        f"{how} {path.replace(run, 'ID')}: {sizes} MB, /healthz at worst {max(waits):.2f} s, "
                        f"{peak_mb(app.process.pid)} MB at peak",
                        flush=True,
                    )


def _size(url):
    with httpx2.stream("GET", url, trust_env=False, timeout=600) as reply:
        return sum(map(len, reply.raise_for_status().iter_bytes())) // 2**20


if __name__ == "__main__":
    {"rate": rate, "screen": screen, "reads": reads}[sys.argv[1]](*sys.argv[2:])
