"""An agent whose model calls tools, turn after turn, until it has an answer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from string import Formatter
from typing import Any, Literal

from tripdemo.errors import InvalidRequest, ModelFailed, NotFound, WiringError
from tripdemo.flow.adaptive import FALLBACK
from tripdemo.flow.calling import call
from tripdemo.flow.effects import ToolDeclined, done_so_far, spelt
from tripdemo.flow.guarding import ToolBlocked
from tripdemo.flow.guardrails import REJECTIONS, Guardrail
from tripdemo.flow.metering import metered
from tripdemo.flow.model import Prompted, as_text, conversation
from tripdemo.flow.planner import together
from tripdemo.flow.proposals import FAILED, ToolResult, Words, arguments_in
from tripdemo.flow.replay.edits import edited
from tripdemo.flow.replay.memo import once
from tripdemo.flow.step import Scope, Step
from tripdemo.flow.templates import fields_of
from tripdemo.flow.tool_model import ToolModel, ToolRequest, ToolSpec, Turn
from tripdemo.flow.tools import Tool
from tripdemo.trace.events import Record
from tripdemo.trace.exact import digest
from tripdemo.trace.recorder import current, note, within
from tripdemo.words import counted

_ACTED = "turns with side effects"  # in the scope of one run of a ToolAgent, where no template can name it


class ToolUse(Record):
    """What became of a call that the model asked for. `reason` says why it has no `result`, or
    that a person corrected its `arguments`.
    """

    name: str
    arguments: dict[str, Any]
    outcome: Literal["ok", "invalid", "blocked", "declined"]
    result: Any = None
    reason: str = ""
    verdict: Any = None  # of the guardrail that stopped or held it


@dataclass
class _Acted:
    """The turns in which an agent's earlier attempts had side effects, and how many they had."""

    messages: list[Mapping[str, Any]] = field(default_factory=list)
    effects: int = 0


