"""Kinds of value that a step may return: those that are kept, and those that are hidden."""

import collections
import dataclasses
import datetime as dt
import enum
import io
import ipaddress
import threading
import uuid
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Generic, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
import pydantic
from pydantic import AfterValidator, BaseModel, Field, SecretStr

T = TypeVar("T")
SECRET = "hunter2-hunter2"


class Price(BaseModel):
    cents: Annotated[int, AfterValidator(lambda euros: euros * 100)]


class Dearer(Price):
    why: Any = None


class Basket(BaseModel):
    model_config = pydantic.ConfigDict(extra="allow")
    prices: list[Price] = Field(default=[], validation_alias="in", serialization_alias="out")
    more: dict = {}
    note: str = Field("", exclude=True)
    _seen: int = 0


class Box(BaseModel, Generic[T]):
    item: T


class Login(BaseModel):
    key: SecretStr


class Card(BaseModel):
    number: Annotated[str, pydantic.PlainSerializer(lambda number: number[-2:])]


@dataclasses.dataclass(frozen=True, slots=True)
class Doubled:
    n: Any

    def __post_init__(self):
        object.__setattr__(self, "n", [self.n, self.n])


class Pair(NamedTuple):
    a: Any
    b: Any


class Access(enum.IntFlag):
    READ, WRITE = 1, 2


class Name(str):
    pass


class Quote:
    def __init__(self, cents):
        self._cents, self.key = cents, SECRET


class Masked(BaseModel):
    headers: dict[str, str]

    @pydantic.field_serializer("headers", when_used="json")
    def _mask(self, headers):
        return dict.fromkeys(headers, "...")


class Derived(BaseModel):
    n: int
    _double: int

    def model_post_init(self, _):
        self._double = 2 * self.n


class Order:
    def __init__(self, cents):
        self._lock, self.lines = threading.Lock(), [Quote(cents)]


KEPT = [
    Derived(n=1),
    Price(cents=19),
    Basket(**{"in": [Dearer(cents=1, why=b"\xff")]}, more={"on": dt.date(2027, 5, 1), 3: (4,)}, other={1}),
    Box[Price](item=Price(cents=2)),
    pydantic.RootModel[list[dt.date]]([dt.date(2027, 1, 1)]),
    pydantic.TypeAdapter(dt.datetime).validate_python("2027-05-01T10:00+02:00"),
    pydantic.HttpUrl("https://example.org/a"),
    dt.datetime(2027, 10, 31, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Paris")),
    dt.time(9, tzinfo=dt.timezone(dt.timedelta(hours=2), "two")),
    Doubled(Decimal("1.10")),
    Pair(Access.READ | Access.WRITE, Access.READ),
    [Fraction(1, 3), 1j, -0.0, float("-inf"), 2**80, np.float64(1.5), np.int32(3), range(1, 9, 2), int],
    [Path("a/b"), PurePosixPath("/c"), uuid.UUID(int=7), ipaddress.ip_interface("192.0.2.1/24"), Name("x")],
    [
        collections.Counter("aab"),
        collections.OrderedDict(b=1, a=2),
        collections.deque([1], 3),
        bytearray(b"\0"),
    ],
    collections.defaultdict(list, a=[dt.timedelta(days=-1, microseconds=1)]),
    {1: "a", "1": "b", None: frozenset({(1, 2)}), frozenset(): ()},
    {"exact": ["list", 1], "lost": 2},
]
HIDDEN = [
    SecretStr(SECRET),
    [{"a": Login(key=SECRET)}],
    Basket(note=SECRET),
    Card(number=SECRET),
    Masked(headers={"key": SECRET}),
    [io.StringIO(SECRET)],
]
