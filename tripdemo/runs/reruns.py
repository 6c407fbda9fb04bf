"""A stored run's workflow, made anew for a fork, an edit, an answer or a resumption."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tripdemo.errors import InvalidRequest, ModelRequired
from tripdemo.flow.replay.edits import models_named
from tripdemo.models import Engine, Model
from tripdemo.runs.entry import Entry, Job
from tripdemo.runs.limits import Visitor
from tripdemo.runs.loop_options import SETTING, with_loop_options
from tripdemo.runs.run import Progress
from tripdemo.runs.runner import Runner
from tripdemo.trace.events import ForkPoint, RunStarted


def job_again(runner: Runner, earlier: Progress, visitor: Visitor) -> Job:
    """The very workflow that `earlier` ran."""
    if earlier.entry and earlier.entry.again and earlier.trace.started:
        return earlier.entry.again(runner, earlier.trace.started, visitor)
    entry, started = entry_of(earlier)
    if entry.has_engine:
        job = runner.job(entry.name, request_again(runner, earlier, {}), visitor, **as_it_ran(earlier))
    else:
        # A builder's inputs come back from the events. Read as a request, they would be validated twice.
        assert entry.build
        job = Job(entry.build(None, None), {}, None)
    return replace(job, workflow=with_loop_options(job.workflow, started.settings.get(SETTING, {})))


def entry_of(earlier: Progress) -> tuple[Entry, RunStarted]:
    if earlier.entry is None or earlier.trace.started is None or not earlier.forkable:
        raise InvalidRequest("Only a run of one of this app's own workflows can be run again.")
    return earlier.entry, earlier.trace.started


def as_it_ran(earlier: Progress) -> dict[str, str]:
    started = earlier.trace.started
    return {"at_limit": "best"} if started and started.settings.get("atLimit") == "best" else {}


def request_again(runner: Runner, earlier: Progress, options: Mapping[str, Any]) -> Any:
    entry, started = entry_of(earlier)
    fields = entry.fields_of(started)
    if entry.has_engine:
        engine = {"engine": started.settings.get("engine")}
        fields["options"] = {**entry.earlier_options, **fields.get("options", {}), **engine, **options}
    return runner.read(entry.name, fields)


def models_for(
    runner: Runner, earlier: Progress, visitor: Visitor, engine: Engine | None = None
) -> dict[str, tuple[Engine, Model]]:
    """The models that an edit may choose: those of `engine`, the run's engine, or the host's default one."""
    started = earlier.trace.started
    name = started.settings.get("engine") if started and earlier.entry and earlier.entry.has_engine else None
    with suppress(InvalidRequest, ModelRequired):
        engine = engine or runner.engines.get(name, api_key=visitor.api_key)
        return {model.name: (engine, model) for model in (engine.base, engine.enhanced) if model}
    return {}


def with_models(
    runner: Runner, job: Job, earlier: Progress, visitor: Visitor, point: ForkPoint | None
) -> tuple[Job, list[Model]]:
    """The models that a fork's edits name, on this visitor's key and never on that of whoever chose them."""
    models = []
    for name in models_named(point):
        job, model = with_model(runner, job, earlier, visitor, name)
        models.append(model)
    return job, models


def with_model(runner: Runner, job: Job, earlier: Progress, visitor: Visitor, name: str) -> tuple[Job, Model]:
    if name not in (models := models_for(runner, earlier, visitor, job.engine)):
        choice = f"Choose one of these: {', '.join(models)}." if models else "This run has no models."
        raise InvalidRequest(f"The model {name} is not on offer. {choice}", field="model")
    engine, model = models[name]
    return replace(job, engine=engine), model
