"""How a plan differs from the one before it, in sentences."""

import re
from collections.abc import Iterator

from tripdemo.workflows.trip.plan import TripPlan
from tripdemo.workflows.trip.request.field_values import spelled
from tripdemo.workflows.trip.writeup.words import counted, duration, euros, listed


def changes(old: TripPlan, new: TripPlan) -> list[str]:
    """Sentences on how `new` differs from `old`. There is always one."""
    found = list(_differences(old, new)) or ["Nothing changed in the route, the car or the costs."]
    found += _setbacks(old, new)
    said = " ".join(found)
    # The panel's complaints repeat the wishes that are not kept, and stand in the plan.
    fresh = (
        re.sub(r"(?<=did not pass its review\.).*", "", text)
        for text in new.warnings
        if text not in old.warnings
    )
    return found + [text for text in fresh if not text.startswith("Not understood") and text not in said]


def _setbacks(old: TripPlan, new: TripPlan) -> Iterator[str]:
    known = {(wish.said, wish.status) for wish in old.wishes}
    for wish in new.wishes:
        if wish.status != "kept" and (wish.said, wish.status) not in known:
            yield f"“{wish.said}” is {wish.status.replace('_', ' ')}. {wish.why}"
    lowered = new.budget.limit is not None and new.budget.limit < (old.budget.limit or old.costs.total)
    if lowered and new.budget.shortfall and new.costs.total >= old.costs.total:
        yield "It cannot be made cheaper, as beds and meals are the plainest already. Take fewer days."


def _visits(plan: TripPlan) -> list[str]:
    return list(dict.fromkeys(stop.name for day in plan.itinerary for stop in day.stops if stop.visit))


def _differences(old: TripPlan, new: TripPlan) -> Iterator[str]:
    if len(old.itinerary) != len(new.itinerary):
        yield f"Length: {counted(len(new.itinerary), 'day')}, was {len(old.itinerary)}."
    if (first := new.itinerary[0].date) != (was_first := old.itinerary[0].date):
        yield f"Start date: {spelled(first)}, was {spelled(was_first)}."
    for label, day, at in (("Start", 0, 0), ("Finish", -1, -1)):
        town, old_town = (plan.itinerary[day].stops[at].name for plan in (new, old))
        if town != old_town:
            yield f"{label}: {town}, was {old_town}."
    if old.summary.travelers != new.summary.travelers:
        yield f"Travellers: {new.summary.travelers}, was {old.summary.travelers}."
    before, after = _visits(old), _visits(new)
    if added := [name for name in after if name not in before]:
        yield f"Added: {listed(added)}."
    if dropped := [name for name in before if name not in after]:
        yield f"Dropped: {listed(dropped)}."
    beds, old_beds = ([day.overnight_stop for day in plan.itinerary[:-1]] for plan in (new, old))
    if beds and beds != old_beds:
        yield f"Nights: {listed(f'{beds.count(name)} in {name}' for name in dict.fromkeys(beds))}."
    now, then = new.summary, old.summary
    if (now.km, now.minutes) != (then.km, then.minutes):
        driving, was = (f"{summary.km:,} km in {duration(summary.minutes)}" for summary in (now, then))
        yield f"Driving: {driving}, was {was}."
    car, old_car = (f"{v.count} × {v.model}".removeprefix("1 × ") for v in (new.vehicle, old.vehicle))
    if car != old_car:
        yield f"Car: {car}, was {old_car}."
    for label, standard, was in (
        ("Beds", new.budget.lodging, old.budget.lodging),
        ("Meals", new.budget.meals, old.budget.meals),
    ):
        if standard != was:
            yield f"{label}: {standard}, was {was}."
    if difference := new.costs.total - old.costs.total:
        way = "more" if difference > 0 else "less"
        money = new.currency.show if new.currency else euros
        yield f"Total: {money(new.costs.total)}, {money(abs(difference))} {way}."
