"""The one place where the agents' outputs are merged into a plan."""

from collections.abc import Iterator
from datetime import date, timedelta

from tripdemo.flow import Scope
from tripdemo.flow.scores import cut
from tripdemo.words import counted, duration, euros, listed, people
from tripdemo.workflows.trip.plan import Bill, Day, DayText, Heard, Summary, TripPlan
from tripdemo.workflows.trip.request.field_values import spelled
from tripdemo.workflows.trip.review.car.needs import car_of
from tripdemo.workflows.trip.review.car.situation import Situation, situation_of
from tripdemo.workflows.trip.review.route.season import light_hours
from tripdemo.workflows.trip.wishes.brief import longest_day
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.workflows.trip.writeup.advice import (
    GOING_ABROAD,
    OFFICIAL_ADVICE,
    before_you_go,
    countries_on,
    signs_in_miles,
)
from tripdemo.workflows.trip.writeup.days import overview
from tripdemo.workflows.trip.writeup.visits import with_things
from tripdemo.world import Route
from tripdemo.world.prices.currency import rates
from tripdemo.world.prices.fleet import Car

NOT_UNDERSTOOD = "Not understood, so not planned for"
_SHORT_DAY_HOURS = 9


def assemble(scope: Scope) -> TripPlan:
    request, route, bill, outcome = scope["request"], scope["route"], scope["bill"], scope.get("outcome")
    trip, car = situation_of(request, scope["wishes"], route), car_of(scope["vehicle"])
    warnings = [*_about_money(trip, bill), *_about_wishes(trip), *_about_the_car(trip, car)]
    warnings += [*route.notes, *_about_the_days(trip)]
    if outcome and not outcome.passed:
        score = cut(scope["evaluation"].score)
        verdict = f"it scored {score:g}, and {request.options.threshold:g} was needed"
        warnings.insert(0, f"The {car.model} did not pass the review: {verdict}.")
    return TripPlan(
        vehicle=scope["vehicle"],
        evaluation=scope.get("evaluation"),
        revisions=outcome.revisions if outcome else 0,
        passed=bool(outcome and outcome.passed),
        route_overview=overview(route),
        itinerary=tuple(_days(trip, car, scope["texts"])),
        costs=bill.costs,
        warnings=tuple(warnings),
        notes=tuple(_notes(trip, car, scope["texts"])),
        summary=Summary(
            asked=request.destination,
            travelers=request.travelers,
            trip_type=request.trip_type,
            **{field: value for field, value in route if field in Summary.model_fields},
        ),
        preferences=Heard(),
        budget=bill.budget,
        cost_lines=bill.lines,
        before_you_go=before_you_go(route, winter=any(trip.pricing.cold)),
        currency=None if trip.wishes.currency == "EUR" else rates()[trip.wishes.currency],
        miles=in_miles(trip.wishes, route),
        left_out=route.left_out,
        other_route=route.other,
    )


def in_miles(wishes: Wishes, route: Route) -> bool:
    """For those who ask, who count in pounds or US dollars, or who will drive by signs in miles."""
    return wishes.miles or wishes.currency in ("GBP", "USD") or signs_in_miles(route.country)


def _days(trip: Situation, car: Car, texts: list[DayText]) -> Iterator[Day]:
    route = with_things(trip.request, trip.wishes, trip.route)
    for day, text, charging in zip(route.days, texts, trip.pricing.charge_minutes(car), strict=True):
        # The writer works while the car is still being chosen, so it cannot know about charging.
        stop = f" Allow {duration(charging)} on the way for charging." if charging else ""
        yield Day(
            day=day.day,
            date=trip.request.first_day + timedelta(day.day - 1),
            title=text.title,
            description=text.description + stop,
            overnight_stop=day.overnight,
            drive_km=day.km,
            drive_minutes=day.minutes,
            charge_minutes=charging,
            rest=day.rest,
            stops=day.stops,
            legs=day.legs,
        )


def _about_money(trip: Situation, bill: Bill) -> Iterator[str]:
    budget = bill.budget
    standard = listed(trip.pricing.concessions(budget))
    if budget.shortfall:
        yield (
            f"The trip costs {euros(bill.costs.total)}: a shortfall of {euros(budget.shortfall)} against the "
            f"budget of {euros(budget.limit or 0)}, even when it is priced for {standard}."
        )
    elif budget.stepped_down:
        yield f"To stay within {euros(budget.limit or 0)}, the plan steps down to {standard}."


