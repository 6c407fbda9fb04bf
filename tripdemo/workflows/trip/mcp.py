"""The trip's MCP tools."""

from typing import Any

import gradio as gr

from tripdemo.runs import Runner
from tripdemo.web.api.mcp import Tool
from tripdemo.web.server.visitors import visitor_of


def tools(runner: Runner) -> list[Tool]:
    async def plan_trip(
        destination: str,
        days: int,
        travelers: int = 2,
        trip_type: str = "roadtrip",
        budget: str = "moderate",
        start_date: str = "",
        preferences: str = "",
        start: str = "",
        finish: str = "",
        must_see: list[str] | None = None,
        maybe_see: list[str] | None = None,
        skip: list[str] | None = None,
        nights: dict[str, int] | None = None,
        own_car: bool | None = None,
        max_driving_hours: float | None = None,
        request: gr.Request | None = None,
    ) -> dict[str, Any]:
        """Plan a road trip: the route, a car, each day and the costs. `wishes` says which wishes were kept.

        `reading` gives the fields from `start` on as they were used, and `questions` what was unclear.

        Args:
            destination: A country, a region, a city, a named drive, or "A to B".
            days: From 1 to 30.
            travelers: From 1 to 10, children included.
            trip_type: family, business, adventure, romantic or roadtrip.
            budget: economy, moderate, comfortable, luxury, or an amount for the whole trip, such as £1,500.
            start_date: Such as 2027-05-14. If it is empty, the trip starts in two weeks.
            preferences: Wishes in plain words, such as "fly into Rome, 2 nights in Siena, no museums".
            start: Where the driving starts. This and the fields below win over the preferences.
            finish: Where the driving ends.
            must_see: Places that the trip must visit.
            maybe_see: Places to visit if they fit.
            skip: Places to stay away from.
            nights: Nights by place, such as {"Siena": 2}.
            own_car: Whether they bring a vehicle, so that none is hired.
            max_driving_hours: The most driving in a day, from 0.5 to 12.
        """
        assert request
        fields: dict[str, Any] = {
            "destination": destination,
            "days": days,
            "travelers": travelers,
            "tripType": trip_type,
        }
        fields |= {"budget": budget, "startDate": start_date, "preferences": preferences}
        fields |= {"start": start, "finish": finish, "mustSee": must_see, "maybeSee": maybe_see, "skip": skip}
        fields |= {"nights": nights, "ownCar": own_car, "maxDrivingHours": max_driving_hours}
        asked = runner.read("planTrip", fields)
        return await (await runner.start("planTrip", asked, visitor_of(request))).body()

    async def change_trip(
        run_id: str,
        text: str = "",
        edits: list[dict[str, Any]] | None = None,
        request: gr.Request | None = None,
    ) -> dict[str, Any]:
        """Change a planned trip and keep the rest of it. `changed` says what is different, and why.

        Give either `text` or `edits`. Each edit has an `op` and its fields: add or remove (place); nights
        (place, nights, and from for the place that gives them); sleep (place, insteadOf); split or drop
        (day); swap (day, with); reverse; otherRoute; car (model); set (field, value).

        Args:
            run_id: The runId of the plan to change.
            text: The change in plain words, such as "one more day in Porto" or "make it cheaper".
            edits: Such as [{"op": "nights", "place": "Porto", "nights": 3}, {"op": "split", "day": 2}].
        """
        from tripdemo.workflows.trip import changing

        assert request
        return await changing.change_trip(runner, run_id, visitor_of(request), text or None, edits or None)

    return [plan_trip, change_trip]
