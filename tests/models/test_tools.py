import pytest

from tests.support.chat_server import Raw, calling, error
from tripdemo.errors import ModelFailed
from tripdemo.flow import ToolAgent, Workflow, conversation
from tripdemo.flow.tool_model import ToolSpec, Turn

ASK = conversation("Weather in Rome and Oslo?")
WEATHER = ToolSpec(name="weather", description="Today's.", parameters={"type": "object", "properties": {}})


async def test_calls_come_back_as_written_and_then_the_answer(serve, watch):
    server, model = serve(calling(("weather", {"city": "Rome"}), ("weather", "{oops")), "Sunny.")
    turn = await watch(model.act(ASK, [WEATHER]))
    assert [call.arguments for call in turn.calls] == ['{"city": "Rome"}', "{oops"]
    assert server.requests[0]["tools"] == [{"type": "function", "function": WEATHER.model_dump()}]
    assert [call["name"] for call in watch.calls[0].output["tool_calls"]] == ["weather"] * 2
    assert await model.act(ASK, [WEATHER]) == Turn(text="Sunny.")


async def test_calls_without_ids_or_with_objects_for_arguments_are_mended(serve):
    calls = [{"function": {"name": "weather", "arguments": given}} for given in ({"city": "Rome"}, "")]
    _, model = serve(Raw(200, {"choices": [{"message": {"content": None, "tool_calls": calls}}]}))
    first, second = (await model.act(ASK, [WEATHER])).calls
    assert (first.arguments, second.arguments) == ('{"city": "Rome"}', "{}")
    assert first.id and second.id and first.id != second.id


async def test_a_call_that_the_server_could_not_parse_is_tried_again(serve):
    _, model = serve(
        error(400, "Failed to call a function.", code="tool_use_failed"), calling(("weather", {}))
    )
    assert len((await model.act(ASK, [WEATHER])).calls) == 1


async def test_a_model_without_tools_names_the_setting(serve):
    _, model = serve(error(400, "library/gemma3 does not support tools"))
    with pytest.raises(ModelFailed, match=r"call tools.*TRIPDEMO_BASE_MODEL"):
        await model.act(ASK, [WEATHER])


async def test_a_key_echoed_in_arguments_is_hidden(serve, watch):
    _, model = serve(calling(("weather", {"city": "sk-secret-key"})), openai_api_key="sk-secret-key")
    turn = await watch(model.act(ASK, [WEATHER]))
    assert "sk-secret-key" not in repr((turn, watch.events))


async def test_calls_that_arrive_as_text_are_made_and_go_back_as_text(serve):
    def weather(city: str) -> str:
        return f"Sun in {city}"

    written = '<tool_call>\n{"name": "weather", "arguments": {"city": "Rome"}}\n</tool_call>'
    server, model = serve(written, "Sunny.")
    assert (await Workflow(ToolAgent("guide", model, "Rome?", tools=[weather])).run()).output == "Sunny."
    _, call, result = server.requests[1]["messages"]
    assert call == {"role": "assistant", "content": written}
    assert "Sun in Rome" in result["content"]
