"""What the viewer costs: `python -m benchmarks.viewer`.

Python's time is CPU time. The browser's is wall time, so run it on a quiet machine.
"""

import json
import statistics
import time
import tracemalloc
from collections.abc import Sequence
from typing import Any

from playwright.sync_api import Page, sync_playwright

from tests.support.app import CHROMIUM
from tests.support.viewer import Stage, bakery, events_of, staged, tree_of
from tripdemo import views
from tripdemo.trace import Event, Trace
from tripdemo.web.api.live import changes

TABS = ("Votes", "Revisions", "Topology", "Timeline", "Explain")

# Resolves with the time of the first frame that is painted after the status line shows the words.
WATCH = """words => { window.seen = new Promise((resolve) => {
  const status = document.querySelector("#first .td-status");
  const observer = new MutationObserver(() => {
    if (status.textContent !== words) return;
    observer.disconnect();
    const note = () => resolve(Date.now() / 1000);
    requestAnimationFrame(() => scheduler.postTask(note, { priority: "user-blocking" }));
  });
  observer.observe(status, { childList: true });
}); }"""


def p95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]


def updates(events: list[Event]) -> None:
    times, sizes = [], []
    views.view(Trace(events))
    for _ in range(5):
        trace = Trace()
        last = views.view(trace)
        for event in events:
            began = time.process_time()
            trace.extend([event])
            view = views.view(trace)
            edits = json.dumps(changes(last, view))
            times.append((time.process_time() - began) * 1000)
            sizes.append(len(edits))
            last = view
    print(
        f"An update of a {len(trace.spans)}-span run, as a message: {statistics.mean(times):.2f} ms "
        f"(p95 {p95(times):.2f}), {statistics.mean(sizes):,.0f} bytes (p95 {p95(sizes):,.0f})"
    )


def seconds_to_screen(page: Page, stage: Stage, trace: Trace) -> float:
    words = f"Update {time.monotonic()}"
    page.evaluate(WATCH, words)
    began = time.time()
    stage.show(views.view(trace, status=words))
    return float(page.evaluate("window.seen")) - began


def latency(page: Page, stage: Stage, events: list[Event]) -> None:
    viewer = stage.open(page)
    stage.show(views.view(Trace(events)))
    page.wait_for_function("Boolean(window.Plotly)")
    for tab in TABS:
        viewer.get_by_role("tab", name=tab).click()
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return float(next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration"))

    for tab in TABS:
        viewer.get_by_role("tab", name=tab).click()
        trace, delays, before = Trace(), [], busy()
        for first in range(0, len(events), 3):
            trace.extend(events[first : first + 3])
            delays.append(seconds_to_screen(page, stage, trace))
        print(
            f"Event to screen, {tab}: median {statistics.median(delays):.3f} s, p95 {p95(delays):.3f} s; "
            f"the browser's main thread used {(busy() - before) / len(delays) * 1000:.0f} ms of CPU an update"
        )


def large(page: Page, stage: Stage, size: int) -> dict[str, Any]:
    trace = tree_of(size)
    tracemalloc.start()
    views.view(trace)
    python = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    stage.open(page)
    page.wait_for_function("Boolean(window.Plotly)")
    devtools = page.context.new_cdp_session(page)

    def heap() -> int:
        devtools.send("HeapProfiler.collectGarbage")
        return int(devtools.send("Runtime.getHeapUsage")["usedSize"])

    before = heap()
    seconds = seconds_to_screen(page, stage, tree_of(size))
    page.locator("#first .td-waterfall .point").first.wait_for(state="attached")
    return {"seconds": seconds, "MB in Python": python / 1e6, "MB in the browser": (heap() - before) / 1e6}


def main() -> None:
    events = events_of(bakery())
    updates(events)
    with staged() as stage, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 1000, "height": 1000})
        page.set_default_timeout(120_000)
        latency(page, stage, events)
        small, big = large(page, stage, 1_000), large(page, stage, 10_000)
    for unit in small:
        ratio = big[unit] / small[unit]
        print(f"1,000 and 10,000 spans: {small[unit]:.2f} and {big[unit]:.2f} {unit} (ratio {ratio:.1f})")


if __name__ == "__main__":
    main()
