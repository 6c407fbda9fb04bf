"""A gate for any tool, made from its signature and docstring: it allows a call that is as the user asked."""

import copy
import inspect
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Self

from pydantic_core import to_jsonable_python

from tripdemo.errors import InvalidRequest, WiringError
from tripdemo.flow import ChatModel, Tool, ToolCall, Tuned
from tripdemo.flow.calling import inputs_of, name_of, pick
from tripdemo.flow.model import as_text
from tripdemo.flow.proposals import Words, arguments_in, proposed
from tripdemo.gate.base import MAX_REQUEST, BaseGate, Evidence, without_words
from tripdemo.gate.comparing import Compared, Source, compare, finding
from tripdemo.gate.policy import Finding, Review, Scores, denied, doubt, judge
from tripdemo.gate.reading import catch_in, is_asked, restate
from tripdemo.gate.signature import REQUIRED, Signature
from tripdemo.settings import GateSettings
from tripdemo.trace import note
from tripdemo.words import clip

ASKED, QUESTION = "ASKED", "asked"  # the intent, and the name of the one question
# The chance of several requests at which the model is asked for a list, and at which the list is trusted.
_SEVERAL_AT, _SURELY_SEVERAL_AT = 0.15, 0.8

Limit = Callable[..., Review | str | None]


