"""The cast for small models on this machine. They answer closed questions, and rules do the rest."""

from collections.abc import Sequence
from typing import get_args

from tripdemo.flow import ChatModel, Message, conversation
from tripdemo.models.local.gpu import QuotaSpent
from tripdemo.trace import note
from tripdemo.workflows.trip.casts.rules import Cast, Role
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.car.matters import Matter
from tripdemo.workflows.trip.review.car.notes import Note
from tripdemo.workflows.trip.review.car.situation import Situation
from tripdemo.workflows.trip.review.route.complaints import Complaint
from tripdemo.workflows.trip.review.route.suitability import Outing, unsuited
from tripdemo.world.prices.fleet import Car

SUITS = (
    "Rate how well the activity suits the people, from 1 (they cannot or would hate to) to 5 (no difficulty)."
)
# One party in both examples, or the model rates the people's troubles and not the activity.
_SUITS_EXAMPLES = {
    "People: adults, allergic to horses. June.\nActivity: See the guild houses.": "5",
    "People: adults, allergic to horses. June.\nActivity: Ride through the marsh.": "1",
}
_UNSUITED_BELOW = 1.6  # low enough to fault no good stop among the development cases
_LONGEST_WORDS = 400  # characters of what the travellers wrote; the later win

_MATTERS: dict[str, Matter] = dict(zip("ABCD", get_args(Matter), strict=True))
ASKS_FOR = "A traveller rejected a hire car. What do they want? Answer with a letter.\n" + "\n".join(
    f"{letter}: {matter}" for letter, matter in (_MATTERS | {"E": "something else"}).items()
)
_ASKS_FOR_EXAMPLES = {"Our bags will never go in": "B", "Ik vind de kleur lelijk": "E", "Za drogi": "A"}


class LocalCast(Cast):
    """`judge` sits on the route panel. `advisor` reads a note on the car that rules do not understand."""

    def __init__(self, judge: ChatModel, advisor: ChatModel) -> None:
        self._judge, self._advisor = judge, advisor
        self._ratings: dict[str, float] = {}

    def actor(self, role: Role) -> str:
        return self._judge.name if role == "suitability" else super().actor(role)

    async def unsuited(self, request: TripRequest, outings: Sequence[Outing]) -> list[Complaint]:
        """One question a stop. A stop that stays in a revised route is not asked about again."""
        ratings = {outing: await self._rating(_question(request, outing)) for outing in outings}
        text = f"{self._judge.name} rated each stop from 1 to 5. Below {_UNSUITED_BELOW:g} is a complaint."
        note("ratings", text, {outing.place: round(rating, 2) for outing, rating in ratings.items()})
        return [
            unsuited(outing, f"“{outing.there.rstrip('.')}” seems wrong for these travellers")
            for outing, rating in ratings.items()
            if rating < _UNSUITED_BELOW
        ]

    async def _rating(self, question: str) -> float:
        """The expected value of the model's one digit."""
        if question not in self._ratings:
            asked = conversation(question, system=SUITS, examples=_SUITS_EXAMPLES.items())
            odds = await _choose(self._judge, asked, list("54321"))
            self._ratings[question] = sum(int(digit) * share for digit, share in odds.items())
        return self._ratings[question]

    async def _read(self, trip: Situation, car: Car, text: str) -> Note:
        read = await super()._read(trip, car, text)
        if read.traits or read.matters or not text.strip():
            return read
        asked = conversation(text, system=ASKS_FOR, examples=_ASKS_FOR_EXAMPLES.items())
        try:
            odds = await _choose(self._advisor, asked, [*_MATTERS, "E"])
        except QuotaSpent:
            return read
        matter = _MATTERS.get(max(odds, key=odds.__getitem__))
        note("note", f"{self._advisor.name} took “{text}” to ask for {matter or 'something else'}.", odds)
        return read._replace(matters=[matter] if matter else [])


def _question(request: TripRequest, outing: Outing) -> str:
    """The party comes first, so that llama.cpp reads it once for all of a trip's stops."""
    who = "a family" if request.trip_type == "family" else "adults"
    wrote = f", {request.preferences[-_LONGEST_WORDS:]}" if request.preferences else ""
    return f"People: {who}{wrote}. {outing.month}.\nActivity: {outing.there}"


async def _choose(model: ChatModel, messages: list[Message], options: Sequence[str]) -> dict[str, float]:
    try:
        return await model.choose(messages, options)
    except QuotaSpent as spent:
        spent.fall_back()
        raise
