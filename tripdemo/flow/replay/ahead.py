"""What a workflow has yet to read, once it has come to a step."""

from dataclasses import dataclass

from tripdemo.flow.step import Step


@dataclass(frozen=True)
class Ahead:
    read: frozenset[str]  # the keys that steps may still act on, to which an answer is bound
    needed: frozenset[str]  # those, and the keys that the patterns only pass on


def ahead_of(root: Step, at_the_end: tuple[str, ...], node: str) -> Ahead:
    """`at_the_end` is the keys that the workflow's result may be made from, besides its output."""
    steps = dict(root.walk())
    above: set[Step] = set()
    later, passed_on = [steps[node]], {root.output, *at_the_end}
    while node != root.name:
        child = steps[node]
        parent = steps[node := node.removesuffix(f"/{child.name}")]
        above.add(parent)
        siblings: tuple[Step, ...] = getattr(parent, "steps", ())
        if parent.kind == "sequence":
            later += siblings[[each.name for each in siblings].index(child.name) + 1 :]
        elif parent.kind != "parallel":  # any other pattern may run any of its steps again
            later.append(parent)
    read: set[str | None] = set()
    for step in (inner for each in later for _, inner in each.walk()):
        # A question about one item of a map is not about the whole list.
        keys = passed_on if step.kind == "map" and step in above else read
        keys.update(step.inputs, step.optional_inputs)
        if step.kind not in ("sequence", "parallel"):
            passed_on.update(inner.output for inner in getattr(step, "steps", ()))
    return Ahead(frozenset(filter(None, read)), frozenset(filter(None, read | passed_on)))
