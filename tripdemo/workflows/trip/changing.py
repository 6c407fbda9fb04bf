"""Changes a finished plan as a line of text says. The page, REST and MCP all come through here."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tripdemo.errors import InvalidRequest, NotFound
from tripdemo.flow import Agent, Workflow
from tripdemo.runs import Run, Runner, Visitor
from tripdemo.runs.runner import body_of
from tripdemo.turns import ASKER, in_turn
from tripdemo.workflows.trip.plan import Reading, TripPlan
from tripdemo.workflows.trip.request.differences import changes
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.followup import changed_request, line_of
from tripdemo.workflows.trip.wishes.by_chat import has_work, read_rest, reader_of
from tripdemo.workflows.trip.wishes.english import read_english
from tripdemo.workflows.trip.wishes.marks import Clause
from tripdemo.workflows.trip.wishes.reader import destination_of, read_wishes
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.world import RouteBrief

WORKFLOW = "planTrip"
_WISHED_IN = ("destination", "preferences", *Reading.model_fields)


class Finished(NamedTuple):
    """A trip that was planned here. An early run has neither its wishes nor its route's brief."""

    request: TripRequest
    wishes: Wishes | None
    plan: TripPlan
    brief: RouteBrief | None


async def finished(runner: Runner, run_id: str) -> Finished:
    progress = await runner.load(run_id)
    trace = progress.trace
    if progress.imported or progress.heading.workflow != WORKFLOW:
        raise NotFound("Only a trip that was planned here has a plan.")
    if trace.started is None or trace.ended is None or trace.ended.status != "ok":
        raise NotFound(f"This run {'ended without a plan' if trace.ended else 'has no plan yet'}.")
    read = next((span.output for span in trace.spans.values() if span.name == "wishReader"), None)
    priced = next(
        (span.started.inputs for span in trace.spans.values() if span.name == "costEstimator"), None
    )
    brief = priced["route"].get("brief") if priced else None
    return Finished(
        TripRequest.model_validate(trace.started.inputs["request"]),
        Wishes.model_validate(read) if read else None,
        TripPlan.model_validate(trace.ended.output),
        RouteBrief.model_validate(brief) if brief else None,
    )


async def start_change(
    runner: Runner, earlier: Finished, text: str, visitor: Visitor, edits: Mapping[str, Any] | None = None
) -> Run:
    """`edits` are fields, in their JSON form, that take the place of the earlier request's."""
    ASKER.set(visitor.payer)
    line, fields = line_of(text), earlier.request.model_dump(mode="json")
    request = runner.read(WORKFLOW, fields | dict(edits or {}))
    # A plan that was given no date keeps the one that it got.
    request = request.model_copy(update={"start_date": request.start_date or earlier.plan.itinerary[0].date})
    same_text = all(getattr(request, name) == getattr(earlier.request, name) for name in _WISHED_IN)
    wishes = earlier.wishes if earlier.wishes and same_text else await in_turn(read_wishes, request)
    clauses = await _read_line(runner, line, request, wishes, visitor)
    plan = earlier.plan if request.destination == fields["destination"] else None
    brief = earlier.brief if same_text else None
    return await runner.start(
        WORKFLOW, await in_turn(changed_request, request, wishes, plan, line, clauses, brief), visitor
    )


async def _read_line(
    runner: Runner, line: str, request: TripRequest, wishes: Wishes, visitor: Visitor
) -> list[Clause]:
    """What a model reads may change the request itself, so it does so first, in a small run of its own."""
    near = await in_turn(destination_of, request, wishes)
    first = await in_turn(read_english, line, request, near)
    engine = runner.engines.get(request.options.engine, api_key=visitor.api_key)
    by_rules = first.reader == "rules" and not first.handicap
    if (model := reader_of(engine)) is None or by_rules or not has_work(first.clauses, engine):
        return first.clauses

    async def read(line: str) -> list[Clause]:
        return (await read_rest(line, first, request, near, engine)).clauses

    reader = Agent("wishReader", read, output="clauses", actor=model.name, description="Reads a change.")
    run = await runner.launch(
        Workflow(reader, inputs="line"), {"line": line}, visitor, engine, f"Reading “{line[:60]}”"
    )
    read_by_model: list[Clause] = await run.result()
    return read_by_model


async def change_trip(runner: Runner, run_id: str, text: str, visitor: Visitor) -> dict[str, Any]:
    """The body of `POST /trip/plan` for the changed trip, with sentences on the difference in `changed`."""
    earlier = await finished(runner, run_id)
    try:
        run = await start_change(runner, earlier, text, visitor)
    except InvalidRequest as error:
        if error.details.get("field") == "preferences":
            error.details["field"] = "text"
        raise
    body = await body_of(run)
    return body if run.question else body | {"changed": changes(earlier.plan, await run.result())}
