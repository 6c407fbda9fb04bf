import itertools

import pytest

from tests.support.routes import faults, km, route, unmet, visited
from tripdemo.errors import InvalidRequest
from tripdemo.world import Stay, find_place, resolve


def stops(planned):
    return [stop for day in planned.days for stop in day.stops]


def ends(planned):
    return stops(planned)[0].name, stops(planned)[-1].name


def stays(planned):
    beds = (day.overnight for day in planned.days[:-1])
    return [(name, len(list(nights))) for name, nights in itertools.groupby(beds)]


def why(planned, kind):
    (found,) = [wish.why for wish in planned.unmet if wish.kind == kind]
    return found


def in_order(planned, *names):
    passed = [stop.name for stop in stops(planned)]
    return sorted(names, key=passed.index) == list(names)


@pytest.mark.parametrize(
    ("name", "start", "finish", "expected"),
    [
        ("Rome, Florence and Venice", "Rome", "Venice", ("Rome", "Venice")),
        ("West of Ireland", "Dublin Airport", None, ("Dublin", "Dublin")),
        ("Tuscany", None, "FCO", ("Florence", "Rome")),
        ("Lyon to Nice", "Geneva", "Genoa", ("Geneva", "Genoa")),
        ("Lisbon to Porto", "Porto", "Lisbon", ("Porto", "Lisbon")),
    ],
)
def test_a_trip_starts_and_finishes_where_asked(name, start, finish, expected):
    planned = route(name, 8, start_at=start, finish_at=finish)
    assert (ends(planned), planned.unmet) == (expected, ())
    assert faults(planned.days, count=8, round_trip=len(set(expected)) == 1) == []


def test_a_finish_that_does_not_fit_is_given_up_with_what_it_needs():
    planned = route("Tuscany", 2, finish_at="Berlin")
    assert ends(planned) == ("Florence", "Florence")
    assert "needs at least 3 days at 6 h of driving a day, or 7 h a day" in why(planned, "finish")


def test_a_one_way_trip_makes_a_detour_if_the_days_allow_and_else_says_how_many_would():
    far = {"must_see": ("Queenstown",)}
    assert "Queenstown" in visited(route("Christchurch to Auckland", 12, **far))
    assert "needs at least 5 days" in why(route("Christchurch to Auckland", 4, **far), "place")
    assert "Queenstown" in visited(route("Christchurch to Auckland", 5, **far))


@pytest.mark.parametrize(("name", "wish"), [("Italy", "Lake Como"), ("Portugal", "the Douro Valley")])
def test_a_place_smaller_than_a_region_is_really_visited(name, wish):
    spot = find_place(wish, resolve(name))
    assert spot.km <= 30
    assert any(stop.visit and km(stop, spot) <= spot.km for stop in stops(route(name, 7, must_see=(wish,))))


def test_a_linear_drive_is_driven_one_way_and_backwards_from_its_far_end():
    towns = "Würzburg", "Rothenburg ob der Tauber", "Augsburg", "Füssen"
    onward, back = route("Romantic Road", 5), route("Romantic Road", 5, start_at="Füssen")
    assert in_order(onward, *towns)
    assert in_order(back, *towns[::-1])
    assert (ends(onward), onward.drives) == (("Würzburg", "Füssen"), ("Romantic Road",))
    assert set(towns) <= visited(onward)


def test_a_loop_drive_is_followed_inside_a_longer_trip():
    planned = route("Ireland", 10, drives=("Ring of Kerry",), start_at="Dublin")
    ring = "Killorglin", "Waterville", "Kenmare"
    assert in_order(planned, *ring) or in_order(planned, *ring[::-1])
    assert ends(planned) == ("Dublin", "Dublin")


def test_a_drive_too_long_for_the_days_is_cut_and_both_cures_work():
    assert "at least 7 days at 6 h of driving a day, or 8 h a day" in why(route("Route 66", 5), "drive")
    assert route("Route 66", 7).unmet == route("Route 66", 5, max_drive_minutes=480).unmet == ()


def test_a_closed_drive_is_refused_with_its_season():
    assert "from July to October" in why(route("Transfăgărășan", 3, month=1), "drive")


def test_a_refusal_offers_the_least_hours_that_fit():
    with pytest.raises(InvalidRequest) as refusal:
        route("Paris to Rome", 2)
    minutes = 60 * refusal.value.details["hoursNeeded"]
    assert max(day.minutes for day in route("Paris to Rome", 2, max_drive_minutes=minutes).days) <= minutes
    with pytest.raises(InvalidRequest):
        route("Paris to Rome", 2, max_drive_minutes=minutes - 60)


