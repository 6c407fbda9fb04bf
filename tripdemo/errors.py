"""Every failure that a caller is meant to see, each with its REST code and status."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from pydantic_core import to_jsonable_python


class TripdemoError(Exception):
    """A failure with a sentence for people and `details` that join the error's JSON body."""

    code: ClassVar[str] = "planning_failed"
    status: ClassVar[int] = 500

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.details = details

    def body(self) -> dict[str, Any]:
        return {
            "error": self.code,
            "message": self.message,
            **to_jsonable_python(self.details, fallback=repr),
        }


class InvalidRequest(TripdemoError):
    code, status = "invalid_request", 422


class UnknownDestination(TripdemoError):
    code, status = "unknown_destination", 422


class GuardrailViolation(TripdemoError):
    code, status = "guardrail_violation", 422


class QualityNotMet(TripdemoError):
    code, status = "quality_not_met", 422


class NotFound(TripdemoError):
    code, status = "not_found", 404


class Forbidden(TripdemoError):
    code, status = "forbidden", 403


class Conflict(TripdemoError):
    code, status = "conflict", 409


class TooLarge(TripdemoError):
    code, status = "too_large", 413


class QuotaExceeded(TooLarge):
    code = "quota_exceeded"


class RateLimited(TripdemoError):
    code, status = "rate_limited", 429


class ModelFailed(TripdemoError):
    code, status = "model_failed", 502


class InvalidVote(ModelFailed):
    """A judge gave no usable score."""


class ModelRequired(TripdemoError):
    code, status = "model_required", 503


class WiringError(ValueError):
    """A workflow that cannot run as it is put together."""


def invalid(problems: Iterable[Mapping[str, Any]], *, whole: str = "body") -> InvalidRequest:
    """Pydantic's errors as one, with a sentence for each field and none of the input repeated.

    `whole` names the place of a problem that is in no one field.
    """
    fields: dict[str, str] = {}
    for problem in problems:
        path = [str(part)[:60] for part in problem["loc"]]
        if problem["type"] == "json_invalid":
            path, sentence = [], "This is not valid JSON."
        elif problem["type"] == "extra_forbidden":
            sentence = "There is no such field."
        else:
            sentence = problem["msg"][:600].removeprefix("Value error, ").rstrip(".") + "."
        fields.setdefault(".".join(path) or whole, sentence)
    sentences = [f"{field}: {sentence}" if field else sentence for field, sentence in fields.items()]
    return InvalidRequest(" ".join(sentences[:10]), field=next(iter(fields)), fields=fields)
