"""A workflow's topology as it is drawn: as much as can be read, with a route's ways in a group."""

from collections import Counter
from typing import Any

from tripdemo.trace import Node
from tripdemo.words import counted

MOST_NODES = 120
MOST_CHILDREN = 24
MOST_LEVELS = 8


def folded(root: Node, *, times: int = 1) -> Node:
    """As much of the topology as can be read. What is left out is counted where it would have been.

    `times` multiplies each limit.
    """
    shown: dict[int, int] = {}  # how many children each opened node shows
    room, level = MOST_NODES * times, [root]
    for _ in range(MOST_LEVELS * times):
        below: list[Node] = []
        for node in level:
            children = node.children[: MOST_CHILDREN * times]
            if len(children) <= room:
                shown[id(node)], room = len(children), room - len(children)
                below += children
        level = below

    uses: Counter[str] = Counter()

    def fold(node: Node) -> Node:
        # An imported file may repeat an id, and each box needs its own.
        own: dict[str, Any] = {"id": f"{node.id} #{uses.total()}" if uses[node.id] else node.id}
        uses[node.id] += 1
        children = [fold(child) for child in node.children[: shown.get(id(node), 0)]]
        rest = sum(1 for child in node.children[len(children) :] for _ in child.walk())
        if rest and not children:
            return node.model_copy(update=own | {"children": (), "rule": f"{counted(rest, 'step')} inside"})
        if rest:
            children.append(Node(id=f"{node.id}/…", name=f"{rest:,} more", kind="see the timeline"))
        return node.model_copy(update=own | {"children": tuple(children)})

    return fold(root)


def with_ways(node: Node) -> Node:
    """A route as it is drawn: its chooser, and then a group of the ways, of which one runs."""
    children = [with_ways(child) for child in node.children]
    if node.kind == "route" and (ways := [child for child in children if child.name in node.ways.values()]):
        labels = {label: name or "nothing" for label, name in node.ways.items()}
        if "" in node.ways.values():
            ways.append(Node(id=f"{node.id}/none", name="nothing", kind="no step"))
        choice = Node(id=f"{node.id}/?", name="one of", kind="ways", ways=labels, children=tuple(ways))
        children = [*(child for child in children if child not in ways), choice]
    return node.model_copy(update={"children": tuple(children)})
