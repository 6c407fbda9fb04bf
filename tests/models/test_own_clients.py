"""`Model.openai`, with a builder's own client or with an address and a key."""

import asyncio

import openai
import pytest

from tests.models.test_budget import Purse
from tests.support.chat_server import Reply, error
from tripdemo.errors import ModelFailed, WiringError
from tripdemo.flow import Ballot, conversation
from tripdemo.models import Model
from tripdemo.models.budget import spending

ASK = conversation("Hello.")
KEY = "sk-own-Zq81mmTTv0aa4417wXyZ"


async def test_a_builders_client_is_traced_priced_charged_and_repaired(serve, watch):
    server, _ = serve(error(503, "Busy."), "Eight.", {"score": 8})
    client = openai.AsyncOpenAI(base_url=server.url, api_key=KEY, default_headers={"X-Team": "maps"})
    with spending(purse := Purse()):
        assert await watch(Model.openai("gpt-4o-mini", client=client).fill(ASK, Ballot)) == Ballot(score=8)
    assert [call.status for call in watch.calls] == ["failed", "failed", "ok"]
    assert [headers["x-team"] for headers in server.headers] == ["maps"] * 3  # the SDK itself retried none
    assert (watch.calls[-1].usage.cost_usd, [used for _, used in purse.settled]) == (27e-6, [0, 120, 120])
    assert client.max_retries == openai.DEFAULT_MAX_RETRIES


async def test_azure(serve):
    server, _ = serve("Hi")
    client = openai.AsyncAzureOpenAI(
        azure_endpoint=server.url.removesuffix("/v1"), api_key=KEY, api_version="2024-10-21"
    )
    assert await Model.openai("mine", client=client).write(ASK, stream=True) == "Hi"
    assert server.headers[0][":path"] == "/openai/deployments/mine/chat/completions?api-version=2024-10-21"
    assert server.headers[0]["api-key"] == KEY


@pytest.mark.parametrize("echo", [error(401, f"Bad token {KEY}."), f"You sent {KEY}."])
async def test_a_token_that_the_client_fetches_is_hidden(serve, watch, echo):
    async def token():
        return KEY

    server, _ = serve(echo)
    model = Model.openai("m", client=openai.AsyncOpenAI(base_url=server.url, api_key=token))
    try:
        told = await watch(model.write(ASK))
    except ModelFailed as failure:
        told = failure.message
    assert "[key]" in told and KEY not in repr(watch.events) + repr(model)


@pytest.mark.parametrize("where", ["default_headers", "default_query"])
async def test_a_gateways_key_is_hidden(serve, where):
    server, _ = serve(error(401, f"Bad credential {KEY}"))
    client = openai.AsyncOpenAI(base_url=server.url, api_key="none", **{where: {"x-gateway-key": KEY}})
    with pytest.raises(ModelFailed, match=r"Bad credential \[key\]"):
        await Model.openai("m", client=client).write(ASK)


@pytest.mark.parametrize("stream", [False, True])
async def test_the_cap_on_a_reply_holds(serve, stream):
    server, _ = serve(Reply("x" * 2_000_000, chunk_size=5000))
    model = Model.openai("m", client=openai.AsyncOpenAI(base_url=server.url, api_key=KEY))
    with pytest.raises(ModelFailed, match="cap on a reply's size"):
        await model.write(ASK, stream=stream)


def test_a_client_serves_one_event_loop_after_another(serve):
    server, _ = serve("Hi")
    model = Model.openai("m", client=openai.AsyncOpenAI(base_url=server.url, api_key=KEY))
    assert [asyncio.run(model.write(ASK)) for _ in range(3)] == ["Hi"] * 3


async def test_the_environments_account_goes_to_its_own_server_alone(serve, monkeypatch):
    (usual, _), (other, _) = serve("one"), serve("two")
    for name, value in {"BASE_URL": usual.url, "API_KEY": KEY, "ADMIN_KEY": "admin", "ORG_ID": "org"}.items():
        monkeypatch.setenv(f"OPENAI_{name}", value)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: sesame\nAuthorization: Basic open")
    for how in ({}, {"base_url": other.url}, {"base_url": other.url, "api_key": "theirs"}):
        await Model.openai("m", **how).write(ASK)
    names = ("authorization", "openai-organization", "x-gateway")
    assert [tuple(map(headers.get, names)) for headers in usual.headers + other.headers] == [
        (f"Bearer {KEY}", "org", "sesame"),
        (None, None, None),
        ("Bearer theirs", None, None),
    ]


async def test_advice_names_the_argument_and_not_a_setting(serve):
    server, _ = serve(error(401, "No."))
    with pytest.raises(ModelFailed, match="Check api_key"):
        await Model.openai("m", base_url=server.url, api_key=KEY).write(ASK)


def test_what_cannot_work_is_refused_at_once():
    for how in (
        {"client": openai.OpenAI(api_key=KEY)},
        {"client": openai.AsyncOpenAI(api_key=KEY), "api_key": KEY},
        {"base_url": "localhost:11434"},
        {"base_url": "", "api_key": KEY},
    ):
        with pytest.raises(WiringError):
            Model.openai("m", **how)


async def test_half_a_character_in_a_prompt_is_sent_as_a_replacement(serve):
    server, model = serve("Hi")
    await model.write(conversation("a\ud83db"))
    assert server.requests[0]["messages"][0]["content"] == "a\ufffdb"
