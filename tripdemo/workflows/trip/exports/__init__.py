"""A finished plan in forms to take along: a printable page, a calendar and a GPS file."""

from tripdemo.workflows.trip.exports.gpx import to_gpx
from tripdemo.workflows.trip.exports.ics import to_ics
from tripdemo.workflows.trip.exports.printable import to_html

__all__ = ["to_gpx", "to_html", "to_ics"]
