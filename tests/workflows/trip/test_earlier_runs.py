"""Trips that earlier releases stored. Format 1 had no wish reader or route panel."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tripdemo import workflows
from tripdemo.runs import Runner, Visitor, forking
from tripdemo.settings import Settings
from tripdemo.trace import Trace
from tripdemo.workflows.trip.wishes.wording import in_words
from tripdemo.world.wishes import Unmet, Wish

STORED, TRIP = Path(__file__).parents[2] / "store/stored/format-1.sql", "1f957381b1a93eeb6a57cb15ed57125f"


@pytest.mark.parametrize("car", [None, "Toyota RAV4"])
async def test_it_forks_on_the_route_that_it_had(tmp_path, car):
    with closing(sqlite3.connect(tmp_path / "tripdemo.db")) as database:
        database.executescript(STORED.read_text(encoding="utf-8"))
    runner = Runner(Settings(home=tmp_path, retention_days=0), workflows.entries())
    stored = (await runner.load(TRIP)).events[-1].output
    fork = await forking.fork(
        runner, TRIP, Visitor("ann", "192.0.2.1"), 1, candidate=car, options={"threshold": 1}
    )
    plan = await fork.result()
    await runner.close()
    assert [day.drive_km for day in plan.itinerary] == [day["driveKm"] for day in stored["itinerary"]]
    assert next(span for span in Trace(fork.events).walk() if span.name == "routePlanner").started.reused
    assert car in (None, plan.vehicle.model)


def test_wishes_of_format_2_are_read_in_todays_vocabulary():
    night = Wish.model_validate({"kind": "stay", "name": "Siena", "amount": 1, "detail": "first"})
    assert in_words(night) == "the first night in Siena"
    stored = ("must_see", "proposed", "skip", "no_night")
    unmet = [Unmet.model_validate({"kind": kind, "name": "Pisa", "why": "Too far."}) for kind in stored]
    assert list(map(in_words, unmet)) == ["see Pisa", "maybe see Pisa", "skip Pisa", "no night in Pisa"]
