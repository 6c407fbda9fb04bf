"""Waiting for a person: the run stops, and goes on when it is resumed with the answer."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import PydanticUserError

from tripdemo.errors import WiringError
from tripdemo.flow.replay.asking import Asking, Reply
from tripdemo.flow.replay.visit import PERSON
from tripdemo.flow.step import Check, Scope, Step
from tripdemo.flow.templates import fields_of
from tripdemo.trace.events import Node
from tripdemo.trace.shapes import from_json

YES_OR_NO = Reply.of(bool)


class Ask(Step):
    """Stops the run with the status "waiting". `workflow.resume(events, answer=...)` takes it up again.

    The `{fields}` of `question` are filled from the scope. The answer must fit the type `reply`, and is
    stored under `output`. The values of the fields, and of the keys in `show`, go with the question.

    An answer counts only while the question, and every value that a later step reads, stays as it was.
    """

    kind = "ask"

    def __init__(
        self,
        name: str,
        question: str,
        *,
        reply: Any = str,
        output: str | None = None,
        show: Iterable[str] = (),
        description: str = "",
    ) -> None:
        shown = (show,) if isinstance(show, str) else show
        self._question, self.reply, self.key = question, reply, output or name
        super().__init__(
            name, tuple(dict.fromkeys([*fields_of(name, question), *shown])), self.key, description
        )
        try:
            self._answer = Reply.of(reply)
        except PydanticUserError:
            raise WiringError(
                f"{name}: the reply must be of a type that JSON can hold, not {reply!r}."
            ) from None

    def describe(self, parent: str | None) -> Node:
        return self._node(parent, actor=PERSON, prompt=self._question)

    def restore(self, value: Any) -> Any:
        return from_json(self._answer.adapter, value)

    async def execute(self, scope: Scope, check: Check | None = None) -> Scope:
        values, text = self._read(scope), ""
        with suppress(Exception):  # it is raised again inside the span, which is then the one that failed
            text = self._question.format_map(values)
        with Asking(self.name, values, text, self._answer, self, self._question, scope) as run:
            run.text = text or self._question.format_map(values)
            run.output = run.writes[self.key] = await run.answer()
            if check:
                check(run.writes)
        return run.writes

    def result_type(self) -> Any:
        return self.reply


async def confirm(name: str, text: str, about: Mapping[str, Any]) -> bool:
    """A yes or no from inside a step."""
    with Asking(name, about, text, YES_OR_NO) as run:
        run.output = await run.answer()
    return bool(run.output)
