"""A plan as an iCalendar file."""

from datetime import UTC, datetime, timedelta

from tripdemo.workflows.trip.exports.links import maps_links
from tripdemo.workflows.trip.exports.phrases import ESTIMATES, car_name, day_facts, plain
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
    facts = [
        " → ".join(stop.name for stop in day.stops),
        ", ".join(day_facts(day).values()),
        f"{'Drop-off' if day.day == len(plan.itinerary) else 'Overnight'}: {day.overnight_stop}",
        *(f"{link.label}: {link.url}" for link in maps_links(day.stops)),
    ]
    before_you_go = [f"Car: {car_name(plan.vehicle)}", *plan.warnings] if day.day == 1 else []
    return "\n\n".join(filter(None, [day.description, "\n".join(facts), "\n".join(before_you_go), ESTIMATES]))
