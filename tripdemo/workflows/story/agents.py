"""The writer, the critics and the editor: what each is asked, and of which model."""

import re
import tomllib
from importlib.resources import files
from typing import Annotated

from pydantic import Field

from tripdemo.errors import ModelFailed
from tripdemo.flow import Agent, Evaluation, Verdict, accept, annotate, conversation
from tripdemo.models import Model
from tripdemo.trace import Record, note
from tripdemo.words import whole_sentences
from tripdemo.workflows.story.request import Critic, StoryRequest

# Left to itself a small model writes on for minutes, so llama.cpp holds it to three to five sentences.
_SHORT_STORY = r"""
root ::= sentence (" " sentence){2,4}
sentence ::= [A-Z] [^.!?\n"`]+ [.!?]
"""
_SHORT_STORY_TOKENS = 180
_STORY_TOKENS, _CRITIQUE_TOKENS = 3000, 1000  # enough to stop only a hosted model that rambles
# Unless it must begin with an order, a small critic spends its words on praise and gives no advice.
_ONE_ORDER = r'^(Add|Begin|Cut|End|Give|Make|Replace|Show|Use) [^."\\]{5,200}\.?$'
_LONGEST_ORDER = 200


class Critique(Record):
    """A critic's advice, and then its score."""

    suggestions: str
    score: Annotated[float, Field(ge=0, le=10)]


class ShortCritique(Record):
    """One sentence of advice, and then a score."""

    # Asked for its score first, the 1.7B model mostly answers 0.
    suggestions: Annotated[str, Field(pattern=_ONE_ORDER)]
    score: Annotated[int, Field(ge=0, le=10)]


_PROMPTS = tomllib.loads((files(__package__) / "prompts.toml").read_text(encoding="utf-8"))


class Cast:
    def __init__(self, base: Model, enhanced: Model, *, small: bool) -> None:
        self._base, self._enhanced, self._small = base, enhanced, small
        self._prompts = _PROMPTS["small" if small else "large"]

    def writer(self) -> Agent:
        async def write(request: StoryRequest) -> str:
            return await self._prose(self._base, "writer", self._prompts["write"].format(topic=request.topic))

        return Agent("writer", write, output="story", actor=self._base.name, description="Drafts the story.")

    def critic(self, critic: Critic) -> Agent:
        # The smaller local model is no judge.
        model = self._enhanced if self._small else self._base

        async def judge(request: StoryRequest, story: str) -> Critique:
            prompt = self._prompts["judge"].format(topic=request.topic, story=story, **dict(critic))
            messages = conversation(prompt, system=self._prompts["critic"])
            if not self._small:
                return await model.fill(messages, Critique, max_tokens=_CRITIQUE_TOKENS)
            short = await model.fill(messages, ShortCritique)
            cut_off = len(short.suggestions.partition(" ")[2].rstrip(".")) == _LONGEST_ORDER
            return Critique(suggestions="" if cut_off else short.suggestions, score=short.score)

        description = f"Looks for: {critic.brief}" + ("" if critic.weight == 1 else f" (×{critic.weight:g})")
        # The suffix keeps a critic named "story" from taking the place of the story.
        key = f"{critic.name} ballot"
        return Agent(critic.name, judge, output=key, actor=model.name, description=description)

    def editor(self, model: Model) -> Agent:
        async def edit(request: StoryRequest, story: str, evaluation: Evaluation) -> str:
            advice = evaluation.suggestions or "None were given. Make it better as you see fit."
            prompt = self._prompts["edit"].format(topic=request.topic, story=story, suggestions=advice)
            return await self._prose(model, "editor", prompt)

        return Agent("editor", edit, output="story", actor=model.name)

    async def _prose(self, model: Model, role: str, prompt: str) -> str:
        messages = conversation(prompt, system=self._prompts[role])
        if not self._small:
            return _unfenced(await model.write(messages, max_tokens=_STORY_TOKENS, stream=True))
        # At the usual temperature a small editor copies the story word for word.
        brief = model.using(temperature=0.8, grammar=_SHORT_STORY, partial=True)
        text = await brief.write(messages, max_tokens=_SHORT_STORY_TOKENS, stream=True)
        if (whole := whole_sentences(text)) != text:
            note("fallback", f"{model.name} was stopped in mid-sentence, so that sentence is left out.")
        if not whole:
            raise ModelFailed(f"{model.name} wrote no whole sentence. Try again, or reword the topic.")
        return whole


def is_changed(edited: str, story: str) -> Verdict:
    return annotate("The editor gave the story back unchanged.") if edited == story else accept()


def _unfenced(reply: str) -> str:
    fenced = re.fullmatch(r"(`{3,})[\w-]*\n(.+?)\1", reply, re.DOTALL)
    return (fenced and fenced[2].strip()) or reply
