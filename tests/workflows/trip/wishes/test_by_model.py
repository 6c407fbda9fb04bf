import json

import pytest

from tests.support.chat_server import ChatServer, error, schema_of
from tests.support.trips import request
from tripdemo import workflows
from tripdemo.errors import UnknownDestination
from tripdemo.models import Engine, Engines
from tripdemo.runs import Runner, Visitor
from tripdemo.workflows.trip.changing import change_trip
from tripdemo.workflows.trip.wishes.destination import destination_of
from tripdemo.workflows.trip.wishes.reader import read_with
from tripdemo.workflows.trip.wishes.wording import in_words


def filled(*wishes, other=(), mentioned=()):
    blank = {"said": "", "name": "", "amount": 0, "detail": "", "wanted": True, "sure": True}
    wishes = [blank | {"optional": False, "relative": False} | wish for wish in wishes]
    return {"sentences": [{"number": 1, "wishes": wishes, "other": other, "mentioned": mentioned}]}


def heard(wishes):
    asked = (f"ask {in_words(wish)}" for wish in wishes.unsure)
    return [*map(in_words, wishes.items), *asked, *(f"?{clause}" for clause in wishes.not_understood)]


async def read_hosted(text, reply):
    with ChatServer(lambda body: reply) as server:
        engine = Engines(server.settings()).get("openai")
        return await read_with(request(destination="Sicily", preferences=text), engine), server.requests


async def read_locally(translations, **fields):
    with ChatServer(lambda body: translations[body["messages"][-1]["content"]]) as server:
        hosted = Engines(server.settings()).get("openai")
        return await read_with(request(**fields), Engine("local", hosted.base, hosted.enhanced))


async def test_a_hosted_model_reads_the_whole_text_first():
    reply = filled(
        {"kind": "interest", "name": "wine", "said": "words that were never typed"},
        {"kind": "place", "name": "Taormina", "wanted": False, "said": "niente Taormina"},
    )
    wishes, asked = await read_hosted("wine, niente Taormina", reply)
    assert heard(wishes) == ["wine", "skip Taormina"]
    assert [wish.said for wish in wishes.items] == ["wine, niente Taormina", "niente Taormina"]
    assert json.loads(asked[0]["messages"][-1]["content"])["text"] == "wine, niente Taormina"


async def test_no_model_is_called_or_named_without_a_text():
    with ChatServer(lambda body: None) as server:
        engine, asked = Engines(server.settings()).get("openai"), request(skip="Pisa")
        assert heard(await read_with(asked, engine)) == ["skip Pisa"]
    assert server.requests == []


@pytest.mark.parametrize(
    ("text", "reply", "doubt"),
    [
        ("vogliamo vedere qualcosa", filled({"kind": "place", "name": "Taormina"}), "not named in the text"),
        ("vogliamo vedere Qwxzland", filled({"kind": "place", "name": "Qwxzland"}), "not in the gazetteer"),
        ("massimo 3 ore", filled({"kind": "drive_minutes", "amount": 300}), "number is not in the text"),
        ("una macchina volante", filled({"kind": "car", "name": "flying"}), "not a wish that the planner"),
        ("camper con piscina", filled(other=["camper con piscina"]), "No plan can be made"),
    ],
)
async def test_a_reading_that_code_cannot_verify_is_not_used(text, reply, doubt):
    wishes, _ = await read_hosted(text, reply)
    assert heard(wishes) == [f"?{text}"]
    assert doubt in dict(wishes.doubts)[text]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (filled({"kind": "start", "name": "Palermo"}), ["start in Palermo", "ask see Catania"]),
        (filled({"kind": "start", "name": "Palermo"}, mentioned=["Catania"]), ["start in Palermo"]),
        (
            filled({"kind": "start", "name": "Palermo", "sure": False}, mentioned=["Catania"]),
            ["ask start in Palermo"],
        ),
    ],
)
async def test_a_place_that_the_model_leaves_out_or_doubts_is_asked_about(reply, expected):
    wishes, _ = await read_hosted("da Palermo fino a Catania", reply)
    assert heard(wishes) == expected


async def test_what_a_model_writes_only_to_fill_the_schema_does_not_spoil_a_wish():
    reply = filled({"kind": "place", "name": "Noto", "amount": 1}, other=["Noto"])
    wishes, _ = await read_hosted("Nous voulons voir Noto", reply)
    assert heard(wishes) == ["see Noto"]


