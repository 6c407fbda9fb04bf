"""A chat model on an OpenAI-compatible server: text, valid records, probabilities and tool calls."""

import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel

from tripdemo.flow.model import Message, Reply
from tripdemo.flow.replay.edits import edited
from tripdemo.flow.replay.memo import once
from tripdemo.flow.tool_model import ToolSpec, Turn
from tripdemo.models import odds, replies
from tripdemo.models.call import Call
from tripdemo.models.completion import Completion
from tripdemo.models.endpoint import Endpoint, builders_endpoint
from tripdemo.models.prices import price_of
from tripdemo.models.quirks import Quirks
from tripdemo.models.schema import response_format
from tripdemo.models.tool_calls import turn_in
from tripdemo.settings import Price, default_effort, load_settings
from tripdemo.trace import note

if TYPE_CHECKING:
    from openai import AsyncOpenAI

T = TypeVar("T")

# How `choose` asks, and the least probability on the options at which the first tokens count as the answer.
# Some hosts report logprobs after temperature, and only 1 leaves them as the model's own.
_HOSTED_ODDS = {"logprobs": True, "top_logprobs": 20, "temperature": 1.0}, 0.1
_EMBEDDED_ODDS = {"logprobs": True, "top_logprobs": 100, "temperature": 0.0}, 0.0
_MOST_UNDECIDED = 0.05  # the probability that may be lost on beginnings that several options share