def _about_wishes(trip: Situation) -> Iterator[str]:
    needs, request = trip.needs, trip.request
    yield from (unmet.why for unmet in trip.route.unmet)
    for wish in needs.dropped:
        limits = [f"seats for {people(request.travelers)}", *map(str, needs.kept)]
        limits += ["an economy budget"] if request.tier == "economy" else []
        yield f"You asked for {wish}, but the fleet has no way to combine that with {listed(limits)}."
    if unread := trip.wishes.not_understood:
        yield f"{NOT_UNDERSTOOD}: {listed(f'“{words}”' for words in unread)}."
    if request.first_day < date.today():
        yield f"The start date, {spelled(request.first_day)}, is in the past."


def _about_the_car(trip: Situation, car: Car) -> Iterator[str]:
    needs, count = trip.needs, car.needed_for(trip.request.travelers)
    if count > 1:
        yield f"The party travels in {count} vehicles, so it needs {count} drivers."
    if car.hired and needs.boot(car) < needs.luggage:
        yield (
            f"There is {needs.boot(car):,} L of boot for about {needs.luggage:,} L of luggage. "
            "Pack light, or ask for a roof box or rack."
        )
    if car.electric and trip.chargers < 2:
        few = "Chargers are scarce here" if trip.chargers == 0 else "Chargers are few away from main roads"
        yield f"{few}. The plan counts on a full battery each morning: check each night's stop."
    if (gravel := trip.km_on.get("gravel")) and car.clearance == "low":
        low = f"The {car.model} sits low, and about" if car.hired else "About"
        yield f"{low} {gravel:,} km may be on gravel. Drive those slowly."
    if "dog" in trip.wishes.cargo:
        takes = "the hire firm and each night's lodging take" if car.hired else "each night's lodging takes"
        yield f"Check that {takes} dogs."
    if car.hired and len(countries_on(trip.route)) > 1:
        yield "The route crosses a border. Ask the hire firm for leave to take the vehicle abroad."


def _about_the_days(trip: Situation) -> Iterator[str]:
    first, days = trip.request.first_day, trip.route.days
    light = min(light_hours(day.stops[-1].lat, first + timedelta(day.day - 1)) for day in days)
    if light < _SHORT_DAY_HOURS:
        yield (
            f"Daylight lasts only about {counted(round(light), 'hour')}, counting twilight. "
            "See the outdoor sights around midday, and expect some driving in the dark."
        )
    longest, usual = max(day.minutes for day in days), longest_day(trip.request, trip.wishes)
    if longest > usual and not trip.wishes.of("drive_minutes"):
        yield f"The longest day has {duration(longest)} of driving, over the usual {duration(usual)}."
    if trip.wishes.step_free:
        yield "Climbs and steps are left out, but access has not been checked. Ask each sight and lodging."


def _notes(trip: Situation, car: Car, texts: list[DayText]) -> Iterator[str]:
    if trip.request.start_date is None:
        yield f"No start date was given, so the plan starts on {spelled(trip.request.first_day)}."
    if replaced := sum(text.replaced for text in texts):
        yield f"Rules wrote {counted(replaced, 'day')}, where the model's words did not pass the checks."
    if trip.route.provenance:
        yield trip.route.provenance
    yield f"{GOING_ABROAD}: {', '.join(f'{url} ({home})' for home, url in OFFICIAL_ADVICE.items())}."
    yield _how_measured(trip.route)
    yield "Prices are estimates. They leave out flights, parking and extra insurance."
    if trip.wishes.currency != "EUR":
        rate = rates()[trip.wishes.currency]
        yield (
            f"One euro is taken as {rate.per_euro:g} {rate.code}, "
            f"the European Central Bank's rate of {spelled(rate.as_of)}."
        )
    if car.hired:
        yield "Hire firms promise a category of car, so the model may be a similar one."
    else:
        yield "Fuel is priced for a typical vehicle, as the plan does not know yours."


def _how_measured(route: Route) -> str:
    legs = [leg for day in route.days for leg in day.legs]
    routed = sum(leg.source == "router" for leg in legs)
    if not routed:
        return "Distances and driving times are estimates by terrain, without traffic."
    text = "Distances and driving times come from an OSRM router, without traffic."
    estimated = len(legs) - routed
    return f"{text} Estimates stand in for {counted(estimated, 'leg')}." if estimated else text
