import pytest

from tests.support.trips import assert_sound, request, run
from tripdemo.models import Engines
from tripdemo.settings import Settings
from tripdemo.trace.events import Noted


@pytest.mark.local_model
@pytest.mark.timeout(900)
async def test_a_real_model_rates_each_stop_of_a_sound_plan():
    asked, engines = request(days=4), Engines(Settings())
    engine = engines.get("local")
    try:
        async with engine.ready():
            result = await run(asked, engine)
    finally:
        engines.close()
    assert_sound(result.output, asked)
    assert "suitability" in [vote.judge for vote in result.output.route_review.votes]
    ratings = next(e.data for e in result.events if isinstance(e, Noted) and e.topic == "ratings")
    assert len(set(ratings.values())) > 1
