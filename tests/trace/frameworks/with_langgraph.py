"""A LangGraph agent that may call tools until it can answer. It has no tracing code."""

from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


def weather(town: str) -> str:
    """The weather in a town."""
    return f"Sunny in {town}"


def ferry(town: str) -> str:
    """The next ferry from a town."""
    return f"At noon from {town}"


model = ChatOpenAI(model="gpt-4.1-mini", max_retries=0).bind_tools([weather, ferry])
graph = StateGraph(MessagesState)
graph.add_node("think", lambda state: {"messages": [model.invoke(state["messages"])]})
graph.add_node("tools", ToolNode([weather, ferry]))
graph.add_edge(START, "think")
graph.add_conditional_edges("think", tools_condition)
graph.add_edge("tools", "think")
print(graph.compile(name="guide").invoke({"messages": "Can we sail from Oban?"})["messages"][-1].content)
