"""Recording a step's result loses none of an iterator's items."""

import itertools
from typing import Any

import pytest

from tests.flow.helpers import caller
from tests.flow.kinds import Box
from tripdemo import flow


@pytest.mark.parametrize(
    "make",
    [
        lambda folder: (path.name for path in sorted(folder.glob("*"))),
        lambda folder: map(str.strip, "ab"),
        lambda folder: folder.glob("*"),
        lambda folder: (folder / "a").open(),
    ],
)
async def test_a_map_over_an_iterator_has_every_item(make, tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("1\n2\n")
    each = flow.Map("each", flow.Agent("one", lambda item: 1), over="items")
    result = await flow.Workflow(
        flow.Sequence("all", flow.Agent("items", lambda: make(tmp_path)), each)
    ).run()
    assert result.output == [1, 1]
    getattr(result.scope["items"], "close", int)()
    assert (await flow.Workflow(each, inputs="items").run({"items": iter("abc")})).output == [1, 1, 1]


@pytest.mark.parametrize(
    "wrap", [lambda it: {"item": it}, lambda it: Box(item=it), lambda it: Box[Any](item=[it])]
)
async def test_recording_reads_no_iterator_inside_a_value_and_no_endless_one(wrap):
    inner, endless = iter("ab"), flow.Agent("endless", itertools.count, inputs=())
    steps = (
        flow.Agent("made", lambda: wrap(inner)),
        endless,
        flow.Agent("first", lambda made, endless: next(endless)),
    )
    assert ((await flow.Workflow(flow.Sequence("all", *steps)).run()).output, list(inner)) == (0, ["a", "b"])


async def test_a_model_is_told_the_items_that_a_tool_yields():
    def letters():
        yield from "ab"

    model = caller([("letters", {})], "Done.")
    await flow.Workflow(flow.ToolAgent("agent", model, "Go.", tools=[letters])).run()
    assert model.requests[1].messages[-1]["content"] == '["a", "b"]'


async def test_groups_keep_their_items():
    result = await flow.Workflow(flow.Agent("groups", lambda: itertools.groupby("aab"))).run()
    assert result.output == [("a", ["a", "a"]), ("b", ["b"])]
