"""What a span means, by the GenAI conventions or those of OpenInference, OpenLLMetry, Logfire and others."""

import re
from dataclasses import dataclass
from typing import Any

from tripdemo.importing.evaluations import take_evaluations
from tripdemo.importing.figures import Reported, reported, unread_counts
from tripdemo.importing.formats import RawSpan
from tripdemo.importing.messages import take_conversation
from tripdemo.importing.values import first, label, mapping, parsed

Figures = list[float | None]  # input tokens, output tokens, dollars

_KIND_KEYS = (
    *("gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind", "llm.request.type"),
    *("langfuse.observation.type", "langsmith.span.kind", "mlflow.spanType", "gen_ai.span.kind"),
    "span.type",
)
_KIND_WORDS = {
    "chat": "chat llm chat_model completion text_completion generate_content generation inference "
    "inference.framework inference.modelapi llm_request",
    "agent": "agent invoke_agent create_agent agentic.invocation",
    "tool": "tool execute_tool agentic.tool.invocation",
    "workflow": "workflow invoke_workflow",
    "chain": "chain task prompt parser",
    "embedding": "embedding embeddings",
    "retrieval": "retrieval retriever",
    "rerank": "rerank reranker",
    "guardrail": "guardrail",
    "evaluator": "evaluator",
}
_KINDS = {word: kind for kind, words in _KIND_WORDS.items() for word in words.split()}
_VERCEL = {"doGenerate": "chat", "doStream": "chat", "doEmbed": "embedding", "toolCall": "tool"}
MODELS = (
    *("gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "embedding.model_name"),
    *("ai.response.model", "ai.model.id", "llm.response.model", "llm.request.model"),
    *("langfuse.observation.model.name", "mlflow.llm.model"),
)
# These name a model only on a span that is known to be a call.
_BARE_MODELS = ("model", "model_name", "llm.model", "entity.2.name")
_PROVIDERS = ("gen_ai.provider.name", "llm.provider", "gen_ai.system", "llm.system")
_NODES = (
    *(
        "graph.node.name",
        "langgraph_node",
        "langgraph.node",
        "gen_ai.langgraph.node",
        "metadata.langgraph_node",
    ),
    *("langsmith.metadata.langgraph_node", "traceloop.association.properties.langgraph_node"),
    "langfuse.observation.metadata.langgraph_node",
)
_RESPONSE = re.compile(r"""["']id["']: ?["']((?:chatcmpl-|cmpl-|resp_|msg_|gen-)[\w-]{1,100})""")
_INPUTS = (
    *("gen_ai.tool.call.arguments", "input.value", "traceloop.entity.input", "ai.toolCall.args", "ai.prompt"),
    *("tool_arguments", "langfuse.observation.input", "mlflow.spanInputs", "gen_ai.input.messages"),
)
_OUTPUTS = (
    *("gen_ai.tool.call.result", "output.value", "traceloop.entity.output", "ai.toolCall.result"),
    *("ai.response.text", "tool_response", "final_result", "langfuse.observation.output"),
    *("mlflow.spanOutputs", "gen_ai.output.messages"),
)


@dataclass(slots=True)
class Meaning:
    name: str
    kind: str
    actor: str | None
    inputs: dict[str, Any]
    output: Any
    reported: Reported
    evaluations: list[tuple[int | None, dict[str, Any]]]
    provider: str = ""
    response: str = ""  # the id that the provider gave its reply
    node: str = ""  # what the framework calls the node that this span is in
    unread: tuple[str, ...] = ()  # attributes that look like token counts, where none was understood
    twin: str = ""  # the name of another span that records the same call

    @property
    def figures(self) -> Figures:
        return [self.reported.input, self.reported.output, self.reported.cost]


def interpret(span: RawSpan) -> Meaning:
    """Attributes that find no place of their own are kept among the inputs."""
    values = dict(span.attributes)
    request = mapping(parsed(first(values, "request_data", "llm.invocation_parameters")))
    actor = label(first(values, *MODELS) or request.get("model")) or None
    used = reported(values, span.moments)
    has_tokens = used.input is not None or used.output is not None
    kind = _kind(values) or ("chat" if actor or (has_tokens and not span.children) else "span")
    meaning = Meaning(_name(span, kind), kind, actor, {}, None, used, take_evaluations(values, span.moments))
    meaning.node = _node(values)
    if not has_tokens and not span.children:
        meaning.unread = tuple(unread_counts(values))
    if kind in ("chat", "embedding"):
        meaning.actor = actor or label(first(values, *_BARE_MODELS)).strip('"') or None
        meaning.provider, meaning.response = label(first(values, *_PROVIDERS)), _response(values)
    inputs, output = meaning.inputs, None
    if kind == "chat":
        messages, output = take_conversation(values, span.moments)
        if messages:
            inputs["messages"] = messages
    if not inputs and (given := _take(values, _INPUTS)) is not None:
        inputs["input"] = given
    if output is None:
        output = _take(values, _OUTPUTS)
    if values:
        inputs["attributes"] = values
    meaning.output = output
    return meaning


def _kind(values: dict[str, Any]) -> str | None:
    for key in _KIND_KEYS:
        if key in values and (kind := _KINDS.get(label(values[key]).strip('"').lower())):
            return kind
    if operation := label(values.get("ai.operationId")):
        return _VERCEL.get(operation.rpartition(".")[2], "chain" if "embed" in operation else "agent")
    if first(values, "gen_ai.tool.name", "tool.name"):
        return "tool"
    return (
        "agent" if first(values, "gen_ai.agent.name", "agent_name") and not first(values, *MODELS) else None
    )


def _name(span: RawSpan, kind: str) -> str:
    """Some frameworks give every tool call one name, and say which tool it was in an attribute."""
    if kind == "tool":
        return label(first(span.attributes, "gen_ai.tool.name", "tool.name", "ai.toolCall.name")) or span.name
    if kind == "agent" and not span.name.startswith("create_agent"):
        return label(first(span.attributes, "gen_ai.agent.name", "agent_name")) or span.name
    return ("{" in span.name and label(span.attributes.get("logfire.msg"))) or span.name


def _take(values: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((parsed(values.pop(key)) for key in keys if key in values), None)


def _node(values: dict[str, Any]) -> str:
    metadata = first(values, "metadata", "langfuse.observation.metadata")
    inside = mapping(parsed(metadata)).get("langgraph_node") if "langgraph_node" in str(metadata) else None
    return label(first(values, *_NODES) or inside or values.get("graph.node.id"))


def _response(values: dict[str, Any]) -> str:
    if given := first(values, "gen_ai.response.id", "ai.response.id", "llm.response.id"):
        return label(given)
    reply = first(values, "output.value", "response_data")
    found = _RESPONSE.search(str(reply)) if reply else None
    return found[1] if found else ""
