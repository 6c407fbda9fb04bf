"""Numbers, lists and sentences as a reader would write them."""

import re
from collections.abc import Iterable

_SENTENCE_END = re.compile(
    r"(?<!\bMr)(?<!\bMs)(?<!\bMrs)(?<!\bDr)(?<!\bSt)(?<!\be\.g)[.!?…][\"'”’)]*(?=\s|$)"
)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def people(count: int) -> str:
    return counted(count, "person", "people")


def number(value: int | None) -> str:
    return "unknown" if value is None else f"{value:,}"


def euros(amount: float) -> str:
    return f"€{amount:,.0f}"


def dollars(usd: float | None) -> str:
    """What models cost, which is often a small part of a cent."""
    if usd is None:
        return "unknown"
    if usd == 0 or usd >= 1:
        return f"${usd:,.2f}"
    if usd < 1e-6:
        return "under $0.000001"
    return "$" + f"{usd:.{4 if usd >= 0.001 else 6}f}".rstrip("0").ljust(4, "0")


def duration(minutes: int) -> str:
    hours, rest = divmod(minutes, 60)
    if hours and rest:
        return f"{hours} h {rest} min"
    return f"{hours} h" if hours else f"{rest} min"


def elapsed(ms: float) -> str:
    if ms < 9.95:
        return f"{ms:.2f} ms" if ms < 0.995 else f"{ms:.1f} ms"
    if ms < 999.5:
        return f"{ms:.0f} ms"
    if ms < 59_950:
        return f"{ms / 1000:.1f} s"
    minutes, seconds = divmod(round(ms / 1000), 60)
    return f"{minutes} min {seconds} s"


def listed(items: Iterable[str], last: str = "and") -> str:
    *others, final = [*items] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def few(items: Iterable[str], most: int = 4, things: str = "") -> str:
    """A list of at most `most` entries, of which the last may be "3 more" `things`."""
    shown = list(items)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more {things}".rstrip()]
    return listed(shown)


def clip(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def with_full_stop(text: str) -> str:
    text = text.strip()
    return text if not text or text[-1] in ".!?…" else text + "."


def sentence(text: str) -> str:
    return with_full_stop(text[:1].upper() + text[1:])


def whole_sentences(text: str) -> str:
    """Text that a small model was stopped in, up to the end of its last whole sentence. It may be empty."""
    return text[: max((end.end() for end in _SENTENCE_END.finditer(text)), default=0)]


def heading(key: str) -> str:
    """`bootLitres` and `boot_litres` both read "boot litres"."""
    return re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda found: " " + found[0].lower(), key).replace("_", " ")
