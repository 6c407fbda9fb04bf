"""A model that calls tools until it can answer. It needs OPENAI_API_KEY or OPENAI_BASE_URL."""

import asyncio
from datetime import date

from tripdemo import flow
from tripdemo.errors import ModelRequired
from tripdemo.models import Engines
from tripdemo.settings import load_settings


def weekday(day: date) -> str:
    """The day of the week of a date."""
    return f"{day:%A}"


def days_between(first: date, last: date) -> int:
    """The number of days from one date to another."""
    return (last - first).days


def calendar(model: flow.ToolModel) -> flow.Workflow:
    tools = [flow.Tool(function, side_effects=False) for function in (weekday, days_between)]
    clerk = flow.ToolAgent("clerk", model, "{question}", tools=tools, max_turns=4)
    return flow.Workflow(clerk, inputs={"question": str})


if __name__ == "__main__":
    try:
        model = Engines(load_settings()).get("openai").base
    except ModelRequired as error:
        print(error.message)
    else:
        assert model
        question = "Which weekday is 2027-05-14, and how many days after 2027-01-01 is it?"
        print(asyncio.run(calendar(model).run({"question": question})).output)
