"""The local engine's queue, slots and files, with no real model."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.chat_server import ChatServer, Reply, error
from tripdemo.errors import ModelFailed, RateLimited
from tripdemo.flow import conversation
from tripdemo.models import Engines
from tripdemo.models.local.server import LocalServer
from tripdemo.models.local.slots import SLOTS, Slots
from tripdemo.settings import Settings


@pytest.fixture
def scripted(monkeypatch):
    """The local engine with the scripted server in the place of llama.cpp."""
    with ChatServer() as server:

        async def start(self, on_progress):
            self.url = server.url

        monkeypatch.setattr(LocalServer, "start", start)
        yield server


async def test_the_queue_is_fair_bounded_and_tells_each_their_place(scripted):
    engine = Engines(Settings(local_queue=3)).get("local")
    places, served, go = {name: [] for name in "abcde"}, [], asyncio.Event()

    async def run(name):
        async with engine.ready(lambda text, _: "queue" in text and places[name].append(text.split()[-4])):
            served.append(name)
            await go.wait()

    runs = {name: asyncio.create_task(run(name)) for name in places}
    with pytest.raises(RateLimited, match="queue is full"):
        await runs["e"]
    runs["b"].cancel()
    await asyncio.sleep(0.01)
    go.set()
    await asyncio.gather(*(runs[name] for name in "acd"))
    assert served == ["a", "c", "d"]
    assert (places["a"], places["c"], places["d"][:2]) == ([], ["2", "1"], ["3", "2"])


async def test_a_run_does_not_queue_behind_itself(scripted):
    engine = Engines(Settings(local_queue=0)).get("local")
    async with engine.ready(), engine.ready():
        assert await engine.base.write(conversation("Hi")) == "Some words."


def test_calls_to_both_models_take_turns_across_loops_and_the_wait_is_not_timed(scripted):
    scripted.handler = lambda body: Reply(delay=0.2)
    engine = Engines(Settings(local_timeout=1)).get("local")
    Engines(Settings()).warm_up()
    with ThreadPoolExecutor(8) as pool:
        calls = [model.write(conversation("Hi")) for model in (engine.base, engine.enhanced) * 4]
        assert list(pool.map(asyncio.run, calls)) == ["Some words."] * 8
    assert (scripted.most_active, len(scripted.requests)) == (1, 8)


async def test_a_faulty_grammar_is_an_error_and_not_a_thing_to_do_without(scripted):
    scripted.handler = lambda body: error(400, "Failed to parse grammar") if "grammar" in body else None
    with pytest.raises(ModelFailed, match="parse grammar"):
        await Engines(Settings()).get("local").base.using(grammar="root ::=").write(conversation("Hi"))


async def test_a_local_call_is_free_even_when_uncounted(scripted, watch):
    scripted.handler = lambda body: Reply(usage=None)
    await watch(Engines(Settings()).get("local").base.write(conversation("Hi")))
    assert (watch.calls[0].actor, watch.calls[0].usage.cost_usd) == ("SmolLM2-360M", 0)


@pytest.mark.parametrize(
    "prompt",
    [
        lambda kind, case: conversation(case * 900, system=f"{'The same opening. ' * 20}{kind * 40}"),
        lambda kind, case: conversation(f"{kind * 600}{case * 50}", system="Be brief."),
        lambda kind, case: conversation(f"{kind * 600}{case * 50}"),
    ],
)
def test_alternating_prompts_keep_a_slot_each(prompt):
    slots = Slots()
    rounds = [[slots.place(prompt(kind, case)) for kind in "abcd"] for case in "123"]
    assert len(set(rounds[-1])) == 4
    assert rounds[0] == rounds[1] == rounds[2]


def test_one_off_prompts_do_not_displace_one_in_use():
    slots, judge = Slots(), conversation("Case.", system="Examples. " * 50)
    home = slots.place(judge)
    for number in range(3 * SLOTS):
        assert slots.place(conversation(f"{number} " * 99)) != home
        assert slots.place(judge) == home


@pytest.mark.parametrize(("content", "told"), [(None, "no model file"), ("Not GGUF", "could not load")])
async def test_a_missing_or_broken_file_is_named_quietly_and_frees_the_queue(tmp_path, capfd, content, told):
    path = tmp_path / "mine.gguf"
    if content:
        path.write_text(content)
    engine = Engines(Settings(local_base_model=str(path), local_queue=0)).get("local")
    for _ in range(2):
        with pytest.raises(ModelFailed, match=rf"{told}.*mine\.gguf.*TRIPDEMO_LOCAL_BASE_MODEL"):
            async with engine.ready():
                pass
    assert capfd.readouterr() == ("", "")
