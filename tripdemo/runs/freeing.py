"""Giving back the memory of a large run as soon as nobody looks at it."""

import weakref

from tripdemo.trace import Span, Trace


def free_promptly(trace: Trace) -> None:
    """Spans and their parents hold each other, and the collector may not come to them for a long time."""
    weakref.finalize(trace, _unlink, trace.spans)


def _unlink(spans: dict[int, Span]) -> None:
    for span in spans.values():
        span.parent = None
