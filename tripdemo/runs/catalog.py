"""The workflows that a request can start, and how a request is read."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from tripdemo.errors import InvalidRequest
from tripdemo.flow import Workflow
from tripdemo.runs.run import Progress
from tripdemo.workflows import codegen, story, trip


@dataclass(frozen=True)
class Kind:
    """`build(request, engine)` gives the workflow. `pick(request, text)` reads a candidate for a fork."""

    request: type[BaseModel]
    build: Callable[..., Workflow]
    title: Callable[[Any], str]
    pick: Callable[[Any, str], Any] | None = None
    choices: Callable[[Any], list[str]] | None = None


def _opening(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 80 else f"{line[:79]}…"


KINDS = {
    "planTrip": Kind(
        trip.TripRequest,
        trip.build,
        lambda request: f"{request.destination}, {request.days} day{'s' * (request.days > 1)}",
        trip.pick_vehicle,
        trip.cars_for,
    ),
    "writeStory": Kind(story.StoryRequest, story.build, lambda request: _opening(request.topic)),
    "generateCode": Kind(codegen.CodeRequest, codegen.build, lambda request: _opening(request.input)),
}


def kind_of(progress: Progress) -> Kind | None:
    """What can run this run again, if anything can."""
    started = progress.trace.started
    if started is None or progress.imported or "engine" not in started.settings:
        return None
    return KINDS.get(started.workflow) if "request" in started.inputs else None


def read_request(workflow: str, fields: Mapping[str, Any]) -> BaseModel:
    try:
        return KINDS[workflow].request.model_validate(fields)
    except ValidationError as error:
        raise invalid(error.errors()) from None


def invalid(errors: Iterable[Mapping[str, Any]]) -> InvalidRequest:
    """Pydantic's errors as one, with a sentence for each field and none of the input repeated."""
    fields: dict[str, str] = {}
    for error in errors:
        path = [str(part)[:60] for part in error["loc"] if part != "body"]
        if error["type"] == "json_invalid":
            path, sentence = [], "This is not valid JSON."
        elif error["type"] == "extra_forbidden":
            sentence = "There is no such field."
        else:
            sentence = error["msg"].removeprefix("Value error, ").rstrip(".") + "."
        fields.setdefault(".".join(path) or "body", sentence)
    message = " ".join(f"{field}: {sentence}" for field, sentence in list(fields.items())[:10])
    return InvalidRequest(message, field=next(iter(fields)), fields=fields)
