"""What is asked of a route, and what comes back."""

import re
from typing import Literal, get_args

from pydantic import Field

from tripdemo.trace import Record
from tripdemo.world.wishes import Unmet as Unmet

Terrain = Literal["flat", "hills", "coast", "mountain", "desert", "gravel"]
Source = Literal["guide", "gazetteer"]
Effort = Literal["step_free", "gentle", "any"]
Tag = Literal[
    "beach", "lake", "mountain", "nature", "wildlife", "hiking", "scenic", "history", "art", "food", "wine",
    "city", "village", "family", "romantic", "adventure", "ski", "spa", "nightlife", "shopping", "desert",
    "waterfall",
]  # fmt: skip
TAGS: tuple[str, ...] = get_args(Tag)
MOST_DAYS, MOST_DRIVE_MINUTES = 30, 720
_WITHIN = {"step_free": ("easy",), "gentle": ("easy", "steps"), "any": ("easy", "steps", "hike")}


class Destination(Record):
    """A name as it was understood. Each of the alternatives can be typed in to get that reading."""

    reading: str
    alternatives: tuple[str, ...] = ()
    country: str
    keys: tuple[str, ...]
    """One key for each area that was named, in order."""
    one_way: bool = False
    respelt: tuple[tuple[str, str], ...] = ()
    """Each misspelt name, and the one that it was taken for."""


class Stay(Record):
    """So many nights in a row in a town, or anywhere within a region."""

    place: str
    nights: int = Field(ge=1, le=MOST_DAYS)


class Timing(Record):
    """When to be at a place: on one of these `days`, for one of those nights, or `before` another place."""

    place: str
    days: tuple[int, ...] = ()
    night: bool = False
    before: str = ""


class RouteBrief(Record):
    """The wishes that shape a route. Places are names as people type them, and are read near the trip."""

    days: int = Field(ge=1, le=MOST_DAYS)
    month: int | None = Field(default=None, ge=1, le=12)
    max_drive_minutes: int = Field(default=360, ge=0)
    interests: tuple[str, ...] = ()
    offering: tuple[tuple[str, ...], ...] = ()
    """For each interest that is narrower than a tag, such as hot springs, the places that offer it."""
    avoid: tuple[str, ...] = ()
    """Tags to see less of. Places to stay away from are in `skip`."""
    skip: tuple[str, ...] = ()
    must_see: tuple[str, ...] = ()
    maybe_see: tuple[str, ...] = ()
    """Places to take in if they fit beside the must-sees."""
    timings: tuple[Timing, ...] = ()
    direction: str | None = None
    """One of DIRECTIONS."""
    start_at: str | None = None
    one_base: bool = False
    style: str = "roadtrip"
    proposed: tuple[str, ...] = ()
    """Stops that a model or a reviser suggests. They rank below must-sees."""
    finish_at: str | None = None
    round_trip: bool = False
    """Come back to the start even from an "A to B" or a linear named drive."""
    drives: tuple[str, ...] = ()
    """Named drives to follow, each in its own order."""
    stays: tuple[Stay, ...] = ()
    nights_each: int = Field(default=1, ge=1, le=MOST_DAYS)
    """The fewest nights in a row in each bed."""
    night_half_way: bool = False
    max_drive_km: int | None = Field(default=None, ge=0)
    """A daily limit that holds as well as `max_drive_minutes`."""
    effort: Effort = "any"
    no_night_at: tuple[str, ...] = ()
    last_day_minutes: int | None = Field(default=None, ge=0)
    """The most driving on the last day, which is then also kept short."""
    max_day_hours: float | None = Field(default=None, ge=1)
    """The longest day, driving and visits together. It is otherwise 10 hours, or 9 for a family."""
    rest_days: int | None = Field(default=None, ge=0)
    """How many days to keep free. Otherwise a long trip has about one a week."""
    avoid_roads: tuple[str, ...] = ()
    """Seasonal roads, by name, to go round even where they are open."""
    search: int = Field(default=1, ge=1, le=3)
    """Above 1, more candidates and more tours are tried, which takes longer."""
    from_home: bool = False
    """The trip starts where the party lives, so there is nothing to see there."""
    keep: tuple[str, ...] = ()
    """The stops of an earlier route, in order, to keep as far as the other wishes allow."""
    keep_nights: tuple[str, ...] = ()
    """That route's `overnight` for each day, likewise."""


