"""Routing: one step gives a label, and the label says which step runs next."""

from collections.abc import Mapping
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from tripdemo.errors import GuardrailViolation, WiringError
from tripdemo.flow.ballots import Spoilt, label_text, plain_label, rejections_so_far
from tripdemo.flow.guardrails import ATTEMPTS, REJECTIONS, Rejection
from tripdemo.flow.planner import Planner, Stage
from tripdemo.flow.scores import field_of
from tripdemo.flow.step import Scope, Step
from tripdemo.trace.events import GuardrailDecided, Node, RouteChosen
from tripdemo.trace.recorder import emit


class Route(Planner):
    """Runs `chooser`, and then the one of `ways` that its label names. A way of None does nothing.

    The label is the chooser's output, or that output's `label`; letter case and a full stop do not matter.
    An unknown label takes the way named by `default`. With no default the chooser is asked again, three
    times in all. Later steps may read only what every way writes. If the ways' outputs have different keys,
    the chosen one is also stored under the route's name.
    """

    kind = "route"

    def __init__(
        self,
        name: str,
        chooser: Step,
        ways: Mapping[Any, Step | None],
        *,
        default: Any = None,
        output: str | None = None,
        description: str = "",
    ) -> None:
        steps = {id(way): way for way in ways.values() if way is not None}.values()
        super().__init__(name, chooser, *steps, description=description)
        self._chooser = chooser
        self._ways = {plain_label(label): (label_text(label), way) for label, way in ways.items()}
        self._default = None if default is None else plain_label(default)
        self._labels = ", ".join(label for label, _ in self._ways.values())
        if not steps or len(self._ways) < len(ways):
            raise WiringError(f"{name} needs a way to take, and labels that differ in more than letter case.")
        if chooser.output is None:
            raise WiringError(f"{chooser.name} has no single output, so it cannot choose for {name}.")
        if self._default is not None and self._default not in self._ways:
            raise WiringError(f"The default of {name} must be one of its labels: {self._labels}.")
        self._check_labels()
        keys = {way.output if way else None for way in ways.values()}
        self.output = output or (next(iter(keys)) if len(keys) == 1 else None if None in keys else name)
        self.rule = f"{chooser.name} chooses among {self._labels}"

    def _check_labels(self) -> None:
        """Where the chooser's type lists its labels, each needs a way and each way a label."""
        kind = self._chooser.result_type()
        if isinstance(kind, type) and issubclass(kind, BaseModel) and "label" in kind.model_fields:
            kind = kind.model_fields["label"].annotation
        if get_origin(kind) is Literal:
            labels = list(get_args(kind))
        elif kind is bool or (isinstance(kind, type) and issubclass(kind, Enum)):
            labels = [True, False] if kind is bool else list(kind)
        else:
            return
        possible, chooser = {plain_label(label): label_text(label) for label in labels}, self._chooser.name
        if self._default is None and (
            lost := [text for key, text in possible.items() if key not in self._ways]
        ):
            raise WiringError(f"{chooser} may give {lost[0]!r}, for which {self.name} has no way.")
        if idle := [text for key, (text, _) in self._ways.items() if key not in (*possible, self._default)]:
            raise WiringError(f"{self.name} has a way for {idle[0]!r}, which {chooser} never gives.")

    def check(self, available: frozenset[str]) -> frozenset[str]:
        chosen = self._chooser.check(available)
        written = [way.check(available | chosen) if way else frozenset() for _, way in self._ways.values()]
        return chosen | frozenset.intersection(*written) | ({self.output} if self.output else frozenset())

    def describe(self, parent: str | None) -> Node:
        ways = {label: way.name if way else "" for label, way in self._ways.values()}
        return super().describe(parent).model_copy(update={"ways": ways})

    async def plan(self, stage: Stage) -> None:
        written = await self._choose(stage)
        stage._merge(written)
        label, way = self._way_for(written) or (None, None)
        emit(RouteChosen(label=label or "", step=way.name if way else ""))
        if way:
            await stage.run(way)
        if self.output and self.output != (way.output if way else None):
            stage.write(self.output, stage.scope.get(way.output) if way and way.output else None)

    def _way_for(self, written: Scope) -> tuple[str, Step | None] | None:
        value = written.get(self._chooser.output or "")
        label = (
            value if isinstance(value, Enum) or field_of(value, "label") is None else field_of(value, "label")
        )
        return self._ways.get(plain_label(label)) or self._ways.get(self._default or "")

    async def _choose(self, stage: Stage) -> Scope:
        rejections, reason = rejections_so_far(self._chooser.name), f"Answer with one of: {self._labels}."

        def check(written: Scope) -> None:
            if self._way_for(written) is None:
                attempt = len(rejections) + 1
                action = "block" if attempt == ATTEMPTS else "retry"
                emit(GuardrailDecided(guardrail="known_label", action=action, reason=reason, attempt=attempt))
                raise Spoilt(Rejection(output=written.get(self._chooser.output or ""), reason=reason))

        while len(rejections) < ATTEMPTS:
            try:
                return await stage.branch(self._chooser, given={REJECTIONS: tuple(rejections)}, check=check)
            except Spoilt as spoilt:
                rejections.append(spoilt.rejection)
        given = f"{self._chooser.name} gave {rejections[-1].output!r:.80}"
        raise GuardrailViolation(f"{given}, for which {self.name} has no way. Its ways are: {self._labels}.")
