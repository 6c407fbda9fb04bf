"""What real servers reject, and the ways in which they fail."""

import json
import math
import time
from email.utils import formatdate

import pytest
from pydantic import BaseModel, create_model

from tests.support.chat_server import ChatServer, Raw, Reply, error, prompt_of
from tripdemo.errors import ModelFailed
from tripdemo.flow import Adaptive, ModelAgent, Workflow, conversation, score_above
from tripdemo.models import Engines
from tripdemo.models.faults import fault_from

ASK = conversation("Judge this car.")
GOOD = '{"score": 8}'


class Vote(BaseModel):
    score: float


def kind_of(body):
    return body.get("response_format", {}).get("type")


@pytest.mark.parametrize(
    ("part", "refusal"),
    [
        ("max_tokens", error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")),
        ("temperature", error(400, "Unsupported value: 'temperature' does not support 0.3.")),
        ("temperature", error(400, "Only the default (1) value is supported.", param="temperature")),
        ("temperature", error(200, "Provider returned error", code=400, metadata={"raw": "no temperature"})),
        ("temperature", Raw(400, [{"error": {"message": "temperature is deprecated for this model"}}])),
        (
            "stream_options",
            Raw(422, {"detail": [{"loc": ["body", "stream_options"], "msg": "Extra inputs"}]}),
        ),
        ("stream", error(400, "Streaming is not supported with response_format.", param="stream")),
        ("stop", error(400, "Unsupported parameter: 'stop' is not supported with this model.")),
    ],
)
async def test_a_rejected_parameter_is_dropped_and_remembered(serve, watch, part, refusal):
    server, model = serve(lambda body: refusal if part in body else GOOD)
    model = model.using(stop=["END"])
    assert (await watch(model.fill(ASK, Vote, max_tokens=50, stream=True))).score == 8
    await model.fill(ASK, Vote, max_tokens=50, stream=True)
    first, _, last = server.requests
    assert first.keys() - last.keys() == ({part, "stream_options"} if part == "stream" else {part})
    assert last.get("max_tokens", last.get("max_completion_tokens")) == 50
    assert [call.status for call in watch.calls] == ["failed", "ok"]
    assert part in watch.of_type("noted")[0].text


async def test_a_server_that_rejects_everything_in_turn_still_answers(serve):
    def fussy(body):
        extra = body.keys() - {"model", "messages"}
        return error(400, f"Unrecognized request argument supplied: {min(extra)}") if extra else f"{GOOD}END."

    server, model = serve(fussy)
    assert await model.using(stop=["END"]).write(ASK, max_tokens=5, stream=True) == GOOD
    assert (await model.fill(ASK, Vote)).score == 8
    assert server.requests[-1].keys() == {"model", "messages"}


async def test_a_complaint_that_adapting_does_not_end_is_reported(serve):
    server, model = serve(error(400, "Bad temperature."))
    with pytest.raises(ModelFailed, match="It said: Bad temperature"):
        await model.write(ASK)
    assert len(server.requests) == 2


@pytest.mark.parametrize("status", [400, 403, 500])
async def test_rejected_logprobs(serve, status):
    refusal = error(status, "You are not allowed to request logprobs from this model")
    server, model = serve(lambda body: refusal if "logprobs" in body or "top_logprobs" in body else "No")
    assert [await model.choose(ASK, ["Yes", "No"]) for _ in range(2)] == [{"Yes": 0, "No": 1}] * 2
    assert sum("logprobs" in body for body in server.requests) == 1


async def test_a_cap_on_logprobs_is_kept_to(serve):
    capped = error(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.")
    answer = Reply(probabilities={"Yes": 0.75, "No": 0.25})
    _, model = serve(lambda body: capped if body["top_logprobs"] > 5 else answer)
    assert await model.choose(ASK, ["Yes", "No"]) == pytest.approx({"Yes": 0.75, "No": 0.25})


async def test_a_rejected_json_schema_moves_into_the_prompt(serve):
    refusal = error(400, "'response_format' of type 'json_schema' is not supported with this model.")
    server, model = serve(lambda body: refusal if kind_of(body) == "json_schema" else GOOD)
    assert [(await model.fill(ASK, Vote)).score for _ in range(2)] == [8, 8]
    assert [kind_of(body) for body in server.requests] == ["json_schema", "json_object", "json_object"]
    assert '"required": ["score"]' in prompt_of(server.requests[-1])


async def test_one_invalid_schema_does_not_cost_the_others_theirs(serve):
    server, model = serve(error(400, "Invalid schema for response_format 'Vote': too many enums."), GOOD)
    for schema in (Vote, Vote, create_model("Other", score=float)):
        await model.fill(ASK, schema)
    kinds = [kind_of(body) for body in server.requests]
    assert kinds == ["json_schema", "json_object", "json_object", "json_schema"]


@pytest.mark.parametrize(
    "words",
    [
        "'max_tokens' is too large: 900. This model's maximum context length is 512.",
        "Maximum context length is 512. You requested 910 (10 in the messages, 900 in the completion).",
    ],
)
async def test_a_limit_that_does_not_fit_the_context_is_lowered_for_that_call(serve, words):
    refusal = error(400, words)
    server, model = serve(
        lambda b: refusal if b.get("max_tokens", b.get("max_completion_tokens")) == 900 else "Hi"
    )
    assert [await model.write(ASK, max_tokens=limit) for limit in (900, 9)] == ["Hi", "Hi"]
    assert [body["max_tokens"] for body in server.requests] == [900, 450, 9]


async def test_one_models_quirk_is_not_anothers_and_outlasts_the_run(serve):
    def handler(body):
        return error(400, "No temperature.") if body["model"] == "gpt-4o" and "temperature" in body else "Hi"

    server, _ = serve(handler)
    engines = Engines(server.settings())
    for _ in range(2):
        await engines.get().enhanced.write(ASK)
        await engines.get().base.write(ASK)
    assert ["temperature" in body for body in server.requests] == [True, False, True, False, True]


@pytest.mark.parametrize(
    ("reply", "reason", "attempts", "advice"),
    [
        (Reply(GOOD, finish="length"), "token_limit", 1, "token limit"),
        (Reply(GOOD, message={"refusal": "I cannot help."}), "refusal", 1, "Reword.*I cannot help"),
        (Reply(GOOD, finish="content_filter"), "filtered", 1, "Reword"),
        (error(400, "Blocked by policy.", code="content_filter"), "filtered", 3, "Reword"),
        (error(400, "The maximum context length is 8, with max_tokens 5."), "context", 3, "too long"),
        (error(401, "Who are you?"), "key", 1, "Check OPENAI_API_KEY"),
        (error(403, "Not in your region."), "forbidden", 1, "Not in your region"),
        (error(404, "The model `gpt-4o-mini` does not exist."), "unknown_model", 1, "TRIPDEMO_BASE_MODEL"),
        (Raw(404, {"error": "model 'x' not found, try pulling it"}), "unknown_model", 1, "Install it"),
        (error(400, "x is not a valid model ID"), "unknown_model", 3, "TRIPDEMO_BASE_MODEL"),
        (Raw(404, "404 page not found"), "not_found", 1, "OPENAI_BASE_URL.*/v1"),
        (error(429, "Check your plan.", code="insufficient_quota"), "quota", 1, "no credit"),
        (error(429, "Slow down."), "rate_limit", 3, "Wait"),
        (error(429, "Slow down.", headers={"retry-after": "3600"}), "rate_limit", 1, "Wait"),
        (error(500, "The GPU's temperature is too high."), "server", 3, "Try again"),
        (Raw(502, "<html>Bad gateway</html>"), "server", 3, r"HTTP 502\.$"),
        (Raw(200, {"choices": None, "error": {"message": "Overloaded"}}), "server", 3, "Overloaded"),
        (Raw(200, {"choices": None, "error": {"message": "No", "code": 401}}), "key", 1, "API key"),
        (Raw(200, {"choices": [{"error": {"message": "Died", "code": 502}}]}), "server", 3, "Died"),
        (Raw(200, {"choices": None}), "malformed", 2, "not a chat reply"),
        (Raw(200, "<html>Welcome</html>"), "malformed", 2, "OPENAI_BASE_URL"),
        (Raw(200, [1]), "malformed", 2, "OPENAI_BASE_URL"),
        (Reply(GOOD, cut=True), "connection", 3, "is running"),
    ],
)
@pytest.mark.parametrize("stream", [False, True])
async def test_each_failure_has_its_reason_its_retries_and_its_advice(
    serve, watch, reply, reason, attempts, advice, stream
):
    server, model = serve(reply)
    with pytest.raises(ModelFailed, match=advice) as failed:
        await watch(model.fill(ASK, Vote, max_tokens=5, stream=stream))
    assert (failed.value.details["reason"], len(server.requests)) == (reason, attempts)
    assert [call.error.code for call in watch.calls] == ["model_failed"] * attempts


@pytest.mark.parametrize(
    ("last", "reason"), [({"error": {"message": "Overloaded"}}, "server"), ({"choices": []}, "connection")]
)
async def test_a_stream_that_breaks_off_is_no_reply(serve, last, reason):
    chunks = [{"choices": [{"delta": {"content": "Once upon"}}]}, last]
    events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    _, model = serve(Raw(200, events, {"content-type": "text/event-stream"}))
    with pytest.raises(ModelFailed) as failed:
        await model.write(ASK, stream=True)
    assert failed.value.details["reason"] == reason


@pytest.mark.parametrize("reply", [Reply(delay=math.inf), Reply("x" * 999, chunk_size=1, chunk_delay=0.02)])
async def test_a_hang_or_an_endless_trickle_times_out(serve, watch, reply):
    _, model = serve(reply, base_timeout=0.2)
    with pytest.raises(ModelFailed, match=r"within 0\.2 s.*TRIPDEMO_BASE_TIMEOUT"):
        await watch(model.write(ASK, stream=True))
    assert len(watch.calls) == 2


async def test_a_server_that_has_stopped():
    with ChatServer() as server:
        model = Engines(server.settings()).get().base
    with pytest.raises(ModelFailed, match="Check that it is running"):
        await model.write(ASK)


async def test_passing_trouble_is_waited_out_for_as_long_as_the_server_asks(serve, watch):
    _, model = serve(error(429, "Later.", headers={"retry-after": "0.2"}), error(503, "Busy."), "Hi")
    assert await watch(model.write(ASK)) == "Hi"
    assert watch.calls[1].started.at - watch.calls[0].ended.at >= 195


def test_retry_after_in_each_of_its_forms():
    in_a_minute = formatdate(time.time() + 60, usegmt=True)
    assert fault_from(429, "", {"retry-after": in_a_minute}).wait == pytest.approx(60, abs=5)
    assert fault_from(429, "", {"retry-after-ms": "250", "retry-after": "1"}).wait == 0.25
    assert fault_from(429, "", {"retry-after": "soon"}).wait is None


@pytest.mark.parametrize(
    "spent",
    [
        Reply("<think>Let me", finish="length"),
        Reply("", finish="length", message={"reasoning_content": '{"score": 2}'}),
        Reply("", finish="length", usage={"completion_tokens_details": {"reasoning_tokens": 50}}),
    ],
)
async def test_a_model_that_reasons_its_tokens_away_gets_room(serve, spent):
    server, model = serve(lambda body: spent if body["max_tokens"] < 1000 else GOOD)
    assert [(await model.fill(ASK, Vote, max_tokens=50)).score for _ in range(2)] == [8, 8]
    assert len(server.requests) == 3


async def test_cut_text_is_returned_only_on_request(serve):
    _, model = serve(Reply("Once upo", finish="length"))
    assert await model.using(partial=True).write(ASK, max_tokens=3) == "Once upo"
    with pytest.raises(ModelFailed, match="token limit"):
        await model.write(ASK, max_tokens=3)


async def test_the_base_model_takes_over_from_a_failed_enhanced_one(serve):
    server, _ = serve(lambda body: error(404, "Unknown model.") if body["model"] == "gpt-4o" else "Better.")
    engine = Engines(server.settings()).get()
    base, enhanced = (ModelAgent(m.name, m, "Revise.", output="text") for m in (engine.base, engine.enhanced))
    reviser = Adaptive("reviser", base=base, enhanced=enhanced, when=score_above(6))
    result = await Workflow(reviser, inputs=["evaluation"]).run({"evaluation": 7})
    fallback = [event for event in result.events if event.type == "model_chosen"][-1]
    assert (result.output, fallback.actor, fallback.fallback) == ("Better.", "gpt-4o-mini", True)
    assert "TRIPDEMO_ENHANCED_MODEL" in fallback.reason
