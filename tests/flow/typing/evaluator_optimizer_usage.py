"""Checked by mypy --strict, never run. Each ignore marks a mistake: strict mode fails if it goes unseen."""

from typing import Any, assert_type

from tripdemo.flow import (
    BooleanEvaluation,
    ChatModel,
    EvaluatorOptimizer,
    ModelAgent,
    NumericEvaluation,
    Optimized,
    score_at_least,
)


def parse(request: bytes) -> int:
    return int(request)


def draft(task: int) -> str:
    return "x" * task


async def draft_slowly(task: int) -> str:
    return "x" * task


async def judge(task: int, text: str) -> NumericEvaluation:
    return NumericEvaluation(score=len(text))


def improve(task: int, text: str, evaluation: NumericEvaluation) -> str:
    return text + "x"


def improve_otherwise(task: int, text: str, evaluation: BooleanEvaluation) -> str:
    return text + "x"


async def split(task: int, text: str) -> list[str]:
    return list(text)


async def usage(model: ChatModel) -> None:
    assert_type((await EvaluatorOptimizer(generate=draft).run(3)).response, str)
    assert_type((await EvaluatorOptimizer(generate=draft_slowly).run(3)).response, str)
    assert_type((await EvaluatorOptimizer(initialize=parse, generate=draft).run(b"3")).response, str)
    assert_type((await EvaluatorOptimizer(generate=draft, finalize=split).run(3)).response, list[str])

    whole = EvaluatorOptimizer(
        initialize=parse,
        generate=draft_slowly,
        evaluate=judge,
        optimize=improve,
        finalize=split,
        passes=lambda evaluation: evaluation.score > 3,
        name="whole",
    )
    assert_type(whole, EvaluatorOptimizer[int, str, NumericEvaluation, bytes, list[str]])
    assert_type(await whole.run(b"3"), Optimized[str, NumericEvaluation, list[str]])

    writer = ModelAgent("writer", model, "{task}")
    mixed = EvaluatorOptimizer(generate=writer, evaluate=judge, passes=score_at_least(50))
    assert_type((await mixed.run(3)).evaluation, NumericEvaluation | None)
    assert_type((await EvaluatorOptimizer(generate=writer).run("anything")).response, Any)

    await whole.run("3")  # type: ignore[arg-type]
    EvaluatorOptimizer(evaluate=judge)  # type: ignore[call-arg]
    EvaluatorOptimizer(generate=draft, evaluate=judge, optimize=improve_otherwise)  # type: ignore[misc]
