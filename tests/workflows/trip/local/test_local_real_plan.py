import pytest

from tests.support.trips import assert_sound, request, run
from tripdemo.models import Engines
from tripdemo.settings import Settings
from tripdemo.trace.events import RoundDecided
from tripdemo.workflows.trip.measuring.quality import measure


@pytest.mark.local_model
@pytest.mark.timeout(900)
async def test_the_real_models_turn_down_a_crammed_car_and_make_a_sound_plan():
    asked, engines = request(days=4, preferences="two kids, a dog and a pushchair"), Engines(Settings())
    engine = engines.get("local")
    try:
        async with engine.ready():
            result = await run(asked, engine)
    finally:
        engines.close()
    assert_sound(result.output, asked)
    quality = measure(asked, result.scope["route"], result.output)
    assert not quality.faults and quality.score >= 7
    assert not next(event for event in result.events if isinstance(event, RoundDecided)).passed
