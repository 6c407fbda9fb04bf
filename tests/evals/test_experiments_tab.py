import sys

from playwright.sync_api import expect

from tests.support.app import ROOT, App


def test_from_a_file_of_cases_to_a_plot_whose_point_opens_its_run(page, tmp_path):
    (bad := tmp_path / "bad.csv").write_text("title,expected\nA,a\n,b\n")
    with App((sys.executable, "-m", "tripdemo", "serve", "examples/measuring.py:workflow")) as app:
        page.set_default_timeout(60_000)
        page.goto(app.host_link)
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
        assert "token" not in page.url
        trial = page.get_by_label("Link to this run").filter(visible=True).input_value()

        stranger = page.context.browser.new_page()
        stranger.set_default_timeout(60_000)
        stranger.goto(trial)
        expect(stranger.get_by_role("alert")).to_contain_text("Only the host can open", timeout=60_000)
        stranger.get_by_role("tab", name="Experiments").click()
        stranger.get_by_text("Only the host sees and starts experiments.").wait_for()
        assert "slugs.csv" not in stranger.locator("body").inner_text()
        expect(stranger.get_by_role("button", name="Start the experiment")).to_be_hidden()
        stranger.close()
        assert app.http.get(f"/runs/{trial[-32:]}").status_code == 403
        assert app.be_host().http.get(f"/runs/{trial[-32:]}").status_code == 200
