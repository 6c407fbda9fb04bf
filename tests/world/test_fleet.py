import csv
import re
import statistics
from functools import cache
from pathlib import Path

import pytest

from tripdemo.world import Leg
from tripdemo.world.prices.fleet import find_car, fleet

OFFICIAL = Path(__file__).parents[3] / "shared/reference/uk_vca_cars_2025.csv"
# The official list's name for a model, where it differs from ours.
LISTED_AS = {
    "Fiat 500e": "500 MY", "Peugeot e-208": "208", "MG4": "MG4", "Kia Ceed Sportswagon": "Ceed S",
    "Toyota Corolla": "Corolla (Hatch|MY)", "Toyota RAV4": "RAV 4", "Hyundai Kona Electric": "(New )?Kona",
    "Ford Grand Tourneo Connect": "New Grand Tourneo", "Ford Tourneo Custom AWD": "All New Tourneo Custom",
    "Mercedes-Benz EQE": "EQE Model", "Toyota Yaris": "Yaris( Hybrid)?$",
}  # fmt: skip
UNLISTED = ("Volkswagen", "Skoda", "MINI", "Renault Trafic")
MILD_HYBRIDS = {"Mercedes-Benz E-Class Estate": "diesel electric"}  # the E 220 d
FUELS = {"petrol": "Petrol", "hybrid": "Petrol Electric", "diesel": "Diesel", "electric": "Electricity$"}


@cache
def official_rows():
    with OFFICIAL.open(encoding="cp1252") as file:
        return list(csv.DictReader(file))


@pytest.mark.skipif(not OFFICIAL.exists(), reason="the reference data is not here")
@pytest.mark.parametrize(
    "car", [c for c in fleet() if not c.model.startswith(UNLISTED)], ids=lambda c: c.model
)
def test_consumption_is_within_15_percent_of_the_official_figure(car):
    make, _, name = car.model.partition(" ")
    listed = LISTED_AS.get(car.model, name.removesuffix(" 4x4"))
    rows = [
        row
        for row in official_rows()
        if row["Manufacturer"].upper().startswith(make.upper().rstrip("4")[:8])
        and re.match(listed, row["Model"].strip(), re.IGNORECASE)
        and re.match(FUELS[car.fuel], row["Fuel Type"])
    ]
    # The list calls a mild hybrid "Electric" too, so those rows count only where there is no plain engine.
    engine = MILD_HYBRIDS.get(car.model, car.fuel)
    rows = [row for row in rows if row["Fuel Type"].lower() == engine] or rows
    column, scale = ("wh/km", 10) if car.electric else ("WLTP Metric Combined", 1)
    figures = [float(row[column]) / scale for row in rows if float(row[column] or 0)]
    assert car.consumption == pytest.approx(statistics.median(figures), rel=0.15)


def test_the_fleet_runs_from_city_car_to_nine_seater():
    assert len({car.model for car in fleet()}) == len(fleet()) >= 40
    assert {2, 4, 5, 7, 9} <= {car.seats for car in fleet()}
    assert all(car.electric == (car.co2 == 0) == (car.charge_kw > 0) for car in fleet())


def test_a_third_row_folds_only_when_nobody_needs_it():
    assert [find_car("dacia  JOGGER").boot_with(aboard) for aboard in (5, 6)] == [565, 160]


def test_charging_time_grows_with_distance_and_cold():
    def minutes(model, km, cold=False):
        return find_car(model).charge_minutes(
            [Leg(start="A", end="B", km=km, minutes=km, terrain="flat")], cold=cold
        )

    assert minutes("MG4", 300) == minutes("Fiat Panda", 2000) == 0
    assert 0 < minutes("MG4", 500) < minutes("MG4", 500, cold=True) < minutes("Fiat 500e", 600)
