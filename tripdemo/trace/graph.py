"""A topology as a networkx graph, and that graph as GraphML and as Mermaid.

Each step is a node, groups included, with the id that its spans name. An edge has a `flow`, if its second
step may run after the first, and `data`, if the second reads what the first wrote. All attributes are text,
so that any of networkx's writers takes the graph.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import networkx as nx

from tripdemo.trace.events import Node

if TYPE_CHECKING:
    Graph = nx.DiGraph[str]

_SHOWN = ("name", "kind", "description", "actor", "output", "rule", "condition")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# In an imported trace, the steps of any of these are listed as they ran.
_IMPORTED = {"trace", "workflow", "agent", "chain", "chat", "tool", "retrieval", "span"}
IN_ORDER = {"sequence", "loop", "cascade", "map", "route"} | _IMPORTED

_Writers = dict[str, list[str]]  # for each key, the steps that may have been the last to write it


def graph_of(root: Node) -> "Graph":
    """A `flow` is "starts", from a group to a step inside it, "next", or "again" from the end of a loop."""
    graph: Graph = nx.DiGraph(name=root.name)
    _add_steps(graph, root, parent="")
    _add_data(graph, root, {})
    return graph


def _add_steps(graph: "Graph", node: Node, parent: str) -> list[str]:
    """Returns the steps with which `node` may end."""
    facts = {name: getattr(node, name) for name in _SHOWN} | {
        "inputs": ", ".join(node.inputs),
        "parent": parent,
    }
    graph.add_node(node.id, **{name: fact for name, fact in facts.items() if fact})
    ends = {child.id: _add_steps(graph, child, node.id) for child in node.children}
    last, flow = [node.id], "starts"
    for stage in _stages(node):
        graph.add_edges_from(((before, child.id) for before in last for child in stage), flow=flow)
        may_be_skipped = "" in node.ways.values() and stage[0].name in node.ways.values()
        last = [*(last if may_be_skipped else ()), *(end for child in stage for end in ends[child.id])]
        flow = "next"
    if node.kind == "loop" and node.children:
        first = node.children[0].id
        graph.add_edges_from(((end, first) for end in last), flow="again")
        if node.inputs:  # the kit's loop ends after its judge, and one inferred from a trace after any round
            last = ends[first]
    if node.kind == "cascade" and node.children:
        last = [end for child in node.children for end in ends[child.id]]
    return [*last, node.id] if node.condition and node.children else last


def _stages(node: Node) -> list[list[Node]]:
    """A group's children in the order in which they run. Those in one stage run at once, or are choices."""
    ways = [child for child in node.children if child.name in node.ways.values()]
    if node.concurrent or node.kind not in IN_ORDER:
        ways = list(node.children)
    return [[child] for child in node.children if child not in ways] + ([ways] if ways else [])


def _add_data(graph: "Graph", node: Node, writers: _Writers) -> _Writers:
    """Returns the writers of what `node` writes."""
    for key in node.inputs if node.kind != "loop" else ():
        for writer in writers.get(key, []):
            if writer != node.id:
                earlier = graph.get_edge_data(writer, node.id, {}).get("data")
                graph.add_edge(writer, node.id, data=f"{earlier}, {key}" if earlier else key)
    candidate = node.children[-1].output if node.kind == "loop" and node.children else None
    if candidate:  # from the second round on, the judge reads what the reviser wrote
        writers = writers | {candidate: [*writers.get(candidate, []), node.children[-1].id]}
    written: _Writers = {}
    of_the_ways: _Writers = {}
    for child in node.children:
        own = _add_data(graph, child, writers if node.concurrent else writers | written)
        if child.name in node.ways.values():
            of_the_ways |= {key: [*of_the_ways.get(key, []), *steps] for key, steps in own.items()}
        else:
            written |= own
    written = {} if node.kind in ("vote", "cascade", "map") else written | of_the_ways
    if candidate:
        written[candidate] = writers[candidate]
    if node.output:
        written.setdefault(node.output, [node.id])
    if node.condition:
        written = {
            key: list(dict.fromkeys([*writers.get(key, []), *steps])) for key, steps in written.items()
        }
    return written


def to_graphml(graph: "Graph") -> str:
    return _NOT_IN_XML.sub(" ", "\n".join(nx.generate_graphml(graph))) + "\n"


def to_mermaid(graph: "Graph") -> str:
    """A flowchart, with each group as a box around its steps and the data flow as dotted arrows."""
    ids = {node: f"n{number}" for number, node in enumerate(graph)}
    inside: dict[str, list[str]] = {}
    for node, parent in graph.nodes(data="parent", default=""):
        inside.setdefault(parent, []).append(node)

    def boxes(parent: str, indent: str) -> Iterator[str]:
        for node in inside.get(parent, ()):
            box = f'{ids[node]}["{_label(graph.nodes[node])}"]'
            if node in inside:
                yield f"{indent}subgraph {box}"
                yield from boxes(node, f"{indent}  ")
                yield f"{indent}end"
            else:
                yield f"{indent}{box}"

    lines = ["flowchart TD", *boxes("", "  ")]
    for first, second, edge in graph.edges(data=True):
        if edge.get("flow") == "starts":  # the box shows it
            continue
        arrow = "-->" if "flow" in edge else "-.->"
        words = ": ".join(filter(None, ["again" if edge.get("flow") == "again" else "", edge.get("data")]))
        label = f'|"{_as_text(words)}"|' if words else ""
        lines.append(f"  {ids[first]} {arrow}{label} {ids[second]}")
    return "\n".join(lines) + "\n"


def _label(step: dict[str, Any]) -> str:
    condition = step.get("condition") and f"only if {step['condition']}"
    return " · ".join(
        _as_text(part) for part in (step.get("name", " "), step.get("actor"), condition) if part
    )


def _as_text(text: str) -> str:
    """Mermaid reads markup and its own syntax in a label, so every other character goes by its number."""
    return re.sub(r"[^\w ,.-]", lambda found: f"#{ord(found[0])};", " ".join(text.split()))
