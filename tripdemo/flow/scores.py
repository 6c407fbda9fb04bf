"""Reading a score and its advice from whatever a judge returned: a number, a mapping or an object."""

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any


def field_of(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)


def score_of(value: Any) -> float | None:
    """None when the score is missing, a boolean, not a number or not finite."""
    score = value if isinstance(value, Real | Decimal) else field_of(value, "score")
    if isinstance(score, bool) or not isinstance(score, Real | Decimal):
        return None
    try:
        return float(score) if math.isfinite(score) else None
    except OverflowError:
        return None


def cut(score: float, places: int = 2) -> float:
    """For showing a score: cut and not rounded, so that 7.499 never looks as if it had reached 7.5."""
    factor: int = 10**places
    return math.floor(score * factor + 1e-6) / factor


def vetoes_of(value: Any) -> tuple[str, ...]:
    """The judges who vetoed, if `value` is a vote's result."""
    return tuple(field_of(value, "vetoed_by") or ())


def suggestions_of(value: Any) -> str:
    advice = field_of(value, "suggestions") or field_of(value, "feedback") or ""
    return joined(advice if isinstance(advice, list | tuple) else [advice])


def score_text(score: float, *lines: float | None) -> str:
    """Cut, not rounded, to two decimals, or to as many as keep it on its true side of each of `lines`."""
    if not math.isfinite(score) or abs(score) >= 1e12:
        return f"{score:g}"
    exact = round(score, 9)  # the loop forgives float error below this too
    marks = [round(line, 9) for line in lines if line is not None]
    for places in range(2, 10):
        shown = cut(exact, places)
        if all((shown < mark, shown > mark) == (exact < mark, exact > mark) for mark in marks):
            break
    return f"{shown:.{places}f}".rstrip("0").rstrip(".")


def joined(suggestions: Iterable[Any]) -> str:
    """Without the blanks, and with a semicolon after any that is not a whole sentence."""
    texts = [text for suggestion in suggestions if (text := str(suggestion).strip())]
    return " ".join([*(text if text[-1] in ".!?;" else f"{text};" for text in texts[:-1]), *texts[-1:]])
