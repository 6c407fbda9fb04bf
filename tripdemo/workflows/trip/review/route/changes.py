"""Turns a complaint into constraints for the planner."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tripdemo.words import duration, listed
from tripdemo.workflows.trip.review.route.complaints import Complaint
from tripdemo.workflows.trip.review.route.journey import Journey, known_near
from tripdemo.workflows.trip.wishes.brief import FAMILY_DAY
from tripdemo.workflows.trip.wishes.interests import places_for
from tripdemo.world import RouteBrief, Stay
from tripdemo.world.atlas.guide import Place

_LONGER_DAYS, _LONGEST_UNASKED = 90, 480  # minutes
_SEEN_KM, _WORTH_A_DETOUR_KM = 8, 120


class Change(NamedTuple):
    """`words` follow "Asked the planner to", and tell one change from another."""

    words: str
    fields: dict[str, Any]
    """Fields of the brief. A tuple is added to what is there, and any other value takes its place."""

    def on(self, brief: RouteBrief) -> RouteBrief:
        fields = {
            name: tuple(dict.fromkeys(getattr(brief, name) + value)) if isinstance(value, tuple) else value
            for name, value in self.fields.items()
        }
        return brief.model_copy(update=fields)


WIDER = Change("try more stops and more orders", {"search": 2})


def leave_out(place: str) -> Change:
    return Change(f"leave out {place}", {"skip": (place,)})


def take_in(place: str) -> Change:
    return Change(f"take in {place}", {"proposed": (place,)})


def may_go(journey: Journey, place: str) -> bool:
    """Whether a place is a stop that nobody asked for."""
    stops = (stop for day in journey.route.days for stop in day.stops if stop.name == place)
    return any(not journey.asked_for(stop) for stop in stops)


def changes_for(complaint: Complaint, journey: Journey, brief: RouteBrief) -> list[Change]:
    """What might mend it, the likeliest first. None of them goes against a wish."""
    return [change for change in _changes(complaint, journey, brief) if change.on(brief) != brief]


def _changes(complaint: Complaint, journey: Journey, brief: RouteBrief) -> Iterator[Change]:
    place = complaint.place
    without = [leave_out(place)] if may_go(journey, place) else []
    no_night = Change(f"spend no night in {place}", {"no_night_at": (place,)})
    match complaint.kind:
        case "wish":
            yield from _for_a_wish(complaint, journey, brief)
        case "closed_road":
            yield Change(f"go round {place}", {"avoid_roads": (place,)})
            stops = journey.route.days[complaint.day - 1].stops
            yield from (leave_out(s.name) for s in stops if s.visit and may_go(journey, s.name))
        case "shut" | "two_climbs" | "before_flight" | "unsuited":
            yield from without
        case "dark" | "long_day":
            hours = max(4, min(int(2 * complaint.amount) / 2, (brief.max_day_hours or 24) - 0.5))
            yield Change(f"keep each day to {hours:g} hours", {"max_day_hours": hours})
            yield from without
        case "empty":
            yield from _further_afield(journey)
        case "restless" | "needless_move":
            if complaint.kind == "needless_move":
                yield no_night
            if not journey.wishes.of("stay_each"):
                nights = brief.nights_each + 1
                yield Change(f"stay {nights} nights or more in each bed", {"nights_each": nights})
        case "last_day":
            minutes = int(complaint.amount)
            yield Change(f"drive at most {duration(minutes)} on the last day", {"last_day_minutes": minutes})
        case "last_ferry":
            yield Change("keep the last day short", {"last_day_minutes": 60})
            yield from without
        case "dull_night" if complaint.about:
            better = take_in(complaint.about)
            yield Change(f"{no_night.words}, and {better.words}", no_night.fields | better.fields)
        case "dull_night" | "shut_bed":
            yield no_night
        case "needless_outing":
            if place not in brief.no_night_at and all(stay.place != place for stay in brief.stays):
                stay = Stay(place=place, nights=brief.nights_each)
                yield Change(f"sleep in {place}", {"stays": (stay,)})
            if not journey.asked_for(base := journey.route.days[complaint.day - 1].stops[0]):
                yield Change(f"spend no night in {base.name}", {"no_night_at": (base.name,)})
        case "missed":
            yield take_in(place)
        case "backtrack" | "same_road":
            yield WIDER


def _unseen_nearby(journey: Journey) -> list[Place]:
    """Known places that the route could reach and does not, nearest first."""
    near = {
        p.name: p for _, stop in journey.visits for p in known_near(stop.lat, stop.lon, _WORTH_A_DETOUR_KM)
    }
    away = {place: journey.nearest(place) for place in near.values() if not journey.refused(place)}
    unseen = [p for p, (day, _, km) in away.items() if km > _SEEN_KM and journey.to_do(day, p)]
    return sorted(unseen, key=lambda place: away[place][2])


def _further_afield(journey: Journey) -> Iterator[Change]:
    """A place for each day that is empty."""
    countries, empty = {stop.country for _, stop in journey.visits}, sum(d.rest for d in journey.route.days)
    if names := [p.name for p in _unseen_nearby(journey) if p.rank <= 2 and p.country in countries][:empty]:
        more = [f"{len(names) - 3} more"] if names[3:] else []
        yield Change(f"take in {listed(names[:3] + more)}", {"proposed": tuple(names), "rest_days": 0})


def _longer_days(journey: Journey, brief: RouteBrief) -> Iterator[Change]:
    """A limit that is only a default gives way to a wish: with children once, and with small ones never."""
    wishes, minutes = journey.wishes, brief.max_drive_minutes + _LONGER_DAYS
    most = FAMILY_DAY + _LONGER_DAYS if journey.family else _LONGEST_UNASKED
    if not (wishes.small_children or wishes.of("drive_minutes") or wishes.of("drive_km") or minutes > most):
        yield Change(f"allow {duration(minutes)} of driving a day", {"max_drive_minutes": minutes})


def _for_a_wish(complaint: Complaint, journey: Journey, brief: RouteBrief) -> Iterator[Change]:
    wish = complaint.wish
    if wish is None:
        return
    if wish.kind in ("step_free", "easy") or (not wish.wanted and wish.kind in ("place", "interest", "road")):
        if may_go(journey, complaint.place):
            yield leave_out(complaint.place)
    elif wish.kind == "interest":
        stops, month = [stop for _, stop in journey.visits], journey.request.first_day.month
        serving = [
            p for p in places_for(wish, stops, 2 * _WORTH_A_DETOUR_KM, month) if not journey.refused(p)
        ]
        yield from (take_in(place.name) for place in serving[:2])
    elif wish.kind == "flight":
        minutes = journey.route.days[-1].minutes // 2
        yield Change(f"drive at most {duration(minutes)} on the last day", {"last_day_minutes": minutes})
    elif wish.kind in ("place", "drive", "stay", "start", "finish"):
        yield from _longer_days(journey, brief)
    elif wish.kind == "half_way":
        yield WIDER
