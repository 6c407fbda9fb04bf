import asyncio
import math
from enum import IntEnum
from fractions import Fraction
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from tests.support.spans import of_type, outline
from tripdemo.errors import InvalidVote
from tripdemo.flow import (
    Agent,
    Ballot,
    CastVote,
    Route,
    Vote,
    Workflow,
    lowest,
    majority,
    mean,
    median,
    score_at_least,
    weighted_mean,
)


def panel(*ballots, **options):
    return Vote("panel", *(Agent(f"j{i}", lambda b=b: b) for i, b in enumerate(ballots)), **options)


def votes_of(tenths):
    return [CastVote(judge=str(i), score=score / 10, weight=i + 1) for i, score in enumerate(tenths)]


@pytest.mark.parametrize(
    ("strategy", "score"),
    [(mean, 7.5), (weighted_mean, 6.675), (median, 8.6), (lowest, 4.2), (majority, 8.6), (len, 3)],
)
async def test_strategies(strategy, score):
    result = await Workflow(panel(9.7, 8.6, 4.2, strategy=strategy, weights={"j2": 2})).run()
    assert result.output.score == score


async def test_votes_keep_declared_order_and_blank_suggestions_are_skipped():
    second_done = asyncio.Event()

    async def slow():
        await second_done.wait()
        return Ballot(score=6, suggestions=" more room ")

    async def quick():
        second_done.set()
        return {"score": 7, "suggestions": "  "}

    last = Agent("last", lambda: {"score": 8, "suggestions": ["Less fuel.", "", "No diesel."]})
    result = await Workflow(Vote("panel", Agent("slow", slow), Agent("quick", quick), last)).run()
    assert of_type(result.events, "vote_cast")[0].judge == "quick"
    assert [(vote.judge, vote.score) for vote in result.output.votes] == [
        ("slow", 6),
        ("quick", 7),
        ("last", 8),
    ]
    assert result.output.suggestions == "more room; Less fuel. No diesel."


@pytest.mark.parametrize("score", [None, math.nan, math.inf, True, "8", 0.9, 10.1, 10**400])
@pytest.mark.parametrize("wrap", [lambda score: score, lambda score: {"score": score}])
async def test_a_bad_score_is_never_counted_and_the_other_votes_stay(score, wrap):
    events = []
    with pytest.raises(InvalidVote, match="j0 gave no valid score in 3 attempts"):
        await Workflow(panel(wrap(score), 8, scale=(1, 10))).run(listeners=[events.append])
    assert [(vote.judge, vote.score) for vote in of_type(events, "vote_cast")] == [("j1", 8)]
    assert outline(events).count("  j0 failed") == 3
    assert not of_type(events, "votes_tallied")


async def test_a_judge_is_told_why_it_is_asked_again():
    def judge(rejections):
        return Ballot(score=9, suggestions=rejections[0].reason) if rejections else 90

    result = await Workflow(Vote("panel", Agent("judge", judge))).run()
    assert (result.output.score, result.output.suggestions) == (9, "The score must be a number from 0 to 10.")


async def test_a_vote_can_be_a_judge():
    result = await Workflow(Vote("outer", panel(2, 4), Agent("chair", lambda: 9))).run()
    assert [(vote.judge, vote.score) for vote in result.output.votes] == [("panel", 3), ("chair", 9)]


scores = st.lists(st.integers(0, 100), min_size=1, max_size=7)


@given(scores, st.integers(0, 100))
def test_mean_and_majority_pass_exactly_when_they_truly_do(tenths, threshold):
    passes = score_at_least(threshold / 10).holds
    assert passes(mean(votes_of(tenths))) == (Fraction(sum(tenths), len(tenths)) >= threshold)
    assert passes(majority(votes_of(tenths))) == (sum(t >= threshold for t in tenths) > len(tenths) / 2)


@given(scores, st.sampled_from([mean, weighted_mean, median, lowest, majority]))
def test_a_strategy_stays_within_its_votes_whatever_their_order(tenths, strategy):
    votes = votes_of(tenths)
    assert min(tenths) / 10 <= strategy(votes) == strategy(votes[::-1]) <= max(tenths) / 10


@pytest.mark.parametrize(
    ("ballots", "options", "verdict"),
    [
        ((True, True, False), {}, (2 / 3, True, "yes", True)),
        ((True, False), {}, (0.5, False, None, False)),
        (("Yes.", "no", {"passed": False}), {}, (1 / 3, False, "no", True)),
        ((True, False, False), {"weights": {"j0": 3}}, (0.6, True, "yes", True)),
        ((False, True, True), {"veto": {"j0": 1}}, (2 / 3, False, "no", True)),
        (("no", "no", "unsure"), {}, (0, False, "no", True)),
        (("Yes!", "yes", "unsure"), {}, (2 / 3, True, "yes", True)),
        (("Spam", "spam.", "ham"), {}, (2 / 3, None, "Spam", True)),
        (("a", "a", "b", "c"), {}, (0.5, None, "a", False)),
        (("a", "b"), {}, (0.5, None, None, False)),
    ],
)
async def test_yes_or_no_and_labels_go_by_majority(ballots, options, verdict):
    made = (await Workflow(panel(*ballots, strategy=majority, **options)).run()).output
    assert (made.score, made.passed, made.label, made.sure) == verdict


async def test_judges_whose_types_say_so_vote_for_a_label_that_a_route_can_follow():
    def judge(name, label):
        return Agent(name, lambda: label, returns=Literal["spam", "ham"])

    vote = Vote("panel", judge("a", "ham"), judge("b", "spam"), judge("c", "spam"))
    ways = {label: Agent(label, lambda label=label: label.upper(), output="box") for label in ("spam", "ham")}
    assert (await Workflow(Route("sort", vote, ways)).run()).output == "SPAM"


async def test_beside_scores_a_word_is_asked_for_again():
    answers = iter(["n/a", 9])
    judges = Agent("flaky", lambda: next(answers)), Agent("b", lambda: 8), Agent("c", lambda: 2)
    made = (await Workflow(Vote("panel", *judges, strategy=majority)).run()).output
    assert (made.score, made.label, [vote.score for vote in made.votes]) == (8, None, [9, 8, 2])


async def test_a_ballot_with_a_score_is_a_score_whatever_else_it_has():
    class Marks(BaseModel):
        passed: bool

        @property
        def score(self):
            return 7

    judge = Agent("judge", lambda: Marks(passed=True), returns=Marks)
    assert (await Workflow(Vote("panel", judge)).run()).output.score == 7


async def test_a_score_that_is_one_of_a_few_numbers_is_no_label():
    class Marks(BaseModel):
        score: IntEnum("Stars", "ONE TWO THREE")

    judge = Agent("judge", lambda: Marks(score=3), returns=Marks)
    assert (await Workflow(Vote("panel", judge)).run()).output.score == 3
