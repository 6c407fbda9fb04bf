import math
import re

import pytest
from playwright.sync_api import expect

from tests.support.app import App, until
from tests.support.chat_server import ChatServer, Reply, schema_of, valid_answer
from tests.support.page import drop, link, open_tab, plan, reaches, viewer
from tests.support.scripted_trip import scripted_trip
from tripdemo import trip
from tripdemo.settings import Settings

pytestmark = pytest.mark.browser

ENHANCED = Settings.model_fields["enhanced_model"].default
HOSTILE = "<img src=x onerror=window.pwned=1> ![a](/leak.png) <a href='/leak'>b</a> ${window.pwned=1} {{7*7}}"


@pytest.fixture(scope="module")
def models():
    with ChatServer() as server:
        yield server


@pytest.fixture(scope="module")
def hosted(models):
    with App(OPENAI_BASE_URL=models.url, OPENAI_API_KEY="sk-host", TRIPDEMO_DAILY_TOKENS=10**6) as started:
        yield started


@pytest.fixture
def held(models):
    """The enhanced reviser never answers."""
    script = scripted_trip([7, 8])
    models.handler = lambda body: Reply(delay=math.inf) if body["model"] == ENHANCED else script(body)


def test_the_main_path_loads_nothing_from_outside(app, page):
    outside, faults = [], []
    page.on(
        "request",
        lambda request: request.url.startswith((app.url, "data:", "blob:")) or outside.append(request),
    )
    page.on("pageerror", faults.append)
    page.goto(app.url)
    plan(page)
    reaches(page, "ok")
    expect(viewer(page)).to_contain_text("Day 5")
    for tab, text in (
        ("Votes", "comfort"),
        ("Revisions", "The route: routeReviewLoop"),
        ("Topology", "vehicleReviser"),
        ("Timeline", "routePlanner"),
    ):
        open_tab(page, tab)
        expect(viewer(page).get_by_role("tabpanel")).to_contain_text(text)
    assert link(page) == page.url
    assert [request.url for request in outside if "tile" not in request.url] == []
    assert faults == []


def test_mistakes_are_named_beside_the_form_which_keeps_what_was_typed(app, page):
    page.goto(app.url)
    plan(page, "Tuscany", Days="45", Preferences="wine")
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"Days:.*30"))
    expect(page.get_by_label("Preferences")).to_have_value("wine")
    reaches(page, "empty")
    plan(page, "Tusscanyyy", Days="4")
    page.get_by_role("alert").get_by_role("button", name="Tuscany").click()
    expect(viewer(page).get_by_role("heading", name="Tuscany, Italy")).to_be_visible()
    expect(page.get_by_label("Destination", exact=True)).to_have_value(re.compile("Tuscany"))


def test_an_example_then_a_follow_up(app, page):
    label, request = next(iter(trip.EXAMPLES.items()))
    page.goto(app.url)
    page.get_by_role("button", name=label).first.click()
    reaches(page, "ok")
    expect(page.get_by_label("Destination", exact=True)).to_have_value(request.destination)
    page.get_by_label("Change the plan").fill("electric please")
    page.get_by_role("button", name="Plan again").click()
    expect(page.get_by_role("status").filter(has_text="What changed")).to_contain_text("Car: ")
    expect(page.get_by_label("Preferences")).to_have_value(re.compile("electric"))


def test_the_first_screen_shows_the_topology_and_plays_a_recording_that_can_be_changed(app, page):
    page.goto(app.url)
    reviser = viewer(page).get_by_role("button", name=re.compile("^vehicleReviser"))
    expect(reviser).to_have_attribute("data-state", "pending")
    page.get_by_role("button", name="Watch the agents at work").click()
    expect(viewer(page)).to_contain_text("A recording of a real run")
    expect(viewer(page).locator(".td-leaf[data-state=running]").first).to_be_visible()
    viewer(page).get_by_role("button", name="End replay").click()
    expect(viewer(page).get_by_role("tab", name="Plan")).to_have_attribute("aria-selected", "true")
    open_tab(page, "Votes")
    expect(viewer(page)).to_contain_text("SmolLM3-3B")
    page.get_by_label("Change the plan").fill("one more day")
    page.get_by_role("button", name="Plan again").click()
    expect(page.get_by_role("status").filter(has_text="What changed")).to_be_visible()
    expect(viewer(page)).to_contain_text("0 model calls")