@dataclass(frozen=True, eq=False)
class Model:
    """A `flow.ChatModel` that can also call tools. Make one with `Model.openai`, or take an engine's.

    Each request is one "chat" span, and a ModelFailed has a `reason` in its details. Without a `price`,
    costs are estimated from the model's name.
    """

    name: str
    endpoint: Endpoint
    temperature: float = 0.3
    timeout: float = 120.0
    price: Price | None = None
    setting: str = "TRIPDEMO_BASE"  # how its settings' names begin, for advice; empty if it has none
    stop: tuple[str, ...] = ()
    grammar: str | None = None
    partial: bool = False
    quirks: Quirks = field(default_factory=Quirks)
    reasoning_effort: str | None = None

    @classmethod
    def openai(
        cls,
        name: str,
        *,
        client: "AsyncOpenAI | None" = None,
        base_url: str | None = None,
        api_key: str | None = None,
        temperature: float = 0.3,
        timeout: float = 120.0,
        price: Price | None = None,
        reasoning_effort: str | None = None,
    ) -> "Model":
        """A model that is reached through your own `client`, or at `base_url` with `api_key`.

        With none of these it is at OPENAI_BASE_URL, or else at OpenAI. OPENAI_API_KEY goes to that server
        and no other.
        """
        settings = load_settings()
        return cls(
            name,
            builders_endpoint(settings, client, base_url, api_key),
            temperature,
            timeout,
            price or price_of(name, settings.prices),
            setting="",
            reasoning_effort=reasoning_effort or default_effort(name),
        )

    def using(
        self,
        *,
        temperature: float | None = None,
        stop: Sequence[str] | None = None,
        grammar: str | None = None,
        partial: bool | None = None,
    ) -> "Model":
        """The same model, decoding otherwise.

        `grammar` is GBNF, for `write` on llama.cpp. With `partial`, `write` returns text that ran into
        the token limit instead of failing.
        """
        stops = None if stop is None else (stop,) if isinstance(stop, str) else tuple(stop)
        given: dict[str, Any] = dict(temperature=temperature, stop=stops, grammar=grammar, partial=partial)  # noqa: C408
        return replace(self, **{name: value for name, value in given.items() if value is not None})

    async def write(
        self, messages: Sequence[Message], *, max_tokens: int | None = None, stream: bool = False
    ) -> str:
        model, messages = self._in_a_fork(messages)
        if model is not self:
            return await model.write(messages, max_tokens=max_tokens, stream=stream)
        wanted = self._request(messages, max_tokens, stream)
        if self.grammar:
            wanted["grammar"] = self.grammar
        return await Call(self, wanted, partial=self.partial).answer(replies.text_in)

    async def fill(
        self,
        messages: Sequence[Message],
        schema: type[Reply],
        *,
        max_tokens: int | None = None,
        stream: bool = False,
    ) -> Reply:
        model, messages = self._in_a_fork(messages)
        if model is not self:
            return await model.fill(messages, schema, max_tokens=max_tokens, stream=stream)

        def read(reply: Completion) -> Reply:
            try:
                return replies.record_in(reply, schema, [each for each in messages if each["role"] == "user"])
            except replies.Unusable:
                if not self.endpoint.embedded and not _has_every_field(reply, schema):
                    self.quirks.ignores_schema = True
                raise

        wanted = self._request(messages, max_tokens, stream) | {"response_format": response_format(schema)}
        return await Call(self, wanted).answer(read)

    async def choose(self, messages: Sequence[Message], options: Sequence[str]) -> dict[str, float]:
        """From a server without logprobs, the option that the model names gets 1, and a note says so."""
        if not options or len({odds.plain(option) for option in options}) < len(options):
            raise ValueError("choose needs options that differ in more than case, spacing and punctuation.")
        model, messages = self._in_a_fork(messages)
        if model is not self:
            return await model.choose(messages, options)
        return await once([self.name, messages, options], lambda: self._chances(messages, options))

    async def _chances(self, messages: Sequence[Message], options: Sequence[str]) -> dict[str, float]:
        found = await self._odds(messages, options)
        if found and found.undecided <= _MOST_UNDECIDED:
            return found.shares()
        if found and len(options) <= len(string.ascii_uppercase):
            note("retry", f"The options begin alike, so {self.name} is asked to choose by letter.")
            lettered = dict(zip(string.ascii_uppercase, options, strict=False))
            lines = "\n".join(f"{letter}: {option}" for letter, option in lettered.items())
            ask = f"Reply with only the letter of your answer:\n{lines}"
            if found := await self._odds(_ending_with(messages, ask), list(lettered)):
                return {lettered[letter]: share for letter, share in found.shares().items()}
        note("fallback", f"{self.name} gave no logprobs for the options, so its one answer counts in full.")
        ask = f"Reply with exactly one of these, and nothing else: {', '.join(options)}"
        wanted = self._request(_ending_with(messages, ask), 64, False) | {"temperature": 0.0}
        chosen = await Call(self, wanted).answer(lambda reply: odds.option_in(reply, options))
        return {option: float(option == chosen) for option in options}

    async def _odds(self, messages: Sequence[Message], options: Sequence[str]) -> odds.Odds | None:
        """None if the server gives no logprobs, or if the model begins its reply with something else."""
        if "logprobs" in self.quirks.refused or self.quirks.room:
            return None
        parameters, least_mass = _EMBEDDED_ODDS if self.endpoint.embedded else _HOSTED_ODDS
        wanted = self._request(messages, odds.tokens_needed(options), False) | parameters
        reply = await Call(self, wanted, partial=True).answer(lambda reply: reply)
        if reply.content.strip() and not any(rivals for _, rivals in reply.tokens):
            self.quirks.refused.add("logprobs")
        found = odds.odds_in(reply, options)
        return found if sum(found.mass.values()) + found.undecided > least_mass else None

    async def act(
        self,
        messages: Sequence[Mapping[str, Any]],
        tools: Sequence[ToolSpec],
        *,
        max_tokens: int | None = None,
    ) -> Turn:
        """The tools that the model wants to call or, when it wants none, its answer."""
        model, messages = self._in_a_fork(messages)
        if model is not self:
            return await model.act(messages, tools, max_tokens=max_tokens)
        wanted = self._request(messages, max_tokens, False)
        if tools:
            wanted["tools"] = [{"type": "function", "function": tool.model_dump()} for tool in tools]

        def read(reply: Completion) -> Turn:
            turn = turn_in(reply, tools)
            self.quirks.calls_in_text |= bool(turn.calls and not reply.calls)
            return turn

        return await Call(self, wanted).answer(read)

    def _in_a_fork(self, messages: Sequence[T]) -> tuple["Model", Sequence[T]]:
        """A fork may give the running step another prompt or model. That model decodes as this one would."""
        model, messages = edited(self, messages)
        if not isinstance(model, Model):
            return model, messages
        if (model.name, model.endpoint) == (self.name, self.endpoint):
            return self, messages
        grammar = self.grammar if model.endpoint.embedded else None
        return replace(model, stop=self.stop, partial=self.partial, grammar=grammar), messages

    def _request(
        self, messages: Sequence[Mapping[str, Any]], max_tokens: int | None, stream: bool
    ) -> dict[str, Any]:
        wanted: dict[str, Any] = {"messages": list(messages), "temperature": self.temperature}
        if max_tokens is not None:
            wanted["max_tokens"] = max_tokens
        if self.reasoning_effort:
            wanted["reasoning_effort"] = self.reasoning_effort
        if self.stop:
            wanted["stop"] = list(self.stop)
        if stream:
            wanted |= {"stream": True, "stream_options": {"include_usage": True}}
        return wanted


def _ending_with(messages: Sequence[Message], ask: str) -> list[Message]:
    *earlier, last = messages
    return [*earlier, {"role": last["role"], "content": f"{last['content']}\n\n{ask}"}]


def _has_every_field(reply: Completion, schema: type[BaseModel]) -> bool:
    required = response_format(schema)["json_schema"]["schema"].get("required", ())
    return all(f'"{name}"' in replies.answer_in(reply) for name in required)
