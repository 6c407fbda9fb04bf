"""Settings, keys, prices and connections."""

import asyncio
import logging
import math
import re
import subprocess
import sys
import traceback

import pytest

from tests.support.chat_server import Reply, error, prompt_of
from tripdemo.errors import InvalidRequest, ModelFailed, ModelRequired
from tripdemo.flow import conversation
from tripdemo.models import Engines, connections, streaming
from tripdemo.models.engines import asking_first
from tripdemo.settings import Settings, load_settings
from tripdemo.trace.events import EVENTS

ASK = conversation("Hello.")
KEY = "sk-test-Zq81mmTTv0aa4417wXyZ"


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def keys_seen(server):
    return [headers.get("authorization") for headers in server.headers]


def test_only_what_the_host_offers_can_be_had():
    engines = Engines(Settings(engines="Rules, openai"))
    assert (engines.get().name, engines.get().base, engines.get().on_host_key) == ("rules", None, False)
    with pytest.raises(InvalidRequest, match="rules, openai"):
        engines.get("local")
    with pytest.raises(ModelRequired, match="OPENAI_API_KEY"):
        engines.get("openai", api_key=" ")
    with pytest.raises(InvalidRequest, match="not an API key"):
        engines.get("openai", api_key="sk-clé\nsecret")


def test_getting_an_engine_imports_nothing_heavy():
    code = (
        "import sys; from tripdemo.models import Engines; from tripdemo.settings import Settings;"
        "e = Engines(Settings()); e.get('local'); e.get('openai', api_key='k'); e.local_download();"
        "print(sys.modules.keys() & {'gradio', "
        "'sqlalchemy', 'genai_prices', 'numpy', 'xllamacpp', 'huggingface_hub'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("OPENAI_BASE_URL", "myhost:11434"),
        ("OPENAI_BASE_URL", "http://user:secret/v1"),
        ("OPENAI_API_KEY", "my secret"),
        ("TRIPDEMO_BASE_TIMEOUT", "soon"),
        ("TRIPDEMO_ENGINES", "rules,magic"),
        ("TRIPDEMO_ENGINES", ","),
        ("TRIPDEMO_PRICES", "cheap"),
        ("TRIPDEMO_PRICES", '{"m": {"input": 1}}'),
    ],
)
def test_a_bad_setting_is_named_but_not_quoted(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InvalidRequest, match=f"^{variable}") as refused:
        load_settings()
    assert not re.search("secret|myhost|soon|magic|cheap", refused.value.message)


async def test_a_server_needs_no_key_and_may_be_given_by_its_whole_address(serve):
    server, _ = serve("Hi")
    settings = server.settings(openai_base_url=f" {server.url}/chat/completions?api-version=1 ")
    assert await Engines(settings).get().base.write(ASK) == "Hi"
    assert (keys_seen(server), server.headers[0][":path"]) == ([None], "/v1/chat/completions?api-version=1")


@pytest.mark.parametrize("second_key", [None, "second-key"])
async def test_each_model_has_its_own_server_key_and_temperature(serve, monkeypatch, second_key):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    (first, _), (second, _) = serve("one"), serve("two")
    settings = Settings(
        openai_base_url=first.url, enhanced_url=second.url, enhanced_key=second_key, enhanced_temperature=0.9
    )
    engine = Engines(settings).get()
    assert [await model.write(ASK) for model in (engine.base, engine.enhanced)] == ["one", "two"]
    assert keys_seen(first) + keys_seen(second) == [f"Bearer {KEY}", second_key and f"Bearer {second_key}"]
    assert (second.requests[0]["model"], second.requests[0]["temperature"]) == (settings.enhanced_model, 0.9)


async def test_a_visitors_key_goes_to_the_hosts_endpoint_and_serves_nobody_else(serve):
    (first, _), (second, _) = serve("one"), serve("two")
    engines = Engines(first.settings(openai_api_key="host", enhanced_url=second.url, enhanced_key="other"))
    visitor, host = engines.get(api_key=f" {KEY}\n"), engines.get()
    for model in (visitor.base, visitor.enhanced, host.base):
        await model.write(ASK)
    assert (keys_seen(first), second.requests) == ([f"Bearer {KEY}"] * 2 + ["Bearer host"], [])
    assert (visitor.on_host_key, host.on_host_key) == (False, True)
    assert KEY not in repr(visitor)


