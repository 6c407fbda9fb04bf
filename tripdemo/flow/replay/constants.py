"""The JSON of values that cannot change, made once a run. A route is the input of some twenty steps."""

from typing import Any

from tripdemo.trace.exact import canonical, digest_of_text
from tripdemo.trace.showing import is_constant, jsonable


class Constants:
    def __init__(self) -> None:
        self._data: dict[int, tuple[Any, Any]] = {}  # by id, with the value so that the id stays its own
        self._texts: dict[int, str] = {}  # by the id of the JSON

    def jsonable(self, value: Any) -> Any:
        kind: type = type(value)
        if not is_constant(kind):
            return jsonable(value)
        if id(value) not in self._data:
            _, data = self._data.setdefault(id(value), (value, jsonable(value)))
            self._texts[id(data)] = canonical(data)
        return self._data[id(value)][1]

    def digest(self, inputs: dict[str, Any]) -> str:
        """The same as `exact.digest`."""
        members = (
            f"{canonical(key)}:{self._texts.get(id(data)) or canonical(data)}"
            for key, data in sorted(inputs.items())
        )
        return digest_of_text(f"{{{','.join(members)}}}")
