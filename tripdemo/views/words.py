"""Numbers and lists as a reader would write them."""

import math
import re
from collections.abc import Sequence

from tripdemo.flow.scores import cut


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


def duration(ms: float) -> str:
    if ms < 9.95:
        return f"{ms:.2f} ms" if ms < 0.995 else f"{ms:.1f} ms"
    if ms < 999.5:
        return f"{ms:.0f} ms"
    if ms < 59_950:
        return f"{ms / 1000:.1f} s"
    minutes, seconds = divmod(round(ms / 1000), 60)
    return f"{minutes} min {seconds} s"


def money(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    if usd == 0 or usd >= 1:
        return f"${usd:,.2f}"
    if usd < 1e-6:
        return "under $0.000001"
    return "$" + f"{usd:.{4 if usd >= 0.001 else 6}f}".rstrip("0").ljust(4, "0")


def number(value: int | None) -> str:
    return "unknown" if value is None else f"{value:,}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listing(names: Sequence[str], limit: int = 4) -> str:
    shown = list(names) if len(names) <= limit else [*names[: limit - 1], f"{len(names) - limit + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def clip(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def played_by(name: str, actor: str | None) -> str:
    """The name and then the actor in brackets, with no brackets inside those."""
    return f"{name} ({clip(actor, 60).replace(' (', ': ').replace(')', '')})" if actor else name


def sentence(text: str) -> str:
    text = text.strip()
    return text if not text or text[-1] in ".!?…" else text + "."


def heading(key: str) -> str:
    """`bootLitres` and `boot_litres` both read "boot litres"."""
    return re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda found: " " + found[0].lower(), key).replace("_", " ")
