"""A chat model on an OpenAI-compatible server: text, valid records, probabilities and tool calls."""

import asyncio
import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeVar

from pydantic import BaseModel

from tripdemo.errors import ModelFailed
from tripdemo.flow.model import Message, Reply
from tripdemo.flow.replay.edits import edited
from tripdemo.flow.replay.memo import keep, recall
from tripdemo.flow.tool_model import ToolSpec, Turn
from tripdemo.models import replies
from tripdemo.models.budget import BUDGET, DEFAULT_LIMIT, Charge, charged, most_tokens
from tripdemo.models.completion import MOST_CHARACTERS, Completion
from tripdemo.models.endpoint import Endpoint
from tripdemo.models.faults import ADVICE, ATTEMPTS, Fault
from tripdemo.models.prices import count, usage_of
from tripdemo.models.quirks import Quirks
from tripdemo.models.schema import response_format
from tripdemo.models.streaming import Streamer
from tripdemo.models.token_limit import TokenLimit
from tripdemo.settings import Price
from tripdemo.trace import Usage, note, span

T = TypeVar("T")

REPLIES = 3  # a first reply and two repairs
FIRST_WAIT = 0.5  # seconds before a retry, doubling
LONGEST_WAIT = 30.0  # asked to wait longer, a visitor is better told at once

# How `choose` asks, and the least probability on the options at which the first token counts as the answer.
# Some hosts report logprobs after temperature, and only 1 leaves them as the model's own.
_HOSTED_ODDS = {"logprobs": True, "top_logprobs": 20, "temperature": 1.0}, 0.1
_EMBEDDED_ODDS = {"logprobs": True, "top_logprobs": 100, "temperature": 0.0}, 0.0


