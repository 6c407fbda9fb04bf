import asyncio
import re
import sys

from playwright.sync_api import expect

from tests.support.app import ROOT, App
from tests.support.chat_server import ChatServer
from tripdemo import flow
from tripdemo.evals.lab import Lab
from tripdemo.evals.spending import Limits
from tripdemo.evals.tuning.table import in_table
from tripdemo.loading import load, load_workflow
from tripdemo.runs import Runner, Visitor
from tripdemo.runs.own import entry_of
from tripdemo.settings import Settings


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


def test_a_newcomer_explores_the_example_and_takes_its_file(page, tmp_path, monkeypatch):
    with App(TRIPDEMO_ENGINES="rules") as app:
        page.set_default_timeout(60_000)
        page.goto(app.url)
        page.get_by_role("tab", name="Experiments").click()
        tab = page.get_by_role("tabpanel").filter(has_text="Your ratings")
        expect(tab).to_contain_text("are model-labelled", timeout=60_000)
        expect(tab.locator("[data-plot]").first).to_contain_text("Cascades", timeout=60_000)
        tab.get_by_label("Allowed error").fill("15")
        expect(tab).to_contain_text("at most 15% of the cases", timeout=60_000)
        tab.get_by_label("Pass mark").fill("3.9")
        expect(tab).to_contain_text("the pass mark is 3.9.", timeout=60_000)
        with page.expect_download() as download:
            tab.get_by_role("button", name="Download tuned.json").click()
        tuned = flow.Tuned.load(download.value.path())
    assert (tuned.pass_mark, tuned.max_error) == (3.9, 0.15)
    monkeypatch.setattr(sys, "path", list(sys.path))
    # This fails once the example's judges are no longer those that the shipped votes came from.
    cascade = flow.Cascade("judges", *load(f"{ROOT}/examples/reply_critics.py:judges"), sure=tuned)
    assert cascade.steps[-1].name == "large"


ASKING = """
from tripdemo import flow
judges = flow.Agent("rough", lambda n: n % 10), flow.Ask("person", "Is {n} large?", reply=bool)
workflow = flow.Workflow(flow.Cascade("sizes", *judges, sure=lambda score: score > 8), inputs={"n": int})
"""


def test_answers_to_a_cascade_become_labels_and_a_table_is_tuned_on_the_page(page, tmp_path):
    (tmp_path / "asking.py").write_text(ASKING)
    with App((sys.executable, "-m", "tripdemo", "serve", f"{tmp_path}/asking.py:workflow")) as app:
        page.set_default_timeout(60_000)
        page.goto(app.host_link)
        for n in range(10):
            body = page.request.post(f"{app.url}/workflows/sizes", data={"n": n}).json()
            if body["status"] == "waiting":
                assert page.request.post(f"{app.url}/runs/{body['runId']}/answer", data={"answer": n > 4}).ok
        page.get_by_role("tab", name="Experiments").click()
        tab = page.get_by_role("tabpanel").filter(has_text="Your ratings")
        expect(tab).to_contain_text("sizes-answers: 9 labelled", timeout=60_000)
        with page.expect_download() as download:
            tab.get_by_role("button", name="CSV", exact=True).click()
        download.value.save_as(labels := tmp_path / "answers.csv")
        votes = in_table(labels, "label")
        assert (votes.judges, list(votes.labels)) == (("rough",), [0] * 5 + [1] * 4)
        tab.get_by_label("Experiment", exact=True).click()
        page.get_by_role("option", name="Your labels: sizes-answers").click()
        expect(tab).to_contain_text("9 labels that you gave", timeout=60_000)

        tab.get_by_label("Tune recorded votes").check()
        tab.get_by_label("Lowest label that should pass").fill("5")
        tab.locator("input[type=file]").set_input_files(ROOT / "examples/replies.csv")
        tab.get_by_label("Clear").wait_for()
        tab.get_by_role("button", name="Start the experiment").click()
        expect(tab).to_contain_text("To pass the cases labelled 5 or more", timeout=60_000)


def test_with_no_file_it_asks_first_and_a_rating_can_be_downloaded_at_once(page, tmp_path):
    with ChatServer() as models, App(OPENAI_BASE_URL=models.url, TRIPDEMO_BASE_MODEL="unpriced") as app:
        page.set_default_timeout(60_000)
        page.goto(app.host_link)
        page.get_by_role("tab", name="Experiments").click()
        tab = page.get_by_role("tabpanel").filter(has_text="Your ratings")
        tab.get_by_role("button", name="Start the experiment").click()
        expect(tab.get_by_role("alert")).to_contain_text("on this host's key", timeout=60_000)
        assert not models.requests
        tab.get_by_role("button", name="Run the example cases").click()
        expect(tab).to_contain_text("TRIPDEMO_PRICES", timeout=60_000)
        tab.get_by_label("Spend at most").fill("")
        tab.get_by_label("Use at most, in tokens").fill("2,000")
        tab.get_by_role("button", name="Start the experiment").click()
        tab.get_by_role("button", name="Run the example cases").click()
        expect(tab).to_contain_text("limit of 2,000 tokens", timeout=60_000)
        tab.locator("[data-plot]").first.locator(".point").last.click(force=True)
        tab.get_by_role("tab", name="Votes").click()
        tab.get_by_label("Rate 4 of 5").first.click()
        expect(tab.get_by_role("button", name="JSON Lines")).to_be_visible(timeout=60_000)


async def test_a_second_file_of_the_same_name_leaves_the_first_experiment(tmp_path):
    runner = Runner(Settings(home=tmp_path), [entry_of(load_workflow("examples/measuring.py:workflow"))])
    lab, file, name = Lab(runner), tmp_path / "cases.csv", next(iter(runner.entries))
    for rows, finished in ((["A,a", "B,b"], False), (["C,c", "D,d", "E,e"], True), (["F,f"], True)):
        file.write_text("\n".join(["title,expected", *rows]))
        await lab.start(name, file, None, "rules", Limits(concurrency=1))
        while lab.busy and (finished or not lab.current.found):  # noqa: ASYNC110
            await asyncio.sleep(0)
        await lab.stop()
    await runner.close()
    titles = [title for title, _ in lab.listed(Visitor(host=True))[:-1]]
    assert sorted(re.search(r"cases.csv \((\d)\)", title)[1] for title in titles) == ["1", "2", "3"]
