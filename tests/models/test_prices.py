from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data import providers

from tripdemo.models.prices import estimate


@pytest.mark.parametrize(("read", "cached", "written"), [(1000, 0, 100), (300_000, 40_000, 2000)])
def test_our_sum_agrees_with_the_price_list_s_own(read, cached, written):
    when, compared = datetime(2026, 6, 1, tzinfo=UTC), 0
    usage = genai_prices.Usage(input_tokens=read, cache_read_tokens=cached, output_tokens=written)
    for provider in providers:
        for model in provider.models:
            try:
                theirs = genai_prices.calc_price(
                    usage, model.id, provider_id=provider.id, genai_request_timestamp=when
                )
            except LookupError:
                continue
            ours = estimate(model.id, read, written, cache_read=cached, provider=provider.id, when=when)
            assert ours == pytest.approx(float(theirs.total_price)), model.id
            compared += 1
    assert compared > 500
