"""Asks an OSRM server for the road between points. Answers are kept, and a failing server is left alone."""

import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import httpx2
import shapely
from pydantic import BaseModel, Field, ValidationError

SECONDS = 8.0
"""All that one plan may spend waiting for the server."""
_REST_SECONDS = 30
_MOST_KEPT = 4000
_MOST_BYTES = 20_000_000
_SNAP_METRES = 4000  # a stop that is farther than this from any road is off the server's map

LonLat = tuple[float, float]


class Road(NamedTuple):
    """`km` and `minutes` are for driving. Ferries and car trains are counted apart."""

    km: float
    minutes: float
    ferry_minutes: float
    ferries: int
    line: tuple[LonLat, ...]


class RouterDown(Exception):
    """The message completes "The router ...", and never holds its address, which may carry a password."""


class _Line(BaseModel):
    coordinates: list[LonLat] = Field(min_length=1)


class _Step(BaseModel):
    distance: float = Field(ge=0, lt=1e8)
    duration: float = Field(ge=0, lt=1e8)
    mode: str
    geometry: _Line


class _Leg(BaseModel):
    steps: list[_Step] = Field(min_length=2)


class _Route(BaseModel):
    legs: list[_Leg] = Field(min_length=1)


class _Reply(BaseModel):
    code: Literal["Ok", "NoRoute", "NoSegment"]
    routes: list[_Route] = []


def _road(route: _Route) -> Road:
    steps = [step for leg in route.legs for step in leg.steps]
    afloat = [step.mode in ("ferry", "train") for step in steps]
    driven = [step for step, carried in zip(steps, afloat, strict=True) if not carried]
    line = shapely.LineString([point for step in steps for point in step.geometry.coordinates]).simplify(
        0.002
    )
    minutes = sum(step.duration for step in driven) / 60
    return Road(
        km=sum(step.distance for step in driven) / 1000,
        minutes=minutes,
        ferry_minutes=sum(step.duration for step in steps) / 60 - minutes,
        ferries=sum(now and not before for before, now in zip([False, *afloat], afloat, strict=False)),
        line=tuple((lon, lat) for lon, lat in shapely.get_coordinates(line).round(4).tolist()),
    )


_lock = threading.Lock()
_kept: OrderedDict[tuple[str, str], Road | None] = OrderedDict()
_failed: dict[str, tuple[float, str]] = {}


class Router:
    """One plan's use of a server."""

    def __init__(self, url: str) -> None:
        self._url, self._seconds_left = url, SECONDS
        self._client: httpx2.Client | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._client:
            self._client.close()

    def road(self, points: Sequence[LonLat]) -> Road | None:
        """None where the server's map has no road through these points. Raises RouterDown."""
        key = self._url, ";".join(f"{lon:.5f},{lat:.5f}" for lon, lat in points)
        with _lock:
            if key in _kept:
                _kept.move_to_end(key)
                return _kept[key]
            until, why = _failed.get(self._url, (0, ""))
        if time.monotonic() < until:
            raise RouterDown(why)
        try:
            road = self._ask(key[1], len(points))
        except RouterDown as failure:
            _failed[self._url] = time.monotonic() + _REST_SECONDS, str(failure)
            raise
        with _lock:
            _kept[key] = road
            if len(_kept) > _MOST_KEPT:
                _kept.popitem(last=False)
        return road

    def _ask(self, coordinates: str, count: int) -> Road | None:
        began, late = time.monotonic(), RouterDown(f"did not answer within {SECONDS:g} seconds")
        radiuses = ";".join([str(_SNAP_METRES)] * count)
        query = f"overview=false&steps=true&geometries=geojson&generate_hints=false&radiuses={radiuses}"
        try:
            url, body = httpx2.URL(self._url), bytearray()
            # The client logs each request's address, so the password travels apart from it.
            self._client = self._client or httpx2.Client(
                auth=(url.username, url.password) if url.userinfo else None
            )
            path = f"{url.path.rstrip('/')}/route/v1/driving/{coordinates}"
            target = url.copy_with(
                userinfo=b"", path=path, query=b"&".join(filter(None, [url.query, query.encode()]))
            )
            with self._client.stream("GET", target, timeout=max(0.01, self._seconds_left)) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if time.monotonic() - began > self._seconds_left:
                        raise late
                    if len(body) > _MOST_BYTES:
                        raise RouterDown("sent too long an answer")
            reply = _Reply.model_validate_json(body)
        except httpx2.TimeoutException:
            raise late from None
        except (httpx2.HTTPError, httpx2.InvalidURL):
            raise RouterDown("could not be reached") from None
        except ValidationError:
            raise RouterDown(f"did not answer with an OSRM route (HTTP {response.status_code})") from None
        finally:
            self._seconds_left -= time.monotonic() - began
        return _road(reply.routes[0]) if reply.routes else None
