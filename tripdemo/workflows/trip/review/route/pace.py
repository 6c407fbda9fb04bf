"""The pace judge: whether people could keep to these days and beds, and would want to."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from tripdemo.words import duration
from tripdemo.workflows.trip.review.route.complaints import CLEAR, SERIOUS, SLIGHT, Complaint
from tripdemo.workflows.trip.review.route.journey import Journey, entry_for, known_near
from tripdemo.workflows.trip.writeup.visits import with_things
from tripdemo.world.atlas.guide import Place, crow_km

_FULL_DAY, _FULL_FAMILY_DAY, _BREAKS = 11, 10, 2  # hours
_MOST_EMPTY = 0.35  # of the days
_NIGHT_FERRY = 7 * 60
_BEFORE_A_FLIGHT, _BEFORE_GOING_HOME = 180, 270
_NOT_FREE = 8 + 3  # hours of a flight's day: until they set out, and at the airport
_TIME_TO_COME_BACK = 7  # days
_NEXT_DOOR_KM, _GATEWAY_KM, _BETTER_BED_KM = 30, 15, 35


def pace(journey: Journey) -> Iterator[Complaint]:
    for look in (_long_days, _two_climbs, _empty_days, _restless, _needless_moves, _last_day, _dull_nights):
        yield from look(journey)


def _mostly_driving(journey: Journey) -> bool:
    """On a long one-way haul, the distance sets the beds and the last day."""
    route = journey.route
    return not route.round_trip and route.minutes / len(route.days) > 170


def _long_days(journey: Journey) -> Iterator[Complaint]:
    full = _FULL_FAMILY_DAY if journey.family else _FULL_DAY
    for day in journey.route.days:
        afloat = sum(leg.ferry_minutes for leg in day.legs if leg.ferry_minutes < _NIGHT_FERRY)
        travel, visits = (day.minutes + afloat) / 60, sum(stop.hours for stop in day.stops if stop.visit)
        # How long they drive is theirs to say. Sightseeing on top of it is what makes a day too long.
        if (over := travel + visits - max(full, travel + _BREAKS)) > 0:
            text = f"{travel:.1f} hours on the way and {visits:g} of visits do not fit in one day."
            yield Complaint(
                "long_day", day.day, day.overnight, text, SERIOUS if over > 1 else CLEAR, amount=full - 1.5
            )


def _two_climbs(journey: Journey) -> Iterator[Complaint]:
    for day, visits in groupby(journey.visits, key=lambda visit: visit[0]):
        hikes = [
            stop
            for _, stop in visits
            if stop.hours >= 3 and {thing.effort for thing in journey.to_do(day, stop)} == {"hike"}
        ]
        if len(hikes) > 1:
            text = f"this is the day's second long walk, after {hikes[0].name}."
            points = CLEAR if journey.request.trip_type == "adventure" else SERIOUS
            yield Complaint("two_climbs", day, hikes[1].name, text, points)


def _empty_days(journey: Journey) -> Iterator[Complaint]:
    wishes, days = journey.wishes, with_things(journey.request, journey.wishes, journey.route).days
    staying = wishes.of("one_base") or wishes.of("stay") or wishes.of("stay_each")
    if journey.request.trip_type == "business" or staying:
        return
    empty = [day for day in days if day.rest and not day.stops[0].things]
    welcome = 1 + len(days) // (4 if journey.family else 5)
    if len(empty) > welcome:
        text = f"nothing is planned, as on {len(empty)} of the {len(days)} days."
        excess = len(empty) / len(days) - _MOST_EMPTY
        points = SERIOUS + 2 * excess if excess > 0 and len(empty) > welcome + 1 else CLEAR
        yield Complaint("empty", empty[welcome].day, empty[welcome].overnight, text, points)


def _restless(journey: Journey) -> Iterator[Complaint]:
    if not journey.family or _mostly_driving(journey) or journey.wishes.camper:
        return
    small = journey.wishes.small_children
    for single, run in groupby(journey.beds, key=lambda bed: bed.nights == 1):
        beds = list(run)
        if single and len(beds) >= (3 if small else 4):
            who = "small children" if small else "children"
            text = f"a new bed {len(beds)} nights running is hard on {who}."
            points = SERIOUS if small or len(beds) > 4 else CLEAR
            yield Complaint("restless", beds[-1].day, beds[-1].stop.name, text, points)


def _needless_moves(journey: Journey) -> Iterator[Complaint]:
    if journey.wishes.camper:
        return
    for left, bed in pairwise(journey.beds):
        day, km = journey.route.days[bed.day - 1], crow_km(left.stop, bed.stop)
        near = km < _NEXT_DOOR_KM and day.minutes < 90 and not any(leg.ferry for leg in day.legs)
        if near and min(left.nights, bed.nights) == 1 and not journey.asked_for(bed.stop):
            text = f"they pack and change beds to move {km:.0f} km from {left.stop.name}."
            yield Complaint("needless_move", bed.day, bed.stop.name, text, CLEAR)


def _last_day(journey: Journey) -> Iterator[Complaint]:
    last, flight = journey.route.days[-1], bool(journey.wishes.of("flight"))
    if last.day < 3 or (not flight and (journey.wishes.own_car or _mostly_driving(journey))):
        return
    hour, visits = journey.wishes.amount("flight"), [stop for stop in last.stops if stop.visit]
    most = _BEFORE_A_FLIGHT if flight else _BEFORE_GOING_HOME
    minutes = last.minutes + sum(leg.ferry_minutes for leg in last.legs)
    if last.stops[0].name == last.overnight and any(leg.ferry for leg in last.legs):
        island = next((stop.name for stop in last.stops[1:-1] if stop.visit), last.overnight)
        text = "an outing by ferry is a risk on the day of going home."
        yield Complaint("last_ferry", last.day, island, text, SERIOUS)
    elif (
        minutes <= most and visits and hour and minutes / 60 + sum(s.hours for s in visits) > hour - _NOT_FREE
    ):
        text = "there is no time for all of this day's visits before the flight home."
        yield Complaint("before_flight", last.day, visits[-1].name, text, SERIOUS)
    elif minutes > most:
        points = SERIOUS if flight or (last.day >= _TIME_TO_COME_BACK and last.minutes > most) else CLEAR
        before = "the flight home" if flight else "handing back the car"
        text = f"{duration(minutes)} on the way leaves no slack before {before}."
        yield Complaint("last_day", last.day, last.overnight, text, points, amount=most - 30)


def _dull_nights(journey: Journey) -> Iterator[Complaint]:
    """A plain town is no fault where it is the gateway to a sight, or breaks a long haul."""
    plain = [
        bed
        for bed in journey.beds
        if all(crow_km(bed.stop, seen) >= _GATEWAY_KM for _, seen in journey.visits)
        and not (entry_for(bed.stop) or journey.asked_for(bed.stop))
    ]
    many = sum(bed.nights for bed in plain) >= max(2, len(journey.route.days) / 3)
    for bed in plain:
        stop, month = bed.stop, journey.date_of(bed.day).month
        better = (p for p in known_near(stop.lat, stop.lon, _BETTER_BED_KM) if _is_open_town(p, month))
        if town := next((p for p in better if p.country == stop.country and not journey.refused(p)), None):
            text = f"there is no reason to stay here, with {town.name} {crow_km(stop, town):.0f} km away."
            points = SLIGHT if _mostly_driving(journey) else CLEAR if bed.nights == 1 else SERIOUS
            yield Complaint("dull_night", bed.day, stop.name, text, points, about=town.name)
        elif not _mostly_driving(journey):
            text = "the guide knows of nothing to stay here for."
            yield Complaint(
                "dull_night", bed.day, stop.name, text, CLEAR if many or bed.nights > 1 else SLIGHT
            )


def _is_open_town(place: Place, month: int) -> bool:
    return not place.sight and (not place.open or month in place.open)
