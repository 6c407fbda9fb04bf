"""A follow-up line such as "one more day in Porto", and the request that it makes of an earlier one."""

import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta
from pydantic import ValidationError

from tripdemo import world
from tripdemo.errors import InvalidRequest, UnknownDestination
from tripdemo.workflows.trip.plan import TripPlan
from tripdemo.workflows.trip.request.field_values import read_date, tidy
from tripdemo.workflows.trip.request.fields import MAX_PREFERENCES, Keep, TripRequest
from tripdemo.workflows.trip.request.money import Money
from tripdemo.workflows.trip.review.car.needs import car_needs
from tripdemo.workflows.trip.wishes.brief import brief_for
from tripdemo.workflows.trip.wishes.english import read_english
from tripdemo.workflows.trip.wishes.given import key_of
from tripdemo.workflows.trip.wishes.interests import places_for
from tripdemo.workflows.trip.wishes.marks import Clause
from tripdemo.workflows.trip.wishes.reader import destination_of, read_wishes
from tripdemo.workflows.trip.wishes.vocabulary import Wish, Wishes
from tripdemo.workflows.trip.wishes.wording import in_words
from tripdemo.world import RouteBrief
from tripdemo.world.prices import costs
from tripdemo.world.prices.currency import rates

_CHEAPER, _SHORTER, _LUXURY_EUROS = 0.8, 0.75, 6250
_SHORTEST_DAY, _MOST_TIDIED = 45, 4
_LEAVES_THE_ROUTE = ("car", "cargo", "own_car", "camper", "beds", "budget", "currency", "miles", "travelers")
_DETOURS_KM = (40, 100, 250)


def line_of(text: str) -> str:
    line = tidy(text)
    if not line:
        raise InvalidRequest("Say what to change, such as “add a lake day”.", field="preferences")
    if len(line) > MAX_PREFERENCES:
        raise InvalidRequest(
            f"This is {len(line):,} characters long; the limit is {MAX_PREFERENCES:,}.", field="preferences"
        )
    return line


def follow_up(request: TripRequest, line: str, plan: TripPlan | None = None) -> TripRequest:
    """The line may change the form's fields, and the rest of it joins the preferences.

    Given the request's `plan`, whatever the line does not ask to change is carried over from it.
    """
    line, wishes = line_of(line), read_wishes(request)
    clauses = read_english(line, request, destination_of(request)).clauses
    revised = plan is None or (plan.route_review and plan.route_review.revisions)
    return changed_request(
        request, wishes, plan, line, clauses, None if revised else brief_for(request, wishes)
    )


def changed_request(
    request: TripRequest,
    wishes: Wishes,
    plan: TripPlan | None,
    line: str,
    clauses: Sequence[Clause],
    brief: RouteBrief | None,
) -> TripRequest:
    """`brief` is the one that gave the plan's route, if it is known."""
    change, text = _Change(request, wishes, plan), line
    rewritten = []
    for clause in clauses:
        standing = [new for wish in clause.wishes for new in change.apply(wish)]
        for wish in standing:
            change.make_way_for(wish)
        if tuple(standing) != clause.wishes:
            rewritten.append((clause, ", ".join(map(in_words, standing))))
    for clause, words in reversed(rewritten):
        after = text[clause.end :] if words else re.sub(r"^(?:[;,.]| and )", "", text[clause.end :])
        text = text[: clause.start] + words + after
    change.swap(line, clauses)
    text = re.sub(r"(?:[;,.!? ]| and )+$", "", text).strip() if rewritten else text
    try:
        fields = change.fields | {"preferences": [request.preferences, text, *change.further], "keep": None}
        new = TripRequest.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        field, reason = str(first["loc"][0]), first["msg"].removeprefix("Value error, ")
        raise InvalidRequest(f"{field.capitalize()}: {reason}", field=field) from error
    if plan is None:
        return new
    moves = any(wish.kind not in _LEAVES_THE_ROUTE for clause in clauses for wish in clause.wishes)
    return _without_overruled(new).model_copy(update={"keep": change.keep(plan, None if moves else brief)})


