import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.trips import request, straight_route
from tripdemo.trip import BUDGETS, TRIP_TYPES
from tripdemo.workflows.trip.review.car.judges import JUDGES
from tripdemo.workflows.trip.review.car.panel import panel_for
from tripdemo.workflows.trip.review.car.situation import situation_of
from tripdemo.workflows.trip.skill import skill_for
from tripdemo.workflows.trip.wishes.reader import read_wishes
from tripdemo.world.prices.fleet import day_rates, find_car


def finding(judge, model, road=None, **fields):
    asked = request(**{"days": 7} | fields)
    return JUDGES[judge].find(
        situation_of(asked, read_wishes(asked), straight_route(asked.days, **road or {})), find_car(model)
    )


@pytest.mark.parametrize(
    ("judge", "bad", "good", "fields", "road", "reason"),
    [
        ("comfort", "Fiat Panda", "SEAT Leon Estate", {}, {}, "luggage does not fit"),
        ("comfort", "Dacia Jogger", "Renault Trafic Passenger", {"travelers": 7}, {}, "bigger boot"),
        ("comfort", "Skoda Superb Estate", "Toyota RAV4", {}, {"terrain": "gravel"}, "ground clearance"),
        (
            "cost",
            "Toyota Proace Verso",
            "Fiat Panda",
            {"travelers": 2, "budget": "economy"},
            {},
            "would do the job",
        ),
        ("fuel", "Toyota Land Cruiser", "Toyota Corolla Touring Sports", {}, {}, "less"),
        ("fuel", "Tesla Model 3", "SEAT Leon Estate", {}, {"country": "MN", "km": 450}, "scarce"),
        (
            "terrain",
            "Tesla Model 3",
            "Toyota RAV4",
            {"startDate": "2031-01-10"},
            {"terrain": "mountain", "lat": 47},
            "winter",
        ),
    ],
)
def test_an_unsuitable_car_scores_below_five_and_is_told_why(judge, bad, good, fields, road, reason):
    assert finding(judge, bad, road, **fields).score < 5
    assert reason in finding(judge, bad, road, **fields).suggestions
    assert finding(judge, good, road, **fields).score >= 7.5


def test_a_convertible_loses_its_charm_in_a_frost():
    def comfort(month):
        trip = {"travelers": 2, "tripType": "romantic", "budget": "luxury", "startDate": f"2031-{month}-10"}
        return finding("comfort", "Mercedes-Benz CLE Cabriolet", {"lat": 60}, **trip)

    assert comfort("07").score == 9.5
    assert comfort("01").score <= 5
    assert "a closed car" in comfort("01").suggestions


def test_the_cost_judge_does_not_blame_the_car_for_the_beds():
    found = finding("cost", "Renault Trafic Passenger", travelers=7, budget=500, days=20)
    assert found.score >= 9
    assert "over budget with any suitable car" in found.suggestions


@given(
    st.integers(1, 30), st.integers(1, 10), st.sampled_from(list(TRIP_TYPES)), st.sampled_from(list(BUDGETS)),
    st.sampled_from(["", "electric", "dog, ski gear", "no SUV, automatic", "convertible", "4x4"]),
    st.sampled_from(["flat", "gravel", "mountain"]),
)  # fmt: skip
def test_some_car_passes_for_every_party(days, travelers, kind, budget, wishes, terrain):
    asked = request(days=days, travelers=travelers, tripType=kind, budget=budget, preferences=wishes)
    trip = situation_of(asked, read_wishes(asked), straight_route(days, terrain=terrain))
    assert max(panel_for(asked).rule_score(trip, car) for car in trip.suitable) >= 7.5


@pytest.mark.parametrize(
    ("kind", "budget", "weights"),
    [("family", "moderate", [2, 1, 1]), ("business", "economy", [1, 2, 1]), ("family", 800, [2, 2, 1])],
)
def test_weighted_voting_doubles_comfort_for_families_and_cost_on_economy(kind, budget, weights):
    panel = panel_for(request(tripType=kind, budget=budget, options={"voting": "weighted"}))
    assert panel.weights == dict(zip(["comfort", "cost", "fuel"], weights, strict=True))


@pytest.mark.parametrize("kind", TRIP_TYPES)
def test_each_skill_names_categories_of_the_fleet(kind):
    usual = {skill_for(kind).usual_category(tier, aboard) for tier in BUDGETS for aboard in range(1, 10)}
    assert usual <= day_rates().keys()
