import json

import pytest
from typer.testing import CliRunner

from tests.support.chat_server import ChatServer, error
from tests.support.trips import plan, request
from tripdemo.cli import app
from tripdemo.errors import InvalidRequest, ModelFailed
from tripdemo.evals.experiment import load
from tripdemo.trip import TripRequest
from tripdemo.workflows.trip.measuring.command import SETUPS, TRIPS
from tripdemo.workflows.trip.measuring.scoring import faults_of

CRAMMED = request(days=8, preferences="two kids and a pushchair")


def key_of(trip):
    return trip.model_dump_json(exclude_defaults=True)


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trips.jsonl").write_text(f"{key_of(CRAMMED)}\n\n{key_of(request(travelers=2))}\n")

    def invoke(*arguments, engine="rules"):
        usual = ["eval", "--engine", engine, "--trips", "trips.jsonl", "--save", "saved.jsonl"]
        return CliRunner().invoke(app, [*usual, *arguments], catch_exceptions=False)

    return invoke


def test_the_command_is_eval_run_on_the_trip(command, tmp_path):
    plain = json.loads(command("--limit", "1", "--json").stdout)
    assert [row["setup"] for row in plain["setups"]] == list(SETUPS)
    assert "Plotly.newPlot" in (tmp_path / "saved.html").read_text()
    named = [word for name in SETUPS for word in ("--setup", name)]
    arguments = ["eval", "run", "trip", "trips.jsonl", "--engine", "rules", "--limit", "1", "--json", *named]
    shared = json.loads(CliRunner().invoke(app, arguments).stdout)
    assert [row["quality"] for row in plain["setups"]] == [row["quality"] for row in shared["setups"]]
    trials = {setup: trial for (_, setup), trial in load(tmp_path / "saved.jsonl").found.items()}
    assert set(trials["base"].revisers) == {"base"} and set(trials["enhanced"].revisers) == {"enhanced"}
    assert trials["low"].revisers[0] != trials["panel"].revisers[0]
    assert trials["no-loop"].quality < trials["panel"].quality


def test_results_saved_by_the_first_release_are_taken_up(command, tmp_path):
    car = {"car": "Kia Ceed", "score": 8.25, "luggageFits": True, "carEuros": 100, "faults": ["sums"]}
    line = {"engine": "rules", "setup": "panel", "trip": key_of(CRAMMED), "passed": True, "quality": car}
    (tmp_path / "saved.jsonl").write_text(text := json.dumps(line | {"tokens": 9}) + "\n")
    assert "1 of 2 runs were made earlier" in command("--setup", "panel").stderr
    earlier, _ = load(tmp_path / "saved.jsonl").found.values()
    assert (earlier.quality, earlier.tokens, earlier.measures["Sound plans"]) == (8.25, 9, False)
    assert (tmp_path / "saved.jsonl.old").read_text() == text


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("", (), "has no cases"),
        ("Tuscany", (), "line 1: this is not JSON"),
        ('\n{"destination": "Tuscany"}', (), "line 2: days"),
        (None, ("--setup", "jury"), "--setup is one of"),
        (None, ("--trips", "absent.jsonl"), "cannot be read"),
        (None, ("--save", "trips.jsonl"), "does not hold the results"),
        (None, ("--report", "saved.jsonl"), "would overwrite"),
    ],
)
def test_bad_input_is_named(command, tmp_path, text, arguments, message):
    if text is not None:
        (tmp_path / "trips.jsonl").write_text(text)
    with pytest.raises(InvalidRequest, match=message):
        command(*arguments)


def test_a_failing_model_ends_the_eval_and_is_tried_again_on_resuming(command, monkeypatch):
    with ChatServer(lambda body: error(401, "no")) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        with pytest.raises(ModelFailed, match="goes on from here"):
            command(engine="openai")
        server.handler = lambda body: None
        [row] = json.loads(command("--setup", "panel", "--json", engine="openai").stdout)["setups"]
    assert row["cases"] == 2 and row["tokens"]["value"] > 0
    with pytest.raises(InvalidRequest, match="another workflow, engine"):
        command()


async def test_each_kind_of_unsound_plan_is_found():
    made = await plan()
    day = made.itinerary[0]
    nowhere = day.model_copy(update={"stops": (day.stops[0].model_copy(update={"name": "Qwzzyx"}),)})
    changes = {
        "seats": {"vehicle": made.vehicle.model_copy(update={"count": 0})},
        "sums": {"costs": made.costs.model_copy(update={"total": 1})},
        "places": {"itinerary": (nowhere, *made.itinerary[1:])},
        "days": {"itinerary": made.itinerary[1:]},
    }
    assert faults_of(request(), made) == ()
    for fault, change in changes.items():
        assert faults_of(request(), made.model_copy(update=change)) == (fault,)


def test_our_set_has_twenty_varied_trips():
    trips = list(map(TripRequest.model_validate_json, TRIPS.read_text(encoding="utf-8").splitlines()))
    assert len({trip.destination for trip in trips}) == 20
    assert len({trip.trip_type for trip in trips}) == 5 and len({trip.tier for trip in trips}) == 4
