"""Random workflows that pay, with retries, fallbacks, kills and forks.

Each paying step has an account of its own in each item and round, so a bank sees any repeat.
"""

import asyncio
import itertools
import re
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.flow.helpers import Fallback, down, stored, stubborn, twice
from tripdemo import flow
from tripdemo.trace import Trace
from tripdemo.trace.recorder import current

LEAVES = ["pay", "retry", "model", "adaptive", "ask", "object"]
SHAPES = st.recursive(
    st.sampled_from([(leaf,) for leaf in LEAVES]),
    lambda inner: st.tuples(
        st.sampled_from(["sequence", "parallel", "map", "loop", "vote", "fallback"]), inner, inner
    ),
    max_leaves=5,
)
MOVES = st.lists(st.tuples(st.sampled_from(["kill", "fork"]), st.floats(0, 1)), max_size=4)


class Quote:
    """No event can hold it, so its step runs again at each resume."""


def build(shape, paid):
    names = (f"s{number}" for number in itertools.count())

    async def refund(account: str) -> str:
        await asyncio.sleep(0)
        paid.append((account, *re.findall(r"[\[#]\d+", current().path)))
        return account

    tool = flow.Tool(refund)

    def paying(name, account, then=lambda: None, **options):
        async def pay():
            await tool.call({"account": account})
            return then()

        return flow.Agent(name, pay, **options)

    def clerk(name, **options):
        model = stubborn({"account": name}, ending=options.pop("ending", lambda: "Done."))
        return flow.ToolAgent(name, model, "Pay.", tools=[tool], **options)

    def step(shape):
        (kind, *parts), name = shape, next(names)
        match kind:
            case "pay" | "retry":
                return paying(name, name, guardrails=[twice] if kind == "retry" else [])
            case "object":
                return paying(name, name, Quote)
            case "model":
                return clerk(name, guardrails=[twice])
            case "adaptive":
                workers = {"base": clerk(name), "enhanced": clerk(name, ending=down)}
                return flow.Adaptive(name, when=flow.score_above(1), evaluation="score", **workers)
            case "ask":
                return flow.Ask(name, "Go on?", reply=bool)
            case "sequence" | "parallel":
                both = (flow.Sequence if kind == "sequence" else flow.Parallel)("both", *map(step, parts))
                return flow.Sequence(name, both, flow.Agent(f"{name}_", lambda: 0))
            case "map":
                return flow.Map(name, step(parts[0]), over="items", limit=2)
            case "fallback":
                first = flow.Sequence("first", paying("pay", name), step(parts[0]), flow.Agent(name, down))
                return Fallback(name, first, paying("second", name, output=name))
            case "vote":

                async def judge(rejections):
                    await tool.call({"account": name})
                    return 5 if rejections else 11

                both = (
                    flow.Agent("judge", judge),
                    flow.Sequence("other", step(parts[0]), flow.Agent("n", lambda: 5)),
                )
                return flow.Vote(name, *both, output=name)
        reviser = flow.Sequence("again", step(parts[1]), flow.Agent(name, lambda: 1))
        loop = flow.Loop(
            "loop",
            step(parts[0]),
            reviser,
            until=lambda _: False,
            max_revisions=1,
            at_limit="best",
            outcome=f"{name}_",
        )
        return flow.Sequence(name, flow.Agent(name, lambda: 0), loop)

    return flow.Workflow(step(shape), inputs=["items", "score"])


INPUTS = {"items": [1, 1], "score": 9}


async def finish(workflow, result, allowed, through):
    """Say yes to every question, and count each yes to a repeat."""
    for _ in range(200):
        if result.status == "ok":
            return result.events
        if "Run it again?" in result.question.text or "as well?" in result.question.text:
            allowed[re.search(r"account='(\w+)'", result.question.text)[1]] += 1
        result = await workflow.resume(through(result.events), True)
    raise AssertionError("It never stops asking.")


@settings(max_examples=150)
@given(SHAPES, MOVES, st.sampled_from([stored, list]))
def test_no_effect_is_lost_or_repeated_unasked(shape, moves, through):
    async def check():
        paid, allowed = [], Counter()
        workflow = build(shape, paid)
        events = await finish(workflow, await workflow.run(INPUTS), allowed, through)
        needed = set(paid)
        assert len(paid) == len(needed) and not allowed
        for move, where in moves:
            if move == "fork":
                steps = [span.id for span in Trace(events).walk() if span.started.node]
                fork, before = flow.Fork(stored(events), step=steps[int(where * (len(steps) - 1))]), len(paid)
                events = await finish(workflow, await workflow.run(INPUTS, fork=fork), allowed, through)
                assert len(paid) == before
                continue
            # The process dies here. Every effect that had begun has happened, and no other.
            cut = 1 + int(where * (len(events) - 1))
            for event in events[cut:]:
                if event.type == "effect_marked" and event.state == "began":
                    path = Trace(events).spans[event.span].started.path
                    paid.remove((event.effect.arguments["account"], *re.findall(r"[\[#]\d+", path)))
            kept = stored(events[:cut])
            answer = {"answer": True} if Trace(kept).question else {}
            events = await finish(workflow, await workflow.resume(kept, **answer), allowed, through)
            assert set(paid) == needed
            assert (
                not Counter(account for account, *_ in paid) - Counter(each[0] for each in needed) - allowed
            )

    asyncio.run(check())