def _without_overruled(request: TripRequest) -> TripRequest:
    """Takes each overruled clause out of the text, unless its neighbours would then read otherwise."""

    def standing(request: TripRequest) -> list[Wish]:
        return [wish for wish in read_wishes(request).items if not wish.replaced_by]

    with suppress(UnknownDestination):  # which only a model could read
        overruled = dict.fromkeys(wish.said for wish in read_wishes(request).items if wish.replaced_by)
        for said in list(overruled)[:_MOST_TIDIED]:
            text = re.sub(rf"{re.escape(said)}(?:[;,.]| and\b)? ?", "", request.preferences, count=1)
            shorter = request.model_copy(update={"preferences": text.strip(" ;,")})
            request = shorter if standing(shorter) == standing(request) else request
    return request


class _Change:
    """Carries out the wishes of one line on the fields of a request."""

    def __init__(self, request: TripRequest, wishes: Wishes, plan: TripPlan | None) -> None:
        self._request, self._wishes, self._plan = request, wishes, plan
        self._near = destination_of(request, wishes)
        self._stops = [stop for day in plan.itinerary for stop in day.stops] if plan else []
        self._added: list[str] = []
        self._cheaper = False
        self.fields: dict[str, Any] = request.model_dump(by_alias=False)
        self.further: list[str] = []

    def apply(self, wish: Wish) -> list[Wish]:
        """What is left of the wish for the preferences, once the fields have been changed."""
        match wish.kind:
            case "days" | "travelers":
                self.fields[wish.kind] = wish.amount + self.fields[wish.kind] * wish.relative
                return self._restated(Wish(kind=wish.kind, amount=self.fields[wish.kind]), wish)
            case "children" if wish.relative or wish.amount >= self.fields["travelers"]:
                self.fields["travelers"] += wish.amount
                return [wish, *self._restated(Wish(kind="travelers", amount=self.fields["travelers"]))]
            case "month":
                day = self.fields["start_date"] = self._first_day(wish)
                return self._restated(Wish(kind="month", name=day.isoformat(), amount=day.month))
            case "budget":
                return self._budget(wish)
            case "stay" if wish.relative:
                nights = self._nights_in(wish.name)
                self.fields["days"] += max(wish.amount, -nights)
                return [
                    Wish(
                        kind="stay",
                        name=wish.name,
                        amount=nights + wish.amount,
                        wanted=nights + wish.amount > 0,
                    )
                ]
            case "drive_minutes" if wish.detail == "short" and self._plan:
                longest = max(day.drive_minutes for day in self._plan.itinerary)
                return [
                    Wish(kind="drive_minutes", amount=max(_SHORTEST_DAY, int(longest * _SHORTER) // 15 * 15))
                ]
            case "interest" if wish.wanted and self._stops:
                self._add_stops_for(wish)
        return [wish]

    def make_way_for(self, wish: Wish) -> None:
        """A field wins over the text, so whatever in a field would overrule the line is taken out."""
        key, fields = key_of(wish, self._near), self.fields

        def is_other(name: str) -> bool:
            return key_of(Wish(kind="place", name=name), self._near) != key

        if wish.kind in ("start", "finish", "own_car"):
            fields[wish.kind] = None
        elif wish.kind in ("drive_minutes", "drive_km"):
            fields["max_driving_hours"] = None
        elif wish.kind in ("place", "drive", "stay"):
            if wish.kind == "stay" or not wish.wanted:
                fields["nights"] = {name: count for name, count in fields["nights"].items() if is_other(name)}
            lists = ("must_see", "maybe_see", "skip") if wish.kind != "stay" else ("maybe_see", "skip")
            fields |= {field: list(filter(is_other, fields[field])) for field in lists}

    def _restated(self, new: Wish, typed: Wish | None = None) -> list[Wish]:
        """A field holds it, so the text needs it only to overrule what the text said before."""
        if typed and "adult" in typed.said.lower() and not typed.relative:
            return [typed]
        return [new] if self._wishes.of(new.kind) else []

    def _first_day(self, wish: Wish) -> date:
        first = self._request.first_day
        if wish.relative:
            return first + timedelta(wish.amount)
        named = read_date(wish.name)
        if named and re.search(r"\d{4}", wish.name):
            return named
        if wish.detail:
            return first + relativedelta(year=int(wish.detail), month=wish.amount)
        days = (
            first + relativedelta(years=years, month=wish.amount, day=(named or first).day)
            for years in (0, 1, -1)
        )
        coming = [day for day in days if day >= date.today()] or [
            date.today() + relativedelta(years=1, month=wish.amount)
        ]
        return min(coming, key=lambda day: abs(day - first))

    def _budget(self, wish: Wish) -> list[Wish]:
        if wish.relative:
            # From the price and not from the ceiling, which a plan may be well under.
            self._cheaper, code = True, self._wishes.currency
            bounds = [self._wishes.limit, self._plan.costs.total if self._plan else None]
            euros = _CHEAPER * min(filter(None, bounds), default=_LUXURY_EUROS)
            wish = Wish(kind="budget", name=code, amount=max(1, rates()[code].from_euros(euros)))
        self.fields["budget"] = str(Money(wish.amount, wish.name)) if wish.amount else wish.detail
        return self._restated(wish)

    def _nights_in(self, name: str) -> int:
        """The longest run of them."""
        spot = world.find_place(name, self._near)
        if self._plan is None or spot is None:
            return next((wish.amount for wish in self._wishes.of("stay") if wish.name == name), 1)
        there = (spot.holds(day.stops[-1].lat, day.stops[-1].lon) for day in self._plan.itinerary[:-1])
        return max((sum(run) for _, run in itertools.groupby(there)), default=0)

    def _add_stops_for(self, wish: Wish) -> None:
        """New places for it, as near the route as they come. Those that are best known for it go first."""
        taken = {stop.name for stop in self._stops if stop.visit} | set(self._added)
        skipped = list(
            filter(None, (world.find_place(name, self._near) for name in self._wishes.refused("place")))
        )
        month = self._request.first_day.month
        for km in _DETOURS_KM:
            fresh = [
                place
                for place in places_for(wish, self._stops, km, month)
                if place.name not in taken and not any(spot.holds(place.lat, place.lon) for spot in skipped)
            ]
            if fresh:
                fresh.sort(key=lambda place: (place.tags[:1] != (wish.name,), place.rank > 2))
                self._added += [place.name for place in fresh[: max(1, wish.amount)]]
                return

    def swap(self, line: str, clauses: Sequence[Clause]) -> None:
        """A place that replaces another takes over its part as an end of the trip, or as a stay."""
        for clause in clauses:
            places = sorted(
                (wish for wish in clause.wishes if wish.kind == "place"), key=lambda wish: wish.wanted
            )
            if [wish.wanted for wish in places] != [False, True]:
                continue
            old, new = (wish.name for wish in places)
            self.fields["destination"] = re.sub(
                rf"\b{re.escape(old)}\b", new, self.fields["destination"], flags=re.I
            )
            roles = (*self._wishes.of("start"), *self._wishes.of("finish"), *self._wishes.of("stay"))
            self.further += [
                in_words(wish.model_copy(update={"name": new}))
                for wish in roles
                if world.find_place(wish.name, self._near) == world.find_place(old, self._near)
            ]

    def keep(self, plan: TripPlan, brief: RouteBrief | None) -> Keep:
        budget, car = plan.budget, plan.vehicle.model
        plainest = (budget.meals, budget.activities) == (
            costs.standards("meals")[0].name,
            costs.standards("activities")[0].name,
        )
        if self._cheaper and (plainest or budget.stepped_down):
            needs = car_needs(self._request, self._wishes)
            roomy = [each for each in needs.cars if needs.boot(each) >= needs.luggage or each.model == car]
            car = min(roomy or needs.cars, key=lambda each: each.day_rate).model
        grown = self.fields["travelers"] > plan.summary.travelers
        same_budget = self.fields["budget"] == self._request.budget
        return Keep(
            stops=tuple(dict.fromkeys(stop.name for stop in self._stops if stop.visit))[:120],
            nights=tuple(day.overnight_stop for day in plan.itinerary),
            added=tuple(self._added[:30]),
            above=plan.costs.total if grown and same_budget else 0,
            brief=brief,
            car=car,
            accepted=not (plan.passed and (grown or self._cheaper)),
        )
