"""Real runs of the trip workflow, and a reader for the HTML that is made of them."""

import contextlib
from functools import cache
from html.parser import HTMLParser

from tests.support.sync import run
from tripdemo import trip
from tripdemo.errors import TripdemoError
from tripdemo.models import Engines
from tripdemo.settings import Settings
from tripdemo.world import Leg, RouteDay, Stop

MARKUP = '<a href="https://example.com">"A" & B</a>; <img src=x>, Ærø 東京'
USUAL = {"days": 5, "travelers": 4, "tripType": "family", "budget": "moderate", "startDate": "2031-05-14"}


def record(destination="Italian Riviera", *, engine=None, options=None, **changes):
    """A run's events, however it ends."""
    request = trip.TripRequest(destination=destination, options=options, **USUAL | changes)
    workflow, events = trip.build(request, engine or Engines(Settings()).get("rules")), []
    with contextlib.suppress(TripdemoError):
        run(workflow.run({"request": request}, listeners=[events.append]))
    return events


@cache
def events_of(destination="Italian Riviera", **changes):
    return record(destination, options={"threshold": 0}, **changes)


def plan_of(destination="Italian Riviera", **changes):
    return trip.TripPlan.model_validate(events_of(destination, **changes)[-1].output)


def with_markup(value):
    """A JSON value with MARKUP for every free text in it."""
    if isinstance(value, list):
        return [with_markup(item) for item in value]
    if not isinstance(value, dict):
        return value
    free = {"title", "description", "reasoning", "reading", "routeOverview", "overnightStop", "suggestions"}
    free |= {"said", "text"}
    found = {
        key: MARKUP if key in free and isinstance(item, str) else with_markup(item)
        for key, item in value.items()
    }
    found |= {
        key: [MARKUP]
        for key in ("warnings", "notes", "alternatives", "chatter", "sights", "changed")
        if key in value
    }
    return found | ({"name": MARKUP, "note": MARKUP} if "lat" in value else {})


def day_through(*places, day=1):
    stops = [Stop(name=name, lat=lat, lon=lon, country="FJ", hours=1) for name, lat, lon in places]
    legs = [Leg(start="", end=stop.name, km=10, minutes=10, terrain="flat") for stop in stops[1:]]
    return RouteDay(day=day, stops=stops, legs=legs, overnight=stops[-1].name, km=0, minutes=0)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self._pieces, self.tags = [], []
        self.feed(html)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self._pieces.append(data)

    def count(self, name):
        return sum(tag == name for tag, _ in self.tags)

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]
