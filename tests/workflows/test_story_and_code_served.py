import re

import pytest
from playwright.sync_api import expect

from tests.support.app import App
from tests.support.chat_server import ChatServer, prompt_of
from tests.support.writers import DRAFTS, PROGRAMS, writers

SOON = {"timeout": 30_000}
ROUTES = [("/story", "topic", 1000), ("/code_generation", "input", 4000)]


@pytest.fixture(scope="module")
def server():
    with ChatServer(writers) as server:
        yield server


@pytest.fixture(scope="module")
def hosted(server):
    with App(OPENAI_BASE_URL=server.url) as app:
        yield app


@pytest.fixture(scope="module")
def keyless(tmp_path_factory):
    with App(TRIPDEMO_MODEL_CACHE=tmp_path_factory.mktemp("models"), HF_HUB_OFFLINE=1) as app:
        yield app


def test_the_story_route(hosted):
    body = hosted.http.post("/story", json={"topic": "A ferry"}).json()
    assert hosted.http.get(f"/runs/{body.pop('runId')}").json()["status"] == "ok"
    suggestions = "More style; More originality; More engagement"
    assert body == {"story": DRAFTS[1], "score": 9, "suggestions": suggestions, "passed": True}


def test_the_code_route_and_its_report(hosted):
    body = hosted.http.post("/code_generation", json={"input": "Double it"}).json()
    assert "never run" in hosted.http.get(f"/runs/{body.pop('runId')}/report").text
    assert body == {"code": PROGRAMS[1], "passed": True}


@pytest.mark.parametrize(("route", "field", "limit"), ROUTES)
def test_with_no_model_bad_input_is_still_422_and_good_input_503(keyless, route, field, limit):
    for text in ("", " \n", "x" * (limit + 1)):
        reply = keyless.http.post(route, json={field: text})
        assert (reply.status_code, reply.json()["error"]) == (422, "invalid_request")
        assert str(limit) in reply.json()["message"]
    reply = keyless.http.post(route, json={field: "x" * limit})
    assert (reply.status_code, reply.json()["error"]) == (503, "model_required")


def open_tab(page, app, name):
    page.goto(app.url)
    page.get_by_role("tab", name=name, exact=True).click()


def shown(page, selector):
    return page.locator(f"{selector}:visible")


def button(page, name):
    return page.get_by_role("button", name=name)


def show(page, view):
    shown(page, ".td-viewer").get_by_role("tab", name=view).click()


@pytest.mark.browser
@pytest.mark.timeout(300)
def test_editing_the_critics_changes_the_topology_before_a_run_and_in_it(page, hosted, server):
    open_tab(page, hosted, "Story")
    button(page, "Critics and voting").click()
    wiring = shown(page, ".td-viewer")
    expect(wiring).to_contain_text("originality", **SOON)
    button(page, "Remove critic 2").click()
    expect(wiring).not_to_contain_text("originality", **SOON)
    button(page, "Add a critic").click()
    expect(wiring).to_contain_text("ending", **SOON)
    page.get_by_label("Voting", exact=True).scroll_into_view_if_needed()
    expect(wiring).to_be_in_viewport(**SOON)
    page.get_by_label("Critic 1", exact=True).fill("rhythm")
    page.get_by_label("Looks for").first.fill("a steady beat")
    page.get_by_label("Weight").first.fill("2")
    expect(wiring).to_contain_text("weighted mean", **SOON)
    expect(wiring).to_contain_text("rhythm")

    server.requests.clear()
    page.get_by_label("Topic").fill("A ferry")
    button(page, "Write Story").click()
    expect(page.locator(".writing-story")).to_have_text(DRAFTS[1], **SOON)
    expect(page.locator(".writing-votes dt")).to_have_text(["rhythm ×2 9", "engagement 9", "ending 9"])
    assert sum("a steady beat" in prompt_of(body) for body in server.requests) == 2
    show(page, "Revisions")
    expect(shown(page, ".td-viewer del").first).to_contain_text("late")
    expect(shown(page, ".td-viewer ins").first).to_contain_text("early")
    assert not page.locator('img[src="x"]').count()

    expect(page).to_have_url(re.compile(r"\?run="))
    page.reload()
    expect(page.locator(".writing-story")).to_have_text(DRAFTS[1], **SOON)
    button(page, "Critics and voting").click()
    expect(page.get_by_label("Critic 3", exact=True)).to_have_value("ending")
    page.get_by_label("Critic 3", exact=True).press_sequentially("judge of ")
    page.get_by_label("Critic 3", exact=True).fill("")
    expect(shown(page, ".problem")).to_contain_text("Critic 3 name: This is empty", **SOON)
    expect(page.locator(".writing-story")).to_have_text(DRAFTS[1])
    page.get_by_label("Voting", exact=True).click()
    page.get_by_role("option", name="Median").click()
    expect(page.get_by_label("Weight").first).to_be_hidden(**SOON)


