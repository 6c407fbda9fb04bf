"""Tidies a commit message until three checks pass, then asks whether to keep it.

Serve it with: tripdemo serve examples/own_workflow.py:workflow
"""

import textwrap
from typing import Annotated

from pydantic import Field

from tripdemo import flow

Message = Annotated[str, Field(min_length=1, max_length=2000, description="A subject, and perhaps a body.")]
Width = Annotated[int, Field(ge=20, le=100, description="The most characters in the subject.")]


def short(message: Message, width: Width = 50) -> flow.Ballot:
    over = max(0, len(message.partition("\n")[0]) - width)
    return flow.Ballot(score=max(0, 8 - over / 5) if over else 10, suggestions="Shorten" if over else "")


def capital(message: str) -> flow.Ballot:
    return flow.Ballot(score=4, suggestions="Capitalise") if message[0].islower() else flow.Ballot(score=10)


def no_stop(message: str) -> flow.Ballot:
    stops = message.partition("\n")[0].endswith(".")
    return flow.Ballot(score=6, suggestions="Drop the stop") if stops else flow.Ballot(score=10)


def edit(message: str, evaluation: flow.Evaluation, width: int = 50) -> str:
    """Mends the first thing that the checks ask for."""
    subject, newline, body = message.partition("\n")
    if evaluation.suggestions.startswith("Shorten"):
        return f"{textwrap.wrap(subject, width)[0]}\n\n{message}"
    if evaluation.suggestions.startswith("Capitalise"):
        return message[0].upper() + message[1:]
    return subject.rstrip(".") + newline + body


checks = flow.Vote("checks", *(flow.Agent(check.__name__, check) for check in (short, capital, no_stop)))
tidy = flow.Loop("tidy", checks, flow.Agent("editor", edit, output="message"), until=flow.score_at_least(10))
keep = flow.Ask("keep", "Keep this message? {message}", reply=bool, output="kept")

workflow = flow.Workflow(
    flow.Sequence("tidyCommit", tidy, keep, description="Tidies a commit message, and asks you to keep it."),
    inputs=["message", "width"],
    result=lambda scope: {"message": scope["message"], "kept": scope["kept"]},
    examples=[{"message": "fix the crash when the settings file is empty, or is missing altogether."}],
)
