"""Google Maps links, by the scheme at developers.google.com/maps/documentation/urls/get-started."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from tripdemo.world import Stop

# A phone's browser takes three waypoints and drops the rest unannounced. Other clients take nine.
_MOST_WAYPOINTS = 3


class Link(NamedTuple):
    label: str
    url: str


def maps_links(stops: Sequence[Stop]) -> list[Link]:
    """One day's drive, in parts that join up if it is too long for one link. A lone stop gets a pin."""
    # Coordinates, as a bare name can match a town on another continent.
    points = [f"{stop.lat:.5f},{stop.lon:.5f}" for stop in stops]
    if len(points) == 1:
        return [Link("Google Maps", _url("search", query=points[0]))]
    step = _MOST_WAYPOINTS + 1
    parts = [points[first : first + step + 1] for first in range(0, len(points) - 1, step)]
    return [
        Link(
            f"Google Maps, part {number}" if len(parts) > 1 else "Google Maps",
            _url("dir", origin=start, destination=end, waypoints="|".join(between), travelmode="driving"),
        )
        for number, (start, *between, end) in enumerate(parts, 1)
    ]


def _url(action: str, **values: str) -> str:
    query = urlencode({"api": 1} | {name: value for name, value in values.items() if value})
    return f"https://www.google.com/maps/{action}/?{query}"
