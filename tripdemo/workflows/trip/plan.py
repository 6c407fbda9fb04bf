"""A finished plan: the body of a REST reply, and all that the Plan tab and the exports need."""

import datetime

from pydantic import Field

from tripdemo.flow import CastVote, Evaluation
from tripdemo.trace import Record
from tripdemo.workflows.trip.request.fields import Tier, TripType
from tripdemo.workflows.trip.request.keep import Offer, Rejected
from tripdemo.workflows.trip.wishes.vocabulary import Question, WishResult
from tripdemo.world.prices.currency import Rate
from tripdemo.world.route import LeftOut, Leg, OtherRoute, RouteDay, Source, Stop, Terrain


class Vehicle(Record):
    """A car from the fleet, and how many of it. Every figure is for one vehicle."""

    type: str
    model: str
    reasoning: str
    count: int
    seats: int
    boot_litres: int
    """With this party seated: a third row that nobody needs is folded."""
    fuel: str = ""
    consumption: float = 0
    """Litres, or kWh if `fuel` is "electric", for 100 km."""
    co2: int = 0
    range_km: int = 0
    drive: str = ""
    automatic: bool = False
    hired: bool = True
    """False for the travellers' own vehicle, whose figures are those of a typical one."""
    camper: bool = False


class Day(Record):
    """`stops` lead from last night's bed to tonight's. On the last day, `overnight_stop` is the drop-off."""

    day: int
    date: datetime.date
    title: str
    description: str
    overnight_stop: str
    drive_km: int
    drive_minutes: int
    charge_minutes: int = 0
    """Spent at rapid chargers, on top of the driving."""
    rest: bool = False
    stops: tuple[Stop, ...]
    legs: tuple[Leg, ...] = ()

    def as_driven(self) -> RouteDay:
        return RouteDay(
            day=self.day,
            stops=self.stops,
            legs=self.legs,
            overnight=self.overnight_stop,
            km=self.drive_km,
            minutes=self.drive_minutes,
            rest=self.rest,
        )


class Costs(Record):
    """Whole euros for the whole party. `total` is the sum of the six items from `rental` on."""

    vehicle_per_day: int
    rental: int
    fuel: int
    tolls: int
    accommodation: int
    food: int
    activities: int
    total: int


class CostLine(Record):
    """One of the six items, with its working. `item` is its name in `Costs`."""

    item: str
    label: str
    amount: int
    arithmetic: str
    source: str
    as_of: str


class Budget(Record):
    """`limit` is None where there is no ceiling. The three standards are those that were priced."""

    tier: Tier
    limit: int | None
    shortfall: int
    lodging: str
    meals: str
    activities: str = ""
    stepped_down: bool


class Summary(Record):
    """The trip at a glance. Each of the `alternatives` can be typed in as a destination."""

    asked: str
    reading: str
    alternatives: tuple[str, ...]
    source: Source
    country: str
    terrain: Terrain
    round_trip: bool
    km: int
    minutes: int
    travelers: int
    trip_type: TripType


class Heard(Record):
    """The preferences: what was understood, in the planner's words, and what was not, in the traveller's."""

    understood: tuple[str, ...] = ()
    not_understood: tuple[str, ...] = ()


class Reading(Record):
    """The request's fields for wishes, as they were finally used. They can be sent again as they are."""

    start: str | None = None
    finish: str | None = None
    must_see: tuple[str, ...] = ()
    maybe_see: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    nights: dict[str, int] = Field(default_factory=dict)
    own_car: bool = False
    max_driving_hours: float | None = None


class ReadFrom(Record):
    """The words that one value of the reading came from. `name` is its place, if it has one."""

    field: str
    name: str
    said: str


class RouteReview(Record):
    """The route panel's verdict on the route of this plan. A vote's `suggestions` hold its complaints."""

    score: float
    passed: bool
    revisions: int
    votes: tuple[CastVote, ...]
    unread: int = 0
    """How many wishes the score leaves out, as they were not understood or are in question."""


class Advice(Record):
    """What a driver should know about one country on the route. It is model-written."""

    country: str
    name: str
    points: tuple[str, ...]


class TripPlan(Record):
    """`warnings` need the traveller's attention. `notes` say how the plan was made."""

    vehicle: Vehicle
    evaluation: Evaluation | None
    """None with the travellers' own vehicle, and in a comparison that runs without judges."""
    revisions: int
    passed: bool
    route_overview: str
    itinerary: tuple[Day, ...]
    costs: Costs
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    summary: Summary
    preferences: Heard
    budget: Budget
    cost_lines: tuple[CostLine, ...]
    wishes: tuple[WishResult, ...] = ()
    reading: Reading = Reading()
    read_from: tuple[ReadFrom, ...] = ()
    questions: tuple[Question, ...] = ()
    chatter: tuple[str, ...] = ()
    """What was typed that asks for nothing."""
    route_review: RouteReview | None = None
    before_you_go: tuple[Advice, ...] = ()
    currency: Rate | None = None
    """The traveller's currency, if it is not the euro. Every amount in a plan is in euros all the same."""
    dangers: tuple[str, ...] = ()
    """Areas that are occupied or at war, and that were asked for. They also lead the `warnings`."""
    miles: bool = False
    """Whether the page and the exports show miles beside kilometres."""
    left_out: tuple[LeftOut, ...] = ()
    other_route: OtherRoute | None = None
    rejected_cars: tuple[Rejected, ...] = ()
    changed: tuple[str, ...] = ()
    """How a plan that was changed differs from the one before, and why."""
    offers: tuple[Offer, ...] = ()
    """Controls for the words of a line that were not understood."""
    previous: str | None = None
    """The run whose plan was changed."""


class DayText(Record):
    """What the itinerary writer gives for one day. It is `replaced` if rules had to stand in for a model."""

    title: str
    description: str
    replaced: bool = False


class Bill(Record):
    """What the cost estimator gives."""

    costs: Costs
    lines: tuple[CostLine, ...]
    budget: Budget
