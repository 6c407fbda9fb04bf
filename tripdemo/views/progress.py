"""The status line: who is working, or how the run ended."""

from tripdemo.trace import Span, Trace
from tripdemo.views.naming import culprit, played_by
from tripdemo.views.rounds import Contest, contests
from tripdemo.words import clip, counted, elapsed, few, with_full_stop


def status(trace: Trace) -> str:
    """One plain line that says who is working, or how the run ended."""
    return status_line(trace, contests(trace))


def status_line(trace: Trace, found: list[Contest]) -> str:
    if trace.started is None:
        return "Ready. Start a run to watch its agents at work."
    if trace.ended is None:
        return _working(trace) or f"{clip(trace.started.workflow, 60)} is working…"
    took = elapsed(trace.duration_ms)
    if trace.ended.status == "ok":
        outcomes = _outcomes([contest for contest in found if contest.is_loop and outcome(contest)])
        return f"Finished in {took}{outcomes and ': '}{outcomes}."
    if trace.ended.status == "failed":
        error, step = trace.ended.error, culprit(trace)
        where = f" in {step}" if step else ""
        return with_full_stop(
            f"Failed{where} after {took}" + (f": {clip(error.message, 240)}" if error else "")
        )
    if trace.ended.status == "waiting":
        return "Waiting for a person’s answer."
    if trace.ended.status == "cancelled":
        return f"Stopped after {took}. This is what it had done."
    return f"Interrupted after {took}, before it could finish. This is what it had done."


def outcome(loop: Contest) -> str:
    """How a loop ended, or nothing while it goes on."""
    last = loop.last_decision
    if last is None or last.action == "revise":
        return ""
    if not last.passed:
        return f"no round passed, and round {last.best_round} was the best"
    score = "" if last.score is None else f" with a score of {loop.text(last.score)}"
    revisions = len(loop.rounds) - 1
    return f"passed{score} " + (
        f"after {counted(revisions, 'revision')}" if revisions else "at the first try"
    )


def _outcomes(loops: list[Contest]) -> str:
    if len(loops) < 2:
        return outcome(loops[0]) if loops else ""
    passed = [loop for loop in loops if loop.last_decision and loop.last_decision.passed]
    if len(loops) > 3:
        return f"{len(passed):,} of {len(loops):,} loops passed"
    subjects = [f"the {loop.candidates.noun}" if loop.candidates.noun else loop.title for loop in loops]
    return "; ".join(
        f"{subject} {outcome(loop)}" if loop in passed else f"for {subject}, {outcome(loop)}"
        for subject, loop in zip(subjects, loops, strict=True)
    )


def _working(trace: Trace) -> str:
    running = [span for span in trace.spans.values() if span.status == "running"]
    steps = [span for span in running if span.started.node] or running
    waiting = {span.parent for span in steps}
    if mapping := next((span for span in steps if span.started.kind == "map"), None):
        done = sum(child.status != "running" for child in mapping.children)
        items = next(iter(mapping.started.inputs.values()), None)
        total = f" of {len(items):,}" if isinstance(items, list) else ""
        return f"{clip(mapping.name, 40)} has done {done:,}{total} items…"
    workers = sorted((span for span in steps if span not in waiting), key=lambda span: not span.started.round)
    groups: dict[tuple[str, str | None], list[str]] = {}
    for span in workers:
        groups.setdefault((_verb(span), span.actor), []).append(clip(span.name, 40))
    parts = [
        played_by(f"{few(names)} {'is' if len(names) == 1 else 'are'} {verb}", actor)
        for (verb, actor), names in list(groups.items())[:3]
    ]
    round = next((span.started.round for span in workers if span.started.round), None)
    return (f"Round {round}: " if round else "") + "; ".join(parts) + "…" if parts else ""


def _verb(span: Span) -> str:
    parent = span.parent
    if parent and parent.started.kind == "vote":
        return "voting"
    if parent and parent.started.kind == "loop":
        return "judging" if span.started.node == parent.children[0].started.node else "revising"
    return "working"
