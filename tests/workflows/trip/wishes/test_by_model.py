import json

import pytest

from tests.support.chat_server import ChatServer, error, schema_of
from tests.support.trips import request
from tripdemo.errors import UnknownDestination
from tripdemo.models import Engine, Engines
from tripdemo.runs import Runner, Visitor
from tripdemo.workflows.trip.changing import change_trip
from tripdemo.workflows.trip.wishes.reader import destination_of, read_with, reader_name
from tripdemo.workflows.trip.wishes.wording import in_words


def filled(*wishes, whole=True):
    blank = {"name": "", "amount": 0, "wanted": True, "detail": "", "relative": False}
    return {"clauses": [{"number": 1, "whole": whole, "wishes": [blank | wish for wish in wishes]}]}


def heard(wishes):
    return [*map(in_words, wishes.items), *(f"?{clause}" for clause in wishes.not_understood)]


async def read_hosted(text, reply):
    with ChatServer(lambda body: reply) as server:
        engine = Engines(server.settings()).get("openai")
        return await read_with(request(destination="Sicily", preferences=text), engine), server.requests


async def read_locally(translations, **fields):
    with ChatServer(lambda body: translations[body["messages"][-1]["content"]]) as server:
        hosted = Engines(server.settings()).get("openai")
        return await read_with(request(**fields), Engine("local", hosted.base, hosted.enhanced))


async def test_a_hosted_model_reads_only_what_the_rules_left():
    wishes, asked = await read_hosted(
        "wine, niente Taormina", filled({"kind": "place", "name": "Taormina", "wanted": False})
    )
    assert heard(wishes) == ["wine", "skip Taormina"]
    assert wishes.items[1].said == "niente Taormina"
    assert json.loads(asked[0]["messages"][-1]["content"])["clauses"] == {"1": "niente Taormina"}


async def test_no_model_is_called_or_named_where_the_rules_understand():
    with ChatServer(lambda body: None) as server:
        engine, asked = Engines(server.settings()).get("openai"), request(preferences="wine, skip Pisa")
        await read_with(asked, engine)
    assert (server.requests, reader_name(asked, engine)) == ([], "rules")
    assert reader_name(request(preferences="senza Pisa"), engine) == engine.base.name


@pytest.mark.parametrize(
    ("text", "reply", "doubt"),
    [
        ("vogliamo vedere qualcosa", filled({"kind": "place", "name": "Taormina"}), "not named in the text"),
        ("vogliamo vedere Qwxzland", filled({"kind": "place", "name": "Qwxzland"}), "not in the gazetteer"),
        (
            "massimo 3 ore di guida",
            filled({"kind": "drive_minutes", "amount": 300}),
            "number is not in the text",
        ),
        ("da Palermo fino a Catania", filled({"kind": "start", "name": "Palermo"}), "leaves out Catania"),
        (
            "una macchina volante",
            filled({"kind": "car", "name": "flying"}),
            "not a wish that the planner knows",
        ),
        ("camper con piscina", filled({"kind": "camper"}, whole=False), "could plan for all of it"),
        ("niente Taormina", error(401, "No."), "The rules know no"),
    ],
)
async def test_a_reading_that_code_cannot_verify_is_not_used(text, reply, doubt):
    wishes, _ = await read_hosted(text, reply)
    assert heard(wishes) == [f"?{text}"]
    assert doubt in dict(wishes.doubts)[text]


@pytest.mark.parametrize(
    ("text", "translations", "expected"),
    [
        ("senza Pisa, Lucca", {"senza Pisa": "without Pisa"}, ["skip Pisa", "skip Lucca"]),
        (
            "zwei Nächte in Florenz",
            {"zwei Nächte in Florenz": "two nights in Florence"},
            ["2 nights in Florence"],
        ),
        ("フィレンツェに行きたい", {"フィレンツェに行きたい": "I want to go to Florence"}, ["see Florence"]),
        ("senza Pisa, Lucca", {"senza Pisa": "without a tower"}, ["?senza Pisa", "?Lucca"]),
        ("wine with a good sommelier", {}, ["wine", "?with a good sommelier"]),
    ],
)
async def test_a_local_model_translates_and_the_rules_read(text, translations, expected):
    assert heard(await read_locally(translations, preferences=text)) == expected


async def test_a_model_reads_a_destination_only_within_the_area_that_it_names():
    typed = "Die schönen Strände von Kroatien"
    wishes = await read_locally({typed: "the coast of Croatia"}, destination=typed)
    assert destination_of(request(destination=typed), wishes).country == "HR"
    with pytest.raises(UnknownDestination):
        await read_locally({typed: "the coast of Portugal"}, destination=typed)


async def test_a_follow_up_in_another_language_changes_the_request(tmp_path):
    def handle(body):
        reading = "clauses" in (schema_of(body) or {}).get("properties", {})
        return filled({"kind": "days", "amount": 1, "relative": True}) if reading else None

    with ChatServer(handle) as server:
        runner = Runner(server.settings().model_copy(update={"home": tmp_path}))
        first = await runner.start(
            "planTrip", request(options={"engine": "openai", "threshold": 0}), Visitor()
        )
        await first.result()
        changed = await change_trip(runner, first.id, "un giorno in più", Visitor())
        await runner.close()
    assert changed["changed"][0] == "Length: 4 days, was 3."
