"""Typed edits over REST: those that are refused, the fields, the car and the other route."""

import pytest

from tests.support.edits import PORTUGAL, beds, visits
from tests.support.plans import Page
from tests.support.trips import RULES, request, run
from tripdemo.trace import Trace
from tripdemo.trip import TripPlan, TripRequest, build, edit, follow_up
from tripdemo.workflows.trip.view import plan_panel


@pytest.fixture(scope="module")
def first(app):
    return app.plan(**PORTUGAL).json()


def send(app, plan, *edits):
    return app.http.post(f"/runs/{plan['runId']}/change", json={"edits": edits})


def changed(app, plan, *edits):
    reply = send(app, plan, *edits)
    assert reply.status_code == 200, reply.text
    return reply.json()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"op": "add", "place": "Tokyo"}, "too far"),
        ({"op": "add", "place": "Qwxzzy"}, "no place that the guide or the gazetteer knows"),
        ({"op": "add", "place": "Lisbon"}, "already in the plan"),
        ({"op": "remove", "place": "Bragança"}, "not in the plan"),
        ({"op": "nights", "place": "Lisbon", "nights": 29}, "at most 30 days"),
        ({"op": "nights", "place": "Lisbon", "nights": 5, "from": "Bragança"}, "cannot give"),
        ({"op": "sleep", "place": "Porto", "insteadOf": "Bragança"}, "no night in Bragança"),
        ({"op": "sleep", "place": "Porto"}, "Say which nights"),
        ({"op": "split", "day": 9}, "There is no day 9"),
        ({"op": "car", "model": "Batmobile"}, "not in the fleet"),
        ({"op": "set", "field": "colour", "value": 1}, "has no “colour”"),
        ({"op": "set", "field": "keep", "value": {}}, "has no “keep”"),
        ({"op": "set", "field": "days", "value": 99}, "from 1 to 30"),
        ({"op": "fly"}, "fly"),
    ],
)
def test_an_edit_that_cannot_be_made_gives_the_reason(app, first, change, reason):
    reply = send(app, first, {"op": "reverse"}, change)
    assert (reply.status_code, "runId" in reply.json()) == (422, False)
    assert reason in reply.json()["message"]


def test_a_place_on_offer_adds_about_the_driving_that_it_said(app, first):
    place = first["leftOut"][0]
    new = changed(app, first, {"op": "add", "place": place["name"], "day": place["day"]})
    assert place["name"] in visits(new) - visits(first)
    assert new["summary"]["minutes"] - first["summary"]["minutes"] == pytest.approx(place["minutes"], abs=25)


def test_the_other_route_is_really_another_and_can_be_taken(app, first):
    new = changed(app, first, {"op": "otherRoute"})
    assert beds(new) == [day[-1]["name"] for day in first["otherRoute"]["days"][:-1]]
    assert len(visits(new) - visits(first)) > len(visits(new) & visits(first))
    assert new["vehicle"]["model"] == first["vehicle"]["model"]


def test_a_removed_place_can_be_added_again(app, first):
    town = beds(first)[3]
    again = changed(app, changed(app, first, {"op": "remove", "place": town}), {"op": "add", "place": town})
    assert town in visits(again)
    assert {wish["status"] for wish in again["wishes"]} == {"kept"}


def test_a_lower_limit_and_an_early_flight_hold(app, first):
    most = max(day["driveMinutes"] for day in first["itinerary"]) - 30
    new = changed(app, first, {"op": "set", "field": "maxDrivingHours", "value": most / 60})
    assert (len(new["itinerary"]), max(day["driveMinutes"] for day in new["itinerary"]) <= most) == (8, True)
    new = changed(app, first, {"op": "set", "field": "preferences", "value": "flight home at 11am"})
    assert new["itinerary"][-1]["driveMinutes"] <= 60


def test_a_new_destination_is_planned_afresh_with_the_same_car(app, first):
    new = changed(app, first, {"op": "set", "field": "destination", "value": "Tuscany"})
    assert (new["summary"]["country"], new["vehicle"]["model"]) == ("IT", first["vehicle"]["model"])


async def test_a_new_season_drops_only_what_it_closes():
    asked = request(
        destination="Iceland", days=9, startDate="2031-07-10", mustSee="Dynjandi", tripType="roadtrip"
    )
    old = (await run(asked, at_limit="best")).output
    new = (await run(edit(asked, [{"op": "set", "field": "startDate", "value": "2032-01-10"}], old))).output
    seen = [{stop.name for day in plan.itinerary for stop in day.stops} for plan in (old, new)]
    assert "Dynjandi" in seen[0] - seen[1]
    assert any(line.startswith("Dynjandi is dropped") for line in new.changed)


async def test_a_request_that_is_changed_by_hand_after_an_edit_is_planned_again():
    asked = request(days=4)
    edited = edit(asked, [{"op": "reverse"}], (await run(asked)).output)
    assert len((await run(edited.model_copy(update={"days": 6}))).output.itinerary) == 6


def test_a_route_that_no_planner_made_is_refused(app, first):
    day = {"day": 1, "stops": [], "legs": [], "overnight": "x", "km": 0, "minutes": 0}
    route = {"reading": "x", "source": "guide", "country": "PT", "terrain": "flat", "roundTrip": True}
    keep = {"route": route | {"km": 0, "minutes": 0, "days": [day]}}
    assert app.plan(**PORTUGAL, keep=keep).status_code == 422


