import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.trips import ITEMS, plan, request, straight_route
from tripdemo.errors import InvalidRequest
from tripdemo.trip import BUDGETS, TRIP_TYPES
from tripdemo.workflows.trip.agents import rental_tool
from tripdemo.workflows.trip.wishes.reader import read_wishes
from tripdemo.workflows.trip.writeup.costs import Pricing
from tripdemo.world.prices.fleet import find_car, fleet

GOLF = find_car("Volkswagen Golf")
requests = st.builds(
    request,
    days=st.integers(1, 30),
    travelers=st.integers(1, 10),
    tripType=st.sampled_from(list(TRIP_TYPES)),
    budget=st.sampled_from(list(BUDGETS)) | st.integers(1, 30_000),
    startDate=st.integers(1, 12).map(lambda month: f"2031-{month:02}-20"),
    preferences=st.sampled_from(["", "2 kids"]),
)
roads = st.fixed_dictionaries(
    {
        "km": st.integers(0, 500),
        "country": st.sampled_from(["IT", "CH", "IN", "US", "NA", "ZZ"]),
        "terrain": st.sampled_from(["flat", "mountain", "gravel"]),
        "lat": st.sampled_from([-40.0, 5.0, 60.0]),
        "ferry": st.booleans(),
    }
)


def bill(asked, car=GOLF, **road):
    return Pricing(asked, read_wishes(asked), straight_route(asked.days, **road)).bill(car)


def worked_out(arithmetic):
    """The value of a line's working, read as a person with a calculator would read it."""
    text = re.sub(r"for [^+]+", "", arithmetic).replace("/100 km", " × 0.01").replace(",", "")
    text = re.sub(r"\((.*)\)", lambda inner: str(worked_out(inner[1])), text)
    return sum(math.prod(map(float, re.findall(r"\d+(?:\.\d+)?", term))) for term in text.split("+"))


@given(requests, st.sampled_from(fleet()), roads)
def test_the_sums_hold_and_the_working_gives_each_amount(asked, car, road):
    made = bill(asked, car, **road)
    assert tuple(line.item for line in made.lines) == ITEMS
    assert made.costs.total == sum(getattr(made.costs, item) for item in ITEMS)
    assert made.costs.rental == made.costs.vehicle_per_day * asked.days > 0
    for line in made.lines:
        assert (
            line.amount
            == getattr(made.costs, line.item)
            == pytest.approx(worked_out(line.arithmetic), abs=0.501)
        )
        assert line.source
        assert line.as_of


@given(requests, roads)
def test_there_is_a_shortfall_only_when_the_plainest_trip_does_not_fit(asked, road):
    made, plainest = bill(asked, **road), bill(asked.model_copy(update={"budget": 1}), **road)
    limit = asked.limit or math.inf
    assert made.budget.shortfall == max(0, plainest.costs.total - limit) == max(0, made.costs.total - limit)


@given(requests, st.integers(1, 9000), st.integers(0, 9000))
def test_more_money_never_buys_less(asked, budget, more):
    less, greater = (bill(asked.model_copy(update={"budget": amount})) for amount in (budget, budget + more))
    assert less.costs.total <= greater.costs.total


def test_a_worked_example():
    made = bill(request(days=3, travelers=4))
    assert made.costs.model_dump() == {
        "vehiclePerDay": 42, "rental": 126, "fuel": 37, "tolls": 9, "accommodation": 460, "food": 480,
        "activities": 168, "total": 1280,
    }  # fmt: skip
    assert not made.budget.stepped_down
    assert bill(request(days=3, travelers=4, budget=1100)).budget.meals == "picnics and simple meals out"


async def test_the_warning_names_only_what_stepped_down():
    full = (await plan(options={"threshold": 1})).costs.total
    made = await plan(budget=full - 1, options={"threshold": 1})
    assert f"To stay within €{full - 1:,}, the plan steps down to a few entry tickets." in made.warnings


def test_costs_follow_country_season_and_party():
    def beds(month=5, travelers=2, tripType="romantic", **road):
        asked = request(
            budget="luxury", startDate=f"2031-{month:02}-10", travelers=travelers, tripType=tripType
        )
        return bill(asked, **road).costs.accommodation

    assert beds(country="IN") < beds() < beds(country="CH")
    assert beds(month=1) < beds() < beds(month=8)
    assert beds(month=1, lat=-44) == beds(month=7)
    assert beds(travelers=4) == beds(tripType="business") == 2 * beds()
    assert bill(request(days=1)).costs.accommodation == 0


@pytest.mark.parametrize(
    ("category", "days"), [("Spaceship", 3), ("Compact", 0), ("Compact", 31), ("Compact", True)]
)
async def test_the_rental_tool_refuses_what_it_cannot_price(category, days):
    with pytest.raises(InvalidRequest, match="estimateRental"):
        await rental_tool(lambda category: 40).call({"category": category, "days": days})
