"""Habits of real servers that concern roles, token limits, reasoning and the size of a reply."""

import json

import pytest
from pydantic import BaseModel

from tests.support.chat_server import Raw, Reply, error
from tripdemo.errors import ModelFailed
from tripdemo.flow import conversation
from tripdemo.models import Engines
from tripdemo.settings import Settings

ASK = conversation("Judge this car.", system="Be fair.")
GOOD = '{"score": 8}'
THINKING = Reply("", finish="length", message={"reasoning": "Let me see"})
REACHED = error(400, "Could not finish the message because max_tokens or model output limit was reached.")


class Vote(BaseModel):
    score: float


def limits(server):
    return [body.get("max_tokens", body.get("max_completion_tokens")) for body in server.requests]


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "System role not supported"),
        error(400, "Unsupported value: 'messages[0].role' does not support 'system' with this model."),
        Raw(400, [{"error": {"message": "Developer instruction is not enabled for models/gemma-3-27b-it"}}]),
        error(500, "Conversation roles must alternate user/assistant/user/assistant/..."),
    ],
)
async def test_a_refused_system_message_opens_the_first_user_message(serve, refusal):
    server, model = serve(lambda body: refusal if body["messages"][0]["role"] == "system" else "Hi")
    assert [await model.write(ASK), await model.write(ASK)] == ["Hi", "Hi"]
    folded = [{"role": "user", "content": "Be fair.\n\nJudge this car."}]
    assert [body["messages"] for body in server.requests] == [ASK, folded, folded]


async def test_json_that_the_server_found_invalid_is_a_bad_reply(serve):
    invalid = error(400, "Failed to validate JSON.", code="json_validate_failed", failed_generation="{")
    server, model = serve(invalid, GOOD, invalid)
    assert (await model.fill(ASK, Vote)).score == 8
    with pytest.raises(ModelFailed, match="no usable reply"):
        await model.fill(ASK, Vote)
    kinds = [body.get("response_format", {}).get("type") for body in server.requests]
    assert kinds == ["json_schema"] * 5 + ["json_object", None]


@pytest.mark.parametrize(
    ("refusal", "sent"),
    [
        (REACHED, [5, 1029, 50]),
        (error(400, "Invalid 'max_output_tokens': integer below minimum value. Expected >= 16"), [5, 16, 50]),
        (error(400, "max_tokens must be at least 20"), [5, 20, 50]),
        (
            error(400, "Bad", code="json_validate_failed", failed_generation="max completion tokens reached"),
            [5, 1029, 50],
        ),
    ],
)
async def test_a_limit_that_is_too_low_is_raised_for_that_call(serve, refusal, sent):
    server, model = serve(lambda body: refusal if body["max_tokens"] < 16 else "Hi")
    assert [await model.write(ASK, max_tokens=limit) for limit in (5, 50)] == ["Hi", "Hi"]
    assert limits(server) == sent


@pytest.mark.parametrize("reply", [REACHED, THINKING])
async def test_the_raise_has_a_bound(serve, reply):
    server, model = serve(reply)
    with pytest.raises(ModelFailed, match="token limit"):
        await model.write(ASK, max_tokens=100)
    assert limits(server) == [100, 1124, 4196, 8292]


@pytest.mark.parametrize("told", [": Limit 3000, Requested {}", ""])
async def test_room_to_reason_backs_off_when_the_server_finds_it_too_large(serve, told):
    def groq(body):
        if (requested := body["max_tokens"] + 200) > 3000:
            return error(413, f"Request too large for model `m`{told.format(requested)}")
        return THINKING if body["max_tokens"] < 2000 else Reply("Hi", usage={"completion_tokens": 2000})

    server, model = serve(groq)
    assert [await model.write(ASK, max_tokens=100) for _ in range(2)] == ["Hi", "Hi"]
    assert limits(server) == [100, 1124, 4196, *[2800 if told else 2660] * 2]


