"""Spends the days and the evenings that a tour leaves over."""

import math
from collections import Counter

import numpy as np

from tripdemo.world.days.calendar import Calendar
from tripdemo.world.days.day import Call, Day
from tripdemo.world.files import Floats
from tripdemo.world.roads.network import MINUTES
from tripdemo.world.tours.survey import Survey

_FREE_DAY_HOURS, _ENOUGH_HOURS = 4.5, 1.5
_LONGEST_OUTING_MINUTES = 270


def left_to_do(found: Survey, days: list[Day], bed: int) -> float:
    """The hours of things to do at a bed that these days leave over. Each free day there takes some."""
    spent = sum(call.hours for day in days for call in day if call.node == bed)
    free = sum(day == [Call(bed)] for day in days)
    return (float(found.to_do[bed]) if bed < len(found.to_do) else 0) - spent - _FREE_DAY_HOURS * free


def with_free_days(found: Survey, days: list[Day], total: int) -> list[Day]:
    """Make up the total with days in one place: where most is left to do, and the party's interests are."""
    calendar, days = found.calendar, list(days)
    # A free day comes after the last drive only on a trip that has few drives to put it between.
    at_the_end = total >= 2 * sum(len(day) > 1 for day in days) + 2 and calendar.rules.nights_each == 1
    while len(days) < total:
        beds = [day[-1].node for day in days]
        left, slept = {bed: left_to_do(found, days, bed) for bed in set(beds)}, Counter(beds)
        still = [-1, len(days), *(at for at, day in enumerate(days) if len(day) == 1)]
        worths = []
        for night, bed in enumerate(beds[: max(1, len(days) - (not at_the_end))]):
            gap = min(4, *(abs(night + 0.5 - other) for other in still))
            gap -= sum(len(day) == 1 for day in days[max(0, night - 2) : night + 4]) / 4
            liked = (1 + calendar.rules.liked.get(bed, 0) / 8) / (1 + max(0.0, calendar.bed[bed] - 5) / 6)
            to_come = any(call.node == bed and call.hours for day in days[night + 2 :] for call in day)
            to_do = min(left[bed], 8) if left[bed] >= _ENOUGH_HOURS else 0.3 / slept[bed]
            worths.append((not calendar.is_capped(bed)) * liked * to_do * (2 + gap) / (1 + 3 * to_come))
        night = worths.index(max(worths))
        days.insert(night + 1, [Call(beds[night])])
    return _seen_first(days)


def with_outings(found: Survey, days: list[Day], rest_days: int) -> list[Day]:
    """A free day with nothing left to do becomes a day out, but for as many as are to be kept for rest."""
    calendar, menu, days = found.calendar, found.menu, list(days)
    for at in reversed(range(len(days) - (calendar.rules.last_day_minutes is not None))):
        bed = days[at][0].node
        idle = days[at] == [Call(bed)] and left_to_do(found, days, bed) + _FREE_DAY_HOURS < _ENOUGH_HOURS
        if not idle or sum(len(day) == 1 for day in days) <= rest_days:
            continue
        there = calendar.network.reach(bed).table[:, : len(menu.worth)]
        merit = menu.worth * (1 + 9 * (found.to_do > 0)) / (40 + there[MINUTES])
        # A town of which the guide knows nothing is not worth a long drive.
        farthest = np.where(found.to_do > 0, _LONGEST_OUTING_MINUTES, _LONGEST_OUTING_MINUTES / 2)
        merit[(2 * there[:2].sum(axis=0) > farthest) | (there[MINUTES] == 0)] = 0
        merit[[call.node for day in days for call in day if call.node < len(merit)]] = 0
        for node in [node for node in merit.argsort(kind="stable")[::-1][:3].tolist() if merit[node]]:
            spare = math.floor(calendar.rules.hours - 1 - 2 * there[:2, node].sum() / 60)
            outing = [Call(bed), Call(node, min(float(menu.hours[node]), spare, 6)), Call(bed)]
            if spare > 0 and calendar.within_limits(outing):
                days[at] = outing
                break
    return days


def _seen_first(days: list[Day]) -> list[Day]:
    """A town is seen first and rested in afterwards, so the visit on leaving it moves to a free day there."""
    days = [list(day) for day in days]
    for at, day in enumerate(days):
        if len(day) > 1 or day[0].hours:
            continue
        bed = day[0].node
        visits = [
            (n, i)
            for n, each in enumerate(days)
            for i, call in enumerate(each)
            if call.node == bed and call.hours
        ]
        later = [(n, i) for n, i in visits if n > at]
        if later:
            n, i = later[0]
            next_up = i == 0 and all(each == day for each in days[at:n])
            # Where the town has been seen in part, the free day stays free unless it only changes places.
            if next_up and (later == visits or len(days[n]) == 1):
                days[at], days[n][i] = [days[n][i]], day[0]
    return days


def with_evenings(calendar: Calendar, days: list[Day], hours: Floats, day_length: float) -> list[Day]:
    """A town that is only slept in gets a look, if it has `hours` of things to see and there is time."""
    seen, days = {call.node for day in days for call in day if call.hours}, [list(day) for day in days]
    for at, day in enumerate(days[:-1]):
        bed = day[-1].node
        resumes = (
            len(day) > 1 and day[-2].hours and any(c.hours and c.node == day[-2].node for c in days[at + 1])
        )
        if bed < len(hours) and bed not in seen and not resumes:
            stay = min(float(hours[bed]), 4, math.floor(day_length - calendar.hours(day)))
            if stay >= 1:
                day[-1] = Call(bed, stay)
                seen.add(bed)
    return days
