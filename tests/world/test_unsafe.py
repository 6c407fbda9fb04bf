import numpy as np
import pytest

from tests.support.routes import route, visited
from tests.support.trips import plan
from tripdemo.errors import InvalidRequest
from tripdemo.workflows.trip.exports import to_html, to_ics
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.unsafe import warnings_at

TSKHINVALI, JAVA, SUKHUMI = (42.23, 43.97), (42.39, 43.92), (43.0, 41.02)
TIRASPOL, KYRENIA, FAMAGUSTA = (46.84, 29.63), (35.33, 33.32), (35.12, 33.92)


def km_from(planned, point):
    """The least distance of any stop or bend in the road."""
    stops = [(stop.lat, stop.lon) for day in planned.days for stop in day.stops]
    bends = [(lat, lon) for day in planned.days for leg in day.legs for lon, lat in leg.path]
    return straight_km(*point, *np.array(stops + bends).T).min()


@pytest.mark.parametrize(
    ("name", "brief", "shunned"),
    [
        ("Georgia", {"start_at": "Kutaisi", "must_see": ("Kazbegi", "Mestia")}, [TSKHINVALI, JAVA, SUKHUMI]),
        ("Stepantsminda to Oni", {"max_drive_minutes": 200}, [TSKHINVALI, JAVA]),
        ("Georgia", {"proposed": ("Sukhumi", "Tskhinvali")}, [TSKHINVALI, SUKHUMI]),
        ("Moldova", {"interests": ("city",)}, [TIRASPOL]),
        ("Nicosia", {}, [KYRENIA, FAMAGUSTA]),
    ],
)
def test_a_route_stays_out_of_what_nobody_named(name, brief, shunned):
    planned = route(name, 9, **brief)
    assert min(km_from(planned, point) for point in shunned) > 9
    assert planned.dangers == ()
    assert len(visited(planned)) > 2


def test_towns_on_the_edge_are_on_their_own_side():
    outside = [
        (35.173, 33.354),
        (41.99, 44.11),
        (42.48, 44.48),
        (42.51, 41.87),
        (39.51, 46.34),
        (32.79, 35.53),
    ]
    lat, lon = np.array([*outside, TSKHINVALI, JAVA, SUKHUMI, TIRASPOL, KYRENIA]).T
    found = warnings_at(lat, lon, np.full(len(lat), "--"))
    assert [bool(warning) for warning in found] == [False] * len(outside) + [True] * 5


@pytest.mark.parametrize(
    ("fields", "area"),
    [
        ({"destination": "Abkhazia"}, "Abkhazia is occupied"),
        ({"destination": "South Ossetia"}, "South Ossetia is occupied"),
        ({"destination": "Lviv"}, "Ukraine is at war"),
        ({"destination": "Georgia", "preferences": "see Tskhinvali"}, "South Ossetia is occupied"),
    ],
)
async def test_a_plan_for_a_named_area_leads_with_a_warning(fields, area):
    made = await plan(**fields, days=5, options={"threshold": 0})
    assert made.warnings[0].startswith(area)
    assert to_html(made).index(area) < to_html(made).index("<svg")
    assert area in to_ics(made, "0").replace("\r\n ", "")


def test_a_closed_border_is_not_crossed():
    with pytest.raises(InvalidRequest, match="open border"):
        route("Lublin to Lviv", 4)


async def test_every_plan_points_to_official_advice():
    assert "gov.uk/foreign-travel-advice" in " ".join((await plan()).notes)