class Spot(Record):
    """A place that a name was found to mean. A stop is at it if `holds` says so."""

    name: str
    kind: Literal["town", "landmark", "region", "drive"]
    lat: float
    lon: float
    km: float
    """Its radius. For a drive, how near a stop must be to one of the `waypoints`."""
    country: str
    key: str
    away_km: float = 0
    """How far it lies outside the destination near which it was looked for."""
    waypoints: tuple[tuple[str, float, float], ...] = ()
    """A drive's places in order, as name, latitude and longitude."""


_WEEK = ("Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur", "Sun")
_WEEKDAY = re.compile(rf"(?<!Bloody )\b({'|'.join(_WEEK)})days?\b(?! (?:Harbor|Falls|Mosque|Island|River))")


class Thing(Record):
    """One thing to do at a place. It is model-written. `text` is a clause, such as "Swim in the lake"."""

    text: str
    kinds: tuple[str, ...]
    months: tuple[int, ...]
    hours: float
    effort: Literal["easy", "steps", "hike"]
    suits: Literal["all", "kids", "teens", "adults"]
    """Children love what is for "kids". What is for "teens" is too hard or daring for small ones."""
    time: Literal["any", "morning", "evening"]

    def is_on(self, weekday: int) -> bool:
        """A Sunday market is held on no other day. Monday is 0."""
        named = {_WEEK.index(day) for day in _WEEKDAY.findall(self.text)}
        named |= {5, 6} if "weekend" in self.text.lower() else set()
        return weekday in named or not named

    def fits(self, month: int | None, effort: Effort = "any") -> bool:
        return (month is None or month in self.months) and self.effort in _WITHIN[effort]


class Stop(Record):
    """A place on the route. `visit` is false where the party only sets out, sleeps or hands back the car."""

    name: str
    lat: float
    lon: float
    country: str
    tags: tuple[str, ...] = ()
    note: str = ""
    visit: bool = True
    hours: float = 0
    things: tuple[Thing, ...] = ()
    """What a plan suggests doing there on that day. Its `note` says the same in words."""


class Leg(Record):
    """A drive. `km` and `minutes` are on the road; a ferry's wait and crossing come on top."""

    start: str
    end: str
    km: int
    minutes: int
    terrain: Terrain
    ferry: bool = False
    ferry_minutes: int = 0
    crossings: int = 1
    """How many ferries, on a leg that has any."""
    path: tuple[tuple[float, float], ...] = ()
    """The (lon, lat) points between the ends, which trace the course of the road."""
    source: Literal["estimate", "router"] = "estimate"
    uncertain: bool = False
    """The estimate rests on a presumed road, or on a very long way round, so it may be far out."""
    seasonal_roads: tuple[str, ...] = ()
    """The passes and park roads on the way that close for part of the year."""
    crossing_names: tuple[str, ...] = ()
    """The named ferries and car trains on the way, and any bridges that the map lacks."""
    countries: tuple[tuple[str, int, int], ...] = ()
    """Each country on the way, with the km driven there and how many of them are on motorways."""


class RouteDay(Record):
    """One day. `overnight` on the last day is where the trip ends."""

    day: int
    stops: tuple[Stop, ...]
    legs: tuple[Leg, ...]
    overnight: str
    km: int
    minutes: int
    rest: bool = False


class LeftOut(Record):
    """A place near the route, with the day on which it would fit best and the driving that it would add."""

    name: str
    lat: float
    lon: float
    day: int
    minutes: int
    note: str


class OtherRoute(Record):
    """A really different way to spend the same days. Each day's stops lead from one bed to the next."""

    km: int
    minutes: int
    sights: tuple[str, ...]
    """What it sees that the first route does not, the best first."""
    days: tuple[tuple[Stop, ...], ...]


class Route(Record):
    """A whole drive: the days' stops, read in order, lead from pick-up to drop-off."""

    reading: str
    alternatives: tuple[str, ...] = ()
    source: Source
    country: str
    terrain: Terrain
    round_trip: bool
    km: int
    minutes: int
    notes: tuple[str, ...] = ()
    dangers: tuple[str, ...] = ()
    """A warning for each area, occupied or at war, that was asked for or that the route stops in."""
    provenance: str = ""
    """Names the stops that the guide did not supply, where it supplied the others."""
    unmet: tuple[Unmet, ...] = ()
    drives: tuple[str, ...] = ()
    """The named drives that the route follows, in whole or in part."""
    router_failure: str = ""
    """Why some legs are estimates although a router was given. It is also among the notes."""
    days: tuple[RouteDay, ...]
    left_out: tuple[LeftOut, ...] = ()
    other: OtherRoute | None = None
