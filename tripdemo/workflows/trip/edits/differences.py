"""How a plan differs from the one before it, in sentences."""

import re
from collections.abc import Iterator, Sequence

from tripdemo.words import counted, duration, euros, few, listed
from tripdemo.workflows.trip.plan import TripPlan
from tripdemo.workflows.trip.request.field_values import spelled
from tripdemo.workflows.trip.request.keep import Glance, Way
from tripdemo.workflows.trip.wishes.checks import GAVE_WAY, GAVE_WAY_TO_A_FIELD
from tripdemo.world import RouteDay

NOTHING_CHANGED = "Nothing changed in the route, the car or the costs."
_NO_NEWS = ("Not understood", "One drive of this length")


def way_of(days: Sequence[RouteDay]) -> Way:
    visits = {stop.name: day.day for day in reversed(days) for stop in reversed(day.stops) if stop.visit}
    return Way(
        start=days[0].stops[0].name,
        ends=tuple(day.overnight for day in days),
        visits=tuple(visits.items())[::-1],
        km=sum(day.km for day in days),
        minutes=sum(day.minutes for day in days),
    )


def glance_at(plan: TripPlan) -> Glance:
    return Glance(
        way=way_of([day.as_driven() for day in plan.itinerary]),
        first_day=plan.itinerary[0].date,
        travelers=plan.summary.travelers,
        car=f"{plan.vehicle.count} × {plan.vehicle.model}".removeprefix("1 × "),
        lodging=plan.budget.lodging,
        meals=plan.budget.meals,
        total=plan.costs.total,
        limit=plan.budget.limit,
        wishes=tuple((wish.understood_as or wish.said, wish.status) for wish in plan.wishes),
        warnings=plan.warnings,
    )


def changes(old: TripPlan, new: TripPlan) -> list[str]:
    """Sentences on how `new` differs from `old`. There is always one."""
    return changes_since(glance_at(old), new)


def changes_since(was: Glance, new: TripPlan, reasons: Sequence[str] = ()) -> list[str]:
    """The `reasons` say what else an edit had to change, and why."""
    found = list(_differences(was, new)) or [NOTHING_CHANGED]
    found += [*reasons, *_setbacks(was, new)]
    said = " ".join(found)
    # The panel's complaints repeat the wishes that are not kept, and stand in the plan.
    fresh = [
        re.sub(r"(?<=did not pass its review\.).*", "", text)
        for text in new.warnings
        if _gist(text) not in map(_gist, was.warnings)
    ]
    return found + [text for text in fresh if not text.startswith(_NO_NEWS) and text not in said]


def _gist(warning: str) -> set[str]:
    """A warning is not news because its day, its figures or its direction have changed."""
    return set(re.findall(r"[^\W\d]+", warning.partition("did not pass")[0]))


def _setbacks(was: Glance, new: TripPlan) -> Iterator[str]:
    for wish in new.wishes:
        known = (wish.understood_as or wish.said, wish.status) in was.wishes
        if wish.status != "kept" and not known and not wish.why.startswith((GAVE_WAY, GAVE_WAY_TO_A_FIELD)):
            yield f"“{wish.said}” is {wish.status.replace('_', ' ')}. {wish.why}"
    lowered = new.budget.limit is not None and new.budget.limit < (was.limit or was.total)
    if lowered and new.budget.shortfall and new.costs.total >= was.total:
        yield "It cannot be made cheaper, as beds and meals are the plainest already. Take fewer days."


def route_changes(old: Way, new: Way) -> Iterator[str]:
    if len(old.ends) != len(new.ends):
        yield f"Length: {counted(len(new.ends), 'day')}, was {len(old.ends)}."
    for label, town, was in (("Start", new.start, old.start), ("Finish", new.ends[-1], old.ends[-1])):
        if town != was:
            yield f"{label}: {town}, was {was}."
    before, after = dict(old.visits), dict(new.visits)
    if added := [f"{name} (day {day})" for name, day in after.items() if name not in before]:
        yield f"Added: {listed(added)}."
    if dropped := [name for name in before if name not in after]:
        yield f"Dropped: {listed(dropped)}."
    beds, old_beds = new.ends[:-1], old.ends[:-1]
    nights = [
        f"{beds.count(name) or 'none'} in {name} (was {old_beds.count(name) or 'none'})"
        for name in dict.fromkeys((*beds, *old_beds))
        if beds.count(name) != old_beds.count(name)
    ]
    if nights:
        yield f"Nights: {listed(nights)}."
    order = [name for name in after if name in before]
    if len(order) > 2 and order[::-1] == list(before):
        yield f"Order: the other way round, by {few(order)}."
    elif order != [name for name in before if name in after] or (beds != old_beds and not nights):
        yield f"Order: now {few(order or beds)}."
    elif not nights and (
        moved := [f"{name} to day {after[name]}" for name in order if after[name] != before[name]]
    ):
        yield f"Moved: {listed(moved)}."
    if (new.km, new.minutes) != (old.km, old.minutes):
        driving, was = (f"{way.km:,} km in {duration(way.minutes)}" for way in (new, old))
        yield f"Driving: {driving}, was {was}."


def _differences(was: Glance, plan: TripPlan) -> Iterator[str]:
    now = glance_at(plan)
    yield from route_changes(was.way, now.way)
    if now.first_day != was.first_day:
        yield f"Start date: {spelled(now.first_day)}, was {spelled(was.first_day)}."
    for label, field in (
        ("Travellers", "travelers"),
        ("Car", "car"),
        ("Beds", "lodging"),
        ("Meals", "meals"),
    ):
        if getattr(now, field) != getattr(was, field):
            yield f"{label}: {getattr(now, field)}, was {getattr(was, field)}."
    if difference := now.total - was.total:
        money = plan.currency.show if plan.currency else euros
        yield f"Total: {money(now.total)}, {money(abs(difference))} {'more' if difference > 0 else 'less'}."
    if now.way == was.way and (
        kept := [said for said, status in now.wishes if status == "kept" and (said, status) not in was.wishes]
    ):
        yield f"Now kept: {listed(kept)}."
