"""A judge's score: the expected value of one digit's logprobs, on a scale set by anchor examples.

A small model's expected digit ranks cars well, but over a narrow range that differs from model to model. So
each model scores the anchors once, and its answers are stretched to meet theirs.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy

from tripdemo.flow import ChatModel
from tripdemo.trace import note
from tripdemo.workflows.trip.casts.local.prompts import SCORE
from tripdemo.workflows.trip.casts.local.verdicts import CLEAR, GRAVE, MILD, Fault

_DIGITS = tuple("123456789")
_LEAST_SPREAD = 0.5


def _anchors(best: str, what: str, flaw: str) -> dict[str, float]:
    marks = {MILD: 7.5, CLEAR: 5.0, GRAVE: 1.5}
    return {f"It has the best {best}.": 9.5} | {str(Fault(size, what, flaw)): marks[size] for size in marks}


# Model-labelled, best first. None is about anything that a judge is told, so no vote is an anchor's own mark.
ANCHORS = {
    "comfort": _anchors("seats", "The back seat", "small"),
    "cost": _anchors("deal", "The discount", "low"),
    "fuel": _anchors("mileage", "Its oil use", "high"),
    "terrain": _anchors("steering", "Its width", "awkward"),
}


@dataclass(frozen=True)
class Scale:
    """Straight lines between (expected digit, score) points. It never changes the model's order of cars."""

    digits: tuple[float, ...]
    scores: tuple[float, ...]

    def __call__(self, digit: float) -> float:
        return round(float(numpy.interp(digit, self.digits, self.scores)), 1)


_UNCALIBRATED = Scale((1, 9), (1, 10))
_scales: WeakKeyDictionary[ChatModel, dict[str, Scale]] = WeakKeyDictionary()


async def expected_digit(model: ChatModel, facts: str) -> float:
    odds = await model.choose(SCORE(facts), _DIGITS)
    return sum(int(digit) * share for digit, share in odds.items())


async def _scale(model: ChatModel, judge: str) -> Scale:
    known = _scales.setdefault(model, {})
    if judge not in known:
        note("calibration", f"{model.name} first scores the {judge} anchors. It need do so only once.")
        digits = [await expected_digit(model, anchor) for anchor in ANCHORS[judge]]
        # The ends keep room for a car that the model likes more, or less, than any anchor.
        fitted = Scale((1, *sorted(digits), 9), (1, *sorted(ANCHORS[judge].values()), 10))
        known[judge] = fitted if digits[0] - digits[-1] >= _LEAST_SPREAD else _UNCALIBRATED
    return known[judge]


async def score(model: ChatModel, judge: str, facts: str) -> float:
    """From 1 to 10."""
    scale = await _scale(model, judge)
    if scale is _UNCALIBRATED:
        note(
            "fallback",
            f"{model.name} cannot tell the best {judge} anchor from the worst, so its score is not "
            "calibrated and means little. Set TRIPDEMO_LOCAL_JUDGE to a stronger model.",
        )
    digit = await expected_digit(model, facts)
    note(
        "score",
        f"{model.name} was told only this: “{facts}” Its expected digit, {digit:.2f}, is {scale(digit):g} on "
        "the anchors' scale.",
        {"told": facts, "expectedDigit": digit, "scale": list(zip(scale.digits, scale.scores, strict=True))},
    )
    return scale(digit)
