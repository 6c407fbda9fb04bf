"""The gate in LangGraph, which pauses with `interrupt`.

A node starts again when it is resumed. So the gate has its own node, and the model makes one call a turn.
"""

import asyncio
import sys
from typing import Annotated, Any, TypedDict

from langchain_core.messages import ToolMessage, convert_to_openai_messages
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.types import Command, interrupt
from shop import MODEL, ask_a_person, guard, refund


class State(TypedDict):
    messages: Annotated[list[Any], add_messages]
    outcome: str
    why: str


async def think(state: State) -> dict[str, Any]:
    chat = ChatOpenAI(model=MODEL, use_responses_api=False, reasoning_effort="none")
    model = chat.bind_tools([refund], parallel_tool_calls=False)
    return {"messages": [await model.ainvoke(state["messages"])]}


async def assess(state: State) -> dict[str, Any]:
    [call] = state["messages"][-1].tool_calls
    review = await guard(refund, call["args"], convert_to_openai_messages(state["messages"]))
    return {"outcome": review.outcome, "why": review.explanation}


async def act(state: State) -> dict[str, Any]:
    [call] = state["messages"][-1].tool_calls
    arguments = call["args"] if state["outcome"] == "ALLOW" else None
    if state["outcome"] == "REVIEW_REQUIRED":
        arguments = interrupt({"arguments": call["args"], "why": state["why"]})["run"]
    result = f"Error: It was not run. {state['why']}" if arguments is None else refund(**arguments)
    return {"messages": [ToolMessage(result, tool_call_id=call["id"])]}


graph = StateGraph(State).add_node(think).add_sequence([assess, act])
graph.add_edge(START, "think").add_edge("act", "think")
graph.add_conditional_edges("think", lambda state: "assess" if state["messages"][-1].tool_calls else END)


async def main(said: str) -> None:
    agent = graph.compile(checkpointer=InMemorySaver())
    thread: RunnableConfig = {"configurable": {"thread_id": "1"}}
    state = await agent.ainvoke(State(messages=[("user", said)], outcome="", why=""), thread)
    while paused := state.get("__interrupt__"):
        state = await agent.ainvoke(Command(resume={"run": ask_a_person(**paused[0].value)}), thread)
    print(state["messages"][-1].content)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
