import re

import networkx
import pytest
from playwright.sync_api import expect

from tests.support.app import until as eventually
from tests.support.viewer import bakery, events_of, staged, tree_of, up_to
from tripdemo import views
from tripdemo.flow import Agent, Fork, Map, Workflow
from tripdemo.trace import Trace
from tripdemo.trace.events import RunEnded

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

MARKUP = '<a href="/x">a</a><img src="/x"></script><script>window.ran=1</script>${window.ran=1}{{x}}'


@pytest.fixture(scope="module")
def events():
    return events_of(bakery(pace=0.01))


@pytest.fixture(scope="module")
def live(browser):
    """One page for all the tests, as Gradio and Plotly are slow to load."""
    with staged() as stage, browser.new_context(viewport={"width": 1000, "height": 1000}) as context:
        page = context.new_page()
        stage.errors = []
        page.on("pageerror", lambda error: stage.errors.append(error))
        stage.viewer = stage.open(page)
        yield stage


@pytest.fixture
def show(live):
    def show(view, tab=None):
        live.show(view)
        expect(live.viewer.locator(".td-status")).to_have_text(view["status"])
        if tab:
            live.viewer.get_by_role("tab", name=tab).click()
        return live.viewer

    show(views.view(Trace()))
    yield show
    assert live.errors == []


def until(locator, condition):
    locator.page.wait_for_function(f"el => {condition}", arg=locator.element_handle())


def test_before_a_run(show):
    viewer = show(views.view(Trace()))
    expect(viewer).to_contain_text("Start a run to watch its agents at work.")
    show(views.view(Trace(), status="Downloading", progress=0.4, label="A recording"))
    expect(viewer.get_by_role("progressbar")).to_have_js_property("value", 0.4)
    expect(viewer.locator(".td-label")).to_have_text("A recording")
    expect(viewer.page.locator("#second").get_by_role("button", name="improver, waiting")).to_be_visible()


def test_tabs_work_by_keyboard_and_outlast_an_update(show, events):
    viewer = show(views.view(Trace(up_to(events, "vote_cast", 1))), "Votes")
    expect(viewer.locator(".td-vote .td-link")).to_have_text(["taste", "price", "looks"])
    expect(viewer.locator(".td-score")).to_have_count(1)
    viewer.page.keyboard.press("ArrowRight")
    show(views.view(Trace(events)))
    expect(viewer.get_by_role("tab", name="Revisions", selected=True)).to_be_focused()
    expect(viewer.locator(".td-revision ins")).to_have_text(["gateau 1", "1", "gateau 2", "2"])
    viewer.page.keyboard.press("ArrowLeft")
    expect(viewer.locator(".td-round .td-total b")).to_have_text(["5", "7.46", "8"])
    expect(viewer.locator(".td-votes .legend")).to_contain_text(
        re.compile("passes at 7.5.*escalation line 6")
    )
    viewer.page.keyboard.press("End")
    expect(viewer.get_by_role("tabpanel")).to_contain_text("held back most by looks")


def test_streamed_text_shows_while_a_model_writes(show, events):
    viewer = show(views.view(Trace(up_to(events, "text_streamed", 2))))
    expect(viewer.locator(".td-stream")).to_have_text("card (scribe) is writingMany happy")
    show(views.view(Trace(events)))
    expect(viewer.locator(".td-stream")).to_be_hidden()


def test_a_panel_draws_its_figure_keeps_its_state_and_reports_actions(show, live, events):
    def panel(words):
        html = f'<details><summary>More</summary>{words}</details><div data-figure="f"></div>'
        figure = {"data": [{"y": [1, 2]}], "layout": {"height": 200}}
        return views.Panel(
            "Cake", html + '<button data-action="eat" data-value="2">Eat</button>', {"f": figure}
        )

    viewer = show(views.view(Trace(events), panel=panel("first")), "Cake")
    expect(viewer.locator(".td-panel .point")).to_have_count(2)
    viewer.get_by_text("More", exact=True).click()
    show(views.view(Trace(events), panel=panel("second")))
    expect(viewer.locator(".td-panel details[open]")).to_contain_text("second")
    viewer.get_by_role("button", name="Eat").click()
    assert eventually(lambda: viewer.page.wait_for_timeout(20) or live.actions) == [
        ("eat", "2", events[0].run_id)
    ]


def test_the_topology_holds_still_while_nodes_change(show, events):
    viewer = show(views.view(Trace(up_to(events, "span_started", 3))), "Topology")
    place = viewer.get_by_role("button", name="packer, waiting").get_attribute("style")
    expect(viewer.get_by_role("button", name="baker, running")).to_be_visible()
    show(views.view(Trace(events)))
    assert viewer.get_by_role("button", name="packer, done").get_attribute("style") == place
    expect(viewer.locator(".td-graph")).to_contain_text("until score ≥ 7.5")
    graph = viewer.locator(".td-graph")
    arrows = graph.evaluate("el => el.layout.shapes.length")
    viewer.get_by_label("Data flow").check()
    until(graph, f"el.layout.shapes.length > {arrows}")
    expect(viewer.locator(".td-flows")).to_contain_text("tasting → improver")


