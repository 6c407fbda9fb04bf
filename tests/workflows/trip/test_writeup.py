import gpxpy
import icalendar
import pytest

from tests.support.plans import Page, events_of, plan_of
from tests.support.trips import request, straight_route
from tripdemo.trace import Trace
from tripdemo.workflows.trip.exports import to_gpx, to_html, to_ics
from tripdemo.workflows.trip.exports.chart import chart_of
from tripdemo.workflows.trip.exports.phrases import about_lines
from tripdemo.workflows.trip.exports.units import Units
from tripdemo.workflows.trip.plan import RouteReview
from tripdemo.workflows.trip.view import plan_panel
from tripdemo.workflows.trip.view.revision import CANDIDATES
from tripdemo.workflows.trip.wishes.vocabulary import Wish, Wishes, WishResult
from tripdemo.workflows.trip.writeup.advice import before_you_go
from tripdemo.workflows.trip.writeup.costs import Pricing
from tripdemo.workflows.trip.writeup.days import describe_days
from tripdemo.workflows.trip.writeup.visits import with_things
from tripdemo.world.atlas.guide import known_places
from tripdemo.world.prices.currency import Rate
from tripdemo.world.prices.fleet import campers, find_car, own_vehicle

POUNDS = Rate(code="GBP", per_euro=0.8, as_of="2031-01-02")
GOLF = find_car("Volkswagen Golf")


def wishing(*kinds, limit=None, **named):
    items = [Wish(kind=kind) for kind in kinds] + [Wish(kind=kind, name=name) for kind, name in named.items()]
    return Wishes(items=items, limit=limit)


def changed(route, *, stop=None, leg=None, at=1):
    """The route with other values for one stop and for the leg of its first day."""
    day = route.days[0]
    stops = [one.model_copy(update=stop if n == at else None) for n, one in enumerate(day.stops)]
    first = day.model_copy(update={"stops": tuple(stops), "legs": (day.legs[0].model_copy(update=leg),)})
    return route.model_copy(update={"days": (first, *route.days[1:])})


def first_day(wishes=None, month=5, days=2, **changes):
    asked = request(days=days, startDate=f"2031-{month:02}-10")
    return describe_days(asked, wishes or Wishes(), changed(straight_route(days), **changes))[0].description


def bill(wishes, car=GOLF, days=3):
    return Pricing(request(days=days), wishes, straight_route(days)).bill(car)


def at(name, hours=7):
    place = next(place for place in known_places() if place.name == name)
    return {"name": name, "lat": place.lat, "lon": place.lon, "tags": place.tags, "hours": hours}


def things_done(name, wishes=None, month=7, hours=7, trip_type="roadtrip", **changes):
    asked = request(days=2, startDate=f"2031-{month:02}-10", tripType=trip_type)
    route = changed(straight_route(2, km=20), stop=at(name, hours), **changes)
    return with_things(asked, wishes or Wishes(), route).days[0].stops[changes.get("at", 1)].things


def test_a_day_leaves_out_what_the_month_or_the_party_rules_out():
    summer, winter = (set(things_done("Banff", month=month, hours=24)) for month in (7, 1))
    assert "Lake Minnewanka" in str(summer - winter)
    assert all(1 in thing.months and "ski" not in thing.kinds for thing in winter)
    assert {thing.effort for thing in things_done("Amalfi", hours=24)} > {"easy"}
    assert {thing.effort for thing in things_done("Amalfi", wishing("step_free"), hours=24)} == {"easy"}


def test_an_evening_is_only_for_the_place_where_the_day_ends():
    assert things_done("Galway")[-1].time == "evening"
    assert "evening" not in {thing.time for thing in things_done("Galway", at=0)}


def test_small_children_are_spared_what_is_for_teenagers_and_adults():
    assert {"teens", "adults"} & {thing.suits for thing in things_done("Queenstown", hours=24)}
    small = things_done("Queenstown", wishing(children="small"), hours=24)
    assert {thing.suits for thing in small} <= {"all", "kids"}


