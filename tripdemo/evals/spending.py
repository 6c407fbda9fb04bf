"""What an experiment's runs use, and keeping that within its limits."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from tripdemo.errors import InvalidRequest, TripdemoError
from tripdemo.trace import Span, Usage
from tripdemo.trace.tree import known_sum


@dataclass(frozen=True)
class Limits:
    """No trial starts that would pass a limit on spending, if it costs what the dearest so far did."""

    concurrency: int = 4
    usd: float = math.inf
    tokens: float = math.inf

    @property
    def on_spending(self) -> bool:
        return min(self.usd, self.tokens) < math.inf

    def check(self, span: Span, silent: Collection[str]) -> None:
        """Raises InvalidRequest if a span that has ended shows that a limit cannot be kept."""
        replied = span.status == "ok" or (span.error and span.error.details.get("reason") == "invalid_reply")
        if not replied or (usage := usage_of(span, silent)) is None:
            return
        who = span.name if span.started.kind == "chat" else f"The model in {span.name}"
        if (
            self.on_spending
            and usage.input_tokens is None
            and (usage.cost_usd is None or self.tokens < math.inf)
        ):
            raise InvalidRequest(
                f"{who} does not say what its calls use, so the limit cannot be kept. "
                'Have it record a "chat" span with its usage, or set no limit.'
            )
        if self.usd < math.inf and usage.cost_usd is None:
            raise InvalidRequest(
                f"The price of {who} is unknown, so money cannot be limited. "
                "Give its price in TRIPDEMO_PRICES, or take away the limit on money and limit tokens instead."
            )


class LimitReached(TripdemoError):
    code = "limit_reached"


def usage_of(span: Span, silent: Collection[str]) -> Usage | None:
    """None unless a model was called here. `silent` names the agents whose model may record nothing."""
    if span.usage:
        return span.usage
    if span.started.kind == "agent" and span.name in silent:
        return Usage()
    wraps_another = span.is_call and any(each.usage or each.is_call for each in span.children)
    return Usage() if span.is_call and not wraps_another else None


@dataclass(frozen=True)
class Spent:
    """None is unknown. With `at_least`, some calls are missing from a sum."""

    tokens: int | None
    cost_usd: float | None
    at_least: bool

    @classmethod
    def in_spans(cls, spans: Iterable[Span], silent: Collection[str]) -> "Spent":
        used = [usage for span in spans if (usage := usage_of(span, silent))]
        tokens = [count for usage in used for count in (usage.input_tokens, usage.output_tokens)]
        costs = [usage.cost_usd for usage in used]
        known_tokens, known_cost = (known_sum(tokens), known_sum(costs)) if used else (0, 0)
        partial = (known_tokens is not None and None in tokens) or (known_cost is not None and None in costs)
        return cls(known_tokens, known_cost, partial)


@dataclass
class Purse:
    limits: Limits
    paid: bool = False
    spent: list[float] = field(default_factory=lambda: [0, 0])
    dearest: list[float] = field(default_factory=lambda: [0, 0])

    def pay(self, trial: Spent) -> None:
        amounts = [trial.cost_usd or 0, trial.tokens or 0]
        self.paid |= any(amounts)
        self.spent = [before + more for before, more in zip(self.spent, amounts, strict=True)]
        self.dearest = list(map(max, self.dearest, amounts))

    def refusal(self, running: int) -> str | None:
        """Why no further trial may start while so many are running."""
        usd, tokens = (
            spent + most * (running + 1) for spent, most in zip(self.spent, self.dearest, strict=True)
        )
        if running and not self.paid and self.limits.on_spending:
            return "What a trial costs is not known yet."
        if usd > self.limits.usd or self.limits.usd <= 0:
            return f"Stopped at the limit of ${self.limits.usd:g}, with ${self.spent[0]:.4g} spent."
        if tokens > self.limits.tokens:
            return (
                f"Stopped at the limit of {self.limits.tokens:,.0f} tokens, with {self.spent[1]:,.0f} used."
            )
        return None
