"""A person's review of a tool call that a guardrail held: they approve it, decline it or correct it."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ConfigDict, Field, TypeAdapter

from tripdemo.flow.replay.asking import Asking, Reply
from tripdemo.trace.events import Event, Record
from tripdemo.trace.showing import jsonable
from tripdemo.trace.tree import Span, Trace

REVIEW = "review"  # the name of the question


class Correction(Record):
    """An answer to a review. `arguments` has those that are to change."""

    model_config = ConfigDict(extra="forbid")

    approve: bool = True
    arguments: dict[str, Any] = Field(default_factory=dict)


ANSWER: TypeAdapter[bool | Correction] = TypeAdapter(bool | Correction)


async def ask_for_review(
    text: str, about: Mapping[str, Any], parameters: Mapping[str, Any], given: Mapping[str, Any]
) -> bool | dict[str, Any]:
    """Yes, no, or the arguments that the person changed. `parameters` is the tool's JSON Schema."""
    shown = jsonable(given)
    with Asking(REVIEW, about, text, Reply(ANSWER, _form(parameters, shown), "bool")) as run:
        run.output = answer = _decision(await run.answer(), shown)
    return answer["arguments"] if isinstance(answer, dict) else answer


def _decision(answer: Any, shown: Mapping[str, Any]) -> bool | dict[str, Any]:
    """A form sends back every argument, and only those that differ are corrections."""
    if isinstance(answer := ANSWER.validate_python(answer), bool):
        return answer
    changed = {
        key: value for key, value in answer.arguments.items() if key not in shown or shown[key] != value
    }
    return {"arguments": changed} if answer.approve and changed else answer.approve


def _form(parameters: Mapping[str, Any], shown: Mapping[str, Any]) -> dict[str, Any]:
    """Each argument starts at its proposed value. The tool's own defaults stay out, as one may be a key."""
    fields = {
        name: {key: value for key, value in each.items() if key != "default"}
        | ({"default": shown[name]} if name in shown else {})
        for name, each in parameters.get("properties", {}).items()
    }
    arguments = {"arguments": {"type": "object", "properties": fields}} if fields else {}
    return {
        "type": ["boolean", "object"],
        "properties": {"approve": {"type": "boolean"}, **arguments},
        "required": ["approve"],
        "$defs": parameters.get("$defs", {}),
    }


def is_review(span: Span) -> bool:
    return (span.started.kind, span.name, span.started.node) == ("ask", REVIEW, None)


def correction_in(tool: Span) -> dict[str, Any]:
    """The arguments that a person changed in the call that this span records."""
    answers = [span.output for span in tool.children if is_review(span) and span.status == "ok"]
    return answers[-1]["arguments"] if answers and isinstance(answers[-1], dict) else {}


def labelled(call: Mapping[str, Any], answer: Any) -> dict[str, Any]:
    """A decision as a case for `tripdemo eval gate`. A call that had to be corrected was not one to allow."""
    decision = _decision(answer, call["arguments"])
    corrected = {"corrected": decision["arguments"]} if isinstance(decision, dict) else {}
    return {"request": call, "allowEligible": decision is True, **corrected}


def reviewed_cases(events: Iterable[Event]) -> list[dict[str, Any]]:
    """A labelled case for each call of a run on which a person has decided."""
    decided = (span for span in Trace(events).walk() if is_review(span) and span.status == "ok")
    latest = {span.started.parent: span for span in decided}
    return [labelled(span.started.inputs["call"], span.output) for span in latest.values()]
