import re

import pytest

from tests.support.edits import PORTUGAL, beds, visits
from tests.support.trips import request, run
from tripdemo.errors import InvalidRequest
from tripdemo.trip import changes, follow_up

MONTHS = {"may": "2031-05-12", "March": "2031-03-12", "august": "2031-08-12"}


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("add a lake day", {"preferences": "wine; with lakes"}),
        ("Make it 7 days", {"days": 7}),
        ("a week please", {"days": 7}),
        ("4 nights", {"days": 5}),
        ("one more day, and skip Pisa", {"days": 4, "skip": "Pisa"}),
        ("beaches and one day less", {"days": 2, "preferences": "wine; with beaches"}),
        ("we are 6 now", {"travelers": 6}),
        *((f"go in {month}", {"startDate": day}) for month, day in MONTHS.items()),
        ("go in June", {"startDate": "2031-06-12"}),
        ("leave a week later", {"startDate": "2031-05-19"}),
        ("add 2 kids", {"travelers": 6, "preferences": "wine; 2 children in the party"}),
        ("a budget of £900", {"budget": "£900"}),
        ("budget €3.000", {"budget": 3000}),
        ("make it cheaper", {"budget": 2000}),
        ("2 adults and 2 children", {"preferences": "wine; 2 children in the party"}),
        ("at most 2 hours a day", {"maxDrivingHours": 2}),
    ],
)
def test_a_line_changes_only_what_it_names(line, fields):
    assert follow_up(request(preferences="wine"), line) == request(**{"preferences": "wine"} | fields)


@pytest.mark.parametrize(
    ("line", "field"), [(" ", "preferences"), ("40 days", "days"), ("x" * 3000, "preferences")], ids=range(3)
)
def test_a_line_that_cannot_be_is_refused(line, field):
    with pytest.raises(InvalidRequest) as refused:
        follow_up(request(), line)
    assert refused.value.details["field"] == field


async def test_the_later_words_win_and_the_changes_say_so():
    first = request(days=5, preferences="must see Siena, diesel")
    old, new = [(await run(asked)).output for asked in (first, follow_up(first, "skip Siena, electric"))]
    said = changes(old, new)
    assert any(line.startswith("Dropped:") and "Siena" in line for line in said)
    assert f"Car: {new.vehicle.model}, was {old.vehicle.model}." in said
    assert (old.vehicle.fuel, new.vehicle.fuel) == ("diesel", "electric")
    assert changes(old, old) == ["Nothing changed in the route, the car or the costs."]


@pytest.fixture(scope="module")
def first(app):
    return app.plan(**PORTUGAL).json()


def change(app, plan, text):
    reply = app.http.post(f"/runs/{plan['runId']}/change", json={"text": text})
    assert reply.status_code == 200, reply.text
    assert all(wish["status"] == "kept" for wish in reply.json()["wishes"]) or "?" in text
    return reply.json()


def test_more_children_cost_more(app, first):
    new = change(app, first, "add 2 kids")
    assert new["summary"]["travelers"] == 4
    assert new["costs"]["total"] > first["costs"]["total"]


def test_one_more_day_in_a_town_leaves_the_rest(app, first):
    town = beds(first)[2]
    new = change(app, first, f"one more day in {town}")
    assert sorted(beds(new)) == sorted([*beds(first), town])
    assert (visits(new), new["vehicle"]["model"]) == (visits(first), first["vehicle"]["model"])
    assert new["changed"][0] == "Length: 9 days, was 8."


def test_nights_can_be_set_and_set_again(app, first):
    three = change(app, first, "3 nights in Porto")
    one = change(app, three, "1 night in Porto")
    assert [(len(plan["itinerary"]), beds(plan).count("Porto")) for plan in (three, one)] == [(8, 3), (8, 1)]


def test_a_beach_day_adds_a_beach(app, first):
    new = change(app, first, "add a beach day")
    stops = (stop for day in new["itinerary"] for stop in day["stops"])
    assert any("beach" in stop["tags"] and stop["name"] in visits(new) - visits(first) for stop in stops)


def test_a_place_can_be_replaced(app, first):
    old = min(visits(first) - {"Lisbon", "Porto"})
    new = visits(change(app, first, f"replace {old} with Tomar"))
    assert ("Tomar" in new, old in new) == (True, False)


def test_cheaper_lowers_the_price_and_keeps_the_route(app, first):
    new = change(app, first, "make it cheaper")
    assert new["costs"]["total"] < 0.85 * first["costs"]["total"]
    assert (beds(new), visits(new)) == (beds(first), visits(first))


def test_a_line_that_changes_nothing_says_so(app, first):
    new = change(app, first, "what about the weather?")
    assert new["itinerary"] == first["itinerary"]
    assert new["changed"][0] == "Nothing changed in the route, the car or the costs."
    assert "“what about the weather” is not understood" in new["changed"][1]
    assert (new["runId"], new["wishes"]) == (first["runId"], first["wishes"])


def test_a_line_that_is_not_understood_offers_controls_for_the_place_that_it_names(app, first):
    town = beds(first)[2]
    new = change(app, first, f"is the parking in {town} any good?")
    offers = {offer["label"]: offer["edits"] for offer in new["offers"]}
    taken = app.http.post(f"/runs/{first['runId']}/change", json={"edits": offers[f"A night more in {town}"]})
    assert beds(taken.json()).count(town) == beds(first).count(town) + 1


@pytest.mark.parametrize("line", ["go in May", "could we make it may instead", "May would suit us better"])
def test_may_is_a_month(app, first, line):
    assert change(app, first, line)["itinerary"][0]["date"][5:7] == "05"


def test_undo_gives_the_plan_before(app, first):
    longer = change(app, first, "one more day")
    back = change(app, longer, "no, undo that")
    assert (longer["previous"], back["runId"], back["itinerary"]) == (
        first["runId"],
        first["runId"],
        first["itinerary"],
    )
    assert back["changed"][0] == "Length: 8 days, was 9."


def test_too_much_driving_never_raises_a_limit(app):
    old = app.plan(**PORTUGAL, preferences="at most 3 hours a day").json()
    new = change(app, old, "there is too much driving")
    assert max(d["driveMinutes"] for d in new["itinerary"]) < max(d["driveMinutes"] for d in old["itinerary"])
    assert new["reading"]["maxDrivingHours"] < 3


def test_too_many_churches_leaves_none(app, first):
    def churches(plan):
        return re.findall(
            "church|cathedral|monastery", " ".join(d["description"] for d in plan["itinerary"]).lower()
        )

    new = change(app, first, "too many churches")
    assert (bool(churches(first)), churches(new), beds(new)) == (True, [], beds(first))


async def test_a_car_that_was_taken_anyway_is_not_refused_again():
    asked = request(options={"threshold": 10, "maxRevisions": 0})
    taken = (await run(asked, at_limit="best")).output
    new = (await run(follow_up(asked, "one more day", taken))).output
    assert (new.vehicle.model, new.passed, len(new.itinerary)) == (taken.vehicle.model, False, 4)


@pytest.mark.parametrize(
    ("known", "body", "status"),
    [
        (True, {"text": " "}, 422),
        (True, {"line": "x"}, 422),
        (True, {"text": "40 days"}, 422),
        (True, {}, 422),
        (True, {"text": "one more day", "edits": [{"op": "reverse"}]}, 422),
        (False, {"text": "x"}, 404),
    ],
)
def test_a_change_that_cannot_be_made_is_refused(app, first, known, body, status):
    assert (
        app.http.post(f"/runs/{first['runId'] if known else '0' * 32}/change", json=body).status_code
        == status
    )
