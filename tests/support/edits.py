"""The trip that the tests of edits start from, and what they read from a plan's JSON."""

PORTUGAL = {
    "destination": "Portugal",
    "days": 8,
    "travelers": 2,
    "tripType": "roadtrip",
    "startDate": "2031-09-10",
}


def visits(plan):
    return {stop["name"] for day in plan["itinerary"] for stop in day["stops"] if stop["visit"]}


def beds(plan):
    return [day["overnightStop"] for day in plan["itinerary"][:-1]]
