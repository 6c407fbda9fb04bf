"""What the desk's gate asks a model in each way."""

import tomllib
from importlib.resources import files

from tripdemo.gate.gate import MESSAGE
from tripdemo.models.decision_chat import state_text
from tripdemo.models.decisions import Choice, YesNo
from tripdemo.settings import Way

PROPOSAL = "Proposal"
PROMPTS = tomllib.loads((files(__package__) / "prompts.toml").read_text(encoding="utf-8"))


def _worded(name: str) -> tuple[str, list[tuple[str, str]]]:
    text, examples = PROMPTS["questions"][name]
    return text.format_map(PROMPTS["sentences"]), [
        (state_text(dict(zip((MESSAGE, PROPOSAL), shown, strict=False))), answer)
        for *shown, answer in PROMPTS["examples"][examples]
    ]


def intent() -> Choice:
    text, examples = _worded("intent")
    return Choice(text, examples=examples, reads=[MESSAGE], **PROMPTS["intent"])


def alignment(way: Way, tool: str) -> dict[str, YesNo]:
    return {name.partition(".")[0]: YesNo(*_worded(name)) for name in PROMPTS["ways"][way][tool]}
