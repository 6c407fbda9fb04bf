"""A builder's workflow with a panel, two editors, a text with a default, and a question."""

from pydantic import BaseModel

from tripdemo import flow


class Answer(BaseModel):
    note: str = "Looks good"


def longer(slogan: str) -> float:
    return min(10, len(slogan))


def begin(word: str = "Go", tail: str = "!") -> str:
    return word + tail


editor = flow.Adaptive(
    "editor",
    base=flow.Agent("base", lambda slogan: slogan + "b", output="slogan"),
    enhanced=flow.Agent("enhanced", lambda slogan: slogan + "EE", output="slogan"),
    when=flow.score_above(9),
)
panel = flow.Vote("panel", flow.Agent("longer", longer), flow.Agent("kind", lambda: 9))
workflow = flow.Workflow(
    flow.Sequence(
        "slogans",
        flow.Agent("begin", begin, output="slogan"),
        flow.Loop("polish", panel, editor, until=flow.score_at_least(6.5), max_revisions=8),
        flow.Ask("check", "Is {slogan} fine?", reply=Answer, output="answer"),
    ),
    inputs=["word", "tail"],
    result=lambda scope: f"{scope['slogan']} [{scope['answer'].note}]",
)
