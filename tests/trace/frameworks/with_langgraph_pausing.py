"""A LangGraph program that stops to ask a person."""

from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

graph = StateGraph(TypedDict("Booking", {"plan": str, "approved": bool}))
graph.add_node("draft", lambda state: {"plan": "Two nights in Oban"})
graph.add_node("approve", lambda state: {"approved": interrupt("Book it?")})
graph.add_edge(START, "draft")
graph.add_edge("draft", "approve")
print(graph.compile(InMemorySaver()).invoke({"plan": ""}, {"configurable": {"thread_id": "1"}}))
