import asyncio
import json
import threading

import pytest

from tests.support.chat_server import ChatServer, Reply
from tripdemo import turns, workflows
from tripdemo.errors import QuotaExceeded, RateLimited
from tripdemo.flow import Agent, Map, ModelAgent, Workflow
from tripdemo.runs import Runner, Visitor, uploads
from tripdemo.runs.tokens import Tokens
from tripdemo.settings import Settings
from tripdemo.store import holds

ANN, BOB, CAT = (Visitor(name, f"192.0.2.{at}") for at, name in enumerate(["ann", "bob", "cat"]))
USAGE = {"prompt_tokens": 50, "completion_tokens": 950}


async def chatter(runner, visitor, calls=4):
    engine = runner.engines.get("openai", api_key=visitor.api_key)
    say = ModelAgent("say", engine.base, "Say {word}", output="said")
    workflow = Workflow(Map("each", say, over="words", item="word", output="all"), inputs=["words"])
    run = await runner.launch(workflow, {"words": list(map(str, range(calls)))}, visitor, engine, "Chatter")
    return await run.result()


async def test_a_burst_on_two_replicas_uses_the_days_tokens_and_no_more(tmp_path):
    with ChatServer(lambda body: Reply("Yes", usage=USAGE, delay=0.02)) as server:
        settings = server.settings(home=tmp_path, daily_tokens=20_000, openai_api_key="sk-host")
        one, other = Runner(settings, workflows.entries()), Runner(settings, workflows.entries())
        burst = [chatter(runner, who) for runner in (one, other) for who in (ANN, BOB, CAT) for _ in range(5)]
        results = await asyncio.gather(*burst, return_exceptions=True)
        assert 10 <= len(server.requests) <= 20
        assert {type(result) for result in results} - {list} == {RateLimited}
        with pytest.raises(RateLimited, match="Today's tokens"):
            await chatter(one, ANN, calls=20)
        await chatter(one, Visitor("bob", "192.0.2.1", "sk-bobs-own"))
    assert server.headers[-1]["authorization"] == "Bearer sk-bobs-own"
    assert not any(b"sk-" in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize("usage", [USAGE, None])
async def test_one_visitor_cannot_spend_the_others_tokens(tmp_path, usage):
    with ChatServer(lambda body: Reply("Yes " * 700, usage=usage)) as server:
        runner = Runner(
            server.settings(home=tmp_path, visitor_tokens=10_000, openai_api_key="sk-host"),
            workflows.entries(),
        )
        with pytest.raises(RateLimited, match="Your 10,000 tokens"):
            await chatter(runner, ANN, calls=30)
        assert len(await chatter(runner, BOB)) == 4


async def test_what_a_dead_process_held_is_free_again(database):
    await Tokens(database, 1000, 0).reserve("ann", 900)
    waiting = asyncio.create_task(Tokens(database, 1000, 0).reserve("bob", 900))
    assert not (await asyncio.wait([waiting], timeout=0.2))[0]
    with database.begin() as connection:
        connection.execute(holds.holds.update().values(touched=0))
    await waiting


async def test_a_visitors_runs_beyond_the_cap_wait_and_anothers_do_not(tmp_path):
    runner, release, began = (
        Runner(Settings(home=tmp_path, runs_at_once=2), workflows.entries()),
        asyncio.Event(),
        [],
    )

    async def hold(who):
        began.append(who)
        await release.wait()

    workflow = Workflow(Agent("hold", hold), inputs=["who"])
    runs = [await runner.launch(workflow, {"who": v.owner}, v, None, "") for v in [ANN] * 12 + [BOB]]
    await asyncio.sleep(0)
    with pytest.raises(RateLimited, match="under way"):
        await runner.launch(workflow, {"who": "ann"}, ANN, None, "")
    async for _ in runs[-1].follow():
        if "bob" in began:
            break
    assert began == ["ann", "ann", "bob"]
    assert "2 at once" in (await runner.load(runs[2].id)).waiting[0]
    release.set()
    await asyncio.gather(*(run.result() for run in runs))
    assert len(began) == 13


async def test_one_askers_jobs_take_turns_and_anothers_goes_ahead_of_them():
    order, bob_is_done = [], threading.Event()

    async def ask(who, job):
        turns.ASKER.set(who)
        await turns.in_turn(job)
        order.append(who)

    anns = [asyncio.create_task(ask("ann", bob_is_done.wait)) for _ in range(10)]
    await asyncio.create_task(ask("bob", int))
    bob_is_done.set()
    await asyncio.gather(*anns)
    assert order == ["bob"] + ["ann"] * 10
    with pytest.raises(ZeroDivisionError):
        await turns.in_turn(lambda: 1 / 0)


def trace_of(kilobytes):
    text = [{"key": "input.value", "value": {"stringValue": "x" * 1000}}]
    spans = [
        {"traceId": "a" * 32, "spanId": f"{at + 1:016x}", "name": "step", "attributes": text}
        | {"startTimeUnixNano": "1", "endTimeUnixNano": "2"}
        for at in range(kilobytes * 2 // 3)
    ]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()


async def test_quotas_refuse_and_delete_nothing(tmp_path):
    runner, big = (
        Runner(Settings(home=tmp_path, visitor_storage_mb=1, storage_mb=2), workflows.entries()),
        trace_of(900),
    )
    [first] = await uploads.import_traces(runner, big, "big", ANN)
    with pytest.raises(QuotaExceeded, match="your quota of 1 MB"):
        await uploads.import_traces(runner, big, "big", Visitor("ann, with a new cookie", ANN.address))
    await uploads.import_traces(runner, big, "big", BOB)
    with pytest.raises(QuotaExceeded, match="host's quota of 2 MB"):
        await uploads.import_traces(runner, big, "big", CAT)
    assert (await runner.load(first)).done
    await runner.delete(first, ANN)
    assert await uploads.import_traces(runner, big, "big", CAT)
