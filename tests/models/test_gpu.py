"""The ZeroGPU engine with the real `spaces`, `transformers` and SmolLM2-135M, on the CPU.

Install spaces, torch, transformers and llguidance to run these, as .ci/run does. Only CUDA is left out.
"""

import asyncio
import re
import sys
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from tests.support.app import RIVIERA, App, until
from tests.support.zero_gpu import SPENT, DeviceApi
from tripdemo.errors import ModelFailed
from tripdemo.flow import Agent, Workflow
from tripdemo.settings import Settings
from tripdemo.trace import Trace

pytestmark = pytest.mark.skipif(
    not all(map(find_spec, ("spaces", "torch", "transformers", "llguidance"))),
    reason="the packages of a ZeroGPU Space are not installed",
)

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The app as on a Space. With torch hidden from it, `spaces` schedules and forks but leaves CUDA alone.
ON_THE_CPU = """
import sys
sys.modules["torch"] = None
import spaces
del sys.modules["torch"]
from tripdemo.web import serve
serve()
"""


class Verdict(BaseModel):
    mood: Literal["happy", "sad"]
    score: int = Field(ge=1, le=10)


def user(text):
    return [{"role": "user", "content": text}]


@pytest.fixture(scope="module")
def model():
    from tripdemo.models.local.gpu import GpuRuntime

    return GpuRuntime(Settings(local_base_model=SMALL, local_enhanced_model=SMALL, local_context=512)).base


async def test_it_writes_streams_and_counts(model):
    async def write():
        exact = model.using(temperature=0, stop=".")
        return await exact.write(user("What is the capital of France?"), max_tokens=20, stream=True)

    result = await Workflow(Agent("writer", write, output="text")).run({})
    (call,) = (span for span in Trace(result.events).walk() if span.started.kind == "chat")
    assert result.output.endswith("Paris")
    assert call.streamed == result.output
    assert call.usage.input_tokens > call.usage.output_tokens > 1


async def test_it_keeps_to_a_schema_and_a_grammar(model):
    verdict, digits = await asyncio.gather(
        model.fill(user("I won a prize. How do I feel?"), Verdict, max_tokens=40),
        model.using(grammar='root ::= "Route " [0-9]{2}').write(user("Name a road.")),
    )
    assert 1 <= verdict.score <= 10
    assert re.fullmatch("Route [0-9]{2}", digits)


async def test_it_gives_odds(model):
    odds = await model.choose(user("Is Paris in France? Answer Yes or No."), ["Yes", "No"])
    assert 0.5 < odds["Yes"] < 1


async def test_a_prompt_that_is_too_long(model):
    with pytest.raises(ModelFailed, match="too long"):
        await model.write(user("road " * 600))


class SlowApp(App):
    def _is_up(self):
        return until(super()._is_up, 150)


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    import psutil  # it comes with `spaces`

    scratch = tmp_path_factory.mktemp("zero")
    with (
        DeviceApi() as devices,
        SlowApp(
            (sys.executable, "-c", ON_THE_CPU),
            SPACES_ZERO_GPU="true",
            SPACES_ZERO_DEVICE_API_URL=devices.url,
            ZEROGPU_OFFLOAD_DIR=scratch,
            ZEROGPU_MMAP_AUTOPRUNE_PATTERN=scratch / "*",  # or `spaces` deletes the downloaded weights
            TRIPDEMO_LOCAL_BASE_MODEL=SMALL,
            TRIPDEMO_LOCAL_ENHANCED_MODEL=SMALL,
        ) as app,
    ):
        yield SimpleNamespace(app=app, devices=devices)
        for worker in psutil.Process(app.process.pid).children(recursive=True):
            worker.kill()  # or it outlives the app, with the model in memory
        devices.shutdown()


def plan(space, token):
    fields = {"days": 2, "preferences": "I am afraid of boats", "options": {"engine": "local"}}
    reply = space.app.http.post("/trip/plan", json=RIVIERA | fields, headers={"X-IP-Token": token})
    assert reply.status_code == 200, reply.text + space.app.log()
    return reply.json(), space.app.http.get(f"/runs/{reply.json()['runId']}").json()["events"]


def test_a_call_is_charged_to_its_visitor(space):
    assert space.devices.asked("/startup-report")
    _, events = plan(space, "ada")
    assert [event for event in events if (event.get("usage") or {}).get("outputTokens")]
    assert not [event for event in events if event.get("fallback")]
    charged = [call for call in space.devices.asked("/schedule") if call.get("token") == "ada"]
    assert charged
    until(lambda: len(space.devices.asked("/release")) == len(charged))


def test_a_spent_quota_falls_back_to_rules_and_says_so(space):
    body, events = plan(space, SPENT)
    fallbacks = [event for event in events if event.get("fallback")]
    assert {event["actor"] for event in fallbacks} == {"rules"}
    assert "Try again in 1:00:00" in fallbacks[0]["reason"]
    assert [warning for warning in body["warnings"] if "GPU" in warning]
