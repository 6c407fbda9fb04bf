"""The option `approve`: the run waits for the traveller's word on the car."""

import pytest

from tests.support.chat_server import ChatServer, prompt_of
from tests.support.local_engine import local_engine, small_model
from tests.support.trips import RULES, assert_sound, request
from tripdemo.errors import InvalidRequest
from tripdemo.models import Engines
from tripdemo.trace import Trace
from tripdemo.trip import build
from tripdemo.world.prices.fleet import find_car

ASKED = request(travelers=2, tripType="roadtrip", budget="comfortable", options={"approve": True})


async def answered(*answers, asked=ASKED, engine=RULES):
    """Each answer goes to a workflow that is built anew, as after a restart."""
    results = [await build(asked, engine).run({"request": asked})]
    for answer in answers:
        results.append(await build(asked, engine).resume(results[-1].events, answer=answer))
    return results


def offered(result):
    return find_car(result.question.data["vehicle"]["model"])


@pytest.mark.parametrize("yes", [True, {"approved": True}])
async def test_the_run_waits_after_the_panel_and_prices_the_approved_car(yes):
    waiting, done = await answered(yes)
    assert waiting.status == "waiting"
    assert offered(waiting).model in waiting.question.text
    assert "costEstimator" not in {span.name for span in Trace(waiting.events).walk()}
    assert done.output.vehicle.model == offered(waiting).model
    assert_sound(done.output, ASKED)


@pytest.mark.parametrize(
    ("note", "holds"),
    [
        ("Too expensive", lambda old, new: new.day_rate < old.day_rate),
        ("it is too big to park", lambda old, new: new.length_m < old.length_m),
        ("we need a bigger boot", lambda old, new: new.boot_with(2) > old.boot_with(2)),
        ("electric please", lambda old, new: new.electric),
    ],
)
async def test_a_note_goes_to_the_reviser_and_the_new_car_gets_a_vote_of_its_own(note, holds):
    first, second, done = await answered({"approved": False, "note": note}, True)
    assert holds(offered(first), offered(second))
    assert done.output.vehicle.model == offered(second).model
    assert done.output.evaluation.score == second.question.data["evaluation"]["score"]
    assert done.output.passed == (done.output.evaluation.score >= 7.5)


async def test_earlier_notes_still_hold_and_one_that_is_not_understood_says_so():
    notes = [{"approved": False, "note": text} for text in ("electric", "I dislike the colour")]
    *waiting, done = await answered(*notes, True)
    assert len({offered(result) for result in waiting}) == 3
    assert done.output.vehicle.fuel == "electric"
    assert "“I dislike the colour” was not understood" in done.output.vehicle.reasoning


async def test_an_answer_of_the_wrong_shape_is_refused():
    with pytest.raises(InvalidRequest):
        await answered({"note": "no verdict"})


async def test_their_own_car_needs_no_approval():
    [result] = await answered(asked=request(preferences="in our own car", options={"approve": True}))
    assert result.status == "ok"
    assert (result.output.costs.rental, result.output.evaluation) == (0, None)


async def test_a_hosted_reviser_is_given_the_note():
    with ChatServer() as server:
        engine = Engines(server.settings()).get("openai")
        first, second = await answered({"approved": False, "note": "Etwas Leiseres"}, engine=engine)
    assert offered(first) != offered(second)
    assert sum("Etwas Leiseres" in prompt_of(body) for body in server.requests) == 1


async def test_a_local_model_reads_a_note_that_rules_cannot():
    with ChatServer(small_model(letter="A")) as server:
        first, second = await answered({"approved": False, "note": "Zu teuer"}, engine=local_engine(server))
    assert offered(second).day_rate < offered(first).day_rate
