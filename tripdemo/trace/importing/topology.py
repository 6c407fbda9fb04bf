"""A graph inferred from spans. Repeats under a parent are one step, and the order in which steps followed
each other shows what ran in a loop, at once, or as one of several choices.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from tripdemo.trace.events import Node
from tripdemo.trace.importing.conventions import Meaning
from tripdemo.trace.importing.formats import RawSpan

MAX_DEPTH = 12
MAX_NODES = 200
_MAX_FRAMED = 14  # below this many boxes there are no more frames, so that the graph stays storable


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
_Edges = dict[_Part, set[_Part]]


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
    edges: _Edges = {part: set() for part in unit.values()}
    for run in visits:
        for before, after in pairwise(run):
            edges[before].add(after)
    # A loop is what leads back to itself within one run. Runs that merely differ in order make none.
    loop_of = {part: [part] for part in edges}
    repeated: set[_Part] = set()
    for run in visits:
        last = {part: place for place, part in enumerate(run)}
        until, members = -1, list[_Part]()
        for place, part in enumerate(run):
            if place > until:
                members = loop_of[part]
            elif loop_of[part] is not members:
                joined = loop_of[part]
                members += joined
                loop_of |= dict.fromkeys(joined, members)
            if last[part] > place:
                repeated.add(part)
            until = max(until, last[part])
    outer: dict[_Part, _Part] = {}
    for part in edges:
        if part in outer:
            continue
        if repeated.isdisjoint(loop_of[part]):
            outer[part] = part
            continue
        members = [each for each in edges if loop_of[each] is loop_of[part]]
        rounds = [max(map(run.count, members)) for run in visits if not set(run).isdisjoint(members)]
        rule = f"{min(rounds):,} to " * (min(rounds) < max(rounds)) + f"{max(rounds):,} times"
        outer |= dict.fromkeys(members, _Frame("repeats", "loop", _in_order(members, edges), rule))
    between: _Edges = {part: set() for part in outer.values()}
    for part, following in edges.items():
        between[outer[part]] |= {outer[after] for after in following}
    return _in_order(list(between), between)


def _units(parent: _Step) -> dict[_Step, _Part]:
    """Each child's place in the order. Those that overlapped share one, as do tools that came in a row."""
    links = {step: set(step.beside) for step in parent.children.values()}
    for run in parent.runs:
        for (before, _), (after, _) in pairwise(run):
            if before.kind == after.kind == "tool":
                links[before].add(after)
                links[after].add(before)
    leaders: dict[_Step, _Step] = {}
    groups: dict[_Step, list[_Step]] = {}
    for step in links:
        stack = [step]
        while stack:
            if (member := stack.pop()) not in leaders:
                leaders[member] = step
                stack.extend(links[member])
        groups.setdefault(leaders[step], []).append(step)
    units: dict[_Step, _Part] = {}
    for group in groups.values():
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


def _in_order(parts: list[_Part], edges: _Edges) -> list[_Part]:
    """Parts that follow the same one, and never each other, are choices. `parts` are as they first ran."""
    parts = _sorted(parts, edges)
    place = {part: number for number, part in enumerate(parts)}
    onward = {part: [to for to in edges[part] if place.get(to, -1) > place[part]] for part in parts}
    sources: dict[_Part, list[_Part]] = {part: [] for part in parts}
    for part in parts:
        for to in onward[part]:
            sources[to].append(part)
    chains: dict[_Part, list[_Part]] = {}
    level: dict[_Part, int] = {}
    levels: dict[int, list[list[_Part]]] = {}
    for part in parts:
        before = sources[part]
        if len(before) == 1 and len(onward[before[0]]) == 1:
            chains[part], level[part] = chains[before[0]], level[before[0]]
            chains[part].append(part)
        else:
            chains[part], level[part] = [part], 1 + max(map(level.__getitem__, before), default=0)
            levels.setdefault(level[part], []).append(chains[part])
    ordered: list[_Part] = []
    for _, rivals in sorted(levels.items()):
        ways = [_Frame("in order", "sequence", chain) if chain[1:] else chain[0] for chain in rivals]
        ordered += [_choice(ways)] if rivals[1:] else rivals[0]
    return ordered


def _sorted(parts: list[_Part], edges: _Edges) -> list[_Part]:
    """Each part after those that it ever followed. In a cycle, the one that ran first goes first."""
    waiting = {
        part: {other for other in parts if other is not part and part in edges[other]} for part in parts
    }
    ordered = []
    while waiting:
        ordered.append(part := next((each for each in waiting if not waiting[each]), next(iter(waiting))))
        del waiting[part]
        for others in waiting.values():
            others.discard(part)
    return ordered


def _choice(ways: list[_Part]) -> _Frame:
    tools = [_tools(way) for way in ways]
    if all(tools):
        return _Frame("tools", "choice", [tool for group in tools for tool in group])
    return _Frame("one of", "choice", ways)


def _tools(part: _Part) -> list[_Part]:
    """The tools that a part consists of, or none if it has anything else."""
    inside = part.parts if isinstance(part, _Frame) and part.kind != "loop" else [part]
    return inside if all(each.kind == "tool" for each in inside) else []
