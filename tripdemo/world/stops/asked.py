"""The names in a brief, tied to real places near the trip."""

import calendar
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tripdemo.world.atlas.areas import Area, area_for
from tripdemo.world.atlas.drives import Drive
from tripdemo.world.atlas.guide import Place, as_known, town_place
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.landmarks import is_shut
from tripdemo.world.atlas.unsafe import warning_of, warnings_for
from tripdemo.world.files import Mask
from tripdemo.world.names.near_trip import km_between, locate, radius_km, remoteness
from tripdemo.world.phrases import season
from tripdemo.world.route import Destination, RouteBrief, Unmet
from tripdemo.world.wishes import Kind

_MOST_NAMES = 40
_FASTEST_KM_A_MINUTE = 1.7
_VERBS = {"start": "starts", "finish": "finishes"}
_SHUNNED = {"ferry": "a ferry", "gravel": "some gravel"}


class WishedStay(NamedTuple):
    name: str
    area: Area
    bed: Place
    nights: int


class Wished:
    """A name that means nothing, or a wish that is given up, goes into `unmet` with the reason."""

    def __init__(self, destination: Destination, brief: RouteBrief) -> None:
        self.brief, self.unmet = brief, list[Unmet]()
        self.areas = [area_for(key) for key in destination.keys]
        self.risked = self._risked()
        """The warnings of the unsafe areas that were asked for. The route stays out of all others."""
        self.round_trip, self.avoid_roads = brief.round_trip, brief.avoid_roads
        self.skip = self._found("place", brief.skip, "so there was nothing to leave out", wanted=False)
        for name, area in list(self.skip.items()):
            if any(
                area.key == own.key or (area.kind == "country" and _holds(area, own)) for own in self.areas
            ):
                why = f"{area.name} cannot be skipped: the trip was asked for there."
                self.refuse("place", name, why, wanted=False)
                del self.skip[name]
        self.no_night = self._found("stay", brief.no_night_at, "so there was nothing to avoid", wanted=False)
        self.start = self._end("start", brief.start_at)
        self.finish = self._end("finish", brief.finish_at)

        seen = self._found("place", brief.must_see, "so it is not on the route")
        self.must_see = {name: self.best_stop(area) for name, area in seen.items() if not area.drive}
        for name, area in seen.items():
            if brief.month and is_shut(area.name, brief.month):
                self.refuse("place", name, f"{name} is usually closed in {calendar.month_name[brief.month]}.")
                del self.must_see[name]
        optional = (*brief.maybe_see, *brief.proposed)
        proposed = self._found("place", optional, "so a verified stop takes its place", optional=True)
        self.proposed = {name: self.best_stop(area) for name, area in proposed.items()}
        stays = self._found("stay", [stay.place for stay in brief.stays], "so no night is spent there")
        nights = {stay.place: stay.nights for stay in brief.stays}
        self.stays = [
            WishedStay(name, area, self.best_bed(area), nights[name]) for name, area in stays.items()
        ]

        driven = self._found("drive", brief.drives, "so it is not followed")
        self.must_see |= {name: self.best_stop(area) for name, area in driven.items() if not area.drive}
        self.drives = dict[str, Drive]()
        for name, area in ({area.name: area for area in self.areas} | driven | seen).items():
            if area.drive and area.drive not in self.drives.values() and self._drivable(name, area):
                self.drives[name] = area.drive
        self.ground = [area for area in self.areas if area.drive not in self.drives.values()]
        """The destination's areas, less the drives that are followed."""
        self.one_way = destination.one_way and len(self.ground) > 1
        if destination.one_way and len(self.ground) == 1:  # "Dublin to the Wild Atlantic Way"
            if self.ground[0] is self.areas[0]:
                self.start = self.start or self.ground[0].anchor
            else:
                self.finish = self.finish or self.ground[0].anchor
            self.ground = []

    def _risked(self) -> list[str]:
        brief = self.brief
        names = (
            brief.start_at,
            brief.finish_at,
            *brief.must_see,
            *brief.maybe_see,
            *brief.drives,
            *(s.place for s in brief.stays),
        )
        named = (locate(name, self.areas) for name in names[: 2 * _MOST_NAMES] if name)
        return list(dict.fromkeys(filter(None, map(warning_of, [*self.areas, *filter(None, named)]))))

    def is_safe(self, places: Sequence[Place]) -> Mask:
        return np.isin(warnings_for(places), ["", *self.risked])

    def refuse(self, kind: Kind, name: str, why: str, *, wanted: bool = True, optional: bool = False) -> None:
        self.unmet.append(Unmet(kind=kind, name=name, why=why, wanted=wanted, optional=optional))

    def _found(self, kind: Kind, names: Sequence[str], so: str, **how: bool) -> dict[str, Area]:
        found = {name: locate(name, self.areas) for name in names[:_MOST_NAMES]}
        for name in dict.fromkeys(names):
            if name not in found:
                why = f"Only the first {_MOST_NAMES} names are read, so not “{name[:80]}”."
                self.refuse(kind, name, why, **how)
            elif found[name] is None:
                why = f"“{name[:80]}” was not found in the guide or the gazetteer, {so}."
                self.refuse(kind, name, why, **how)
        return {name: area for name, area in found.items() if area}

    def beyond_reach(self, km: float) -> bool:
        """Whether even a straight road of this length could not be driven in the days."""
        return km > 300 + _FASTEST_KM_A_MINUTE * self.brief.days * max(self.brief.max_drive_minutes, 360)

    def _end(self, kind: Kind, name: str | None) -> Place | None:
        area = self._found(kind, [name], f"so the trip {_VERBS[kind]} elsewhere").get(name) if name else None
        if not name or not area or not area.anchor:
            return None
        if self.beyond_reach(km := remoteness(area, self.areas)):
            why = f"it is about {round(km, -2):,.0f} km away, too far to drive in these days"
            self.refuse(kind, name, f"The trip does not {kind} in {area.name}: {why}.")
            return None
        return self.best_bed(area) if area.place and self.brief.one_base else as_known(area.anchor)

    def _drivable(self, name: str, area: Area) -> bool:
        assert area.drive
        if (month := self.brief.month) and month not in area.drive.open:
            closed = f"Part of {area.name} is usually closed in {calendar.month_name[month]}"
            self.refuse("drive", name, f"{closed}. It can be driven from {season(area.drive.open)}.")
        elif self.beyond_reach(km := remoteness(area, self.areas)):
            self.refuse("drive", name, f"{area.name} is about {round(km, -2):,.0f} km from this trip.")
        else:
            return True
        return False

    def best_of(self, places: Sequence[Place]) -> Place | None:
        """The best known, unless another is much nearer to the trip."""
        marks = [*filter(None, [self.start, *(area.anchor for area in self.areas)])]
        month = self.brief.month
        places = [
            p for p, may in zip(places, self.may_visit(places), strict=True) if may and p.is_open(month)
        ]
        away = dict(zip(places, km_between(places, marks).tolist(), strict=True))
        return min(places, key=lambda p: p.rank + (not p.region) - p.hours / 12 + away[p] / 300, default=None)

    def best_stop(self, area: Area) -> Place:
        """A wish to see a whole area is met by one of its best stops."""
        assert area.anchor
        return as_known(area.place or self.best_of(area.known) or area.anchor)

    def best_bed(self, area: Area) -> Place:
        assert area.anchor
        if area.landmark and not area.anchor.beds:
            return area.landmark.bed
        place = area.place or self.best_of([place for place in area.known if place.beds]) or area.anchor
        return as_known(place if place.beds else town_place(place.town))

    def give_up_one(self, because: str, *, no_road: bool) -> bool:
        """Drop the wish that does most to keep the trip from fitting. False if there is none left."""
        if no_road and (shunned := [road for road in self.avoid_roads if road in ("ferry", "gravel")]):
            self.avoid_roads = tuple(road for road in self.avoid_roads if road != shunned[0])
            why = f"The trip cannot be driven without {_SHUNNED[shunned[0]]}."
            self.refuse("road", shunned[0], why, wanted=False)
            return True
        if self.round_trip and (self.one_way or self.drives):
            self.round_trip = False
            self.refuse("round_trip", "", f"The trip does not come back to its start: {because}.")
            return True
        marks = [place for area in self.areas for place in (area.anchor, *area.known) if place]
        ends = [place for place in (self.finish, self.start) if place]
        if not ends:
            return False
        far = ends[int(km_between(ends, marks).round(-2).argmax())]
        if self.finish and self.finish.identity == far.identity:
            self.refuse(
                "finish", self.brief.finish_at or "", f"The trip does not finish in {far.name}: {because}."
            )
            self.finish = None
        if self.start and self.start.identity == far.identity:
            self.refuse(
                "start", self.brief.start_at or "", f"The trip does not start in {far.name}: {because}."
            )
            self.start = None
        return True

    def allows(self, place: Place) -> bool:
        return bool(self.may_visit([place])[0])

    def may_visit(self, places: Sequence[Place]) -> Mask:
        skipped = [lie_in(places, area) for area in self.skip.values()]
        return np.asarray(~np.any([~self.is_safe(places), *skipped], axis=0))

    def may_sleep_in(self, places: Sequence[Place]) -> Mask:
        barred = [lie_in(places, area) for area in (*self.skip.values(), *self.no_night.values())]
        return np.asarray(~np.any([np.zeros(len(places), dtype=bool), *barred], axis=0))


def lie_in(places: Sequence[Place], area: Area) -> Mask:
    if not area.place:
        return area.holds_places(places)
    centre = area.landmark or area.place
    (lat, lon) = np.array([(p.lat, p.lon) for p in places]).reshape(-1, 2).T
    return straight_km(centre.lat, centre.lon, lat, lon) <= radius_km(area)


def _holds(area: Area, other: Area) -> bool:
    return other.anchor is not None and bool(area.holds_places([other.anchor])[0])
