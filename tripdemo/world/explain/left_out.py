"""The places near a route that it leaves out, with the driving that each would add."""

import itertools

import numpy as np

from tripdemo.world.files import Floats
from tripdemo.world.names.near_trip import km_between
from tripdemo.world.roads.network import KM
from tripdemo.world.route import LeftOut
from tripdemo.world.tours.draft import Draft

_MOST, _FARTHEST_MINUTES, _SEEN_KM = 8, 180, 3


def _detours(draft: Draft) -> Floats:
    """A row for each day, of the minutes that each place would add. It is infinite past the day's limit."""
    calendar, count = draft.survey.calendar, len(draft.network.places)

    def away(node: int) -> Floats:
        return draft.network.reach(node).travel[:count]

    rows = []
    for day in draft.days:
        hops = list(itertools.pairwise(day)) or [(day[0], day[0])]
        ways = [away(a.node) + away(b.node) - calendar.travel([a, b])[:KM].sum() for a, b in hops]
        added = np.min(ways, axis=0).clip(0)
        rows.append(np.where(calendar.travel(day)[0] + added <= calendar.rules.minutes, added, np.inf))
    return np.array(rows)


def _ranked(draft: Draft, minutes: Floats) -> list[int]:
    places, worth = draft.network.places, draft.survey.menu.worth
    called = [draft.network.place(call.node) for day in draft.days for call in day]
    fresh = (km_between(places, called) > _SEEN_KM) & [place.rank < 4 for place in places]
    nodes = np.flatnonzero(fresh & (worth > 0) & (minutes <= np.minimum(60 + 20 * worth, _FARTHEST_MINUTES)))
    return list(nodes[np.argsort(-worth[nodes] / (60 + minutes[nodes]), kind="stable")][:_MOST].tolist())


def left_out_nodes(draft: Draft, day: int) -> list[int]:
    """Those that one day, counted from 0, could take in. The best for its driving comes first."""
    return _ranked(draft, _detours(draft)[day])


def left_out(draft: Draft) -> tuple[LeftOut, ...]:
    detours, calendar = _detours(draft), draft.survey.calendar
    spare = np.array([calendar.rules.hours - calendar.hours(day) for day in draft.days])[:, None]
    # A day with room for the visit is worth some more driving.
    crowding = (np.minimum(draft.survey.menu.hours, 4) + detours / 60 - spare).clip(0)
    days = (detours + 30 * crowding).argmin(axis=0)
    minutes = detours[days, np.arange(len(days))]
    return tuple(
        LeftOut(name=p.name, lat=p.lat, lon=p.lon, day=days[node] + 1, minutes=minutes[node], note=p.note)
        for node in _ranked(draft, minutes)
        for p in [draft.network.places[node]]
    )
