"""Ids, times, numbers and attributes, however an exporter spells them. Nothing here raises."""

import base64
import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from tripdemo.trace.plain import plain, plain_text

# Half of what an event may hold, so that a value is whole after it was exported and imported again.
_DEPTH = 32
_HEX = re.compile(r"(?:0x)?([0-9a-f]{1,32})", re.IGNORECASE)
_BASE64 = re.compile(r"([\w+/-]{11}|[\w+/-]{22})=*", re.ASCII)
_NUMBER = re.compile(r"[-+]?[0-9]{1,30}(\.[0-9]{0,30})?([eE][-+]?[0-9]{1,2})?")
_FRACTION = re.compile(r"(?<=:[0-9]{2})[.,]([0-9]+)")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAMESPACES = {"ai", "embedding", "gen_ai", "input", "llm", "openinference", "output", "tool", "tripdemo"}
_PAYLOADS = (".value", ".result", ".args", ".object")


def first(source: Mapping[str, Any], *keys: str) -> Any:
    for key in keys:
        if (value := source.get(key)) is not None and value != "":
            return value
    return None


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def mappings(value: Any) -> list[dict[str, Any]]:
    """The objects in a list. PowerShell and XML converters write a list of one as the object alone."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def label(value: Any, limit: int = 200) -> str:
    text = plain_text(str(value)).strip() if isinstance(value, str | int | float) else ""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def identifier(value: Any, digits: int) -> str:
    """Lower-case hex if the id is hex or base64, so that both spellings of one id meet."""
    if isinstance(value, dict):  # a Node.js Buffer
        value = value.get("data")
    if isinstance(value, list) and value and all(isinstance(byte, int) and 0 <= byte < 256 for byte in value):
        value = bytes(value).hex()
    text = plain_text(str(value)).strip() if isinstance(value, str | int) else ""
    if found := _HEX.fullmatch(text.replace("-", "") if len(text) == 36 else text):
        return found[1].lower().zfill(digits)
    if found := _BASE64.fullmatch(text):
        standard = found[1].replace("-", "+").replace("_", "/")
        raw = base64.b64decode(standard + "==")
        # Two plain words may differ only in bits that decoding drops.
        if base64.b64encode(raw).decode().rstrip("=") == standard:
            return raw.hex().zfill(digits)
    return text


def number(value: Any) -> int | Decimal | None:
    """The exact value of a JSON number, a numeric string or a protobuf.js Long."""
    if type(value) is int:
        return value
    if isinstance(value, dict) and all(_is_word(value.get(half)) for half in ("low", "high")):
        return int((value["high"] << 32) + (value["low"] & 0xFFFFFFFF))
    if isinstance(value, str | float) and _NUMBER.fullmatch(text := str(value).strip()):
        return int(text) if text.isdigit() else Decimal(text)
    return None


def _is_word(value: Any) -> bool:
    return type(value) is int and abs(value) < 2**32


def nanoseconds(value: Any, unit: int | None = 1) -> int | None:
    """A number counts in `unit` nanoseconds, or with None in whichever unit makes it a recent date."""
    if isinstance(value, list) and len(value) == 2 and all(type(part) is int for part in value):
        time = value[0] * 10**9 + value[1]
    elif (count := number(value)) is not None:
        unit = unit or next((size for size in (10**9, 10**6, 10**3) if 10**17 < count * size < 2**63), 1)
        time = int(count * unit)
    else:
        time = _date(value.strip()) if isinstance(value, str) and len(value) < 50 else None
    return time if time is not None and 0 <= time < 2**63 else None


def _date(text: str) -> int | None:
    fraction = _FRACTION.search(text)
    try:
        moment = datetime.fromisoformat(_FRACTION.sub("", text))
    except ValueError:
        return None
    seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(seconds=1)
    return seconds * 10**9 + (int(fraction[1][:9].ljust(9, "0")) if fraction else 0)


def parsed(value: Any) -> Any:
    """The object or array that a string spells, or else the value as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return plain(json.loads(value), _DEPTH)
        except (ValueError, RecursionError):
            pass
    return value


def attributes(source: Any) -> dict[str, Any]:
    """Dotted names and safe values, from OTLP's or Jaeger's list of pairs or from an object."""
    flat: dict[str, Any] = {}
    for key, value in plain(_pairs(parsed(source), _DEPTH), _DEPTH).items():
        _flatten(key, value, flat)
    return flat


def _flatten(key: str, value: Any, flat: dict[str, Any]) -> None:
    # Phoenix nests what others write with dots. A long name stays whole, or each child would repeat it.
    if (
        isinstance(value, dict)
        and len(key) < 24
        and key.partition(".")[0] in _NAMESPACES
        and not key.endswith(_PAYLOADS)
    ):
        for name, item in value.items():
            _flatten(f"{key}.{name}", item, flat)
    elif value is not None:
        flat[key] = value


def _pairs(source: Any, depth: int) -> dict[str, Any]:
    if isinstance(source, dict) and source.keys() != {"key", "value"}:
        return {key: _unwrap(value, depth) for key, value in source.items()}
    pairs = ((first(pair, "key", "Key"), first(pair, "value", "Value")) for pair in mappings(source))
    return {key: _unwrap(value, depth) for key, value in pairs if isinstance(key, str)}


def _unwrap(value: Any, depth: int) -> Any:
    """The content of an OTLP AnyValue, or of Go's `{Type, Value}`."""
    if not isinstance(value, dict) or depth <= 0:
        return value
    if value.keys() == {"Type", "Value"}:
        return value["Value"]
    # Phoenix writes every field of an AnyValue, the unused ones as null.
    given = [(kind, inner) for kind, inner in value.items() if inner is not None]
    if len(given) != 1:
        return value if given else None
    kind, inner = given[0]
    match kind.replace("_v", "V"):
        case "stringValue" | "boolValue" | "bytesValue":
            return inner
        case "intValue" if (exact := number(inner)) is not None:
            return int(exact)
        case "doubleValue" if isinstance(inner, str) and number(inner) is not None:
            return float(inner)
        case "intValue" | "doubleValue":
            return inner
        case "arrayValue":
            items = inner.get("values") if isinstance(inner, dict) else inner
            return [_unwrap(item, depth - 1) for item in items] if isinstance(items, list) else []
        case "kvlistValue":
            return _pairs(mapping(inner).get("values"), depth - 1)
    return value