@pytest.mark.browser
def test_a_key_pasted_in_one_tab_serves_another(page, hosted, server):
    page.goto(hosted.url)
    page.get_by_label("Your own API key").fill("sk-pasted")
    page.keyboard.type("-and-typed")
    page.get_by_role("tab", name="Code", exact=True).click()
    button(page, "Palindromes").first.click()
    expect(page.locator(".writing-state")).to_contain_text("Passed", **SOON)
    assert server.headers[-1]["authorization"] == "Bearer sk-pasted-and-typed"


@pytest.mark.browser
def test_the_code_tab(page, hosted):
    open_tab(page, hosted, "Code")
    button(page, "Generate Code").click()
    expect(shown(page, ".problem")).to_contain_text("1 to 4000", **SOON)
    button(page, "Palindromes").first.click()
    expect(page.locator(".writing-state")).to_contain_text("Passed", **SOON)
    assert page.locator(".writing-code").text_content() == PROGRAMS[1]
    expect(page.get_by_label("Task")).to_have_value(re.compile("is_palindrome"))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.locator(".code-copy").click()
    expect(page.locator(".code-copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == PROGRAMS[1]
    show(page, "Votes")
    expect(shown(page, ".td-viewer")).to_contain_text("does not parse")


@pytest.mark.browser
@pytest.mark.parametrize("tab", ["Story", "Code"])
def test_with_no_model_the_page_offers_the_download_and_a_recording(page, keyless, tab):
    open_tab(page, keyless, tab)
    expect(shown(page, ".workbench > .form")).to_contain_text(re.compile(r"download", re.IGNORECASE), **SOON)
    button(page, "▶").first.click()
    expect(shown(page, ".td-leaf[data-state=running]").first).to_be_visible(**SOON)
    button(page, "End replay").filter(visible=True).click()
    expect(page.locator(".writing-state")).to_contain_text("SmolLM2", **SOON)
    expect(shown(page, ".td-viewer")).to_contain_text("recording")


@pytest.mark.browser
@pytest.mark.parametrize(("tab", "example"), [("Story", "A robot baker"), ("Code", "Palindromes")])
def test_the_button_that_offers_the_download_starts_it(page, keyless, tab, example):
    open_tab(page, keyless, tab)
    button(page, example).click()
    button(page, "Download the local models and run").click(**SOON)
    expect(shown(page, ".td-viewer")).to_have_attribute("data-state", "failed", **SOON)
    expect(shown(page, ".td-viewer")).to_contain_text("SmolLM")


@pytest.mark.parametrize(("route", "field", "limit"), ROUTES)
@pytest.mark.parametrize("engine", ["openai", "rules"])
def test_no_advice_names_the_rules_engine(keyless, route, field, limit, engine):
    reply = keyless.http.post(route, json={field: "A ferry", "options": {"engine": engine}})
    assert reply.status_code == 503 and "local" in reply.text and "engine rules" not in reply.text
