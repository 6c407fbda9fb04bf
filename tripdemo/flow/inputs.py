"""What a workflow takes: each input's type and default, as declared or as its steps' functions say."""

from collections.abc import Iterable, Mapping
from inspect import Parameter
from typing import Any

from pydantic import BaseModel, PydanticUserError, TypeAdapter

from tripdemo.errors import InvalidRequest
from tripdemo.flow.replay.edits import problem_in
from tripdemo.flow.step import Step
from tripdemo.trace.shapes import from_json


def parameters_for(root: Step, names: Iterable[str], declared: Mapping[str, Any]) -> dict[str, Parameter]:
    """An input that nothing annotates is `Any`. It has a default if every step that reads it has one."""
    said = list(root._parameters())
    required = {key for _, step in root.walk() for key in step.inputs}
    parameters = {}
    for name in names:
        mine = [parameter for parameter in said if parameter.name == name]
        kinds = [
            p.annotation for p in mine if p.annotation is not p.empty and not isinstance(p.annotation, str)
        ]
        default = mine[0].default if mine and name not in required else Parameter.empty
        kind = next((each for each in (declared.get(name, Any), *kinds) if each is not Any), Any)
        if kind is Any and default not in (Parameter.empty, None):
            kind = type(default)
        parameters[name] = Parameter(
            name if name.isidentifier() else "input", Parameter.KEYWORD_ONLY, annotation=kind, default=default
        )
    return parameters


def request_in(parameters: Mapping[str, Parameter]) -> type[BaseModel] | None:
    kinds = [parameter.annotation for parameter in parameters.values()]
    only = kinds[0] if len(kinds) == 1 else None
    return only if isinstance(only, type) and issubclass(only, BaseModel) else None


def reader_of(parameter: Parameter) -> TypeAdapter[Any]:
    try:
        return TypeAdapter(parameter.annotation)
    except PydanticUserError:
        return TypeAdapter(Any)


def read(name: str, reader: TypeAdapter[Any], value: Any) -> Any:
    try:
        return from_json(reader, value)
    except ValueError as error:
        raise InvalidRequest(f"{name} does not fit: {problem_in(error)}", field=name) from error
