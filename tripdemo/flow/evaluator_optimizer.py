"""Generate a draft, then evaluate and optimize it on the kit's loop."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Generic, TypeAlias, cast

from typing_extensions import TypeVar

from tripdemo.errors import WiringError
from tripdemo.flow.agent import Agent
from tripdemo.flow.ask import Ask
from tripdemo.flow.calling import call, name_of
from tripdemo.flow.evaluations import PASSED
from tripdemo.flow.loop import ExitRule, Loop
from tripdemo.flow.planner import Planner, Stage
from tripdemo.flow.step import Scope, Step
from tripdemo.flow.workflow import Workflow
from tripdemo.trace.events import Record
from tripdemo.trace.recorder import Listener

# A step that is an agent says nothing of its types, so what only such steps mention is Any.
TaskT = TypeVar("TaskT", default=Any)
DraftT = TypeVar("DraftT", default=Any)
EvaluationT = TypeVar("EvaluationT", default=Any)
RequestT = TypeVar("RequestT", default=TaskT)
ResponseT = TypeVar("ResponseT", default=DraftT)
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
T = TypeVar("T")

# Recursive only because mypy then tries the awaitable first; given a plain union, it cannot infer T.
Returns: TypeAlias = "T | Awaitable[Returns[T]]"
Unary: TypeAlias = "Callable[[A], Returns[T]] | Step"
Binary: TypeAlias = "Callable[[A, B], Returns[T]] | Step"
Ternary: TypeAlias = "Callable[[A, B, C], Returns[T]] | Step"
Predicate = Callable[[A], bool] | ExitRule

# For each step: the values that a function in its place is given, in order, and the one that it makes.
_ROLES = {
    "initialize": (("request",), "task"),
    "generate": (("task",), "draft"),
    "evaluate": (("task", "draft"), "evaluation"),
    "optimize": (("task", "draft", "evaluation"), "draft"),
    "finalize": (("task", "draft"), "response"),
}


class Optimized(Record, Generic[DraftT, EvaluationT, ResponseT]):
    """`evaluation` is that of `draft`, from which `response` was made.

    Without an evaluator, `evaluation` and `passed` are None and `evaluations` is 0.
    """

    response: ResponseT
    draft: DraftT
    evaluation: EvaluationT | None
    passed: bool | None
    evaluations: int


class EvaluatorOptimizer(Planner, Generic[TaskT, DraftT, EvaluationT, RequestT, ResponseT]):
    """Five steps, of which only `generate` is required:

        initialize(request) -> task
        generate(task) -> draft
        evaluate(task, draft) -> evaluation
        optimize(task, draft, evaluation) -> draft
        finalize(task, draft) -> response

    Each is a function, sync or async, or a step such as a ModelAgent or a Vote, which reads those values
    by these names. As a step of a larger workflow it reads `input`, and writes only an `Optimized` under
    `output`, by default its name.
    """

    kind = "sequence"

    def __init__(
        self,
        *,
        generate: Unary[TaskT, DraftT],
        initialize: Unary[RequestT, TaskT] | None = None,
        evaluate: Binary[TaskT, DraftT, EvaluationT] | None = None,
        optimize: Ternary[TaskT, DraftT, EvaluationT, DraftT] | None = None,
        finalize: Binary[TaskT, DraftT, ResponseT] | None = None,
        passes: Predicate[EvaluationT] = PASSED,
        name: str = "evaluatorOptimizer",
        max_evaluations: int = 3,
        input: str = "request",
        output: str | None = None,
        description: str = "",
    ) -> None:
        if generate is None:
            raise WiringError(f"{name} needs a generate step.")
        if evaluate is None and (optimize is not None or passes is not PASSED):
            raise WiringError(f"{name} needs an evaluate step for optimize or passes to go by.")
        if not isinstance(max_evaluations, int) or max_evaluations < 1:
            raise WiringError(f"{name}: max_evaluations is a whole number, 1 or more.")
        if inspect.iscoroutinefunction(passes):
            raise WiringError(f"{name}: passes must be a plain function. Do slow work in evaluate.")
        given = zip(_ROLES, (initialize, generate, evaluate, optimize, finalize), strict=True)
        self._roles = {role: _as_step(role, worker) for role, worker in given if worker is not None}
        self._passes = passes if isinstance(passes, ExitRule) else ExitRule(name_of(passes), passes)
        steps = dict(self._roles)
        if optimize is not None:
            steps["evaluate"] = Loop(
                f"{name}Loop",
                steps["evaluate"],
                steps.pop("optimize"),
                until=self._passes,
                max_revisions=max_evaluations - 1,
                at_limit="best",
            )
        self._input, self.key = input, output or name
        super().__init__(name, *steps.values(), inputs=(input,), output=self.key, description=description)

    async def run(
        self, request: RequestT, *, listeners: Iterable[Listener] = ()
    ) -> Optimized[DraftT, EvaluationT, ResponseT]:
        """Run on its own, as a workflow of this one step."""
        result = await Workflow(self, inputs=self.inputs).run({self._input: request}, listeners=listeners)
        return cast("Optimized[DraftT, EvaluationT, ResponseT]", result.output)

    def check(self, available: frozenset[str]) -> frozenset[str]:
        self._require(self.inputs, available)
        available |= {"request", "task"}
        for step in self.steps:
            available |= step.check(available)
        return frozenset({self.key})

    async def plan(self, stage: Stage) -> None:
        # These values stay out of the shared scope, so that a workflow may hold several of these steps.
        own: dict[str, Any] = dict.fromkeys(("request", "task"), stage.scope[self._input])
        for step in self.steps:
            own |= await stage.branch(step, given=own)
        passed, evaluations = None, 0
        if "optimize" in self._roles:
            passed, evaluations = own["outcome"].passed, own["outcome"].revisions + 1
        elif "evaluate" in self._roles:
            passed, evaluations = bool(self._passes.holds(own["evaluation"])), 1
        optimized: Optimized = Optimized(
            response=own["response" if "finalize" in self._roles else "draft"],
            draft=own["draft"],
            evaluation=own["evaluation"] if evaluations else None,
            passed=passed,
            evaluations=evaluations,
        )
        stage.write(self.key, optimized)

    def restore(self, value: Any) -> Optimized:
        plain: Optimized = Optimized.model_validate(value)
        roles = self._roles
        makers = {
            "draft": roles["generate"],
            "evaluation": roles.get("evaluate"),
            "response": roles.get("finalize", roles["generate"]),
        }
        rebuilt = {key: step.restore(getattr(plain, key)) for key, step in makers.items() if step}
        return plain.model_copy(update=rebuilt)


class _Function(Agent):
    """Takes its values by position, so that a function may call its parameters what it likes."""

    async def _produce(self, scope: Scope) -> Any:
        return await call(self._function, *(scope[key] for key in self._arguments))


def _as_step(role: str, worker: object) -> Step:
    reads, writes = _ROLES[role]
    if isinstance(worker, Agent | Ask):
        agent = copy.copy(worker)
        agent.output = agent.key = writes
        return agent
    if isinstance(worker, Step):
        if worker.output != writes:
            raise WiringError(f"To {role}, {worker.name} must write {writes!r}, not {worker.output!r}.")
        return worker
    if not callable(worker):
        raise WiringError(
            f"{role} is not a function or a step. Wrap a model in ModelAgent(name, model, ...)."
        )
    try:
        inspect.signature(worker).bind(*reads)
    except TypeError:
        raise WiringError(f"{name_of(worker)} must take ({', '.join(reads)}) to {role}.") from None
    except ValueError:
        pass  # some built-ins, such as int, have no signature to check
    return _Function(role, worker, inputs=reads, output=writes)
