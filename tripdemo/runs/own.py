"""The entry of a builder's own workflow, worked out from the workflow itself."""

from collections.abc import Mapping
from inspect import Parameter
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, TypeAdapter, create_model

from tripdemo.flow import Workflow
from tripdemo.runs.entry import Entry
from tripdemo.trace.showing import jsonable
from tripdemo.words import clip


def entry_of(workflow: Workflow) -> Entry:
    holder = workflow.inputs[0] if workflow.request else None
    examples = [
        jsonable(example.get(holder, example) if holder else example) for example in workflow.examples
    ]
    return Entry(
        name=workflow.name,
        label=workflow.name,
        request=workflow.request or _request_of(workflow),
        build=lambda request, engine, **how: workflow,
        holder=holder,
        title=lambda request: _summary(jsonable(request)) or workflow.name,
        about=workflow.topology.description,
        examples={clip(_summary(example) or "Example", 48): example for example in examples},
        owns=lambda started: set(workflow.inputs) <= set(started.inputs),
    )


def _request_of(workflow: Workflow) -> type[BaseModel]:
    # Under aliases, since an input may have a name that a pydantic model keeps for itself, such as "copy".
    fields: dict[str, Any] = {
        f"input{at}": (
            _typed(parameter.annotation),
            Field(... if parameter.default is Parameter.empty else parameter.default, alias=name, title=name),
        )
        for at, (name, parameter) in enumerate(workflow.parameters.items())
    }
    config = ConfigDict(extra="forbid", serialize_by_alias=True)
    return create_model(f"{workflow.name}Inputs", __config__=config, **fields)


def _typed(annotation: Any) -> Any:
    """An input whose type has no JSON form takes whatever it is given."""
    try:
        TypeAdapter(annotation).json_schema()
    except PydanticUserError:
        return Any
    return annotation


def _summary(value: Any) -> str:
    if isinstance(value, Mapping | list):
        return ", ".join(filter(None, map(_summary, value.values() if isinstance(value, Mapping) else value)))
    return "" if value is None or isinstance(value, bool) else str(value)
