"""A plan as a GPX file."""

from tripdemo.workflows.trip.exports.chart import pins_of
from tripdemo.workflows.trip.exports.phrases import plain
from tripdemo.workflows.trip.plan import TripPlan


def to_gpx(plan: TripPlan) -> str:
    """A waypoint for each place and a route for each day's drive. The device finds the roads."""
    from gpxpy.gpx import GPX, GPXRoute, GPXRoutePoint, GPXWaypoint

    gpx = GPX()
    gpx.creator, gpx.name, gpx.description = (
        "tripdemo",
        plain(plan.summary.reading),
        plain(plan.route_overview),
    )
    for pin in pins_of(plan.itinerary).values():
        stop = pin.stop
        point = GPXWaypoint(stop.lat, stop.lon, name=plain(stop.name), description=plain(stop.note) or None)
        point.symbol = "Lodging" if pin.nights else None
        gpx.waypoints.append(point)
    for day in plan.itinerary:
        if day.legs:
            route = GPXRoute(plain(f"Day {day.day}: {day.title}"), plain(day.description), day.day)
            route.points = [GPXRoutePoint(stop.lat, stop.lon, name=plain(stop.name)) for stop in day.stops]
            gpx.routes.append(route)
    return gpx.to_xml("1.1")
