"""What a fork changes in a step: its output, its prompt or its model."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from tripdemo.errors import InvalidRequest, invalid
from tripdemo.flow.replay.values import Restore
from tripdemo.trace.events import ForkPoint
from tripdemo.trace.recorder import current
from tripdemo.trace.shapes import Unrestorable, loose_shape, rebuilt


def is_lasting(edit: ForkPoint) -> bool:
    """A new template or model holds for every later run of the step, and any other change for one run."""
    return edit.model is not None or (edit.prompt is not None and edit.old_prompt is None)


def merged(first: ForkPoint, second: ForkPoint) -> ForkPoint:
    """Two edits of one step as one, in which the second has the last word."""
    if first.replaced or second.replaced:
        return second
    prompt, old = second.prompt, second.old_prompt
    if prompt is None:
        prompt, old = first.prompt, first.old_prompt
    elif old == first.prompt:
        old = first.old_prompt
    return second.model_copy(
        update={"prompt": prompt, "old_prompt": old, "model": second.model or first.model}
    )


def models_named(point: ForkPoint | None) -> list[str]:
    """The models that a fork's edits have changed steps to, and that no later edit has changed again."""
    edits = point.edits if point else ()
    return list(dict.fromkeys({edit.node: edit.model for edit in edits if edit.model}.values()))


def replacement(point: ForkPoint, restore: Restore, like: Any = None) -> Any:
    """A fork's new value, as the type that the step declares, or else as that of the value `like`."""
    try:
        value = restore(data := rebuilt(point.value, point.shape))
        if value is data and point.shape is None and like is not None:
            with suppress(Unrestorable):
                return rebuilt(data, loose_shape(like))
        return value
    except ValueError as error:
        field = "candidate" if point.round else "output"
        raise InvalidRequest(f"The new {field} does not fit: {problem_in(error)}", field=field) from error


def problem_in(error: ValueError) -> str:
    return invalid(error.errors(), whole="").message if isinstance(error, ValidationError) else str(error)


def edited(model: Any, messages: Sequence[Any]) -> tuple[Any, Sequence[Any]]:
    """The model to ask and the messages to send, after any change that a fork makes to the running step."""
    step = current().step
    edit = step.edit if step else None
    if edit is None:
        return model, messages
    if edit.old_prompt is not None:
        new = {"content": edit.prompt}
        messages = [{**said, **new} if said.get("content") == edit.old_prompt else said for said in messages]
    return step.journal.models.get(edit.model, model), messages
