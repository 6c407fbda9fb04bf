"""Gathers the places that a trip could take in, says what each is worth, and picks where it starts."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from tripdemo.world.atlas.areas import Area, area_for, circle, stops_of
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.guide import Place, Region, town_place
from tripdemo.world.atlas.land import NO_LAND, Box, straight_km
from tripdemo.world.atlas.mapped import roads, rules
from tripdemo.world.atlas.sights import notable_towns, suburbs
from tripdemo.world.files import Floats, Ints, Mask
from tripdemo.world.names.lookup import readings
from tripdemo.world.names.near_trip import km_between
from tripdemo.world.roads.network import pieces_of
from tripdemo.world.route import RouteBrief

_HOME_WORTH = {1: 10, 2: 4.5, 3: 2.4}
_HIGHLIGHT_WORTH = {1: 6.5, 2: 3}
_FAME = {1: 0.85, 2: 0.7, 3: 0.6}
_NOTABLE = 8.5  # the renown of a town of 30,000 people with a name in 30 spellings
_DAY_TRIP_KM = 95
_SEASON_POINTS = 1.6
_MICROSTATES = ("MC", "VA", "SM", "LI", "GI")


@dataclass
class Pool:
    """The first place to be offered under an identity stands for it, at the best worth offered."""

    worth: dict[Place, float] = field(default_factory=dict)
    famous: list[Place] = field(default_factory=list)
    home: Region | None = None
    next_door: set[int | str] = field(default_factory=set)
    _places: dict[int | str, Place] = field(default_factory=dict)

    def offer(self, place: Place, worth: float) -> Place:
        place = self._places.setdefault(place.identity, place)
        self.worth[place] = max(worth, self.worth.get(place, 0))
        return place

    def offer_known(self, places: Sequence[Place], factors: Sequence[float]) -> None:
        """Guide stops and highlights, less those that are one already offered under another name."""
        worths = [factor * worth_of(place) for place, factor in zip(places, factors, strict=True)]
        lat, lon = np.array([(place.lat, place.lon) for place in (*places, *self.worth)]).reshape(-1, 2).T
        offered = np.arange(len(lat)) >= len(places)
        for at in np.argsort(-np.array(worths), kind="stable"):
            twins = offered & (np.abs(lat - lat[at]) < 0.025) & (np.abs(lon - lon[at]) < 0.035)
            if places[at].identity in self._places or not twins.any():
                self.offer(places[at], worths[at])
                offered[at] = True

    def keep_near(self, centres: Sequence[Place], km: float) -> None:
        """Beyond this distance, a place soon loses its worth."""
        away = dict(zip(self.worth, km_between(list(self.worth), centres).tolist(), strict=True))
        self.worth = {place: worth / max(1, away[place] / km) ** 3 for place, worth in self.worth.items()}
        self.famous = [place for place in self.famous if away[place] < km]

    def offer_towns(self, rows: Ints, count: int, best: float) -> None:
        """The gazetteer's notable towns, worth `best` at most and less as their notability falls."""
        found = notable_towns(rows, count, list(self.worth))
        scores = gazetteer().renown[[place.town for place in found]]
        for place, score in zip(found, scores, strict=True):
            # The fewer places there are already, the less a town has to show.
            if score > min(_NOTABLE, 5.5 + 0.35 * len(self.worth)) or len(self.worth) < 4:
                self.offer(place, best * float(np.clip(1 - (scores[0] - score) / 3, 0.3, 1)))


def worth_of(place: Place, *, at_home: bool = False) -> float:
    if place.region:
        worth = _HOME_WORTH[place.rank] * (1 if at_home else _FAME[place.region.fame])
    else:
        worth = _HIGHLIGHT_WORTH.get(place.rank, 0) if place.tags else 0  # with no tags it is only a bed
    if place.rank == 1:  # Rome and Venice outweigh the best of any one region
        return worth * max(1, place.hours / 6)
    # Among lesser stops, the gazetteer's word that a place is widely known breaks ties.
    renown = 0 if place.sight else float(gazetteer().renown[place.town])
    return worth * min(1.15, max(0.7, renown / 8))


