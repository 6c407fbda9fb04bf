"""A run's loops and votes, gathered round by round for every view that speaks of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from tripdemo.flow.scores import score_text
from tripdemo.trace import Node, Span, Trace
from tripdemo.trace.events import TUNED, Abstained, ModelChosen, Revised, RoundDecided, VoteCast, VotesTallied
from tripdemo.views.naming import candidate_name, played_by
from tripdemo.views.panel import Candidates
from tripdemo.words import clip

E = TypeVar("E")


@dataclass
class Seat:
    """A judge's place in a vote. `span` is its latest attempt."""

    judge: str
    span: Span | None = None
    vote: VoteCast | None = None
    abstained: Abstained | None = None


@dataclass
class Poll:
    """One run of a vote, with its seats in declared order."""

    span: Span
    seats: list[Seat]
    tally: VotesTallied | None
    is_tuned: bool = False  # so the pass mark is on the labels' scale, and says nothing of one vote


@dataclass
class Round:
    number: int
    judge: Span | None = None
    reviser: Span | None = None
    polls: list[Poll] = field(default_factory=list)
    decided: RoundDecided | None = None
    revisions: list[Revised] = field(default_factory=list)
    candidate: Any = None

    @property
    def votes(self) -> list[VoteCast]:
        return [seat.vote for poll in self.polls for seat in poll.seats if seat.vote]

    @property
    def verdict(self) -> RoundDecided | VotesTallied | None:
        return self.decided or (self.polls[0].tally if len(self.polls) == 1 else None)

    @property
    def is_tuned(self) -> bool:
        return any(poll.is_tuned for poll in self.polls)

    @property
    def score(self) -> float | None:
        return self.verdict.score if self.verdict else None

    @property
    def vetoes(self) -> list[VoteCast]:
        """The votes that fell under their judge's floor."""
        judges = {judge for poll in self.polls if poll.tally for judge in poll.tally.vetoed_by}
        return [vote for vote in self.votes if vote.judge in judges]

    @property
    def complaints(self) -> list[VoteCast]:
        """The votes with advice that were under the pass mark or a veto's floor, or else all with advice."""
        advised = [vote for vote in self.votes if vote.suggestions]
        mark = self.decided.threshold if self.decided and not self.is_tuned else None
        return [v for v in advised if v in self.vetoes or (mark is not None and v.score < mark)] or advised

    @property
    def choices(self) -> list[ModelChosen]:
        spans = self.reviser.walk() if self.reviser else ()
        return [choice for span in spans for choice in events_of(span, ModelChosen)]

    @property
    def revised_by(self) -> str:
        """The reviser's name, and who played it."""
        if self.reviser is None:
            return "the loop"
        actor = self.choices[-1].actor if self.choices else self.reviser.actor
        return played_by(self.reviser.name, actor)

    @property
    def held_back_by(self) -> list[VoteCast]:
        """The lowest votes of a round that did not pass, leaving out any that carried no weight."""
        if self.decided is None or self.decided.passed or self.is_tuned:
            return []
        weighted = any("weighted" in poll.tally.strategy for poll in self.polls if poll.tally)
        votes = [vote for vote in self.votes if vote.weight or not weighted]
        lowest = min((vote.score for vote in votes), default=0)
        if self.decided.threshold is not None and lowest >= self.decided.threshold:
            return []
        return [vote for vote in votes if vote.score == lowest]


@dataclass
class Contest:
    """One run of a loop, or all the runs of a vote that stands outside any loop."""

    span: Span
    node: Node | None
    is_loop: bool
    rounds: list[Round] = field(default_factory=list)
    threshold: float | None = None
    escalation: float | None = None
    candidates: Candidates = field(default_factory=Candidates)

    @property
    def title(self) -> str:
        item = self.span.started.item
        return clip(self.span.name, 60) + (
            f" (item {item + 1:,})" if self.is_loop and item is not None else ""
        )

    @property
    def path(self) -> str:
        """What a fork or a rating knows this loop by."""
        return self.span.started.path or ""

    def name_of(self, candidate: Any) -> str:
        return candidate_name(candidate, self.candidates)

    @property
    def scale(self) -> tuple[float, float] | None:
        return next((vote.scale for round in self.rounds for vote in round.votes), None)

    @property
    def last_decision(self) -> RoundDecided | None:
        return next((round.decided for round in reversed(self.rounds) if round.decided), None)

    def text(self, score: float) -> str:
        return score_text(score, self.threshold, self.escalation)


def events_of(span: Span, kind: type[E]) -> list[E]:
    return [event for event in span.events if isinstance(event, kind)]


