"""Advice for each type of trip: a Markdown file in skills/, whose TOML header is the part that rules read."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from tripdemo.trace import note
from tripdemo.workflows.trip.request.fields import Tier, TripType


@dataclass(frozen=True)
class Skill:
    name: str
    advice: str
    luggage: float
    activities: float
    usual: dict[Tier, list[str]]
    """The usual category of car for 1–2, 3–4, 5, 6–7 and 8–9 aboard."""

    def usual_category(self, tier: Tier, aboard: int) -> str:
        return self.usual[tier][sum(aboard > most for most in (2, 4, 5, 7))]

    def consult(self) -> str:
        """The advice, with a note in the trace that the running agent used this skill."""
        note("skill", f"{self.name}.md", {"name": self.name, "advice": self.advice})
        return self.advice


@cache
def skill_for(trip_type: TripType) -> Skill:
    text = (files("tripdemo.workflows.trip") / f"skills/{trip_type}.md").read_text(encoding="utf-8")
    _, header, advice = text.split("+++\n", 2)
    return Skill(name=trip_type, advice=advice.strip(), **tomllib.loads(header))
