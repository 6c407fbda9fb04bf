"""What a call cost: at the host's own prices, or else as the `genai-prices` package estimates it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from tripdemo.settings import Price
from tripdemo.trace import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

FREE = Price(input=0, output=0)


def price_of(model: str, overrides: Mapping[str, Price]) -> Price | None:
    """The host's price. The name is also tried without a router's prefix and a snapshot's date."""
    bare = model.rpartition("/")[2]
    names = (model, bare, re.sub(r"-\d{4}-\d\d-\d\d$", "", bare))
    return next((overrides[name] for name in names if name in overrides), None)


def estimate(
    model: str,
    input_tokens: int,
    output_tokens: int,
    *,
    cache_read: int = 0,
    cache_write: int = 0,
    provider: str | None = None,
    url: str | None = None,
    when: datetime | None = None,
    overrides: Mapping[str, Price] | None = None,
) -> float | None:
    """US dollars, or None if no price is known. The cached tokens are a part of `input_tokens`."""
    cache_read = min(cache_read, input_tokens)
    if overrides and (price := price_of(model, overrides)):
        return _at(price, input_tokens, output_tokens, cache_read)
    if (listed := _listed(model, provider, url)) is None:
        return None
    if not cache_write and (price := _flat_price(listed, when or datetime.now(UTC))):
        return _at(price, input_tokens, output_tokens, cache_read)
    import genai_prices

    used = genai_prices.Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cache_read_tokens=cache_read,
        cache_write_tokens=min(cache_write, input_tokens - cache_read),
    )
    return float(listed.model.calc_price(used, listed.provider, genai_request_timestamp=when).total_price)


def _at(price: Price, input_tokens: int, output_tokens: int, cache_read: int) -> float:
    cached = price.input if price.cached_input is None else price.cached_input
    fresh = input_tokens - cache_read
    return (fresh * price.input + cache_read * cached + output_tokens * price.output) / 1e6


def _flat_price(listed: "PriceCalculation", when: datetime) -> Price | None:
    """A price with no tiers and no fee. The package's own sum costs as much CPU as the rest of a call."""
    rates = vars(listed.model.get_prices(when))
    read, written, cached = (rates.get(f"{unit}_mtok") for unit in ("input", "output", "cache_read"))
    is_flat = (
        isinstance(read, Decimal) and isinstance(written, Decimal) and isinstance(cached, Decimal | None)
    )
    if not is_flat or rates.get("requests_kcount"):
        return None
    return Price.model_validate({"input": read, "output": written, "cached_input": cached})


@lru_cache(maxsize=512)
def _listed(model: str, provider: str | None, url: str | None) -> "PriceCalculation | None":
    from genai_prices import Usage, calc_price

    # At an unlisted address, an open model such as DeepSeek's is probably on the host's own machine, and
    # its maker's price would be wrong. OpenAI's can only be resold.
    sellers: list[dict[str, Any]] = (
        [{"provider_api_url": url}, {"provider_id": "openai"}] if url else [{"provider_id": provider}, {}]
    )
    if provider in ("ollama", "vllm", "llama.cpp"):
        return None
    for seller in sellers:
        for name in (model, model.rpartition("/")[2]):
            with suppress(LookupError):
                return calc_price(Usage(), name, **seller)
    return None


def count(usage: Any, *path: str) -> int | None:
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return usage if type(usage) is int and 0 <= usage < 10**9 else None


def usage_of(reported: Any, model: str, url: str, price: Price | None) -> Usage:
    read, written = count(reported, "prompt_tokens"), count(reported, "completion_tokens")
    if read is not None and (total := count(reported, "total_tokens") or 0) > read + (written or 0):
        written = total - read  # some servers count a model's thinking in the total alone
    if not read and not written:  # zeros are a server's way to say that it did not count
        read = written = None
    cost = 0.0 if price == FREE else None
    if cost is None and read is not None and written is not None:
        cost = estimate(
            model,
            read,
            written,
            cache_read=count(reported, "prompt_tokens_details", "cached_tokens") or 0,
            cache_write=count(reported, "prompt_tokens_details", "cache_write_tokens") or 0,
            url=url,
            overrides={model: price} if price else None,
        )
    guessed = cost is not None and price is None
    return Usage(input_tokens=read, output_tokens=written, cost_usd=cost, estimated=guessed)
