"""A plan as an iCalendar file."""

from datetime import UTC, datetime, timedelta

from tripdemo.words import euros
from tripdemo.workflows.trip.exports.links import maps_links
from tripdemo.workflows.trip.exports.notices import notices_of
from tripdemo.workflows.trip.exports.phrases import ADVICE, ESTIMATES, car_name, day_facts, last_stop, plain
from tripdemo.workflows.trip.exports.units import Units
from tripdemo.workflows.trip.plan import Day, TripPlan


def to_ics(plan: TripPlan, run_id: str) -> str:
    """An all-day event for each day. Their ids come from `run_id`, so a second import makes no doubles."""
    from icalendar import Calendar, Event

    calendar = Calendar()
    calendar.add("prodid", "-//tripdemo//Trip plan//EN")
    calendar.add("version", "2.0")
    calendar.calendar_name = plain(plan.summary.reading)
    for day in plan.itinerary:
        event = Event()
        event.add("uid", f"{run_id}-day-{day.day}@tripdemo")
        event.add("dtstamp", datetime.now(UTC))
        event.add("dtstart", day.date)
        event.add("dtend", day.date + timedelta(1))
        event.add("summary", plain(f"Day {day.day}: {day.title}"))
        event.add("description", plain(_description(plan, day)))
        event.add("location", plain(day.overnight_stop))
        event.add("geo", (day.stops[-1].lat, day.stops[-1].lon))
        event.add("url", maps_links(day.stops)[0].url)
        calendar.add_component(event)
    text: str = calendar.to_ical().decode()
    return text


def _description(plan: TripPlan, day: Day) -> str:
    units = Units(plan.currency, plan.miles)
    facts = [
        " → ".join(stop.name for stop in day.stops),
        units(", ".join(day_facts(day).values())),
        f"{last_stop(plan.vehicle) if day.day == len(plan.itinerary) else 'Overnight'}: {day.overnight_stop}",
        *(f"{link.label}: {link.url}" for link in maps_links(day.stops)),
    ]
    parts = [units(day.description), "\n".join(facts)]
    if day.day == 1:
        whole = [f"Car: {car_name(plan.vehicle)}", units(f"Estimated cost: {euros(plan.costs.total)}")]
        advice = [f"{country.name}: {' '.join(country.points)}" for country in plan.before_you_go]
        parts = ["\n".join(notices_of(plan).lines()), *parts, "\n".join(whole)]
        parts += ["\n".join([*advice, ADVICE])] if advice else []
    return "\n\n".join(filter(None, [*parts, ESTIMATES]))
