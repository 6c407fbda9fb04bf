import asyncio

import pytest

from tests.support.spans import of_type
from tripdemo import flow
from tripdemo.errors import InvalidVote, QualityNotMet, WiringError


def judge(name, score):
    async def work():
        return await asyncio.Event().wait() if score == "never" else float(score)

    return flow.Agent(name, work)


def panel(*scores, **options):
    return flow.Workflow(flow.Vote("panel", *map(judge, "abcd", scores), **options))


async def test_a_judge_that_fails_or_is_late_abstains():
    result = await panel(6, "crash", "never", 8, quorum=2, timeout=0.02).run()
    assert (result.output.score, result.output.abstained) == (7, ("b", "c"))
    assert [(e.judge, e.cause) for e in of_type(result.events, "abstained")] == [
        ("b", "failed"),
        ("c", "late"),
    ]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, ValueError, "crash"),
        ({"quorum": 3}, InvalidVote, "short of its quorum of 3. b: ValueError"),
        ({"quorum": 1, "veto": {"b": 5}}, InvalidVote, "b holds a veto"),
    ],
)
async def test_a_vote_that_cannot_stand_does_not_wait_for_the_rest(options, error, message):
    with pytest.raises(error, match=message):
        await panel(6, "crash", "never", **options).run()


@pytest.mark.parametrize("until", [flow.score_at_least(6.5), lambda evaluation: evaluation.score >= 6.5])
async def test_a_vetoed_candidate_fails_whatever_its_mean_and_is_not_the_best(until):
    def workflow(**options):
        judges = flow.Agent("a", lambda n: [10, 5, 10][n]), flow.Agent("b", lambda n: [4, 5, 4.9][n])
        vote, reviser = (
            flow.Vote("panel", *judges, veto={"b": 5}),
            flow.Agent("add", lambda n: n + 1, output="n"),
        )
        return flow.Workflow(flow.Loop("loop", vote, reviser, until=until, **options), inputs="n")

    result = await workflow(max_revisions=2, at_limit="best").run({"n": 0})
    assert (result.output, result.scope["outcome"].passed) == (1, False)
    with pytest.raises(QualityNotMet, match=r"after 0 revisions.*vetoed by b"):
        await workflow(gives_up=lambda attempts: True).run({"n": 0})


@pytest.mark.parametrize(
    "options", [{"quorum": 3}, {"quorum": 0}, {"timeout": 0}, {"veto": {"z": 1}}, {"veto": {"a": 11}}]
)
def test_terms_that_cannot_hold_are_refused(options):
    with pytest.raises(WiringError):
        panel(1, 2, **options)
