"""A graph inferred from spans. Repeats under a parent are one step, and the order in which steps followed
each other shows what ran in a loop, at once, or as one of several choices.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby, pairwise

import networkx as nx

from tripdemo.importing.conventions import Meaning
from tripdemo.importing.formats import RawSpan
from tripdemo.trace.events import Node

MAX_DEPTH = 12
MAX_NODES = 200
_MAX_FRAMED = 14  # past this depth of nesting no frames are added, so that the graph stays storable


@dataclass(eq=False, slots=True)
class _Step:
    id: str
    name: str
    kind: str
    actors: dict[str | None, None] = field(default_factory=dict)
    count: int = 0
    children: dict[tuple[str, str], "_Step"] = field(default_factory=dict)
    # For each run of this step, its children in order, each with whether it overlapped an earlier one.
    runs: list[list[tuple["_Step", bool]]] = field(default_factory=list)
    beside: set["_Step"] = field(default_factory=set)  # the siblings, or itself, that it overlapped
    cut: bool = False


@dataclass(eq=False, slots=True)
class _Frame:
    """A box that stands for no span."""

    name: str
    kind: str
    parts: list["_Step | _Frame"]
    rule: str | None = None


_Part = _Step | _Frame


def infer(
    name: str, roots: list[RawSpan], meanings: Mapping[RawSpan, Meaning]
) -> tuple[Node, dict[RawSpan, str]]:
    """The graph, and each span's node. The limits are spent from the top down; spans past them have none."""
    top = _Step("trace", name, "trace")
    placed: dict[RawSpan, str] = {}
    queue, count = deque([(top, roots, 1)]), 0
    while queue:
        parent, siblings, depth = queue.popleft()
        latest: tuple[int, _Step] | None = None
        parent.runs.append(run := [])
        for span in siblings:
            key = (_name(span, meanings), meanings[span].kind)
            if key not in parent.children:
                if count == MAX_NODES or depth > MAX_DEPTH:
                    parent.cut = True
                    continue
                count += 1
                parent.children[key] = _Step(f"n{count}", *key)
            step = parent.children[key]
            step.count, step.actors[meanings[span].actor] = step.count + 1, None
            placed[span] = step.id
            if span.children:
                queue.append((step, span.children, depth + 1))
            start, end = span.start or 0, span.end or 0
            overlaps = latest is not None and _overlap(start, end, latest[0])
            if latest and overlaps:
                step.beside.add(latest[1])
                latest[1].beside.add(step)
            run.append((step, overlaps))
            if latest is None or end > latest[0]:
                latest = end, step
    only = len(top.children) == 1 and len(roots) == 1
    return _node(next(iter(top.children.values())) if only else top, 0), placed


def _name(span: RawSpan, meanings: Mapping[RawSpan, Meaning]) -> str:
    """A framework marks every span inside a node with the node's name, which belongs to the outermost."""
    meaning = meanings[span]
    inherited = span.parent and meanings[span.parent].node == meaning.node
    return meaning.node if meaning.node and not inherited else meaning.name


def _overlap(start: int, end: int, earlier_end: int) -> bool:
    """Clocks are coarse, so a sliver of overlap does not count."""
    return min(end, earlier_end) - start > (end - start) // 100


def _node(part: _Part, depth: int) -> Node:
    if isinstance(part, _Frame):
        inside = tuple(_node(each, depth + 1) for each in part.parts)
        return Node(
            id=f"{inside[0].id}+",
            name=part.name,
            kind=part.kind,
            rule=part.rule,
            concurrent=part.kind == "parallel",
            children=inside,
        )
    parts = _arranged(part) if depth < _MAX_FRAMED else list[_Part](part.children.values())
    concurrent = False
    if len(parts) == 1:
        if isinstance(parts[0], _Step):
            concurrent = bool(parts[0].beside)
        elif parts[0].kind == "parallel":
            parts, concurrent = parts[0].parts, True
    actors = [actor for actor in part.actors if actor]
    remarks = [f"Ran {part.count:,} times."] if part.count > 1 else []
    remarks += ["More steps inside it are on the timeline only."] if part.cut else []
    return Node(
        id=part.id,
        name=part.name,
        kind=part.kind,
        description=" ".join(remarks),
        actor=" or ".join(actors) if 0 < len(actors) <= 2 else f"{len(actors)} models" if actors else None,
        concurrent=concurrent,
        children=tuple(_node(each, depth + 1) for each in parts),
    )


