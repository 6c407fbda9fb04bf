import pytest

from tests.support.trips import request, run
from tripdemo.workflows.trip.wishes.checks import check_plan, check_route
from tripdemo.workflows.trip.wishes.reader import read_wishes
from tripdemo.world import Route

ITALY = {
    "destination": "Northern Italy",
    "days": 7,
    "travelers": 2,
    "tripType": "roadtrip",
    "budget": "comfortable",
}
ASKED = "from Milan to Venice, 2 nights in Verona, see Lake Como, skip Turin, 4 h a day, automatic, no steps"
PLANS = {}


async def planned(text=ASKED, **fields):
    asked = request(**ITALY | fields, preferences=text)
    if asked not in PLANS:
        PLANS[asked] = (await run(asked, at_limit="best")).output
    return PLANS[asked]


def against(plan, text):
    """The status of other wishes than those that the plan was made for. The route has nothing to say."""
    asked = request(**ITALY, preferences=text)
    route = Route(**{name: value for name, value in plan.summary if name in Route.model_fields}, days=())
    return [result.status for result in check_plan(asked, read_wishes(asked), route, plan)]


async def test_a_plan_keeps_its_wishes():
    plan = await planned()
    assert [wish.status for wish in plan.wishes] == ["kept"] * 8
    assert plan.wishes[2].why == "The plan has 2 nights in Verona."


@pytest.mark.parametrize(
    "text",
    [
        "start in Turin", "finish in Milan", "a round trip", "see Genoa", "see Lake Bled", "skip Verona",
        "4 nights in Verona", "no night in Verona", "5 nights in each place", "one base", "drive Route 66",
        "max 20 minutes a day", "max 10 km a day", "a manual", "own car", "a camper", "campsites",
        "a budget of £300", "10 days", "5 people", "go in December", "prices in yen", "take ferries",
        "6 rest days", "3 children", "elephants",
    ],
)  # fmt: skip
async def test_a_wish_that_the_plan_does_not_keep_gets_no_tick(text):
    assert against(await planned(), text) == ["not_kept"]


async def test_effort_is_checked_in_the_words_of_each_day():
    plan = await planned()
    steep = plan.itinerary[1].model_copy(update={"description": "Climb the 400 steps of the tower."})
    plan = plan.model_copy(update={"itinerary": (plan.itinerary[0], steep, *plan.itinerary[2:])})
    assert against(plan, "a wheelchair; no hiking") == ["not_kept", "kept"]


async def test_every_clause_has_its_status_in_the_order_typed():
    plan = await planned("diesel; no driving after dark; actually electric; see Palermo", days=2)
    assert [(wish.said, wish.status) for wish in plan.wishes] == [
        ("diesel", "not_kept"),
        ("no driving after dark", "not_understood"),
        ("actually electric", "kept"),
        ("see Palermo", "not_kept"),
    ]
    assert "gave way" in plan.wishes[0].why
    assert "days" in plan.wishes[3].why
    assert not plan.route_review.passed


async def test_a_named_drive_is_not_kept_by_a_part_of_it():
    asked = request(destination="Bavaria", days=7, preferences="the Romantic Road", tripType="roadtrip")
    route = (await run(asked, at_limit="best")).scope["route"]
    part = route.model_copy(update={"days": route.days[:1]})
    assert [check_route(asked, read_wishes(asked), each)[0].kept for each in (route, part)] == [True, False]