def test_a_follow_up_that_3e00e97_stored_still_opens():
    keep = {
        "stops": ["Porto"],
        "added": ["Nazaré"],
        "brief": {"days": 8},
        "car": "Fiat Panda",
        "accepted": True,
    }
    assert TripRequest.model_validate(PORTUGAL | {"budget": 900, "keep": keep}).keep.stops == ("Porto",)


async def answered(asked, *answers):
    results = [await build(asked, RULES).run({"request": asked})]
    for answer in answers:
        results.append(await build(asked, RULES).resume(results[-1].events, answer=answer))
    return results


async def test_a_note_on_a_rejected_car_holds_for_later_changes():
    asked = request(travelers=2, tripType="roadtrip", budget=700, options={"approve": True})
    first, second, done = await answered(asked, {"approved": False, "note": "no manual"}, True)
    assert not first.question.data["vehicle"]["automatic"]
    assert second.question.data["vehicle"]["model"] in Page(plan_panel(Trace(second.events)).html).text
    plan = done.output
    for line in ("make it cheaper", "make it cheaper", "we are 5 now"):
        asked = follow_up(asked, line, plan)
        waiting, done = await answered(asked, True)
        assert waiting.question.data["vehicle"]["automatic"]
        same = done.output.vehicle.model == plan.vehicle.model
        assert done.output.vehicle.reasoning.startswith("Kept") == same
        plan = done.output
    assert plan.changed[0].startswith("Travellers: 5")


async def test_a_named_car_takes_back_the_wish_that_it_does_not_meet():
    asked = request(travelers=2, budget="luxury", preferences="a convertible")
    old = (await run(asked, at_limit="best")).output
    new = (await run(edit(asked, [{"op": "car", "model": "corolla"}], old))).output
    assert new.vehicle.model == "Toyota Corolla"
    assert not any("no way to combine" in warning for warning in new.warnings)


def setting(field, value):
    return {"op": "set", "field": field, "value": value}


def test_the_other_route_is_not_offered_in_another_season(app):
    summer = app.plan(
        **PORTUGAL | {"destination": "Switzerland", "days": 6, "startDate": "2031-07-10"}
    ).json()
    assert summer["otherRoute"]
    winter = changed(app, summer, setting("startDate", "2032-02-10"))
    assert send(app, winter, {"op": "otherRoute"}).status_code == 422


def test_the_beds_of_a_party_that_has_grown_stay_through_a_later_edit(app, first):
    grown = changed(app, changed(app, first, setting("travelers", 3)), setting("travelers", 4))
    assert changed(app, grown, {"op": "reverse"})["budget"]["lodging"] == grown["budget"]["lodging"]


def test_a_later_edit_does_not_fail_the_review_against_an_earlier_one(app, first):
    stay = changed(app, first, {"op": "nights", "place": "Porto", "nights": 4})
    for change in (
        {"op": "drop", "day": beds(stay).index("Porto") + 2},
        {"op": "remove", "place": beds(stay)[beds(stay).index("Porto") - 1]},
    ):
        assert {wish["status"] for wish in changed(app, stay, change)["wishes"]} == {"kept"}


def test_an_end_that_is_closed_in_the_new_season_is_not_kept_in_silence(app):
    fields = {"destination": "Austria", "days": 5, "start": "Grossglockner", "startDate": "2031-07-10"}
    winter = changed(app, app.plan(**PORTUGAL | fields).json(), setting("startDate", "2032-02-10"))
    assert any("closed in February" in line for line in winter["changed"])
    assert "Grossglockner" not in " ".join(visits(winter))


def test_a_new_destination_keeps_only_the_places_that_are_near_it(app, first):
    wished = changed(app, first, {"op": "add", "place": "Aveiro"})
    assert changed(app, wished, setting("destination", "northern Portugal"))["reading"]["mustSee"] == [
        "Aveiro"
    ]
    far = changed(app, wished, setting("destination", "Iceland"))
    assert far["wishes"] == []
    assert "No longer asked for, as the trip is now elsewhere: Aveiro." in far["changed"]


def test_a_much_longer_trip_keeps_its_stops_and_spreads_its_nights(app, first):
    longer = changed(app, first, setting("days", 14))
    assert visits(first) <= visits(longer)
    assert max(map(beds(longer).count, beds(longer))) <= 4


def test_nights_in_a_region_with_many_beds_are_not_cut_by_guessing(app, first):
    reply = send(app, first, {"op": "nights", "place": "Portugal", "nights": 2})
    assert reply.status_code == 422 and "Say which is to have fewer" in reply.json()["message"]


def test_a_named_drive_can_be_added(app):
    plan = app.plan(**PORTUGAL | {"destination": "Ireland", "days": 9}).json()
    new = changed(app, plan, {"op": "add", "place": "Ring of Beara"})
    assert [(wish["status"], "Beara" in wish["understoodAs"]) for wish in new["wishes"]] == [("kept", True)]


@pytest.mark.parametrize(
    "leg", [{"ferry": True, "crossings": 0}, {"path": [[1e308, 999]]}, {"km": 10**400}, {"minutes": -5}]
)
def test_a_route_that_the_planner_cannot_have_made_is_refused(app, first, leg):
    earlier = TripRequest.model_validate(PORTUGAL | {"budget": "moderate"})
    fields = edit(earlier, [{"op": "reverse"}], TripPlan.model_validate(first)).model_dump(mode="json")
    assert app.http.post("/trip/plan", json=fields).status_code == 200
    next(day for day in fields["keep"]["route"]["days"] if day["legs"])["legs"][0].update(leg)
    assert app.http.post("/trip/plan", json=fields).status_code == 422