def test_a_visit_holds_what_fits_its_hours_and_what_was_asked_for_first():
    by_day = [thing for thing in things_done("Paris", hours=3) if thing.time != "evening"]
    assert 0 < sum(thing.hours for thing in by_day) <= 3.5
    assert "Notre-Dame" not in by_day[0].text
    assert "Notre-Dame" in things_done("Paris", wishing(place="Notre-Dame"), hours=3)[0].text


def test_a_refused_kind_of_thing_is_left_out():
    churches = Wishes(items=[Wish(kind="interest", name="history", detail="churches", wanted=False)])
    assert "athedral" in str(things_done("Seville", hours=24))
    assert "athedral" not in str(things_done("Seville", churches, hours=24))


def test_a_place_that_the_guide_has_no_things_for_keeps_its_sentence():
    assert " See the falls. " in first_day(stop={"note": "See the falls."})


def test_places_that_are_only_driven_through_make_one_drive():
    first, second = straight_route(2).days
    stops = [first.stops[0], first.stops[1].model_copy(update={"visit": False}), second.stops[1]]
    day = first.model_copy(update={"stops": tuple(stops), "legs": first.legs + second.legs})
    route = straight_route(1).model_copy(update={"days": (day,)})
    [text] = describe_days(request(days=1), Wishes(), route)
    assert "Drive by way of Town 1 to Town 2 (200 km, 3 h 20 min)" in text.description


def test_a_second_town_of_the_same_name_is_a_new_place():
    text = first_day(stop={"name": "Town 0", "lat": 41.0, "note": "See the other one."})
    assert "to Town 0 (100 km, 1 h 40 min). See the other one. Stay the night" in text
    assert "back" not in text


def test_a_landmark_that_was_asked_for_is_named_at_its_stop():
    assert "Eiffel Tower" in first_day(wishing(place="tour eiffel"), stop=at("Paris", 1))


def test_an_own_car_is_neither_hired_nor_handed_back():
    assert bill(wishing("own_car"), own_vehicle(4), days=9).costs.rental == 0
    text = first_day(wishing("own_car"), days=1)
    assert text.startswith("Load the car")
    assert "Hand back" not in text


def test_a_camper_takes_one_pitch_a_night():
    made = bill(wishing("camper"), campers()[1])
    assert (made.budget.lodging, made.lines[3].arithmetic) == ("campsites", "2 nights × 1 pitch × €34")
    assert "at a campsite near Town 1" in first_day(wishing("camper"))


def test_a_wish_for_hotels_holds_on_any_budget():
    assert "hotels" in bill(wishing(beds="hotel", limit=1)).budget.lodging


def test_a_lower_limit_lowers_the_price():
    full = bill(Wishes()).costs.total
    assert bill(wishing(limit=round(0.85 * full))).costs.total <= 0.85 * full


def test_only_a_drop_off_far_from_the_pick_up_has_a_fee():
    assert "one-way" not in bill(Wishes(), days=3).lines[0].arithmetic
    assert bill(Wishes(), days=10).lines[0].arithmetic == "10 days × €42 + €50 one-way fee"


@pytest.mark.parametrize(
    ("country", "winter", "said", "unsaid"),
    [
        ("JP", False, ["on the left", "Driving Permit"], "chains"),
        ("IN", False, ["with a driver"], "vignette"),
        ("AT", True, ["on the right", "vignette", "Winter tyres"], "miles"),
        ("IT", False, ["ZTL"], "winter tyres"),
    ],
)
def test_each_country_has_its_advice(country, winter, said, unsaid):
    [advice] = before_you_go(straight_route(1, country=country), winter=winter)
    text = " ".join(advice.points)
    assert [words for words in said if words not in text] == []
    assert unsaid not in text


def test_a_country_that_is_only_driven_through_has_advice_too():
    route = changed(straight_route(1), leg={"countries": (("IT", 40, 0), ("CH", 30, 0), ("IT", 30, 0))})
    assert [advice.name for advice in before_you_go(route, winter=False)] == ["Italy", "Switzerland"]


