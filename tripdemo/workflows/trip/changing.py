"""Changes a finished plan by edits or by a line of text. The page, REST and MCP all come through here."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tripdemo.errors import InvalidRequest, NotFound
from tripdemo.fields import read_request
from tripdemo.flow import Agent, Workflow
from tripdemo.runs import Run, Runner, Visitor
from tripdemo.turns import ASKER, in_turn
from tripdemo.workflows.trip.edits.applying import Asked, edited
from tripdemo.workflows.trip.edits.differences import NOTHING_CHANGED, changes, way_of
from tripdemo.workflows.trip.edits.earlier import Earlier
from tripdemo.workflows.trip.edits.follow_up import asks_to_undo, line_of, understood
from tripdemo.workflows.trip.edits.operations import Edits, Set
from tripdemo.workflows.trip.plan import TripPlan
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.keep import Offer
from tripdemo.workflows.trip.review.car.notes import rejections_in
from tripdemo.workflows.trip.wishes.by_chat import has_work, read_rest, reader_of
from tripdemo.workflows.trip.wishes.english import Read, read_english
from tripdemo.workflows.trip.wishes.marks import Clause
from tripdemo.workflows.trip.wishes.reader import read_wishes
from tripdemo.workflows.trip.wishes.vocabulary import Wishes

WORKFLOW = "planTrip"


class Changed(NamedTuple):
    """A new run, or the plan to go back to, or neither, and then `said` says why."""

    run: Run | None = None
    back_to: str = ""
    said: Sequence[str] = ()
    offers: Sequence[Offer] = ()


async def finished(runner: Runner, run_id: str, visitor: Visitor) -> Earlier:
    """A trip that was planned here."""
    progress = await runner.load(run_id, visitor)
    trace = progress.trace
    if progress.imported or progress.heading.workflow != WORKFLOW:
        raise NotFound("Only a trip that was planned here has a plan.")
    if trace.started is None or trace.ended is None or trace.ended.status != "ok":
        raise NotFound(f"This run {'ended without a plan' if trace.ended else 'has no plan yet'}.")
    request = TripRequest.model_validate(trace.started.inputs["request"])
    read = next((span.output for span in trace.spans.values() if span.name == "wishReader"), None)
    wishes = Wishes.model_validate(read) if read else await in_turn(read_wishes, request)
    # Plans up to 3e00e97 do not list the cars that were turned down, though their runs hold the notes.
    plan = TripPlan.model_validate({"rejectedCars": rejections_in(trace), **trace.ended.output})
    return Earlier(request, wishes, plan, run_id)


async def start_change(
    runner: Runner,
    earlier: Earlier,
    visitor: Visitor,
    *,
    text: str | None = None,
    edits: Sequence[Any] | None = None,
    fields: Mapping[str, Any] | None = None,
) -> Changed:
    """Give `text` or `edits`. `fields`, in their JSON form, are set too where they differ from the plan's."""
    ASKER.set(visitor.payer)
    if (text is None) == (edits is None):
        raise InvalidRequest("Give either text or edits.", field="text")
    old = earlier.request.model_dump(mode="json", exclude={"keep"})
    request = runner.read(WORKFLOW, old | dict(fields or {}))
    new = request.model_dump(mode="json")
    sets = [Set(field=name, value=new[name]) for name in old if new[name] != old[name]]
    if text is None:
        asked = Asked(read_request(Edits, {"edits": edits}).edits)
    else:
        read = await _read_line(runner, line := line_of(text), request, earlier, visitor)
        if asks_to_undo(read):
            return Changed(
                back_to=earlier.plan.previous or "", said=["There is no earlier plan to go back to."]
            )
        asked = await in_turn(understood, line, read, earlier)
        if not (asked.edits or asked.wishes or asked.car.complaint or sets):
            return Changed(said=asked.said, offers=asked.offers)
    request = await in_turn(edited, earlier, asked._replace(edits=[*sets, *asked.edits]))
    if text is not None and request.keep and _is_the_same(request, earlier):
        return Changed(said=request.keep.said, offers=asked.offers)
    return Changed(await runner.start(WORKFLOW, request, visitor))


def _is_the_same(request: TripRequest, earlier: Earlier) -> bool:
    keep, dated = request.keep, {"keep": None, "start_date": earlier.plan.itinerary[0].date}
    return bool(
        keep
        and keep.route
        and request.model_copy(update={"keep": None}) == earlier.request.model_copy(update=dated)
        and (way_of(keep.route.days), keep.car) == (way_of(earlier.days), earlier.plan.vehicle.model)
    )


async def _read_line(
    runner: Runner, line: str, request: TripRequest, earlier: Earlier, visitor: Visitor
) -> Read:
    """What a model reads may change the request itself, so it does so first, in a small run of its own."""
    near = await in_turn(lambda: earlier.near)
    first = await in_turn(read_english, line, request, near, earlier.shown)
    engine = runner.engines.get(request.options.engine, api_key=visitor.api_key)
    by_rules = first.reader == "rules" and not first.handicap
    if (model := reader_of(engine)) is None or by_rules or not has_work(first.clauses, engine):
        return first

    async def read(line: str) -> list[Clause]:
        return (await read_rest(line, first, request, near, engine, earlier.shown)).clauses

    reader = Agent("wishReader", read, output="clauses", actor=model.name, description="Reads a change.")
    run = await runner.launch(
        Workflow(reader, inputs="line"), {"line": line}, visitor, engine, f"Reading “{line[:60]}”"
    )
    return Read(await run.result(), model.name)


async def change_trip(
    runner: Runner, run_id: str, visitor: Visitor, text: str | None, edits: Sequence[Any] | None
) -> dict[str, Any]:
    """The body of `POST /trip/plan` for the changed trip. A line that changes nothing starts no run."""
    earlier = await finished(runner, run_id, visitor)
    try:
        outcome = await start_change(runner, earlier, visitor, text=text, edits=edits)
    except InvalidRequest as error:
        if text is not None and error.details.get("field") in ("preferences", "edits"):
            error.details["field"] = "text"
        raise
    if outcome.run:
        return await outcome.run.body()
    shown = await finished(runner, outcome.back_to, visitor) if outcome.back_to else earlier
    changed = changes(earlier.plan, shown.plan) if outcome.back_to else [NOTHING_CHANGED, *outcome.said]
    plan = shown.plan.model_copy(update={"changed": tuple(changed), "offers": tuple(outcome.offers)})
    return {"runId": shown.run_id, **plan.model_dump(mode="json")}
