"""Answering, resuming, editing and following, on the page of a builder's own workflow."""

import re
import sys
import time

import pytest
from playwright.sync_api import expect

from tests.support.app import App
from tests.support.page import link, open_tab, reaches, viewer

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def newsroom():
    with App((sys.executable, "-m", "tripdemo", "serve", "tests.support.newsroom:workflow")) as started:
        yield started


def submit(page, url, tip):
    page.goto(url)
    page.get_by_label("tip").fill(tip)
    page.get_by_role("button", name="Run", exact=True).click()
    reaches(page, "waiting")


def consent(page, number):
    page.get_by_label("Yes").check()
    page.get_by_label("Page", exact=True).fill(number)
    page.get_by_role("button", name="Send the answer").click()


def test_a_question_outlasts_a_reload_and_a_failed_run_is_resumed(newsroom, page):
    submit(page, newsroom.url, "jam in town")
    open_tab(page, "Topology")
    for name in (
        "publisher, needs an answer",
        "proprietor, abstained",
        "newsDesk, done",
        "sportDesk, not run",
    ):
        expect(page.get_by_role("button", name=name)).to_be_visible()
    open_tab(page, "Votes")
    stars = page.get_by_role("button", name="Rate 4 of 5")
    stars.last.click()
    expect(stars.last).to_have_attribute("aria-pressed", "true")
    page.reload()
    open_tab(page, "Votes")
    expect(stars.last).to_have_attribute("aria-pressed", "true")
    expect(stars.first).to_have_attribute("aria-pressed", "false")
    expect(viewer(page)).to_contain_text("Publish Jam in town, allegedly?")
    other = page.context.new_page()
    other.goto(page.url)
    reaches(other, "waiting")

    consent(page, "99")
    expect(viewer(page).get_by_role("alert")).to_contain_text("40")
    expect(page.get_by_label("Page", exact=True)).to_have_value("99")
    consent(page, "7")
    expect(viewer(page).locator(".td-status")).to_contain_text(re.compile("Failed in press .* jammed"))
    consent(other, "8")
    expect(viewer(other).locator(".td-notices")).to_contain_text("answered already")

    page.get_by_role("button", name="Resume").click()
    reaches(page, "ok")
    open_tab(page, "Result")
    expect(viewer(page).get_by_role("tabpanel").locator(".td-card").first).to_contain_text(
        re.compile(r"page\s*7")
    )


@pytest.mark.parametrize(
    ("step", "change", "text", "result"),
    [
        ("newsDesk", "Output", "Sun, allegedly", "Sun, allegedly"),
        ("checker", "Prompt", "Verify {headline}", "Done: Verify Rain in town"),
    ],
)
def test_an_edit_runs_from_its_step_and_is_compared(newsroom, page, step, change, text, result):
    submit(page, newsroom.url, "rain in town")
    consent(page, "1")
    reaches(page, "ok")
    original = link(page)
    open_tab(page, "Topology")
    page.get_by_role("button", name=f"{step}, done").click()
    page.get_by_role("button", name="Edit and run from here").click()
    page.get_by_label(change, exact=True).check()
    page.get_by_label(f"New {change}").fill(text)
    page.get_by_role("button", name="Run from here").click()
    reaches(page, "waiting")
    expect(page.get_by_role("button", name=f"{step}, done")).to_contain_text("edited")
    expect(page.get_by_role("button", name="splitter, reused")).to_be_visible()
    consent(page, "1")
    expect(viewer(page).get_by_role("tabpanel", name="Compare")).to_contain_text(result)
    assert link(page) != original


def test_a_received_trace_is_listed_and_followed_while_it_grows(newsroom, page):
    def send(number, name, parent=None):
        now = time.time_ns()
        span = {"traceId": "ab" * 16, "spanId": f"{number:016x}", "name": name}
        span |= {"startTimeUnixNano": str(now - 10**9 * (9 - number)), "endTimeUnixNano": str(now)}
        span |= {"parentSpanId": f"{parent:016x}"} if parent else {}
        body = {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}
        newsroom.http.post("/v1/traces", json=body).raise_for_status()

    page.goto(newsroom.host_link)
    open_tab(page, "Runs")
    expect(page.get_by_text("Runs that you start in this browser")).to_be_visible()
    send(2, "search", parent=1)
    expect(page.get_by_role("treeitem", name="search")).to_be_visible()
    send(3, "answer", parent=1)
    expect(page.get_by_role("treeitem", name="answer")).to_be_visible()
    send(1, "assistant")
    expect(page.get_by_role("treeitem", level=2)).to_have_count(2)
    reaches(page, "ok")
    expect(page.get_by_role("list", name="Your runs")).to_contain_text("received · finished")
    page.get_by_role("button", name=re.compile("^Delete")).click()
    page.get_by_role("button", name="Yes, delete").click()
    reaches(page, "empty")
