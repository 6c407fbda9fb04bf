"""One run of a question. Its seals bind an answer to the words and to the values behind them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from pydantic import TypeAdapter

from tripdemo.errors import Forbidden, InvalidRequest
from tripdemo.flow.replay.past import id_in, result_of
from tripdemo.flow.replay.visit import PERSON, Visit
from tripdemo.flow.step import Scope, Step
from tripdemo.trace.events import Asked, Question
from tripdemo.trace.exact import ADDRESS, digest, exact
from tripdemo.trace.recorder import Waiting
from tripdemo.trace.shapes import Unrestorable, from_json, is_lost, rebuilt
from tripdemo.trace.tree import Span

_WORDING = "the wording"


@dataclass(frozen=True)
class Reply:
    """The type of an answer."""

    adapter: TypeAdapter[Any]
    schema: dict[str, Any]
    name: str

    @classmethod
    def of(cls, kind: Any) -> Self:
        adapter: TypeAdapter[Any] = TypeAdapter(kind)
        return cls(adapter, adapter.json_schema(), getattr(kind, "__name__", ""))


def not_for_guests(what: str) -> Forbidden:
    return Forbidden(f"A fork of someone else's run cannot {what} in their name. Start a run of your own.")


class Asking(Visit):
    """An `Ask` gives its `step`, the `template` of `text`, and its `scope`. A tool's question has none."""

    def __init__(
        self,
        name: str,
        values: Mapping[str, Any],
        text: str,
        reply: Reply,
        step: Step | None = None,
        template: str = "",
        scope: Scope | None = None,
    ) -> None:
        self.text, self._name, self._reply = text, name, reply
        self._template, self._scope = template, scope or {}
        super().__init__("ask", name, values, step, actor=PERSON)

    def _seals(self) -> dict[str, str]:
        journal = self.journal
        behind = journal.ahead(self.node or "").read & self._scope.keys() if self._own else ()
        seals = {key: journal.seal(key, self._scope[key]) for key in behind}
        # What the question shows counts as it is now, and not as it first was.
        seals |= {key: exact(self._values[key]).shape["lost"] for key in super()._seals()}
        # The members of a set or a dict may be spelt in another order, so only the letters are compared.
        # The template and the values, which are compared whole, fix the rest.
        letters = "".join(sorted(ADDRESS.sub("", self.text)))
        return seals | {_WORDING: digest([self._template, letters, self._reply.schema])}

    def agrees(self, span: Span) -> bool:
        if span.started.seals is not None:
            return super().agrees(span)
        # Format 2 has no seals, so nothing vouches for a foreign value.
        texts = (event.question.text for event in span.events if isinstance(event, Asked))
        behind = {key: self._scope[key] for key in self.seals if key in self._scope}
        return next(texts, self.text) == self.text and not self.journal.values.foreign_seals(behind)

    async def answer(self) -> Any:
        """Raises Waiting if there is none yet."""
        if self.journal.point and self.journal.point.guest:
            raise not_for_guests("answer a question")
        return await self.result(self._ask)

    async def _ask(self) -> Any:
        journal = self.journal
        if journal.answer and journal.answer[0] == self.id:
            return from_json(self._reply.adapter, journal.answer[1])
        if earlier := journal.past.answers.get(self.id or 0):
            with suppress(Unrestorable):
                return from_json(self._reply.adapter, rebuilt(earlier.answer, earlier.shape))
        needed = journal.ahead(self.node or "").needed
        self.of_step.will_run_again()
        journal.values.check(needed)
        journal.needed |= needed
        question = Question(
            id=id_in(journal.started, self.id),
            text=self.text,
            reply_schema=self._reply.schema,
            reply_type=self._reply.name,
            step=self._name,
            span=self.id or 0,
            data=self.inputs,
            changed=self._changed(),
        )
        self.add(Asked(question=question))
        raise Waiting(question)

    def _result_of(self, span: Span) -> Any:
        data, shape = result_of(span)
        if self._own and self._own.output and is_lost(shape) and self.journal.answer and self.item is None:
            # A secret from before the wait. No later step reads it, or the run would not have waited.
            self.journal.values.missing.add(self._own.output)
            return data
        return super()._result_of(span)

    def _changed(self) -> tuple[str, ...]:
        """What differs from when it was last answered. Raises InvalidRequest if no answer could ever hold."""
        journal = self.journal
        just = journal.answer[0] if journal.answer else None
        earlier = [span for span in self.outdated if span.id == just or span.id in journal.past.answers]
        if not earlier or self._own is None:
            return ()
        differing = [
            {key for key, seal in self.seals.items() if (span.started.seals or {}).get(key, seal) != seal}
            for span in earlier
        ]
        keys, always = sorted(differing[-1] - {_WORDING}), set.intersection(*differing)
        for key in keys:
            foreign = journal.values.exact(self._scope[key]).foreign
            if foreign and key in always and len(earlier) > 1:
                raise InvalidRequest(
                    f"No answer can hold, because {key!r} holds a {foreign} that differs each time it is "
                    "made. Make it plain data, a model or a dataclass, which is stored.",
                    field=key,
                )
        return tuple(keys) or (_WORDING,)
