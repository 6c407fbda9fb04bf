import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.routes import faults, km, route, said, unmet, visited
from tests.support.trips import plan
from tripdemo.errors import InvalidRequest
from tripdemo.world import Route

PLACES = """Tuscany; Italian Riviera; Iceland; Norway; Ohio; Paraguay; Malta; Santorini; Harz; Alps; Hawaii;
Lyon; Venice; Namibia; Japan; Nepal; Vancouver Island; Grand Canyon; Greenland; Australia; Fiji; Monaco;
Orkney"""


@pytest.mark.parametrize("name", [name.strip() for name in PLACES.split(";")])
def test_a_route_keeps_every_rule(name):
    pick = random.Random(name)
    for days in (pick.randint(1, 6), pick.randint(7, 30)):
        style = pick.choice(["family", "business", "adventure", "romantic", "roadtrip"])
        limit, base = pick.choice([120, 240, 360]), style == "business"
        planned = route(
            name, days, style=style, max_drive_minutes=limit, one_base=base, month=pick.randint(1, 12)
        )
        assert faults(planned.days, count=days, limit=limit, one_base=base) == []
        assert planned.km == sum(leg.km for day in planned.days for leg in day.legs)
        assert Route.model_validate_json(planned.model_dump_json()) == planned


def test_the_rules_catch_a_bad_route():
    days = route("Tuscany", 5).days
    assert "a gap between days" in faults(days[::-1], count=5)
    assert any("too much driving" in fault for fault in faults(days, count=5, limit=30))
    sardinia = route("Sardinia", 1).days[0].stops[0]
    overseas = days[-1].model_copy(update={"stops": (*days[-1].stops[:-1], sardinia)})
    assert any("across the sea" in fault for fault in faults([*days[:-1], overseas], count=5))


def test_a_week_takes_in_what_the_region_is_famous_for():
    seen = visited(route("Tuscany", 7))
    assert {"Florence", "Siena", "Pisa", "San Gimignano"} <= seen
    assert "Prato" not in seen


def test_a_big_country_gets_one_part_and_says_so():
    planned = route("United States", 6)
    start = planned.days[0].stops[0]
    assert max(km(start, stop) for day in planned.days for stop in day.stops) < 600
    assert said(planned, "cannot cover all of the United States")


def test_outside_the_guide_the_route_says_where_its_stops_came_from():
    planned = route("Paraguay", 6)
    assert planned.source == "gazetteer"
    assert said(planned, "gazetteer")
    assert not visited(planned) & {"Lambaré", "Fernando de la Mora", "San Lorenzo"}


def test_a_long_trip_rests_and_stays_put():
    planned = route("Portugal", 21)
    assert 2 <= sum(day.rest for day in planned.days) <= 8
    assert len({day.overnight for day in planned.days}) < 17


def test_a_to_b_is_refused_with_the_days_that_then_suffice():
    with pytest.raises(InvalidRequest, match=r"needs at least \d+ days") as refusal:
        route("New York to Los Angeles", 3)
    days = refusal.value.details["daysNeeded"]
    assert 7 <= days <= 9
    planned = route("New York to Los Angeles", days)
    assert faults(planned.days, count=days, round_trip=False) == []
    assert (planned.days[0].stops[0].name, planned.days[-1].overnight) == ("New York City", "Los Angeles")


@pytest.mark.parametrize(
    ("name", "minutes", "days"),
    [("Oslo to Tromsø", 150, 15), ("Adelaide to Darwin", 180, None), ("Seattle to Anchorage", 240, None)],
)
def test_more_days_are_offered_only_if_they_lead_to_a_plan(name, minutes, days):
    with pytest.raises(InvalidRequest) as refusal:
        route(name, 2, max_drive_minutes=minutes)
    assert refusal.value.details.get("daysNeeded") == days
    if days:
        assert len(route(name, days, max_drive_minutes=minutes).days) == days
    else:
        assert "too far apart" in refusal.value.message


@pytest.mark.parametrize("name", ["Lisbon to Madeira", "Seoul to Pyongyang", "Panama City to Medellín"])
def test_what_cannot_be_driven_is_refused(name):
    with pytest.raises(InvalidRequest, match="cannot be driven"):
        route(name, 20)


def test_a_ferry_is_stated():
    planned = route("London to Paris", 3)
    assert [leg.ferry_minutes for day in planned.days for leg in day.legs if leg.ferry] == [120]
    assert said(planned, "a car ferry (Dover–Calais)")
    assert said(planned, "crosses into France")


def test_a_lakeside_town_is_reached_along_the_shore():
    assert route("Lake Geneva", 3, must_see=("Montreux",)).km < 290


def test_waypoints_keep_their_order():
    names = [stop.name for day in route("Milan to Genoa via Bologna", 5).days for stop in day.stops]
    assert names.index("Milan") < names.index("Bologna") < names.index("Genoa")


def test_wishes_shape_the_route_and_the_rest_are_reported():
    planned = route(
        "Tuscany",
        5,
        skip=("firenze", "Zzyzxville"),
        must_see=("Volterra", "Tokyo"),
        interests=("beach", "desert"),
    )
    assert "Florence" not in {stop.name for day in planned.days for stop in day.stops}
    assert "Volterra" in visited(planned)
    assert any("beach" in stop.tags for day in planned.days for stop in day.stops if stop.visit)
    assert unmet(planned) == {("no place", "Zzyzxville"), ("place", "Tokyo"), ("interest", "desert")}


