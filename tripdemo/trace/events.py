"""The typed, immutable events that a run emits. Every view and export is a function of these."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, model_validator
from pydantic.alias_generators import to_camel

from tripdemo.trace.upgrading import upgraded

FORMAT_VERSION = 3
TUNED = "tuned"  # the strategy whose score is on the labels' scale, and not on the judges'

Status = Literal["ok", "failed", "cancelled", "interrupted", "waiting"]


class Record(BaseModel):
    """A frozen value whose JSON names are camelCase."""

    model_config = ConfigDict(
        frozen=True, alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True
    )


class Node(Record):
    """A step of the workflow. A loop runs one node many times; each of those runs is a span."""

    id: str
    name: str
    kind: str  # agent, sequence, parallel, loop, vote, cascade, map, route, ask, or a planner's own word
    description: str = ""
    actor: str | None = None
    inputs: tuple[str, ...] = ()
    output: str | None = None
    guardrails: tuple[str, ...] = ()
    rule: str | None = None  # a loop's exit, a vote's strategy, an adaptive agent's switch
    concurrent: bool = False
    children: tuple["Node", ...] = ()
    prompt: str | None = None  # the template of a ModelAgent or a ToolAgent, or an Ask's question
    tools: tuple[str, ...] = ()  # those of a ToolAgent, whose kind is "agent"
    ways: dict[str, str] = Field(default_factory=dict)  # a route's labels, each with its child's name
    primary: bool = False  # the loop that is meant when none is named
    condition: str | None = None  # it runs only if this holds

    def __hash__(self) -> int:
        return hash((self.id, self.children))

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, parents first."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack.extend(reversed(node.children))


class Usage(Record):
    """What a model call used. None is unknown, which is not zero."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    estimated: bool = False  # the cost comes from a price list, not from the provider


class Failure(Record):
    code: str
    message: str
    details: dict[str, Any] = {}
    step: str | None = None  # the name of the step in which it began


class Question(Record):
    """What a waiting run asks of a person."""

    id: str = ""  # an answer names this
    text: str
    reply_schema: dict[str, Any]  # the JSON Schema of an answer
    reply_type: str = ""  # the Python type behind that schema
    step: str  # the name of the Ask
    span: int  # the "ask" span that waits
    data: Any = None  # the values that the question is about
    changed: tuple[str, ...] = ()  # if it is asked again: what is no longer as it was when it was answered

    @model_validator(mode="after")
    def _named(self) -> Self:
        """A question of format 2 goes by its span."""
        self.__dict__["id"] = self.id or str(self.span)
        return self


class Effect(Record):
    """A call of a tool with side effects. Unless it is `done`, nobody knows whether it took effect."""

    id: str
    tool: str
    function: str = ""  # tells apart two tools of one name
    path: str  # of the step that made it
    arguments: dict[str, Any]
    arguments_shape: Any = None
    as_given: bool = False  # the arguments are not yet validated, which is all that format 2 has
    done: bool = False
    result: Any = None
    result_shape: Any = None

    def with_result(self, data: Any, shape: Any) -> Self:
        return self.model_copy(update={"done": True, "result": data, "result_shape": shape})


class ForkPoint(Record):
    """Where a fork leaves the earlier run, and what it changes there."""

    path: str  # of a step, or of the loop that has `round`
    node: str
    round: int | None = None
    input_hash: str | None = None  # with `nth`, tells apart several runs at one path
    nth: int = 0
    replaced: bool = False  # whether `value` takes the place of the step's output or the round's candidate
    value: Any = None
    shape: Any = None  # of `value`
    prompt: str | None = None
    old_prompt: str | None = None  # the message that `prompt` replaces, if the step has no template
    model: str | None = None
    guest: bool = False  # it was made by someone other than the owner of the earlier run
    earlier: tuple["ForkPoint", ...] = ()  # the edits of the forks before it that still hold, oldest first

    @property
    def edits(self) -> tuple["ForkPoint", ...]:
        """The earlier ones, and then its own."""
        return (*self.earlier, self)


class _Event(Record):
    seq: int = 0
    at: float = 0.0  # milliseconds since the run began


class _SpanEvent(_Event):
    span: int = 0
    round: int | None = None  # of the innermost loop, from 1


class RunStarted(_Event):
    type: Literal["run_started"] = "run_started"
    format_version: int = FORMAT_VERSION
    run_id: str
    workflow: str
    epoch_ms: float
    topology: Node
    inputs: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    forked_from: str | None = None
    fork: ForkPoint | None = None
    shapes: dict[str, Any] = Field(default_factory=dict)  # of the inputs that are not plain JSON
    effects: tuple[Effect, ...] = ()  # those of the runs that this one was forked from


class RunResumed(_Event):
    """The same run goes on, after any earlier RunEnded. `at` does not count the pause."""

    type: Literal["run_resumed"] = "run_resumed"
    epoch_ms: float
    answered: int | None = None  # the span whose question `answer` answers
    answer: Any = None
    shape: Any = None  # of `answer`


class RunEnded(_Event):
    # The kit caches its index of a waiting run here, so that an answer need not read every event again.
    __slots__ = ("reading",)

    type: Literal["run_ended"] = "run_ended"
    status: Status
    output: Any = None
    error: Failure | None = None
    question: Question | None = None  # when the status is "waiting"


