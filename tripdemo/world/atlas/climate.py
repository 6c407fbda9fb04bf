"""A rough climate for any place, which is enough to tell when one can swim, sail or hike there."""

from collections.abc import Collection
from enum import IntEnum

from tripdemo.world.atlas import land

ALL_YEAR = tuple(range(1, 13))


class Climate(IntEnum):
    """A `COLD` place has snow in winter. An `ALPINE` one, high or far north, has it into May."""

    TROPICAL = 0
    WARM = 1
    COOL = 2
    COLD = 3
    ALPINE = 4


def months_between(first: int, last: int) -> tuple[int, ...]:
    """Over the new year if need be: 11 and 2 give November to February."""
    return tuple((first + step - 1) % 12 + 1 for step in range((last - first) % 12 + 1))


def climate_at(lat: float, lon: float, tags: Collection[str] = ()) -> Climate:
    if abs(lat) < 29.3:
        return Climate.TROPICAL
    high = "ski" in tags or ("mountain" in tags and "beach" not in tags)
    # The west of Europe and of North America is mild for its latitude, and their interiors and Asia are not.
    continental = lat > 0 and (-122 < lon < -50 or lon > 45)
    british = -11 < lon < 2 and 49 < lat < 61
    if abs(lat) > 62.5 or (high and not british and abs(lat) > (35 if continental else 42)):
        return Climate.ALPINE
    if abs(lat) > 44 and land.relief_at(lat, lon) == land.ALPS:
        return Climate.COLD
    if lat > (40 if continental else 48 if lon > 16 else 57) and not british:
        return Climate.COLD
    return (
        Climate.COOL if abs(lat) > (35 if continental or high else 44.5 if lat > 0 else 40) else Climate.WARM
    )
