"""Looks at a planned trip for the wishes that it does not keep, and gives the true reason for each."""

import calendar
import itertools
import math
from collections.abc import Iterator

import numpy as np

from tripdemo.words import counted, duration, few, listed
from tripdemo.world.atlas.drives import Drive
from tripdemo.world.atlas.guide import Place
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.days.day import Call
from tripdemo.world.days.enough import DriveFitter, calls_for, daily_limit, needs
from tripdemo.world.names.near_trip import km_between
from tripdemo.world.phrases import nights
from tripdemo.world.roads.network import MINUTES
from tripdemo.world.route import Unmet
from tripdemo.world.stops.asked import Wished, lie_in
from tripdemo.world.tours.draft import Draft

_MOST_EXPLAINED = 6  # working out what a place would need takes a search of its own


def unmet_wishes(wished: Wished, draft: Draft) -> Iterator[Unmet]:
    yield from wished.unmet
    yield from _places(wished, draft)
    for name, drive in wished.drives.items():
        if why := _short_of_drive(drive, wished, draft):
            yield Unmet(kind="drive", name=name, why=why)
    yield from _nights(wished, draft)
    yield from _limits(wished, draft)
    for tag in dict.fromkeys(wished.brief.interests):
        if tag != "family" and not any(tag in place.tags for place in draft.visited):
            why = f"No stop that the guide knows for “{tag}” fits this route."
            yield Unmet(kind="interest", name=tag, why=why)


def _places(wished: Wished, draft: Draft) -> Iterator[Unmet]:
    called = [draft.network.place(call.node) for day in draft.days for call in day]
    for name, area in wished.skip.items():
        if ends := list(itertools.compress(called, lie_in(called, area))):
            yield Unmet(
                kind="place", name=name, wanted=False, why=f"The trip has to start or end in {ends[0].name}."
            )
    found, node = draft.survey.gathered, draft.survey.node
    asked = {name: node[place] for name, place in (found.proposed | found.must_see).items()}
    seen = {call.node for call in draft.visits}
    missed = {
        name: p for name, p in (wished.must_see | wished.proposed).items() if asked.get(name) not in seen
    }
    for count, (name, place) in enumerate(missed.items()):
        shown = place.name if fold(name) in fold(place.name) else f"{name} ({place.name})"
        why = _obstacle(place, asked.get(name), wished, draft)
        if name not in wished.must_see:
            why = f"{why or 'does not fit in these days'}, so another stop takes its place"
        elif not why:
            why = _too_few_days(asked[name], wished, draft) if count < _MOST_EXPLAINED else "does not fit"
        yield Unmet(kind="place", name=name, optional=name not in wished.must_see, why=f"{shown} {why}.")


def _obstacle(place: Place, node: int | None, wished: Wished, draft: Draft) -> str:
    """What keeps a place off the route however many days there are; "" if only time does."""
    month, network = wished.brief.month, draft.network
    if not wished.is_safe([place])[0]:
        return "lies in an area that is occupied or at war"
    if not wished.allows(place):
        return "is also to be skipped"
    if place.open and month and month not in place.open:
        return f"is usually closed in {calendar.month_name[month]}"
    if node is None:
        km = km_between([place], [network.place(call.node) for day in draft.days for call in day])[0]
        return f"is about {round(km, -1):,.0f} km from this route, too far for the trip"
    if network.apart(draft.days[0][0].node, node)[MINUTES] < math.inf:
        return ""
    for road in network.closed:
        if straight_km(road.lat, road.lon, place.lat, place.lon) < road.km + 25:
            when = (
                f"usually closed in {calendar.month_name[month]}"
                if month and month not in road.open
                else "avoided"
            )
            own = fold(place.name) in fold(road.name)
            return f"is {when}" if own else f"cannot be reached while {road.name} is {when}"
    if "ferry" in wished.avoid_roads:
        return "cannot be reached without a ferry"
    return "cannot be reached from this route by any road, open border or car ferry that the planner knows"


def _too_few_days(node: int, wished: Wished, draft: Draft) -> str:
    brief, cal = wished.brief, draft.survey.calendar
    tour = calls_for(draft.followed, draft.survey.node)
    if brief.one_base and len({day[-1].node for day in draft.days}) == 1:
        minutes = int(cal.network.apart(tour[0].node, node)[MINUTES])
        if 2 * minutes > brief.max_drive_minutes:
            return f"is {duration(minutes)} from the base, too far for a day out at {daily_limit(brief)}"

    def adding(calls: list[Call], extra: int) -> list[Call]:
        tries = ([*calls[:at], Call(extra, 1), *calls[at:]] for at in range(1, len(calls)))
        return min(tries, key=cal.hours)

    alone, together = adding(tour, node), tour
    for other in [*(call.node for call in draft.visits if call.node in draft.survey.menu.required), node]:
        together = together if Call(other, 1) in together else adding(together, other)
    for calls, company in ((alone, ""), (together, " as well as the other places asked for")):
        if cal.days_needed(calls) > brief.days:
            return f"does not fit: going there{company} {needs(cal, calls, brief.days).phrase(brief)}"
    return "does not fit in these days beside the other wishes"


