"""Each judge on routes that are laid out here, so that nothing depends on the planner."""

from datetime import date
from itertools import pairwise

import pytest

from tests.support.trips import request
from tripdemo import world
from tripdemo.flow import CastVote
from tripdemo.workflows.trip.review.route.changes import changes_for
from tripdemo.workflows.trip.review.route.complaints import SERIOUS, Complaint, ballot, read_back
from tripdemo.workflows.trip.review.route.journey import Journey
from tripdemo.workflows.trip.review.route.panel import PASS_MARK, complaints_of, halfway_to_lowest, merit
from tripdemo.workflows.trip.review.route.season import light_hours
from tripdemo.workflows.trip.wishes.vocabulary import Wish, Wishes
from tripdemo.world import Leg, Route, RouteBrief, RouteDay, Stop
from tripdemo.world.atlas.guide import as_known, crow_km, known_places


def at(name, hours=0):
    place = as_known(next(place for place in known_places() if place.name == name))
    about = {"tags": place.tags, "note": place.note} if hours else {}
    return Stop(
        name=name, lat=place.lat, lon=place.lon, country=place.country, visit=hours > 0, hours=hours, **about
    )


def town(name, lat, lon, country="IT", hours=0):
    return Stop(name=name, lat=lat, lon=lon, country=country, visit=hours > 0, hours=hours)


def journey(*days, wishes=(), drives=(), **fields):
    """Each day is its stops, joined by straight roads at 50 km/h."""
    laid = []
    for number, stops in enumerate(days, 1):
        lengths = [(a.name, b.name, round(1.25 * crow_km(a, b))) for a, b in pairwise(stops)]
        legs = [Leg(start=a, end=b, km=km, minutes=round(1.2 * km), terrain="hills") for a, b, km in lengths]
        sums = {"km": sum(leg.km for leg in legs), "minutes": sum(leg.minutes for leg in legs)}
        rest = not legs and not stops[0].visit
        laid.append(RouteDay(day=number, stops=stops, legs=legs, overnight=stops[-1].name, rest=rest, **sums))
    asked = request(**{"days": len(days), "tripType": "roadtrip"} | fields)
    route = Route(
        reading=asked.destination, source="guide", country="IT", terrain="hills", drives=drives, days=laid,
        round_trip=days[0][0].name == days[-1][-1].name,
        km=sum(day.km for day in laid), minutes=sum(day.minutes for day in laid),
    )  # fmt: skip
    return Journey(asked, Wishes(items=wishes), world.resolve(asked.destination), route)


def found(judge, trip):
    return [(complaint.kind, complaint.day, complaint.place) for complaint in complaints_of(judge, trip)]


def first_change(judge, trip):
    brief = RouteBrief(days=len(trip.route.days))
    return changes_for(complaints_of(judge, trip)[0], trip, brief)[0].fields


def test_a_pass_is_judged_on_the_day_that_it_is_crossed():
    east, west = town("Realp", 46.6, 8.5, "CH"), town("Belvédère", 46.576, 8.4, "CH")

    def crossing(start):
        return journey([east], [east, west], destination="Swiss Alps", startDate=start)

    assert found("season", crossing("2031-10-30")) == []
    assert found("season", crossing("2031-10-31")) == [("closed_road", 2, "Furka Pass")]
    assert first_change("season", crossing("2031-10-31")) == {"avoid_roads": ("Furka Pass",)}
    assert not merit(crossing("2031-10-31"))[0]


def test_a_shut_sight_is_vetoed_as_a_visit_and_as_a_bed():
    banff, icefield = at("Banff"), at("Columbia Icefield", 2)

    def trip(start):
        return journey(
            [banff, icefield],
            [at("Columbia Icefield"), banff],
            destination="Canadian Rockies",
            startDate=start,
        )

    assert found("season", trip("2031-07-10")) == []
    assert {("shut", 1, icefield.name), ("shut_bed", 1, icefield.name)} <= set(
        found("season", trip("2031-01-10"))
    )


@pytest.mark.parametrize(
    ("lat", "day", "hours"),
    [(0, date(2031, 3, 20), 12.8), (64.1, date(2031, 12, 21), 6.8), (70, date(2031, 6, 21), 24)],
)
def test_the_hours_of_light(lat, day, hours):
    assert light_hours(lat, day) == pytest.approx(hours, abs=0.2)


def test_a_summer_day_out_does_not_fit_into_a_winter_one():
    def trip(start):
        return journey(
            [at("Reykjavík"), at("Gullfoss", 3), at("Skógafoss", 3), at("Vík")],
            destination="Iceland",
            startDate=start,
        )

    assert found("season", trip("2031-06-20")) == []
    assert ("dark", 1, "Skógafoss") in found("season", trip("2031-12-20"))


