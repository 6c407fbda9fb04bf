"""The cast for a capable model: it proposes, judges and writes, from facts that code has worked out."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Annotated, Any

from pydantic import BaseModel, Field, create_model

from tripdemo import world
from tripdemo.flow import Attempt, Ballot, ChatModel, Message, Rejection, conversation
from tripdemo.trace import note
from tripdemo.words import counted, duration, euros, listed
from tripdemo.workflows.trip.casts.rules import Cast, Pick, Rejections, Reviser, Role
from tripdemo.workflows.trip.plan import DayText, Vehicle
from tripdemo.workflows.trip.request.field_values import spelled, tidy
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.car.judges import JUDGES
from tripdemo.workflows.trip.review.car.needs import CarNeeds, party_in_words
from tripdemo.workflows.trip.review.car.numbers import numbers_for
from tripdemo.workflows.trip.review.car.panel import Panel, untried, usual_cars
from tripdemo.workflows.trip.review.car.situation import Situation
from tripdemo.workflows.trip.review.route.changes import Change, leave_out, may_go, take_in
from tripdemo.workflows.trip.review.route.complaints import Complaint
from tripdemo.workflows.trip.review.route.journey import Journey
from tripdemo.workflows.trip.review.route.suitability import Outing, unsuited
from tripdemo.workflows.trip.skill import skill_for
from tripdemo.workflows.trip.wishes.brief import longest_day
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.workflows.trip.writeup.days import overview
from tripdemo.workflows.trip.writeup.visits import with_things
from tripdemo.world import Destination, Route, RouteDay
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.prices.fleet import Car

_MOST_STOPS, _MOST_CHANGES = 30, 3
# Several times what an answer needs, so that they stop only a model that rambles.
_REPLY_TOKENS, _DAY_TOKENS = 1000, 300
# The plan numbers its days itself.
_DAY_NUMBER = re.compile(r"^Day \d+(?:[:.]| [–—-]) +")

# The limits below are in each schema, for the server to enforce. Where it does not, the guardrails do, so
# that the trace shows the decision and the model is told the reason.


class Score(BaseModel):
    score: Annotated[
        float, Field(strict=True, allow_inf_nan=False, json_schema_extra={"minimum": 1, "maximum": 10})
    ]
    suggestions: str


class Words(BaseModel):
    title: str
    description: str


class Misfit(BaseModel):
    place: str
    their_words: str = ""
    why: str

    def is_invented(self, request: TripRequest) -> bool:
        """Whether it quotes words that the travellers did not write. A weak model finds fault everywhere."""
        said = f"{request.preferences} {'children' if request.trip_type == 'family' else ''}"
        quoted = fold(self.their_words)
        return "their_words" in self.model_fields_set and not (quoted and quoted in fold(said))


class Misfits(BaseModel):
    misfits: list[Misfit]


@cache
def stops_schema(most: int) -> type[Any]:
    return create_model("Stops", stops=(list[str], Field(json_schema_extra={"maxItems": most})))


@cache
def itinerary_schema(days: int) -> type[Any]:
    fixed = Field(json_schema_extra={"minItems": days, "maxItems": days})
    return create_model("Itinerary", days=(list[Words], fixed))


@lru_cache(maxsize=128)
def change_schema(stops: tuple[str, ...]) -> type[Any]:
    names = Field(json_schema_extra={"items": {"type": "string", "enum": [*stops]}})
    return create_model("RouteChange", leave_out=(list[str], names), take_in=(list[str], ...))


@lru_cache(maxsize=128)
def car_schema(cars: tuple[Car, ...]) -> type[Any]:
    names = Field(json_schema_extra={"enum": [car.model for car in cars]})
    return create_model("Car", model=(str, names), reasoning=(str, ...))


class HostedCast(Cast):
    """Only the enhanced revisers use the enhanced model."""

    def __init__(self, base: ChatModel, enhanced: ChatModel) -> None:
        self.base, self.enhanced = base, enhanced

    def actor(self, role: Role) -> str:
        return self.enhanced.name if role in ("enhanced", "route_enhanced") else self.base.name

    async def advise(self, needs: CarNeeds, rejections: Rejections) -> Pick:
        cars = usual_cars(needs)
        offer = _bullets(f"{_car(needs, car)}; from {euros(car.day_rate)} a day" for car in cars)
        messages = _ask("advisor", needs.request, rejections, cars=offer)
        reply = await self.base.fill(messages, car_schema(tuple(cars)), max_tokens=_REPLY_TOKENS)
        return Pick(reply.model, reply.reasoning)

    async def propose(
        self, request: TripRequest, wishes: Wishes, destination: Destination
    ) -> tuple[str, ...]:
        count = min(_MOST_STOPS, 2 * request.days + 1)
        limit = duration(longest_day(request, wishes))
        messages = _ask("route", request, (), destination=destination.reading, count=count, longest_day=limit)
        reply = await self.base.fill(messages, stops_schema(count), max_tokens=_REPLY_TOKENS)
        names = (tidy(name)[:100] for name in reply.stops)
        return tuple(dict.fromkeys(filter(None, names)))[:count]

    async def unsuited(self, request: TripRequest, outings: Sequence[Outing]) -> list[Complaint]:
        planned = {outing.place.casefold(): outing for outing in outings}
        stops = _bullets(f"Day {o.day} ({o.month}), {o.place}: {o.there}" for o in planned.values())
        messages = _ask("suitability", request, (), stops=stops)
        found = {}
        for misfit in (await self.base.fill(messages, Misfits, max_tokens=_REPLY_TOKENS)).misfits:
            outing = planned.get(tidy(misfit.place).casefold())
            if outing and not misfit.is_invented(request):
                found[outing] = unsuited(outing, tidy(misfit.why)[:300])
            else:
                fault = (
                    "is faulted for nothing that the travellers wrote"
                    if outing
                    else "is not one of the stops"
                )
                note("fallback", f"“{misfit.place[:80]}” {fault}, so that complaint is dropped.")
        return list(found.values())

    async def change_route(
        self, reviser: Reviser, journey: Journey, complaints: Sequence[Complaint]
    ) -> list[Change]:
        days = "\n".join(_day(day, len(journey.route.days)) for day in journey.route.days)
        about = {
            "destination": journey.route.reading,
            "days": days,
            "complaints": _bullets(map(str, complaints)),
        }
        messages = _ask("route_reviser", journey.request, (), most=_MOST_CHANGES, **about)
        model = self.enhanced if reviser == "enhanced" else self.base
        stops = dict.fromkeys(stop.name for day in journey.route.days for stop in day.stops)
        reply = await model.fill(messages, change_schema(tuple(stops)), max_tokens=_REPLY_TOKENS)
        going = [name for name in map(tidy, reply.leave_out) if may_go(journey, name)]
        spots = (
            world.find_place(tidy(name)[:100], journey.destination) for name in reply.take_in[:_MOST_CHANGES]
        )
        coming = dict.fromkeys(spot.name for spot in spots if spot)
        changes = [*map(leave_out, going[:_MOST_CHANGES]), *map(take_in, coming)]
        kept = listed(change.words for change in changes) or "nothing"
        note("change", f"Of what {model.name} proposed, this passed the checks: {kept}.", reply.model_dump())
        return changes

    async def judge(self, name: str, trip: Situation, car: Car, rejections: Rejections) -> Ballot:
        judge = JUDGES[name]
        facts = _bullets(f"{label}: {fact}" for label, fact in numbers_for(name, trip, car).items())
        about = {"judge": name, "assesses": judge.assesses, "car": _car(trip.needs, car), "facts": facts}
        messages = _ask("judge", trip.request, rejections, **about)
        reply = await self.base.fill(messages, Score, max_tokens=_REPLY_TOKENS)
        return Ballot(score=reply.score, suggestions=tidy(reply.suggestions))

    async def revise(
        self,
        reviser: Reviser,
        trip: Situation,
        panel: Panel,
        attempts: Sequence[Attempt],
        rejections: Rejections,
    ) -> Pick:
        model = self.enhanced if reviser == "enhanced" else self.base
        return await self._another(model, trip, attempts, _bullets(map(_attempt, attempts)), rejections)

    async def reconsider(
        self, trip: Situation, panel: Panel, attempts: Sequence[Attempt], rejections: Rejections
    ) -> Pick:
        said = (
            f"{one.candidate.model}, rejected by the travellers: “{one.evaluation.note}”" for one in attempts
        )
        return await self._another(self.base, trip, attempts, _bullets(said), rejections)

    async def _another(
        self,
        model: ChatModel,
        trip: Situation,
        attempts: Sequence[Attempt],
        tried: str,
        rejections: Rejections,
    ) -> Pick:
        cars = sorted(untried(trip.needs, attempts), key=lambda car: trip.figures(car).cost)
        left = trip.left_for_car
        money = "" if left is None else f"Left for hire and fuel: {euros(max(0, left))}."
        messages = _ask(
            "reviser",
            trip.request,
            rejections,
            route=f"{overview(trip.route)} Terrain: {', '.join(trip.km_on) or 'town'}.",
            money=f"The luggage comes to about {trip.needs.luggage} L. {money}",
            attempts=tried,
            cars=_bullets(f"{_car(trip.needs, car)}; {euros(trip.figures(car).cost)}" for car in cars),
        )
        reply = await model.fill(messages, car_schema(tuple(cars)), max_tokens=_REPLY_TOKENS)
        return Pick(reply.model, reply.reasoning)

    async def write(
        self, request: TripRequest, wishes: Wishes, route: Route, rejections: Rejections
    ) -> list[DayText]:
        days = "\n".join(_day(day, len(route.days)) for day in with_things(request, wishes, route).days)
        count = counted(len(route.days), "day")
        messages = _ask("writer", request, rejections, destination=route.reading, count=count, days=days)
        room = _REPLY_TOKENS + _DAY_TOKENS * len(route.days)
        reply = await self.base.fill(
            messages, itinerary_schema(len(route.days)), max_tokens=room, stream=True
        )
        return [
            DayText(title=_DAY_NUMBER.sub("", tidy(day.title)), description=tidy(day.description))
            for day in reply.days
        ]


@cache
def _prompt(name: str) -> str:
    return (files(__package__) / f"prompts/{name}.md").read_text(encoding="utf-8").strip()


def _ask(prompt: str, request: TripRequest, rejections: Rejections, **values: object) -> list[Message]:
    return conversation(
        _prompt(prompt).format(party=_party(request), **values),
        system=_prompt("system").format(advice=skill_for(request.trip_type).consult()),
        rejections=[Rejection(output=_as_answered(r.output), reason=r.reason) for r in rejections],
    )


def _as_answered(output: Any) -> Any:
    """A rejected output in the shape that the model gave it, without what code has added since."""
    if isinstance(output, Vehicle):
        return output.model_dump(include={"model", "reasoning"})
    if isinstance(output, list):
        return {"days": [text.model_dump(exclude={"replaced"}) for text in output]}
    return output


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _party(request: TripRequest) -> str:
    limit = f"at most {euros(request.limit)} for everything" if request.limit else "with no ceiling"
    lines = [
        f"The party: {party_in_words(request)}, from {spelled(request.first_day)}.",
        f"Budget: {request.tier}, {limit}.",
    ]
    if request.preferences:
        lines.append(f"In their own words, where the later win: “{request.preferences}”")
    return "\n".join(lines)


def _car(needs: CarNeeds, car: Car) -> str:
    count, boot = car.needed_for(needs.request.travelers), car.boot_with(needs.aboard(car))
    return (
        f"{car.model} ({car.category}{f', {count} of them' if count > 1 else ''}): {car.seats} seats, "
        f"{boot} L boot, room {car.room}/5, {car.fuel} {car.consumption:g} {car.unit}/100 km, "
        f"{'automatic' if car.automatic else 'manual'}, {car.drive.upper()}, {car.clearance} clearance"
    )


def _attempt(attempt: Attempt) -> str:
    votes = (f"\n  {vote.judge} {vote.score:g}: {vote.suggestions}" for vote in attempt.evaluation.votes)
    return f"{attempt.candidate.model}, {attempt.evaluation.score:.1f} overall{''.join(votes)}"


def _day(day: RouteDay, last: int) -> str:
    start = f"pick up the car in {day.stops[0].name}" if day.day == 1 else f"wake in {day.stops[0].name}"
    end = f"{'hand back the car' if day.day == last else 'sleep'} in {day.overnight}"
    drive = f"{duration(day.minutes)} of driving" if day.legs else "no driving"
    ferry = ", with a car ferry" if any(leg.ferry for leg in day.legs) else ""
    visits = (
        f"\n  - {stop.name}, {f'about {stop.hours:g} h' if stop.visit else 'at leisure'}. {stop.note}"
        for stop in day.stops
        if stop.visit or stop.note
    )
    return f"Day {day.day}: {start}, {end}; {drive}{ferry}.{''.join(visits)}"
