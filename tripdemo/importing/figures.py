"""A span's tokens and cost, from the many names under which libraries report them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tripdemo.importing.formats import Moment
from tripdemo.importing.values import first, mapping, number, parsed

MAX_FIGURE = 10**12

# A name is one of these prefixes and a spelling below. Where a span has several, the earlier one counts.
_PREFIXES = ("gen_ai.usage.", "llm.token_count.", "llm.usage.", "ai.usage.", "usage.", "llm.", "gen_ai.", "")
_SPELLINGS = {
    "input": "input_tokens prompt_tokens inputTokens promptTokens prompt_token_count promptTokenCount",
    "output": "output_tokens completion_tokens outputTokens completionTokens candidates_token_count "
    "candidatesTokenCount",
    "total": "total_tokens totalTokens total_token_count totalTokenCount",
    "cache_read": "cache_read.input_tokens cache_read_input_tokens cache_read_tokens cached_tokens "
    "cached_input_tokens input_cached_tokens input_cache_read input_tokens.cached details.cache_read_tokens "
    "details.cache_read_input_tokens prompt_details.cache_read prompt_tokens_details.cached_tokens "
    "input_tokens_details.cached_tokens input_token_details.cache_read prompt_token_details.cache_read "
    "cachedInputTokens cacheReadInputTokens inputTokenDetails.cacheReadTokens cached_content_token_count",
    "cache_write": "cache_creation.input_tokens cache_creation_input_tokens cache_creation_tokens "
    "cache_write.input_tokens cache_write_input_tokens cache_write_tokens input_cache_creation "
    "details.cache_write_tokens details.cache_creation_input_tokens prompt_details.cache_write "
    "input_token_details.cache_creation prompt_token_details.cache_creation cacheCreationInputTokens "
    "cacheWriteInputTokens inputTokenDetails.cacheWriteTokens",
    "cost": "total_cost cost_usd totalCost cost.total cost.total_cost",
    "input_cost": "input_cost prompt_cost inputCost cost.prompt cost.input cost.input_cost",
    "output_cost": "output_cost completion_cost outputCost cost.completion cost.output cost.output_cost",
}
# These words mean a figure only after a prefix that speaks of usage.
_WORDS = {"input": "prompt input tokens", "output": "completion output", "total": "total", "cost": "cost"}
_NAMES = [
    *(
        (prefix + name, f)
        for prefix in _PREFIXES
        for f, names in _SPELLINGS.items()
        for name in names.split()
    ),
    *(
        (prefix + word, f)
        for prefix in _PREFIXES[:5]
        for f, words in _WORDS.items()
        for word in words.split()
    ),
    *((name, "cost") for name in ("operation.cost", "tripdemo.cost_usd")),
]
_RANKED = {name: (rank, figure) for rank, (name, figure) in enumerate(_NAMES)}
_OBJECTS = {
    "usage": "usage.",
    "langfuse.observation.usage_details": "usage.",
    "langfuse.observation.cost_details": "cost.",
    "mlflow.chat.tokenUsage": "usage.",
    "mlflow.llm.cost": "cost.",
}
_LIKE_A_COUNT = re.compile(r"(?!.*(max|limit|budget|first|per_|remaining|time)).*token", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Reported:
    """`input` includes the tokens that were read from a cache or written to one."""

    input: float | None = None
    output: float | None = None
    cost: float | None = None
    cache_read: float = 0
    cache_write: float = 0


def reported(values: dict[str, Any], moments: list[Moment]) -> Reported:
    found = _named(values)
    if "input" not in found and "output" not in found:
        found = _in_events(moments) | found
    given, made, total = found.get("input"), found.get("output"), found.get("total")
    read, written = found.get("cache_read", 0), found.get("cache_write", 0)
    # Some providers leave cached tokens out of the input. It shows when they exceed it, or in the total.
    if given is not None and (given < read + written or total == given + read + written + (made or 0)):
        given += read + written
    parts = [found[part] for part in ("input_cost", "output_cost") if part in found]
    return Reported(given, made, found.get("cost", sum(parts) if parts else None), read, written)


def unread_counts(values: Mapping[str, Any]) -> list[str]:
    """The names of attributes that look like token counts."""
    return [key for key, value in values.items() if _LIKE_A_COUNT.match(key[:200]) and number(value)]


def _named(values: dict[str, Any]) -> dict[str, float]:
    inside: dict[str, Any] = {}
    for key in _OBJECTS.keys() & values.keys():
        inside |= _spread(_OBJECTS[key], parsed(values[key]))
    if not inside and (response := first(values, "response_data")):
        inside = _spread("usage.", mapping(parsed(response)).get("usage"))
    values = inside | values if inside else values
    found: dict[str, float] = {}
    for key in sorted(_RANKED.keys() & values.keys(), key=_RANKED.__getitem__):
        if (figure := number(values[key])) is not None and 0 <= figure <= MAX_FIGURE:
            found.setdefault(_RANKED[key][1], float(figure))
    if "total" not in found and {"usage.input_tokens", "usage.cache_read_input_tokens"} <= inside.keys():
        # Anthropic's own usage object, whose counts never overlap.
        found["total"] = sum(found.get(part, 0) for part in ("input", "output", "cache_read", "cache_write"))
    return found


def _spread(prefix: str, given: Any) -> dict[str, Any]:
    spread = {prefix + key: value for key, value in mapping(given).items()}
    return spread | {f"{k}.{key}": value for k, v in spread.items() for key, value in mapping(v).items()}


def _in_events(moments: list[Moment]) -> dict[str, float]:
    """Events with one input count are a stream's running totals, and the last stands for them all."""
    calls = {each.get("input"): each for moment in moments if (each := _named(moment.attributes))}
    sums: dict[str, float] = {}
    for call in calls.values():
        for name, figure in call.items():
            sums[name] = sums.get(name, 0) + figure
    return sums
