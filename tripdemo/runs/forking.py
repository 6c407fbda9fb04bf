"""Running a stored run again, from one of its rounds or steps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tripdemo.errors import InvalidRequest
from tripdemo.flow import Fork
from tripdemo.runs import reruns
from tripdemo.runs.entry import Job
from tripdemo.runs.limits import Visitor
from tripdemo.runs.loop_options import SETTING, with_loop_options
from tripdemo.runs.run import Progress, Run
from tripdemo.runs.runner import Runner
from tripdemo.trace.events import RoundDecided
from tripdemo.turns import ASKER, in_turn


async def fork(
    runner: Runner,
    run_id: str,
    visitor: Visitor,
    round: int | None,
    options: Mapping[str, Any] | None = None,
    candidate: Any = None,
    loop: str | int | None = None,
    loop_options: Mapping[str, Mapping[str, Any]] | None = None,
) -> Run:
    """Run again from `round`. With no round, carry on from a failed loop with its best attempt.

    `options` are those of the request, and `loop_options` are by a loop's node. The `candidate` is a name, if
    the workflow has a way to pick one, and otherwise the value itself.
    """
    earlier, options, loop_options = await runner.load(run_id, visitor), options or {}, loop_options or {}
    how = {"at_limit": "best"} if round is None else {}
    job = await _job(runner, earlier, visitor, options, how, loop_options)
    if round is None:
        round, loop = _past_the_limit(earlier)
        changes = ["with the best attempt"]
    else:
        changes = [f"from round {round}"]
        if candidate is not None:
            pick = runner.entries[earlier.heading.workflow].pick
            changes.append(candidate if pick else "with your own candidate")
            if pick:
                ASKER.set(visitor.payer)
                candidate = await in_turn(pick, reruns.request_again(runner, earlier, options), candidate)
    changes += (
        f"{name} {value}" for each in (options, *loop_options.values()) for name, value in each.items()
    )
    return await _begin(runner, job, earlier, visitor, changes, round=round, candidate=candidate, loop=loop)


async def edit(runner: Runner, run_id: str, visitor: Visitor, span: int, **change: Any) -> Run:
    """Run again from one step, with its `output`, its `prompt` or its `model` (by name) replaced."""
    earlier = await runner.load(run_id, visitor)
    job = await _job(runner, earlier, visitor, {}, reruns.as_it_ran(earlier), {})
    if name := change.get("model"):
        job, change["model"] = reruns.with_model(runner, job, earlier, visitor, name)
    step = earlier.trace.spans.get(span)
    changes = [f"at {step and step.name}", f"new {' and '.join(change)}"]
    return await _begin(runner, job, earlier, visitor, changes, step=span, **change)


async def _job(
    runner: Runner,
    earlier: Progress,
    visitor: Visitor,
    options: Mapping[str, Any],
    how: Mapping[str, Any],
    loop_options: Mapping[str, Mapping[str, Any]],
) -> Job:
    entry, started = reruns.entry_of(earlier)
    request = reruns.request_again(runner, earlier, options) if entry.has_engine else None
    await runner.admit(entry.name, request, visitor)
    if request:
        job = runner.job(entry.name, request, visitor, **how)
    else:
        job = reruns.job_again(runner, earlier, visitor)
        job = replace(job, inputs=job.workflow.inputs_of(started))
    before = started.settings.get(SETTING, {})
    merged = before | {node: {**before.get(node, {}), **new} for node, new in loop_options.items() if new}
    return replace(job, workflow=with_loop_options(job.workflow, merged))


async def _begin(
    runner: Runner, job: Job, earlier: Progress, visitor: Visitor, changes: list[str], **where: Any
) -> Run:
    """`where` is as for `Fork`. The `changes` tell the fork from its original in a list of runs."""
    forked = Fork(earlier.events, guest=not visitor.owns(earlier.heading), **where)
    job, models = reruns.with_models(runner, job, earlier, visitor, forked.point)
    forked._models |= {model.name: model for model in models}
    title = f"{earlier.heading.title.partition(' (fork ')[0]} (fork {', '.join(changes)})"
    return await runner.begin(job, visitor, title, forked)


def _past_the_limit(earlier: Progress) -> tuple[int, int]:
    """The round and the span of the loop at which a run that failed there carries on."""
    for event in reversed(earlier.events):
        if isinstance(event, RoundDecided) and event.action == "fail":
            return (event.round or 0) + 1, event.span
    raise InvalidRequest("This run did not end at its revision limit.")