def _arranged(parent: _Step) -> list[_Part]:
    """A step's children in order, framed as loops, choices and groups that ran at once."""
    if not parent.children:
        return []
    unit = _units(parent)
    visits = [_visits(run, unit) for run in parent.runs]
    followed: nx.DiGraph[_Part] = nx.DiGraph()
    followed.add_nodes_from(unit.values())
    # A loop is what leads back to itself within one run. Runs that merely differ in order make none.
    looping: nx.Graph[_Part] = nx.Graph()
    for run in {tuple(run): None for run in visits}:
        followed.add_edges_from(pairwise(run))
        own = nx.DiGraph(pairwise(run))
        for cycle in nx.strongly_connected_components(own):
            looping.add_edges_from(own.subgraph(cycle).edges)
    outer: dict[_Part, _Part] = {part: part for part in followed}
    for loop in nx.connected_components(looping):
        members = [part for part in followed if part in loop]
        rounds = [max(map(run.count, members)) for run in visits if not loop.isdisjoint(run)]
        least, most = min(rounds), max(rounds)
        rule = f"{most:,} times" if least == most else f"{least:,} to {most:,} times"
        outer |= dict.fromkeys(members, _Frame("repeats", "loop", _in_order(members, followed), rule))
    return _in_order(list(dict.fromkeys(outer.values())), nx.relabel_nodes(followed, outer))


def _units(parent: _Step) -> dict[_Step, _Part]:
    """Each child's place in the order. Those that overlapped share one, as do tools that came in a row."""
    steps = parent.children.values()
    together: nx.Graph[_Step] = nx.from_dict_of_lists({step: step.beside for step in steps})
    for run in parent.runs:
        in_a_row = pairwise(step for step, _ in run)
        together.add_edges_from(pair for pair in in_a_row if pair[0].kind == pair[1].kind == "tool")
    units: dict[_Step, _Part] = {}
    for members in nx.connected_components(together):
        group = [step for step in steps if step in members]
        at_once = all(step.beside - {step} for step in group)
        frame = _Frame("at once", "parallel", list(group)) if at_once else _choice(list(group))
        units |= dict.fromkeys(group, frame if group[1:] else group[0])
    return units


def _visits(run: list[tuple[_Step, bool]], unit: dict[_Step, _Part]) -> list[_Part]:
    """Spans that overlap are one visit, and so are the tools that one turn calls."""
    visits: list[_Part] = []
    for part, entries in groupby(run, lambda entry: unit[entry[0]]):
        again = sum(not overlaps and step.kind != "tool" for step, overlaps in list(entries)[1:])
        visits += [part] * (1 + again)
    return visits


def _in_order(parts: list[_Part], followed: "nx.DiGraph[_Part]") -> list[_Part]:
    """Parts that follow the same one, and never each other, are choices. `parts` are as they first ran."""
    onward = _without_cycles(parts, followed)
    # A chain is a row of parts with no way in or out between them. It goes by its first part.
    chains: dict[_Part, list[_Part]] = {}
    first_of: dict[_Part, _Part] = {}
    for part in nx.topological_sort(onward):
        before = list(onward.predecessors(part))
        goes_on = len(before) == 1 and onward.out_degree(before[0]) == 1
        first_of[part] = first_of[before[0]] if goes_on else part
        chains.setdefault(first_of[part], []).append(part)
    between = nx.relabel_nodes(onward, first_of)
    between.remove_edges_from(list(nx.selfloop_edges(between)))
    ordered: list[_Part] = []
    for generation in nx.topological_generations(between):
        rivals = [chains[first] for first in sorted(generation, key=parts.index)]
        ways = [_Frame("in order", "sequence", chain) if chain[1:] else chain[0] for chain in rivals]
        ordered += [_choice(ways)] if rivals[1:] else rivals[0]
    return ordered


def _without_cycles(parts: list[_Part], followed: "nx.DiGraph[_Part]") -> "nx.DiGraph[_Part]":
    """Each cycle is opened before the part of it that ran first."""
    onward: nx.DiGraph[_Part] = nx.DiGraph(followed.subgraph(parts))
    onward.remove_edges_from(list(nx.selfloop_edges(onward)))
    while cycles := [members for members in nx.strongly_connected_components(onward) if len(members) > 1]:
        for members in cycles:
            first = next(part for part in parts if part in members)
            onward.remove_edges_from((other, first) for other in members)
    return onward


def _choice(ways: list[_Part]) -> _Frame:
    tools = [_tools(way) for way in ways]
    if all(tools):
        return _Frame("tools", "choice", [tool for group in tools for tool in group])
    return _Frame("one of", "choice", ways)


def _tools(part: _Part) -> list[_Part]:
    """The tools that a part consists of, or none if it has anything else."""
    inside = part.parts if isinstance(part, _Frame) and part.kind != "loop" else [part]
    return inside if all(each.kind == "tool" for each in inside) else []
