"""The coder, the reviewer and the optimizer: what each is asked, and of which model."""

import re
import tomllib
from importlib.resources import files
from typing import Annotated

from pydantic import Field

from tripdemo.flow import Agent, BooleanEvaluation, Message, conversation
from tripdemo.models import Model
from tripdemo.trace import note
from tripdemo.words import whole_sentences
from tripdemo.workflows.codegen.fences import code_in
from tripdemo.workflows.codegen.request import CodeRequest

# Left to itself a small model explains its code at length, so llama.cpp holds it to the one block.
_ONE_BLOCK = r'root ::= "```python\n" ([^`] | "`" [^`])+ "```"'
_SHORT_PROGRAM_TOKENS, _SHORT_FEEDBACK = 400, 300
_PROGRAM_TOKENS, _REVIEW_TOKENS = 8000, 2000  # enough to stop only a hosted model that rambles


class ShortReview(BooleanEvaluation):
    """A review whose length llama.cpp can enforce."""

    feedback: Annotated[str, Field(max_length=_SHORT_FEEDBACK)] = ""


_PROMPTS = tomllib.loads((files(__package__) / "prompts.toml").read_text(encoding="utf-8"))


def _ask(role: str, prompt: str, **values: str) -> list[Message]:
    return conversation(_PROMPTS[prompt].format(**values), system=_PROMPTS[role])


def task_of(request: CodeRequest) -> str:
    return request.input


class Cast:
    def __init__(self, base: Model, enhanced: Model, *, small: bool) -> None:
        self._base, self._enhanced, self._small = base, enhanced, small

    def coder(self) -> Agent:
        async def write(task: str) -> str:
            return await self._code(self._base, _ask("coder", "write", task=task))

        return Agent("coder", write, actor=self._base.name, description="Writes the first version.")

    def reviewer(self) -> Agent:
        # The smaller local model is no judge.
        model = self._enhanced if self._small else self._base

        async def review(task: str, draft: str) -> BooleanEvaluation:
            messages = _ask("reviewer", "review", task=task, code=draft)
            if not self._small:
                return await model.fill(messages, BooleanEvaluation, max_tokens=_REVIEW_TOKENS)
            short = await model.fill(messages, ShortReview)
            cut = len(short.feedback) == _SHORT_FEEDBACK
            feedback = whole_sentences(short.feedback) if cut else short.feedback
            return BooleanEvaluation(passed=short.passed, feedback=feedback)

        description = "Reads the code against the original task."
        return Agent("codeReviewer", review, output="evaluation", actor=model.name, description=description)

    def optimizer(self) -> Agent:
        async def optimize(task: str, draft: str, evaluation: BooleanEvaluation) -> str:
            feedback = evaluation.feedback or "The code does not do what the task asks."
            messages = _ask("coder", "optimize", task=task, code=draft, feedback=feedback)
            return await self._code(self._enhanced, messages)

        description = "Rewrites the code from the task and the feedback."
        return Agent("optimizer", optimize, actor=self._enhanced.name, description=description)

    async def _code(self, model: Model, messages: list[Message]) -> str:
        if not self._small:
            return code_in(await model.write(messages, max_tokens=_PROGRAM_TOKENS, stream=True))
        brief = model.using(grammar=_ONE_BLOCK, partial=True)
        reply = await brief.write(messages, max_tokens=_SHORT_PROGRAM_TOKENS, stream=True)
        if reply.endswith("```"):
            return code_in(reply)
        note("fallback", f"{model.name} ran out of room, so its unfinished last statement is left out.")
        # Half a function may well parse, and must not be taken for a whole one.
        return "".join(re.split(r"(?m)^(?=[A-Za-z_])", code_in(reply))[:-1]).rstrip()
