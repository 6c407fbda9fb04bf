"""Going on with a stored run: one that waits for an answer, or one that was cut short."""

import logging
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from tripdemo.errors import Conflict, Forbidden, NotFound, TripdemoError
from tripdemo.flow.reviewing import labelled
from tripdemo.runs import labels, reruns
from tripdemo.runs.entry import Job
from tripdemo.runs.limits import Visitor
from tripdemo.runs.run import Progress, Run
from tripdemo.runs.runner import Runner
from tripdemo.runs.storing import stored
from tripdemo.store import StoreUnavailable

log = logging.getLogger(__name__)


async def answer(
    runner: Runner,
    run_id: str,
    visitor: Visitor,
    given: Any,
    question: str | None = None,
    *,
    is_label: bool = True,
) -> Run:
    """Answer the question with this id, or with none a run's first. Of several answers, one counts.

    Without `is_label` the answer is no judgement of a person's, and is not kept as one.
    """
    earlier = await _own(runner, run_id, visitor, "answer")
    asked = earlier.trace.question
    if not (earlier.done and asked):
        raise Conflict("This run is not waiting for an answer. It may have been answered already.")
    # A request that is sent twice, or a form that was left open, must not answer the next question.
    is_first = all(each.answered is None for each in earlier.trace.resumed)
    if question != asked.id and not (question is None and is_first):
        raise Conflict(
            "This answer was not counted, because it does not name the question that the run now asks.",
            question=asked.model_dump(mode="json"),
        )
    job = reruns.job_again(runner, earlier, visitor)
    trace, read = earlier.trace, job.workflow.check_answer(earlier.trace, given)
    whose, keep = (runner.database, visitor.owner or "", trace), None
    if cascade := labels.cascade_asking(trace):
        keep = partial(labels.keep_answer, *whose, cascade, labels.answered(cascade, read))
    elif (review := labels.review_asking(trace)) and review.parent and is_label:
        keep = partial(
            labels.keep_review, *whose, review.parent, labelled(review.started.inputs["call"], read)
        )
    run = await _take_up(runner, job, earlier, visitor, answer=given)
    if keep:
        try:
            await stored(keep)
        except TripdemoError as error:
            log.warning("An answer counts, but was not kept as a label. %s", error.message)
    return run


async def resume(runner: Runner, run_id: str, visitor: Visitor) -> Run:
    """Carry on with a run that was interrupted, was stopped or failed. No finished step runs again."""
    earlier = await _own(runner, run_id, visitor, "resume")
    if not (earlier.done and earlier.trace.ended) or earlier.trace.ended.status in ("ok", "waiting"):
        raise Conflict("Only a run that was interrupted, was stopped or failed can be resumed.")
    job = reruns.job_again(runner, earlier, visitor)
    await runner.limits.count_run(visitor, uses_model=bool(job.engine and job.engine.base))
    return await _take_up(runner, job, earlier, visitor)


async def _own(runner: Runner, run_id: str, visitor: Visitor, verb: str) -> Progress:
    at_hand = await runner.history.at_hand(run_id)
    progress = runner.with_its_entry(at_hand) if at_hand else await runner.load(run_id, visitor)
    if not visitor.owns(progress.heading) or progress.heading.label:
        raise Forbidden(f"Only the visitor who started a run can {verb} it.")
    return progress


async def _take_up(runner: Runner, job: Job, earlier: Progress, visitor: Visitor, **answered: Any) -> Run:
    started, origin = earlier.trace.started, None
    if started and started.forked_from:
        with suppress(NotFound):
            origin = (await runner.load(started.forked_from)).events
    job, models = reruns.with_models(runner, job, earlier, visitor, started.fork if started else None)
    if not earlier.saved:
        raise StoreUnavailable("This run was not saved, so it cannot be taken up. Start it again.")
    if not await stored(runner.history.store.claim, earlier.heading, patience=30):
        raise Conflict("This run has been answered or resumed already.")
    go_on = partial(
        job.workflow.resume, earlier.events, inputs=job.inputs, origin=origin, models=models, **answered
    )
    return runner.live.drive(Run(replace(earlier.heading, status="running"), earlier), job, visitor, go_on)
