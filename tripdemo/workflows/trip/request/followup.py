"""A follow-up line such as "add a lake day": the request that it makes, and what then changed in the plan."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from tripdemo.errors import InvalidRequest
from tripdemo.workflows.trip.plan import TripPlan
from tripdemo.workflows.trip.request.fields import BUDGETS, TripRequest
from tripdemo.workflows.trip.request.typed import NUMBER_WORDS, tidy
from tripdemo.workflows.trip.writeup.words import counted, duration, euros, listed

_N = rf"(?P<n>\d{{1,3}}|{'|'.join(NUMBER_WORDS)}|an?|another)"
_SPAN, _HEADS = r"(?P<unit>days?|nights?|weeks?)", r"(?:people|persons?|travell?ers?|of us)"
_LEAD = (
    r"(?:(?:please|actually|now|let's|can you|make it|make that|change it to|change to|only|just|for"
    r"|we are|we're|we have|there are) )*"
)
_TAIL = r"(?: (?:please|instead|now|only|in total|long|trip))*"
_AMOUNT = r"(?P<amount>€? ?\d[\d.,' ]*k? ?(?:€|euros?|eur)?)"
# (field, direction, pattern): 0 sets the field, 1 adds to it and -1 takes away.
_CHANGES = (
    ("days", 1, rf"(?:add|stay|extend(?: it)? by) {_N}(?: more| extra)? {_SPAN}(?: longer)?"),
    ("days", 1, rf"{_N} (?:more|extra) {_SPAN}"),
    ("days", 1, rf"{_N} {_SPAN} (?:more|longer)"),
    ("days", 1, rf"(?P<n>another) {_SPAN}"),
    ("days", -1, rf"(?:cut|drop|remove|shorten(?: it)? by) {_N} {_SPAN}"),
    ("days", -1, rf"{_N} (?:fewer|less) {_SPAN}"),
    ("days", -1, rf"{_N} {_SPAN} (?:less|fewer|shorter)"),
    ("days", 0, rf"{_N}[ -]{_SPAN}"),
    ("travelers", 1, rf"add {_N}(?: more| extra)? {_HEADS}"),
    ("travelers", 1, rf"{_N} (?:more|extra) {_HEADS}"),
    ("travelers", -1, rf"{_N} (?:fewer|less) {_HEADS}"),
    ("travelers", -1, rf"{_N} {_HEADS} (?:less|fewer)"),
    ("travelers", 0, rf"{_N} {_HEADS}"),
    ("travelers", 0, rf"(?:we are|we're) (?:now )?{_N}"),
    (
        "budget",
        0,
        rf"(?:(?:raise|lower|set|change|with) )?(?:the |a |our )?budget:?(?: (?:of|to|is))? {_AMOUNT}",
    ),
    ("budget", 0, rf"(?:keep it )?(?:under |up to |at most |max )?(?=.*(?:€|eur)){_AMOUNT}(?: budget)?"),
    ("budget", 0, rf"(?:an? )?(?P<amount>{'|'.join(BUDGETS)})(?: budget)?"),
    ("budget", -1, r"(?:a bit )?(?:cheaper|less expensive)"),
)


def follow_up(request: TripRequest, line: str) -> TripRequest:
    """The line may change the days, the head count or the budget. The rest of it joins the preferences."""
    if not tidy(line):
        raise InvalidRequest("Say what to change, such as “add a lake day”.", field="preferences")
    fields: dict[str, Any] = request.model_dump(by_alias=False)
    parts = re.split(r"(;|,(?!\d)|\.(?!\d)| and )", tidy(line))
    for index in range(0, len(parts), 2):
        if change := _change(parts[index].strip(" !?").lower().replace("’", "'"), request):
            fields |= change
            parts[index : index + 2] = [""] * len(parts[index : index + 2])
    wishes = re.sub(r"(?:[;, ]| and )+$", "", "".join(parts)).strip()
    fields["preferences"] = [request.preferences, wishes]
    try:
        return TripRequest.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        field, reason = str(first["loc"][0]), first["msg"].removeprefix("Value error, ")
        raise InvalidRequest(f"{field.capitalize()}: {reason}", field=field) from error


def _change(clause: str, request: TripRequest) -> dict[str, Any]:
    for field, direction, pattern in _CHANGES:
        if not (found := re.fullmatch(f"{_LEAD}(?:{pattern}){_TAIL}", clause)):
            continue
        if field == "budget" and direction:
            return {field: round(0.8 * (request.limit or 6250))}
        if field == "budget":
            return {field: found["amount"]}
        unit = found.groupdict().get("unit") or ""
        count = int(found["n"]) if found["n"].isdigit() else NUMBER_WORDS.get(found["n"], 1)
        count *= 7 if unit.startswith("week") else 1
        return {
            field: getattr(request, field) + direction * count
            if direction
            else count + unit.startswith("night")
        }
    return {}


def changes(old: TripPlan, new: TripPlan) -> list[str]:
    """Sentences on how `new` differs from `old`. There is always one."""
    found = list(_differences(old, new))
    fresh = [warning for warning in new.warnings if warning not in old.warnings]
    return (found or ["Nothing changed in the route, the car or the costs."]) + fresh


def _visits(plan: TripPlan) -> list[str]:
    return list(dict.fromkeys(stop.name for day in plan.itinerary for stop in day.stops if stop.visit))


def _differences(old: TripPlan, new: TripPlan) -> Iterator[str]:
    if len(old.itinerary) != len(new.itinerary):
        yield f"Length: {counted(len(new.itinerary), 'day')}, was {len(old.itinerary)}."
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
        yield f"Total: {euros(new.costs.total)}, {euros(abs(difference))} {way}."
