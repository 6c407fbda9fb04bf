import pytest

from tripdemo import flow
from tripdemo.errors import ModelFailed
from tripdemo.testing import ScriptedModel, ScriptError, tool_call
from tripdemo.trace import Trace, Usage

ASK = flow.conversation("Well?")


async def test_each_kind_of_reply():
    model = ScriptedModel("Hi", {"score": 8}, flow.Ballot(score=3), {"Yes": 3, "No": 1}, "No")
    assert await model.write(ASK) == "Hi"
    assert [(await model.fill(ASK, flow.Ballot)).score for _ in range(2)] == [8, 3]
    assert [(await model.choose(ASK, ["Yes", "No"]))["Yes"] for _ in range(2)] == [0.75, 0]
    assert [request.method for request in model.requests] == ["write", "fill", "fill", "choose", "choose"]


async def test_tool_calls_are_traced_with_their_usage():
    def tide(port: str) -> str:
        return f"noon in {port}"

    calls = [tool_call("tide", port="Oban"), tool_call("tide", port="Mull")]
    model = ScriptedModel(calls, lambda request: ", ".join(request.results), usage=Usage(output_tokens=5))
    result = await flow.Workflow(flow.ToolAgent("clerk", model, "Tides?", tools=[tide])).run()
    assert (result.output, Trace(result.events).totals().output_tokens) == ("noon in Oban, noon in Mull", 10)


async def test_a_model_agent_streams_only_if_it_is_told_to():
    for stream, pieces in ((True, ["Once"]), (False, [])):
        result = await flow.Workflow(flow.ModelAgent("a", ScriptedModel("Once"), "Go", stream=stream)).run()
        assert [event.text for event in result.events if event.type == "text_streamed"] == pieces


async def test_a_scripted_failure_abstains_but_a_script_that_ran_out_fails_the_test():
    def panel(*replies):
        judge = flow.ModelAgent("judge", ScriptedModel(*replies), "Score", reply=flow.Ballot)
        return flow.Workflow(flow.Vote("panel", judge, flow.Agent("rules", lambda: 5), quorum=1))

    for failure in (ModelFailed("Down."), "not JSON"):
        assert (await panel(failure).run()).output.abstained == ("judge",)
    with pytest.raises(ScriptError, match="no reply for call 1"):
        await panel().run()
    with pytest.raises(ScriptError, match="asked for text"):
        await ScriptedModel({"score": 1}).write(ASK)
