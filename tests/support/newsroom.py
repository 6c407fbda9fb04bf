"""A workflow with every kind of step, for the viewer to show. `tripdemo serve` can take it too."""

import asyncio
from typing import Literal

from pydantic import BaseModel, Field

from tripdemo.flow import (
    Agent,
    Ask,
    Loop,
    Map,
    Route,
    Sequence,
    Tool,
    ToolAgent,
    Vote,
    Workflow,
    score_at_least,
)
from tripdemo.flow.tool_model import ToolRequest, Turn
from tripdemo.trace import span


class Consent(BaseModel):
    publish: bool
    page: int = Field(1, ge=1, le=40)
    note: str = ""


class Checker:
    """Looks two things up at once, and then repeats the last message that it was sent by the user."""

    name = "checker-model"

    async def act(self, messages, tools, max_tokens=None):
        with span("chat", self.name, actor=self.name, inputs={"messages": messages}):
            if messages[-1]["role"] == "tool":
                return Turn(text=f"Done: {messages[0]['content']}")
            words = ("rain", "town")
            calls = [
                ToolRequest(id=word, name="look_up", arguments=f'{{"word": "{word}"}}') for word in words
            ]
            return Turn(calls=tuple(calls))


def look_up(word: str) -> int:
    return len(word)


jams = set()


def typeset(headline, sizes, facts, consent):
    if "Jam" in headline and headline not in jams:
        jams.add(headline)
        raise RuntimeError("The press is jammed.")
    return {"headline": headline, "page": consent.page, "facts": facts, "words": [{"size": n} for n in sizes]}


def desk(tip: str) -> Literal["sport", "news", "spike"]:
    return "sport" if "goal" in tip else "news"


async def absent(headline):
    await asyncio.Event().wait()


def newsroom():
    length = Loop(
        "lengthLoop",
        Agent("ruler", lambda headline: min(10, len(headline)), output="measure"),
        Agent("padder", lambda headline: headline + " today", output="headline"),
        until=score_at_least(8),
        outcome="length",
    )
    panel = Vote(
        "editors",
        Agent("style", lambda headline: 10),
        Agent(
            "lawyer", lambda headline: {"score": 9 if "allegedly" in headline else 4, "suggestions": "Hedge."}
        ),
        Agent("proprietor", absent),
        quorum=2,
        timeout=0.2,
        veto={"lawyer": 5},
    )
    hedger = Agent("hedger", lambda headline: f"{headline}, allegedly", output="headline")
    ways = {
        "sport": Agent("sportDesk", lambda tip: tip.upper(), output="headline"),
        "news": Agent("newsDesk", lambda tip: tip.capitalize(), output="headline"),
    }
    root = Sequence(
        "newsroom",
        Agent("splitter", lambda tip: tip.split(), output="words"),
        Map(
            "each", Agent("sizer", lambda word: len(word)), over="words", item="word", output="sizes", limit=2
        ),
        Route("triage", Agent("desk", desk), ways, default="news"),
        length,
        Loop("legalLoop", panel, hedger, until=score_at_least(6), primary=True),
        ToolAgent(
            "checker",
            Checker(),
            "Check {headline}",
            tools=[Tool(look_up, side_effects=False)],
            output="facts",
        ),
        Ask("publisher", "Publish {headline}?", reply=Consent, output="consent"),
        Agent("press", typeset, output="edition"),
    )
    return Workflow(root, inputs={"tip": str}, result=lambda scope: scope["edition"])


workflow = newsroom()
