"""The words for each day and for the whole route, made from the route's own facts."""

from collections import Counter

from tripdemo.workflows.trip.plan import DayText
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.wishes import Wishes
from tripdemo.workflows.trip.review.car.needs import car_needs
from tripdemo.workflows.trip.writeup.words import counted, duration, listed
from tripdemo.world import Leg, Route, RouteDay, Stop

_WAY = {
    "flat": "", "hills": " through the hills", "coast": " along the coast",
    "mountain": " through the mountains", "desert": " across the desert", "gravel": ", partly on gravel,",
}  # fmt: skip
_AT_LEISURE = {
    "beach": "spend it on the beach",
    "lake": "spend it by the lake",
    "spa": "take the waters",
    "hiking": "pick a walk from the door",
    "wine": "try the local wine, as nobody has to drive",
    "art": "give one museum the time it deserves",
    "food": "make a long lunch the main event",
    "history": "wander the old streets",
    "nature": "get outdoors on foot",
    "shopping": "browse the shops",
    "city": "explore a new neighbourhood",
}
_ANYWHERE = (
    "sleep late and explore on foot",
    "go back to what you liked best",
    "catch up on rest and laundry",
)
_LONG_LEG = 150


def describe_days(request: TripRequest, wishes: Wishes, route: Route) -> list[DayText]:
    writer = _Writer(request, wishes, route)
    return [writer.describe(day) for day in route.days]


class _Writer:
    """Remembers what it has said, so that a second day in a place does not repeat the first."""

    def __init__(self, request: TripRequest, wishes: Wishes, route: Route) -> None:
        self._request, self._wishes, self._route = request, wishes, route
        self._seen: set[str] = set()
        self._free_days: Counter[str] = Counter()

    def describe(self, day: RouteDay) -> DayText:
        here, first, last = day.stops[0], day.day == 1, day.day == len(self._route.days)
        car = "the cars" if car_needs(self._request, self._wishes).vehicles > 1 else "the car"
        title = self._title(day)
        parts = [f"Pick up {car} in {here.name}."] if first else []
        parts.append(self._before_driving(day))
        for index, (leg, stop) in enumerate(zip(day.legs, day.stops[1:], strict=True)):
            parts += [self._drive(day, index, leg, stop), self._visit(stop) if stop.visit else ""]
        where = "there" if day.legs and not day.stops[-1].visit else f"in {day.overnight}"
        if last:
            parts.append(f"Hand back {car} {where}.")
        elif day.legs or first:
            again = not first and day.overnight == here.name
            parts.append(f"Stay {'another' if again else 'the'} night {where}.")
        return DayText(title=title, description=" ".join(filter(None, parts)))

    def _before_driving(self, day: RouteDay) -> str:
        here = day.stops[0]
        if not here.visit:
            return "" if day.legs else self._free_day(here)
        if here.name in self._seen:
            return f"Take the {'morning' if day.legs else 'day'} to see more of {here.name}."
        opening = f"{'Start' if day.legs else 'Spend'} the day in {here.name}. " if day.day > 1 else ""
        return opening + self._visit(here)

    def _title(self, day: RouteDay) -> str:
        start, end = day.stops[0].name, day.stops[-1].name
        if not day.legs:
            fresh = day.stops[0].visit and start not in self._seen
            if self._request.trip_type == "business" and not fresh:
                return f"Working day in {start}"
            return (
                f"A day in {start}" if fresh else f"Rest day in {start}" if day.rest else f"More of {start}"
            )
        between = sorted((stop for stop in day.stops[1:-1] if stop.visit), key=lambda stop: -stop.hours)[:2]
        sights = listed(stop.name for stop in day.stops[1:-1] if stop in between)
        if start == end:
            return f"{sights}, from {start}" if sights else f"Around {start}"
        return f"{start} to {end}, via {sights}" if sights else f"{start} to {end}"

    def _drive(self, day: RouteDay, index: int, leg: Leg, stop: Stop) -> str:
        back = stop.name == day.stops[0].name or (stop.name in self._seen and not stop.visit)
        verb = "Head back" if back else ("Drive", "Continue", "Then drive")[index and 2 - index % 2]
        if index == 0 and day.day > 1 and not day.stops[0].visit:
            verb = f"From {leg.start}, {verb.lower()}"
        way = (
            _WAY[leg.terrain]
            if leg.km >= 40 and (index == 0 or day.legs[index - 1].terrain != leg.terrain)
            else ""
        )
        pause = ", with a break on the way" if leg.minutes >= _LONG_LEG else ""
        if leg.ferry:
            ferries = "a car ferry" if leg.crossings < 2 else f"{leg.crossings} car ferries"
            way, pause = "", f", with {ferries} on the way, adding about {duration(leg.ferry_minutes)}"
        return f"{verb}{way} to {stop.name} ({leg.km} km, {duration(leg.minutes)}){pause}."

    def _visit(self, stop: Stop) -> str:
        if stop.name in self._seen:
            return "Take the time to see what you missed."
        self._seen.add(stop.name)
        return stop.note or f"Allow about {counted(max(1, round(stop.hours)), 'hour')} to look round."

    def _free_day(self, stop: Stop) -> str:
        if self._request.trip_type == "business":
            return f"The day is free for work in {stop.name}, with no driving planned."
        liked = self._wishes.wanted("interest")
        tags = [
            tag for tag in stop.tags if tag in _AT_LEISURE and tag not in self._wishes.refused("interest")
        ]
        ideas = [*(_AT_LEISURE[tag] for tag in sorted(tags, key=lambda tag: tag not in liked)), *_ANYWHERE]
        self._free_days[stop.name] += 1
        return (
            f"A day without driving in {stop.name}: {ideas[(self._free_days[stop.name] - 1) % len(ideas)]}."
        )


def overview(route: Route) -> str:
    stops = [stop for day in route.days for stop in day.stops]
    start, end = stops[0].name, stops[-1].name
    visits = {stop.name: stop.hours for stop in stops if stop.visit and stop.name not in (start, end)}
    longest = sorted(visits, key=lambda name: -visits[name])[: 7 if len(visits) == 7 else 6]
    sights = [name for name in visits if name in longest]
    sights += [counted(len(visits) - len(sights), "more stop")] if len(visits) > len(sights) else []
    days = counted(len(route.days), "day")
    if not route.km:
        return f"{route.reading}: {days} in {start}, with no driving planned."
    shape = f"from {start} and back" if start == end else f"from {start} to {end}"
    text = f"{route.reading}: {days} {shape}" + (f", taking in {listed(sights)}." if sights else ".")
    text += f" About {route.km:,} km and {duration(route.minutes)} at the wheel"
    most = max(day.minutes for day in route.days)
    return f"{text}, with no more than {duration(most)} on any day." if most < route.minutes else f"{text}."
