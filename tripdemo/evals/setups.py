"""The set-ups that any workflow with a loop can be measured under."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tripdemo.errors import InvalidRequest
from tripdemo.evals import rewiring
from tripdemo.flow import Adaptive, Escalation, Workflow


@dataclass(frozen=True)
class Setup:
    """`make` turns the workflow as it was written into the one to run."""

    name: str
    label: str
    make: Callable[[Workflow], Workflow] = lambda workflow: workflow
    unreviewed: str | None = None  # the node of a loop that is left out, and whose cost does not count
    on_request: bool = False  # it runs only if it is named


def usual_setups(
    workflow: Workflow, loop: str | None = None, needed: frozenset[str] = frozenset()
) -> list[Setup]:
    """No loop, each judge alone, the whole panel, and each tier alone. `needed` is what a scorer reads."""
    loops = rewiring.loops_of(workflow)
    named = [node for node, step in loops.items() if loop in (None, node, step.name)]
    if loop and not named:
        have = ", ".join(step.name for step in loops.values()) or "none"
        raise InvalidRequest(f"{workflow.name} has no loop {loop}. Its loops are: {have}.")
    if not named:
        return [Setup("as-written", "As written")]
    node, panel = named[0], rewiring.panel_of(loops[named[0]])

    def judged_by(judge: str | None) -> Callable[[Workflow], Workflow]:
        return lambda each: rewiring.keeping_best(each, rewiring.loops_of(each)[node], judge)

    def escalating(name: str, label: str, when: Callable[[Escalation], Escalation]) -> Setup:
        return Setup(name, label, lambda each: rewiring.escalating(judged_by(None)(each), node, when))

    judges = [judge.name for judge in panel.steps] if panel and len(panel.steps) > 1 else []
    steps = workflow.steps.items()
    adapts = any(isinstance(step, Adaptive) and at.startswith(f"{node}/") for at, step in steps)
    setups = [
        Setup("no-loop", "No loop", lambda w: rewiring.without(w, rewiring.loops_of(w)[node], needed), node),
        *(Setup(f"only-{judge}", f"Only {judge}", judged_by(judge)) for judge in judges),
    ]
    if judges:
        setups.append(Setup("one-judge", f"One judge ({judges[0]})", judged_by(judges[0]), on_request=True))
    setups.append(
        Setup("panel", "Panel", judged_by(None)) if judges else Setup("loop", "Loop", judged_by(None))
    )
    if adapts:
        setups += [
            replace(escalating("low", "Escalating the other way", _reversed), on_request=True),
            escalating("base", "Always base", lambda _: Escalation("out of reach", lambda _: False)),
            escalating("enhanced", "Always enhanced", lambda _: Escalation("anything", lambda _: True)),
        ]
    return setups


def _reversed(rule: Escalation) -> Escalation:
    return Escalation(f"not {rule.label}", lambda score: not rule.applies(score), rule.threshold)
