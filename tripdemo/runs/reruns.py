"""A stored run's workflow, made anew for a fork, an edit, an answer or a resumption."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tripdemo.errors import InvalidRequest, ModelRequired
from tripdemo.flow import Fork
from tripdemo.models import Engine, Model
from tripdemo.runs.entry import Job
from tripdemo.runs.limits import Visitor
from tripdemo.runs.run import Progress
from tripdemo.trace.events import RoundDecided

if TYPE_CHECKING:
    from tripdemo.runs.runner import Runner


async def job_again(runner: Runner, earlier: Progress, visitor: Visitor) -> Job:
    """The very workflow that `earlier` ran."""
    entry, started = earlier.entry, earlier.trace.started
    if entry and started and entry.again:
        return await entry.again(runner, started, visitor)
    request = request_again(runner, earlier, {})
    how = {"at_limit": "best"} if started and started.settings.get("atLimit") == "best" else {}
    return await runner.job(earlier.heading.workflow, request, visitor, **how)


def request_again(runner: Runner, earlier: Progress, options: Mapping[str, Any]) -> Any:
    entry, started = earlier.entry, earlier.trace.started
    if entry is None or started is None or not earlier.forkable:
        raise InvalidRequest("Only a run of one of this app's own workflows can be run again.")
    fields = entry.fields_of(started)
    if entry.has_engine:
        engine = {"engine": started.settings.get("engine")}
        fields["options"] = {**entry.earlier_options, **fields.get("options", {}), **engine, **options}
    return runner.read(entry.name, fields)


def past_the_limit(earlier: Progress) -> Fork:
    """The fork that carries on from a failed loop."""
    for event in reversed(earlier.events):
        if isinstance(event, RoundDecided) and event.action == "fail":
            return Fork(earlier.events, (event.round or 0) + 1, loop=event.span)
    raise InvalidRequest("This run did not end at its revision limit.")


def models_for(runner: Runner, earlier: Progress, visitor: Visitor) -> dict[str, tuple[Engine, Model]]:
    """The models that an edit may choose: those of the run's engine, or else of the host's default one."""
    started = earlier.trace.started
    name = started.settings.get("engine") if started and earlier.entry and earlier.entry.has_engine else None
    with suppress(InvalidRequest, ModelRequired):
        engine = runner.engines.get(name, api_key=visitor.api_key)
        return {model.name: (engine, model) for model in (engine.base, engine.enhanced) if model}
    return {}


def with_model(runner: Runner, job: Job, earlier: Progress, visitor: Visitor, name: str) -> tuple[Job, Model]:
    if name not in (models := models_for(runner, earlier, visitor)):
        choice = f"Choose one of these models: {', '.join(models)}." if models else "This run has no models."
        raise InvalidRequest(choice, field="model")
    engine, model = models[name]
    return replace(job, engine=engine), model


def fork_title(title: str, how: str, options: Mapping[str, Any] | None = None) -> str:
    """Tells a fork from its original in a list of runs."""
    changes = [how, *(f"{name} {value}" for name, value in (options or {}).items())]
    return f"{title.partition(' (fork ')[0]} (fork {', '.join(changes)})"
