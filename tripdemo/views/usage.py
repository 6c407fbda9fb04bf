"""Tokens and dollars, added up so that what is unknown never reads as zero."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tripdemo.trace import Span, Usage
from tripdemo.words import dollars, number


@dataclass(frozen=True)
class Spending:
    """Text for the reader. A sum that some calls are missing from starts with "at least"."""

    calls: int
    input_tokens: str
    output_tokens: str
    tokens: str
    cost: str


def spending(spans: Iterable[Span]) -> Spending:
    counted = [span for span in spans if span.usage or span.is_call]
    if not counted:
        return Spending(0, "none", "none", "none", "none")
    # In an imported trace a call may wrap another that holds its usage.
    wrappers = {span.parent for span in counted}
    used = [span.usage or Usage() for span in counted if span.usage or span not in wrappers]
    given = [usage.input_tokens for usage in used]
    made = [usage.output_tokens for usage in used]
    estimated = any(usage.estimated for usage in used)
    return Spending(
        calls=sum(span.is_call for span in counted),
        input_tokens=_total(given, _whole),
        output_tokens=_total(made, _whole),
        tokens=_total(given + made, _whole),
        cost=_total([usage.cost_usd for usage in used], _estimate if estimated else dollars),
    )


def _estimate(usd: float) -> str:
    return f"{dollars(usd)} (estimate)"


def _whole(value: float) -> str:
    return number(int(value))


def _total(values: Iterable[float | None], show: Callable[[float], str]) -> str:
    values = list(values)
    known = [value for value in values if value is not None]
    if not known or (len(known) < len(values) and not any(known)):
        return "unknown"
    return ("at least " if len(known) < len(values) else "") + show(sum(known))
