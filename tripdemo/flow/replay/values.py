"""The values of a run: making them again from its events, and seeing that they would outlast a wait."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from pydantic import BaseModel

from tripdemo.errors import InvalidRequest
from tripdemo.flow.replay.matching import holds
from tripdemo.trace.exact import Exact, digest, exact
from tripdemo.trace.shapes import AS_DECLARED, Unrestorable, is_loose, is_lost, loose_shape, rebuilt
from tripdemo.trace.showing import SCALARS, is_closed, jsonable

Restore = Callable[[Any], Any]  # validates JSON as the type that a step declares


class Abridged(tuple[Any, ...]):
    """A tuple of which its readers' spans show only the `latest` items, and the hash of the `older` ones."""

    latest: int
    older: str

    @property
    def shown(self) -> list[Any]:
        return [f"{len(self) - self.latest} earlier ({self.older})", *jsonable(self[-self.latest :])]


def restored(data: Any, shape: Any, restore: Restore | None = None) -> Any:
    """A recorded value. One with a loose shape is validated again, which must change nothing."""
    if not is_loose(shape):
        return rebuilt(data, shape)
    if shape == AS_DECLARED:
        try:
            return restore(jsonable(data)) if restore else data
        except Exception:
            raise Unrestorable("It is now of another type.") from None
    if restore:  # the step's annotation comes first, since it names the class that is in use now
        with suppress(Exception):
            if loose_shape(value := restore(jsonable(data))) == shape:
                return _as_recorded(value, data)
    return _as_recorded(rebuilt(data, shape), data)


def _as_recorded(value: Any, data: Any) -> Any:
    """With what its validators did a second time undone. Raises Unrestorable if it still differs."""
    if not holds(jsonable(value), data):
        value = _undone(value, data)
    if not holds(jsonable(value), data) or exact(value).hidden:
        raise Unrestorable("It does not come back as it was.")
    return value


def _undone(value: Any, data: Any) -> Any:
    if isinstance(value, BaseModel) and isinstance(data, dict):
        keys = {name: field.serialization_alias or name for name, field in type(value).model_fields.items()}
        fields = {name: _undone(getattr(value, name), data[key]) for name, key in keys.items() if key in data}
        return value.model_copy(update=fields)
    if type(value) is list and isinstance(data, list) and len(value) == len(data):
        return list(map(_undone, value, data))
    return data if type(value) in (int, float) and type(data) is type(value) else value


@dataclass(slots=True)
class _Written:
    key: str
    value: Any
    data: Any  # a copy, if it is plain JSON
    is_input: bool


class Values:
    """Each value of a run as it was when it first appeared. With `given_again`, inputs need not be kept."""

    def __init__(self, *, given_again: bool = True) -> None:
        self._given_again = given_again
        self._first: dict[int, tuple[Any, Exact]] = {}  # by id, with the value so that the id stays its own
        self._written: dict[int, _Written] = {}
        self._unchecked: list[int] = []
        self._lost: list[_Written] = []
        self._unrepeatable: InvalidRequest | None = None
        self.missing: set[str] = set()  # the keys of hidden values, for which only their JSON stands

    def exact(self, value: Any) -> Exact:
        if type(value) in SCALARS or type(value) is Abridged:
            return Exact()
        if id(value) not in self._first:
            self._first[id(value)] = value, exact(value)
        return self._first[id(value)][1]

    def add(self, key: str, value: Any, shape: Any = ..., *, is_input: bool = False) -> Any:
        """Note an input or a step's result, and give its shape. One from the events has a `shape`."""
        if type(value) in SCALARS:
            return None
        if shape is ... or is_loose(shape):
            record = exact(value)
        else:
            record = exact(value)._replace(shape=shape) if is_lost(shape) else Exact(shape)
        self._first[id(value)] = value, record
        written = _Written(key, value, jsonable(value) if record.shape is None else None, is_input)
        if is_lost(record.shape):
            self._lost.append(written)
        else:
            self._written[id(value)] = written
            self._unchecked.append(id(value))
        return record.shape

    @property
    def are_all_kept(self) -> bool:
        return not self._lost

    def require(self, keys: Collection[str]) -> None:
        """Raises InvalidRequest if one of these is a missing input."""
        if self.missing and (missing := self.missing.intersection(keys)):
            raise not_stored(min(missing))

    def cannot_repeat(self, tool: str, result: Any) -> None:
        """A step that would run again after a wait has had this result from a call that happens only once."""
        advice = "Have the tool return plain data, a model or a dataclass"
        self._unrepeatable = _lost(tool, exact(result).lost, advice)

    def seal(self, value: Any) -> str:
        """A hash of all that is in a value."""
        return digest(value.shown if type(value) is Abridged else self.exact(value).shape or [value])

    def foreign_seals(self, values: Mapping[str, Any]) -> dict[str, str]:
        seals = {}
        for key, value in values.items():
            # What the kit's own patterns write is mostly of this kind, and is not worth looking into.
            if type(value) in SCALARS or (
                id(value) not in self._first and is_closed(cast(type, type(value)))
            ):
                continue
            if (record := self.exact(value)).foreign:
                seals[key] = record.shape["lost"]
        return seals

    def check(self, needed: Collection[str], *, afresh: bool = False) -> None:
        """Raises InvalidRequest unless each step after a wait would see what it would see now.

        `needed` is the keys that those steps read. Unless `afresh`, a kept value is looked at only once.
        """
        if self._unrepeatable:
            raise self._unrepeatable
        for number in self._written if afresh else self._unchecked:
            if self._has_changed(each := self._written[number]):
                raise _changed(each.key)
        self._unchecked = []
        for each in self._lost:
            record, is_needed = self.exact(each.value), each.key in needed
            if each.is_input:
                if not self._given_again and (record.foreign or is_needed):
                    raise _lost(each.key, record.lost, "Give it as plain data")
            elif is_needed and record.hidden:
                raise _lost(each.key, record.hidden, "Make it after the question")
            elif is_needed and afresh and exact(each.value).shape != record.shape:
                raise _changed(each.key)

    def _has_changed(self, each: _Written) -> bool:
        shape = self.exact(each.value).shape
        if shape is None:
            return bool(each.value != each.data)
        now = exact(each.value).shape
        # A class that has gained a field since the value was recorded gives another shape.
        return bool(now != shape and now != exact(rebuilt(None, shape)).shape)


def not_stored(key: str) -> InvalidRequest:
    return InvalidRequest(
        f"The input {key!r} cannot be made again from its JSON. Give it in `inputs`.", field=key
    )


def _lost(key: str, what: str, advice: str) -> InvalidRequest:
    return InvalidRequest(
        f"The run cannot wait for an answer, because {key!r} holds {what}, and that is not stored. {advice}.",
        field=key,
    )


def _changed(key: str) -> InvalidRequest:
    return InvalidRequest(
        f"The run cannot wait for an answer, because a step changed {key!r} in place, in a way that is not "
        "stored. Have the step return a new value.",
        field=key,
    )