@pytest.mark.parametrize(
    "echo",
    [
        error(401, f"Incorrect API key provided: {KEY}."),
        error(401, f"Incorrect API key provided: {KEY[:6]}*********{KEY[-4:]}."),
        error(500, f"{'x' * 290}{KEY}"),
        error(200, f"Bearer {KEY[:-2]}"),
        Reply("", message={"refusal": KEY}),
        Reply(f"Your key is {KEY}, thanks", chunk_size=3),
    ],
)
async def test_an_echoed_key_reaches_no_event_error_or_log(serve, watch, caplog, monkeypatch, echo):
    monkeypatch.setattr(streaming, "_PAUSE", 0)
    caplog.set_level(logging.DEBUG)
    _, model = serve(echo, openai_api_key=KEY)
    try:
        told = await watch(model.write(ASK, stream=True))
    except ModelFailed as failure:
        assert failure.__context__ is None
        told = "".join(traceback.format_exception(failure))
    assert "[key]" in told
    everything = told + EVENTS.dump_json(watch.events).decode() + watch.calls[0].streamed + caplog.text
    assert KEY[:10] not in everything
    assert KEY[-4:] not in everything


@pytest.mark.parametrize(
    ("name", "prices", "cost"),
    [
        ("gpt-4o", "{}", 600 * 2.5 + 400 * 1.25 + 100 * 10),
        ("openai/gpt-4o-2024-08-06", "{}", 3000),
        ("gpt-4o-audio", "{}", None),
        ("gpt-6-luna", "{}", 600 * 0.1 + 400 * 0.01 + 100 * 0.5),
        ("deepseek-chat", "{}", None),
        ("gpt-4o", '{"gpt-4o": {"input": 1, "output": 2}}', 1200),
        ("Qwen3:8B", '{"Qwen3:8B": {"input": 0, "output": 0}}', 0),
    ],
)
async def test_money(serve, watch, monkeypatch, name, prices, cost):
    monkeypatch.setenv("TRIPDEMO_PRICES", prices)
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 400}}
    _, model = serve(Reply(usage=usage), base_model=name)
    await watch(model.write(ASK))
    assert watch.calls[0].usage.cost_usd == (cost and pytest.approx(cost / 1e6))


@pytest.mark.parametrize("reply", [Reply(delay=math.inf), Reply(chunk_delay=math.inf)])
async def test_cancelling_closes_the_request(serve, watch, reply):
    server, model = serve(reply)
    call = asyncio.create_task(watch(model.write(ASK, stream=bool(reply.chunk_delay))))
    await until(lambda: watch.of_type("text_streamed") if reply.chunk_delay else server.active)
    call.cancel()
    await until(lambda: server.abandoned and call.done())
    assert [span.status for span in watch.calls] == ["cancelled"]


def test_each_event_loop_keeps_one_connection_and_closes_it(serve):
    server, model = serve("Hi")

    async def calls():
        return [await model.write(ASK, stream=stream) for stream in (False, True, False)]

    assert asyncio.run(calls()) == asyncio.run(calls()) == ["Hi"] * 3
    assert server.connections == 2
    assert not [url for _, url in connections._pools if url.startswith(server.url)]


async def test_two_hundred_calls_at_once_get_their_own_replies(serve):
    everyone = asyncio.Barrier(200)

    async def handler(body):
        await everyone.wait()
        return prompt_of(body)

    server, model = serve(handler)
    asked = [f"Call {number}" for number in range(200)]
    assert await asyncio.gather(*(model.write(conversation(text)) for text in asked)) == asked
    assert server.most_active == 200


def test_advice_names_only_the_engines_on_offer():
    def advice(engines):
        return Engines(Settings(engines=engines)).get("rules").advice

    assert ["local" in advice(each) for each in ("rules,local", "rules,openai")] == [True, False]
    assert ["openai" in advice(each) for each in ("rules,local", "rules,openai")] == [False, True]
    assert advice("rules") == "This host offers none."


def test_a_download_is_asked_for_first_only_where_someone_can_answer(tmp_path):
    engines = Engines(Settings(model_cache=tmp_path, local_enhanced_model="HuggingFaceTB/SmolLM3-3B"))
    assert engines.get("local").base
    with asking_first(), pytest.raises(ModelRequired, match=r"6\.9 GB.*press Download"):
        engines.get("local")
    for name in ("SmolLM2-360M-Q8_0.gguf", "SmolLM3-3B-Q4_0-2.gguf"):
        (tmp_path / name).touch()
    with asking_first():
        assert engines.get("local").base
