"""Plans trips all over the world on the rules engine, and holds each to the rules of a drivable route.

python -m benchmarks.destinations [--seed 1] [--reference ../shared/reference]
"""

import argparse
import asyncio
import csv
import random
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely
from scipy.spatial import KDTree

from benchmarks.revisions import filler
from tests.support.routes import faults, is_town
from tripdemo import world
from tripdemo.errors import InvalidRequest, TripdemoError
from tripdemo.models import Engines
from tripdemo.settings import Settings
from tripdemo.trip import BUDGETS, TRIP_TYPES, TripPlan, TripRequest, build
from tripdemo.world.atlas.areas import area_for
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.guide import as_known, guide, town_place
from tripdemo.world.atlas.land import Box, in_space
from tripdemo.world.files import read_rows
from tripdemo.world.roads.network import Network
from tripdemo.world.stops.roadside import box_around

HERE = Path(__file__).parent


def destinations() -> Iterator[tuple[str, list[str]]]:
    for line in (HERE / "destinations.txt").read_text(encoding="utf-8").splitlines()[1:]:
        codes, _, names = line.partition(": ")
        yield from ((name, codes.split()) for name in names.split("; "))


def plan(**fields: object) -> TripPlan:
    request = TripRequest.model_validate(fields)
    workflow = build(request, Engines(Settings()).get("rules"))
    result: TripPlan = asyncio.run(workflow.run({"request": request})).output
    return result


def broken_rules(trip: TripPlan, days: int, codes: list[str]) -> list[str]:
    kind, one_way = trip.summary.trip_type, " to " in trip.summary.asked
    limit = 240 if kind == "family" else 360
    drives = [area_for(key).drive for key in world.resolve(trip.summary.asked).keys]
    one_way |= any(drive and not drive.loop for drive in drives)
    found = faults(trip.itinerary, count=days, limit=limit, round_trip=not one_way)
    return found + ["somewhere else"] * (trip.summary.country not in codes)


def trips(seed: int) -> list[TripPlan]:
    pick, plans, passed, everywhere = random.Random(seed), [], 0, list(destinations())
    for name, codes in everywhere:
        days = pick.choice((pick.randint(1, 9), pick.randint(1, 30)))
        fields = {
            "destination": name,
            "startDate": f"2027-{pick.randint(1, 12):02}-10",
            "travelers": pick.randint(1, 10),
            "tripType": pick.choice(list(TRIP_TYPES)),
            "budget": pick.choice(list(BUDGETS)),
        }
        try:
            try:
                plans.append(plan(**fields, days=days))
            except InvalidRequest as refusal:  # an "A to B" must then fit in the days that it asked for
                days = refusal.details.get("daysNeeded", days)
                plans.append(plan(**fields, days=days))
            broken = broken_rules(plans[-1], days, codes)
        except TripdemoError as error:
            broken = [error.code]
        passed += not broken
        if broken:
            print(f"  {name}, {days} days, {fields['tripType']}: {'; '.join(broken)}")
    outside = sum(trip.summary.source != "guide" for trip in plans)
    print(f"{passed} of {len(everywhere)} trips pass every rule; {outside} are outside the guide")
    idle, days = sum(map(filler, plans)), sum(len(trip.itinerary) for trip in plans)
    print(f"Filler: {idle} of {days:,} days, {idle / days:.1%}")
    return plans


def worth_going_to(plans: list[TripPlan], reference: Path) -> None:
    with (reference / "wikivoyage_places.csv").open(encoding="utf-8") as file:
        points = [
            (float(row["lat"]), float(row["lon"]))
            for row in csv.DictReader(file)
            if row["lat"] and row["lon"]
        ]
    tree = KDTree(in_space(*np.array(points).T))
    for source in ("guide", "gazetteer"):
        days = [day for trip in plans if trip.summary.source == source for day in trip.itinerary]
        stops = list({(stop.lat, stop.lon): stop for day in days for stop in day.stops}.values())
        near = tree.query(in_space([stop.lat for stop in stops], [stop.lon for stop in stops]))[0] <= 5
        # A night's stop counts once, as the end of its day.
        calls = [(stop.lat, stop.lon) for day in days for stop in day.stops[day.day > 1 :]]
        overall = (tree.query(in_space(*np.array(calls).T))[0] <= 5).mean()
        town = np.array([is_town(stop) for stop in stops])
        print(
            f"Within 5 km of a Wikivoyage place, {source}: {near.mean():.1%} of {len(near)} stops "
            f"(towns {near[town].mean():.1%} of {town.sum()}, other sights {near[~town].mean():.1%}); "
            f"counting repeats, {overall:.1%} of {len(calls)}"
        )


