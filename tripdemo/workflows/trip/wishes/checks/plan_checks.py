"""Checks the wishes that need the whole plan: the vehicle, the beds, the money, the party and the dates."""

from collections.abc import Callable

from tripdemo.words import counted, duration, people
from tripdemo.workflows.trip.plan import TripPlan
from tripdemo.workflows.trip.request.field_values import read_date, spelled
from tripdemo.workflows.trip.request.money import Money
from tripdemo.workflows.trip.review.car.needs import car_needs, car_of
from tripdemo.workflows.trip.wishes.checks.planned import Planned
from tripdemo.workflows.trip.wishes.terms import terms
from tripdemo.workflows.trip.wishes.vocabulary import Wish
from tripdemo.world.prices.currency import rates

Verdict = tuple[bool, str]


def _car(wish: Wish, planned: Planned, plan: TripPlan) -> Verdict:
    car, traits = car_of(plan.vehicle), terms("car")
    if not plan.vehicle.hired and not (wish.name == "electric" and car.electric):
        return False, "You bring your own vehicle, so no car was chosen."
    # Traits of one group that are wanted together are alternatives: "hybrid or electric".
    group = [name for name in planned.wishes.wanted("car") if traits[name].field == traits[wish.name].field]
    kept = any(traits[name].describes(car) for name in (group if wish.wanted else [wish.name])) == wish.wanted
    lacking = " No car on offer here has that together with the seats, the budget and your later wishes."
    return kept, f"The car is the {plan.vehicle.model}.{'' if kept else lacking}"


def _cargo(wish: Wish, planned: Planned, plan: TripPlan) -> Verdict:
    if not wish.wanted:
        return True, "No room is set aside for it."
    if not plan.vehicle.hired:
        return True, "It goes in your own vehicle, whose size the plan does not know."
    boot = plan.vehicle.boot_litres * plan.vehicle.count
    needed = car_needs(planned.request, planned.wishes).luggage
    return boot >= needed, f"There is {boot:,} L of boot for about {needed:,} L of luggage."


def _own_car(wish: Wish, planned: Planned, plan: TripPlan) -> Verdict:
    free = not (plan.costs.rental or plan.vehicle.hired)
    return free, "No hire is charged." if free else f"The plan hires the {plan.vehicle.model}."


def _camper(wish: Wish, planned: Planned, plan: TripPlan) -> Verdict:
    vehicle = plan.vehicle
    which = f"the {vehicle.model}" if vehicle.hired else "your own"
    why = f"The vehicle is {which}, and the nights are priced for {plan.budget.lodging}."
    return vehicle.camper == wish.wanted, why


def _beds(wish: Wish, planned: Planned, plan: TripPlan) -> Verdict:
    return (
        wish.name in plan.budget.lodging
    ) == wish.wanted, f"The nights are priced for {plan.budget.lodging}."


def _budget(wish: Wish, planned: Planned, plan: TripPlan) -> Verdict:
    limit = Money(wish.amount, wish.name).euros if wish.amount else planned.wishes.limit
    rate, total = rates()[wish.name or "EUR"], plan.costs.total
    if limit is None or total <= limit:
        return True, f"The trip costs about {rate.show(total)}."
    return False, f"The trip costs about {rate.show(total)}, which is {rate.show(total - limit)} too much."


def _children(wish: Wish, planned: Planned, plan: TripPlan) -> Verdict:
    heads, young = plan.summary.travelers, planned.wishes.children
    if not wish.wanted:
        return True, "It is planned for adults."
    if young >= heads:
        return (
            False,
            f"With {counted(young, 'child', 'children')}, a party of {heads} has no driver. Raise Travelers.",
        )
    longest = duration(max(day.drive_minutes for day in plan.itinerary))
    return True, f"It is planned for {people(heads)}, children included, and the longest drive is {longest}."


def _drivers(wish: Wish, planned: Planned, plan: TripPlan) -> Verdict:
    heads, longest = plan.summary.travelers, duration(max(day.drive_minutes for day in plan.itinerary))
    if heads < wish.amount:
        return False, f"The plan is for {people(heads)}. Raise Travelers."
    return True, f"The longest drive to share is {longest}."


def _of_the_form(kept: bool, why: str, field: str) -> Verdict:
    return kept, why if kept else f"{why} The {field} field decides this."


def _month(wish: Wish, planned: Planned, plan: TripPlan) -> Verdict:
    first = plan.itinerary[0].date
    asked = read_date(wish.name) if wish.name else None
    kept = (
        first.month == wish.amount
        and wish.detail in ("", str(first.year))
        and (not asked or asked.day == first.day)
    )
    return _of_the_form(kept, f"The trip starts on {spelled(first)}.", "Start date")


def _currency(wish: Wish, planned: Planned, plan: TripPlan) -> Verdict:
    code = plan.currency.code if plan.currency else "EUR"
    return code == wish.name, f"Prices are shown in {code}."


CHECKS: dict[str, Callable[[Wish, Planned, TripPlan], Verdict]] = {
    "car": _car,
    "cargo": _cargo,
    "own_car": _own_car,
    "camper": _camper,
    "beds": _beds,
    "budget": _budget,
    "children": _children,
    "drivers": _drivers,
    "month": _month,
    "currency": _currency,
    "days": lambda wish, _, plan: _of_the_form(
        len(plan.itinerary) == wish.amount, f"The plan has {counted(len(plan.itinerary), 'day')}.", "Days"
    ),
    "travelers": lambda wish, _, plan: _of_the_form(
        plan.summary.travelers == wish.amount,
        f"The plan is for {people(plan.summary.travelers)}.",
        "Travelers",
    ),
    "miles": lambda wish, _, plan: (
        plan.miles,
        f"Distances are shown in {'miles too' if plan.miles else 'km'}.",
    ),
    "either_way": lambda wish, _, plan: (True, "It was left open."),
}
