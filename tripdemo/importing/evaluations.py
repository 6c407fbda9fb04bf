"""The scores and labels that an evaluator left on a span."""

import re
from typing import Any

from tripdemo.importing.formats import Moment
from tripdemo.importing.values import label, mappings, number, parsed

EVENT = "gen_ai.evaluation.result"
_GENAI = {"name": "name", "score": "score.value", "label": "score.label", "explanation": "explanation"}
_LISTS = ("evaluations", "annotations")  # OpenInference's
_KEY = re.compile(
    r"(?:eval\.(?P<name>.+)|(?:evaluations|annotations)\.[0-9]+\.(?:evaluation|annotation))"
    r"\.(?P<field>name|score|label|explanation)"
)


def take_evaluations(
    values: dict[str, Any], moments: list[Moment]
) -> list[tuple[int | None, dict[str, Any]]]:
    """The time and the fields of a note for each. What they were read from is removed."""
    found = [(moment.time, _genai(moment.attributes)) for moment in moments if moment.name == EVENT]
    moments[:] = [moment for moment in moments if moment.name != EVENT]
    grouped: dict[str, dict[str, Any]] = {}
    for key in [key for key in values if key.startswith(("eval", "annotations"))]:
        if match := _KEY.fullmatch(key):
            fields = grouped.setdefault(key.rpartition(".")[0], {"name": match["name"]})
            fields[match["field"]] = values.pop(key)
        elif key in _LISTS:
            found += [(None, item) for item in mappings(parsed(values[key])) if "name" in item]
    found += [(None, fields) for fields in grouped.values()]
    if "gen_ai.evaluation.name" in values:
        found.append((None, _genai(values)))
    return [(time, _note(fields)) for time, fields in found]


def _genai(values: dict[str, Any]) -> dict[str, Any]:
    return {field: values.get(f"gen_ai.evaluation.{key}") for field, key in _GENAI.items()}


def _note(fields: dict[str, Any]) -> dict[str, Any]:
    """Not a vote, because no convention says what scale a score is on."""
    given = fields.get("score")
    score = number(given)
    data = {
        "name": label(fields.get("name")) or "evaluation",
        "score": None if score is None else float(score),
        "label": label(fields.get("label")) or (label(given) if score is None else "") or None,
    }
    return {"topic": "evaluation", "text": label(fields.get("explanation"), 10_000), "data": data}
