"""Which cast plays on an engine."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tripdemo.settings import load_settings
from tripdemo.workflows.trip.casts.cast import Cast
from tripdemo.workflows.trip.casts.hosted import HostedCast
from tripdemo.workflows.trip.casts.local import LocalCast
from tripdemo.workflows.trip.casts.rules import RulesCast

if TYPE_CHECKING:
    from tripdemo.models import Engine


def cast_for(engine: Engine) -> Cast:
    if engine.base is None or engine.enhanced is None:
        return RulesCast()
    if engine.name != "local":
        return HostedCast(engine.base, engine.enhanced)
    models, settings = {"base": engine.base, "enhanced": engine.enhanced}, load_settings()
    return LocalCast(judge=models[settings.local_judge], advisor=models[settings.local_advisor])
