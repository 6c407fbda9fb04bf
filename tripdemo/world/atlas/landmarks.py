"""Places that travellers name and that are smaller than a guide region: lakes, valleys, parks and coasts."""

import functools
from dataclasses import dataclass, replace

from tripdemo.world.atlas.climate import months_between
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.guide import Place, as_known, listed_at, read_tags, town_place
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.atlas.things import open_months
from tripdemo.world.files import DATA, once, read_rows, read_toml

_ON_THE_SPOT_KM = 3


@dataclass(frozen=True)
class Landmark:
    """`lat` and `lon` are where a driver goes to see it. Any stop within `km` of there is at the landmark."""

    name: str
    aliases: tuple[str, ...]
    country: str
    lat: float
    lon: float
    km: float
    base: str
    """The guide's stop that visits it, if `do` is empty. Else the town to sleep in, if one is needed."""
    tags: tuple[str, ...]
    do: str

    def holds(self, lat: float, lon: float) -> bool:
        return bool(straight_km(self.lat, self.lon, lat, lon) <= self.km)

    @functools.cached_property
    def bed(self) -> Place:
        if self.place.beds:
            return self.place
        town = gazetteer().find(self.base, self.lat, self.lon, km=150)
        return as_known(town_place(self.place.town if town is None else town))

    @functools.cached_property
    def place(self) -> Place:
        """The stop that visits it: the guide's own entry if there is one, or the town on the spot."""
        names = (self.name, *self.aliases) if self.do else (self.base,)
        if listed := listed_at(names, self.lat, self.lon, self.km):
            return listed
        towns = gazetteer()
        spot = Place(
            self.name,
            self.lat,
            self.lon,
            self.country,
            towns.nearest_in(self.country, self.lat, self.lon),
            sight=True,
            beds=not self.base,
            rank=2,
            hours=2 if self.km < 5 else 4,
            tags=self.tags,
            note=self.do,
            aka=self.aliases,
            open=open_months(self.name, self.lat, self.lon),
        )
        town = towns.find(self.base or self.name, self.lat, self.lon, km=_ON_THE_SPOT_KM)
        if town is None:
            return spot
        known = as_known(town_place(town))
        if known.note:
            return known if self.holds(known.lat, known.lon) else spot
        return replace(spot, name=self.base or self.name, town=town, sight=False, beds=True, open=())


def read_landmark(country: str, names: str, circle: str, base: str, tags: str = "", do: str = "") -> Landmark:
    name, *aliases = names.split("|")
    lat, lon, km = map(float, circle.split(","))
    return Landmark(name, tuple(aliases), country, lat, lon, km, base.strip("-"), read_tags(tags), do)


@once
def landmarks() -> tuple[Landmark, ...]:
    paths = sorted((DATA / "landmarks").glob("*.tsv"))
    return tuple(read_landmark(*row) for path in paths for row in read_rows(path))


@once
def _by_name() -> dict[str, list[Landmark]]:
    found: dict[str, list[Landmark]] = {}
    for landmark in landmarks():
        for key in {fold(name) for name in (landmark.name, *landmark.aliases)}:
            found.setdefault(key, []).append(landmark)
    return found


def landmarks_named(name: str) -> list[Landmark]:
    """Whatever the case, accents and spacing. A few names, such as Blue Lagoon, belong to several."""
    return _by_name().get(fold(name), [])


_CLOSURES = {name: months_between(*months) for name, months in read_toml("closures.toml").items()}


def is_shut(name: str, month: int | None) -> bool:
    """Whether a landmark is closed that is visited from an open town, as the Eagle's Nest is."""
    return month is not None and month not in _CLOSURES.get(name, (month,))