def leading(found: list[Contest]) -> Contest | None:
    """The loop that is meant when none is named."""
    loops = [contest for contest in found if contest.is_loop]
    return next((loop for loop in loops if loop.node and loop.node.primary), next(iter(loops), None))


def contests(trace: Trace, candidates: Mapping[str, Candidates] | None = None) -> list[Contest]:
    nodes = {node.id: node for node in trace.started.topology.walk()} if trace.started else {}
    found: dict[int | str, Contest] = {}
    stack: list[tuple[Span, Round | None]] = [(root, None) for root in reversed(trace.roots)]
    while stack:
        span, round = stack.pop()
        node = nodes.get(span.started.node or "")
        rounds: dict[int | None, Round] = {}
        if span.started.kind == "loop" or events_of(span, RoundDecided):
            rounds = _rounds(span)
            if rounds:
                found[span.id] = _loop(span, node, list(rounds.values()))
                found[span.id].candidates = (candidates or {}).get(span.name, Candidates())
        elif poll := _poll(span, node):
            if round is None:
                contest = found.setdefault(span.started.node or span.id, Contest(span, node, is_loop=False))
                contest.rounds.append(Round(len(contest.rounds) + 1, span, polls=[poll]))
            else:
                round.polls.append(poll)
        for child in reversed(span.children):
            own = rounds.get(child.started.round)
            # A vote held inside a reviser does not judge the loop's candidate.
            stack.append((child, (None if child is own.reviser else own) if own else round))
    return list(found.values())


def _rounds(loop: Span) -> dict[int | None, Round]:
    rounds: dict[int | None, Round] = {}
    for event in loop.events:
        if event.round and isinstance(event, RoundDecided):
            rounds.setdefault(event.round, Round(event.round)).decided = event
        elif event.round and isinstance(event, Revised):
            rounds.setdefault(event.round, Round(event.round)).revisions.append(event)
    for child in loop.children:
        if number := child.started.round:
            round = rounds.setdefault(number, Round(number))
            if round.judge is None:
                round.judge = child
            elif round.decided:
                round.reviser = child
    ordered = sorted(rounds.values(), key=lambda round: round.number)
    # A round that is still being judged has the candidate that the loop was given, or that was last revised.
    candidate = next(iter(loop.started.inputs.values()), None)
    for round in ordered:
        picked = [revised.after for revised in round.revisions if revised.picked]
        round.candidate = round.decided.candidate if round.decided else picked[-1] if picked else candidate
        candidate = round.revisions[-1].after if round.revisions else round.candidate
    return {round.number: round for round in ordered}


def _loop(span: Span, node: Node | None, rounds: list[Round]) -> Contest:
    passes = [round.decided.threshold for round in rounds if round.decided]
    switches = [choice.threshold for round in rounds for choice in round.choices]
    # Until an event states a line, it is read from the rule that the topology shows.
    if node and not passes:
        passes = _numbers(r"^until score ≥ (-?[\d.]*\d);", [node])
    if node and not switches:
        switches = _numbers(r"^enhanced when the score is above (-?[\d.]*\d)$", list(node.children))
    return Contest(span, node, True, rounds, next(reversed(passes), None), next(reversed(switches), None))


def _numbers(pattern: str, nodes: list[Node]) -> list[float | None]:
    found = (re.match(pattern, node.rule or "") for node in nodes)
    return [float(match[1]) for match in found if match and match[1].count(".") < 2]


def _poll(span: Span, node: Node | None) -> Poll | None:
    cast = [(child, vote) for child in span.children for vote in events_of(child, VoteCast)]
    if span.parent is None:
        cast += [(span, vote) for vote in events_of(span, VoteCast)]
    is_vote = span.started.kind == "vote"
    if not cast and not is_vote:
        return None
    tally = next(iter(events_of(span, VotesTallied)), None)
    declared = [child.name for child in node.children] if node and is_vote else []
    if tally and not tally.abstained:
        declared = list(tally.judges)
    seats = {judge: Seat(judge) for judge in declared}
    if is_vote:
        seats |= {child.name: Seat(child.name, child) for child in span.children if child.name in seats}
    seats |= {vote.judge: Seat(vote.judge, child, vote) for child, vote in cast}
    for absence in events_of(span, Abstained):
        seats.setdefault(absence.judge, Seat(absence.judge)).abstained = absence
    is_tuned = span.started.kind == "cascade" or bool(node and (node.rule or "").startswith(TUNED))
    return Poll(span, list(seats.values()), tally, is_tuned)
