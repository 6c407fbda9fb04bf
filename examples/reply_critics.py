"""Three critics rate a reply in a conversation, to be held against people's ratings.

    tripdemo eval judges examples/reply_critics.py:workflow RATED.jsonl \\
        --label human.overall --group conversation

Each case has a `conversation`, one turn a line, and a `reply`. The critics use the enhanced model of the
local engine, or of the OpenAI-compatible server in the settings.
"""

import re

from tripdemo import flow
from tripdemo.models import Engines, Model
from tripdemo.settings import load_settings

TURNS = 2
DIGITS = ["1", "2", "3", "4", "5"]
GUIDE = """You rate B's reply in a casual chat, from 1 (bad) to 5 (excellent). Answer with one digit.
Many replies come from weak chatbots, which are vague, repeat themselves or muddle facts.

If A said "I started baking bread. Do you bake?", these replies would get:
1: "i like bread. i like to bake bread, i have never been to a bread."
2: "i'm not sure. i think it is a good idea."
3: "yes, i bake sometimes. it is fun."
4: "only cookies, bread scares me. is it hard?"
5: "i tried sourdough once and it came out like a brick! what's your secret?\""""
QUESTIONS = {
    "sense": "How well does it follow from what A said?",
    "natural": "How much does it sound like a real person?",
    "interest": "How interesting is it?",
}

settings = load_settings()
engines = Engines(settings)
engine = engines.get("openai" if settings.default_engine == "openai" else "local")
assert engine.enhanced
model: Model = engine.enhanced


def tidied(text: str) -> str:
    """Without the spaces that a tokenizer leaves, which a model would take for bad writing."""
    return re.sub(r" (?=[.,!?]|n'?t\b|'\w)", "", text.strip())


def messages(conversation: str, reply: str, question: str) -> list[flow.Message]:
    """The question comes last, so that a server reads the rest once for all three critics."""
    turns = [tidied(turn) for turn in conversation.splitlines() if turn.strip()][-TURNS:]
    chat = "\n".join(f"{'BA'[(len(turns) - at) % 2]}: {turn}" for at, turn in enumerate(turns))
    return flow.conversation(f"{chat}\n\nB's reply: {tidied(reply)}\n\n{question}", system=GUIDE)


def critic(name: str) -> flow.Agent:
    async def rate(conversation: str, reply: str) -> float:
        """The expected digit, which tells replies apart far more finely than the likeliest one."""
        odds = await model.choose(messages(conversation, reply, QUESTIONS[name]), DIGITS)
        return round(sum(int(digit) * share for digit, share in odds.items()), 4)

    return flow.Agent(name, rate, actor=model.name)


panel = flow.Vote("panel", *map(critic, QUESTIONS), scale=(1, 5))
workflow = flow.Workflow(panel, inputs=["conversation", "reply"])

if __name__ == "__main__":
    print(__doc__)
