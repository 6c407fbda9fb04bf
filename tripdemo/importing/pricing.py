"""Estimated costs for the calls of a trace that report tokens and a model, but no cost."""

from collections.abc import Mapping
from datetime import UTC, datetime

from tripdemo.importing.conventions import Figures, Meaning
from tripdemo.importing.formats import RawSpan
from tripdemo.importing.usage import UNKNOWN
from tripdemo.models.prices import estimate
from tripdemo.settings import Price
from tripdemo.trace.events import Usage

Prices = Mapping[str, Price]

_MOST_MODELS = 100  # looking up a name that the list lacks is slow


def priced(
    spans: list[RawSpan],
    meanings: Mapping[RawSpan, Meaning],
    counted: Mapping[RawSpan, Figures],
    prices: Prices,
) -> dict[RawSpan, Usage]:
    """The usage of each span that has any. `spans` has parents first."""
    usage: dict[RawSpan, Usage] = {}
    paid: set[RawSpan | None] = set()  # spans whose cost is in one that they, or a span around them, report
    models: set[tuple[str, str]] = set()
    for span in spans:
        given, made, cost = counted[span]
        meaning = meanings[span]
        if cost is not None or (span.parent in paid and meaning.kind != "tool"):
            paid.add(span)
        if counted[span] == UNKNOWN:
            continue
        guess = None
        # A wrapper may name the model of the call inside it.
        wrapper = meanings[span.parent] if span.parent and meaning.kind == "chat" else meaning
        model = meaning.actor or (wrapper.actor if wrapper.kind == "chain" else None)
        if (
            span not in paid
            and model
            and given is not None
            and (made is not None or meaning.kind == "embedding")
        ):
            if len(models) < _MOST_MODELS:
                models.add((model, meaning.provider))
            if (model, meaning.provider) in models:
                whole = given == meaning.reported.input
                guess = estimate(
                    model,
                    int(given),
                    int(made or 0),
                    cache_read=int(meaning.reported.cache_read * whole),
                    cache_write=int(meaning.reported.cache_write * whole),
                    provider=meaning.provider.lower() or None,
                    when=datetime.fromtimestamp((span.start or 0) / 10**9, UTC),
                    overrides=prices,
                )
        usage[span] = Usage(
            input_tokens=None if given is None else int(given),
            output_tokens=None if made is None else int(made),
            cost_usd=cost if guess is None else guess,
            estimated=guess is not None,
        )
    return usage
