"""`tripdemo trace FILE`: a trace as a tree, or its figures as JSON."""

import sys
from collections.abc import Iterator
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tripdemo.errors import InvalidRequest
from tripdemo.words import counted, elapsed

if TYPE_CHECKING:
    from tripdemo.trace import Span, Totals, Trace, Usage

_MAX_INDENT = 24

_Line = list[tuple[str, str]]  # pieces of text, each with its style


def trace(
    file: Annotated[Path, typer.Argument(help="OTLP, Jaeger, Langfuse or the like; - reads standard input.")],
    json: Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")] = False,
) -> None:
    """Show a trace file as a tree of spans."""
    from tripdemo.importing import MAX_BYTES, read_traces
    from tripdemo.settings import load_settings
    from tripdemo.trace import Trace

    traces = [Trace(events) for events in read_traces(_read(file, MAX_BYTES + 1), load_settings().prices)]
    if json:
        print(dumps(_summary(traces), indent=2))
    else:
        _print(line for position, one in enumerate(traces) for line in _tree(one, gap=position > 0))


def _read(file: Path, most: int) -> bytes:
    try:
        if str(file) == "-":
            return sys.stdin.buffer.read(most)
        with file.open("rb") as opened:
            return opened.read(most)
    except OSError as error:
        raise InvalidRequest(f"Cannot read {str(file)!r}: {error.strerror}.", field="file") from None


def _summary(traces: list["Trace"]) -> dict[str, Any]:
    totals = [one.totals().model_dump() for one in traces]
    known = {key: [each[key] for each in totals if each[key] is not None] for key in totals[0]}
    listed = [
        {"runId": one.started.run_id, "name": one.started.workflow, "status": _status(one), **figures}
        | {"warnings": _warnings(one)}
        for one, figures in zip(traces, totals, strict=True)
        if one.started
    ]
    sums = {key: sum(values) if values else None for key, values in known.items()}
    return sums | {"costEstimated": any(known["costEstimated"]), "traces": listed}


def _warnings(one: "Trace") -> list[str]:
    from tripdemo.trace.events import Noted

    events = (event for root in one.roots for event in root.events)
    return [event.text for event in events if isinstance(event, Noted) and event.topic == "import"]


def _status(one: "Trace") -> str:
    return one.ended.status if one.ended else "unfinished"


def _tree(one: "Trace", gap: bool) -> Iterator[_Line]:
    totals = one.totals()
    facts = [_status(one), counted(totals.spans, "span"), elapsed(totals.duration_ms), *_usage(totals)]
    if gap:
        yield []
    yield [(one.started.workflow if one.started else "", "bold"), (f"  {' · '.join(facts)}", "dim")]
    yield from ([(warning, "yellow")] for warning in _warnings(one))
    stack = [(root, "", 1, root is one.roots[-1]) for root in reversed(one.roots)]
    while stack:
        span, indent, depth, last = stack.pop()
        level = f"(level {depth:,}) " if depth > _MAX_INDENT + 1 else ""
        yield [(f"{indent}{'└─' if last else '├─'} {level}", "dim"), *_describe(span)]
        if depth <= _MAX_INDENT:
            indent += "   " if last else "│  "
        stack.extend((child, indent, depth + 1, child is span.children[-1]) for child in span.children[::-1])


def _describe(span: "Span") -> _Line:
    from tripdemo.trace.events import Noted, RoundDecided, VoteCast, VotesTallied

    started = span.started
    facts = [
        started.kind if started.kind != "span" else None,
        span.actor if span.actor != span.name else None,
        f"round {started.round}" if started.round else None,
        "reused" if started.reused else None,
        elapsed(span.ended.at - started.at) if span.ended else None,
        *_usage(span.usage),
    ]
    line = [(span.name, ""), (f"  {' · '.join(filter(None, facts))}", "dim")]
    for event in span.events:
        if isinstance(event, VoteCast):
            line.append((f"  votes {event.label or f'{event.score:.3g}'}", "cyan"))
        elif isinstance(event, VotesTallied):
            line.append((f"  {event.strategy} {event.score:.3g}", "cyan"))
        elif isinstance(event, RoundDecided) and event.action != "revise":
            line.append((f"  {'passed' if event.passed else 'not passed'} in round {event.round}", "cyan"))
        elif isinstance(event, Noted) and event.topic == "evaluation" and isinstance(event.data, dict):
            said = (event.data.get(key) for key in ("name", "score", "label"))
            line.append((f"  {' '.join(str(each) for each in said if each is not None)}", "cyan"))
    if span.status != "ok":
        line.append((f"  {span.status}{f': {span.error.message[:200]}' if span.error else ''}", "red"))
    return line


def _usage(usage: "Usage | Totals | None") -> list[str]:
    if usage is None:
        return []
    counts = ((usage.input_tokens, "in"), (usage.output_tokens, "out"))
    tokens = ", ".join(f"{count:,} {way}" for count, way in counts if count is not None)
    estimated = getattr(usage, "estimated", False) or getattr(usage, "cost_estimated", False)
    cost = [f"${usage.cost_usd:.4f}{' (estimate)' if estimated else ''}"] if usage.cost_usd else []
    return ([f"tokens {tokens}"] if tokens else []) + cost


def _print(lines: Iterator[_Line]) -> None:
    """Segments are never read as markup, and Rich prints tens of thousands of them in a moment."""
    from rich.console import Console
    from rich.segment import Segment, Segments
    from rich.style import Style

    console = Console()
    segments = []
    for line in lines:
        segments += [Segment(_inert(text, console.encoding), Style.parse(style)) for text, style in line]
        segments.append(Segment.line())
    console.print(Segments(segments), crop=False, end="")


def _inert(text: str, encoding: str) -> str:
    """Control characters, which could drive the terminal or forge a line, are spelled out."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    if not encoding.startswith("utf"):
        text = text.translate(str.maketrans("└├─│·", "`|-|-")).encode(encoding, "replace").decode(encoding)
    return text
