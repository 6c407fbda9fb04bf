"""The Explain tab: why a run went as it did, in plain sentences derived from its events."""

from collections import defaultdict
from collections.abc import Iterator

from tripdemo.trace import Span, Trace
from tripdemo.views.decisions import Point, decisions
from tripdemo.views.differences import fields
from tripdemo.views.naming import culprit, step_name
from tripdemo.views.panel import Panel, render
from tripdemo.views.rounds import Contest, contests
from tripdemo.views.spans import critical_path
from tripdemo.views.usage import spending
from tripdemo.words import clip, counted, elapsed, few, with_full_stop

_MOST = 40


def explain(trace: Trace) -> list[str]:
    """Why each round passed or failed, why the model changed, and where the time and money went."""
    return [point.text for point in _points(trace, contests(trace), _waits(trace, critical_path(trace)))]


def explain_panel(trace: Trace, found: list[Contest], critical: dict[int, float]) -> Panel:
    waits = _waits(trace, critical)
    calls: dict[str, list[Span]] = {}
    if trace.ended:
        for span in trace.spans.values():
            if span.usage or span.is_call:
                calls.setdefault(span.actor or span.name, []).append(span)
    settings = trace.started.settings if trace.started else {}
    html = render(
        "explain.html",
        points=_points(trace, found, waits),
        waits=waits[:6],
        took=trace.duration_ms,
        models={model: spending(spans) for model, spans in list(calls.items())[:_MOST]},
        total=spending(trace.spans.values()) if len(calls) > 1 else None,
        settings=fields(settings) if settings else {},
    )
    return Panel("Explain", html)


def _waits(trace: Trace, critical: dict[int, float]) -> list[tuple[str, float]]:
    """Time on the critical path by name, longest first. A call's time counts for the step that made it."""
    waits: defaultdict[str, float] = defaultdict(float)
    if trace.ended:
        owners: dict[Span | None, str] = {}
        for id, ms in critical.items():
            span = trace.spans[id]
            owners[span] = span.name if span.started.node else owners.get(span.parent, span.name)
            waits[clip(owners[span], 60)] += ms
    return sorted(waits.items(), key=lambda wait: -wait[1])


def _points(trace: Trace, found: list[Contest], waits: list[tuple[str, float]]) -> list[Point]:
    story = sorted(decisions(trace, found), key=lambda point: point.at)
    if len(story) > _MOST:
        rest = f"{counted(len(story) - _MOST, 'more decision')} can be read in the timeline."
        story[_MOST:] = [Point(story[_MOST].at, rest)]
    return [*_fork(trace), *story, *_ending(trace, waits)]


def _fork(trace: Trace) -> Iterator[Point]:
    reused = trace.reused_steps
    if trace.started is None or not trace.started.forked_from:
        if reused:
            yield Point(0, f"It shares {counted(reused, 'step')} with another set-up's run of the same case.")
        return
    text = f"This run is a fork: it reused {counted(reused, 'step')} of an earlier run, with no new call."
    if (fork := trace.started.fork) and fork.round is None:
        edits = {"output": fork.replaced, "prompt": fork.prompt is not None, "model": fork.model is not None}
        if changed := [name for name, is_changed in edits.items() if is_changed]:
            text += f" A person changed the {few(changed)} of {fork.node.rpartition('/')[2]}."
    yield Point(0, text)


def _ending(trace: Trace, waits: list[tuple[str, float]]) -> Iterator[Point]:
    if trace.ended is None:
        return
    end, spans = trace.duration_ms, trace.spans.values()
    stopped = [s for s in spans if s.status != "ok" and all(child.status != s.status for child in s.children)]
    failed = [span for span in stopped if span.status == "failed"]
    if trace.ended.status == "failed":
        error, step = trace.ended.error, culprit(trace)
        text = "The run failed" + (f" in {step}" if step else "")
        yield Point(end, with_full_stop(text + (f": {clip(error.message, 300)}" if error else "")), "bad")
    elif trace.ended.status == "waiting":
        yield Point(end, "The run is waiting for an answer, and uses nothing until it has one.", "violet")
    elif trace.ended.status != "ok":
        how = "stopped" if trace.ended.status == "cancelled" else "interrupted"
        busy = list(dict.fromkeys(step_name(span) for span in stopped if span.status != "failed"))
        yield Point(end, f"The run was {how}" + (f" during {few(busy)}." if busy else "."), "warn")
    elif failed:
        names = few(list(dict.fromkeys(step_name(span) for span in failed)))
        yield Point(end, f"{counted(len(failed), 'attempt')} failed ({names}), and the run went on.", "warn")
    if waits and end > 0:
        name, ms = waits[0]
        paused = ", not counting its pauses" if trace.resumed else ""
        share = f"{elapsed(ms)}, or {min(1, ms / end):.0%}"
        yield Point(end, f"The run took {elapsed(end)}{paused}. It waited longest for {name}: {share}.")
    yield Point(end, _money(trace))


def _money(trace: Trace) -> str:
    spent = spending(trace.spans.values())
    if spent.tokens == "none":
        return "No model was called, so the run used no tokens."
    who = counted(spent.calls, "model call") if spent.calls else "The run"
    text = (
        f"{who} reported no token counts."
        if spent.tokens == "unknown"
        else f"{who} used {spent.tokens} tokens."
    )
    if spent.cost == "unknown":
        return f"{text} The cost is unknown."
    costs: dict[str, float] = {}
    for span in trace.spans.values():
        if span.usage and span.usage.cost_usd:
            name = span.parent.name if span.parent and span.is_call else span.name
            costs[name] = costs.get(name, 0) + span.usage.cost_usd
    text += f" The cost was {spent.cost}"
    if len(costs) > 1:
        dearest = max(costs, key=costs.__getitem__)
        text += f", and the largest share, {costs[dearest] / sum(costs.values()):.0%}, went on {dearest}"
    return text + "."
