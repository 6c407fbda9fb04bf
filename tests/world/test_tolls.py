import pytest

from tripdemo.world import Leg, Stop
from tripdemo.world.prices import costs, tolls


def drive(country, start, end, km=100, **more):
    first, last = (Stop(name="", lat=lat, lon=lon, country=country) for lat, lon in (start, end))
    return first, Leg(start="", end="", km=km, minutes=km, terrain="flat", **more), last


@pytest.mark.parametrize(
    ("country", "start", "end"),
    [
        ("FR", (48.11, -1.68), (48.39, -4.49)),  # Rennes to Brest
        ("IT", (39.22, 9.11), (40.92, 9.49)),  # Cagliari to Olbia
        ("US", (36.17, -115.14), (35.2, -111.65)),  # Las Vegas to Flagstaff
        ("GB", (57.48, -4.22), (55.95, -3.19)),  # Inverness to Edinburgh
    ],
)
def test_there_is_no_toll_where_the_roads_are_free(country, start, end):
    assert tolls.by_distance(*drive(country, start, end)) == 0


def test_a_leg_pays_each_country_for_its_own_stretch():
    stretches = (("DE", 300, 300), ("IT", 100, 100))
    assert tolls.by_distance(*drive("IT", (48.1, 11.6), (45.4, 11.0), 400, countries=stretches)) == 6


def test_a_bridge_is_paid_only_by_those_who_cross_it():
    assert tolls.crossings(*drive("SE", (55.62, 12.6), (55.57, 13.0))) == {"Øresund Bridge": 62}
    assert tolls.crossings(*drive("DK", (55.68, 12.57), (56.03, 12.6))) == {}


def test_a_dear_ferry_has_its_own_fare():
    def fare(*names):
        _, leg, _ = drive("FR", (51, 1), (51, 2), ferry=True, ferry_minutes=120, crossing_names=names)
        return tolls.ferry_fares(leg, cars=2, people=6)

    assert fare("Dover–Calais") == 260 > fare() == costs.ferry_fare(120, 2, 6)
