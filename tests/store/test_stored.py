"""What a release stored opens, whole, in this one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import payments
from tests.support.app import App
from tripdemo.runs import Runner, Visitor, resuming
from tripdemo.runs.own import entry_of
from tripdemo.settings import Settings
from tripdemo.store import Database
from tripdemo.store.runs import RunStore
from tripdemo.trace.events import EVENTS

TRIP = "1f957381b1a93eeb6a57cb15ed57125f"


def holds(new, old):
    """Later versions may add fields, but must keep each stored one."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def restored(version, home):
    """Each run's events, once the sample of that format is the database in `home`."""
    stored = {}
    with closing(sqlite3.connect(home / "tripdemo.db")) as database:
        database.executescript(
            (Path(__file__).parent / f"stored/format-{version}.sql").read_text(encoding="utf-8")
        )
        for run, body in database.execute('SELECT run, body FROM events ORDER BY "first"'):
            stored.setdefault(run, []).extend(json.loads(body))
    return stored


def test_format_1_opens_whole(tmp_path):
    stored = restored(1, tmp_path)
    assert len(stored) == 5

    with App(TRIPDEMO_HOME=tmp_path, TRIPDEMO_RETENTION_DAYS=0) as app:
        app.http.cookies.clear()
        app.http.cookies.set("tripdemo_visitor", "ann")

        def get(path):
            return app.http.get(path).raise_for_status()

        for run, events in stored.items():
            assert holds(get(f"/runs/{run}").json()["events"], events)
            assert run in get(f"/runs/{run}/report").text
            assert run in get(f"/runs/{run}/otlp").text
        assert holds(get(f"/runs/{TRIP}/plan.json").json(), stored[TRIP][-1]["output"])
        for suffix in ("html", "ics", "gpx"):
            assert "Genoa" in get(f"/runs/{TRIP}/plan.{suffix}").text

        assert get("/demo/refunds").json() == {"4712": 1999}
        assert "Italian Riviera, 2 days" in get("/demo/orders").text
        [waiting] = get("/demo/reviews").json()
        app.http.post(f"/demo/reviews/{waiting['id']}/approve").raise_for_status()
        assert get("/demo/refunds").json() == {"4711": 49_900, "4712": 1999}


def test_format_2_opens_whole_and_its_question_can_be_answered(tmp_path):
    [(run, events)] = restored(2, tmp_path).items()
    with App(TRIPDEMO_HOME=tmp_path, TRIPDEMO_RETENTION_DAYS=0) as app:
        ann = {"Cookie": "tripdemo_visitor=ann"}
        assert holds(app.http.get(f"/runs/{run}").json()["events"], events)
        plan = app.http.post(f"/runs/{run}/answer", json={"answer": True}, headers=ann).json()
    assert plan["vehicle"]["model"] in events[-1]["question"]["text"]
    assert [wish["status"] for wish in plan["wishes"]] == ["kept"]


@pytest.mark.parametrize("sample", ["2-paying", "3"])
async def test_runs_that_were_waiting_to_pay_go_on_and_pay_nothing_twice(sample, tmp_path, monkeypatch):
    """One has paid the first of three bills. The other has made one call, and waits for a yes to a second."""
    monkeypatch.setenv("TRIPDEMO_HOME", str(tmp_path))
    stored, outputs = restored(sample, tmp_path), []
    runner = Runner(Settings(retention_days=1e-9), map(entry_of, (payments.workflow, payments.claims)))
    await runner.tidy_up()
    for run_id, events in stored.items():
        progress = await runner.load(run_id)
        assert holds(EVENTS.dump_python(progress.events, mode="json"), events)
        question = progress.trace.question
        while question:
            output = await (
                run := await resuming.answer(runner, run_id, Visitor("ann"), True, question.id)
            ).result()
            question = run.question
        outputs.append(output)
    await runner.close()
    assert sorted(outputs, key=str) == [1900, ["paid 100", "paid 200", "paid 300"]]
    assert sorted((tmp_path / "paid").read_text().split()) == ["200", "300", "50"]


def test_runs_that_were_stored_earlier_are_found_by_their_agents(tmp_path):
    restored(1, tmp_path)
    store = RunStore(Database(Settings(home=tmp_path)), 0)
    owner = store.heading(TRIP).owner
    assert TRIP in [run.id for run in store.search([owner], text="RIVIERA vehicleadvisor")[0]]
    assert store.search([owner], text="nothing-such")[0] == []