def test_the_travellers_units_stand_beside_the_plans():
    text = "On (1,609 km, 9 h) for €1,000, or €50 (less). It uses 5 L/100 km at €1.99."
    assert Units()(text) == text
    assert Units(POUNDS, miles=True)(text).replace("\xa0", " ") == (
        "On (1,609 km / 1,000 mi, 9 h) for €1,000 (£800), or €50 (£40, less). It uses 5 L/100 km at €1.99."
    )


def test_an_uncertain_leg_and_a_routers_line_are_told_apart():
    assert "check the distance" in first_day(leg={"uncertain": True})
    unsure = changed(straight_route(2), leg={"uncertain": True}).days
    assert [stroke.style for stroke in chart_of(unsure).strokes] == ["uncertain", "road"]
    routed = changed(straight_route(2), leg={"source": "router", "path": ((0.05, 44.1),)}).days
    assert len(chart_of(routed).strokes[0].points) == 3
    assert "OSRM" in about_lines(routed)
    assert "could not give are sketched" in about_lines(routed)


def every_form(plan):
    *events, ended = events_of()
    ended = ended.model_copy(update={"output": plan.model_dump(mode="json")})
    return {
        "page": Page(plan_panel(Trace([*events, ended])).html).text,
        "print": Page(to_html(plan).partition("<body>")[2]).text,
        "calendar": str(icalendar.Calendar.from_ical(to_ics(plan, "a")).events[0]["description"]),
        "gpx": (gpx := gpxpy.parse(to_gpx(plan))).description + gpx.routes[0].description,
    }


def test_what_went_wrong_comes_before_the_days_in_every_form():
    plan = plan_of()
    vote = plan.evaluation.votes[0].model_copy(update={"suggestions": "Day 2, Tioga Pass: it is closed."})
    update = {
        "route_review": RouteReview(score=3, passed=False, revisions=2, votes=[vote]),
        "wishes": [WishResult(said="see Oslo", understood_as="Oslo", status="not_kept", why="Too far.")],
        "currency": POUNDS,
        "miles": True,
    }
    for form, text in every_form(plan.model_copy(update=update)).items():
        top = text.partition("Pick up the car")[0]
        for words in ("did not pass its review", "Day 2, Tioga Pass: it is closed.", "“see Oslo”. Too far."):
            assert words in top, form
        assert form == "gpx" or POUNDS.show(plan.costs.total) in text
        assert form == "calendar" or f"{plan.summary.km:,} km / " in text


def test_only_a_kept_wish_is_ticked():
    *events, ended = events_of()
    states = ("kept", "not_kept", "not_understood")
    wishes = [{"said": state, "understoodAs": state, "status": state, "why": ""} for state in states]

    def ticks(**output):
        finished = ended.model_copy(update={"output": ended.output | output})
        return plan_panel(Trace([*events, finished])).html.count("tp-kept")

    assert ticks(wishes=wishes) == 1
    # A plan from before wishes were checked.
    assert ticks(wishes=[], preferences={"understood": ["see Rome"]}) == 0


def test_a_revision_draws_both_routes_and_names_what_changed():
    before = straight_route(2)
    after = changed(before, stop={"name": "<b>Elsewhere</b>", "lat": 44.3}, at=0)
    revised = after.model_dump(mode="json") | {"reasoning": "Planned again."}
    panel = CANDIDATES["routeReviewLoop"].revision(before.model_dump(mode="json"), revised)
    assert "Planned again." in panel.html
    old, new, names, _ = panel.figures["map"]["data"]
    assert old["y"][0] < new["y"][0]
    assert sorted(names["text"]) == ["+ &lt;b&gt;Elsewhere&lt;/b&gt;", "− Town 0"]
    assert "Added <b>Elsewhere</b>" in Page(panel.html).text
    assert "Dropped Town 0" in Page(panel.html).text
