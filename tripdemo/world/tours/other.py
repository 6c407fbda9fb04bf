"""A second route for the same days and wishes, which sees other places than the first."""

from collections.abc import Callable

import numpy as np

from tripdemo.world.days.day import Call
from tripdemo.world.route import OtherRoute, Stop
from tripdemo.world.stops.asked import Wished
from tripdemo.world.tours.draft import Draft
from tripdemo.world.tours.free_days import left_to_do
from tripdemo.world.tours.survey import Survey

_FEWEST_DAYS, _FEWEST_NEW_STOPS = 3, 3
_NEW_SHARE = 0.6  # of the hours at places that nobody asked for
_LEAST_WORTH = 0.25  # of the first route's, which has the most famous places


def other_route(first: Draft, wished: Wished, plan: Callable[[Survey], Draft]) -> OtherRoute | None:
    """None unless it is really different, is worth the days, and keeps the wishes as well as the first."""
    found, brief = first.survey, wished.brief
    if brief.days < _FEWEST_DAYS or wished.drives or brief.timings:
        return None
    menu, seen = found.menu, {call.node for call in first.visits}
    owed = {*menu.required, *menu.proposed, first.days[0][0].node, first.days[-1][-1].node} & seen
    worth = menu.worth.copy()
    worth[list(seen - owed)] = 0
    if (worth > 2).sum() - len(owed) < max(_FEWEST_NEW_STOPS, brief.days / 2):
        return None
    themes = [[node for node in theme if worth[node]] or theme for theme in menu.themes]
    famous = [node for node in menu.famous if worth[node]]
    second = plan(found._replace(menu=menu._replace(worth=worth, famous=famous, themes=themes)))

    free = [call for call in second.visits if call.node not in owed]
    new = sorted({call.node for call in free} - seen, key=lambda node: (-menu.worth[node], node))
    different = sum(call.hours for call in free if call.node in new) >= _NEW_SHARE * sum(
        c.hours for c in free
    )
    worthwhile = np.sum(menu.worth[new]) >= _LEAST_WORTH * np.sum(menu.worth[list(seen - owed)])
    if (
        len(new) < _FEWEST_NEW_STOPS
        or not (different and worthwhile)
        or _faults(second, owed) > _faults(first, owed)
    ):
        return None
    legs = [leg for day in second.days for leg in second.legs_of(day)]
    return OtherRoute(
        km=sum(leg.km for leg in legs),
        minutes=sum(leg.minutes for leg in legs),
        sights=tuple(first.network.place(node).name for node in new),
        days=tuple(tuple(_stop(second, call) for call in day) for day in second.days),
    )


def _faults(draft: Draft, owed: set[int]) -> int:
    """Wished places, interests and stays that it misses, and days with nothing to do."""
    found, seen = draft.survey, {call.node for call in draft.visits}
    beds = [day[-1].node for day in draft.days[:-1]]
    missed = len(owed - seen) + sum(seen.isdisjoint(theme) for theme in found.menu.themes)
    missed += sum(beds.count(node) < least for node, (least, _) in found.calendar.rules.stays.items())
    idle = (day for day in draft.days if day == [Call(day[0].node)])
    return missed + sum(left_to_do(found, draft.days, day[0].node) < -4 for day in idle)


def _stop(draft: Draft, call: Call) -> Stop:
    place = draft.network.place(call.node)
    where = {"name": place.name, "lat": place.lat, "lon": place.lon, "country": place.country}
    return Stop.model_validate(where | {"visit": call.hours > 0, "hours": call.hours})
