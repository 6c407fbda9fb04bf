import asyncio
import math

import pytest

from tests.support.app import RIVIERA, until
from tests.support.chat_server import ChatServer, Reply
from tests.support.scripted_trip import scripted_trip
from tests.support.spans import of_type
from tripdemo import trip, workflows
from tripdemo.errors import InvalidRequest, NotFound, QualityNotMet, RateLimited, TripdemoError
from tripdemo.flow import Agent, Workflow
from tripdemo.runs import Runner, Visitor, forking
from tripdemo.runs.run import NOT_SAVED
from tripdemo.settings import Settings

ANN, BOB = Visitor("ann", "192.0.2.1"), Visitor("bob", "192.0.2.2")


def start(runner, visitor=ANN, **options):
    return runner.start("planTrip", trip.TripRequest.model_validate(RIVIERA | {"options": options}), visitor)


async def plan(runner, visitor=ANN, **options):
    return await (await start(runner, visitor, **options)).body()


async def test_a_run_that_nobody_watches_is_stored_for_another_process(tmp_path):
    run = await start(Runner(Settings(home=tmp_path), workflows.entries()))
    await run.task
    stored = await Runner(Settings(home=tmp_path), workflows.entries()).load(run.id)
    assert (stored.events, stored.heading.title, stored.done) == (run.events, "Italian Riviera, 5 days", True)


async def test_only_its_owner_stops_a_run_and_its_calls_are_dropped(tmp_path):
    with ChatServer(lambda body: Reply(delay=math.inf)) as server:
        runner = Runner(server.settings(home=tmp_path), workflows.entries())
        run = await start(runner)
        await asyncio.to_thread(until, lambda: server.active >= 2)
        assert not runner.live.cancel(run.id, BOB)
        assert runner.live.cancel(run.id, ANN)
        with pytest.raises(TripdemoError, match="stopped"):
            await run.result()
        await asyncio.to_thread(until, lambda: not server.active)
    assert (server.abandoned, (await runner.load(run.id)).heading.status) == (2, "cancelled")


async def test_a_fork_calls_only_from_its_round_on(tmp_path):
    with ChatServer(scripted_trip([5, 7, 8])) as server:
        runner = Runner(server.settings(home=tmp_path), workflows.entries())
        original = await plan(runner)
        server.requests.clear()
        fork = await (await forking.fork(runner, original["runId"], BOB, 2, {"threshold": "6,5"})).body()
    assert (original["revisions"], fork["revisions"], len(server.requests)) == (2, 1, 3)
    assert fork["itinerary"] == original["itinerary"]


async def test_a_fork_judges_the_picked_car_and_refuses_one_that_is_too_small(tmp_path):
    runner = Runner(Settings(home=tmp_path), workflows.entries())
    original = (await plan(runner))["runId"]
    car = trip.cars_for(trip.TripRequest.model_validate(RIVIERA))[-1]
    fork = await (await forking.fork(runner, original, ANN, 1, {"threshold": 1}, car)).body()
    assert fork["vehicle"]["model"] == car
    with pytest.raises(InvalidRequest):
        await forking.fork(runner, original, ANN, 1, {}, "Vermont")


async def test_the_best_attempt_can_be_priced_with_no_further_vote(tmp_path):
    with ChatServer(scripted_trip([5, 7, 6, 6])) as server:
        runner = Runner(server.settings(home=tmp_path), workflows.entries())
        with pytest.raises(QualityNotMet) as raised:
            await plan(runner)
        server.requests.clear()
        accepted = await (await forking.fork(runner, raised.value.details["runId"], ANN, None)).body()
    assert accepted["vehicle"] == raised.value.body()["bestAttempt"]["vehicle"]
    assert (accepted["passed"], accepted["evaluation"]["score"], server.requests) == (False, 7, [])
    assert accepted["costs"]["rental"] > 0


async def test_with_no_place_to_save_it_the_plan_still_comes_and_says_so(tmp_path):
    (tmp_path / "file").touch()
    runner = Runner(Settings(home=tmp_path / "file" / "home", runs_per_minute=1), workflows.entries())
    body = await plan(runner)
    assert body["warnings"][-1] == NOT_SAVED
    assert not (await runner.load(body["runId"])).saved
    with pytest.raises(RateLimited):
        await plan(runner)


async def test_the_rate_limit_is_each_visitors_own_and_leaves_the_rules_engine(tmp_path):
    with ChatServer() as server:
        runner = Runner(server.settings(home=tmp_path, runs_per_minute=1), workflows.entries())
        await plan(runner)
        with pytest.raises(RateLimited, match="rules engine"):
            await plan(runner)
        assert (await plan(runner, BOB))["passed"]
        assert (await plan(runner, engine="rules"))["passed"]


async def test_a_fault_in_a_step_is_named_in_the_trace_alone(tmp_path):
    runner = Runner(Settings(home=tmp_path), workflows.entries())
    run = await runner.launch(Workflow(Agent("broken", lambda: 1 / 0)), {}, ANN, None, "Broken")
    with pytest.raises(TripdemoError) as raised:
        await run.result()
    assert (raised.value.code, raised.value.details) == ("planning_failed", {"runId": run.id})
    assert "ZeroDivisionError" in of_type(run.events, "run_ended")[0].error.message
    await runner.delete(run.id, ANN)
    with pytest.raises(NotFound):
        await runner.load(run.id)