def test_a_sight_is_found_in_the_stop_that_holds_it():
    assert "Florence" in visited(route("Umbria", 5, must_see=("the Uffizi",)))


def test_a_must_see_decides_the_part_of_a_country():
    assert "Taormina" in visited(route("Italy", 4, must_see=("Taormina",)))


def test_the_trip_starts_where_the_traveller_says_if_it_can():
    planned = route("Tuscany", 5, start_at="Bologna")
    assert planned.days[0].stops[0].name == planned.days[-1].overnight == "Bologna"
    far = route("Tuscany", 2, start_at="Oslo")
    assert (far.days[0].stops[0].name, unmet(far)) == ("Florence", {("start", "Oslo")})


def test_a_proposed_stop_is_verified_or_visibly_replaced():
    planned = route("Tuscany", 3, proposed=("Arezzo", "Vermont", "Castello Immaginario"))
    assert "Arezzo" in visited(planned)
    assert unmet(planned) == {("maybe place", "Vermont"), ("maybe place", "Castello Immaginario")}


def test_dislikes_are_weighed_down():
    def cities(planned):
        return sum("city" in stop.tags for day in planned.days for stop in day.stops if stop.visit)

    assert cities(route("Andalusia", 7, avoid=("city",))) < cities(route("Andalusia", 7))


def test_no_museums_goes_for_war_museums_too():
    days = route("Normandy", 6, style="romantic", avoid=("art",), must_see=("Mont Saint-Michel",)).days
    assert "Sainte-Mère-Église" not in {stop.name for day in days for stop in day.stops if stop.visit}


def test_a_closed_pass_is_left_out_in_winter():
    winter = route("Austrian Alps", 9, month=1)
    assert "Grossglockner" in visited(route("Austrian Alps", 9, month=7)) - visited(winter)
    assert said(winter, "closed in January")


def test_no_driving_at_all_still_gives_a_plan():
    planned = route("Provence", 3, max_drive_minutes=0)
    assert (planned.km, len(planned.days)) == (0, 3)


def test_the_same_question_gets_the_same_route_from_any_thread():
    with ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(lambda _: route("Crete", 6), range(4))
    assert others == [first] * 3


def test_free_days_are_spread_between_outings_from_one_base():
    days = route("Crete", 21, one_base=True).days
    assert max(len(list(run)) for rest, run in itertools.groupby(day.rest for day in days) if rest) <= 3


@pytest.mark.parametrize("one_base", [False, True])
def test_a_short_trip_in_a_thinly_known_country_still_goes_somewhere(one_base):
    assert route("Angola", 3, one_base=one_base).km > 0


@pytest.mark.parametrize(("name", "codes"), [("Italy and France", "FR IT"), ("Spain and Portugal", "ES PT")])
def test_several_countries_get_one_part_that_touches_each(name, codes):
    planned = route(name, 12)
    assert {stop.country for day in planned.days for stop in day.stops if stop.visit} >= set(codes.split())
    assert planned.minutes < 12 * 150
    assert not any(leg.ferry for day in planned.days for leg in day.legs)


def test_a_long_trip_on_a_continent_crosses_a_border():
    assert len({stop.country for day in route("Europe", 20).days for stop in day.stops}) > 2


@pytest.mark.parametrize(
    ("name", "start"),
    [("northern Egypt", "Cairo"), ("north of Portugal", "Porto"), ("Cyclades", "Náxos")],
)
def test_the_pick_up_is_where_there_is_most_to_drive_to(name, start):
    assert route(name, 6).days[0].stops[0].name == start


def test_a_to_b_stops_at_the_famous_places_on_the_way_and_does_not_set_off_backwards():
    assert {"Pompei", "Taormina"} <= visited(route("Rome to Palermo", 7))
    assert "Napa" not in visited(route("San Francisco to Los Angeles via Big Sur", 4))


def test_a_town_on_a_border_is_no_crossing():
    planned = route("Saxony", 5, max_drive_minutes=120, must_see=("Görlitz",))
    assert "Görlitz" in visited(planned)
    assert not said(planned, "crosses into")


def test_a_season_is_given_as_runs_of_months():
    assert said(route("South Island", 4, month=6), "the South Island. The best time is November to April.")


async def test_the_notes_the_days_and_the_costs_count_the_same_ferries():
    made = await plan(destination="Stavanger to Bergen", days=1, tripType="roadtrip")
    assert any("takes 2 car ferries" in warning for warning in made.warnings)
    assert "with 2 car ferries" in made.itinerary[0].description
    assert any("for 2 crossings" in line.arithmetic for line in made.cost_lines)


async def test_a_long_electric_day_tells_of_its_charging():
    made = await plan(destination="Madrid to Paris", days=3, tripType="roadtrip", preferences="electric")
    assert any(day.charge_minutes for day in made.itinerary)
    assert all(("for charging" in day.description) == (day.charge_minutes > 0) for day in made.itinerary)
    assert not any("guide" in warning for warning in made.warnings)
