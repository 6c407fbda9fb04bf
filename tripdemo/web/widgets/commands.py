"""What the viewer's forms ask for: to fork, edit, answer, resume or rate the run on screen."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ValidationError

from tripdemo.errors import Conflict, InvalidRequest
from tripdemo.evals.ratings import rate
from tripdemo.runs import Run, Runner, Visitor, forking, resuming
from tripdemo.runs.storing import stored
from tripdemo.views.forms import fields_of, read_form
from tripdemo.web.widgets.fork_form import choices_for, edit_fields, step_at


class _Command(BaseModel):
    action: Literal["fork", "edit", "answer", "resume", "rate"]
    typed: dict[str, str] = {}
    loop: str | None = None
    span: int = 0
    question: str = ""
    round: int = 0
    score: int = 0


async def obey(runner: Runner, run_id: str, visitor: Visitor, sent: object) -> Run | None:
    """The run to show next, if the command began one or took one up."""
    try:
        command = _Command.model_validate(sent)
    except ValidationError:
        raise InvalidRequest("The form did not arrive whole. Reload the page, and try again.") from None
    match command.action:
        case "fork":
            return await _fork(runner, run_id, visitor, command.loop, command.typed)
        case "edit":
            return await _edit(runner, run_id, visitor, command.span, command.typed)
        case "resume":
            return await resuming.resume(runner, run_id, visitor)
        case "answer":
            question = (await runner.load(run_id, visitor)).trace.question
            if question is None or question.id != command.question:
                raise Conflict("This question has been answered already, so this answer was not counted.")
            answer = read_form(fields_of(question.reply_schema), command.typed)
            return await resuming.answer(runner, run_id, visitor, answer, question.id)
        case "rate":
            trace, where = (await runner.load(run_id, visitor)).trace, (command.loop or "", command.round)
            await stored(rate, runner.database, visitor.owner or "", trace, *where, command.score)
            return None


async def _fork(
    runner: Runner, run_id: str, visitor: Visitor, loop: str | None, typed: Mapping[str, str]
) -> Run:
    choices = choices_for(runner, await runner.load(run_id, visitor), loop)
    given = {name: text.strip() for name, text in typed.items() if text.strip()}
    options, of_loop = (
        {field.name: given[field.name] for field in fields if field.name in given}
        for fields in (choices.of_request, choices.of_loop)
    )
    candidate = next((each.read(given[each.name]) for each in choices.candidate if each.name in given), None)
    round = given.get("round", "")
    number = int(round) if round.isdecimal() and len(round) < 5 else 0
    by_node = {choices.loop.span.started.node or "": of_loop}
    return await forking.fork(runner, run_id, visitor, number, options, candidate, loop, by_node)


async def _edit(runner: Runner, run_id: str, visitor: Visitor, span: int, typed: Mapping[str, str]) -> Run:
    progress = await runner.load(run_id, visitor)
    for field in edit_fields(runner, progress, visitor, step_at(progress, span)):
        if field.name == typed.get("change"):
            text = typed.get(field.name, "")
            value = text if field.name == "model" else field.read(text)
            return await forking.edit(runner, run_id, visitor, span, **{field.name: value})
    raise InvalidRequest("Choose what to change.")
