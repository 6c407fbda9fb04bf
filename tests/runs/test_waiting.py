"""Runs that wait for an answer, and runs that are taken up again."""

import asyncio

import pytest

from tripdemo.errors import Conflict, Forbidden, InvalidRequest, TripdemoError
from tripdemo.flow import Agent, Ask, Sequence, Workflow
from tripdemo.runs import Runner, Visitor, forking, resuming
from tripdemo.runs.own import entry_of
from tripdemo.settings import Settings
from tripdemo.store import StoreUnavailable
from tripdemo.store.runs import runs

ANN, BOB = Visitor("ann", "192.0.2.1"), Visitor("bob", "192.0.2.2")


def replicas(settings, *steps):
    entry = entry_of(Workflow(Sequence("publish", *steps), inputs={"title": str}))
    return Runner(settings, [entry]), Runner(settings, [entry])


def start(runner, title="Hello"):
    return runner.start("publish", runner.read("publish", {"title": title}), ANN)


def noting(calls, name):
    def step(title):
        calls.append(name)
        return f"{name} {title}"

    return Agent(name, step, output=name)


ASK = Ask("approve", "Publish {title}?", reply=bool, output="approved")


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
async def test_of_many_answers_on_two_replicas_one_counts(tmp_path, request, kind):
    url, calls = request.getfixturevalue("postgres_url") if kind == "postgres" else None, []
    pair = replicas(
        Settings(home=tmp_path, database_url=url), noting(calls, "draft"), ASK, noting(calls, "post")
    )
    waiting = await (await start(pair[0])).body()
    assert (waiting["status"], waiting["question"]["text"]) == ("waiting", "Publish Hello?")
    run_id = waiting["runId"]
    assert (await pair[1].load(run_id)).heading.status == "waiting"
    with pytest.raises(Forbidden):
        await resuming.answer(pair[1], run_id, BOB, True)
    with pytest.raises(InvalidRequest):
        await resuming.answer(pair[1], run_id, ANN, "perhaps")

    tries = await asyncio.gather(
        *(resuming.answer(one, run_id, ANN, True) for one in pair * 8), return_exceptions=True
    )
    [taken] = [tried for tried in tries if not isinstance(tried, Conflict)]
    await taken.result()
    assert calls == ["draft", "post"]
    for runner in pair:
        stored = await runner.load(run_id)
        assert (stored.heading.status, stored.events) == ("ok", taken.events)
        with pytest.raises(Conflict):
            await resuming.answer(runner, run_id, ANN, False)
        await runner.close()


async def test_nobody_is_told_of_a_wait_that_could_not_be_stored(tmp_path):
    (tmp_path / "file").touch()
    run = await start(replicas(Settings(home=tmp_path / "file" / "home"), ASK)[0])
    assert not [progress async for progress in run.follow() if progress.trace.question]
    with pytest.raises(StoreUnavailable):
        await run.result()


async def test_a_process_that_dies_as_it_takes_the_answer_leaves_the_question_open(tmp_path):
    one, other = replicas(Settings(home=tmp_path), ASK)
    run_id = (await (await start(one)).body())["runId"]
    assert one.history.store.claim((await one.load(run_id)).heading)
    with pytest.raises(Conflict):
        await resuming.answer(other, run_id, ANN, True)
    with one.database.begin() as connection:
        connection.execute(runs.update().values(touched=0))
    assert await (await resuming.answer(other, run_id, ANN, True)).result()


async def test_a_failed_run_resumes_without_repeating_a_step(tmp_path):
    calls, faults = [], [OSError("The disk hiccuped.")]

    def flaky(draft):
        if faults:
            raise faults.pop()
        return draft.upper()

    one, other = replicas(
        Settings(home=tmp_path), noting(calls, "draft"), Agent("shout", flaky, output="loud")
    )
    run = await start(one)
    with pytest.raises(TripdemoError):
        await run.result()
    await (await resuming.resume(other, run.id, ANN)).result()
    assert calls == ["draft"] and "DRAFT HELLO" in str((await one.load(run.id)).trace.ended.output)
    with pytest.raises(Conflict):
        await resuming.resume(one, run.id, ANN)


async def test_an_edit_runs_again_from_one_step_and_says_so_in_its_title(tmp_path):
    calls = []
    steps = (
        noting(calls, "plan"),
        noting(calls, "draft"),
        Agent("shout", lambda draft: draft.upper(), output="loud"),
    )
    runner, _ = replicas(Settings(home=tmp_path), *steps)
    await (run := await start(runner)).result()
    [draft] = [span.id for span in (await runner.load(run.id)).trace.walk() if span.name == "draft"]
    edited = await forking.edit(runner, run.id, BOB, draft, output="my own")
    assert "MY OWN" in str(await edited.result())
    assert (calls, edited.heading.title) == (["plan", "draft"], "Hello (fork at draft, new output)")
