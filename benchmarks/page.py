"""How quickly the page answers, measured in Chromium.

python -m benchmarks.page
"""

import random
import statistics
import sys
import time
from dataclasses import replace

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.crowd import TRIPS
from tests.support.app import CHROMIUM, App
from tests.support.chat_server import ChatServer
from tests.support.page import link, open_tab, plan, reaches
from tests.support.scripted_trip import scripted_trip

EMPTY_APP = """
import gradio as gr
with gr.Blocks(analytics_enabled=False) as page:
    gr.Textbox(label="Destination")
page.launch(ssr_mode=False)
"""

# Notes when each vote first stands in the page, and when the status line first changes after the click,
# each in the first task after the frame that drew it.
WATCH = """() => {
  const viewer = [...document.querySelectorAll(".td-viewer")].find((each) => each.offsetParent);
  const seen = (window.seen = { votes: {} });
  const first = { priority: "user-blocking" };
  const drawn = (note) => requestAnimationFrame(() => scheduler.postTask(() => note(Date.now()), first));
  const before = viewer.querySelector(".td-status").textContent;
  document.addEventListener("click", () => (seen.click = Date.now()), { capture: true, once: true });
  window.watcher?.disconnect();
  window.watcher = new MutationObserver(() => {
    if (viewer.querySelector(".td-status").textContent !== before) drawn((now) => (seen.life ??= now));
    for (const [mark] of viewer.textContent.matchAll(/Vote-\\d+-/g)) {
      drawn((now) => (seen.votes[mark] ??= now));
    }
  });
  window.watcher.observe(viewer, { childList: true, subtree: true, characterData: true });
}"""


def launch(browser):
    def until_usable(*command):
        page = browser.new_page()
        began = time.perf_counter()
        with App(command) as app:
            page.goto(app.url, wait_until="commit")
            page.get_by_label("Destination", exact=True).fill("Tuscany")
            seconds = time.perf_counter() - began
        page.close()
        return seconds

    pairs = [
        (until_usable(sys.executable, "app.py"), until_usable(sys.executable, "-c", EMPTY_APP))
        for _ in range(5)
    ]
    ours, empty = map(statistics.median, zip(*pairs, strict=True))
    print(f"Launch to a usable page: {ours:.1f} s, an empty Gradio app {empty:.1f} s, {ours / empty:.2f}")


def rules(_browser):
    with App() as app:
        app.plan()
        seconds = [app.plan(**trip).elapsed.total_seconds() for trip in TRIPS]
        memory = psutil.Process(app.process.pid).memory_info().rss / 1e6
    print(
        f"A warm rules plan over REST: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s"
    )
    print(f"Memory after {len(TRIPS)} plans: {memory:.0f} MB")


def events(browser):
    script, chance, marks = scripted_trip([5, 7, 7, 8]), random.Random(1), iter(range(10**6))

    def marked(body):
        reply = replace(script(body), delay=chance.uniform(0.3, 1.2))
        if "score" in (reply.content or {}):
            reply.content["suggestions"] = f"Vote-{next(marks)}-"
        return reply

    delays, signs = [], []
    with ChatServer(marked) as models, App(OPENAI_BASE_URL=models.url) as app:
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        page.goto(app.url)
        plan(page)
        reaches(page, "ok")
        for tab in ("Plan", "Revisions", "Topology", "Timeline", "Explain", "Votes"):
            open_tab(page, tab)
            page.wait_for_timeout(500)
        for _ in range(8):
            page.evaluate(WATCH)
            plan(page)
            reaches(page, "running")
            open_tab(page, "Votes")
            reaches(page, "ok")
            page.wait_for_timeout(500)
            seen = page.evaluate("window.seen")
            first, *rest = app.http.get(f"/runs/{link(page)[-32:]}").json()["events"]
            votes = [event for event in rest if event["type"] == "vote_cast"]
            delays += [seen["votes"][vote["suggestions"]] - first["epochMs"] - vote["at"] for vote in votes]
            signs.append(seen["life"] - seen["click"])
    p95 = statistics.quantiles(delays, n=20)[-1]
    print(f"Vote to screen: median {statistics.median(delays):.0f} ms, p95 {p95:.0f} ms, of {len(delays)}")
    print(f"From the click to the first sign of life: worst of {len(signs)}, {max(signs)} ms")


def received(browser):
    """A sender posts one span at a time to a trace that the page is following."""

    def send(number):
        now = time.time_ns()
        span = {"traceId": "ab" * 16, "spanId": f"{number:016x}", "parentSpanId": "f" * 16}
        span |= {"name": f"Vote-{number}-", "startTimeUnixNano": now - 10**8, "endTimeUnixNano": now}
        app.http.post("/v1/traces", json={"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
        return now / 1e6

    with App() as app:
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        page.goto(app.host_link)
        open_tab(page, "Runs")
        page.get_by_text("Runs that you start in this browser").wait_for()
        page.wait_for_function("Boolean(window.Plotly)")
        page.evaluate(WATCH)
        sent, chance = {}, random.Random(1)
        for number in range(1, 61):
            sent[f"Vote-{number}-"] = send(number)
            page.wait_for_timeout(chance.uniform(300, 900))
        page.wait_for_function("Object.keys(seen.votes).length === 60")
        first, *delays = [page.evaluate("window.seen.votes")[name] - at for name, at in sent.items()]
    p95 = statistics.quantiles(delays, n=20)[-1]
    print(f"Received span to screen: median {statistics.median(delays):.0f} ms, p95 {p95:.0f} ms")
    print(f"The first span of a new trace, which the list must find and open: {first:.0f} ms")


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (launch, rules, events, received)}
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM)
        for chosen in sys.argv[1:] or measures:
            measures[chosen](chromium)