def test_a_comparison_has_an_address(app, page):
    first, second = (app.plan(days=days).json()["runId"] for days in (3, 4))
    page.goto(f"{app.url}/?run={first}")
    reaches(page, "ok")
    open_tab(page, "Runs")
    page.get_by_label("Links to compare").fill(f"{first} {second}")
    page.get_by_role("button", name="Compare", exact=True).click()
    address = f"{app.url}/?run={second}&versus={first}"
    expect(page.get_by_label("Link to this comparison")).to_have_value(address)
    expect(page).to_have_url(address)
    page.go_back()
    expect(viewer(page)).to_contain_text("Day 3")
    page.go_forward()
    expect(viewer(page)).to_contain_text("trip cost")
    page.reload()
    expect(viewer(page)).to_contain_text("trip cost")
    page.get_by_label("Search your runs").fill(f"{app.url}/?run={second}")
    page.get_by_role("button", name="Open the run in this link").click()
    expect(viewer(page)).to_contain_text("Day 4")
    expect(page).to_have_url(f"{app.url}/?run={second}")


def test_the_live_timeline_follows_the_work_until_the_reader_takes_hold(hosted, held, page):
    page.set_viewport_size({"width": 1440, "height": 700})
    page.goto(hosted.url)
    plan(page)
    open_tab(page, "Timeline")
    at_work = viewer(page).locator(".td-row[data-state=running]", has_text=ENHANCED)
    expect(at_work).to_be_in_viewport()
    viewer(page).locator(".td-timeline .td-scroll").hover()
    page.mouse.wheel(0, -5000)
    expect(at_work).not_to_be_in_viewport()
    page.get_by_role("button", name="Follow the work").click()
    expect(at_work).to_be_in_viewport()
    page.get_by_role("button", name="Stop").filter(visible=True).click()


def test_a_refused_car_can_be_used_anyway(app, page):
    page.goto(app.url)
    page.get_by_role("button", name="Options").click()
    plan(page, Threshold="10")
    reaches(page, "failed")
    page.get_by_role("button", name="Use this car anyway").click()
    reaches(page, "ok")
    expect(viewer(page).get_by_role("link", name="GPX")).to_be_visible()


def test_a_fork_starts_from_the_chosen_round_and_is_compared_with_its_original(app, page):
    page.goto(app.url)
    page.get_by_role("button", name="Options").click()
    plan(page, Threshold="10")
    reaches(page, "failed")
    original = link(page)
    expect(viewer(page).locator(".td-status")).to_contain_text("Failed in vehicleReviewLoop")
    expect(page.get_by_role("button", name="Resume")).to_have_count(0)
    open_tab(page, "Votes")
    page.get_by_role("button", name="Fork from round 2 of vehicleReviewLoop").click()
    page.get_by_label("New threshold").fill("many")
    page.get_by_label("New strategy").select_option(label="Median")
    page.get_by_role("button", name="Run the fork").click()
    expect(viewer(page).get_by_role("alert")).to_contain_text("threshold")
    expect(page.get_by_label("From round", exact=True)).to_have_value("2")
    page.get_by_label("New threshold").fill("2")
    page.get_by_role("button", name="Run the fork").click()
    page.get_by_role("button", name="Compare with the original").click()
    expect(viewer(page).get_by_role("row", name=re.compile("^voting .* median"))).to_be_visible()
    expect(
        viewer(page).get_by_role("row", name=re.compile("score .*not passed.* passed in round 2"))
    ).to_be_visible()
    assert original != link(page) == page.url

    open_tab(page, "Votes")
    page.get_by_role("button", name="Fork from round 1 of routeReviewLoop").click()
    page.get_by_role("button", name="Run the fork").dblclick()
    expect(page.get_by_role("button", name="Run the fork")).to_be_hidden()
    open_tab(page, "Runs")
    titles = ["fork from round 1", "fork from round 2, threshold 2", "Riviera, 5 days"]
    expect(page.get_by_role("list", name="Your runs").get_by_role("listitem")).to_contain_text(titles)
    expect(page.get_by_role("list", name="Your runs").get_by_role("listitem")).to_have_count(3)