def _short_of_drive(drive: Drive, wished: Wished, draft: Draft) -> str:
    survey, brief = draft.survey, wished.brief
    kept = [point.place for point in draft.followed]
    own = [point for point in survey.gathered.outline if point.drive is drive]
    missed = list(
        dict.fromkeys(p.place for p in own if p.essential and p.place not in kept and wished.allows(p.place))
    )
    if not missed:
        return ""
    obstacles = {place: _obstacle(place, survey.node[place], wished, draft) for place in missed}
    if all(obstacles.values()):
        return f"{drive.name} is not followed all the way: {missed[0].name} {obstacles[missed[0]]}."
    start = draft.network.reach(draft.days[0][0].node).minutes
    whole = [
        p
        for p in survey.gathered.outline
        if p.drive in (None, drive) and start[survey.node[p.place]] < np.inf
    ]
    calls = DriveFitter(survey.calendar, survey.node, brief).calls(whole)
    if survey.calendar.days_needed(calls) > brief.days:
        why = f"The whole of it {needs(survey.calendar, calls, brief.days).phrase(brief)}."
    else:
        why = "The whole of it does not fit beside the other wishes."
    left_out = few([place.name for place in missed], 5, "places")
    part = (
        "followed only in part, without"
        if any(p.drive is drive for p in draft.followed)
        else "left out, with"
    )
    return f"{drive.name} is {part} {left_out}. {why}"


def _nights(wished: Wished, draft: Draft) -> Iterator[Unmet]:
    brief, survey, place = wished.brief, draft.survey, draft.network.place
    beds = {name: survey.node[bed] for name, bed in survey.gathered.beds.items()}
    runs = [(bed, len(list(run))) for bed, run in itertools.groupby(day[-1].node for day in draft.days[:-1])]
    for stay in wished.stays:
        node = beds.get(stay.name)
        had = max((count for bed, count in runs if bed == node), default=0)
        if had == stay.nights or (had > stay.nights and not stay.area.place):
            continue
        if stay.nights >= brief.days:
            why = f"a trip of {counted(brief.days, 'day')} has {nights(brief.days - 1)}"
        elif had > stay.nights:
            why = "no other bed is within reach"
        elif not had and node is not None and not _obstacle(stay.bed, node, wished, draft):
            why = _too_few_days(node, wished, draft)
            why = why.removeprefix("does not fit: ") if ":" in why else f"it {why}"
        elif not had:
            why = f"it {_obstacle(stay.bed, node, wished, draft)}"
        else:
            why = f"the rest of the trip needs the other days at {daily_limit(brief)}"
        yield Unmet(
            kind="stay", name=stay.name, why=f"{stay.bed.name} gets {nights(had)}, not {stay.nights}: {why}."
        )
    short = [place(bed).name for bed, count in runs if count < brief.nights_each and bed not in beds.values()]
    if short:
        why = f"{brief.days} days are too few to stay {nights(brief.nights_each)} in {listed(short)}"
        yield Unmet(kind="stay_each", amount=brief.nights_each, why=f"{why} and still do the drive.")
    halves = survey.calendar.rules.stays.keys() - beds.values()
    if (
        brief.night_half_way
        and len(set(survey.gathered.bare)) > 1
        and not (halves or survey.calendar.rules.stays.keys()) & dict(runs).keys()
    ):
        why = "No town near the middle of the drive fits these days and driving hours."
        yield Unmet(kind="half_way", why=why if runs else "A trip of one day has no night.")
    for name, area in wished.no_night.items():
        if lie_in([place(bed) for bed, _ in runs], area).any():
            yield Unmet(
                kind="stay", name=name, wanted=False, why=f"No bed outside {area.name} is within reach."
            )


def _limits(wished: Wished, draft: Draft) -> Iterator[Unmet]:
    brief = wished.brief
    for number, day in enumerate(draft.days, 1):
        legs = draft.legs_of(day)
        minutes, km = sum(leg.minutes for leg in legs), sum(leg.km for leg in legs)
        if minutes > brief.max_drive_minutes or km > draft.survey.calendar.rules.km:
            why = f"By the router, day {number} is {km:,} km and takes {duration(minutes)}."
            yield Unmet(kind="drive_minutes" if minutes > brief.max_drive_minutes else "drive_km", why=why)
        if number == brief.days and brief.last_day_minutes is not None and minutes > brief.last_day_minutes:
            why = f"The last day has {duration(minutes)} of driving: the other days cannot take more of it."
            yield Unmet(kind="flight", why=why)
