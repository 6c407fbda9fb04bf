"""A gate that you write yourself: a policy for each tool, and closed questions for a decision model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from tripdemo.flow import ToolCall
from tripdemo.gate.base import BaseGate, Evidence, any_mismatch, without_words
from tripdemo.gate.policy import Finding, Review, Scores, denied, doubt, judge
from tripdemo.models.decisions import Choice, DecisionModel, State, YesNo
from tripdemo.settings import GateSettings

MESSAGE = "Customer"


class ToolPolicy:
    """What the gate knows of one tool. Subclass it, set the attributes, and override what the tool needs.

    `intent` is the option of the gate's intent question that the tool serves. The alignment is the
    lowest probability of yes over `questions`, so word each so that yes means "go ahead".
    A call goes to review if it has an argument that neither `compare` nor `state` reads.
    """

    name: str
    arguments: tuple[str, ...]
    intent: str
    questions: Mapping[str, YesNo] = MappingProxyType({})

    def refuse(self, call: ToolCall) -> Review | None:
        """Rule 1: `denied(...)` if the arguments are not acceptable. Their keys are already checked."""
        return None

    def compare(self, call: ToolCall) -> Sequence[Finding]:
        """What code can tell by comparing the arguments with the user's words."""
        return ()

    def state(self, call: ToolCall) -> State:
        """What the model is shown."""
        return {MESSAGE: call.user_request}

    def over_limit(self, call: ToolCall) -> str | None:
        """Rule 5: why a person must approve this call, even though the user asked for it."""
        return None


class Gate(BaseGate):
    """Pass it to `Tool(guardrails=[...])`, or call `assess`. With no model, nothing is allowed."""

    def __init__(
        self,
        model: DecisionModel | None,
        intent: Choice,
        policies: Iterable[ToolPolicy],
        settings: GateSettings | None = None,
    ) -> None:
        super().__init__(model, settings)
        self._intent, self.policies = intent, {policy.name: policy for policy in policies}
        for policy in self.policies.values():
            if policy.intent not in intent.options or not policy.questions or "intent" in policy.questions:
                raise ValueError(
                    f"{policy.name} needs one of the intents {', '.join(intent.options)}, "
                    "and at least one question, none of them named 'intent'."
                )

    def refuse(self, call: ToolCall) -> Review | None:
        policy = self.policies.get(call.tool_name)
        if policy is None:
            return denied("UNKNOWN_TOOL", f"The tools are {' and '.join(self.policies)}.")
        if set(call.arguments) != set(policy.arguments):
            return denied(
                "INVALID_ARGUMENTS", f"{policy.name} takes exactly {' and '.join(policy.arguments)}."
            )
        return without_words(call) or policy.refuse(call)

    async def weigh(self, call: ToolCall) -> Evidence:
        policy = self.policies[call.tool_name]
        findings = policy.compare(call)
        questions = {} if any_mismatch(findings) else policy.questions
        answers = await self.model.decide(policy.state(call), {"intent": self._intent, **questions})
        return answers["intent"].probabilities, {name: answers[name].yes for name in questions}, findings

    def judge(self, call: ToolCall, scores: Scores, findings: Iterable[Finding] = ()) -> Review:
        policy = self.policies[call.tool_name]
        found = (*findings, *_unchecked(policy, call))
        settings = self.settings.model_copy(update={"allow_at": self.threshold(scores)})
        return judge(scores, found, policy.intent, policy.over_limit(call), settings)


class _Watched(dict[str, Any]):
    """Arguments that note which of their values are read."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        super().__init__(arguments)
        self.read: set[str] = set()

    def __getitem__(self, key: str) -> Any:
        self.read.add(key)
        return super().__getitem__(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())  # without this, `**` and `dict()` would not go through __getitem__

    def __repr__(self) -> str:
        return repr(dict(self))

    get, items, values = Mapping.get, Mapping.items, Mapping.values  # type: ignore[assignment]


def _unchecked(policy: ToolPolicy, call: ToolCall) -> Iterator[Finding]:
    watched = call.model_copy(update={"arguments": (arguments := _Watched(call.arguments))})
    compared = {finding.about for finding in policy.compare(watched)}
    state = policy.state(call)
    if set(state) <= {key for question in policy.questions.values() for key in question.reads or state}:
        policy.state(watched)
    for name in sorted(call.arguments.keys() - arguments.read - compared):
        text = f"Nothing checks {name} against the request: the policy's `compare` or `state` must read it."
        yield doubt(text, name)
