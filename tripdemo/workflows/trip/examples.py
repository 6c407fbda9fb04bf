"""One-click requests. A test holds them to what they are here to show: the first, both panels at work."""

from tripdemo.workflows.trip.request.fields import TripRequest


def _trip(
    destination: str, start: str, days: int, travelers: int, kind: str, budget: str, wishes: str = ""
) -> TripRequest:
    # A date without a year is the next one to come, so an example keeps its season and is never past.
    fields = {"destination": destination, "startDate": start, "days": days, "travelers": travelers}
    return TripRequest.model_validate(fields | {"tripType": kind, "budget": budget, "preferences": wishes})


EXAMPLES: dict[str, TripRequest] = {
    "Ireland, with a flight to catch": _trip(
        "West of Ireland",
        "15 May",
        7,
        2,
        "romantic",
        "comfortable",
        "from Dublin Airport and back, see Dingle, flight home at 3pm",
    ),
    "Crete out of season": _trip("Crete", "10 February", 8, 2, "roadtrip", "moderate"),
    "Italian Riviera with the family": _trip("Italian Riviera", "12 June", 5, 4, "family", "moderate"),
    "Seven on the Garden Route": _trip(
        "Garden Route", "10 March", 7, 7, "family", "comfortable", "elephants, no SUV"
    ),
    "California's coast, electric": _trip(
        "San Francisco to Los Angeles", "15 September", 5, 2, "roadtrip", "comfortable", "electric, beaches"
    ),
    "Hiking in Patagonia": _trip("Patagonia", "10 January", 9, 3, "adventure", "comfortable", "hiking"),
    "Hokkaido for two": _trip(
        "Hokkaido",
        "20 September",
        6,
        2,
        "romantic",
        "3000",
        "hot springs and food, at most 3 hours of driving a day",
    ),
    "Two weeks on the South Island": _trip(
        "South Island", "5 February", 14, 2, "roadtrip", "comfortable", "lakes and wine"
    ),
}
