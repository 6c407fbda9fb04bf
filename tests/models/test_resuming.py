import pytest

from tests.support.chat_server import Reply, error
from tripdemo.errors import ModelFailed
from tripdemo.flow import Agent, Fork, Workflow, conversation


def two_calls(model):
    async def judge():
        chances = await model.choose(conversation("Good?"), ["Yes", "No"])
        return [chances["Yes"], await model.using(stop=["."]).write(conversation("Why?"))]

    return Workflow(Agent("judge", judge))


async def test_a_resumed_step_does_not_pay_again_for_a_call_that_finished(serve):
    odds = Reply(probabilities={"Well": 0.5, "Yes": 0.375, "No": 0.125})
    server, model = serve(odds, error(401, "No."), "Roomy")
    events = []
    with pytest.raises(ModelFailed):
        await two_calls(model).run(listeners=[events.append])
    assert (await two_calls(model).resume(events)).output == [pytest.approx(0.75), "Roomy"]
    assert ["logprobs" in body for body in server.requests] == [True, False, False]


async def test_a_fork_can_give_a_function_another_model_which_decodes_alike(serve):
    odds = Reply(probabilities={"Yes": 0.5, "No": 0.5})
    (_, first), (server, second) = serve(odds, "Roomy"), serve(odds, "Cheap")
    events = (await two_calls(first).run()).events
    assert (await two_calls(first).run(fork=Fork(events, step="judge", model=second))).output[1] == "Cheap"
    assert server.requests[-1]["stop"] == ["."]