async def test_room_that_goes_unused_shrinks_again(serve):
    server, model = serve(THINKING, THINKING, "Hi")
    for _ in range(7):
        await model.write(ASK, max_tokens=100)
    assert (max(limits(server)), limits(server)[-1]) == (4196, 1124)


async def test_a_limit_above_the_models_own_is_lowered_and_never_dropped(serve):
    refusal = error(400, "`max_tokens` must be less than or equal to `512`")
    server, model = serve(lambda body: refusal if body["max_tokens"] > 512 else "Hi")
    assert [await model.write(ASK, max_tokens=limit) for limit in (900, 9)] == ["Hi", "Hi"]
    assert limits(server) == [900, 450, 9]


async def test_thinking_that_is_only_in_the_total_is_counted_and_charged(serve, watch):
    _, model = serve(Reply(usage={"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 1100}))
    await watch(model.write(ASK))
    usage = watch.calls[0].usage
    assert (usage.output_tokens, usage.cost_usd) == (1000, pytest.approx(615e-6))


async def test_the_default_models_are_told_not_to_reason_and_others_are_not(serve):
    server, other = serve("Hi")
    engine = Engines(Settings(openai_base_url=server.url)).get()
    for model in (engine.base, engine.enhanced, other):
        await model.write(ASK)
    assert [body.get("reasoning_effort") for body in server.requests] == ["none", "none", None]


async def test_reasoning_is_turned_off_when_the_server_asks_and_left_alone_when_it_cannot_be(serve):
    asks = error(400, "temperature is only supported with reasoning_effort 'none'.", param="temperature")
    server, model = serve(lambda body: "Hi" if "reasoning_effort" in body else asks)
    await model.write(ASK)
    assert server.requests[-1].keys() >= {"temperature", "reasoning_effort"}
    cannot = error(400, "'reasoning_effort' does not support 'none'.", param="reasoning_effort")
    server, model = serve(
        lambda b: cannot if "reasoning_effort" in b else asks if "temperature" in b else "Hi"
    )
    assert await model.write(ASK) == "Hi"


@pytest.mark.parametrize(
    "refusal",
    [
        error(404, "The model `gpt-4o-mini` has been deprecated, learn more here", code="model_not_found"),
        error(400, "The model `m` has been decommissioned.", code="model_decommissioned"),
        error(404, "The model `gpt-4o-mini` does not exist or you do not have access to it."),
        Raw(410, "Gone"),
    ],
)
async def test_a_retired_model_names_the_setting_to_change(serve, refusal):
    _, model = serve(refusal)
    with pytest.raises(ModelFailed, match=r"retired.*TRIPDEMO_BASE_MODEL"):
        await model.write(ASK)


@pytest.mark.parametrize(
    ("reply", "stream"),
    [
        (Reply("x" * 2_000_000), False),
        (Reply("x" * 300_000), False),
        (Reply("x" * 2_000_000, chunk_size=5000), True),
        (Reply("x" * 2_000_000, chunk_size=2_000_000), True),
        (Raw(500, "x" * 2_000_000), False),
    ],
)
async def test_a_reply_past_the_cap_is_cut_off_named_and_not_kept(serve, watch, reply, stream):
    server, model = serve(reply)
    with pytest.raises(ModelFailed, match="cap on a reply's size, which is 200,000 characters"):
        await watch(model.write(ASK, stream=stream))
    assert len(server.requests) == 1
    assert len(json.dumps([watch.calls[0].output, watch.calls[0].streamed])) < 210_000


async def test_the_hosts_account_headers_go_to_its_own_server_alone(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: sesame")
    (first, _), (second, _) = serve("one"), serve("two")
    engines = Engines(first.settings(enhanced_url=second.url))
    for model in (engines.get().base, engines.get(api_key="visitor").base, engines.get().enhanced):
        await model.write(ASK)
    seen = [(h.get("openai-organization"), h.get("x-gateway-key")) for h in first.headers + second.headers]
    assert seen == [("org-1", "sesame"), (None, None), (None, None)]
