import asyncio
from typing import Literal

import pytest
from pydantic import BaseModel

from tests.support.spans import of_type, outline
from tripdemo import flow
from tripdemo.errors import GuardrailViolation, InvalidRequest, WiringError


def each(function, **options):
    return flow.Workflow(
        flow.Map("each", flow.Agent("one", function), over="items", **options), inputs="items"
    )


async def test_a_map_keeps_its_limit_and_its_order():
    running, peaks = set(), []

    async def one(item):
        running.add(item)
        peaks.append(len(running))
        for _ in range(20 - item):
            await asyncio.sleep(0)
        running.remove(item)
        return -item

    assert (await each(one, limit=3).run({"items": range(9)})).output == [-n for n in range(9)]
    assert max(peaks) == 3 and (await each(one).run({"items": []})).output == []


async def test_a_failed_item_stops_the_map_and_text_is_no_list():
    begun = []

    async def one(item):
        begun.append(item)
        await asyncio.sleep(0)
        return 1 / item

    with pytest.raises(ZeroDivisionError):
        await each(one, limit=2).run({"items": range(9)})
    assert begun == [0, 1]
    with pytest.raises(InvalidRequest, match="needs a list"):
        await each(one).run({"items": "abc"})


def triage(chooser, *after, **options):
    ways = {
        "billing": flow.Agent("billing", lambda: "paid"),
        "other": flow.Agent("other", lambda: "passed on"),
    }
    return flow.Workflow(
        flow.Sequence("all", flow.Route("triage", flow.Agent("pick", chooser), ways, **options), *after)
    )


async def test_a_route_runs_one_way():
    result = await triage(lambda: " Billing.").run()
    assert (result.output, outline(result.events)) == ("paid", ["all", "  triage", "    pick", "    billing"])
    assert of_type(result.events, "route_chosen")[0].label == "billing"


async def test_an_unknown_label_is_asked_again_or_takes_the_default():
    assert (await triage(lambda rejections: "billing" if rejections else "?").run()).output == "paid"
    assert (await triage(lambda: "sales", default="other").run()).output == "passed on"
    with pytest.raises(GuardrailViolation, match=r"'sales'.*billing, other"):
        await triage(lambda: "sales").run()


def test_a_routes_ways_are_checked_when_it_is_wired():
    def three() -> Literal["billing", "other", "sales"]: ...

    def one() -> Literal["other"]: ...

    with pytest.raises(WiringError, match="'sales', for which triage has no way"):
        triage(three)
    with pytest.raises(WiringError, match="'billing', which pick never gives"):
        triage(one)
    with pytest.raises(WiringError, match="reads 'billing'"):
        triage(lambda: "other", flow.Agent("after", lambda billing: billing))


class First(flow.Planner):
    async def plan(self, stage):
        await stage.run(self.steps[0])


async def test_a_value_that_a_chosen_step_did_not_write_is_named():
    chooser = First("first", flow.Agent("a", lambda: 1), flow.Agent("b", lambda: 2))
    steps = flow.Sequence("all", chooser, flow.Agent("after", lambda b: b))
    with pytest.raises(WiringError, match="after reads 'b', but no step that ran"):
        await flow.Workflow(steps).run()
    chooser.chooses = True
    with pytest.raises(WiringError, match="nothing before it produces"):
        flow.Workflow(steps)


async def test_a_custom_planners_branches_end_with_it():
    class Both(flow.Planner):
        async def plan(self, stage):
            await asyncio.gather(*map(stage.branch, self.steps))

    events, endless = [], flow.Agent("endless", asyncio.Event().wait)
    with pytest.raises(ZeroDivisionError):
        await flow.Workflow(Both("both", endless, flow.Agent("bad", lambda: 1 / 0))).run(
            listeners=[events.append]
        )
    assert outline(events) == ["both failed", "  endless cancelled", "  bad failed"]
    assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_a_default_gives_way_to_the_scope_and_is_shown_to_forms():
    def repeat(word: str, times: int = 2):
        return word * times

    steps = flow.Map("each", flow.Agent("repeat", repeat), over="words", item="word")
    workflow = flow.Workflow(steps, inputs=["words", "times"])
    assert [str(p) for p in workflow.parameters.values()] == ["words: list[str]", "times: int = 2"]
    assert (await workflow.run(workflow.read({"words": ["a"], "times": "3"}))).output == ["aaa"]
    assert (await workflow.run({"words": ["a"]})).output == ["aa"]
    with pytest.raises(InvalidRequest, match="times does not fit"):
        workflow.read({"words": [], "times": "many"})


def test_a_lone_pydantic_input_is_the_request():
    class Order(BaseModel):
        size: int

    assert flow.Workflow(flow.Agent("a", lambda order: 1), inputs={"order": Order}).request is Order
