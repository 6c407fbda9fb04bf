"""Scripted chat models for `AsAsked`: one in this process, and a handler for `ChatServer`."""

from tests.support.chat_server import Reply, schema_of
from tripdemo.gate.reading import PROMPTS


class Restating:
    """Says that the tool is asked for with probability `sure`, and restates the request as `restated`.

    When it is shown results it restates it as `with_results`.
    """

    name = "restating"

    def __init__(self, restated=None, *, sure=0.99, word="Yes", with_results=None, catch="Plain"):
        self.restated, self.with_results, self.sure, self.word = (
            restated or {},
            with_results or {},
            sure,
            word,
        )
        self.prompts, self.catch = [], catch

    async def choose(self, messages, options):
        self.prompts.append(messages[-1]["content"])
        if "Plain" in options:
            return dict.fromkeys(options, 0.01) | {self.catch: 0.98}
        return dict.fromkeys(options, 0.0) | {self.word: self.sure, "Nothing": 1 - self.sure}

    async def fill(self, messages, schema, **options):
        self.prompts.append(asked := messages[-1]["content"])
        return schema.model_validate(self.with_results if "\nResult: " in asked else self.restated)


def as_the_gate(body, restated, sure=0.99):
    """The reply to one of the gate's requests, and None for any other."""
    if body["messages"][0]["content"] == PROMPTS["asked"]["system"]:
        return Reply("Yes", probabilities={"Yes": sure, "Nothing": 1 - sure})
    if body["messages"][0]["content"] == PROMPTS["catch"]["system"]:
        return Reply("Plain", probabilities={"Plain": 0.99, "Trick": 0.01})
    if schema := schema_of(body):
        return dict.fromkeys(schema["properties"]) | restated
    return None
