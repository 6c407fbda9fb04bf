from datetime import date, timedelta
from itertools import combinations
from urllib.parse import parse_qs, urlsplit

import gpxpy
import icalendar
import pytest

from tests.support.plans import MARKUP, Page, day_through, plan_of, with_markup
from tripdemo.trip import TripPlan
from tripdemo.workflows.trip.exports import to_gpx, to_html, to_ics
from tripdemo.workflows.trip.exports.links import maps_links
from tripdemo.workflows.trip.exports.notices import notices_of
from tripdemo.workflows.trip.exports.phrases import dates, day_facts


@pytest.fixture(params=[("Italian Riviera", 5), ("Malta", 1), ("New Zealand", 30)], ids=str)
def plan(request):
    return plan_of(request.param[0], days=request.param[1])


def test_the_calendar_has_an_all_day_event_for_each_day(plan):
    text = to_ics(plan, "abc")
    events = icalendar.Calendar.from_ical(text).events
    first = date(2031, 5, 14)
    assert [(e.start, e.end) for e in events] == [
        (first + timedelta(n), first + timedelta(n + 1)) for n in range(len(plan.itinerary))
    ]
    for event, day in zip(events, plan.itinerary, strict=True):
        assert event["summary"] == f"Day {day.day}: {day.title}"
        assert event["location"] == day.overnight_stop
        assert day.description in event["description"]
    assert len({event["uid"] for event in events}) == len(events)
    assert max(len(line.encode()) for line in text.split("\r\n")) <= 75


def test_the_gpx_has_each_place_once_and_each_drive_in_order(plan):
    gpx = gpxpy.parse(to_gpx(plan))
    places = dict.fromkeys((s.name, s.lat, s.lon) for day in plan.itinerary for s in day.stops)
    assert [(p.name, p.latitude, p.longitude) for p in gpx.waypoints] == list(places)
    assert [[(p.latitude, p.longitude) for p in route.points] for route in gpx.routes] == [
        [(stop.lat, stop.lon) for stop in day.stops] for day in plan.itinerary if day.legs
    ]


def test_the_printable_page_has_the_whole_plan_and_loads_nothing(plan):
    page = Page(to_html(plan))
    expected = [plan.vehicle.model, f"€{plan.costs.total:,}", *plan.notes, "model-written"]
    expected += [*notices_of(plan).warnings, *plan.before_you_go[0].points]
    expected += [text for day in plan.itinerary for text in (day.title, day.description)]
    expected += [text for line in plan.cost_lines for text in (line.arithmetic, line.source, line.as_of)]
    assert [text for text in expected if text not in page.text] == []
    assert page.values("src") == []
    assert page.count("svg") == 1


def test_markup_stays_text_in_every_form():
    plan = TripPlan.model_validate(with_markup(plan_of().model_dump(mode="json")))
    page = Page(to_html(plan))
    assert MARKUP in page.text
    assert page.count("img") == 0
    assert "https://example.com" not in page.values("href")
    assert icalendar.Calendar.from_ical(to_ics(plan, "abc")).events[0]["location"] == MARKUP
    assert gpxpy.parse(to_gpx(plan)).waypoints[0].name == MARKUP


def test_line_breaks_and_control_characters_do_not_break_a_file():
    plan = plan_of()
    day = plan.itinerary[1].model_copy(update={"title": "One\r\nEND:VEVENT\x00", "description": "a\x0cb\nc"})
    plan = plan.model_copy(update={"itinerary": (day,)})
    [event] = icalendar.Calendar.from_ical(to_ics(plan, "abc")).events
    assert event["summary"].split() == ["Day", "2:", "One", "END:VEVENT"]
    assert gpxpy.parse(to_gpx(plan)).routes[0].description == "a b\nc"


@pytest.mark.parametrize("count", range(2, 15))
def test_maps_links_join_up_and_keep_to_a_phones_three_waypoints(count):
    stops = day_through(*((f"Stop {n}", n, -n) for n in range(count))).stops
    driven = ["0.00000,0.00000"]
    for link in maps_links(stops):
        assert link.url.startswith("https://www.google.com/maps/dir/?api=1&")
        query = {name: value for name, [value] in parse_qs(urlsplit(link.url).query).items()}
        between = query["waypoints"].split("|") if "waypoints" in query else []
        assert len(between) <= 3
        assert query["origin"] == driven[-1]
        driven += [*between, query["destination"]]
    assert driven == [f"{n}.00000,{-n}.00000" for n in range(count)]
    assert len(maps_links(stops)) == (count + 2) // 4


def test_a_day_in_one_place_links_to_that_place():
    [link] = maps_links(day_through(("Nadi", -17.803, 177.416)).stops)
    assert link.url == "https://www.google.com/maps/search/?api=1&query=-17.80300%2C177.41600"


@pytest.mark.parametrize(
    ("first", "days", "text"),
    [
        (date(2031, 5, 4), 1, "4 May 2031"),
        (date(2031, 5, 4), 5, "4–8 May 2031"),
        (date(2031, 5, 30), 5, "30 May – 3 Jun 2031"),
        (date(2031, 12, 30), 5, "30 Dec 2031 – 3 Jan 2032"),
    ],
)
def test_dates(first, days, text):
    assert dates(first, days) == text


def test_a_days_charging_and_ferry_are_stated_beside_its_drive():
    day = next(day for day in plan_of().itinerary if day.legs)
    legs = (day.legs[0].model_copy(update={"ferry": True, "ferry_minutes": 90}),)
    day = day.model_copy(update={"legs": legs, "charge_minutes": 25, "drive_km": 310, "drive_minutes": 240})
    assert list(day_facts(day).values()) == ["310 km · 4 h", "25 min charging", "1 h 30 min for the ferry"]


@pytest.mark.browser
def test_nothing_collides_on_the_printed_map(page):
    page.set_content(to_html(plan_of("New Zealand", days=30)))
    boxes = page.locator(".name, .number").evaluate_all(
        "(all) => all.map((text) => text.getBoundingClientRect())"
    )
    assert len(boxes) > 30
    for a, b in combinations(boxes, 2):
        assert (
            a["right"] <= b["left"]
            or b["right"] <= a["left"]
            or a["bottom"] <= b["top"] + 1
            or b["bottom"] <= a["top"] + 1
        )
    assert page.pdf().startswith(b"%PDF")
