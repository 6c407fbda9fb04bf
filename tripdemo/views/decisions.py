"""Each decision of a run as a sentence: its rounds, votes, routes, maps, tools, questions and checks."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from tripdemo.flow.scores import score_text
from tripdemo.trace import Span, Trace
from tripdemo.trace import events as ev
from tripdemo.views.evaluations import evaluations
from tripdemo.views.naming import rung_text, step_name, vote_text
from tripdemo.views.rounds import Contest, Poll, Round
from tripdemo.views.usage import spending
from tripdemo.words import clip, counted, elapsed, few, with_full_stop


@dataclass(frozen=True)
class Point:
    at: float
    text: str
    tone: str = ""


def decisions(trace: Trace, found: list[Contest]) -> Iterator[Point]:
    yield from _incidents(trace)
    yield from _steps(trace)
    for contest in found:
        where = f" of {contest.title}" if len(found) > 1 else ""
        for round in contest.rounds:
            yield from _round(contest, round, where)
    for span, marks in evaluations(trace).items():
        verdicts = few([f"{mark.name} {mark.verdict}" for mark in marks], 6)
        yield Point(marks[-1].at, f"{clip(span.name, 60)} was evaluated: {verdicts}.")
    for resumed in trace.resumed:
        if resumed.answered is None:
            yield Point(resumed.at, "The run was resumed, and kept what it had finished.", "violet")
        else:
            answer = clip(json.dumps(resumed.answer, ensure_ascii=False), 220)
            yield Point(resumed.at, f"A person answered {answer}, and the run went on.", "violet")


def _round(contest: Contest, round: Round, where: str) -> Iterator[Point]:
    for revised in round.revisions:
        if revised.picked:
            text = f"A person picked {contest.name_of(revised.after)} for round {round.number}{where}."
            yield Point(revised.at, text)
    for poll in round.polls:
        yield from _poll(poll, round, alone=not contest.is_loop)
    decided = round.decided
    if decided is None:
        return
    text = f"Round {round.number}{where} {'passed' if decided.passed else 'did not pass'}"
    judged = contest.name_of(round.candidate)
    if decided.score is not None:
        text += f": {judged or 'it'} scored {contest.text(decided.score)}"
        if decided.threshold is not None:
            reached = decided.passed or decided.score >= decided.threshold
            text += f", {'and' if reached else 'but'} the pass mark is {decided.threshold:g}"
    elif judged:
        text += f", with {judged}"
    text += "."
    if round.vetoes:
        text += _vetoes(round.vetoes)
    elif lowest := round.held_back_by:
        text += f" It was held back most by {few([vote.judge for vote in lowest])}"
        text += f", at {contest.text(lowest[0].score)}{_quoted(lowest[0].suggestions)}"
    elif not decided.passed and decided.suggestions:
        text += f" The judge said{_quoted(decided.suggestions)}"
    if decided.passed and decided.action == "revise":
        text += " The loop went on, because this round lies before the fork."
    if decided.action in ("fail", "return_best"):
        then = "the loop failed" if decided.action == "fail" else "the loop kept its best attempt"
        text += f" No revisions were left, so {then}. Round {decided.best_round} was the best."
    tone = "good" if decided.passed else "bad" if decided.action == "fail" or round.vetoes else "warn"
    yield Point(decided.at, text, tone)


def _poll(poll: Poll, round: Round, *, alone: bool) -> Iterator[Point]:
    tally, name = poll.tally, step_name(poll.span)
    if tally and tally.abstained and poll.span.started.kind == "vote":
        quorum = f", and its quorum is {tally.quorum}" if tally.quorum else ""
        text = f"The vote of {name} stands: {len(tally.judges)} of {len(poll.seats)} judges voted{quorum}."
        yield Point(tally.at, text)
    if tally and alone:
        votes = few([f"{vote.judge} {vote_text(vote)}" for vote in round.votes], 6)
        text = f"{name} came to {vote_text(tally)} ({tally.strategy}), from {votes}."
        yield Point(tally.at, text + _vetoes(round.vetoes), "bad" if round.vetoes else "")


def _vetoes(votes: list[ev.VoteCast]) -> str:
    return "".join(
        f" {vote.judge} vetoed it with {score_text(vote.score, vote.veto_below)}, "
        f"under its floor of {vote.veto_below or 0:g}{_quoted(vote.suggestions)}"
        for vote in votes
    )


def _quoted(said: str) -> str:
    return f": “{clip(said, 220)}”" if said else "."


def _incidents(trace: Trace) -> Iterator[Point]:
    tiers: dict[str | None, str] = {}
    cascades = (span for span in trace.spans.values() if span.started.kind == "cascade")
    rungs = {r.started.node: r for span in cascades for r in span.children if r.started.kind != "ask"}
    for span in trace.spans.values():
        for event in span.events:
            match event:
                case ev.ModelChosen():
                    last, tiers[span.started.node] = tiers.get(span.started.node), event.tier
                    verb = "stayed on" if last == event.tier else "switched to" if last else "used"
                    verb = "fell back to" if event.fallback else verb
                    text = f"{step_name(span)} {verb} its {event.tier} worker, {event.actor}."
                    tone = "warn" if event.fallback else "violet" if event.tier == "enhanced" else ""
                    yield Point(event.at, with_full_stop(f"{text} {clip(event.reason, 220)}"), tone)
                case ev.GuardrailDecided(action="retry" | "rewrite" | "block"):
                    did = {"retry": "sent back", "rewrite": "rewrote", "block": "blocked"}[event.action]
                    is_tool = span.started.kind == "tool"
                    what = f"the call to {span.name}" if is_tool else f"the answer of {step_name(span)}"
                    text = f"The guardrail {event.guardrail} {did} {what}. {clip(event.reason, 220)}"
                    yield Point(event.at, with_full_stop(text), "bad" if event.action == "block" else "warn")
                case ev.Noted(topic="fallback" | "retry"):
                    yield Point(
                        event.at, with_full_stop(f"{step_name(span)}: {clip(event.text, 220)}"), "warn"
                    )
                case ev.Abstained():
                    why = "was too late" if event.cause == "late" else "failed"
                    text = f"The judge {event.judge} {why}, and abstained. {clip(event.reason, 220)}"
                    yield Point(event.at, with_full_stop(text), "warn")
                case ev.RouteChosen():
                    text = f"{step_name(span)} got the label “{clip(event.label, 60)}”"
                    yield Point(event.at, f"{text}, so {event.step or 'no step'} ran.")
                case ev.RungTried():
                    text = f"In {step_name(span)}, {rung_text(event)}{_elsewhere(span, event, rungs)}"
                    yield Point(event.at, text, "good" if event.sure else "warn")
                case ev.Asked():
                    yield Point(event.at, f"{step_name(span)} asked{_quoted(event.question.text)}", "violet")


def _elsewhere(cascade: Span, tried: ev.RungTried, rungs: dict[str | None, Span]) -> str:
    """What the next rung took where it did run, as in another item of a map."""
    run = rungs.get(f"{cascade.started.node}/{tried.left[0]}") if tried.sure and tried.left else None
    if run is None or (ended := run.ended) is None or run.started.reused:
        return ""
    spent, took = spending(run.walk()), elapsed(ended.at - run.started.at)
    cost = "" if spent.cost in ("none", "unknown") else f" and cost {spent.cost}"
    return f" Where it did run, {run.name} took {took}{cost}."


def _steps(trace: Trace) -> Iterator[Point]:
    """A sentence for each map, for each agent that chose its own tools, and for each inferred loop."""
    nodes = list(trace.started.topology.walk()) if trace.started else []
    with_tools = {node.id for node in nodes if node.tools}
    for span in trace.spans.values():
        if span.ended and span.started.kind == "map":
            yield Point(span.ended.at, _map(span))
        elif span.ended and span.started.node in with_tools and not span.started.reused:
            yield Point(span.ended.at, _tools(span))
    for node in nodes:
        if node.kind == "loop" and node.rule and node.children and not node.inputs:
            inside = {step.id for step in node.walk()}
            ends = [s.ended.at for s in trace.spans.values() if s.started.node in inside and s.ended]
            steps = few([clip(child.name, 60) for child in node.children])
            yield Point(max(ends, default=0), f"{steps} ran in a loop: {clip(node.rule, 60)}.")


def _map(span: Span) -> str:
    items = span.children
    if not items:
        return f"{step_name(span)} had no items."
    edges = [(item.started.seq, 1) for item in items] + [(item.ended.seq, -1) for item in items if item.ended]
    most = max(accumulate(change for _, change in sorted(edges)))
    text = (
        f"{step_name(span)} ran {items[0].name} on {counted(len(items), 'item')}, at most {most:,} at a time."
    )
    if reused := sum(item.started.reused for item in items):
        text += f" It reused {reused:,}."
    if failed := [f"{(item.started.item or 0) + 1:,}" for item in items if item.status == "failed"]:
        text += f" It failed on item {few(failed)}."
    return text


def _tools(span: Span) -> str:
    calls = [child for child in span.children if child.started.kind == "tool"]
    turns = counted(sum(child.started.kind == "chat" for child in span.children), "turn")
    names = [
        name + (f" {times} times" if times > 1 else "")
        for name, times in Counter(c.name for c in calls).items()
    ]
    text = f"{step_name(span)} took {turns}, and called {few(names) or 'no tool'}."
    if failed := sum(call.status == "failed" for call in calls):
        text += f" {counted(failed, 'call')} failed or {'was' if failed == 1 else 'were'} refused."
    return text
