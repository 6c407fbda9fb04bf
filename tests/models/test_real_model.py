"""The local engine on the real SmolLM2-360M, downloaded and converted if need be."""

import socket
import subprocess
import sys
import time
from dataclasses import replace
from typing import Literal
from urllib.parse import urlsplit

import pytest
from pydantic import BaseModel

from tripdemo.errors import ModelFailed
from tripdemo.flow import conversation
from tripdemo.models import Engines, Model, call, prices
from tripdemo.models.endpoint import Endpoint
from tripdemo.settings import Settings

pytestmark = [pytest.mark.local_model, pytest.mark.timeout(600)]

SMALL = "HuggingFaceTB/SmolLM2-360M-Instruct"


@pytest.fixture(scope="module")
def engine():
    engines = Engines(Settings(local_enhanced_model=SMALL, local_context=512))
    yield engines.get("local")
    engines.close()


async def test_the_real_model(engine, watch, capfd, monkeypatch):
    await it_knows_things_obeys_and_keeps_quiet(engine, watch, capfd)
    with monkeypatch.context() as patch:
        await alternating_prompts_are_read_once(engine, patch)
    await it_needs_its_key_and_names_a_prompt_that_is_too_long(engine)
    await a_crashed_model_starts_again(engine)
    for ending in ("pass", "os._exit(0)"):
        the_model_ends_with_the_app_and_without_a_word(ending)


def capital_of(country):
    return conversation(f"What is the capital of {country}?", system="Be brief.")


async def it_knows_things_obeys_and_keeps_quiet(engine, watch, capfd):
    class Answer(BaseModel):
        city: Literal["Berlin", "Rome", "Madrid"]

    async with engine.ready():
        model = engine.base.using(temperature=0, stop=["."])
        assert "Paris" in await watch(model.write(capital_of("France"), stream=True))
        assert (await model.fill(capital_of("Italy"), Answer)).city == "Rome"
        assert await model.using(grammar='root ::= "Zebra"').write(capital_of("Italy")) == "Zebra"
        begun = [*capital_of("Spain"), {"role": "assistant", "content": "The capital of Spain is"}]
        chances = await model.choose(begun, ["Barcelona", "Madrid"])
    assert 0.9 < chances["Madrid"] < 1
    assert watch.calls[0].streamed == watch.calls[0].output
    assert watch.calls[0].usage.input_tokens > 10
    assert capfd.readouterr() == ("", "")


async def alternating_prompts_are_read_once(engine, monkeypatch):
    read = []

    def counted(usage, *rest):
        read.append(usage["prompt_tokens"] - usage["prompt_tokens_details"]["cached_tokens"])
        return prices.usage_of(usage, *rest)

    monkeypatch.setattr(call, "usage_of", counted)
    for car in ("a van", "a coupe"):
        for topic in ("comfort", "cost", "fuel", "terrain"):
            system = "You judge rental cars for a road trip. " * 3 + f"Think of {topic} alone. " * 8
            await engine.base.choose(conversation(f"Is {car} good? Yes or No.", system=system), ["Yes", "No"])
    print("Tokens read for each call:", read)
    assert min(read[:4]) > 60
    assert max(read[4:]) < 20
    # More than the context holds: the oldest prompts must make way.
    assert await engine.base.choose(conversation("noise " * 150 + "Yes or No?"), ["Yes", "No"])


async def it_needs_its_key_and_names_a_prompt_that_is_too_long(engine):
    with pytest.raises(ModelFailed, match="too long"):
        await engine.base.write(conversation("word " * 2000))
    with pytest.raises(ModelFailed, match="did not accept the API key"):
        await replace(engine.base, endpoint=Endpoint(engine.base.endpoint.url)).write(capital_of("Peru"))


async def a_crashed_model_starts_again(engine):
    async with engine.ready():
        engine.base.endpoint._process.kill()
        engine.base.endpoint._process.wait()
        assert "Lisbon" in await engine.base.using(temperature=0, stop=["."]).write(capital_of("Portugal"))


def the_model_ends_with_the_app_and_without_a_word(ending):
    code = f"""
import asyncio, os
from tripdemo.models import Engines
from tripdemo.settings import Settings
engine = Engines(Settings(local_enhanced_model={SMALL!r})).get("local")
async def run():
    async with engine.ready():
        print(engine.base.endpoint.url, flush=True)
asyncio.run(run())
{ending}
"""
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert ran.stderr == ""
    with pytest.raises(ConnectionError):
        for _ in range(200):
            socket.create_connection(("127.0.0.1", urlsplit(ran.stdout).port)).close()
            time.sleep(0.05)


async def test_a_builders_model_on_a_real_server_tells_one_from_ten(engine):
    async with engine.ready():
        server = engine.base.endpoint
        model = Model.openai("small", base_url=server.url, api_key=server.key)
        counting = [("1, 2, 3,", "4"), ("4, 5, 6,", "7")]
        asked = conversation("7, 8, 9,", system="Give the next number.", examples=counting)
        chances = await model.choose(asked, [str(number) for number in range(1, 11)])
    assert max(chances, key=chances.get) == "10"
