"""The set-ups that any workflow with a loop can be measured under."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tripdemo.errors import InvalidRequest
from tripdemo.evals import rewiring
from tripdemo.flow import Adaptive, Escalation, Workflow
from tripdemo.trace.events import TUNED

SWEEP, SWEPT = "sweep", "at-"  # the name of all the set-ups that try another threshold, and how each begins


@dataclass(frozen=True)
class Setup:
    """`make` turns the workflow as it was written into the one to run."""

    name: str
    label: str
    make: Callable[[Workflow], Workflow] = lambda workflow: workflow
    unreviewed: str | None = None  # the node of a loop that is left out, and whose cost does not count
    on_request: bool = False  # it runs only if it is named
    shares: bool = False  # its agents are those of the other set-ups that share


def as_written(names: Collection[str]) -> str | None:
    """The set-up among these that is the workflow as its builder wrote it."""
    return next((name for name in names if name in ("panel", "loop", "as-written")), None)


def usual_setups(
    workflow: Workflow,
    loop: str | None = None,
    needed: frozenset[str] = frozenset(),
    sweep: Sequence[float] = (),
) -> list[Setup]:
    """No loop, each judge alone, the whole panel, each tier alone, and other thresholds for escalating.

    `needed` is what a scorer reads.
    """
    loops = rewiring.loops_of(workflow)
    named = [node for node, step in loops.items() if loop in (None, node, step.name)]
    if loop and not named:
        have = ", ".join(step.name for step in loops.values()) or "none"
        raise InvalidRequest(f"{workflow.name} has no loop {loop}. Its loops are: {have}.")
    steps = workflow.steps.items()
    rules = [s.when for at, s in steps if isinstance(s, Adaptive) and named and at.startswith(f"{named[0]}/")]
    own = rules[0].threshold if rules else None
    if sweep and own is None:
        raise InvalidRequest("--sweep needs a loop with an Adaptive agent whose rule has a threshold.")
    if not named:
        return [Setup("as-written", "As written")]
    node, panel = named[0], rewiring.panel_of(loops[named[0]])

    def judged_by(judge: str | None) -> Callable[[Workflow], Workflow]:
        return lambda each: rewiring.keeping_best(each, rewiring.loops_of(each)[node], judge)

    def escalating(name: str, label: str, when: Callable[[Escalation], Escalation]) -> Setup:
        return Setup(name, label, lambda each: rewiring.escalating(judged_by(None)(each), node, when))

    judges = [judge.name for judge in panel.steps] if panel and len(panel.steps) > 1 else []
    if panel and panel.method == TUNED:  # its pass mark would mean nothing on one judge's own scale
        judges = []
    setups = [
        Setup("no-loop", "No loop", lambda w: rewiring.without(w, rewiring.loops_of(w)[node], needed), node),
        *(Setup(f"only-{judge}", f"Only {judge}", judged_by(judge)) for judge in judges),
    ]
    if judges:
        setups.append(Setup("one-judge", f"One judge ({judges[0]})", judged_by(judges[0]), on_request=True))
    setups.append(
        Setup("panel", "Panel", judged_by(None)) if judges else Setup("loop", "Loop", judged_by(None))
    )
    if rules:
        setups += [
            replace(escalating("low", "Escalating the other way", _reversed), on_request=True),
            escalating("base", "Always base", lambda _: Escalation("out of reach", lambda _: False)),
            escalating("enhanced", "Always enhanced", lambda _: Escalation("anything", lambda _: True)),
        ]
    if own is not None:
        for at in sorted(set(sweep)) or _around(
            own, loops[node].until.threshold, panel.scale if panel and panel.method != TUNED else None
        ):
            setups.append(escalating(f"{SWEPT}{at:g}", f"Escalating at {at:g}", partial(_moved, at)))
    return [replace(setup, shares=True) for setup in setups]


def _around(own: float, pass_mark: float | None, scale: tuple[float, float] | None) -> list[float]:
    """Two thresholds under a rule's own, and one halfway from it to the pass mark."""
    low, high = scale or (-math.inf, math.inf)
    step = (pass_mark - own) / 2 if pass_mark is not None and pass_mark > own else abs(own) / 10 or 0.1
    return [at for times in (-3, -1, 1) if low < (at := float(f"{own + times * step:.3g}")) < high]


def _moved(to: float, rule: Escalation) -> Escalation:
    if (own := rule.threshold) is None:
        return rule
    label = rule.label.replace(f"{own:g}", f"{to:g}")
    return Escalation(label, lambda score: rule.applies(round(score - to + own, 9)), to)


def _reversed(rule: Escalation) -> Escalation:
    return Escalation(f"not {rule.label}", lambda score: not rule.applies(score), rule.threshold)
