"""The set-ups that any workflow with a loop can be measured under."""

from collections.abc import Callable
from dataclasses import dataclass

from tripdemo.errors import InvalidRequest
from tripdemo.flow import Adaptive, Escalation, Workflow, rewiring


@dataclass(frozen=True)
class Setup:
    """`make` turns the workflow as it was written into the one to run."""

    name: str
    label: str
    make: Callable[[Workflow], Workflow] = lambda workflow: workflow
    unreviewed: str | None = None  # the node of a loop that is left out, and whose cost does not count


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

    def always(tier: str) -> Setup:
        rule = Escalation("anything" if tier == "enhanced" else "out of reach", lambda _: tier == "enhanced")
        return Setup(
            tier, f"Always {tier}", lambda w: rewiring.escalating(judged_by(None)(w), node, lambda _: rule)
        )

    judges = [judge.name for judge in panel.steps] if panel and len(panel.steps) > 1 else []
    steps = rewiring.steps_of(workflow).items()
    adapts = any(isinstance(step, Adaptive) and at.startswith(f"{node}/") for at, step in steps)
    return [
        Setup("no-loop", "No loop", lambda w: rewiring.without(w, rewiring.loops_of(w)[node], needed), node),
        *(Setup(f"only-{judge}", f"Only {judge}", judged_by(judge)) for judge in judges),
        Setup("panel", "Panel", judged_by(None)) if judges else Setup("loop", "Loop", judged_by(None)),
        *([always("base"), always("enhanced")] if adapts else []),
    ]