def test_on_a_phone_a_new_plan_comes_into_sight(app, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(app.url)
    plan(page)
    reaches(page, "ok")
    expect(viewer(page).get_by_role("tab", name="Plan")).to_be_in_viewport()


def test_a_shared_link_shows_the_run_on_a_phone_and_its_replay_hides_the_end(app, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{app.url}/?run={app.plan().json()['runId']}")
    expect(viewer(page).locator(".td-status")).to_contain_text("Finished")
    expect(viewer(page).locator(".td-status")).to_be_in_viewport()
    tab, slider = viewer(page).get_by_role("tabpanel"), viewer(page).get_by_role("slider")
    slider.fill("0")
    expect(tab).to_contain_text("Italian Riviera")
    expect(tab).not_to_contain_text("Day 5")
    slider.fill(str(int(slider.get_attribute("max")) - 1))
    expect(tab).to_contain_text("Day 5")


def test_a_link_opens_mid_run_a_reload_loses_nothing_and_only_the_owner_stops_it(hosted, held, browser, page):
    page.goto(hosted.url)
    plan(page, Preferences="beaches")
    open_tab(page, "Votes")
    expect(viewer(page)).to_contain_text("More room.")
    page.reload()
    reaches(page, "running")
    expect(page.get_by_label("Preferences")).to_have_value("beaches")

    with browser.new_context() as elsewhere:
        stranger = elsewhere.new_page()
        stranger.goto(link(page))
        reaches(stranger, "running")
        expect(stranger.get_by_role("button", name="Stop")).to_be_disabled()
        page.get_by_role("button", name="Stop").click()
        reaches(page, "cancelled")
        reaches(stranger, "cancelled")
        open_tab(stranger, "Runs")
        expect(stranger.get_by_text("Runs that you start in this browser")).to_be_visible()


def test_a_new_run_takes_the_pane_from_one_that_is_going_on(hosted, held, page):
    page.goto(hosted.url)
    plan(page)
    expect(viewer(page).locator(".td-status")).to_contain_text(ENHANCED)
    page.get_by_label("Rules").check()
    plan(page, "Provence")
    reaches(page, "ok")
    expect(page.get_by_role("button", name="Stop")).to_be_disabled()
    expect(viewer(page).get_by_role("heading", name="Provence, France")).to_be_visible()


def test_history_finds_compares_imports_and_deletes(app, page, tmp_path):
    page.goto(app.url)
    for place in ("Sicily", "Crete"):
        plan(page, place)
        expect(viewer(page).get_by_role("heading", name=place).first).to_be_visible()
        reaches(page, "ok")
    crete = link(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Trace (OTLP JSON)").click()
    download.value.save_as(tmp_path / "mine.json")
    (tmp_path / "notes.json").write_text('{"hello": 1}')

    drop(page, tmp_path / "notes.json")
    expect(page.get_by_role("alert")).to_contain_text("trace")
    runs = page.get_by_role("list", name="Your runs").get_by_role("listitem")
    expect(runs).to_have_count(2)
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(viewer(page)).to_contain_text(re.compile("Sicily.*Crete", re.S))
    drop(page, tmp_path / "mine.json")
    expect(viewer(page)).to_contain_text("Imported from a file")
    open_tab(page, "Votes")
    expect(viewer(page).get_by_role("tabpanel")).to_contain_text("comfort")

    page.get_by_label("Search your runs").fill("SICI")
    expect(runs).to_have_text([re.compile("Sicily")])
    page.get_by_label("Status", exact=True).select_option("failed")
    expect(page.get_by_text("No run matches.")).to_be_visible()
    page.get_by_label("Status", exact=True).select_option("")
    page.get_by_label("Search your runs").fill("")

    page.get_by_role("button", name="Delete mine.json").dblclick()
    expect(runs).to_have_count(3)
    page.get_by_role("button", name="Yes, delete").dblclick()
    expect(runs).to_have_text([re.compile("Crete"), re.compile("Sicily")])
    reaches(page, "empty")
    assert "run=" not in page.url
    page.get_by_role("button", name="Sicily, 5 days", exact=True).click()
    expect(viewer(page).get_by_role("heading", name="Sicily, Italy")).to_be_visible()
    assert crete != link(page) == page.url


def test_a_pasted_key_goes_to_the_hosts_endpoint_and_nowhere_else(hosted, models, page):
    models.handler = scripted_trip([8])
    page.goto(hosted.url)
    plan(page, **{"Your own API key": "sk-visitors-own"})
    reaches(page, "ok")
    assert models.headers[-1]["authorization"] == "Bearer sk-visitors-own"
    kept = [page.evaluate("JSON.stringify([localStorage, sessionStorage])"), hosted.log()]
    kept += [file.read_bytes().decode("latin-1") for file in hosted.home.iterdir()]
    assert not any("sk-visitors" in text or "sk-host" in text for text in kept)


def test_text_from_a_visitor_and_a_model_stays_text(hosted, models, page, tmp_path):
    def hostile(body):
        schema = schema_of(body)
        answer = valid_answer(schema)
        if "days" in answer:
            return {"days": [{"title": HOSTILE, "description": HOSTILE} for _ in answer["days"]]}
        return answer | {key: HOSTILE for key in ("suggestions", "reasoning") if key in answer}

    def look_at_every_tab():
        for tab in viewer(page).get_by_role("tab").all():
            tab.click()
            assert page.locator("img[src=x], [src*=leak], a[href*=leak]").count() == 0
        open_tab(page, "Votes")
        expect(viewer(page)).to_contain_text(HOSTILE)
        assert page.evaluate("window.pwned") is None

    models.handler = hostile
    page.goto(hosted.url)
    plan(page, HOSTILE)
    expect(page.get_by_role("alert")).to_contain_text("<img src=x")
    plan(page, Preferences=HOSTILE)
    reaches(page, "ok")
    look_at_every_tab()
    run = link(page).rpartition("=")[2]
    (tmp_path / "report.html").write_bytes(until(lambda: hosted.http.get(f"/runs/{run}/report").content))
    page.goto((tmp_path / "report.html").as_uri())
    look_at_every_tab()
