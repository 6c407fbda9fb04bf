"""The inputs of a recorded run, made again for resuming or forking it."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from inspect import Parameter
from typing import Any

from pydantic import TypeAdapter

from tripdemo.errors import InvalidRequest
from tripdemo.flow.inputs import read
from tripdemo.flow.replay.values import Values, not_stored, restored
from tripdemo.trace.classes import introduce
from tripdemo.trace.events import RunStarted
from tripdemo.trace.shapes import Unrestorable, is_lost


class RecordedInputs:
    """`parameters` and `readers` are those of the workflow as it is now."""

    def __init__(
        self,
        started: RunStarted,
        parameters: Mapping[str, Parameter],
        readers: Mapping[str, TypeAdapter[Any]],
    ) -> None:
        self._started, self._parameters, self._readers = started, parameters, readers

    def whole(self, key: str) -> Any:
        """Raises InvalidRequest if it was not stored whole."""
        started, reader = self._started, None
        if key in self._parameters:
            reader = partial(read, key, self._readers[key])
            introduce(self._parameters[key].annotation if key in started.shapes else None)
        with suppress(Unrestorable):
            return restored(started.inputs[key], started.shapes.get(key), reader)
        raise not_stored(key)

    def scope(self, given: Mapping[str, Any], values: Values) -> dict[str, Any]:
        """Those that are `given` again and the rest, each noted in `values`."""
        started, scope = self._started, dict(given)
        for key, value in given.items():
            # A client or the like is taken for the one that the run began with, whatever it has done since.
            shape = started.shapes.get(key)
            values.add(key, value, shape if is_lost(shape) else ..., is_input=True)
        for key in started.inputs.keys() - given.keys():
            shape = started.shapes.get(key)
            try:
                scope[key] = self.whole(key)
            except InvalidRequest:
                if shape and is_lost(shape) and shape["foreign"]:
                    raise
                scope[key] = self._as_shown(key)
                values.missing.add(key)
            values.add(key, scope[key], shape, is_input=True)
        return scope

    def _as_shown(self, key: str) -> Any:
        """Enough for finished steps to be known by. A step that has yet to run is refused it."""
        with suppress(InvalidRequest, KeyError):
            return read(key, self._readers[key], self._started.inputs[key])
        return self._started.inputs[key]
