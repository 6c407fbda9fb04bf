"""What other frameworks' spans mean: calls, usage and the inferred graph."""

import json

import pytest

from tests.support.traces import assert_sound, envelope, one, otlp_span, pairs, read

ASKED = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]
CALLS = {
    "genai": {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "m",
        "gen_ai.system_instructions": '[{"type": "text", "content": "Be brief."}]',
        "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": "Hello"}]}],
        "gen_ai.output.messages": '[{"role": "assistant", "parts": [{"type": "text", "content": "Hi"}]}]',
        "gen_ai.usage.input_tokens": 5,
        "gen_ai.usage.output_tokens": 1,
    },
    "openinference": {
        "openinference.span.kind": "LLM",
        "llm.model_name": "m",
        "llm.input_messages.10.message.role": "user",
        "llm.input_messages.10.message.contents.0.message_content.text": "Hello",
        "llm.input_messages.2.message.role": "system",
        "llm.input_messages.2.message.content": "Be brief.",
        "llm.output_messages.0.message.content": "Hi",
        "llm.token_count.prompt": 5,
        "llm.token_count.completion": 1,
        "gen_ai.usage.input_tokens": 5,
    },
    "openllmetry": {
        "llm.request.type": "chat",
        "gen_ai.response.model": "m",
        **{f"gen_ai.prompt.{n}.{key}": value for n, m in enumerate(ASKED) for key, value in m.items()},
        "gen_ai.completion.0.content": "Hi",
        "gen_ai.usage.prompt_tokens": "5",
        "gen_ai.usage.completion_tokens": 1.0,
    },
    "logfire": {
        "request_data": json.dumps({"model": "m", "messages": ASKED}),
        "response_data": json.dumps(
            {"message": {"content": "Hi"}, "usage": {"prompt_tokens": 5, "completion_tokens": 1}}
        ),
    },
    "vercel": {
        "ai.operationId": "ai.generateText.doGenerate",
        "ai.model.id": "m",
        "ai.prompt.messages": json.dumps([ASKED[0], {"role": "user", "content": [{"text": "Hello"}]}]),
        "ai.response.text": "Hi",
        "ai.usage.promptTokens": 5,
        "ai.usage.completionTokens": 1,
    },
}


@pytest.mark.parametrize("convention", CALLS)
def test_a_model_call(convention):
    (call,) = one(otlp_span(1, attributes=CALLS[convention] | {"team": "blue"})).roots
    assert (call.started.kind, call.actor, call.output) == ("chat", "m", "Hi")
    assert call.started.inputs["messages"] == ASKED
    assert call.started.inputs["attributes"]["team"] == "blue"
    assert (call.usage.input_tokens, call.usage.output_tokens) == (5, 1)


def test_messages_and_evaluations_in_span_events():
    logged = {
        "gen_ai.user.message": {"content": "Hello"},
        "gen_ai.choice": {"message": '{"content": "Hi"}'},
        "gen_ai.evaluation.result": {"gen_ai.evaluation.name": "tone", "gen_ai.evaluation.score.value": 0.5},
    }
    events = [{"name": name, "attributes": pairs(values)} for name, values in logged.items()]
    (call,) = one(otlp_span(1, attributes={"gen_ai.request.model": "m"}, events=events)).roots
    assert (call.started.inputs["messages"], call.output) == (ASKED[1:], "Hi")
    assert [event.data for event in call.events] == [{"name": "tone", "score": 0.5, "label": None}]


def test_a_reply_that_calls_a_tool():
    prefix = "llm.output_messages.0.message.tool_calls.0.tool_call.function"
    values = {"llm.model_name": "m", f"{prefix}.name": "search", f"{prefix}.arguments": '{"q": 1}'}
    assert one(otlp_span(1, attributes=values)).roots[0].output == 'search({"q": 1})'


@pytest.mark.parametrize(
    "values",
    [
        {
            "gen_ai.tool.name": "f",
            "gen_ai.tool.call.arguments": {"q": 1},
            "gen_ai.tool.call.result": {"a": 2},
        },
        {
            "openinference.span.kind": "TOOL",
            "tool.name": "f",
            "input.value": '{"q": 1}',
            "output.value": '{"a": 2}',
        },
    ],
)
def test_a_tool_call(values):
    (call,) = one(otlp_span(1, attributes=values)).roots
    assert (call.started.kind, call.name) == ("tool", "f")
    assert (call.started.inputs["input"], call.output) == ({"q": 1}, {"a": 2})