class SpanStarted(_SpanEvent):
    type: Literal["span_started"] = "span_started"
    parent: int | None = None
    node: str | None = None  # None for a call made inside a step
    name: str
    kind: str  # the node's kind, or "chat", "tool" or "ask"
    actor: str | None = None  # a model's name, "rules" or "code"
    inputs: dict[str, Any] = {}
    reused: bool = False  # taken from the run that this one was forked from
    path: str | None = None  # a step's node with its rounds and items, as in "all/each[0]/polish#2/editor"
    item: int | None = None  # of the innermost map, from 0
    input_hash: str | None = None
    edited: bool = False  # a fork changed its output, prompt or model
    # Hashes of what `inputs` does not show: the state of a foreign object, or all that an answer is for.
    seals: dict[str, str] | None = None


class SpanResumed(_SpanEvent):
    """A span from before a RunResumed runs on, and will end anew."""

    type: Literal["span_resumed"] = "span_resumed"


class SpanEnded(_SpanEvent):
    type: Literal["span_ended"] = "span_ended"
    status: Status
    output: Any = None  # a call's reply
    writes: dict[str, Any] = {}  # what a step itself put into the scope
    changes: dict[str, Any] | None = None  # the JSON and shape of each input that it changed in place
    usage: Usage | None = None
    error: Failure | None = None
    shape: Any = None  # of its result: what makes it again, where that is not plain JSON


class VoteCast(_SpanEvent):
    type: Literal["vote_cast"] = "vote_cast"
    judge: str
    score: float
    suggestions: str = ""
    weight: float = 1.0
    scale: tuple[float, float]
    veto_below: float | None = None  # the judge's floor, if it holds a veto
    label: str | None = Field(default=None, exclude_if=lambda label: label is None)  # in place of a score


class Abstained(_SpanEvent):
    """On the vote's span."""

    type: Literal["abstained"] = "abstained"
    judge: str
    cause: Literal["failed", "late"]
    reason: str


class VotesTallied(_SpanEvent):
    type: Literal["votes_tallied"] = "votes_tallied"
    strategy: str
    score: float
    judges: tuple[str, ...]  # those who voted, in declared order
    scale: tuple[float, float]
    abstained: tuple[str, ...] = ()
    vetoed_by: tuple[str, ...] = ()
    quorum: int | None = None
    candidate: Any = None  # what the innermost loop put to this vote
    label: str | None = Field(default=None, exclude_if=lambda label: label is None)  # the one that won


class RoundDecided(_SpanEvent):
    type: Literal["round_decided"] = "round_decided"
    candidate: Any = None
    score: float | None = None
    threshold: float | None = None
    suggestions: str = ""
    passed: bool
    action: Literal["finish", "revise", "fail", "return_best"]
    best_round: int  # so far
    reused: bool = False
    vetoed_by: tuple[str, ...] = ()


class Revised(_SpanEvent):
    type: Literal["revised"] = "revised"
    before: Any = None
    after: Any = None
    shape: Any = None  # of a picked `after`
    picked: bool = False  # by the person who forked the run, just before this round's vote


class ModelChosen(_SpanEvent):
    type: Literal["model_chosen"] = "model_chosen"
    tier: Literal["base", "enhanced"]
    actor: str
    reason: str
    threshold: float | None = None
    fallback: bool = False


class GuardrailDecided(_SpanEvent):
    type: Literal["guardrail_decided"] = "guardrail_decided"
    guardrail: str
    action: Literal["accept", "rewrite", "annotate", "retry", "block"]
    reason: str = ""
    attempt: int = 1


class RouteChosen(_SpanEvent):
    type: Literal["route_chosen"] = "route_chosen"
    label: str
    step: str


class RungTried(_SpanEvent):
    """On a cascade's span, after each of its steps that ran."""

    type: Literal["rung_tried"] = "rung_tried"
    step: str
    sure: bool
    reason: str = ""
    left: tuple[str, ...] = ()  # the steps after it, which are spared if it is sure
    saved: float | None = None  # their share of what all the steps cost, if that was tuned with


class Asked(_SpanEvent):
    """On an "ask" span, whose output will be the answer."""

    type: Literal["asked"] = "asked"
    question: Question


class Remembered(_SpanEvent):
    """A finished call's result, kept so that a resumed run need not make the call again."""

    type: Literal["remembered"] = "remembered"
    key: str
    value: Any = None


class EffectMarked(_SpanEvent):
    """A tool with side effects began, refused the call itself, or was spared by an earlier `effect`."""

    type: Literal["effect_marked"] = "effect_marked"
    state: Literal["began", "stopped", "reused"]
    effect: Effect | None = None


class Noted(_SpanEvent):
    type: Literal["noted"] = "noted"
    topic: str  # such as "skill", "facts", "retry" or "fallback"
    text: str
    data: Any = None


class TextStreamed(_SpanEvent):
    type: Literal["text_streamed"] = "text_streamed"
    text: str  # the next piece of the reply


SpanEvent = (
    VoteCast
    | Abstained
    | VotesTallied
    | RoundDecided
    | Revised
    | ModelChosen
    | GuardrailDecided
    | RouteChosen
    | RungTried
    | Asked
    | Noted
)
JournalEntry = Remembered | EffectMarked  # for resuming; no view shows them
InSpan = SpanStarted | SpanResumed | SpanEnded | TextStreamed | SpanEvent | JournalEntry
Event = RunStarted | RunResumed | RunEnded | InSpan

_Events = list[Annotated[Event, Field(discriminator="type")]]

BATCH: TypeAdapter[list[Event]] = TypeAdapter(_Events)  # for a part of a run, which `upgraded` has yet to see
EVENTS: TypeAdapter[list[Event]] = TypeAdapter(Annotated[_Events, AfterValidator(upgraded)])
