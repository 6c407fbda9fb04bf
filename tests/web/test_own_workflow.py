"""A builder's own workflow gets the whole app."""

import re
import sys

import pytest
from playwright.sync_api import expect

from tests.support.app import App, until
from tripdemo.errors import InvalidRequest
from tripdemo.loading import load_workflow

SERVE = (sys.executable, "-m", "tripdemo", "serve", "examples/own_workflow.py:workflow")
SOON = {"timeout": 30_000}


@pytest.fixture(scope="module")
def own():
    with App(SERVE) as app:
        yield app


def test_a_wait_survives_a_kill_and_takes_one_answer(own):
    with App(SERVE, TRIPDEMO_HOME=own.home) as doomed:
        asked = doomed.http.post("/workflows/tidyCommit", json={"message": "fix the crash."})
    body = asked.json()
    assert (asked.status_code, body["status"]) == (202, "waiting")
    assert body["question"]["text"] == "Keep this message? Fix the crash"

    path = f"/runs/{body['runId']}/answer"
    assert own.http.post(path, json={"answer": "perhaps"}).status_code == 422
    assert (
        own.http.post(path, json={"answer": True}, headers={"Cookie": "tripdemo_visitor=x"}).status_code
        == 403
    )
    output = {"message": "Fix the crash", "kept": True}
    assert own.http.post(path, json={"answer": True}).json() == {
        "runId": body["runId"],
        "status": "ok",
        "output": output,
    }
    assert own.http.post(path, json={"answer": False}).status_code == 409


@pytest.mark.parametrize(
    ("name", "inputs", "status", "words"),
    [
        ("tidyCommit", {}, 422, "message: Field required"),
        ("tidyCommit", {"message": "a", "width": 5}, 422, "width: Input should be greater"),
        ("tidyCommit", {"message": "a", "colour": 1}, 422, "colour: There is no such field"),
        ("tidyCommit", {"message": "a" * 70_000}, 413, "64 KB"),
        ("planTrip", {}, 404, "Choose from: tidyCommit"),
    ],
)
def test_bad_input_is_named(own, name, inputs, status, words):
    reply = own.http.post(f"/workflows/{name}", json=inputs)
    assert reply.status_code == status and words in reply.json()["message"]


@pytest.mark.parametrize(
    ("source", "name", "words"),
    [
        (None, "workflow", "There is no file"),
        ("x = (", "workflow", "does not import: SyntaxError"),
        (
            "\nimport nothing_such",
            "workflow",
            "at line 2: ModuleNotFoundError: No module named 'nothing_such'",
        ),
        ("x = 1", "x", "is of type int, not a flow.Workflow"),
        ("from tripdemo.flow import *\nw = Workflow(Agent('a', lambda: 1))", "flow", "Its workflows are: w"),
        ("x = 1", "", "Give FILE.py:NAME"),
    ],
)
def test_what_cannot_be_served_gets_one_line(tmp_path, source, name, words):
    if source:
        (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InvalidRequest) as raised:
        load_workflow(f"{tmp_path}/mine.py:{name}")
    assert words in raised.value.message and "\n" not in raised.value.message


@pytest.mark.browser
def test_from_the_form_through_a_question_to_a_result(page, own):
    page.goto(own.url)
    viewer = page.locator(".td-viewer:visible")
    expect(viewer).to_contain_text("editor", **SOON)
    expect(page.get_by_label("Width")).to_have_value("50")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator(".problem:visible")).to_contain_text("Message:", **SOON)

    page.get_by_role("button", name="fix the crash when").click()
    expect(page.get_by_label("Message")).to_have_value(re.compile("altogether"))
    expect(viewer).to_contain_text("Keep this message? Fix the crash", **SOON)
    page.reload()
    viewer.get_by_role("button", name="Yes").click(**SOON)
    expect(viewer).to_have_attribute("data-state", "ok", **SOON)
    expect(page.get_by_label("Message")).to_have_value(re.compile("altogether"))


@pytest.mark.browser
def test_one_more_line_opens_a_builders_loop_in_the_viewer(page):
    with App((sys.executable, "examples/watch.py"), BROWSER="true") as app:
        page.goto(until(lambda: re.search(r"http://\S+\?run=\w+", app.log()))[0])
        expect(page.locator(".td-viewer[data-state=ok]:visible")).to_contain_text("hedges", **SOON)
        expect(page.locator(".masthead svg")).to_be_visible()


@pytest.mark.browser
def test_a_cleared_text_stays_empty_and_the_fork_form_changes_the_loop(page):
    with App((*SERVE[:-1], "tests/support/slogans.py:workflow")) as app:
        page.goto(app.url)
        viewer = page.locator(".td-viewer:visible")
        page.get_by_label("Tail").fill("")
        page.get_by_role("button", name="Run", exact=True).click()
        expect(viewer).to_contain_text("Is Gobb fine?", **SOON)
        page.get_by_role("button", name="Fork this run").click()
        page.get_by_label("New threshold").fill("7")
        page.get_by_role("button", name="Run the fork").click()
        expect(viewer).to_contain_text("Is Gobbb fine?", **SOON)
        viewer.get_by_label("Note").fill("")
        viewer.get_by_role("button", name="Send the answer").click()
        expect(viewer).to_contain_text("Gobbb []", **SOON)
