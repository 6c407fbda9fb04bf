"""The map in Chromium, in the real viewer. Street tiles come from a mock."""

import io
import re
from itertools import combinations

import pytest
from PIL import Image

from tests.support.plans import MARKUP, events_of, with_markup
from tripdemo import views
from tripdemo.trace import Trace
from tripdemo.trace.events import EVENTS
from tripdemo.workflows.trip.view import plan_panel

pytestmark = pytest.mark.browser

BOXES = "(all) => all.filter((el) => el.textContent.trim()).map((el) => el.getBoundingClientRect())"
NAMES, NUMBERS = ".scatterlayer > :nth-last-child(2) text", ".scatterlayer > :last-child text"
SCALES = """() => {
  const { xaxis, yaxis, width, height } = document.querySelector(".tp-map [data-figure]")._fullLayout;
  return [width / (xaxis.range[1] - xaxis.range[0]), height / (yaxis.range[1] - yaxis.range[0])];
}"""


def show(page, events, *, online=None):
    """The report as it is, or, given `online`, on a mock host and free to load tiles like the live page."""
    trace, asked = Trace(events), []
    html = views.report(trace, plan_panel(trace))
    image = io.BytesIO()
    Image.new("RGB", (256, 256), "#ff0000").save(image, "png")

    def answer(route):
        if route.request.url == "http://trip.test/":
            return route.fulfill(
                body=re.sub("<meta http-equiv.*", "", html, count=1), content_type="text/html"
            )
        asked.append(route.request.url)
        if not online:
            return route.abort()
        return route.fulfill(
            body=image.getvalue(), headers={"Access-Control-Allow-Origin": "*", "Content-Type": "image/png"}
        )

    page.route("**/*", answer)
    if online is None:
        page.set_content(html)
    else:
        page.goto("http://trip.test/")
    page.wait_for_selector('[data-map="all"][aria-pressed="true"]')
    return asked


def apart(a, b):
    return (
        max(a["left"] - b["right"], b["left"] - a["right"], a["top"] - b["bottom"], b["top"] - a["bottom"])
        >= -1
    )


def test_thirty_days_are_framed_and_named_without_collisions_at_any_width(page):
    asked = show(page, events_of("New Zealand", days=30))
    for width in (1440, 700, 340):
        page.set_viewport_size({"width": width, "height": 900})
        page.wait_for_function("""() => {
          const plot = document.querySelector(".tp-map [data-figure]");
          const { width, height } = plot._fullLayout;
          return Math.abs(width - plot.clientWidth) < 2 && Math.abs(height - plot.clientHeight) < 2;
        }""")
        page.click('[data-map="all"]')
        names, numbers = (page.locator(part).evaluate_all(BOXES) for part in (NAMES, NUMBERS))
        frame = page.locator(".tp-canvas").evaluate("(el) => el.getBoundingClientRect()")
        assert len(names) >= 6
        assert all(apart(a, b) for a, b in combinations(names + numbers, 2))
        assert all(frame["left"] <= box["left"] and box["right"] <= frame["right"] for box in names + numbers)
        assert all(frame["top"] <= box["top"] and box["bottom"] <= frame["bottom"] for box in names + numbers)
        across, up = page.evaluate(SCALES)
        assert across == pytest.approx(up, rel=0.005)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert asked == []
    assert page.locator(".tp [data-action]:visible, .tp a[href^=runs]:visible").count() == 0


def test_a_day_can_be_looked_at_closely_and_the_map_dragged(page):
    events = events_of("New Zealand", days=30)
    day = next(day for day in events[-1].output["itinerary"][3:] if len(day["stops"]) > 2)
    show(page, events)
    whole = page.evaluate(SCALES)[0]
    page.click(f'[data-map="{day["day"]}"]')
    assert page.evaluate(SCALES)[0] > 1.5 * whole
    assert set(page.locator(NAMES).all_text_contents()) - {" "} == {s["name"] for s in day["stops"]}

    before, frame = page.locator(NUMBERS).evaluate_all(BOXES)[0], page.locator(".tp-canvas").bounding_box()
    page.mouse.move(frame["x"] + 60, frame["y"] + 60)
    page.mouse.down()
    page.mouse.move(frame["x"] + 90, frame["y"] + 60, steps=3)
    page.mouse.up()
    page.wait_for_function("document.querySelector('.tp-map [data-figure]')._dragging !== true")
    assert page.locator(NUMBERS).evaluate_all(BOXES)[0]["x"] == pytest.approx(before["x"] + 30, abs=2)

    page.click('[data-map="all"]')
    assert page.evaluate(SCALES)[0] == pytest.approx(whole)


def corners(page):
    image = Image.open(io.BytesIO(page.locator(".tp-canvas").screenshot())).convert("RGB")
    return [image.getpixel((x, y)) for x in (20, image.width - 70) for y in (20, image.height - 30)]


def test_online_the_map_lies_on_street_tiles_with_their_credit(page):
    asked = show(page, events_of(), online=True)
    page.wait_for_selector("[data-tiled]")
    for _ in range(50):
        if covered := all(red > green + 100 for red, green, _ in corners(page)):
            break
    assert covered
    assert page.get_by_role("link", name="OpenStreetMap").is_visible()
    tiles = {
        tuple(map(int, re.fullmatch(r"https://tile.openstreetmap.org/(\d+)/(\d+)/(\d+).png", url).groups()))
        for url in asked
    }
    zoom = min(tiles)[0]
    assert (zoom, 537 * 2**zoom // 1024, 370 * 2**zoom // 1024) in tiles  # Genoa is on tile 10/537/370
    assert len(tiles) < 40


def test_offline_it_asks_once_and_keeps_its_own_land_and_sea_in_both_themes(page):
    asked = show(page, events_of(), online=False)
    light = corners(page)
    page.emulate_media(color_scheme="dark")
    page.wait_for_selector("body.dark")
    assert len(set(light)) > 1
    assert min(map(min, light)) > 150 > max(map(max, corners(page)))
    assert len(asked) == 1
    assert not page.get_by_role("link", name="OpenStreetMap").is_visible()


def test_a_name_with_markup_is_drawn_as_text(page):
    show(page, EVENTS.validate_python(with_markup(EVENTS.dump_python(events_of(), mode="json"))))
    assert MARKUP in page.locator(NAMES).all_text_contents()
    assert page.locator(".tp-map svg a").count() == 0