@pytest.mark.parametrize("width", [390, 1000])
def test_labels_fit_and_never_overlap(show, live, events, width):
    live.viewer.page.set_viewport_size({"width": width, "height": 1000})
    viewer = show(views.view(Trace(events)), "Topology")
    until(viewer.locator(".td-graph"), f"el.layout && (el.layout.width < 400) === {str(width < 400).lower()}")
    boxes = viewer.locator(".td-graph text").evaluate_all("all => all.map(el => el.getBoundingClientRect())")
    assert len(boxes) > 20
    for place, a in enumerate(boxes):
        assert a["left"] >= 0 and a["right"] <= width
        for b in boxes[:place]:
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            assert across <= 0 or min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) <= 1


def test_running_bars_grow_and_zoom_is_kept(show, events):
    viewer = show(views.view(Trace(up_to(events, "span_started", 3)), now_ms=3000), "Timeline")
    plot = viewer.locator(".td-waterfall")
    until(plot, "el.data?.[0].x[0] > 3.3")
    box = plot.bounding_box()
    mouse = viewer.page.mouse
    mouse.move(box["x"] + 100, box["y"] + 60)
    mouse.down()
    mouse.move(box["x"] + 250, box["y"] + 60, steps=3)
    mouse.up()
    until(plot, "el.layout.xaxis.range[0] > 0")
    zoom = plot.evaluate("el => el.layout.xaxis.range")
    show(views.view(Trace(events)))
    until(plot, "el.data[0].x.length > 30")
    assert plot.evaluate("el => el.layout.xaxis.range") == zoom
    viewer.get_by_role("button", name="Reset zoom").click()
    until(plot, "el.layout.xaxis.range[0] < 0")


def test_inspect_by_keyboard_by_node_and_by_bar(show, events):
    viewer = show(views.view(Trace(events)), "Timeline")
    inspector, keys = viewer.get_by_role("region", name="Inspector"), viewer.page.keyboard
    viewer.get_by_role("treeitem").first.focus()
    keys.press("ArrowDown")
    keys.press("Enter")
    for words in (
        "critical path",
        "Bake a birthday cake.",
        "A sponge.",
        "Attempts2",
        "Tokens in200",
        "$0.0004",
    ):
        expect(inspector).to_contain_text(words)
    expect(inspector).to_contain_text("tall_enough asked again: One layer is too few.")
    keys.press("Escape")
    expect(viewer.get_by_role("treeitem", name="baker, done, on the critical path")).to_be_focused()

    viewer.locator(".td-waterfall .point").nth(2).click(force=True)
    expect(inspector.locator("h4")).to_have_text("small")

    viewer.get_by_role("tab", name="Topology").click()
    viewer.get_by_role("button", name="packer, done").click()
    expect(inspector).to_contain_text("Tool call weigh")
    before, after = inspector.locator(".td-scope section").all()
    expect(before.locator("small")).to_have_text(["order", "cake", "evaluation", "outcome", "card"])
    expect(before).to_contain_text("gateau 2")
    expect(after.locator("small").last).to_have_text("parcel new")


def test_a_failure_and_an_interruption_are_shown_where_they_happened(show, events):
    viewer = show(views.view(Trace(events_of(bakery([(5, 5, 5)])))), "Topology")
    expect(viewer.get_by_role("button", name="packer, not run")).to_be_visible()
    viewer.get_by_role("button", name="review, failed").click()
    expect(viewer.locator(".td-error")).to_contain_text("quality_not_met: No cake reached")
    show(views.view(Trace([*up_to(events, "span_started", 3), RunEnded(status="interrupted")])))
    expect(viewer.get_by_role("button", name="baker, interrupted")).to_be_visible()


def test_the_topology_is_downloaded_as_graphml_and_as_mermaid(show, events):
    viewer, files = show(views.view(Trace(events)), "Topology"), {}
    for format in ("GraphML", "Mermaid"):
        with viewer.page.expect_download() as download:
            viewer.get_by_role("button", name=format).click()
        files[format] = download.value.path()
    assert set(networkx.read_graphml(files["GraphML"]).edges) == set(bakery().graph().edges)
    assert re.fullmatch(r"flowchart TD\n.*baker.*", files["Mermaid"].read_text(encoding="utf-8"), re.DOTALL)


def test_a_figure_follows_the_width_of_the_page(show, events):
    viewer = show(views.view(Trace(events)), "Votes")
    for width in (390, 1000):
        viewer.page.set_viewport_size({"width": width, "height": 1000})
        fits = f"el._fullLayout?.width === el.clientWidth && el.clientWidth > {width / 2}"
        until(viewer.locator(".td-votes [data-figure]"), f"{fits} && el.clientWidth < {width}")