def famous_stops() -> None:
    """How much of what each region is famous for a week there takes in, and its pace by terrain."""
    seen, legs = [], []
    for key, (_, stops) in guide().items():
        area = world.Destination(reading=key, country=key[:2], keys=(f"region:{key}",))
        days = world.plan_route(area, world.RouteBrief(days=7)).days
        visited = {stop.name for day in days for stop in day.stops if stop.visit}
        seen += [stop.name in visited for stop in stops if stop.rank == 1]
        legs += [leg for day in days for leg in day.legs]
    print(f"A week in each of {len(guide())} regions takes in {sum(seen)} of their {len(seen)} famous stops")
    groups = {kind: [leg for leg in legs if leg.terrain == kind] for kind in ("flat", "coast", "mountain")}
    groups |= {"under 30 km": [x for x in legs if x.km < 30], "over 200 km": [x for x in legs if x.km > 200]}
    speeds = (
        f"{name} {statistics.median(60 * x.km / x.minutes for x in some):.0f}"
        for name, some in groups.items()
    )
    print("Median km/h:", ", ".join(speeds))


def long_legs(reference: Path) -> None:
    errors = []
    with (reference / "driving_legs_us.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            lat, lon = ([float(row[f"{end}_{axis}"]) for end in ("from", "to")] for axis in ("lat", "lon"))
            south, west, north, east = Box.around(lat, lon, 400)
            ends = [town_place(town) for town in gazetteer().nearest(lat, lon)]
            leg = Network(shapely.box(west, south, east, north), ends).leg(0, 1)
            errors.append((leg.km / float(row["km"]) - 1, leg.minutes / float(row["minutes"]) - 1))
    distance, duration = np.median(np.abs(errors), axis=0)
    print(f"Median error on {len(errors)} long US legs: distance {distance:.1%}, time {duration:.1%}")


def hard_legs() -> None:
    """Legs among lakes, fjords and mountains. No road was listed for those that are held out."""
    groups: dict[str, list[tuple[float, float, bool]]] = {}
    for text, km, minutes, *held_out in read_rows(HERE / "destinations_legs.tsv"):
        ends = [as_known(area_for(key).anchor) for key in world.resolve(text).keys]
        leg = Network(box_around(ends, 150), ends).leg(0, 1)
        errors = abs(leg.km / int(km) - 1), abs(leg.minutes / int(minutes) - 1), leg.uncertain
        groups.setdefault("held out" if held_out else "used in development", []).append(errors)
    for name, rows in groups.items():
        distance, duration, uncertain = np.array(rows).T
        print(
            f"{len(rows)} hard legs, {name}: median error {np.median(distance):.1%} in distance and "
            f"{np.median(duration):.1%} in time; {(distance > 0.25).sum()} are over 25% out, "
            f"{uncertain[distance > 0.25].sum():.0f} of them marked uncertain"
        )


def speed() -> None:
    for days in (5, 30):
        seconds = []
        for name in ("Tuscany", "France", "California", "Ohio", "Japan", "Lisbon to Porto", "Zagreb"):
            began = time.process_time()
            plan(destination=name, days=days, travelers=2, tripType="roadtrip", budget="comfortable")
            seconds.append(time.process_time() - began)
        median, worst = statistics.median(seconds), max(seconds)
        print(f"A whole {days}-day plan: median {median:.2f} s of CPU, worst {worst:.2f} s")
    began = time.process_time()
    world.plan_route(world.resolve("Lisbon to Helsinki"), world.RouteBrief(days=30, month=6))
    print(f"The route alone for Lisbon to Helsinki in 30 days: {time.process_time() - began:.2f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure routes over many destinations.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--reference", type=Path, default=HERE.parent.parent / "shared/reference")
    arguments = parser.parse_args()
    world.warm_up()
    planned = trips(arguments.seed)
    famous_stops()
    hard_legs()
    speed()
    if arguments.reference.is_dir():
        worth_going_to(planned, arguments.reference)
        long_legs(arguments.reference)
    else:
        print(f"No reference data in {arguments.reference}, so stops and distances were not compared.")
