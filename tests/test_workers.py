import asyncio
import os
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from tests.support.app import App, until
from tests.support.jobs import dies, dies_once, refuses, waits_for
from tripdemo.errors import InvalidRequest, TripdemoError
from tripdemo.turns import ASKER
from tripdemo.workers import Workers


@pytest.fixture
def workers():
    pool = Workers(os.getpid)
    pool.start(2)
    return pool


async def call(workers, who, function, *arguments):
    ASKER.set(who)
    return await workers.call(partial(function, *arguments))


async def test_until_it_is_started_or_with_no_workers_calls_run_here():
    pool = Workers(os.getpid)
    assert await pool.call(os.getpid) == os.getpid()
    pool.start(0)
    assert await pool.call(os.getpid) == os.getpid()


async def test_workers_that_cannot_start_leave_the_calls_here():
    pool = Workers(dies)
    pool.start(1)
    assert await pool.call(os.getpid) == os.getpid()


async def test_an_error_comes_back_with_its_details(workers):
    assert await workers.call(os.getpid) != os.getpid()
    with pytest.raises(InvalidRequest, match="Too far") as raised:
        await workers.call(refuses)
    assert raised.value.details == {"daysNeeded": 9}


async def test_a_worker_that_dies_costs_its_own_call_a_retry_and_no_other(workers, tmp_path):
    other = asyncio.create_task(call(workers, "ann", waits_for, tmp_path / "go", tmp_path / "began"))
    assert await call(workers, "bob", dies_once, tmp_path / "died") == "done"
    (tmp_path / "go").touch()
    await other
    assert (tmp_path / "began").read_text() == "x"


async def test_a_call_that_kills_two_workers_fails_and_the_pool_goes_on(workers):
    with pytest.raises(TripdemoError, match="died twice"):
        await workers.call(dies)
    assert await workers.call(os.getpid) != os.getpid()


async def test_one_askers_many_calls_leave_a_worker_for_another(workers, tmp_path):
    many = [call(workers, "ann", waits_for, tmp_path / "go", tmp_path / "began") for _ in range(5)]
    waiting = asyncio.gather(*many)
    assert await asyncio.create_task(call(workers, "bob", time.time))
    assert not waiting.done()
    (tmp_path / "go").touch()
    await waiting


def test_a_script_with_no_guard_serves_with_workers_that_plan_and_end_with_it(tmp_path):
    (script := Path(tmp_path, "mine.py")).write_text(
        "from tripdemo.web import serve\nprint('the script ran', flush=True)\nserve()"
    )
    with App((sys.executable, script), TRIPDEMO_WORKERS=1) as app:
        assert (app.home / "tripdemo.db").exists(), "the database is opened before serving"
        before = app.plan(startDate="2027-06-01").json()

        def spawned():
            return [
                each
                for each in psutil.Process(app.process.pid).children()
                if "spawn_main" in str(each.cmdline())
            ]

        def is_at_rest():
            used = worker.cpu_times()
            time.sleep(1)
            return worker.cpu_times() == used

        (worker,) = until(spawned, 120)
        until(is_at_rest, 120)
        worker.kill()
        after = app.plan(startDate="2027-06-01").json()
        assert "died" in app.log() and after["itinerary"] == before["itinerary"]
        assert app.log().count("the script ran") == 1
        left = spawned()
    until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in left))
