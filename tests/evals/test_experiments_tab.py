import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support.app import ROOT, App
from tripdemo.settings import Settings
from tripdemo.web.page.experiments_tab import is_host


def test_from_a_file_of_cases_to_a_plot_whose_point_opens_its_run(page, tmp_path):
    (bad := tmp_path / "bad.csv").write_text("title,expected\nA,a\n,b\n")
    with App((sys.executable, "-m", "tripdemo", "serve", "examples/measuring.py:workflow")) as app:
        page.set_default_timeout(60_000)
        page.goto(app.url)
        page.get_by_role("tab", name="Experiments").click()
        tab = page.get_by_role("tabpanel").filter(has_text="Your ratings")
        start = tab.get_by_role("button", name="Start the experiment")
        start.wait_for()
        tab.locator("input[type=file]").set_input_files(bad)
        tab.get_by_label("Clear").wait_for()
        start.click()
        expect(tab.get_by_role("alert")).to_have_text("bad.csv, line 3: it has no title.", timeout=60_000)
        tab.get_by_label("Clear").click()
        tab.locator("input[type=file]").set_input_files(ROOT / "examples/slugs.csv")
        tab.get_by_label("Clear").wait_for()
        start.click()
        expect(tab).to_contain_text("“Panel” is better than “No loop”", timeout=60_000)
        tab.locator("[data-plot]").first.locator(".point").last.click(force=True)
        expect(tab.locator(".td-viewer")).to_have_attribute("data-state", "ok", timeout=60_000)


@pytest.mark.parametrize(
    ("client", "headers", "settings", "expected"),
    [
        ("127.0.0.1", {"host": "localhost:7860"}, {}, True),
        ("10.1.2.3", {"host": "localhost:7860"}, {}, False),
        ("127.0.0.1", {"host": "demo.example.org"}, {}, False),
        ("127.0.0.1", {"host": "127.0.0.1:7860", "x-forwarded-for": "127.0.0.1"}, {}, False),
        ("127.0.0.1", {"host": "127.0.0.1:7860"}, {"space_host": "demo.example.org"}, False),
    ],
)
def test_only_the_host_starts_experiments(client, headers, settings, expected):
    request = SimpleNamespace(client=SimpleNamespace(host=client), headers=headers)
    assert is_host(request, Settings().model_copy(update=settings)) is expected
