"""Waiting for a person: the run stops, and goes on when it is resumed with the answer."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import PydanticUserError, TypeAdapter

from tripdemo.errors import WiringError
from tripdemo.flow.journal import Visit
from tripdemo.flow.step import Check, Scope, Step
from tripdemo.flow.templates import fields_of
from tripdemo.trace.events import Asked, Node, Question
from tripdemo.trace.recorder import Waiting
from tripdemo.trace.shapes import from_json

YES_OR_NO: TypeAdapter[Any] = TypeAdapter(bool)
_PERSON = "a person"


class Ask(Step):
    """Stops the run with the status "waiting". `workflow.resume(events, answer=...)` takes it up again.

    The `{fields}` of `question` are filled from the scope. The answer must fit the type `reply`, and is
    stored under `output`. The values of the fields, and of the keys in `show`, go with the question.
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
        self._question, self._reply, self._key = question, reply, output or name
        super().__init__(
            name, tuple(dict.fromkeys([*fields_of(name, question), *shown])), self._key, description
        )
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(reply)
            self._adapter.json_schema()
        except PydanticUserError:
            raise WiringError(
                f"{name}: the reply must be of a type that JSON can hold, not {reply!r}."
            ) from None

    def check(self, available: frozenset[str]) -> frozenset[str]:
        self._require(self.inputs, available)
        return frozenset({self._key})

    def describe(self, parent: str | None) -> Node:
        return Node(
            id=self._node_id(parent),
            name=self.name,
            kind=self.kind,
            description=self.description,
            actor=_PERSON,
            inputs=self.inputs,
            output=self.output,
            prompt=self._question,
        )

    def restore(self, value: Any) -> Any:
        return from_json(self._adapter, value)

    async def execute(self, scope: Scope, check: Check | None = None) -> Scope:
        values = self._read(scope)

        async def answer() -> Any:
            text, kind = self._question.format_map(values), getattr(self._reply, "__name__", "")
            return _answer(run, self.name, text, self._adapter, kind)

        with Visit(self.kind, self.name, values, actor=_PERSON, restore=self.restore) as run:
            run.output = run.writes[self._key] = await run.result(answer)
            if check:
                check(run.writes)
        return run.writes

    def _result_type(self) -> Any:
        return self._reply


async def confirm(name: str, text: str, about: Mapping[str, Any]) -> bool:
    """A yes or no from inside a step."""

    async def answer() -> bool:
        return bool(_answer(run, name, text, YES_OR_NO, "bool"))

    with Visit("ask", name, about, is_step=False, actor=_PERSON) as run:
        run.output = agreed = await run.result(answer)
    return agreed


def _answer(run: Visit, name: str, text: str, adapter: TypeAdapter[Any], kind: str) -> Any:
    if run.before and run.before.id in run.journal.answers:
        return from_json(adapter, run.journal.answers[run.before.id])
    schema = adapter.json_schema()
    question = Question(
        text=text, reply_schema=schema, reply_type=kind, step=name, span=run.id or 0, data=run.inputs
    )
    run.add(Asked(question=question))
    raise Waiting(question)
