"""CPU for one trip-shaped run of 14 calls: the kit, with tracing on, beside LangGraph and bare asyncio.

    python -m benchmarks.overhead

The run is a first pick beside a route, then three rounds of three judges and two revisions beside a writer.
Every side calls the `openai` SDK: the kit through its `Model`, and the others directly, with the same client
and request. The server answers at once, from a process of its own, so only the caller's CPU is counted. With
SQLite, LangGraph saves after each of its steps, and the kit five times a second and at the end.

The SDK's usual call also builds typed objects from the reply, which the kit has no use for. So the comparison
is made again with every side reading the reply as plain JSON.
"""

import asyncio
import json
import multiprocessing
import statistics
import tempfile
import time
from pathlib import Path
from typing import TypedDict

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph
from openai import AsyncOpenAI
from pydantic import BaseModel

from tests.support.chat_server import ChatServer
from tripdemo.flow import Agent, Loop, Parallel, Sequence, Vote, Workflow, score_at_least
from tripdemo.flow.workflow import new_run_id
from tripdemo.models import Model
from tripdemo.models.schema import response_format
from tripdemo.runs.history import History
from tripdemo.runs.run import Run
from tripdemo.settings import Settings
from tripdemo.store import Database
from tripdemo.store.runs import Heading

JUDGES = ("comfort", "cost", "fuel")
RUNS, BLOCKS = 10, 9


class Answer(BaseModel):
    score: float
    suggestions: str


def messages(role):
    return [{"role": "user", "content": f"You are the {role}. " + "Here is a fact about the trip. " * 20}]


def steps(ask):
    """The agents that every contender runs. Car 2 is the first to pass."""

    async def first(role):
        await ask(role)
        return 0

    async def judge(role, car):
        await ask(role)
        return 6 + car

    async def revise(car):
        await ask("reviser")
        return car + 1

    return first, judge, revise


def kit(ask, history=None):
    first, judge, revise = steps(ask)

    def plain(name, output=None):
        async def work():
            return await first(name)

        return Agent(name, work, output=output)

    def voter(name):
        async def work(car):
            return await judge(name, car)

        return Agent(name, work)

    vote = Vote("vote", *map(voter, JUDGES))
    loop = Loop("loop", vote, Agent("reviser", revise, output="car"), until=score_at_least(7.5))
    research = Parallel("research", plain("advisor", "car"), plain("route"))
    workflow = Workflow(Sequence("trip", research, Parallel("refine", loop, plain("writer"))))

    async def run():
        return (await workflow.run()).scope["car"]

    async def saved_run():
        live = Run(Heading(new_run_id(), None, "trip", "trip", time.time()))
        live.work = asyncio.create_task(workflow.run(listeners=[live.record], run_id=live.id))
        await history.keep(live)
        assert live.stored == len(live.events)
        return live.work.result().scope["car"]

    return saved_run if history else run


def langgraph(ask, saver=None):
    first, judge, revise = steps(ask)
    graph = StateGraph(TypedDict("State", dict.fromkeys(("car", "route", "writer", "score", *JUDGES), float)))

    def add(name, key, work):
        async def node(state):
            return {key: await work(state)}

        graph.add_node(name, node)

    async def tally(state):
        return statistics.fmean(state[name] for name in JUDGES)

    add("advise", "car", lambda state: first("advisor"))
    add("plan", "route", lambda state: first("route"))
    add("write", "writer", lambda state: first("writer"))
    add("tally", "score", tally)
    add("revise", "car", lambda state: revise(state["car"]))
    voters = [f"judge_{name}" for name in JUDGES]
    for name, voter in zip(JUDGES, voters, strict=True):
        add(voter, name, lambda state, name=name: judge(name, state["car"]))
        graph.add_edge("revise", voter)
    for node in ("advise", "plan"):
        graph.add_edge(START, node)
    for node in (*voters, "write"):
        graph.add_edge(["advise", "plan"], node)
    graph.add_edge(voters, "tally")
    graph.add_conditional_edges("tally", lambda state: END if state["score"] >= 7.5 else "revise")
    compiled = graph.compile(checkpointer=saver)

    async def run():
        thread = {"configurable": {"thread_id": new_run_id()}} if saver else None
        return (await compiled.ainvoke({}, thread))["car"]

    return run


def bare(ask):
    first, judge, revise = steps(ask)

    async def review(car):
        while statistics.fmean(await asyncio.gather(*(judge(name, car) for name in JUDGES))) < 7.5:
            car = await revise(car)
        return car

    async def run():
        car, _ = await asyncio.gather(first("advisor"), first("route"))
        return (await asyncio.gather(review(car), first("writer")))[0]

    return run


async def compare(title, contenders):
    """Each contender is a way to wire the run, and the function that makes its calls."""
    calls = []

    def counted(ask):
        return lambda role: calls.append(role) or ask(role)

    runs = {name: make(counted(ask)) for name, (make, ask) in contenders.items()}
    for run in runs.values():
        calls.clear()
        assert await run() == 2 and len(calls) == 14
    times = {name: [] for name in runs}
    for _ in range(BLOCKS):
        for name, run in runs.items():
            began = time.process_time()
            for _ in range(RUNS):
                await run()
            times[name].append((time.process_time() - began) / RUNS * 1000)
    ms = {name: statistics.median(blocks) for name, blocks in times.items()}
    share = (ms["kit"] - ms["bare"]) / (ms["langgraph"] - ms["bare"])
    print(title, *(f"  {name:<10} {value:6.2f} ms" for name, value in ms.items()), sep="\n")
    print(f"  above the bare calls, the kit takes {share:.2f} of what LangGraph does")


def serve(pipe):
    with ChatServer() as server:
        pipe.send(server.url)
        pipe.recv()


async def main(url):
    client = AsyncOpenAI(base_url=url, api_key="none", max_retries=0)
    model = Model.openai("gpt-4o-mini", client=client)
    request = {"model": model.name, "temperature": 0.3, "response_format": response_format(Answer)}

    async def ours(role):
        return await model.fill(messages(role), Answer)

    async def typed(role):
        reply = await client.chat.completions.create(messages=messages(role), **request)
        return Answer.model_validate_json(reply.choices[0].message.content)

    async def as_json(role):
        completions = client.chat.completions.with_streaming_response
        async with completions.create(model=model.name, messages=messages(role), extra_body=request) as reply:
            return Answer.model_validate_json(
                json.loads(await reply.read())["choices"][0]["message"]["content"]
            )

    async def nothing(role):
        pass

    for title, own, theirs in (
        ("The SDK's usual call", ours, typed),
        ("Replies read as plain JSON", ours, as_json),
        ("No calls", nothing, nothing),
    ):
        await compare(title, {"kit": (kit, own), "langgraph": (langgraph, theirs), "bare": (bare, theirs)})
    with tempfile.TemporaryDirectory() as folder:
        history = History(database := Database(Settings(home=Path(folder))), retention_days=0)
        async with AsyncSqliteSaver.from_conn_string(f"{folder}/langgraph.db") as saver:
            await saver.conn.execute("PRAGMA synchronous=NORMAL")  # as ours is
            saving = {
                "kit": (lambda ask: kit(ask, history), ours),
                "langgraph": (lambda ask: langgraph(ask, saver), typed),
                "bare": (bare, typed),
            }
            await compare("The SDK's usual call, both saving to SQLite", saving)
        database.close()


if __name__ == "__main__":
    here, there = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(there,), daemon=True).start()
    asyncio.run(main(here.recv()))