def _mass(places: Sequence[Place]) -> Ints:
    return roads().mass(pieces_of(places))


def _as_hub(rows: Ints) -> Floats:
    """How likely each town is to have car hire and a way of getting there."""
    towns = gazetteer()
    size = np.log10(np.clip(towns.population[rows], 300, 3_000_000))
    return np.asarray(size + 0.5 * towns.airport[rows] + 0.2 * np.log2(towns.spellings[rows] + 1))


def pick_up_near(place: Place, km: float, allowed: Callable[[Place], bool]) -> Place:
    """The place itself if cars can be hired there, or else the likeliest town within reach."""
    towns = gazetteer()
    people = towns.population[place.town]
    pick_up = place.region is not None and place.region.pickup == place.name
    if allowed(place) and not place.sight and (people >= 25_000 or pick_up):
        return place
    rows = towns.inside(Box.around(place.lat, place.lon, km))[:300]
    rows = rows[
        (towns.country[rows] == place.country) & (roads().mass(towns.piece[rows]) == _mass([place])[0])
    ]
    away = straight_km(place.lat, place.lon, towns.lat[rows], towns.lon[rows])
    rows, away = rows[away <= km], away[away <= km]
    hub = np.minimum(_as_hub(rows), 6.6) - (towns.population[rows] < 5000)
    ranked = rows[np.argsort(away / (0.6 * km) - hub, kind="stable")]
    return next(filter(allowed, map(town_place, ranked.tolist())), town_place(place.town))


def meeting_places(areas: Sequence[Area]) -> list[Place]:
    """A well-known stop in each area, as close together as they come, so that one drive can touch all."""
    choices = []
    for area in areas:
        known = [] if area.place else stops_of(area) or area.known
        if known:  # whoever says France does not mean Corsica
            masses = _mass(known)
            known = list(itertools.compress(known, masses == Counter(masses.tolist()).most_common(1)[0][0]))
        best = min((place.rank for place in known), default=None)
        choices.append([p for p in known if p.rank == best] or [*filter(None, [area.anchor])])
    everywhere = [place for places in choices for place in places]
    apart = sum(km_between(everywhere, places) ** 2 for places in choices) ** 0.5
    middle = everywhere[int(np.argmin(apart - 8 * np.array([worth_of(place) for place in everywhere])))]
    return [places[int(km_between(places, [middle]).argmin())] for places in choices]


def _home(area: Area, inside: list[Place], brief: RouteBrief, pull: Sequence[Place]) -> Region | None:
    """The guide's region that best stands for an area, in this season and for these wishes."""
    if area.region:
        return area.region
    members: dict[int, list[Place]] = {}
    for place in inside:
        if place.region:
            members.setdefault(id(place.region), []).append(place)

    stops_in = Counter(place.country for place in inside)
    famous = [place for place in inside if place.region and place.rank == 1]

    def score(stops: list[Place]) -> float:
        region = stops[0].region
        assert region
        served = sum(min(3, sum(tag in stop.tags for stop in stops)) for tag in brief.interests)
        away = float(np.minimum(km_between(pull, stops), 1500).sum()) if pull else 0
        season = _SEASON_POINTS * (brief.month is None or brief.month in region.months)
        # Between equals: the better-known towns, in the country that has more to offer.
        renown = np.sort(gazetteer().renown[[stop.town for stop in stops]])[-4:].mean()
        standing = 0.25 * float(renown) + 0.5 * float(np.log(stops_in[region.country] + 1)) - 2 * region.fame
        # Whoever names a continent hopes for an open border or two.
        if len(stops_in) > 1 and brief.days > 7 and region.country in rules().open:
            near = itertools.compress(famous, km_between(famous, stops[:1]) < 300)
            standing += 0.7 * min(len({place.country for place in near} & rules().open), brief.days / 4)
        return 4 * len(stops) / len(region.stops) + standing + season + 0.8 * served - away / 25

    best = max((stops for stops in members.values() if len(stops) >= 4), key=score, default=None)
    return best[0].region if best and not (pull and km_between(pull[:1], best)[0] > 250) else None