def test_a_day_that_cannot_be_done():
    trip = journey([at("Florence", 6), at("Siena", 6), at("Florence")])
    assert found("pace", trip) == [("long_day", 1, "Florence")]
    assert merit(trip)[1] < PASS_MARK


def test_a_new_bed_every_night_is_a_fault_with_small_children_only():
    beds = ["Florence", "Lucca", "Volterra", "Siena", "Florence"]
    days = [[at(start), at(end, 3)] for start, end in pairwise(beds)]
    assert found("pace", journey(*days)) == []
    with_toddler = journey(*days, wishes=[Wish(kind="children", name="small")])
    assert found("pace", with_toddler) == [("restless", 3, "Siena")]
    assert first_change("pace", with_toddler) == {"nights_each": 2}


def test_empty_days_are_no_fault_for_those_who_asked_to_stay():
    days = [[at("Siena")]] * 14
    assert [kind for kind, _, _ in found("pace", journey(*days))] == ["empty"]
    assert found("pace", journey(*days[:4])) == []  # the guide has things to do for so many
    assert found("pace", journey(*days, wishes=[Wish(kind="stay", name="Siena", amount=13)])) == []


def test_a_long_last_day_before_a_flight():
    days = [at("Rome", 5)], [at("Rome"), at("Assisi", 3)], [at("Assisi"), at("Rome")]
    assert found("pace", journey(*days)) == []
    assert found("pace", journey(*days, wishes=[Wish(kind="flight", amount=15)])) == [("last_day", 3, "Rome")]


def test_visits_that_do_not_fit_before_the_flight():
    days = (
        [at("Florence", 5)],
        [at("Florence"), at("Siena", 3)],
        [at("Siena"), at("Volterra", 4), at("Florence")],
    )

    def flying(hour):
        return found("pace", journey(*days, wishes=[Wish(kind="flight", amount=hour)]))

    assert (flying(21), flying(15)) == ([], [("before_flight", 3, "Volterra")])


def test_a_night_in_a_plain_town_next_to_a_fine_one():
    suburb = town("Scandicci", 43.754, 11.188)
    trip = journey([at("Siena", 4), suburb], [suburb, at("Lucca", 4)])
    assert found("pace", trip) == [("dull_night", 1, "Scandicci")]
    assert first_change("pace", trip) == {"no_night_at": ("Scandicci",), "proposed": ("Florence",)}


def test_a_famous_place_is_missed_only_if_a_plain_one_has_its_time_and_it_was_not_refused():
    def missed(hours, *wishes):
        trip = journey([at("Lucca"), town("Prato", 43.88, 11.1, hours=hours), at("Lucca")], wishes=wishes)
        return [place for kind, _, place in found("highlights", trip) if kind == "missed"]

    assert "Florence" in missed(24)
    assert not missed(1)
    assert "Florence" not in missed(24, Wish(kind="place", name="Florence", wanted=False))


def test_doubling_back_and_the_same_road_twice():
    beds = ["Milan", "Florence", "Bologna", "Rome"]
    zigzag = journey(*([at(start), at(end, 2)] for start, end in pairwise(beds)), destination="Italy")
    assert "backtrack" in [kind for kind, _, _ in found("highlights", zigzag)]
    there_and_back = journey(
        [at("Milan"), at("Florence", 2)], [at("Florence"), at("Milan")], destination="Italy"
    )
    assert found("highlights", there_and_back) == [("same_road", 2, "Milan")]


def test_a_day_trip_to_a_place_that_the_next_day_passes():
    parma, modena = town("Parma", 44.8, 10.33), town("Modena", 44.65, 10.93, hours=3)
    days = [parma, modena, parma], [parma, town("Bologna", 44.5, 11.53)]
    trip = journey(*days, destination="Italy")
    assert ("needless_outing", 1, "Modena") in found("highlights", trip)
    assert not found("highlights", journey(days[0], [parma, at("Milan")], destination="Italy"))


def test_a_broken_wish_is_a_veto():
    trip = journey(
        [at("Florence", 4), at("Lucca")], wishes=[Wish(kind="place", name="Siena", said="see Siena")]
    )
    assert [kind for kind, _, _ in found("wishes", trip)] == ["wish"]
    assert not merit(trip)[0]


def test_one_serious_complaint_fails_a_route_and_can_be_read_back_from_the_vote():
    complaints = [
        Complaint("unsuited", day, "St. Ives, Cornwall", "too steep: 90 steps.", SERIOUS) for day in (2, 11)
    ]
    assert read_back(ballot(complaints, "").suggestions) == complaints
    scores = [ballot(complaints[:1], "").score, 10, 10, 10, 10]
    assert halfway_to_lowest([CastVote(judge="any", score=score) for score in scores]) < PASS_MARK
