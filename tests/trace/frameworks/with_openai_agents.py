"""The same agent in the OpenAI Agents SDK. It has no tracing code."""

from agents import Agent, Runner, function_tool, set_default_openai_api


@function_tool
def weather(town: str) -> str:
    """The weather in a town."""
    return f"Sunny in {town}"


@function_tool
def ferry(town: str) -> str:
    """The next ferry from a town."""
    return f"At noon from {town}"


set_default_openai_api("chat_completions")  # the only API that the scripted server has
guide = Agent(name="guide", model="gpt-4.1-mini", tools=[weather, ferry])
print(Runner.run_sync(guide, "Can we sail from Oban?").final_output)
