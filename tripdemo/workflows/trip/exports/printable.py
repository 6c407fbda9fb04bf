"""A plan as one page for paper, with a map that needs no script and no network."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from tripdemo.workflows.trip.exports.chart import (
    Box,
    Chart,
    Pin,
    Point,
    chart_of,
    colour_of,
    km_a_unit,
    path_of,
    spot,
)
from tripdemo.workflows.trip.exports.notices import notices_of
from tripdemo.workflows.trip.exports.phrases import templates
from tripdemo.workflows.trip.exports.units import Units
from tripdemo.workflows.trip.plan import TripPlan

_render = templates("tripdemo.workflows.trip.exports")
_WIDTH, _HEIGHTS, _PADDING = 720, (340, 560), 48
_RADIUS, _LETTER, _LINE = 9, 6.6, 13
_SIDES = ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (1, 1), (-1, -1), (-1, 1))


class _Mark(NamedTuple):
    """A pin on the sheet. Paper cannot be zoomed, so a crowded one is moved to `disc`, on a short stalk."""

    pin: Pin
    at: tuple[float, float]
    disc: tuple[float, float]


class _Sheet:
    def __init__(self, chart: Chart) -> None:
        width, height = chart.frame.size
        self.width, self._centre = _WIDTH, chart.frame.centre
        self.height = round(min(_HEIGHTS[1], max(_HEIGHTS[0], _WIDTH * height / width)))
        self.scale = min((_WIDTH - 2 * _PADDING) / width, (self.height - 2 * _PADDING) / height)
        self.origin = self._place((0, 0))
        km = km_a_unit(self._centre[1]) / self.scale
        self.bar_km = max(
            n * 10**power for power in range(4) for n in (1, 2, 5) if n * 10**power <= max(1, 120 * km)
        )
        self.bar = self.bar_km / km
        self._taken = [Box(0, self.height - 30, 140, self.height)]
        self.marks = [self._mark(pin) for pin in chart.pins]
        self.lines = [(line, self._keep_right(line.points)) for line in chart.strokes]
        self._road = [Box.around(*point, 5, 5) for _, points in self.lines for point in points]
        self.names = [
            name for mark in self.marks for name in self._name(mark.pin.stop.name, mark.disc, _RADIUS + 3)
        ]
        self._taken += self._road
        self.towns = [
            (self._place(at), name)
            for town, at in chart.towns
            if self._free(Box.around(*self._place(at), 6, 6))
            for name in self._name(town, self._place(at), 5)
        ]

    def _place(self, point: Point) -> tuple[float, float]:
        x, y = (point[0] - self._centre[0]) * self.scale, (point[1] - self._centre[1]) * self.scale
        return round(self.width / 2 + x, 1), round(self.height / 2 - y, 1)

    def _keep_right(self, points: list[Point]) -> list[tuple[float, float]]:
        """A line moved to the right of its way, so that the drive back does not hide the drive out."""
        at, moved = [self._place(point) for point in points], []
        for before, (x, y), after in zip([at[0], *at], at, [*at[1:], at[-1]], strict=False):
            angle = math.atan2(after[1] - before[1], after[0] - before[0])
            moved.append((round(x - 1.5 * math.sin(angle), 1), round(y + 1.5 * math.cos(angle), 1)))
        return moved

    def _free(self, box: Box) -> bool:
        inside = box.left >= 0 and box.right <= self.width and box.bottom >= 0 and box.top <= self.height
        return inside and not any(map(box.overlaps, self._taken))

    def _mark(self, pin: Pin) -> _Mark:
        x, y = at = self._place(pin.at)
        tried = (
            (x + across * reach, y + down * reach) for reach in range(0, 60, 5) for across, down in _SIDES
        )
        disc = next((spot for spot in tried if self._free(Box.around(*spot, 2 * _RADIUS, 2 * _RADIUS))), at)
        self._taken.append(Box.around(*disc, 2 * _RADIUS, 2 * _RADIUS))
        return _Mark(pin, at, disc)

    def _name(
        self, text: str, at: tuple[float, float], gap: float
    ) -> Iterator[tuple[str, float, float, str]]:
        """The text with its place and anchor, on the free side that covers least of the route, if any."""
        width, free = len(text) * _LETTER, []
        for across, down in _SIDES:
            reach = gap * (0.8 if across and down else 1)
            x, y = round(at[0] + across * reach, 1), round(at[1] + down * (reach + _LINE / 2), 1)
            if self._free(box := Box.around(x + across * width / 2, y, width, _LINE)):
                free.append((box, (text, x, y, ("end", "middle", "start")[across + 1])))
        if free:
            box, name = min(free, key=lambda option: sum(map(option[0].overlaps, self._road)))
            self._taken.append(box)
            yield name


def to_html(plan: TripPlan) -> str:
    chart = chart_of(plan.itinerary)
    return _render(
        "printable",
        plan=plan,
        units=Units(plan.currency, plan.miles),
        notices=notices_of(plan),
        chart=chart,
        sheet=_Sheet(chart),
        pins={spot(pin.stop): pin for pin in chart.pins},
        spot=spot,
        colour_of=colour_of,
        path_of=path_of,
    )
