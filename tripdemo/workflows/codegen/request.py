"""What code is asked for with, and what comes back."""

from typing import Annotated

from pydantic import Field

from tripdemo.fields import ANY_CASE, Form, text_up_to
from tripdemo.settings import EngineName
from tripdemo.trace import Record

MAX_TASK = 4000


class CodeOptions(Form):
    """Without `engine`, the host's default is used."""

    engine: Annotated[EngineName | None, ANY_CASE] = None


class CodeRequest(Form):
    """`input` is the task, in plain words."""

    input: Annotated[str, Field(min_length=1, max_length=MAX_TASK), text_up_to(MAX_TASK)] = Field(
        title="Task",
        description="A model writes Python, code checks that it parses, and a model reviews it.",
        examples=["Write a function that reverses the words of a sentence."],
    )
    options: CodeOptions = CodeOptions()


class GeneratedCode(Record):
    """`passed` means that this very `code` parses and that a model approved it. It has not been run."""

    code: str
    passed: bool