class ToolAgent(Prompted):
    """Fills `prompt` from the scope, and lets `model` call `tools` until it replies in text.

    The calls of one turn run at once. The model is told of a call with bad arguments, one that a guardrail
    or a person stopped, and one whose tool raised InvalidRequest or NotFound. Any other error fails the
    step, as does a model that still wants tools after `max_turns` replies.

    Guardrails are shown `user_request`, a template for the user's own words. By default that is the prompt,
    which may then hold only the workflow's inputs. `history` names earlier messages, as "history" or
    "request.history" does, and guardrails see the user's among them too. `finish` sees every `ToolUse` so
    far after each turn's calls, and anything but None that it returns is the output.

    A model that is asked again, or that takes over from another, is shown the side effects so far.
    """

    def __init__(
        self,
        name: str,
        model: ToolModel,
        prompt: str,
        *,
        tools: Iterable[Tool | Callable[..., Any]],
        max_turns: int = 8,
        output: str | None = None,
        system: str = "",
        user_request: str | None = None,
        history: str | None = None,
        finish: Callable[[list[ToolUse]], Any] | None = None,
        max_tokens: int | None = None,
        guardrails: Iterable[Guardrail] = (),
        description: str = "",
    ) -> None:
        reads = [*fields_of(name, prompt), *fields_of(name, user_request or "")]
        reads += [history.partition(".")[0]] if history else []
        super().__init__(
            name,
            self._produce,
            output=output,
            inputs=reads,
            actor=model.name,
            guardrails=guardrails,
            returns=Any if finish else str,
            description=description,
        )
        given = [tool if isinstance(tool, Tool) else Tool(tool) for tool in tools]
        self._tools = {tool.name: tool for tool in given}
        if not given or len(self._tools) < len(given):
            raise WiringError(f"{name} needs at least one tool, and no two with the same name.")
        if not isinstance(max_turns, int) or max_turns < 1:
            raise WiringError(f"{name}: max_turns is a whole number, 1 or more.")
        self._specs = [
            ToolSpec(
                name=tool.name, description=tool.description, parameters=tool.parameters.model_json_schema()
            )
            for tool in given
        ]
        self._model, self._prompt, self._system, self._max_tokens = model, prompt, system, max_tokens
        self._user_request, self._history, self._finish = user_request, history, finish
        self._max_turns, self._tool_names = max_turns, tuple(self._tools)
        self.rule = f"at most {counted(max_turns, 'turn')}"

    def check_in(self, inputs: Iterable[str], steps: Iterable[Step]) -> None:
        """What a model wrote must never pass for the user's words, and any step may have asked one."""
        if not any(tool._guardrails for tool in self._tools.values()):
            return
        writers = {step.output: step for step in steps if step is not self}
        history = f"{{{self._history}}}" if self._history else ""
        for key in fields_of(self.name, (self._user_request or "") + history):
            writer = writers.get(key)
            if writer and (isinstance(writer, Prompted) or getattr(writer, "actor", "code") != "code"):
                raise WiringError(
                    f"The user_request or history of {self.name} holds {key!r}, which a model writes in "
                    f"{writer.name}. It must hold the user's own words."
                )
        for key in fields_of(self.name, self._prompt):
            if not self._user_request and (key in writers or key not in inputs):
                raise WiringError(
                    f"{self.name} has guarded tools, and its prompt holds {key!r}, which another step gives. "
                    'Name the user\'s own words, as in user_request="{message}".'
                )

    async def _work(self, scope: Scope) -> Any:
        return await super()._work({**scope, _ACTED: _Acted()})

    async def _produce(self, scope: Scope) -> Any:
        messages: list[Mapping[str, Any]] = []
        if self._system:
            messages.append({"role": "system", "content": self._system})
        messages += Formatter().get_field(self._history, (), scope)[0] if self._history else ()
        before = len(messages)
        prompt, *rejected = conversation(self._filled(scope), rejections=scope[REJECTIONS])
        acted: _Acted = scope[_ACTED]
        messages += [prompt, *_done_so_far(acted), *rejected]
        words, uses = (self._user_request or self._prompt).format_map(scope), list[ToolUse]()
        for number in range(1, self._max_turns + 1):
            place = f"@{len(scope[REJECTIONS])}.{number}"
            turn = await self._turn(place, messages)
            if not turn.calls:
                return turn.text
            if number == self._max_turns and self._finish is None:
                break  # no call is made whose result nobody would read
            # The prompt and the rejections are sent as the user's, but are not their words.
            context: list[Any] = messages[:before]
            context += (each for each in messages[before:] if each["role"] != "user")
            # A call that a person corrected counts as made both ways, so that neither is made again unseen.
            corrected = (use for use in uses if use.outcome == "ok" and use.reason)
            context += (ToolResult(tool_name=use.name, arguments=use.arguments) for use in corrected)
            calls = (
                self._use(f"{place}.{n}", request, [*context, *self._twins(turn.calls[:n], request), words])
                for n, request in enumerate(turn.calls)
            )
            outcomes = await together(calls)
            for outcome in outcomes:
                if isinstance(outcome, Exception):
                    raise outcome
            done = [use for use in outcomes if isinstance(use, ToolUse)]
            uses += done
            if self._finish and (ending := await call(self._finish, list(uses))) is not None:
                return ending
            messages += (exchange := _exchange(turn, done))
            if effects := sum(use.outcome == "ok" and self._tools[use.name]._side_effects for use in done):
                acted.messages += exchange
                acted.effects += effects
        raise ModelFailed(
            f"{self.name} still wanted tools after {self._max_turns} turns.", reason="turn_limit"
        )

    async def _turn(self, place: str, so_far: Sequence[Mapping[str, Any]]) -> Turn:
        model, messages = edited(self._model, list(so_far))
        act = partial(model.act, messages, self._specs, max_tokens=self._max_tokens)
        turn: Turn = await once(_key(place), lambda: metered(model.name, messages, act))
        return turn

    async def _use(self, place: str, request: ToolRequest, words: Words) -> ToolUse | Exception:
        """An error is returned, so that the turn's other calls are not cut off halfway through an effect."""
        try:
            key = _key(place)
            with within(place):
                # A call that was made is in the journal by itself.
                return await once(
                    key, lambda: self._try(request, words), stands=lambda use: use.outcome != "ok"
                )
        except Exception as error:
            return error

    async def _try(self, request: ToolRequest, words: Words) -> ToolUse:
        arguments: dict[str, Any] = {}

        def use(outcome: Any, **more: Any) -> ToolUse:
            return ToolUse(name=request.name, arguments=arguments, outcome=outcome, **more)

        try:
            tool, arguments = self._understood(request)
        except ValueError as error:
            note("retry", f"{self.name} is told that its call was not valid. {error}", request)
            return use("invalid", reason=str(error))
        try:
            proposed = dict(arguments)
            # A model reads only the result's JSON, which can always be kept.
            result = await tool._visit(arguments, words, ask=True, as_json=self._finish is None)
            changed = (
                "" if arguments == proposed else f"A person corrected it to {spelt(tool.name, arguments)}."
            )
            return use("ok", result=result, reason=changed)
        except (InvalidRequest, NotFound) as error:
            return use("invalid", reason=error.message)
        except ToolBlocked as error:
            return use("blocked", reason=error.message, verdict=error.verdict)
        except ToolDeclined as error:
            return use("declined", reason=error.message, verdict=error.details.get("verdict"))

    def _twins(self, others: Sequence[ToolRequest], request: ToolRequest) -> list[Mapping[str, Any]]:
        """The calls of one turn run at once, so a guardrail is shown an earlier twin of this one as made."""
        tool, wanted = self._tools.get(request.name), arguments_in(request.arguments) or {}
        alike = (each for each in others if each.name == request.name)
        same = tuple(
            each for each in alike if tool and tool._is_same(arguments_in(each.arguments) or {}, wanted)
        )
        made = [ToolUse(name=request.name, arguments=wanted, outcome="ok")] * len(same)
        return _exchange(Turn(calls=same), made)

    def _understood(self, request: ToolRequest) -> tuple[Tool, dict[str, Any]]:
        if request.name not in self._tools:
            raise ValueError(f"There is no tool {request.name!r}. The tools are: {', '.join(self._tools)}.")
        if (arguments := arguments_in(request.arguments)) is None:
            raise ValueError(f"The arguments of {request.name} must be one JSON object.")
        return self._tools[request.name], arguments


