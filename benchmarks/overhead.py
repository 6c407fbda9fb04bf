"""CPU for one trip-shaped run of 14 calls: the kit, with tracing on, beside LangGraph and bare asyncio.

    python -m benchmarks.overhead

The run is a first pick beside a route, then three rounds of three judges and two revisions beside a writer.
All sides call the same client, except in the last comparison. The server answers at once, from a process of
its own, so only the caller's CPU is counted. With SQLite, LangGraph saves after each of its steps. The kit is
measured as the app saves, five times a second and at the end, and again saving before each call.
"""

import asyncio
import multiprocessing
import statistics
import tempfile
import time
from contextvars import ContextVar
from pathlib import Path
from typing import TypedDict

from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel

from tests.support.chat_server import ChatServer
from tripdemo.flow import Agent, Loop, Parallel, Sequence, Vote, Workflow, score_at_least
from tripdemo.flow.workflow import new_run_id
from tripdemo.models import Engines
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


def kit(ask, history=None, eagerly=False):
    running = ContextVar("running")

    async def save_and_ask(role):
        await history.save(running.get())
        await ask(role)

    first, judge, revise = steps(save_and_ask if eagerly else ask)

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
        running.set(live := Run(Heading(new_run_id(), None, "trip", "trip", time.time())))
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


async def compare(title, ask, contenders, own=None):
    calls = []

    def counted(ask):
        return lambda role: calls.append(role) or ask(role)

    runs = {name: make(counted((own or {}).get(name, ask))) for name, make in contenders.items()}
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
    print(title)
    for name, value in ms.items():
        print(f"  {name:<28} {value:6.2f} ms  {value / ms['langgraph']:.2f} of LangGraph")


def serve(pipe):
    with ChatServer() as server:
        pipe.send(server.url)
        pipe.recv()


async def main(url):
    async def nothing(role):
        pass

    model = Engines(Settings(openai_base_url=url, openai_api_key="none")).get("openai").base
    asks = {
        "14 calls to an instant server": lambda role: model.fill(messages(role), Answer),
        "No calls": nothing,
    }
    with tempfile.TemporaryDirectory() as folder:
        history = History(database := Database(Settings(home=Path(folder))), retention_days=0)
        async with AsyncSqliteSaver.from_conn_string(f"{folder}/langgraph.db") as saver:
            await saver.conn.execute("PRAGMA synchronous=NORMAL")  # as ours is
            saving = {
                "kit": lambda ask: kit(ask, history),
                "kit, saving before each call": lambda ask: kit(ask, history, eagerly=True),
                "langgraph": lambda ask: langgraph(ask, saver),
            }
            for title, ask in asks.items():
                await compare(title, ask, {"kit": kit, "langgraph": langgraph, "bare": bare})
                await compare(f"{title}, both saving to SQLite", ask, saving)
        database.close()
    chain = ChatOpenAI(model="m", base_url=url, api_key="none").with_structured_output(Answer)
    own = {"langgraph": lambda role: chain.ainvoke(messages(role))}
    await compare(
        "14 calls, each side with its usual client",
        next(iter(asks.values())),
        {"kit": kit, "langgraph": langgraph},
        own,
    )


if __name__ == "__main__":
    here, there = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(there,), daemon=True).start()
    asyncio.run(main(here.recv()))
