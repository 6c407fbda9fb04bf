"""What changed between two candidates: by field for structures, by word for prose, by line for code."""

import json
import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any, Literal

from tripdemo.words import heading

Piece = tuple[Literal["same", "del", "ins"], str]

_CODE_LINE = re.compile(
    r"^(?:```|(?: {2,}|\t)(?![-*\d\s])|(?:async )?def \w+\(|class \w+.*[:{]|import [\w.]+|from [\w.]+ import "
    r"|[\w.]+ = \S|[\w.]+\(.*\);?$|(?:SELECT|FROM|WHERE) |.*[{}]$)",
    re.MULTILINE,
)
# Matching is quadratic, so beyond this many pieces it skips the most frequent ones.
_THOROUGH = 1500


@dataclass
class Change:
    """One changed value. `name` is empty when the whole candidate is that value."""

    name: str
    style: Literal["value", "words", "lines"]
    before: str
    after: str
    pieces: list[Piece] = field(default_factory=list)


@dataclass
class Difference:
    changes: list[Change]
    unchanged: dict[str, str]


def difference(before: Any, after: Any) -> Difference:
    old, new = fields(before), fields(after)
    changes, unchanged = [], {}
    for name in old | new:
        was, now = old.get(name, "—"), new.get(name, "—")
        if was == now:
            unchanged[name] = now
        elif is_code(was) or is_code(now):
            changes.append(Change(name, "lines", was, now, _pieces(was.splitlines(), now.splitlines())))
        elif max(len(was), len(now)) > 60 or (not name and isinstance(after, str) and now.count(" ") > 3):
            changes.append(Change(name, "words", was, now, _word_pieces(was, now)))
        else:
            changes.append(Change(name, "value", was, now))
    return Difference(changes, unchanged)


def fields(value: Any) -> dict[str, str]:
    """Every plain value inside `value`, as text, by a readable path."""
    found: dict[str, str] = {}
    stack: list[tuple[tuple[str, ...], Any]] = [((), value)]
    while stack:
        path, item = stack.pop()
        if isinstance(item, dict) and item:
            stack.extend(((*path, str(key)), inner) for key, inner in reversed(item.items()))
        elif isinstance(item, list) and any(isinstance(inner, dict | list) for inner in item):
            stack.extend(reversed([((*path, str(place)), inner) for place, inner in enumerate(item, 1)]))
        else:
            name = " › ".join(map(heading, path))
            found[name if name not in found else f"{name} ({len(found)})"] = in_words(item)
    return found


def in_words(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        items = [in_words(item) for item in value]
        return ("\n" if any(len(item) > 40 for item in items) else ", ").join(items) or "none"
    return "none" if value is None or value == {} else json.dumps(value)


def is_code(text: str) -> bool:
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) == 1:
        return bool(re.match(r"(?:async )?def \w+\(", lines[0]))
    return bool(lines) and len(_CODE_LINE.findall(text)) * 3 >= len(lines)


def _pieces(old: list[str], new: list[str]) -> list[Piece]:
    pieces: list[Piece] = []
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > _THOROUGH)
    for tag, i, j, k, m in matcher.get_opcodes():
        if tag == "equal":
            pieces += [("same", text) for text in old[i:j]]
        else:
            pieces += [("del", text) for text in old[i:j]]
            pieces += [("ins", text) for text in new[k:m]]
    return pieces


def _word_pieces(before: str, after: str) -> list[Piece]:
    """Runs of words. A word carries the space before it, so that the pieces join up to the exact texts."""
    old, new = (
        re.findall(r"\s*(?:[\u3040-\u9fff]|\w+(?:['’.,-]\w+)*|\S)|\s+", text) for text in (before, after)
    )
    pieces: list[Piece] = []
    for mark, text in _pieces(old, new):
        if pieces and pieces[-1][0] == mark:
            text = pieces.pop()[1] + text
        pieces.append((mark, text))
    return pieces