def test_a_limit_in_km_holds_or_is_refused_with_the_km_that_fit():
    assert max(day.km for day in route("Lisbon to Madrid", 5, max_drive_km=170).days) <= 170
    with pytest.raises(InvalidRequest) as refusal:
        route("Lisbon to Madrid", 3, max_drive_km=170)
    assert len(route("Lisbon to Madrid", 3, max_drive_km=refusal.value.details["kmNeeded"]).days) == 3


@pytest.mark.parametrize(("place", "nights"), [("Porto", 1), ("Porto", 4), ("Évora", 2), ("Lisbon", 3)])
def test_a_stay_has_exactly_its_nights(place, nights):
    planned = route("Lisbon to Porto", 8, stays=(Stay(place=place, nights=nights),))
    assert [count for name, count in stays(planned) if name == place] == [nights]


def test_a_stay_longer_than_the_trip_says_so():
    assert "has 2 nights" in why(route("Tuscany", 3, stays=(Stay(place="Siena", nights=5),)), "stay")


@pytest.mark.parametrize(("name", "days", "nights"), [("Wild Atlantic Way", 12, 2), ("Andalusia", 10, 3)])
def test_each_bed_has_the_nights_asked_for(name, days, nights):
    planned = route(name, days, nights_each=nights)
    assert min(count for _, count in stays(planned)) >= nights
    assert len(stays(planned)) > 2


def test_a_night_half_way():
    first, second = route("Salzburg to Lucerne", 2, night_half_way=True).days
    assert 0.42 < first.km / (first.km + second.km) < 0.58


def test_one_base_may_lie_away_from_the_start():
    planned = route("Provence", 6, one_base=True, start_at="Lyon")
    assert (ends(planned), stays(planned)) == (("Lyon", "Lyon"), [("Avignon", 5)])


def test_a_revisers_constraints_hold():
    usual = route("Andalusia", 9)
    bed = stays(usual)[1][0]
    planned = route(
        "Andalusia", 9, no_night_at=(bed,), last_day_minutes=30, max_day_hours=7, rest_days=2, search=3
    )
    assert bed not in dict(stays(planned))
    assert planned.days[-1].minutes <= 30 < usual.days[-1].minutes
    assert max(day.minutes / 60 + sum(stop.hours for stop in day.stops) for day in planned.days) <= 7.1
    assert sum(not day.legs for day in planned.days) >= 2


def test_a_changed_route_keeps_what_was_not_changed():
    before = route("Portugal", 10)
    seen = tuple(dict.fromkeys(stop.name for stop in stops(before) if stop.visit))
    keep = {"keep": seen, "keep_nights": tuple(day.overnight for day in before.days)}
    nights = dict(stays(before))["Porto"] + 1
    after = route("Portugal", 11, stays=(Stay(place="Porto", nights=nights),), **keep)
    assert visited(before) <= visited(after)
    assert dict(stays(after)) == dict(stays(before)) | {"Porto": nights}


def test_short_distances_get_a_base_and_not_a_new_bed_each_night():
    assert len(stays(route("Oahu", 8))) <= 2


def test_avoiding_ferries_takes_the_tunnel_or_says_that_it_cannot():
    legs = [leg for day in route("London to Paris", 2, avoid_roads=("ferry",)).days for leg in day.legs]
    assert [leg.crossing_names for leg in legs if leg.ferry] == [("Channel Tunnel",)]
    assert unmet(route("Naples to Palermo", 4, avoid_roads=("ferry",))) == {("no road", "ferry")}


def test_nobody_goes_sightseeing_at_home():
    assert "Lyon" in visited(route("Lyon to Nice", 3)) - visited(route("Lyon to Nice", 3, from_home=True))


def test_a_day_trip_does_not_go_to_what_the_next_day_passes():
    planned = route("San Francisco to Los Angeles", 9, nights_each=2, max_drive_minutes=240, style="family")
    for day, following in itertools.pairwise(planned.days):
        if day.stops[0].name == day.overnight != following.overnight:
            out, goal = day.stops[-2:][0], following.stops[-1]
            assert km(day.stops[0], goal) - km(out, goal) < 80


def test_a_town_is_seen_before_a_day_is_idled_away_in_it():
    days = route("Crete", 12).days
    idle = [day for day in days if day.rest]
    assert idle
    for day in idle:
        seen = [
            other.day for other in days for stop in other.stops if stop.visit and stop.name == day.overnight
        ]
        assert min(seen, default=0) < day.day
