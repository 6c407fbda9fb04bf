"""Any chat model that gives logprobs, used as a decision model."""

import json
import string
from collections.abc import Mapping, Sequence

from tripdemo.errors import ModelFailed
from tripdemo.flow import ChatModel, Message, conversation
from tripdemo.models.decisions import Answer, Question, State, YesNo, answer_to


class ChatDecisions:
    """One call of one token for each question. The state comes last, so that a server can cache the rest."""

    def __init__(self, model: ChatModel) -> None:
        self.name = model.name
        self.chat = model

    async def decide(self, state: State, questions: Mapping[str, Question]) -> dict[str, Answer]:
        return {name: await self._ask(name, question, state) for name, question in questions.items()}

    async def _ask(self, name: str, question: Question, state: State) -> Answer:
        words = _words(question)
        shown = state_text({key: state[key] for key in question.reads or state})
        examples = ((text, words[outcome]) for text, outcome in question.examples)
        messages = conversation(shown, system=_instructions(question, words), examples=examples)
        chances = await chances_of(self.chat, messages, list(words.values()))
        given = {outcome: chances[word] for outcome, word in words.items() if word in chances}
        return answer_to(name, question, given)


async def chances_of(model: ChatModel, messages: Sequence[Message], words: Sequence[str]) -> dict[str, float]:
    chances = await model.choose(messages, words)
    if set(chances.values()) == {0, 1}:
        # This is how `choose` reports a bare answer, and a bare answer says nothing of how sure it is.
        raise ModelFailed(f"{model.name} gave no logprobs for the possible answers.")
    return chances


def state_text(state: State) -> str:
    return "\n".join(f"{key}: {quoted(value)}" for key, value in state.items())


def quoted(text: str) -> str:
    """As a JSON string with no `<|`, so that it can end neither its quotes nor its turn."""
    return json.dumps(text, ensure_ascii=False).replace("<|", "< |")


def _words(question: Question) -> dict[str, str]:
    words = question.words or string.ascii_uppercase[: len(question.outcomes)]
    return dict(zip(question.outcomes, words, strict=True))


def _instructions(question: Question, words: Mapping[str, str]) -> str:
    if isinstance(question, YesNo):
        return f"{question.instructions} If so, answer {words['yes']}. If not, answer {words['no']}."
    lines = (
        f"{word}: {meaning}" for word, meaning in zip(words.values(), question.options.values(), strict=True)
    )
    return "\n".join([f"{question.instructions} Answer with one of:", *lines])
