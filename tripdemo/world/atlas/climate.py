"""Spans of months, and a rough guess at where winter brings snow."""

from collections.abc import Collection

from tripdemo.world.atlas import land

ALL_YEAR = tuple(range(1, 13))


def months_between(first: int, last: int) -> tuple[int, ...]:
    """Over the new year if need be: 11 and 2 give November to February."""
    return tuple((first + step - 1) % 12 + 1 for step in range((last - first) % 12 + 1))


def has_snow_in_winter(lat: float, lon: float, tags: Collection[str] = ()) -> bool:
    if abs(lat) < 29.3:
        return False
    high = "ski" in tags or ("mountain" in tags and "beach" not in tags)
    # The west of Europe and of North America is mild for its latitude, and their interiors and Asia are not.
    continental = lat > 0 and (-122 < lon < -50 or lon > 45)
    british = -11 < lon < 2 and 49 < lat < 61
    if abs(lat) > 62.5 or (abs(lat) > 44 and land.relief_at(lat, lon) == land.ALPS):
        return True
    is_high_enough = high and abs(lat) > (35 if continental else 42)
    is_far_enough_north = lat > (40 if continental else 48 if lon > 16 else 57)
    return not british and (is_high_enough or is_far_enough_north)
