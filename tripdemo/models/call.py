"""One call to a model: its requests are adapted, retried and repaired until a reply will do."""

import asyncio
import math
import random
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from tripdemo import thinking
from tripdemo.errors import ModelFailed
from tripdemo.flow.replay.memo import keep, recall
from tripdemo.models import replies
from tripdemo.models.budget import BUDGET, DEFAULT_LIMIT, Charge, charged, most_tokens
from tripdemo.models.completion import MOST_CHARACTERS, Completion
from tripdemo.models.faults import ADVICE, ATTEMPTS, Fault
from tripdemo.models.prices import count, usage_of
from tripdemo.models.streaming import Streamer
from tripdemo.models.token_limit import TokenLimit
from tripdemo.trace import Usage, note, span
from tripdemo.words import duration, with_full_stop

if TYPE_CHECKING:
    from tripdemo.models.chat import Model

T = TypeVar("T")

REPAIRS = 2
FIRST_WAIT = 0.5  # seconds before a retry, doubling
LONGEST_WAIT = 30.0  # asked to wait longer, a visitor is better told at once


class Call:
    """`wanted` is the request as we would like to send it. With `partial`, a reply may be cut short."""

    def __init__(self, model: "Model", wanted: dict[str, Any], *, partial: bool = False) -> None:
        self._model, self._endpoint, self._quirks = model, model.endpoint, model.quirks
        self._wanted, self._partial = wanted, partial
        self._budget = None if model.endpoint.embedded or model.endpoint.visitors else BUDGET.get()
        self._limit = TokenLimit(
            wanted.get("max_tokens", DEFAULT_LIMIT if self._budget else None), model.quirks
        )
        self._dropped = model.quirks.dropped_before(wanted)
        self._repairs = self._failures = 0

    async def answer(self, read: Callable[[Completion], T]) -> T:
        """What `read` makes of the first reply that it accepts. It rejects one by raising Unusable."""
        request = [self._model.name, self._wanted]
        if kept := recall(request):  # a resumed step does not pay for the same call again
            return read(Completion(**kept.value))
        while True:
            reply, body = Completion(), self._quirks.shape(self._wanted, self._limit.tokens, self._dropped)
            outcome = await self._attempt(body, reply, read)
            if not isinstance(outcome, Fault):
                break
            await self._recover(outcome, body, reply)
        self._quirks.worked(self._wanted, self._dropped)
        if "logprobs" not in self._wanted:  # those are long, and `choose` keeps its own result
            keep(request, {name: value for name, value in vars(reply).items() if value and name != "usage"})
        return outcome

    async def _attempt(
        self, body: dict[str, Any], reply: Completion, read: Callable[[Completion], T]
    ) -> T | Fault:
        """One request, in a span of its own."""
        model, fault = self._model, None
        try:
            async with self._endpoint.turn(), charged(self._budget, body, self._limit.tokens or 0) as charge:
                with span("chat", model.name, actor=model.name, inputs=body) as call:
                    try:
                        await self._receive(body, reply)
                        return read(reply)
                    except replies.Unusable as problem:
                        fault = Fault("invalid_reply", str(problem))
                    except Fault as raised:
                        fault = raised
                    finally:
                        call.output = self._shown(reply)
                        call.usage = usage_of(reply.usage, model.name, self._endpoint.url, model.price)
                        charge.used = _used(charge, call.usage, reply, fault)
                        self._limit.was_enough(call.usage.output_tokens)
                    raise self._failure(fault)  # marks the span as failed
        except ModelFailed:
            if fault is None:  # a local model that would not start
                raise
        return fault

    async def _recover(self, fault: Fault, body: dict[str, Any], reply: Completion) -> None:
        """Get ready for another attempt, or raise ModelFailed if none could help."""
        name = self._model.name
        if fault.kind == "invalid_reply" and self._repairs < REPAIRS:
            problem = self._endpoint.quote(fault.said) if reply.finish is None else fault.said
            note("retry", f"{name} is asked to repair its reply. {problem}")
            repair = [
                {"role": "assistant", "content": replies.answer_in(reply) or "(nothing)"},
                {"role": "user", "content": f"That reply cannot be used. {problem} Answer again, in full."},
            ]
            self._wanted = self._wanted | {"messages": [*self._wanted["messages"], *repair]}
            self._repairs += 1
            return
        reasoned = replies.thought(reply) or count(
            reply.usage, "completion_tokens_details", "reasoning_tokens"
        )
        adapted = self._limit.move(fault, thought=bool(reasoned))
        if not adapted and not self._endpoint.embedded:
            adapted = self._quirks.learn(fault, body, self._dropped)
        if adapted:
            note("retry", adapted)
            return
        self._failures = tries = self._failures + 1
        wait = FIRST_WAIT * 2 ** (tries - 1) * random.uniform(0.75, 1) if fault.wait is None else fault.wait
        if fault.kind not in ATTEMPTS or tries >= ATTEMPTS[fault.kind] or wait > LONGEST_WAIT:
            raise self._failure(fault)
        note("retry", f"Trying {name} again in {wait:.1f} s ({fault.kind.replace('_', ' ')}).")
        await asyncio.sleep(wait)

    async def _receive(self, body: dict[str, Any], reply: Completion) -> None:
        endpoint, streamer = self._endpoint, Streamer(as_json="response_format" in self._wanted)

        def on_text() -> None:
            if streamer.due():
                streamer.show_so_far(endpoint.safe_to_show(reply.content))

        try:
            async with asyncio.timeout(self._model.timeout):
                await endpoint.send({"model": self._model.name, **body}, reply, on_text)
        except TimeoutError:
            raise Fault("timeout") from None
        finally:
            for part in ("content", "reasoning", "calls", "opaque"):
                setattr(reply, part, endpoint.hide_key(getattr(reply, part)))
        if "stop" not in body:
            for stop in self._model.stop:
                reply.content = reply.content.partition(stop)[0]
        if reply.refusal or reply.finish == "refusal":
            raise Fault("refusal", reply.refusal)
        if reply.finish == "content_filter":
            raise Fault("filtered")
        usable = self._partial and ("logprobs" in self._wanted or replies.answer_in(reply))
        if reply.finish == "length" and not usable:
            raise Fault("token_limit")
        if "stream" in self._wanted:
            streamer.show(replies.answer_in(reply))

    def _shown(self, reply: Completion) -> Any:
        """The span's output: the text alone, or a message that has the reasoning and the calls apart."""
        if len(reply.text) > MOST_CHARACTERS:
            return f"{(reply.content or reply.reasoning)[:2000]}…"
        thought, answer = thinking.split(reply.content)
        message = {
            "reasoning": reply.reasoning or reply.thinking_parts or thought,
            "tool_calls": [
                {part: call[part] for part in ("id", "name", "arguments")} for call in reply.calls
            ],
        }
        apart = {name: value for name, value in message.items() if value}
        return {"content": answer, **apart} if apart else answer or None

    def _failure(self, fault: Fault) -> ModelFailed:
        if fault.kind == "token_limit" and self._limit.short_of_credit:
            fault = self._limit.short_of_credit
        model, endpoint, said = self._model, self._endpoint, self._endpoint.quote(fault.said)
        timeout_setting = f"{model.setting}_TIMEOUT" if model.setting else "the model's timeout"
        advice = ADVICE[fault.kind].format(
            model=model.name,
            server=endpoint.label,
            key="the key that you pasted" if endpoint.visitors else endpoint.key_setting,
            url=endpoint.url_setting,
            model_setting=f"{model.setting}_MODEL" if model.setting else "the model's name",
            timeout=model.timeout,
            timeout_setting="TRIPDEMO_LOCAL_TIMEOUT" if endpoint.embedded else timeout_setting,
            problem=said,
            wait=duration(math.ceil(fault.wait / 60)) if fault.wait and fault.wait > 60 else "a little",
        )
        quoted = f" It said: {with_full_stop(said)}" if said and fault.kind != "invalid_reply" else ""
        return ModelFailed(advice + quoted, reason=fault.kind, model=model.name)


def _used(charge: Charge, usage: Usage, reply: Completion, fault: Fault | None) -> int:
    if usage.input_tokens is not None:
        return usage.input_tokens + (usage.output_tokens or 0)
    if fault and (fault.turned_away or (fault.kind == "connection" and not reply.text)):
        return 0
    return min(charge.used, charge.prompt + most_tokens(reply.text)) if reply.finish else charge.used