def test_replay_moves_every_tab(show, events):
    viewer = show(views.view(Trace(events)), "Topology")
    viewer.get_by_role("button", name="Replay step by step").click()
    expect(viewer.locator(".td-status")).to_contain_text(re.compile(r"Replay, step [2-9]"))
    viewer.get_by_role("button", name="Pause").click()
    slider = viewer.get_by_role("slider")
    slider.fill("1")
    expect(viewer.get_by_role("button", name="baker, running")).to_be_visible()
    viewer.get_by_role("button", name="baker, running").click()
    inspector = viewer.get_by_role("region", name="Inspector")
    expect(inspector).to_contain_text("a birthday cake")
    expect(inspector).not_to_contain_text("sponge")
    viewer.get_by_role("button", name="packer, waiting").click()
    expect(inspector).to_contain_text("not started yet")
    expect(inspector).not_to_contain_text("grams")
    viewer.get_by_role("tab", name="Timeline").click()
    until(viewer.locator(".td-waterfall"), "el.data?.[0].x.length === 2")
    viewer.get_by_role("tab", name="Votes").click()
    expect(viewer.locator(".td-score:visible")).to_have_count(0)
    slider.fill("15")
    expect(viewer.locator(".td-score:visible")).to_have_text(["4", "6", "5"])
    viewer.get_by_role("button", name="End replay").click()
    expect(viewer.locator(".td-score:visible")).to_have_count(9)


def test_a_fork_is_marked_and_can_be_compared(show, events):
    fork = Trace(events_of(bakery(threshold=7), fork=Fork(events, 2)))
    viewer = show(views.view(fork), "Timeline")
    expect(viewer.get_by_role("treeitem", name="reused")).to_have_count(6 + 7)  # steps, and their calls
    show(views.compare(Trace(events), fork))
    expect(viewer.get_by_role("row", name="threshold 7.5 7")).to_be_visible()
    expect(viewer.get_by_role("row", name="model calls 14 3")).to_be_visible()
    expect(viewer.get_by_role("row", name=re.compile("Round 2 7.46 Not passed.*7.46 Passed"))).to_be_visible()


def test_ten_thousand_spans_start_collapsed(show):
    viewer = show(views.view(tree_of(10_000)), "Timeline")
    rows = viewer.locator(".td-row")
    assert 10 < rows.count() <= 200
    viewer.locator(".td-row[aria-expanded=false]").first.focus()
    before = rows.all_text_contents()
    viewer.page.keyboard.press("ArrowRight")
    assert rows.all_text_contents() != before


def test_a_parent_that_arrives_late_adopts_its_children(show):
    whole = tree_of(3)
    rest = [event for id in (2, 3) for event in (whole.spans[id].started, whole.spans[id].ended)]
    viewer = show(views.view(Trace([whole.started, *rest])), "Timeline")
    expect(viewer.get_by_role("treeitem", level=1)).to_have_count(2)
    show(views.view(whole))
    expect(viewer.get_by_role("treeitem", level=2)).to_have_count(2)


def test_a_large_map_is_counted_and_can_be_searched(show):
    async def size(word):
        return len(word)

    each = Map("each", Agent("sizer", size), over="words", item="word")
    events = events_of(Workflow(each, inputs=["words"]), {"words": ["w" * (n % 9) for n in range(1200)]})
    viewer = show(views.view(Trace(events)), "Topology")
    expect(viewer.get_by_role("button", name="sizer, done, 1,200 times")).to_be_visible()
    viewer.get_by_role("tab", name="Timeline").click()
    viewer.get_by_label("Find spans").fill("item 1,004")
    viewer.get_by_role("treeitem", name="sizer, item 1,004, done").click()
    expect(viewer.get_by_role("region", name="Inspector").locator("pre").first).to_have_text("wwww")


def assert_only_text(viewer):
    for tab in ("Votes", "Revisions", "Explain", "Timeline", "Topology"):
        viewer.get_by_role("tab", name=tab).click()
        expect(viewer.get_by_role("tabpanel")).to_contain_text('<a href="/x">')
    viewer.get_by_role("button", name="improver, done").click()
    expect(viewer.get_by_role("region", name="Inspector")).to_contain_text("<script>window.ran=1")
    expect(viewer.locator("a, img, script")).to_have_count(0)
    assert viewer.page.evaluate("window.ran") is None


def test_markup_stays_text_on_the_page(show):
    assert_only_text(show(views.view(Trace(events_of(bakery(said=MARKUP))), label=MARKUP)))


def test_the_report_works_offline_and_keeps_markup_as_text(page, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(views.report(Trace(events_of(bakery(said=MARKUP)))), encoding="utf-8")
    seen = []
    page.on("request", lambda request: seen.append(request.url))
    page.on("pageerror", lambda error: seen.append(error))
    page.emulate_media(color_scheme="dark")
    page.goto(file.as_uri())
    viewer = page.locator(".td-viewer")
    assert_only_text(viewer)
    expect(viewer.locator(".td-graph")).to_contain_text("improver")
    expect(viewer).to_have_css("background-color", "rgb(17, 24, 33)")
    assert seen == [file.as_uri()]