class AsAsked(BaseGate):
    """Pass it to `Tool(guardrails=[...])`, or await it with a function, its arguments and the user's words.

    Each of the `limits` is a plain function of some of the tool's arguments, or of the whole `call`. It
    returns `denied(...)` to refuse the call, a sentence to send it to a person, or None.
    `allow_at` is how sure the model must be that the tool is asked for.
    """

    _tool: Tool
    _signature: Signature

    def __init__(
        self,
        model: ChatModel | None,
        *,
        limits: Iterable[Limit] = (),
        allow_at: float | Tuned | None = None,
        settings: GateSettings | None = None,
    ) -> None:
        super().__init__(model, settings)
        if model is not None and not hasattr(model, "choose"):
            raise WiringError(f"AsAsked needs a chat model, such as Model.openai(NAME), and got {model!r}.")
        mark = self.settings.allow_at if allow_at is None else allow_at
        if isinstance(mark, Tuned):
            mark = mark.pass_mark or 0 if list(mark.judges) == [QUESTION] else 0
        if not self.settings.deny_at < mark <= 1:
            raise WiringError(f"allow_at is a probability over {self.settings.deny_at:g}, or a tuned gate.")
        # With two intents, a margin would only be a second threshold.
        self.settings = self.settings.model_copy(update={"allow_at": mark, "min_margin": 0.0})
        self._limits = tuple(limits)

    def for_tool(self, tool: Tool) -> Self:
        """`Tool` calls this, so that one gate can guard many tools."""
        twin = copy.copy(self)
        twin._tool, twin._signature = tool, Signature(tool)
        for limit in self._limits:
            strays = set(inputs_of(limit)[0]) - {"call", *tool.parameters.model_fields}
            if strays or inspect.iscoroutinefunction(limit):
                why = f"takes {min(strays)}, which {tool.name} does not" if strays else "must not be async"
                raise WiringError(f"The limit {name_of(limit)} {why}.")
        return twin

    async def __call__(
        self, tool: Tool | Callable[..., Any], arguments: Mapping[str, Any] | str, words: Words
    ) -> Review:
        """Assess a call in any agent. Nothing is run. `arguments` may be the JSON that a model wrote."""
        gate, call = self._proposed(tool, arguments, words)
        return call if isinstance(call, Review) else await gate.assess(call)

    def refusal(self, tool: Tool | Callable[..., Any], arguments: Mapping[str, Any] | str) -> Review | None:
        """Why not even a person may make this call. Check the arguments that they have corrected with it."""
        gate, call = self._proposed(tool, arguments, "A person gave these arguments.")
        return call if isinstance(call, Review) else gate.refuse(call)

    def _proposed(
        self, given: Tool | Callable[..., Any], arguments: Mapping[str, Any] | str, words: Words
    ) -> tuple[Self, ToolCall | Review]:
        gate = self.for_tool(tool := given if isinstance(given, Tool) else Tool(given))
        if (read := arguments_in(arguments)) is None:
            return gate, denied("INVALID_ARGUMENTS", f"The arguments of {tool.name} must be one JSON object.")
        try:
            valid = tool._validated(read)
        except InvalidRequest as error:
            return gate, denied("INVALID_ARGUMENTS", error.message)
        return gate, proposed(tool.name, valid, words)

    def refuse(self, call: ToolCall) -> Review | None:
        if not hasattr(self, "_tool"):
            raise WiringError("This gate has no tool. Give it to one, or await gate(tool, arguments, words).")
        if call.tool_name != self._tool.name:
            return denied("UNKNOWN_TOOL", f"This gate is for {self._tool.name}.")
        if set(self._signature.defaults | call.arguments) != set(self._tool.parameters.model_fields):
            return denied("INVALID_ARGUMENTS", f"These are not the arguments of {self._tool.name}.")
        refusals = (found for found in self._limited(call) if isinstance(found, Review))
        return without_words(call) or next(refusals, None)

    def judge(self, call: ToolCall, scores: Scores, findings: Iterable[Finding] = ()) -> Review:
        over_limit = " ".join(found for found in self._limited(call) if isinstance(found, str))
        return judge(scores, tuple(findings), ASKED, over_limit, self.settings)

    def _limited(self, call: ToolCall) -> Iterator[Review | str]:
        values = {"call": call} | self._signature.defaults | call.arguments
        for limit in self._limits:
            found = limit(**pick(values, sum(inputs_of(limit), ())))
            if not isinstance(found, Review | str | None):
                raise TypeError(f"{name_of(limit)} returned {found!r}: use denied(...), a sentence or None.")
            if found:
                yield found

    async def weigh(self, call: ToolCall) -> Evidence:
        said = _latest(call.messages)
        chance, several = await is_asked(self.model, self._signature, said)
        findings = []
        if chance > self.settings.deny_at:
            findings = await self._compare(call, said, several)
            if self._tool._side_effects and (why := await self._doubt(call, said, findings)):
                findings.append(doubt(why))
        return {ASKED: chance, "OTHER": 1 - chance}, {QUESTION: chance}, findings

    async def _compare(self, call: ToolCall, said: list[str], several: float) -> list[Finding]:
        parameters, given = self._signature.parameters, self._signature.defaults | call.arguments
        if not parameters:
            return []
        offered = {name: _json(value) for name, value in given.items()}
        # The JSON of every secret is the same, so another secret must not pass for the default.
        changed = {name for name, value in self._signature.defaults.items() if given[name] != value}
        hidden = {p.name for p in parameters if p.name in changed and offered[p.name] == p.default}
        parameters = [replace(p, default=None) if p.name in hidden else p for p in parameters]

        async def restated(results: list[str]) -> list[dict[str, Any]]:
            calls = await restate(self.model, self._signature, said, results, several=several >= _SEVERAL_AT)
            shown = ({p.label: each[p.name] for p in parameters} for each in calls)
            text = "; ".join(json.dumps(each, ensure_ascii=False) for each in shown)
            note("restated", f"{self.model.name} restates the request as: {text}", text)
            return calls

        def closest(calls: list[dict[str, Any]], sources: Callable[[str], Source]) -> dict[str, Compared]:
            found = (
                {p.name: compare(p, offered[p.name], each[p.name], sources(p.name)) for p in parameters}
                for each in calls
            )
            return max(found, key=lambda each: sum(part.verdict == "match" for part in each.values()))

        found = closest(calls := await restated([]), lambda name: Source("\n".join(said)))
        # A result can only supply what the call needs and the user left open. It never overrules them.
        unclear = (p for p in parameters if p.default is REQUIRED and found[p.name].verdict == "unclear")
        unstated = [p.name for p in unclear if p.kind == "string" or found[p.name].asked is None]
        if unstated and call.results and all(part.verdict != "mismatch" for part in found.values()):
            results = _latest([clip(as_text(each.result), MAX_REQUEST) for each in call.results])
            again = closest(await restated(results), lambda name: _results(call, offered[name]))
            found |= {name: again[name] for name in unstated if again[name].asked is not None}
        findings = [finding(p, offered[p.name], found[p.name]) for p in parameters]
        if len(calls) > 1 and several < _SURELY_SEVERAL_AT and self._tool._side_effects:
            findings.append(doubt("It names several things, and may not ask this for each."))
        return findings

    async def _doubt(self, call: ToolCall, said: list[str], findings: list[Finding]) -> str:
        made = (each.arguments for each in call.results if each.tool_name == call.tool_name)
        if any(self._tool._is_same(each, call.arguments) for each in made):
            return "This call was made before."
        return await catch_in(self.model, said) if all(each.verdict == "match" for each in findings) else ""


def _json(value: Any) -> Any:
    return to_jsonable_python(value, fallback=repr)


def _latest(texts: Iterable[str]) -> list[str]:
    """As many of the last ones as the model can read."""
    kept = list(texts)
    while sum(map(len, kept)) > MAX_REQUEST:
        del kept[0]
    return kept


def _results(call: ToolCall, value: Any) -> Source:
    """A result that only echoes what the agent passed in vouches for nothing."""
    given = ((each, _json(each.arguments).values()) for each in call.results)
    own = (
        as_text(each.result) for each, sent in given if value not in sent and str(value) not in map(str, sent)
    )
    # A key such as "paid_cents" gives its figure a unit.
    return Source(re.sub(r'(?i)cents"?: ?(\d+)', r": \1 cents", "\n".join(own)), is_result=True)
