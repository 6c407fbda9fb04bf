"""A trip with one base: every night in one town, and a round of the best places left on most days."""

import math

import numpy as np

from tripdemo.world.days.day import Call, Day, merged
from tripdemo.world.roads.network import MINUTES
from tripdemo.world.tours.free_days import with_free_days, with_outings
from tripdemo.world.tours.survey import Survey
from tripdemo.world.tours.tour import DETOUR_MINUTES_A_POINT, Tour

_NO_TRANSFER = 1.25  # what it is worth to be based where the car is picked up


def best_base(found: Survey, ends: list[int], limit: int) -> int:
    """The pleasant town from which the most that is wished for, or worth seeing, is an easy day out."""
    calendar, menu = found.calendar, found.menu
    worth = menu.worth.copy()
    worth[menu.proposed] *= 3
    worth[menu.required] *= 6
    sights = np.argsort(-worth, kind="stable")[:12]
    away = np.array(
        [calendar.network.reach(int(node)).table[:2, : len(worth)].sum(axis=0) for node in sights]
    )
    merit = (worth[sights, None] * np.exp(-away / min(70, limit / 4))).sum(axis=0)
    merit /= 1 + calendar.bed[: len(worth)].clip(0) / 25
    merit[ends[0]] *= _NO_TRANSFER
    for end in ends:
        merit[calendar.network.reach(end).minutes[: len(worth)] > limit] = 0
    return int(merit.argmax()) if merit.max() > 0 else ends[0]


def day_trips(found: Survey, tour: Tour, base: int) -> list[Day]:
    """`tour` has not been grown. Its start and its finish are each within a day's drive of the base."""
    calendar, menu, brief, (start, finish) = tour.calendar, tour.menu, tour.brief, tour.fixed
    business, limit = brief.style == "business", calendar.rules.minutes
    outings = math.ceil(brief.days * 0.6) if business else brief.days - brief.days // 5
    outings = outings if brief.rest_days is None else max(1, brief.days - brief.rest_days)
    leaving = (brief.last_day_minutes is not None or finish != base) and brief.days > 1
    usable, day_length = brief.days - leaving, tour.pace.usual - 1.5 * business
    spare = calendar.rules.hours - calendar.hours([Call(start), Call(base)])
    at_base = max(0, min(float(tour.hours[base]), 6, math.floor(spare)))
    waiting = [n for n in np.flatnonzero(menu.worth > 0).tolist() if n != base]
    waiting = [n for n in waiting if calendar.network.reach(base).minutes[n] <= limit / 2]
    unserved, days = [set(theme) - {base} for theme in menu.themes if base not in theme], list[Day]()
    while len(days) < usable and (len(days) < outings or set(waiting) & set(menu.required)):
        day = [Call(base), Call(base)] if days else [Call(base, at_base), Call(base)]
        if not days and start != base:
            day = [Call(start), Call(base, at_base)]
        # The first outing is made even if nothing is worth much.
        first = bool(days) and all(len(done) == 1 for done in days)
        patience = DETOUR_MINUTES_A_POINT * (8 if first else 2)
        while waiting:
            nodes = np.array(waiting)
            detour, position = tour.detours(day, nodes)
            required = np.isin(nodes, menu.required)
            stretch = required | (first and len(day) == 2)
            worth = menu.worth[nodes] * (
                1 + 3 * np.isin(nodes, list(set[int]().union(*unserved))) + 50 * required
            )
            worth *= 1 + 2 * np.isin(nodes, menu.proposed) + 8 * np.isin(nodes, menu.kept)
            left = np.where(stretch, calendar.rules.hours, day_length) - calendar.hours(day) - detour / 60
            stay = np.minimum(np.minimum(tour.hours[nodes], 6), np.floor(2 * left) / 2)
            possible = (stay >= np.minimum(tour.hours[nodes], 3 - required)) & (detour <= patience * worth)
            possible &= calendar.travel(day)[MINUTES] + detour <= np.where(stretch, limit, min(limit, 240))
            if not possible.any():
                break
            best = int(np.where(possible, worth / (3 + detour / 60), -1).argmax())
            longer = [
                *day[: position[best]],
                Call(waiting.pop(best), float(stay[best])),
                *day[position[best] :],
            ]
            if calendar.within_limits(longer):
                day, unserved = longer, [theme for theme in unserved if nodes[best] not in theme]
        if days and len(day) == 2:
            break
        days.append(merged(day))
    days = with_free_days(found, days, usable)
    if leaving:
        days = [*days, merged([Call(base), Call(finish)])]
    return days if business else with_outings(found, days, brief.rest_days or 0)