def _hub(area: Area, inside: list[Place], reach: float, allowed: Callable[[Place], bool]) -> Place | None:
    """The town of the area that is best to arrive in and has the most to see around it."""
    towns = gazetteer()
    rows = area.towns[np.argsort(-_as_hub(area.towns), kind="stable")[:25]]
    if not len(rows):
        return None
    rows = rows[~suburbs(rows) | (np.arange(len(rows)) == 0)]
    sample = area.towns[np.argsort(-towns.renown[area.towns], kind="stable")[:60]]
    sights = [*inside, *map(town_place, sample.tolist())]
    lat, lon, worth = np.array([(place.lat, place.lon, worth_of(place) or 0.5) for place in sights]).T
    km = straight_km(towns.lat[rows, None], towns.lon[rows, None], lat, lon)
    mass = roads().mass(towns.piece[rows])[:, None]
    near = (km < np.where(mass == NO_LAND, 3, min(reach, 250))) & (mass == _mass(sights))
    # What is close counts for most, and a small island leaves little to drive.
    to_see = np.log(np.minimum(near / (1 + km / 100) @ worth, 80) + 1)
    room = np.log(np.clip((km * near).max(axis=1), 3, 30))
    ranked = rows[np.argsort(-_as_hub(rows) - to_see - 1.5 * room, kind="stable")]
    return next(filter(allowed, map(town_place, ranked.tolist())), None)


def reach_km(brief: RouteBrief) -> float:
    """How far from its start, as the crow flies, a round trip of this length can sensibly go."""
    pace = min(brief.max_drive_minutes, 360) / 360
    return max(40, (170 if brief.one_base else min(90 + 55 * brief.days, 620)) * (0.4 + 0.6 * pace))


def _within(centre: Place, km: float, rows: Ints) -> Ints:
    towns = gazetteer()
    near: Mask = straight_km(centre.lat, centre.lon, towns.lat[rows], towns.lon[rows]) < km
    near &= roads().mass(towns.piece[rows]) == _mass([centre])[0]
    return rows[near]


def around_place(pool: Pool, centre: Place, brief: RouteBrief) -> None:
    """A town or sight and its surroundings, in its own country."""
    towns, km = gazetteer(), min(70 + 20 * brief.days, 250, reach_km(brief))
    rows = _within(centre, km, towns.inside(Box.around(centre.lat, centre.lon, km)))
    codes = {centre.country, *(towns.country[rows] if centre.country in _MICROSTATES else ())}
    nearby = Area("around", centre.name, "land", 0, shape=circle(centre.lat, centre.lon, km)).known
    nearby = [p for p in nearby if p.country in codes or (p.region and p.region is centre.region)]
    if nearby:
        nearby = [
            place for place, same in zip(nearby, _mass(nearby) == _mass([centre])[0], strict=True) if same
        ]
    pool.offer_known(nearby, (1 - 0.65 * km_between(nearby, [centre]) / km).tolist())
    rows = _within(centre, km * 0.75, rows[np.isin(towns.country[rows], list(codes))])
    pool.offer_towns(rows, 8 + 2 * brief.days, 1 if len(nearby) > 5 else 2.5)


