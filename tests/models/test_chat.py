"""The three calls against a well-behaved server, and against every shape that a reply comes in."""

import asyncio
import json
import math
from typing import Any, Literal

import pytest
from pydantic import BaseModel, Field

from tests.support.chat_server import Raw, Reply, error, prompt_of, schema_of, valid_answer
from tripdemo.errors import ModelFailed
from tripdemo.flow import conversation
from tripdemo.models import streaming
from tripdemo.models.schema import response_format
from tripdemo.trace import Record, Usage

ASK = conversation("Judge this car.")
GOOD = '{"score": 8, "suggestions": "Roomy."}'
DRAFT = '{"score": 2, "suggestions": "Draft."}'


class Vote(BaseModel):
    score: float = Field(ge=1, le=10)
    suggestions: str = ""


class Day(Record):
    title: str
    drive_km: float
    default: bool = False


class Days(BaseModel):
    car: Literal["Panda", "Golf"]
    first: Day = Field(description="The first day")
    days: list[Day] = Field(min_length=2, max_length=2)
    remark: str | None = None


async def test_a_call_is_one_span_with_its_exact_request_reply_and_cost(serve, watch):
    server, model = serve(" Ciao. ")
    assert await watch(model.write(ASK, max_tokens=9)) == "Ciao."
    (call,) = watch.calls
    assert (call.started.kind, call.actor, call.output) == ("chat", "gpt-4o-mini", " Ciao. ")
    assert server.requests == [{"model": "gpt-4o-mini", **call.started.inputs}]
    assert call.started.inputs == {"messages": ASK, "temperature": 0.3, "max_tokens": 9}
    assert call.usage == Usage(input_tokens=100, output_tokens=20, cost_usd=27e-6, estimated=True)


async def test_using_changes_the_decoding_of_a_copy_only(serve):
    server, model = serve("Yes")
    await model.using(temperature=0, stop=["\n"], grammar='root ::= "Yes"').write(ASK)
    await model.write(ASK)
    sent = [(body["temperature"], body.get("stop"), body.get("grammar")) for body in server.requests]
    assert sent == [(0, ["\n"], 'root ::= "Yes"'), (0.3, None, None)]


async def test_the_schema_suits_strict_mode(serve):
    server, model = serve(None)
    assert len((await model.fill(ASK, Days)).days) == 2
    schema = schema_of(server.requests[0])
    assert server.requests[0]["response_format"]["json_schema"]["strict"] is True
    assert schema["required"] == ["car", "first", "days", "remark"]
    assert schema["properties"]["first"] == {"$ref": "#/$defs/Day"}
    assert schema["$defs"]["Day"] == {
        "type": "object",
        "properties": {
            "title": {"type": "string"},
            "driveKm": {"type": "number"},
            "default": {"type": "boolean"},
        },
        "required": ["title", "driveKm", "default"],
        "additionalProperties": False,
    }


