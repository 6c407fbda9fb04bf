"""Doing on the page what a visitor does."""

import re

from playwright.sync_api import expect

expect.set_options(timeout=60_000)


def plan(page, destination="Italian Riviera", **fields):
    page.get_by_label("Destination", exact=True).fill(destination)
    for label, value in fields.items():
        page.get_by_label(label).first.fill(value)
    page.get_by_role("button", name="Generate Trip Plan").click()


def viewer(page):
    return page.locator(".td-viewer:visible")


def reaches(page, state):
    expect(viewer(page)).to_have_attribute("data-state", state)


def open_tab(page, name):
    page.get_by_role("tab", name=name).filter(visible=True).first.click()


def link(page):
    field = page.get_by_label("Link to this run").filter(visible=True)
    expect(field).to_have_value(re.compile(r"^http.*\?run=\w{32}$"))
    return field.input_value()


def choose(page, label, option):
    page.get_by_label(label).filter(visible=True).click()
    page.get_by_role("option", name=option).first.click()


def drop(page, file):
    """Drop a file on the page's heading, far from any upload box."""
    transfer = page.evaluate_handle(
        "([text, name]) => { const all = new DataTransfer(); "
        "all.items.add(new File([text], name)); return all; }",
        [file.read_text(encoding="utf-8"), file.name],
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": transfer})
