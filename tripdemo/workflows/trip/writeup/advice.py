"""What a driver should know before setting out, for each country on the route."""

from collections.abc import Iterator
from typing import Any

from tripdemo.workflows.trip.plan import Advice
from tripdemo.world import Route
from tripdemo.world.atlas.gazetteer import countries
from tripdemo.world.files import once, read_toml

READ_THE_ADVICE = "Do not go there without reading your government's travel advice."
OFFICIAL_ADVICE = {
    "UK": "https://www.gov.uk/foreign-travel-advice",
    "US": "https://travel.state.gov",
    "Canada": "https://travel.gc.ca",
    "Australia": "https://www.smartraveller.gov.au",
}
# A plan does not know where home is, so every plan says this.
GOING_ABROAD = "If this trip is abroad for you, read your government's official travel advice"


def countries_on(route: Route) -> list[str]:
    """In the order in which they are reached, with those that are only driven through."""
    found = [route.days[0].stops[0].country]
    for day in route.days:
        for leg, end in zip(day.legs, day.stops[1:], strict=True):
            found += [*(country for country, km, _ in leg.countries if km), end.country]
    return list(dict.fromkeys(found))


def before_you_go(route: Route, *, winter: bool) -> tuple[Advice, ...]:
    known = countries()
    return tuple(
        Advice(country=code, name=known[code].name, points=tuple(_points(code, winter=winter)))
        for code in countries_on(route)
        if code in known
    )


def signs_in_miles(country: str) -> bool:
    return country in _table()["miles"].split()


def _points(country: str, *, winter: bool) -> Iterator[str]:
    side = "left" if country in _table()["left"].split() else "right"
    yield f"Drive on the {side}." + (" Signs are in miles." if signs_in_miles(country) else "")
    for point in _table()["point"]:
        if country in point["countries"].split() and (winter or not point.get("winter")):
            yield point["text"]
    yield from _table()["own"].get(country, ())


@once
def _table() -> dict[str, Any]:
    return read_toml("countries.toml")