@pytest.mark.parametrize(
    ("rows", "tokens", "calls"),
    [
        ([(0, "agent", 30), (1, "chat", 10), (1, "chat", 20)], 30, 2),
        ([(0, "agent", 30), (1, "task", None), (2, "agent", 30), (3, "chat", 30)], 30, 1),
        ([(0, "chat", 10), (1, "chat", 10)], 10, 1),
        ([(0, "chat", 10), (1, "chat", None)], 10, 1),
        ([(0, "chat", 30), (1, "agent", None), (2, "chat", 10), (2, "chat", 20)], 30, 2),
        ([(0, "", 30), (1, "tool", None), (2, "chat", 10), (1, "chat", 20)], 30, 2),
        ([(0, "agent", 50), (1, "chat", 20)], 50, 1),
        ([(0, "agent", 5), (1, "chat", 20)], 20, 1),
        ([(0, "chat", 30), (1, "tool", None), (2, "chat", 10)], 40, 2),
        ([(0, "agent", None), (1, "chat", 10), (1, "chat", 10)], 20, 2),
        ([(0, "chat", -3), (0, "chat", "many")], None, 2),
        ([(0, "chat", 0)], 0, 1),
    ],
)
def test_usage_is_counted_once(rows, tokens, calls):
    spans = []
    for id, (parent, kind, used) in enumerate(rows, 1):
        usage = {} if used is None else {"gen_ai.usage.input_tokens": used}
        spans.append(otlp_span(id, parent, attributes={"traceloop.span.kind": kind} | usage))
    totals = one(*spans).totals()
    assert (totals.input_tokens, totals.model_calls) == (tokens, calls)


def drawn(node):
    inside = (" | " if node.concurrent else ", ").join(map(drawn, node.children))
    return f"{node.name}({inside})" if inside else node.name


@pytest.mark.parametrize(
    ("steps", "graph"),
    [
        ([("ask", 0, 2), ("run", 2, 4), ("ask", 4, 6)], "s1(repeats(ask, run))"),
        ([("a", 0, 9), ("b", 1, 2), ("c", 3, 4)], "s1(a | b | c)"),
        ([("plan", 0, 1), ("a", 1, 5), ("b", 2, 6), ("write", 6, 9)], "s1(plan, at once(a | b), write)"),
    ],
)
def test_the_inferred_graph(steps, graph):
    children = (otlp_span(id, 1, name=name, ms=ms) for id, (name, *ms) in enumerate(steps, 2))
    trace = one(otlp_span(1), *children)
    assert drawn(trace.started.topology) == graph
    assert len({span.started.node for span in trace.walk()}) == len({name for name, *_ in steps}) + 1


def test_the_graph_is_bounded_and_says_so():
    trace = one(otlp_span(1), *(otlp_span(id, 1, ms=(id, id)) for id in range(2, 500)))
    assert len(trace.started.topology.children) == 199
    assert "timeline only" in trace.started.topology.description
    assert len(trace.spans) == 499


def runs_of(*runs):
    """Each run is its steps' names in order, under a parent of one name. A capital marks a tool."""
    spans = [otlp_span(1, ms=(0, 999))]
    for run in runs:
        spans.append(otlp_span(parent := len(spans) + 1, 1, name="run", ms=(0, 999)))
        for name in run.split():
            values = {"tool.name": name} if name.isupper() else {}
            spans.append(
                otlp_span(id := len(spans) + 1, parent, name=name, ms=(id, id + 1), attributes=values)
            )
    trace = one(*spans)
    assert_sound(read(envelope(*spans))[0])
    return trace.started.topology.children[0]


def counted(node):
    inside = (" / " if node.kind == "choice" else ", ").join(map(counted, node.children))
    return f"{node.rule or node.name}({inside})" if inside else node.name


@pytest.mark.parametrize(
    ("runs", "graph"),
    [
        (["plan write check write check write check send"], "plan, 3 times(write, check), send"),
        (["ask ask ask"], "3 times(ask)"),
        (["ask A ask B ask"], "3 times(ask, tools(A / B))"),
        (["ask A B ask B ask C ask"], "4 times(ask, tools(A / B / C))"),
        (["ask A B write"], "ask, tools(A / B), write"),
        (["boss a a2 boss b boss"], "3 times(boss, one of(in order(a, a2) / b))"),
        (["sort bill send", "sort help send"], "sort, one of(bill / help), send"),
        (["a b a b", "a b"], "1 to 2 times(a, b)"),
        (["a b", "b a"], "a, b"),
    ],
)
def test_loops_and_choices(runs, graph):
    assert counted(runs_of(*runs)) == f"run({graph})"


def test_a_frameworks_own_names_for_its_nodes():
    def inside(node):
        return {"metadata": json.dumps({"langgraph_node": node})}

    trace = one(
        otlp_span(1),
        otlp_span(2, 1, name="RunnableSequence", ms=(0, 4), attributes=inside("plan")),
        otlp_span(3, 2, name="model", ms=(1, 2), attributes=inside("plan")),
        otlp_span(4, 1, name="RunnableSequence", ms=(5, 9), attributes=inside("write")),
    )
    assert drawn(trace.started.topology) == "s1(plan(model), write)"
