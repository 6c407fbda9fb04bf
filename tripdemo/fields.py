"""Request fields that read what people type, and that name the limit when they refuse it."""

import re
import unicodedata
from contextlib import suppress
from typing import Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from tripdemo.errors import invalid
from tripdemo.trace import Record

M = TypeVar("M", bound=BaseModel)

Voting = Literal["mean", "weighted", "median", "lowest", "majority"]
VOTING: dict[Voting, str] = {
    "mean": "Mean",
    "weighted": "Weighted mean",
    "median": "Median",
    "lowest": "Lowest score",
    "majority": "Majority",
}

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]")


def text_up_to(limit: int, *, one_line: bool = False) -> BeforeValidator:
    def read(value: object) -> str:
        if not isinstance(value, str | None):
            raise ValueError(f"This must be text, of 1 to {limit} characters.")
        text = _UNPRINTABLE.sub(" ", re.sub(r"\r\n?", "\n", value or "")).strip()
        text = " ".join(text.split()) if one_line else text
        if all(unicodedata.category(letter)[0] in "CZ" for letter in text):
            raise ValueError(f"This is empty; give 1 to {limit} characters.")
        if len(text) > limit:
            raise ValueError(f"This is {len(text)} characters long; the limit is {limit}.")
        return text

    return BeforeValidator(read)


def number_up_to(limit: float) -> BeforeValidator:
    def read(value: object) -> float:
        if isinstance(value, str):
            with suppress(ValueError):
                value = float(value.replace(",", "."))
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= limit:
            raise ValueError(f"Give a number from 0 to {limit:g}.")
        return float(value)

    return BeforeValidator(read)


ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Form(Record):
    """Unknown fields are refused, and an optional one that is null or blank has its default."""

    model_config = ConfigDict(extra="forbid")

    @field_validator("*", mode="wrap")
    @classmethod
    def _blank_is_default(
        cls, value: object, read: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        field = cls.model_fields[info.field_name or ""]
        blank = value is None or (isinstance(value, str) and not value.strip())
        return field.default if blank and not field.is_required() else read(value)


def read_request(model: type[M], fields: object) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise invalid(error.errors()) from None
