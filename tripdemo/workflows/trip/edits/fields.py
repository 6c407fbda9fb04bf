"""The wishes in a line that change a field of the request: its length, party, date, budget, ends or limit."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from tripdemo.workflows.trip.edits.operations import Set
from tripdemo.workflows.trip.plan import TripPlan
from tripdemo.workflows.trip.request.field_values import read_date
from tripdemo.workflows.trip.request.fields import MOST_HOURS, TripRequest
from tripdemo.workflows.trip.request.money import Money
from tripdemo.workflows.trip.wishes.vocabulary import Kind, Wish, Wishes
from tripdemo.world.prices.currency import rates

FIELD_KINDS: tuple[Kind, ...] = (
    "days",
    "travelers",
    "month",
    "budget",
    "start",
    "finish",
    "own_car",
    "drive_minutes",
)
_CHEAPER, _SHORTER, _LUXURY_EUROS, _SHORTEST_DAY = 0.8, 0.75, 6250, 45


def fields_for(
    wishes: Sequence[Wish], request: TripRequest, before: Wishes, plan: TripPlan | None
) -> Iterator[Set]:
    days, heads = request.days, request.travelers
    children = sum(wish.amount for wish in wishes if wish.kind == "children")
    counted = any(wish.kind == "travelers" for wish in wishes)
    totals = {wish.kind for wish in wishes if wish.kind in ("days", "travelers") and not wish.relative}
    for wish in wishes:
        if wish.relative and wish.kind in totals:  # "four of us now, as my parents are coming"
            continue
        match wish.kind:
            case "days":
                yield Set(field="days", value=(days := wish.amount + days * wish.relative))
            case "travelers":
                heads = wish.amount + heads * wish.relative + children * (wish.detail == "adults")
                yield Set(field="travelers", value=heads)
            case "children" if not counted and (wish.relative or wish.amount >= heads):
                yield Set(field="travelers", value=(heads := heads + wish.amount))
            case "month":
                first = plan.itinerary[0].date if plan else request.first_day
                yield Set(field="startDate", value=_first_day(wish, first).isoformat())
            case "budget":
                yield Set(field="budget", value=_budget(wish, before, plan))
            case "start" | "finish":
                yield Set(field=wish.kind, value=wish.name)
            case "own_car":
                yield Set(field="ownCar", value=True)
            case "drive_minutes":
                minutes = _limit(wish, before, plan)
                yield Set(field="maxDrivingHours", value=min(max(0.5, minutes / 60), MOST_HOURS))


def _limit(wish: Wish, before: Wishes, plan: TripPlan | None) -> int:
    """Whoever finds that there is too much driving never gets a higher limit."""
    most = before.amount("drive_minutes") or 0
    if wish.detail == "long":
        return max(wish.amount, most)
    if wish.detail != "short":
        return wish.amount
    longest = max(day.drive_minutes for day in plan.itinerary) if plan else most or wish.amount / _SHORTER
    return min(max(_SHORTEST_DAY, int(longest * _SHORTER) // 15 * 15), most or 24 * 60)


def _budget(wish: Wish, before: Wishes, plan: TripPlan | None) -> str:
    if not wish.relative:
        return str(Money(wish.amount, wish.name)) if wish.amount else wish.detail
    # From the price and not from the ceiling, which a plan may be well under.
    euros = _CHEAPER * min(
        filter(None, [before.limit, plan.costs.total if plan else None]), default=_LUXURY_EUROS
    )
    return str(Money(max(1, rates()[before.currency].from_euros(euros)), before.currency))


def _first_day(wish: Wish, first: date) -> date:
    if wish.relative:
        return first + timedelta(wish.amount)
    named = read_date(wish.name)
    if named and re.search(r"\d{4}", wish.name):
        return named
    if wish.detail:
        return first + relativedelta(year=int(wish.detail), month=wish.amount)
    days = (first + relativedelta(years=y, month=wish.amount, day=(named or first).day) for y in (0, 1, -1))
    coming = [day for day in days if day >= date.today()]
    next_year = date.today() + relativedelta(years=1, month=wish.amount)
    return min(coming, key=lambda day: abs(day - first), default=next_year)
