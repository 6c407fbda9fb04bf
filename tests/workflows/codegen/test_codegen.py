from dataclasses import replace

import pytest
from pydantic import ValidationError

from tests.support.chat_server import ChatServer, Reply, in_turn, prompt_of, schema_of
from tripdemo import codegen
from tripdemo.codegen import CodeRequest
from tripdemo.errors import ModelRequired
from tripdemo.flow import Fork
from tripdemo.models import Engine, Engines

TASK = "Double a number {x}"
YES, NO = {"passed": True, "feedback": ""}, {"passed": False, "feedback": "It triples."}


async def generate(*replies, engine="openai", fork=None):
    request = CodeRequest(input=TASK)
    with ChatServer(in_turn(*replies)) as server:
        models = replace(Engines(server.settings()).get("openai"), name=engine)
        result = await codegen.build(request, models).run({"request": request}, fork=fork)
    return result, server.requests


async def test_reviewer_and_optimizer_both_get_the_original_task():
    result, asked = await generate("Here:\n```python\ny = 3 * x\n```\nEnjoy!", NO, "y = 2 * x", YES)
    assert result.output.model_dump() == {"code": "y = 2 * x", "passed": True}
    assert [TASK in prompt_of(body) for body in asked] == [True] * 4
    assert "y = 3 * x" in prompt_of(asked[2]) and "It triples." in prompt_of(asked[2])
    assert set(schema_of(asked[1])["properties"]) == {"passed", "feedback"}


async def test_code_that_does_not_parse_never_passes_and_costs_no_review():
    result, asked = await generate("def f(:")
    assert not result.output.passed
    assert [schema_of(body) for body in asked] == [None] * 3
    assert "does not parse: invalid syntax in line 1: def f(:" in prompt_of(asked[1])


async def test_the_last_version_is_reviewed_and_not_rewritten_again():
    result, asked = await generate("a = 1", NO, "a = 2", NO, "a = 3", NO, "a = 4")
    assert (result.output.code, result.output.passed, len(asked)) == ("a = 3", False, 6)


async def test_the_code_is_never_run(tmp_path):
    result, _ = await generate(f"open({str(tmp_path / 'ran')!r}, 'w')", YES)
    assert result.output.passed
    assert not list(tmp_path.iterdir())


async def test_a_fork_reuses_the_first_round():
    first, _ = await generate("a = 1", NO, "a = 2", NO, "a = 3", NO)
    second, asked = await generate(YES, fork=Fork(first.events, 2))
    assert (second.output.code, second.output.passed, len(asked)) == ("a = 2", True, 1)


async def test_half_a_function_from_a_small_model_is_left_out():
    cut = Reply("```python\ndef a():\n    return 1\n\ndef b():\n    x = 1", finish="length")
    result, _ = await generate(cut, YES, engine="local")
    assert result.output.code == "def a():\n    return 1"


def test_it_needs_a_model():
    with pytest.raises(ModelRequired):
        codegen.build(CodeRequest(input=TASK), Engine("rules"))


@pytest.mark.parametrize("task", ["", "  \n", "x" * 4001])
def test_bad_input_is_told_the_limit(task):
    with pytest.raises(ValidationError, match="4000"):
        CodeRequest(input=task)


def test_a_task_keeps_its_indentation():
    assert CodeRequest(input="Fix:\r\nif a:\r\n\tb()").input == "Fix:\nif a:\n\tb()"
