"""Copies of a workflow with one part changed, for finding out what that part is worth."""

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from tripdemo.errors import WiringError
from tripdemo.flow.adaptive import Adaptive, Escalation
from tripdemo.flow.agent import Agent
from tripdemo.flow.loop import Loop
from tripdemo.flow.map import Map
from tripdemo.flow.planner import Parallel, Planner, Sequence, Stage
from tripdemo.flow.route import Route
from tripdemo.flow.step import Step
from tripdemo.flow.strategies import mean
from tripdemo.flow.vote import Vote
from tripdemo.flow.workflow import Workflow


def steps_of(workflow: Workflow) -> dict[str, Step]:
    """By the id of each one's node, parents first."""
    return dict(workflow._root._walk())


def loops_of(workflow: Workflow) -> dict[str, Loop]:
    """The primary loop comes first."""
    loops = [(node, step) for node, step in steps_of(workflow).items() if isinstance(step, Loop)]
    return dict(sorted(loops, key=lambda pair: not pair[1]._primary))


def panel_of(loop: Loop) -> Vote | None:
    return next((step for _, step in loop._judge._walk() if isinstance(step, Vote)), None)


def replaced(workflow: Workflow, change: Callable[[Step], Step]) -> Workflow:
    """`change` is given every step, parents first, and returns it or a step to take its place."""

    def visit(step: Step) -> Step:
        step = change(step)
        if not isinstance(step, Planner):
            return step
        new = {id(child): visit(child) for child in step.steps}
        twin = copy.copy(step)
        vars(twin).update({name: _swapped(held, new) for name, held in vars(step).items()})
        return twin

    return _around(visit(workflow._root), workflow)


def _swapped(held: Any, new: Mapping[int, Step]) -> Any:
    """A planner may keep its steps under names of its own as well as in `steps`."""
    if type(held) in (tuple, list):
        return type(held)(_swapped(each, new) for each in held)
    if type(held) is dict and any(isinstance(each, Step | tuple) for each in held.values()):
        return {key: _swapped(each, new) for key, each in held.items()}
    return new.get(id(held), held)


def _around(root: Step, like: Workflow) -> Workflow:
    return Workflow(
        root, inputs=like.inputs, result=like._result, settings=like._settings, ignoring=like._ignoring
    )


def _altered(step: Any, **attributes: Any) -> Any:
    twin = copy.copy(step)
    vars(twin).update(attributes)
    return twin


def keeping_best(workflow: Workflow, loop: Loop, judge: str | None = None) -> Workflow:
    """The loop keeps its best candidate at the limit. With `judge`, only that one of its panel votes."""
    panel = panel_of(loop)

    def change(step: Step) -> Step:
        if step is loop:
            return _limited(loop, loop._max_revisions)
        if step is panel and panel and judge:
            only = next(each for each in panel.steps if each.name == judge)
            veto = {name: floor for name, floor in panel._veto.items() if name == judge}
            return Vote(panel.name, only, strategy=mean, scale=panel._scale, veto=veto, output=panel._key)
        return step

    return replaced(workflow, change)


def _limited(loop: Loop, revisions: int) -> Step:
    twin: Loop = _altered(loop, _max_revisions=revisions, _at_limit="best")
    twin.rule = twin._rule()
    return twin


class _Skipped(Planner):
    rule = "left out: the first candidate stands"

    def check(self, available: frozenset[str]) -> frozenset[str]:
        return frozenset()

    async def plan(self, stage: Stage) -> None:
        stage.write(self.inputs[0], stage.scope[self.inputs[0]])


def without(workflow: Workflow, loop: Loop, needed: frozenset[str] = frozenset()) -> Workflow:
    """The first candidate stands. It is still judged if anything later might read the verdict."""
    steps = steps_of(workflow)
    node = next(node for node, step in steps.items() if step is loop)
    plain = all(
        type(s) in (Sequence, Parallel, Map, Route) for n, s in steps.items() if node.startswith(f"{n}/")
    )
    verdicts = {loop._outcome, *(step.output for _, step in loop._judge._walk())}
    outside = [s for n, s in steps.items() if isinstance(s, Agent) and not n.startswith(f"{node}/")]
    read = needed.union(*(agent._optional for agent in outside))
    if plain and workflow._result is None and verdicts.isdisjoint(read):
        skipped = _Skipped(loop.name, *loop.steps, inputs=loop.inputs, output=loop.output)
        with suppress(WiringError):
            return replaced(workflow, lambda step: skipped if step is loop else step)
    return replaced(workflow, lambda step: _limited(loop, 0) if step is loop else step)


def escalating(workflow: Workflow, loop: str, when: Callable[[Escalation], Escalation]) -> Workflow:
    """Each adaptive agent in the loop with this node gets the rule that `when` makes of its own."""
    inside = [step for _, step in steps_of(workflow)[loop]._walk()]

    def change(step: Step) -> Step:
        if not isinstance(step, Adaptive) or step not in inside:
            return step
        rule = when(step._when)
        twin: Step = _altered(step, _when=rule, rule=f"enhanced when the score is {rule.label}")
        return twin

    return replaced(workflow, change)


def final_vote(workflow: Workflow, named: str | None = None) -> tuple[Workflow, Vote] | None:
    """The last vote that a run holds once, or else the panel of the main or `named` loop by itself."""
    steps = steps_of(workflow)
    repeating = tuple(f"{node}/" for node, step in steps.items() if isinstance(step, Loop | Map | Vote))
    once = [s for node, s in steps.items() if isinstance(s, Vote) and not node.startswith(repeating)]
    if once and named is None:
        return workflow, once[-1]
    for loop in loops_of(workflow).values():
        if named in (None, loop.name) and (panel := panel_of(loop)):
            return alone(workflow, loop), panel
    return None


def alone(workflow: Workflow, loop: Loop) -> Workflow:
    """A loop's judge, whose inputs are all that it reads from outside itself."""
    inner = [step for _, step in loop._judge._walk()]
    # A judge's ballot stays inside its vote, so its key may also be that of something else.
    judges = [judge for step in steps_of(workflow).values() if isinstance(step, Vote) for judge in step.steps]
    written = {step.output for step in inner if step not in judges} | {
        step._item for step in inner if isinstance(step, Map)
    }
    reads = [key for step in inner for key in step.inputs if key not in written or key in loop.inputs]
    reads += [key for step in inner for key in getattr(step, "_optional", ()) if key in workflow.inputs]
    agents = [step for step in steps_of(workflow).values() if isinstance(step, Agent) and step not in judges]
    kinds = {agent.output or "": agent._result_type() for agent in agents}
    kinds |= {key: parameter.annotation for key, parameter in workflow.parameters.items()}
    return Workflow(
        loop._judge, inputs={key: kinds.get(key, Any) for key in reads}, settings=workflow._settings
    )
