"""Other settings for a loop in a fork, where the workflow's request has no options for that loop.

They are kept in the run's settings, so that a resumption or a further fork gets the same wiring.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, FiniteFloat

from tripdemo.fields import Form, Voting, read_request
from tripdemo.flow import Adaptive, Escalation, Loop, Step, Vote, Workflow, score_at_least
from tripdemo.flow.strategies import BY_NAME

SETTING = "loopOptions"
_DECIMAL_COMMA = BeforeValidator(lambda value: value.replace(",", ".") if isinstance(value, str) else value)
_ESCALATIONS = {
    "base": Escalation("never enough", lambda score: False),
    "enhanced": Escalation("anything", lambda score: True),
}


class LoopOptions(Form):
    threshold: Annotated[FiniteFloat | None, _DECIMAL_COMMA] = None
    voting: Voting | None = None
    reviser: Literal["base", "enhanced"] | None = None


def with_loop_options(workflow: Workflow, by_node: Mapping[str, Mapping[str, Any]]) -> Workflow:
    """Raises InvalidRequest for an option that is unknown or has a wrong value."""
    for node, fields in by_node.items():
        if isinstance(loop := workflow.steps.get(node), Loop):
            workflow = _changed(workflow, loop, read_request(LoopOptions, fields))
            workflow.settings = {**workflow.settings, SETTING: dict(by_node)}
    return workflow


def _changed(workflow: Workflow, loop: Loop, options: LoopOptions) -> Workflow:
    panel = next((step for _, step in loop.judge.walk() if isinstance(step, Vote)), None)
    revisers = [step for _, step in loop.reviser.walk()]

    def change(step: Step) -> Step:
        if step is loop and options.threshold is not None:
            return loop.replace(until=score_at_least(options.threshold))
        if step is panel and options.voting:
            return step.replace(strategy=BY_NAME[options.voting])
        if isinstance(step, Adaptive) and step in revisers and options.reviser:
            return step.replace(when=_ESCALATIONS[options.reviser])
        return step

    return workflow.rewired(change)
