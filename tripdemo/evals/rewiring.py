"""Copies of a workflow with one part changed, for finding out what that part is worth."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from tripdemo.errors import WiringError
from tripdemo.flow import (
    Adaptive,
    Agent,
    Cascade,
    Escalation,
    Loop,
    Map,
    Parallel,
    Planner,
    Route,
    Sequence,
    Stage,
    Step,
    Tuned,
    Vote,
    Workflow,
)
from tripdemo.flow.vote import USUAL_SCALE


def loops_of(workflow: Workflow) -> dict[str, Loop]:
    """The primary loop comes first."""
    loops = [(node, step) for node, step in workflow.steps.items() if isinstance(step, Loop)]
    return dict(sorted(loops, key=lambda pair: not pair[1].primary))


def panel_of(loop: Loop) -> Vote | None:
    return next((step for _, step in loop.judge.walk() if isinstance(step, Vote)), None)


def keeping_best(workflow: Workflow, loop: Loop, judge: str | None = None) -> Workflow:
    """The loop keeps its best candidate at the limit. With `judge`, only that one of its panel votes."""
    panel = panel_of(loop)

    def change(step: Step) -> Step:
        if step is loop:
            return loop.replace(at_limit="best")
        if step is panel and panel and judge:
            only = next(each for each in panel.steps if each.name == judge)
            veto = {name: floor for name, floor in panel.veto.items() if name == judge}
            return Vote(panel.name, only, scale=panel.scale, veto=veto, output=panel.output or "")
        return step

    return workflow.rewired(change)


class _Skipped(Planner):
    rule = "left out: the first candidate stands"

    def check(self, available: frozenset[str]) -> frozenset[str]:
        return frozenset()

    async def plan(self, stage: Stage) -> None:
        stage.write(self.inputs[0], stage.scope[self.inputs[0]])


def without(workflow: Workflow, loop: Loop, needed: frozenset[str] = frozenset()) -> Workflow:
    """The first candidate stands. It is still judged if anything later might read the verdict."""
    node = next(node for node, step in workflow.steps.items() if step is loop)
    around = [step for at, step in workflow.steps.items() if node.startswith(f"{at}/")]
    outside = [step for at, step in workflow.root.walk() if not at.startswith(f"{node}/")]
    verdicts = {loop.outcome, *(step.output for _, step in loop.judge.walk())}
    read = needed.union(*(step.optional_inputs for step in outside))
    is_plain = all(type(step) in (Sequence, Parallel, Map, Route) for step in around)
    if is_plain and workflow.result is None and verdicts.isdisjoint(read):
        skipped = _Skipped(loop.name, *loop.steps, inputs=loop.inputs, output=loop.output)
        with suppress(WiringError):
            return workflow.rewired(lambda step: skipped if step is loop else step)
    unrevised = loop.replace(max_revisions=0, at_limit="best")
    return workflow.rewired(lambda step: unrevised if step is loop else step)


def escalating(workflow: Workflow, loop: str, when: Callable[[Escalation], Escalation]) -> Workflow:
    """Each adaptive agent in the loop with this node gets the rule that `when` makes of its own."""
    inside = [step for _, step in workflow.steps[loop].walk()]

    def change(step: Step) -> Step:
        return step.replace(when=when(step.when)) if isinstance(step, Adaptive) and step in inside else step

    return workflow.rewired(change)


def final_vote(workflow: Workflow, named: str | None = None) -> tuple[Workflow, Vote] | None:
    """The last vote that a run holds once, or else the panel of the main or `named` loop by itself.

    A tuned cascade, or any if there is no vote, is taken by itself too, with all its judges voting.
    """
    steps = workflow.steps
    inside = [s for loop in loops_of(workflow).values() if loop.name == named for _, s in loop.judge.walk()]
    cascades = [step for step in (inside if named else steps.values()) if isinstance(step, Cascade)]
    tuned = [step for step in cascades if isinstance(step.sure, Tuned)]
    repeating = tuple(f"{node}/" for node, step in steps.items() if isinstance(step, Loop | Map | Vote))
    once = [s for node, s in steps.items() if isinstance(s, Vote) and not node.startswith(repeating)]
    if once and named is None and not tuned:
        return workflow, once[-1]
    for loop in () if tuned else loops_of(workflow).values():
        if named in (None, loop.name) and (panel := panel_of(loop)):
            return alone(workflow, loop.judge, loop.inputs), panel
    if cascades:
        return alone(workflow, vote := _as_a_vote((tuned or cascades)[-1])), vote
    return None


def _as_a_vote(cascade: Cascade) -> Vote:
    if not isinstance(tuned := cascade.sure, Tuned):
        return Vote(cascade.name, *cascade.judges, scale=cascade.scale or USUAL_SCALE)
    ends = [end for judge in tuned.judges.values() for end in judge.scale]
    slack = max(ends) - min(ends)  # as the cascade itself allows
    scale = cascade.scale or (min(ends) - slack, max(ends) + slack)
    return Vote(cascade.name, *cascade.judges, scale=scale, veto=tuned.veto)


def alone(workflow: Workflow, judge: Step, given: Collection[str] = ()) -> Workflow:
    """A judge, whose inputs are all that it reads from outside itself, and those of `given` that it reads."""
    inner, steps = [step for _, step in judge.walk()], workflow.steps.values()
    # A judge's ballot stays inside its vote, so its key may also be that of something else.
    judges = [each for step in (*steps, judge) if isinstance(step, Vote) for each in step.steps]
    written = {step.output for step in inner if step not in judges}
    written |= {step.item for step in inner if isinstance(step, Map)}
    reads = [key for step in inner for key in step.inputs if key not in written or key in given]
    reads += [key for step in inner for key in step.optional_inputs if key in workflow.inputs]
    agents = [step for step in steps if isinstance(step, Agent) and step not in judges]
    kinds = {agent.output or "": agent.result_type() for agent in agents}
    kinds |= {key: parameter.annotation for key, parameter in workflow.parameters.items()}
    return Workflow(judge, inputs={key: kinds.get(key, Any) for key in reads}, settings=workflow.settings)
