"""What the kit asks of a language model, and the agent that is only a prompt."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Protocol, TypedDict, TypeVar

from pydantic import BaseModel

from tripdemo.flow.agent import Agent
from tripdemo.flow.calling import pick
from tripdemo.flow.guardrails import REJECTIONS, Guardrail, Rejection
from tripdemo.flow.metering import metered
from tripdemo.flow.replay.edits import edited
from tripdemo.flow.replay.memo import once
from tripdemo.flow.step import Scope
from tripdemo.flow.templates import fields_of, filled_again
from tripdemo.trace.recorder import current
from tripdemo.trace.showing import jsonable

Reply = TypeVar("Reply", bound=BaseModel)


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


class ChatModel(Protocol):
    """Each call raises ModelFailed when it cannot answer. To say what it used, it records a "chat" span."""

    @property
    def name(self) -> str: ...

    async def write(
        self, messages: Sequence[Message], *, max_tokens: int | None = None, stream: bool = False
    ) -> str:
        """Free text."""

    async def fill(
        self,
        messages: Sequence[Message],
        schema: type[Reply],
        *,
        max_tokens: int | None = None,
        stream: bool = False,
    ) -> Reply:
        """A reply that is valid for `schema`."""

    async def choose(self, messages: Sequence[Message], options: Sequence[str]) -> dict[str, float]:
        """How likely the reply is to be each option, from the logprobs of its first token. Sums to 1."""


def conversation(
    prompt: str,
    *,
    system: str = "",
    examples: Iterable[tuple[str, str]] = (),
    rejections: Iterable[Rejection] = (),
) -> list[Message]:
    """The messages for a prompt: after `examples` with their answers, and before any rejected answers."""
    messages: list[Message] = [{"role": "system", "content": system}] if system else []
    for example, answer in examples:
        messages += [{"role": "user", "content": example}, {"role": "assistant", "content": answer}]
    messages.append({"role": "user", "content": prompt})
    for rejection in rejections:
        messages.append({"role": "assistant", "content": as_text(rejection.output)})
        messages.append({"role": "user", "content": f"That was rejected: {rejection.reason} Answer again."})
    return messages


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(jsonable(value), ensure_ascii=False)


class Prompted(Agent):
    """An agent whose work begins with a template, which a fork may change."""

    _prompt: str

    def _filled(self, scope: Scope) -> str:
        edit = current().step.edit if current().step else None
        if edit is None or edit.prompt in (None, self._prompt) or edit.old_prompt is not None:
            return self._prompt.format_map(scope)
        values = pick(scope, tuple(fields_of(self.name, edit.prompt)))
        return filled_again(self.name, edit.prompt, self._prompt, values)


class ModelAgent(Prompted):
    """Fills `prompt` from the scope and asks `model`. Its inputs are the prompt's `{fields}`.

    A field may reach into a value, as `{evaluation.suggestions}` does. The reply is text, or a `reply`.
    With `stream`, the page shows the reply as it is written.
    """

    def __init__(
        self,
        name: str,
        model: ChatModel,
        prompt: str,
        *,
        output: str | None = None,
        reply: type[BaseModel] | None = None,
        system: str = "",
        max_tokens: int | None = None,
        stream: bool = False,
        guardrails: Iterable[Guardrail] = (),
        description: str = "",
    ) -> None:
        super().__init__(
            name,
            self._produce,
            output=output,
            inputs=fields_of(name, prompt),
            actor=model.name,
            guardrails=guardrails,
            returns=reply or str,
            description=description,
        )
        self._model, self._prompt, self._reply = model, prompt, reply
        self._system = system
        self._options: dict[str, Any] = {"max_tokens": max_tokens}
        if stream:
            self._options["stream"] = True

    async def _produce(self, scope: Scope) -> Any:
        asked = conversation(self._filled(scope), system=self._system, rejections=scope[REJECTIONS])
        model, messages = edited(self._model, asked)

        async def ask() -> Any:
            if self._reply is None:
                return await model.write(messages, **self._options)
            return await model.fill(messages, self._reply, **self._options)

        return await once([model.name, messages], lambda: metered(model.name, messages, ask))
