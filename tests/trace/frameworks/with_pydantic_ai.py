"""The same agent in Pydantic AI, which makes its own spans once it is asked to."""

from pydantic_ai import Agent


def weather(town: str) -> str:
    """The weather in a town."""
    return f"Sunny in {town}"


def ferry(town: str) -> str:
    """The next ferry from a town."""
    return f"At noon from {town}"


Agent.instrument_all()
guide = Agent("openai-chat:gpt-4.1-mini", name="guide", tools=[weather, ferry])
print(guide.run_sync("Can we sail from Oban?").output)