def _key(place: str) -> str:
    """A base worker's turns are not those of the enhanced one that it took over from."""
    return FALLBACK + place if current().path.endswith(FALLBACK) else place


def _done_so_far(own: _Acted) -> list[Mapping[str, Any]]:
    """The side effects of the attempts that were thrown away.

    The model's own turns keep their signatures. The effects of another worker are made into one turn.
    """
    effects = done_so_far()
    if len(effects) <= own.effects:
        return own.messages
    calls = tuple(ToolRequest(id=digest(each.id)[:9], name=each.tool, arguments="") for each in effects)
    uses = [ToolUse(name=e.tool, arguments=e.arguments, outcome="ok", result=e.result) for e in effects]
    return _exchange(Turn(calls=calls), uses)


def _exchange(turn: Turn, uses: Sequence[ToolUse]) -> list[Mapping[str, Any]]:
    calls = [
        {
            **asked.opaque,
            "id": asked.id,
            "type": "function",
            "function": {
                **asked.opaque.get("function", {}),
                "name": asked.name,
                "arguments": _as_sent(asked, use),
            },
        }
        for asked, use in zip(turn.calls, uses, strict=True)
    ]
    replies = [
        {
            "role": "tool",
            "tool_call_id": asked.id,
            "content": _told(use),
        }
        for asked, use in zip(turn.calls, uses, strict=True)
    ]
    return [{"role": "assistant", "content": turn.text or None, **turn.opaque, "tool_calls": calls}, *replies]


def _told(use: ToolUse) -> str:
    if use.outcome != "ok":
        return FAILED + use.reason
    return f"{use.reason}\n{as_text(use.result)}" if use.reason else as_text(use.result)


def _as_sent(asked: ToolRequest, use: ToolUse) -> str:
    """The model's own text, unless it is not JSON: some servers refuse a conversation that holds such."""
    return asked.arguments if asked.arguments and use.arguments else as_text(use.arguments)