def test_a_schema_that_strict_mode_cannot_express_is_not_called_strict():
    class Open(BaseModel):
        arguments: dict[str, Any]

    assert response_format(Open)["json_schema"]["strict"] is False


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{GOOD}\n```",
        f"Sure! Using {{braces}} loosely, here it is: {GOOD} Hope that helps {{}}.",
        f"<think>Perhaps {DRAFT}</think>\n{GOOD}",
        f"Perhaps {DRAFT}</think>{GOOD}",
        f"{DRAFT}</think>{GOOD}",
        f"{GOOD} As I said: {GOOD}",
        f'The form is {{"score": N}}. {GOOD}',
        f"[{GOOD}]",
        '{"score": "8", "suggestions": "Roomy."}',
        Reply("", message={"reasoning_content": f"Hmm. Well: {GOOD}"}),
        Reply("", message={"content": None, "reasoning": GOOD}),
        Reply(GOOD, message={"reasoning_content": DRAFT}),
    ],
)
@pytest.mark.parametrize("stream", [False, True])
async def test_the_answer_is_found_without_a_repair(serve, reply, stream):
    server, model = serve(reply)
    assert await model.fill(ASK, Vote, stream=stream) == Vote(score=8, suggestions="Roomy.")
    assert len(server.requests) == 1


async def test_a_tag_inside_a_string_is_only_text(serve):
    _, model = serve({"score": 8, "suggestions": "Drop the </think> tag."})
    assert (await model.fill(ASK, Vote)).suggestions == "Drop the </think> tag."


@pytest.mark.parametrize(
    "bad",
    [
        "A fine car, I would say.",
        "",
        '{"score": true}',
        '{"score": NaN}',
        '{"score": null}',
        '{"score": 11}',
        '{"suggestions": "None."}',
        '{"score": 8, "suggestions": "Roo',
        f"<think>{DRAFT}",
        f"<think>{DRAFT}</think>",
        f'{DRAFT} No: {{"score": true}}',
        f'{DRAFT} No: {{"score": ',
        pytest.param('{"a":' * 5000, id="deep"),
    ],
)
async def test_an_unusable_reply_is_never_a_vote(serve, watch, bad):
    server, model = serve(bad)
    with pytest.raises(ModelFailed, match="no usable reply") as failed:
        await watch(model.fill(ASK, Vote))
    assert failed.value.details["reason"] == "invalid_reply"
    assert len(server.requests) == 3
    assert [(call.status, call.usage.input_tokens) for call in watch.calls] == [("failed", 100)] * 3


@pytest.mark.parametrize("number", ["NaN", '"nan"', "Infinity", "1e999", "false"])
async def test_even_an_unbounded_number_is_finite_and_no_boolean(serve, number):
    _, model = serve(f'{{"title": "", "driveKm": {number}}}', {"title": "", "driveKm": 5, "default": True})
    assert await model.fill(ASK, Day) == Day(title="", drive_km=5, default=True)


async def test_a_repair_shows_the_model_its_reply_and_the_fault(serve):
    server, model = serve('{"score": 11, "suggestions": ""}', GOOD)
    assert (await model.fill(ASK, Vote)).score == 8
    _, reply, complaint = server.requests[1]["messages"]
    assert reply == {"role": "assistant", "content": '{"score": 11, "suggestions": ""}'}
    assert "score: Input should be less than or equal to 10" in complaint["content"]


async def test_a_server_that_ignores_the_schema_gets_it_in_the_prompt_from_then_on(serve):
    server, model = serve(lambda body: GOOD if '"maximum": 10' in prompt_of(body) else "Eight, I think.")
    assert [(await model.fill(ASK, Vote)).score for _ in range(2)] == [8, 8]
    assert len(server.requests) == 3


async def test_write_leaves_out_thinking_and_asks_again_after_silence(serve):
    _, model = serve(" ", "<think>Hm.</think>\n\nOnce upon a time.")
    assert await model.write(ASK) == "Once upon a time."


async def test_choose_adds_up_spellings_and_ignores_other_tokens(serve):
    tokens = {"Yes": 0.4, " yes": 0.1, "YES": 0.1, "No": 0.2, "Not": 0.1, "Un": 0.05, "The": 0.05}
    server, model = serve(Reply(probabilities=tokens, finish="length"))
    chances = await model.choose(ASK, ["Yes", "No", "Unsure", "Never"])
    assert chances == pytest.approx({"Yes": 12 / 17, "No": 4 / 17, "Unsure": 1 / 17, "Never": 0})
    assert [(body["max_tokens"], body["temperature"]) for body in server.requests] == [(1, 1)]


async def test_choose_tells_one_from_ten(serve):
    _, model = serve(Reply(probabilities={"1": 0.25, "10": 0.75}))
    assert await model.choose(ASK, ["1", "10"]) == pytest.approx({"1": 0.25, "10": 0.75})


async def test_choose_without_logprobs_counts_the_answer_says_so_and_remembers(serve, watch):
    server, model = serve("It is a clear **B**.")
    assert await watch(model.choose(ASK, ["A", "B"])) == {"A": 0, "B": 1}
    assert [event.topic for event in watch.of_type("noted")] == ["fallback"]
    await model.choose(ASK, ["A", "B"])
    assert ["logprobs" in body for body in server.requests] == [True, False, False]


async def test_choose_does_not_read_the_crumbs_behind_another_first_token(serve):
    _, model = serve(Reply(probabilities={"<think>": 0.999, "Yes": 0.001}), "<think>Yes?</think>No")
    assert await model.choose(ASK, ["Yes", "No"]) == {"Yes": 0, "No": 1}


async def test_choose_fails_rather_than_guess(serve):
    _, model = serve("Yes and no.")
    with pytest.raises(ModelFailed, match="exactly one of: Yes, No"):
        await model.choose(ASK, ["Yes", "No"])
    with pytest.raises(ValueError, match="differ"):
        await model.choose(ASK, ["Yes", "yes"])


@pytest.mark.parametrize("size", [1, 2, 7])
async def test_a_streamed_record_shows_as_its_words(serve, watch, monkeypatch, size):
    monkeypatch.setattr(streaming, "_PAUSE", 0)
    days = [{"title": title, "driveKm": 12.5} for title in ('To "Cinque Terre" 🚗', "Café\\bar\nby night")]
    text = json.dumps({"car": "Golf", "first": days[0], "days": days})
    _, model = serve(Reply(f"<think>{DRAFT}</think>```json\n{text}\n```", chunk_size=size))
    await watch(model.fill(ASK, Days, stream=True))
    assert watch.calls[0].streamed == "\n".join(["Golf", *(days[n]["title"] for n in (0, 0, 1))])
    assert len(watch.of_type("text_streamed")) > 5


async def test_text_shows_before_the_reply_ends(serve, watch):
    _, model = serve(Reply("Once upon a time", chunk_size=4, chunk_delay=math.inf))
    call = asyncio.create_task(watch(model.write(ASK, stream=True)))
    async with asyncio.timeout(10):
        while not watch.of_type("text_streamed"):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    assert watch.calls[0].streamed == "Once"
    call.cancel()
    await asyncio.wait([call])


@pytest.mark.parametrize(
    ("replies", "tokens"),
    [
        ([Reply(GOOD)], 20),
        ([Reply(GOOD, usage=None)], None),
        ([Reply(GOOD, usage={"prompt_tokens": 0, "completion_tokens": 0})], None),
        ([Reply(GOOD, ignore_stream=True)], 20),
        ([error(400, "Your organization must be verified to stream this model."), GOOD], 20),
        ([Reply(GOOD, cut=True), GOOD], 20),
    ],
)
async def test_streaming_ends_well_whatever_the_server_makes_of_it(serve, watch, replies, tokens):
    _, model = serve(*replies)
    assert (await watch(model.fill(ASK, Vote, stream=True))).score == 8
    last = watch.calls[-1]
    assert (last.streamed, last.output, last.usage.output_tokens) == ("Roomy.", GOOD, tokens)
    assert (last.usage.cost_usd is None) == (tokens is None)


async def test_content_in_parts_and_a_lone_surrogate_are_text(serve):
    parts = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Hi \ud83d"}]
    _, model = serve(Raw(200, {"choices": [{"message": {"content": parts}}]}))
    assert await model.write(ASK) == "Hi \ufffd"


def test_the_scripted_servers_answers_fit_pydantics_own_schemas():
    assert Days.model_validate(valid_answer(Days.model_json_schema(), car="Golf")).car == "Golf"
