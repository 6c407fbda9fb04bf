"""Five critics that really differ rate a reply in a conversation: three count words, and two are models.

    tripdemo tune examples/reply_critics.py:workflow examples/replies.csv --good 4 --save tuned.json

Each case has a `conversation`, one turn a line, and a `reply`. The models are those of the local engine, or
of the OpenAI-compatible server in the settings. That file is model-written and model-labelled.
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


def words(text: str, least_letters: int = 1) -> list[str]:
    return [word for word in re.findall(r"[\w']+", text.lower()) if len(word) >= least_letters]


def varied(reply: str) -> float:
    """The share of its words that it does not repeat."""
    return 1 + 4 * len(set(words(reply))) / max(1, len(words(reply)))


def substantial(reply: str) -> float:
    """How many different long words it has."""
    return min(5, 1 + len(set(words(reply, 5))) / 3)


def topical(conversation: str, reply: str) -> float:
    """How many long words it takes up from the last turn."""
    last_turn = conversation.strip().rpartition("\n")[2]
    return min(5, 1 + len(set(words(reply, 5)) & set(words(last_turn))))


def tidied(text: str) -> str:
    """Without the spaces that a tokenizer leaves, which a model would take for bad writing."""
    return re.sub(r" (?=[.,!?]|n'?t\b|'\w)", "", text.strip())


def critic(name: str, model: Model) -> flow.Agent:
    async def rate(conversation: str, reply: str) -> float:
        """The expected digit, which tells replies apart far more finely than the likeliest one."""
        turns = [tidied(turn) for turn in conversation.splitlines() if turn.strip()][-TURNS:]
        chat = "\n".join(f"{'BA'[(len(turns) - at) % 2]}: {turn}" for at, turn in enumerate(turns))
        question = f"{chat}\n\nB's reply: {tidied(reply)}\n\nHow interesting is it?"
        odds = await model.choose(flow.conversation(question, system=GUIDE), DIGITS)
        return round(sum(int(digit) * share for digit, share in odds.items()), 4)

    return flow.Agent(name, rate, actor=model.name)


settings = load_settings()
engine = Engines(settings).get("openai" if settings.default_engine == "openai" else "local")
assert engine.base and engine.enhanced
judges = [
    flow.Agent("varied", varied),
    flow.Agent("substantial", substantial),
    flow.Agent("topical", topical),
    critic("small", engine.base),
    critic("large", engine.enhanced),
]
workflow = flow.Workflow(flow.Vote("panel", *judges, scale=(1, 5)), inputs=["conversation", "reply"])

if __name__ == "__main__":
    print(__doc__)
