"""The gate: a tool guardrail that checks a call in code, asks a decision model, and applies the policy."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

from tripdemo.errors import ModelFailed, ModelRequired
from tripdemo.flow import ToolCall
from tripdemo.gate.policy import Finding, Review, Scores, denied, judge, margin_of, unavailable
from tripdemo.models.decisions import Choice, DecisionModel, State, YesNo
from tripdemo.settings import GateSettings
from tripdemo.trace import note

MAX_REQUEST = 2000
MESSAGE = "Customer"

# How likely each intent is, the probability of yes for each question, and what code found.
Evidence = tuple[dict[str, float], dict[str, float], Sequence[Finding]]


class ToolPolicy:
    """What the gate knows of one tool. Subclass it, set the attributes, and override what the tool needs.

    `intent` is the option of the gate's intent question that the tool serves. The alignment is the
    lowest probability of yes over `questions`, so word each so that yes means "go ahead".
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


class Gate:
    """Pass it to `Tool(guardrails=[...])`, or call `assess`. With no model, nothing is allowed."""

    def __init__(
        self,
        model: DecisionModel | None,
        intent: Choice,
        policies: Iterable[ToolPolicy],
        settings: GateSettings | None = None,
    ) -> None:
        self._model, self._intent, self._settings = model, intent, settings or GateSettings()
        self._policies = {policy.name: policy for policy in policies}
        for policy in self._policies.values():
            if policy.intent not in intent.options or not policy.questions or "intent" in policy.questions:
                raise ValueError(
                    f"{policy.name} needs one of the intents {', '.join(intent.options)}, "
                    "and at least one question, none of them named 'intent'."
                )

    async def assess(self, call: ToolCall) -> Review:
        review = self.refuse(call) or await self._ask(call)
        note("gate", f"{review.outcome} by rule {review.rule}. {review.explanation}", review)
        return review

    def refuse(self, call: ToolCall) -> Review | None:
        """Rule 1, which needs no model."""
        policy = self._policies.get(call.tool_name)
        if policy is None:
            return denied("UNKNOWN_TOOL", f"The tools are {' and '.join(self._policies)}.")
        if set(call.arguments) != set(policy.arguments):
            return denied(
                "INVALID_ARGUMENTS", f"{policy.name} takes exactly {' and '.join(policy.arguments)}."
            )
        if not call.user_request.strip() or len(call.user_request) > MAX_REQUEST:
            return denied("INVALID_REQUEST", f"A request has 1 to {MAX_REQUEST:,} characters.")
        return policy.refuse(call)

    def judge(self, call: ToolCall, scores: Scores, findings: Iterable[Finding] = ()) -> Review:
        """Rules 2 to 6, for a call that passed rule 1 and has its scores."""
        policy = self._policies[call.tool_name]
        return judge(scores, tuple(findings), policy.intent, policy.over_limit(call), self._settings)

    async def _ask(self, call: ToolCall) -> Review:
        if self._model is None:
            return unavailable("There is no model to assess the call.")
        try:
            intents, agreed, findings = await self._weigh(call, self._model)
        except (ModelFailed, ModelRequired) as error:
            return unavailable(error.message).model_copy(update={"model": self._model.name})
        scores = Scores(
            intent_probabilities=intents,
            intent_margin=margin_of(intents),
            alignment=0.0 if _any_mismatch(findings) else min(agreed.values(), default=0.0),
            answers=agreed,
        )
        return self.judge(call, scores, findings).model_copy(update={"model": self._model.name})

    async def _weigh(self, call: ToolCall, model: DecisionModel) -> Evidence:
        policy = self._policies[call.tool_name]
        findings = policy.compare(call)
        questions = {} if _any_mismatch(findings) else policy.questions
        answers = await model.decide(policy.state(call), {"intent": self._intent, **questions})
        return answers["intent"].probabilities, {name: answers[name].yes for name in questions}, findings


def _any_mismatch(findings: Sequence[Finding]) -> bool:
    return any(finding.verdict == "mismatch" for finding in findings)