def around_area(
    pool: Pool, area: Area, brief: RouteBrief, pull: Sequence[Place], allowed: Callable[[Place], bool]
) -> Place:
    """One coherent part of an area, as near as may be to the places in `pull`. Returns its pick-up town."""
    if area.place or (area.kind == "country" and area.codes[0] in _MICROSTATES):
        assert area.anchor
        centre = pool.offer(area.anchor, 12)
        pool.famous.append(centre)
        around_place(pool, centre, brief)
        return pick_up_near(
            centre, min(30 + 35 * brief.days, 150, 5 + brief.max_drive_minutes * 0.4), allowed
        )

    inside, reach = area.known, reach_km(brief)
    home = _home(area, inside, brief, pull)
    own = stops_of(area) or [stop for stop in inside if home and stop.region is home]
    pool.home = pool.home or home
    for stop in own:
        place = pool.offer(stop, worth_of(stop, at_home=True))
        if stop.rank == 1:
            pool.famous.append(place)
    start = next((stop for stop in own if home and stop.name == home.pickup and allowed(stop)), None)
    if start is None and (towns := [stop for stop in own if not stop.sight and allowed(stop)]):
        start = towns[int(_as_hub(np.array([stop.town for stop in towns])).argmax())]
        start = start if area.region else pick_up_near(start, 110, allowed)
    if start is None and pull and km_between(pull[:1], [*inside, area.anchor or pull[0]])[0] < 1500:
        start = pick_up_near(pull[0], 110, allowed) if area.holds_places(pull[:1])[0] else None
    start = start or _hub(area, inside, reach, allowed) or area.anchor
    assert start
    if len(area.towns) < 25 and not home:
        start = pick_up_near(start, 60, allowed)

    # A region reaches as far as the province of the same name, where there is one.
    namesakes = (
        [a for a in readings(area.name) if a.kind != "place" and a.holds_places([start])[0]]
        if area.region
        else []
    )
    for part in dict.fromkeys([area, *(area_for(a.key) for a in namesakes if not a.region)]):
        places = inside if part is area else part.known
        away = km_between(places, [start])
        places = [place for place, km in zip(places, away, strict=True) if km < reach]
        if places and brief.days < 10:
            places = [p for p, same in zip(places, _mass(places) == _mass([start])[0], strict=True) if same]
        # On a short trip, even Rome must not pull the route away from the region that it is in.
        pull_away = 0.5 if area.region and part is area else min(1, 0.4 + brief.days / 20) if home else 1
        pool.offer_known(places, [pull_away] * len(places))
        if not home:
            pool.famous += [
                pool.offer(p, 0) for p in places if p.rank == 1 and km_between([p], [start])[0] < reach / 2
            ][:5]
        plenty = sum(worth > 2 for worth in pool.worth.values())
        if plenty < 8 + 3 * brief.days or brief.interests:
            pool.offer_towns(
                _within(start, min(reach, 450), part.towns), 8 + 2 * brief.days, 1.2 if plenty > 5 else 3.5
            )
    if not pool.worth or (km_between(list(pool.worth), [start]) < _DAY_TRIP_KM).sum() < 4:
        # The best of a big, thinly known area can all be too far for these days: offer what is close too.
        for place in notable_towns(_within(start, _DAY_TRIP_KM, area.towns), 4, [start, *pool.worth]):
            pool.offer(place, 0.8)
    if sum(place.hours or 3 for place in pool.worth) < 6 + 4 * brief.days and area.kind != "country":
        _spill_over(pool, area.anchor or start, brief)
    return start


def _spill_over(pool: Pool, centre: Place, brief: RouteBrief) -> None:
    """An area with too little in it for the days borrows from next door."""
    wider, own = Pool(), list(pool.worth) or [centre]
    around_place(wider, centre, brief)
    for (place, worth), km in zip(wider.worth.items(), km_between(list(wider.worth), own), strict=True):
        if 5 < km < (80 if len(own) < 4 else 20 + 3.5 * brief.days):
            pool.offer(place, min(worth / 2, 1 + brief.days / 10))
            pool.next_door.add(place.identity)


def along_road(pool: Pool, roadside: Area, brief: RouteBrief, areas: Sequence[Area]) -> None:
    """What lies beside the road. On a tour of some `areas`, what lies outside them counts for less."""
    places = roadside.known
    inside = np.any([area.holds_places(places) for area in areas], axis=0) if areas else np.ones(len(places))
    pool.offer_known(places, np.where(inside, 0.8 if areas else 1, 0.45).tolist())
    thin = len(places) <= 3 * brief.days and not areas
    pool.offer_towns(roadside.towns, 15 + 2 * brief.days, 2.2 if thin else 1.2)
