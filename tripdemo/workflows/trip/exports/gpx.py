"""A plan as a GPX file."""

from tripdemo.workflows.trip.exports.chart import pins_of
from tripdemo.workflows.trip.exports.notices import notices_of
from tripdemo.workflows.trip.exports.phrases import plain
from tripdemo.workflows.trip.exports.units import Units
from tripdemo.workflows.trip.plan import TripPlan


def to_gpx(plan: TripPlan) -> str:
    """A waypoint for each place, a route for each day, and a track where a router gave the roads."""
    from gpxpy import gpx as kinds

    gpx, units = kinds.GPX(), Units(plan.currency, plan.miles)
    gpx.creator, gpx.name = "tripdemo", plain(plan.summary.reading)
    gpx.description = plain("\n".join([units(plan.route_overview), *notices_of(plan).lines()]))
    for pin in pins_of(plan.itinerary).values():
        stop = pin.stop
        point = kinds.GPXWaypoint(
            stop.lat, stop.lon, name=plain(stop.name), description=plain(stop.note) or None
        )
        point.symbol = "Lodging" if pin.nights else None
        gpx.waypoints.append(point)
    for day in plan.itinerary:
        if day.legs:
            route = kinds.GPXRoute(
                plain(f"Day {day.day}: {day.title}"), plain(units(day.description)), day.day
            )
            route.points = [
                kinds.GPXRoutePoint(stop.lat, stop.lon, name=plain(stop.name)) for stop in day.stops
            ]
            gpx.routes.append(route)
        if lines := [leg.path for leg in day.legs if leg.source == "router"]:
            track = kinds.GPXTrack(plain(f"Day {day.day}: {day.title}"), number=day.day)
            track.segments = [
                kinds.GPXTrackSegment([kinds.GPXTrackPoint(y, x) for x, y in line]) for line in lines
            ]
            gpx.tracks.append(track)
    return gpx.to_xml("1.1")
