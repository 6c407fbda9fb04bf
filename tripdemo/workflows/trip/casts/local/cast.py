"""The cast for small models: they pick from a shortlist, score verdicts and put one fact into a sentence."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from tripdemo.flow import Attempt, Ballot
from tripdemo.settings import Settings
from tripdemo.trace import note
from tripdemo.workflows.trip.casts.cast import Pick, Rejections, Reviser, Role
from tripdemo.workflows.trip.casts.local.checks import fault_in
from tripdemo.workflows.trip.casts.local.prompts import PICK, SAY
from tripdemo.workflows.trip.casts.local.scoring import score
from tripdemo.workflows.trip.casts.local.shortlist import LETTERS, differences, shortlist
from tripdemo.workflows.trip.casts.local.verdicts import verdicts
from tripdemo.workflows.trip.casts.rules import compare, introduce
from tripdemo.workflows.trip.party import Party, car_of
from tripdemo.workflows.trip.plan import DayText
from tripdemo.workflows.trip.review.car.judges import JUDGES
from tripdemo.workflows.trip.review.car.panel import Panel, usual_cars
from tripdemo.workflows.trip.review.car.situation import Situation
from tripdemo.workflows.trip.writeup.days import describe_days
from tripdemo.workflows.trip.writeup.words import euros, people
from tripdemo.world import Destination, Route
from tripdemo.world.prices.fleet import Car

if TYPE_CHECKING:
    from tripdemo.models import Model

_LONGEST_SENTENCE = 60  # tokens
# The figure that a vote's suggestion quotes, ahead of the verdicts that were scored.
_HEADLINES = {"cost": "Price", "fuel": "Consumption", "terrain": "Roads"}


class LocalCast:
    """The settings say which of the two models plays the advisor, the judges and the writer."""

    def __init__(self, base: Model, enhanced: Model, settings: Settings) -> None:
        pair = {"base": base, "enhanced": enhanced}
        tiers = {
            "advisor": settings.local_advisor,
            "judge": settings.local_judge,
            "writer": settings.local_writer,
        }
        self._models = pair | {role: pair[tier] for role, tier in tiers.items()}

    def actor(self, role: Role) -> str:
        return "rules" if role == "route" else self._models[role].name

    async def advise(self, party: Party, rejections: Rejections) -> Pick:
        def size(car: Car) -> str:
            return f"{car.seats} seats, {car.boot_with(party.aboard(car))} litres of boot"

        need = f"{party.skill.consult()}\nFor {party}, {party.request.tier} budget."
        cars = usual_cars(party)[: len(LETTERS)]
        car = await self._pick("advisor", need, {car: f"{size(car)}, {euros(car.day_rate)}" for car in cars})
        said = await self._say(car.model, f"{size(car)}, suits {people(party.aboard(car))}")
        # The plain sentence also tells of a second vehicle, and of the wishes that the car meets.
        plain = introduce(party, car) if not said or party.kept or party.vehicles > 1 else ""
        return Pick(car.model, f"{said or ''} {plain}")

    async def propose(self, party: Party, destination: Destination) -> tuple[str, ...]:
        return ()

    async def judge(self, name: str, trip: Situation, car: Car, rejections: Rejections) -> Ballot:
        told, figure = (
            verdicts(name, trip, car),
            JUDGES[name].find(trip, car).facts.get(_HEADLINES.get(name, "")),
        )
        marks = await score(self._models["judge"], name, told)
        return Ballot(score=marks, suggestions=f"{figure} {told}" if figure else told)

    async def revise(
        self,
        reviser: Reviser,
        trip: Situation,
        panel: Panel,
        attempts: Sequence[Attempt],
        rejections: Rejections,
    ) -> Pick:
        last = car_of(attempts[-1].candidate)
        complainer = min(attempts[-1].evaluation.votes, key=lambda vote: vote.score).judge
        offer = {car: differences(trip, last, car) for car in shortlist(trip, panel, attempts, complainer)}
        car = await self._pick(reviser, verdicts(complainer, trip, last), offer)
        said = await self._say(car.model, offer[car]) if car != last else None
        parts = said, compare(trip, last, car), introduce(trip.party, car)
        return Pick(car.model, " ".join(filter(None, parts)))

    async def write(self, party: Party, route: Route, rejections: Rejections) -> list[DayText]:
        note(
            "writer",
            f"{self.actor('writer')} writes the sentence about each day's main stop. "
            "Rules write the titles, the directions and the days with no new stop.",
        )
        texts, seen = [], set[str]()
        for day, text in zip(route.days, describe_days(party, route), strict=True):
            new = [s for s in day.stops if s.note and s.name not in seen and s.note in text.description]
            seen |= {stop.name for stop in day.stops if stop.visit}
            if stop := max(new, key=lambda stop: stop.hours, default=None):
                said = await self._say(stop.name, stop.note)
                description = text.description.replace(stop.note, said or stop.note, 1)
                texts.append(DayText(title=text.title, description=description, replaced=not said))
            else:
                texts.append(text)
        return texts

    async def _pick(self, role: str, need: str, offer: Mapping[Car, str]) -> Car:
        model, cars = self._models[role], dict(zip(LETTERS, offer, strict=False))
        if len(cars) == 1:
            note("shortlist", f"The {cars['A'].model} is the only car to choose, so no model was asked.")
            return cars["A"]
        lines = [f"{letter}: {offer[car]}" for letter, car in cars.items()]
        odds = await model.choose(PICK("\n".join([need, *lines])), list(cars))
        shares = ", ".join(f"{car.model} ({letter}) {odds[letter]:.0%}" for letter, car in cars.items())
        data = {car.model: odds[letter] for letter, car in cars.items()}
        note("shortlist", f"Rules drew up the shortlist, and {model.name} chose: {shares}.", data)
        return cars[max(odds, key=odds.__getitem__)]

    async def _say(self, subject: str, facts: str) -> str | None:
        """The writer's sentence, or None, with a note in the trace, if it fails the check."""
        model = self._models["writer"].using(temperature=0, stop=["\n"], partial=True)
        said = (await model.write(SAY(f"{subject}: {facts}"), max_tokens=_LONGEST_SENTENCE)).strip()
        fault = fault_in(said, subject, facts)
        data = {"subject": subject, "facts": facts, "sentence": said, "fault": fault}
        if fault:
            note(
                "fallback", f"{model.name}'s sentence on {subject} {fault}, so the rules' words stand.", data
            )
            return None
        note("sentence", f"{model.name} wrote, and the check passed: “{said}”", data)
        return said