@pytest.mark.parametrize("text", ["We want castles.", "Three kids and a dog."])
async def test_a_sentence_that_the_model_wholly_misreads_is_read_as_it_is_without_a_model(text):
    wishes, _ = await read_hosted(
        text, filled({"kind": "place", "name": "Sicily", "amount": 1}, other=[text])
    )
    without, _ = await read_hosted(text, error(401, "No."))
    assert heard(wishes) == heard(without)
    assert wishes.items
    assert not wishes.not_understood


@pytest.mark.parametrize(
    "reply",
    [
        error(401, "No."),
        {"sentences": []},
        filled(),
        filled(other=["wine, skip Taormina"]),
        filled({"kind": "interest", "name": "wine", "sure": False}),
    ],
)
async def test_if_the_hosted_model_fails_or_overlooks_a_note_the_other_readers_serve(reply):
    wishes, _ = await read_hosted("wine, skip Taormina", reply)
    assert heard(wishes) == ["wine", "skip Taormina"]


@pytest.mark.parametrize(
    ("text", "english", "expected"),
    [
        ("Vogliamo evitare Pisa e Lucca", "skip Pisa and Lucca", ["skip Pisa", "skip Lucca"]),
        ("zwei Nächte in Florenz", "two nights in Florence", ["2 nights in Florence"]),
        ("フィレンツェに行きたい", "I want to go to Florence", ["see Florence"]),
        ("Vogliamo evitare Pisa", "no towers", ["ask see Pisa"]),
        ("We would love some wine.", None, ["wine"]),
    ],
)
async def test_a_local_model_translates_only_what_is_not_english(text, english, expected):
    wishes = await read_locally({text: english} if english else {}, preferences=text)
    assert [each for each in heard(wishes) if each[0] != "?"] == expected


async def test_a_model_reads_a_destination_only_within_the_area_that_it_names():
    typed = "Die schönen Strände von Kroatien"
    wishes = await read_locally({typed: "the coast of Croatia"}, destination=typed)
    assert destination_of(request(destination=typed), wishes).country == "HR"
    with pytest.raises(UnknownDestination):
        await read_locally({typed: "the coast of Portugal"}, destination=typed)


async def test_a_follow_up_in_another_language_changes_the_request(tmp_path):
    def handle(body):
        reading = "sentences" in (schema_of(body) or {}).get("properties", {})
        return filled({"kind": "days", "amount": 1, "relative": True}) if reading else None

    with ChatServer(handle) as server:
        runner = Runner(server.settings().model_copy(update={"home": tmp_path}), workflows.entries())
        first = await runner.start(
            "planTrip", request(options={"engine": "openai", "threshold": 0}), Visitor()
        )
        await first.result()
        changed = await change_trip(runner, first.id, Visitor(), "un giorno in più", None)
        await runner.close()
    assert changed["changed"][0] == "Length: 4 days, was 3."


async def test_a_chat_model_reads_a_line_with_the_plan_before_it(tmp_path):
    plans = []

    def handle(body):
        if "sentences" not in (schema_of(body) or {}).get("properties", {}):
            return None
        plans.append(json.loads(body["messages"][-1]["content"])["plan"])
        bed = plans[0][1].partition(": ")[2].partition(",")[0].split(" > ")[-1]
        return filled({"kind": "reverse"}, {"kind": "stay", "name": bed, "amount": 1, "relative": True})

    with ChatServer(handle) as server:
        runner = Runner(server.settings().model_copy(update={"home": tmp_path}), workflows.entries())
        asked = request(days=6, options={"engine": "openai", "threshold": 0})
        first = await runner.start("planTrip", asked, Visitor())
        old = await first.result()
        line = "al contrario, e una notte in più dove dormiamo il giorno 2"
        changed = await change_trip(runner, first.id, Visitor(), line, None)
        await runner.close()
    beds = [day.overnight_stop for day in old.itinerary[:-1]]
    assert plans[0][-1] == f"Car: {old.vehicle.model}"
    assert [day["overnightStop"] for day in changed["itinerary"][:-1]] == [*beds[:2], *beds[1:]][::-1]