@dataclass(frozen=True, eq=False)
class Model:
    """A `flow.ChatModel` that can also call tools.

    Each request is one "chat" span, and a ModelFailed has a `reason` in its details. Without a `price`,
    costs are estimated from the model's name.
    """

    name: str
    endpoint: Endpoint
    temperature: float = 0.3
    timeout: float = 120.0
    price: Price | None = None
    setting: str = "TRIPDEMO_BASE"  # how its settings' names begin, for advice
    stop: tuple[str, ...] = ()
    grammar: str | None = None
    partial: bool = False
    quirks: Quirks = field(default_factory=Quirks)
    reasoning_effort: str | None = None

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
        return await self._ask(wanted, replies.text_in, partial=self.partial)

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
                return replies.record_in(reply, schema)
            except replies.Unusable:
                if not self.endpoint.embedded and not _has_every_field(reply, schema):
                    self.quirks.ignores_schema = True
                raise

        wanted = self._request(messages, max_tokens, stream)
        return await self._ask(wanted | {"response_format": response_format(schema)}, read)

    async def choose(self, messages: Sequence[Message], options: Sequence[str]) -> dict[str, float]:
        """From a server without logprobs, the option that the model names gets 1, and a note says so."""
        if not options or len({replies.plain(option) for option in options}) < len(options):
            raise ValueError("choose needs options that differ in more than case, spacing and punctuation.")
        model, messages = self._in_a_fork(messages)
        if model is not self:
            return await model.choose(messages, options)
        if "logprobs" not in self.quirks.refused and not self.quirks.room:
            odds, least_mass = _EMBEDDED_ODDS if self.endpoint.embedded else _HOSTED_ODDS
            first = await self._ask(
                self._request(messages, 1, False) | odds,
                lambda reply: replies.only(reply, options),
                partial=True,
            )
            mass = replies.mass_of(first.first_token or (), options)
            if (total := sum(mass.values())) > least_mass:
                return {option: share / total for option, share in mass.items()}
            if first.first_token is None and first.content.strip():
                self.quirks.refused.add("logprobs")
        note("fallback", f"{self.name} gave no logprobs for the options, so its one answer counts in full.")
        *earlier, last = messages
        ask = f"{last['content']}\n\nReply with exactly one of these, and nothing else: {', '.join(options)}"
        wanted = self._request([*earlier, {"role": last["role"], "content": ask}], 64, False)
        chosen = await self._ask(wanted | {"temperature": 0.0}, lambda r: replies.option_in(r, options))
        return {option: float(option == chosen) for option in options}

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
            turn = replies.turn_in(reply)
            self.quirks.calls_in_text |= bool(turn.calls and not reply.calls)
            return turn

        return await self._ask(wanted, read)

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

    async def _ask(
        self, wanted: dict[str, Any], read: Callable[[Completion], T], *, partial: bool = False
    ) -> T:
        """Adapt, retry and repair, each a bounded number of times, until `read` accepts a reply."""
        request = [self.name, wanted]
        if kept := recall(request):  # a resumed step does not pay for the same call again
            return read(Completion(**kept.value))
        failures: Counter[str] = Counter()
        refused_now: set[str] = set()
        budget = None if self.endpoint.embedded or self.endpoint.visitors else BUDGET.get()
        limit = TokenLimit(wanted.get("max_tokens", DEFAULT_LIMIT if budget else None), self.quirks)
        while True:
            reply, body = Completion(), self.quirks.shape(wanted, limit.tokens, refused_now)
            try:
                async with self.endpoint.turn(), charged(budget, body, limit.tokens or 0) as charge:
                    with span("chat", self.name, actor=self.name, inputs=body) as call:
                        fault = None
                        try:
                            await self._receive(wanted, body, reply, partial)
                            answer = read(reply)
                            keep(request, {k: v for k, v in asdict(reply).items() if v and k != "usage"})
                            return answer
                        except replies.Unusable as problem:
                            fault = Fault("invalid_reply", str(problem))
                        except Fault as raised:
                            fault = raised
                        finally:
                            call.output = self._shown(reply)
                            call.usage = usage_of(reply.usage, self.name, self.endpoint.url, self.price)
                            charge.used = _used(charge, call.usage, reply, fault)
                            limit.was_enough(call.usage.output_tokens)
                        # Raised out here so that its context does not hold the server's unfiltered words.
                        failure = self._failure(fault)
                        raise failure
            except ModelFailed as error:
                if "reason" not in error.details:  # a local model that would not start
                    raise
            assert fault
            adapted = limit.move(fault, thought=_thought(reply))
            if not adapted and not self.endpoint.embedded:
                adapted = self.quirks.learn(fault, body, refused_now)
            if adapted:
                note("retry", adapted)
                continue
            failures[fault.kind] += 1
            if fault.kind == "invalid_reply" and failures[fault.kind] < REPLIES:
                said = self.endpoint.quote(fault.said) if reply.finish is None else fault.said
                note("retry", f"{self.name} is asked to repair its reply. {said}")
                wanted = wanted | {"messages": [*wanted["messages"], *_repair(reply, said)]}
                continue
            tries = failures.total() - failures["invalid_reply"]
            wait = (
                FIRST_WAIT * 2 ** (tries - 1) * random.uniform(0.75, 1) if fault.wait is None else fault.wait
            )
            if fault.kind not in ATTEMPTS or tries >= ATTEMPTS[fault.kind] or wait > LONGEST_WAIT:
                raise failure
            note("retry", f"Trying {self.name} again in {wait:.1f} s ({fault.kind.replace('_', ' ')}).")
            await asyncio.sleep(wait)

    async def _receive(
        self, wanted: dict[str, Any], body: dict[str, Any], reply: Completion, partial: bool
    ) -> None:
        streamer = Streamer(as_json="response_format" in wanted)

        def on_text() -> None:
            if streamer.due():
                streamer.show(self.endpoint.safe_to_show(reply.content))

        try:
            async with asyncio.timeout(self.timeout):
                await self.endpoint.send({"model": self.name, **body}, reply, on_text)
        except TimeoutError:
            raise Fault("timeout") from None
        reply.content, reply.reasoning = map(self.endpoint.hide_key, (reply.content, reply.reasoning))
        for call in reply.calls:
            call.update({part: self.endpoint.hide_key(text) for part, text in call.items()})
        if "stop" not in body:
            for stop in self.stop:
                reply.content = reply.content.partition(stop)[0]
        if reply.refusal or reply.finish == "refusal":
            raise Fault("refusal", reply.refusal)
        if reply.finish == "content_filter":
            raise Fault("filtered")
        usable = partial and ("logprobs" in wanted or replies.answer_in(reply))
        if reply.finish == "length" and not usable:
            raise Fault("token_limit")
        if "stream" in wanted:
            streamer.show(replies.answer_in(reply))

    def _shown(self, reply: Completion) -> Any:
        text = self.endpoint.hide_key(reply.content or reply.reasoning)
        if len(reply.text) > MOST_CHARACTERS:
            return f"{text[:2000]}…"
        if reply.calls:
            calls = [{part: self.endpoint.hide_key(said) for part, said in c.items()} for c in reply.calls]
            return {"content": text, "tool_calls": calls}
        return text or None

    def _failure(self, fault: Fault) -> ModelFailed:
        endpoint, said = self.endpoint, self.endpoint.quote(fault.said)
        advice = ADVICE[fault.kind].format(
            model=self.name,
            server=endpoint.label,
            key="the key that you pasted" if endpoint.visitors else endpoint.key_setting,
            url=endpoint.url_setting,
            tier=self.setting,
            timeout=self.timeout,
            timeout_setting="TRIPDEMO_LOCAL_TIMEOUT" if endpoint.embedded else f"{self.setting}_TIMEOUT",
            problem=said,
        )
        quoted = f" It said: {said}" if said and fault.kind != "invalid_reply" else ""
        return ModelFailed(advice + quoted, reason=fault.kind, model=self.name)


def _used(charge: Charge, usage: Usage, reply: Completion, fault: Fault | None) -> int:
    if usage.input_tokens is not None:
        return usage.input_tokens + (usage.output_tokens or 0)
    if fault and (fault.turned_away or (fault.kind == "connection" and not reply.text)):
        return 0
    return min(charge.used, charge.prompt + most_tokens(reply.text)) if reply.finish else charge.used


def _has_every_field(reply: Completion, schema: type[BaseModel]) -> bool:
    required = response_format(schema)["json_schema"]["schema"].get("required", ())
    return all(f'"{name}"' in replies.answer_in(reply) for name in required)


def _thought(reply: Completion) -> bool:
    return replies.thought(reply) or bool(count(reply.usage, "completion_tokens_details", "reasoning_tokens"))


def _repair(reply: Completion, problem: str) -> list[Message]:
    return [
        {"role": "assistant", "content": replies.answer_in(reply) or "(nothing)"},
        {"role": "user", "content": f"That reply cannot be used. {problem} Answer again, in full."},
    ]
