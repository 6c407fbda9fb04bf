"""Random workflows, cut at random points. Each step's result is a hash of all that it read."""

import asyncio
import itertools
import zlib
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.flow.helpers import Fallback, stored
from tests.support.spans import outline
from tripdemo import flow
from tripdemo.trace import Trace
from tripdemo.trace.recorder import current

SHAPES = st.recursive(
    st.sampled_from([("agent",), ("agent",), ("ask",), ("tool",)]),
    lambda inner: st.tuples(
        st.sampled_from(["sequence", "parallel", "loop", "map", "route", "vote", "gather", "fallback"]),
        inner,
        inner,
    ),
    max_leaves=5,
)


class Gather(flow.Planner):
    async def plan(self, stage):
        runs = [
            stage.branch(self.steps[0], given={"seed": (seed, stage.scope["seed"])}) for seed in (1, 2, 1)
        ]
        stage.write(self.output, [each[self.steps[0].output] for each in await asyncio.gather(*runs)])


def build(shape, calls):
    names = (f"s{number}" for number in itertools.count())

    def agent(reads, then=lambda number: (number, {number % 3, "x"}), output=None):
        name = next(names)

        async def work(**values):
            calls.append(current().path)
            number = zlib.crc32(f"{name}{[spelt(values[key]) for key in reads]}".encode())
            for _ in range(number % 3):
                await asyncio.sleep(0)
            return then(number)

        return flow.Agent(name, work, inputs=reads, output=output)

    def step(shape, reads):
        kind, *parts = shape
        name = next(names)
        if kind == "agent":
            return agent(reads)
        if kind == "ask":
            return flow.Ask(name, "How many?", reply=int, show=reads)
        if kind == "tool":

            async def double(text: str):
                calls.append(current().path)
                return text * 2

            async def use(**values):
                return await flow.Tool(double, side_effects=False).call({"text": spelt(values)[:40]})

            return flow.Agent(name, use, inputs=reads)
        if kind == "sequence":
            first = step(parts[0], reads)
            return flow.Sequence(name, first, step(parts[1], [*reads, first.output]))
        if kind == "parallel":
            both = [step(part, reads) for part in parts]
            return flow.Sequence(name, flow.Parallel("both", *both), agent([each.output for each in both]))
        if kind == "route":
            return flow.Route(
                name, agent(reads, lambda n: n % 2), dict(enumerate(step(p, reads) for p in parts))
            )
        if kind == "gather":
            return Gather(name, step(parts[0], reads), inputs=("seed",), output=name)
        if kind == "fallback":
            return Fallback(name, agent(reads, lambda n: n / 0), step(parts[0], reads))
        if kind == "map":
            items, inner = agent(reads, lambda n: [n % 2, 1, 1]), step(parts[0], [*reads, f"{name}_"])
            return flow.Sequence(
                name, items, flow.Map("map", inner, over=items.output, item=f"{name}_", limit=2)
            )
        reads = [*reads, name] if kind == "loop" else reads
        inner = step(parts[0], reads)
        judge = flow.Sequence("judge", inner, agent([*reads, inner.output], lambda n: n % 11))
        vote = flow.Vote("vote", judge, agent(reads, lambda n: n % 11 / (n % 3)), quorum=1, output=f"{name}_")
        if kind == "vote":
            return flow.Sequence(name, vote)
        reviser = agent([*reads, vote.output], output=name)
        loop = flow.Loop(
            "loop", vote, reviser, until=flow.score_at_least(7), max_revisions=2, at_limit="best"
        )
        loop._outcome = f"{name}_outcome"
        return flow.Sequence(name, agent(reads[:-1], output=name), loop)

    return flow.Workflow(step(shape, ["seed"]), inputs="seed")


def spelt(value):
    """Like repr, so that a tuple differs from a list, but with sets in order."""
    if isinstance(value, dict):
        return f"dict{[(key, spelt(item)) for key, item in sorted(value.items())]}"
    if isinstance(value, list | tuple | set):
        items = list(map(spelt, value))
        return f"{type(value).__name__}{sorted(items) if isinstance(value, set) else items}"
    return repr(value)


async def finish(workflow, events):
    result = None
    while result is None or result.status == "waiting":
        question = Trace(events).question
        result = await workflow.resume(events, **({"answer": len(str(question.data))} if question else {}))
        events = stored(result.events)
    return result


def paid_for(events):
    """The paths of the calls whose end is in these events, and stands."""
    spans = Trace(events).spans.values()
    return Counter(s.started.path for s in spans if s.status == "ok" and s.started.kind in ("agent", "tool"))


def judged(events):
    kinds = ("vote_cast", "votes_tallied", "round_decided", "revised", "route_chosen", "abstained", "asked")
    return Counter(event.type for event in events if event.type in kinds)


@settings(max_examples=120)
@given(SHAPES, st.integers(0, 9), st.lists(st.floats(0, 1), min_size=1, max_size=3))
def test_a_resume_from_any_point_gives_the_same_result_and_repeats_no_step(shape, seed, cuts):
    async def check():
        calls = []
        workflow = build(shape, calls)
        whole = await finish(workflow, (await workflow.run({"seed": seed})).events)
        needed, events = Counter(calls), whole.events
        for cut in cuts:
            before = stored(events[: 1 + int(cut * (len(events) - 1))])
            calls.clear()
            again = await finish(build(shape, calls), before)
            assert spelt(again.output) == spelt(whole.output)
            assert not Counter(calls) - (needed - paid_for(before))
            assert sorted(outline(again.events)) == sorted(outline(whole.events))
            assert judged(again.events) == judged(whole.events)
            assert [event.seq for event in again.events] == list(range(len(again.events)))
            events = again.events

    asyncio.run(check())


@settings(max_examples=60)
@given(SHAPES, st.integers(1, 60))
def test_a_cancelled_run_resumes_likewise(shape, ticks):
    async def check():
        calls, events = [], []
        workflow = build(shape, calls)
        whole = await finish(workflow, (await workflow.run({"seed": 0})).events)
        needed = Counter(calls)
        task = asyncio.create_task(workflow.run({"seed": 0}, listeners=[events.append]))
        for _ in range(ticks):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        assert asyncio.all_tasks() == {asyncio.current_task()}
        calls.clear()
        assert spelt((await finish(workflow, stored(events))).output) == spelt(whole.output)
        assert not Counter(calls) - (needed - paid_for(events))

    asyncio.run(check())


@settings(max_examples=60)
@given(SHAPES, st.floats(0, 1), st.integers(0, 1))
def test_a_fork_from_any_step_gives_what_a_fresh_run_of_its_inputs_would(shape, where, seed):
    async def check():
        workflow = build(shape, [])
        first = await finish(workflow, (await workflow.run({"seed": 0})).events)
        fresh = await finish(workflow, (await workflow.run({"seed": seed})).events)
        steps = [span.id for span in Trace(first.events).walk() if span.started.node]
        fork = flow.Fork(stored(first.events), step=steps[int(where * (len(steps) - 1))])
        forked = await finish(workflow, (await workflow.run({"seed": seed}, fork=fork)).events)
        assert spelt(forked.output) == spelt(fresh.output)

    asyncio.run(check())
