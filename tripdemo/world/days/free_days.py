"""Spends the days and the evenings that a tour leaves over."""

import math
from collections.abc import Mapping

from tripdemo.world.days.calendar import Calendar, Call, Day
from tripdemo.world.files import Floats


def with_free_days(calendar: Calendar, days: list[Day], total: int, appeal: Mapping[int, float]) -> list[Day]:
    """Make up the total with days in one place, spread out and in the most appealing beds."""
    extra, beds = [0] * len(days), [day[-1].node for day in days]
    still = [at for at, day in enumerate(days) if len(day) == 1]
    # A free day comes after the last drive only on a trip that has few drives to put it between.
    at_the_end = total >= 2 * (len(days) - len(still)) + 2 and calendar.rules.nights_each == 1
    nights = range(max(1, len(days) - (not at_the_end)))
    for _ in range(total - len(days)):

        def worth(night: int) -> float:
            bed = beds[night]
            taken = sum(extra[other] for other in nights if beds[other] == bed)
            breaks = [-1, len(days), *still, *(at - 1 for at in still), *(at for at in nights if extra[at])]
            gap = min(4, *(abs(night - other) for other in breaks))
            liked = (1 + appeal.get(bed, 0)) / (1 + max(0.0, calendar.bed[bed] - 5) / 6)
            liked /= 2 if night in (0, len(days) - 1) else 1
            to_come = any(call.node == bed and call.hours for day in days[night + 1 :] for call in day)
            liked /= 4 if to_come else 1
            return (not calendar.is_capped(bed)) * liked * (1 + gap) / (1 + taken) / (1 + extra[night] / 2)

        extra[max(nights, key=worth)] += 1

    days = [
        each
        for day, bed, count in zip(days, beds, extra, strict=True)
        for each in (day, *[[Call(bed)]] * count)
    ]
    return _seen_first(days)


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
