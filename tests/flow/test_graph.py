import io

import networkx as nx

from tests.support.viewer import bakery
from tripdemo import flow
from tripdemo.trace.graph import to_graphml, to_mermaid


def step(name, *reads, output=None):
    return flow.Agent(name, lambda **_: name, inputs=reads, output=output)


def by_name(workflow):
    graph = workflow.graph()
    return nx.relabel_nodes(graph, dict(graph.nodes(data="name")))


def test_data_flows_from_writers_to_readers():
    edges = {edge for edge in by_name(bakery()).edges(data="data") if edge[2]}
    readers = ("taste", "price", "looks", "packer")
    assert edges == {
        *((writer, reader, "cake") for writer in ("baker", "improver") for reader in readers),
        ("baker", "improver", "cake"),
        ("tasting", "improver", "evaluation"),
        ("card", "packer", "card"),
    }


def test_the_only_cycle_is_the_loop():
    cycles = [part for part in nx.strongly_connected_components(by_name(bakery())) if len(part) > 1]
    assert cycles == [{"tasting", "taste", "price", "looks", "improver"}]


def test_order_and_reach_through_branches_ways_and_conditions():
    route = flow.Route("route", step("sort", "a"), {"x": step("left"), "y": None})
    maybe = flow.When(lambda a: True, step("polish", "a", output="a"))
    root = flow.Sequence("all", flow.Parallel("both", step("a"), step("b")), route, maybe, step("end", "a"))
    graph = by_name(flow.Workflow(root))
    assert nx.is_directed_acyclic_graph(graph)
    assert not nx.has_path(graph, "a", "b") and nx.has_path(graph, "b", "end")
    assert set(graph.successors("sort")) == {"left", "polish"}
    assert {first for first, _, data in graph.in_edges("end", data="data") if data} == {"a", "polish"}
    assert graph.nodes["polish"]["condition"] == "its condition holds"


def test_any_name_stays_text_in_both_files():
    name = 'a"] --> x["<b>&\x00'
    graph = flow.Workflow(flow.Sequence("all", step(name), step("end", name))).graph()
    back = nx.read_graphml(io.BytesIO(to_graphml(graph).encode()))
    assert [name for _, name in back.nodes(data="name")] == ["all", name.replace("\x00", " "), "end"]
    escaped = "a#34;#93; --#62; x#91;#34;#60;b#62;#38;#0;"
    assert to_mermaid(graph).splitlines() == [
        "flowchart TD",
        '  subgraph n0["all"]',
        f'    n1["{escaped} · code"]',
        '    n2["end · code"]',
        "  end",
        f'  n1 -->|"{escaped}"| n2',
    ]
