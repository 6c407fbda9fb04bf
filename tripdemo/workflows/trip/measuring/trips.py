"""Running a set of trips under each set-up of the review loop."""

import json
import time
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from tripdemo.errors import InvalidRequest, TripdemoError
from tripdemo.fields import invalid
from tripdemo.flow import Escalation
from tripdemo.models import Engine
from tripdemo.trace import Event, Record, Trace
from tripdemo.trace.events import ModelChosen, Noted, RoundDecided
from tripdemo.workflows.trip import TripRequest, build
from tripdemo.workflows.trip.measuring.quality import Quality, measure
from tripdemo.workflows.trip.measuring.shared_calls import SharedCalls

TRIPS = Path(__file__).with_name("trips.jsonl")
_WARM_UP = {"destination": "Tuscany", "days": 1, "travelers": 2, "tripType": "roadtrip", "budget": "moderate"}


@dataclass(frozen=True)
class Setup:
    label: str
    judges: tuple[str, ...] | None = None
    """None is the request's own panel."""
    when_high: bool = True
    when_low: bool = False
    """Whether the enhanced model revises after a score above the request's `escalateAbove`, and otherwise."""

    def escalation(self, mark: float) -> Escalation:
        return Escalation(self.label, lambda score: self.when_high if score > mark else self.when_low, mark)


SETUPS = {
    "no-loop": Setup("No loop", judges=()),
    "one-judge": Setup("One judge (comfort)", judges=("comfort",)),
    "panel": Setup("Panel, escalate high"),
    "low": Setup("Panel, escalate low", when_high=False, when_low=True),
    "base": Setup("Panel, always base", when_high=False),
    "enhanced": Setup("Panel, always enhanced", when_low=True),
}


class Outcome(Record):
    """One trip under one set-up, and a line of a results file. `passed` is None where nobody voted."""

    engine: str
    setup: str
    trip: str
    passed: bool | None = None
    quality: Quality | None = None
    error: str | None = None
    rounds: int = 0
    revisers: tuple[str, ...] = ()
    sentences: int = 0
    sentences_replaced: int = 0
    tokens: int | None = None
    cost_usd: float | None = None
    seconds: float = 0


def key_of(request: TripRequest) -> str:
    return request.model_dump_json(exclude_defaults=True)


def name_of(engine: Engine) -> str:
    models = [model.name for model in (engine.base, engine.enhanced) if model]
    return f"{engine.name} ({' and '.join(models)})" if models else engine.name


def _lines(path: Path) -> list[tuple[int, str]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InvalidRequest(
            f"{path} cannot be read: {getattr(error, 'strerror', 'it is not UTF-8')}."
        ) from None
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def read_trips(path: Path) -> list[TripRequest]:
    """One body of `POST /trip/plan` a line. A trip that is given twice counts once."""
    trips = []
    for number, line in _lines(path):
        try:
            trips.append(TripRequest.model_validate(json.loads(line)))
        except ValidationError as error:
            raise InvalidRequest(f"{path}, line {number}: {invalid(error.errors()).message}") from None
        except ValueError:
            raise InvalidRequest(f"{path}, line {number}: this is not JSON. Give one trip a line.") from None
    if not trips:
        raise InvalidRequest(f"{path} has no trips.")
    return list(dict.fromkeys(trips))


def read_outcomes(path: Path) -> list[Outcome]:
    outcomes = []
    for number, line in _lines(path):
        try:
            outcomes.append(Outcome.model_validate_json(line))
        except ValidationError:
            raise InvalidRequest(f"{path}, line {number}: this is not a result of tripdemo eval.") from None
    return outcomes


async def evaluate(
    engine: Engine,
    trips: Sequence[TripRequest],
    setups: Sequence[str],
    done: Collection[tuple[str, str]] = (),
) -> AsyncIterator[Outcome]:
    """Each trip under each set-up, but for the (trip key, set-up) pairs `done`. Hold `engine.ready`."""
    calls = SharedCalls(engine)
    if engine.name != "openai":
        await _warm_up(calls, terrain=any(trip.options.terrain_judge for trip in trips))
    for trip in trips:
        calls.replies.clear()
        for setup in setups:
            if (key_of(trip), setup) not in done:
                yield await _run(calls, trip, setup)


async def _warm_up(calls: SharedCalls, *, terrain: bool) -> None:
    """So that no set-up pays for loading the data, reading the examples or scoring the anchors."""
    options = {"threshold": 10, "maxRevisions": 1, "terrainJudge": terrain}
    for setup in ("base", "enhanced"):
        await _run(calls, TripRequest.model_validate(_WARM_UP | {"options": options}), setup)


async def _run(calls: SharedCalls, request: TripRequest, name: str) -> Outcome:
    setup, events = SETUPS[name], list[Event]()
    began = time.perf_counter()
    saved, passed, quality, error = calls.saved, None, None, None
    try:
        escalation = setup.escalation(request.options.escalate_above)
        # A car that fails the review is priced all the same, so that quality covers every trip.
        workflow = build(request, calls.engine, at_limit="best", judges=setup.judges, escalation=escalation)
        result = await workflow.run({"request": request}, listeners=[events.append])
    except TripdemoError as failure:
        seconds, error = time.perf_counter() - began, f"{failure.code}: {failure.message}"
    else:
        seconds, quality = time.perf_counter() - began, measure(request, result.scope["route"], result.output)
        passed = result.output.passed if result.output.evaluation else None
    totals = Trace(events).totals()
    notes = [event.data for event in events if isinstance(event, Noted) and isinstance(event.data, dict)]
    faults = [data["fault"] for data in notes if "fault" in data]
    return Outcome(
        engine=name_of(calls.engine),
        setup=name,
        trip=key_of(request),
        passed=passed,
        quality=quality,
        error=error,
        rounds=sum(isinstance(event, RoundDecided) for event in events),
        revisers=tuple(event.tier for event in events if isinstance(event, ModelChosen)),
        sentences=len(faults),
        sentences_replaced=sum(map(bool, faults)),
        tokens=_tokens(totals.input_tokens, totals.output_tokens) if totals.model_calls else 0,
        cost_usd=totals.cost_usd if totals.model_calls else 0,
        seconds=seconds + calls.saved - saved,
    )


def _tokens(read: int | None, written: int | None) -> int | None:
    return None if read is None or written is None else read + written
