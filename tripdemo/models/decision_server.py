"""A decision model behind `POST /v1/systemone`, as Ollama and TypeSafe serve it."""

import asyncio
import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import httpx2
from pydantic import BaseModel, Field

from tripdemo.errors import ModelFailed
from tripdemo.flow.replay.memo import once
from tripdemo.models.connections import pool_for, whole
from tripdemo.models.decisions import Answer, Question, State, YesNo, answer_to
from tripdemo.models.faults import Fault
from tripdemo.trace import Usage, span
from tripdemo.trace.plain import plain


class _Yes(BaseModel):
    type: Literal["noul"]
    noul: float


class _Chosen(BaseModel):
    type: Literal["choice"]
    choice: str
    probabilities: dict[str, float]


class _Reply(BaseModel):
    answers: dict[str, Annotated[_Yes | _Chosen, Field(discriminator="type")]]
    usage: Usage = Usage()


class DecisionServer:
    """Asks all the questions in one request, and never retries."""

    def __init__(self, url: str, model: str, *, key: str | None = None, timeout: float = 60) -> None:
        self.name = model
        self._url = _address(url)
        if not key and self._url.startswith("https://ollama.com/"):
            key = os.environ.get("OLLAMA_API_KEY")
        self._headers = {"authorization": f"Bearer {key}"} if key else {}
        self._timeout = timeout

    async def decide(self, state: State, questions: Mapping[str, Question]) -> dict[str, Answer]:
        return await once([self.name, state, list(questions)], lambda: self._decide(state, questions))

    async def _decide(self, state: State, questions: Mapping[str, Question]) -> dict[str, Answer]:
        asked = {name: _on_the_wire(question) for name, question in questions.items()}
        with span("chat", self.name, actor=self.name, inputs={"state": state, "questions": asked}) as call:
            reply = await self._post(state, asked)
            call.output = reply.model_dump()["answers"]
            call.usage = Usage(input_tokens=reply.usage.input_tokens, output_tokens=reply.usage.output_tokens)
            return {name: _read(name, each, reply.answers.get(name)) for name, each in questions.items()}

    async def _post(self, state: State, questions: Mapping[str, Any]) -> _Reply:
        body = {"model": self.name, "state": dict(state), "questions": questions}
        try:
            async with asyncio.timeout(self._timeout):
                pool = await pool_for(self._url)
                async with pool.stream("POST", self._url, json=plain(body), headers=self._headers) as sent:
                    # Read strictly, or `"noul": true` would be a probability of 1.
                    return _Reply.model_validate_json(await whole(sent), strict=True)
        except TimeoutError:
            problem = f"did not answer in {self._timeout:g} s."
        except (httpx2.RequestError, httpx2.InvalidURL, OSError):
            problem = "cannot be reached. Check TRIPDEMO_DECISION_URL."
        except Fault as fault:  # what the server said is left out, because it may repeat the key
            advice = {401: " Check TRIPDEMO_DECISION_KEY.", 404: " Check TRIPDEMO_DECISION_MODEL."}
            problem = f"answered with status {fault.status}.{advice.get(fault.status, '')}"
            if fault.kind == "too_long":
                problem = "sent more than the cap on a reply's size, which is 1 MB."
        except ValueError:
            problem = "sent something other than a set of answers."
        raise ModelFailed(f"The decision server {problem}")


def _address(url: str) -> str:
    """A bare host means what it does to Ollama: plain HTTP, on its port."""
    url = url.strip().rstrip("/").removesuffix("/systemone").removesuffix("/v1")
    if "://" not in url:
        host, slash, path = url.partition("/")
        url = f"http://{host}{'' if ':' in host.rpartition(']')[2] else ':11434'}{slash}{path}"
    return f"{url}/v1/systemone"


def _on_the_wire(question: Question) -> dict[str, Any]:
    if isinstance(question, YesNo):
        return {"type": "noul", "instructions": question.instructions}
    return {"type": "choice", "instructions": question.instructions, "criteria": dict(question.options)}


def _read(name: str, question: Question, given: _Yes | _Chosen | None) -> Answer:
    if given is None or given.type != _on_the_wire(question)["type"]:
        raise ModelFailed(f"The decision server gave no answer of the right type to {name!r}.")
    if given.type == "noul":
        return answer_to(name, question, {"yes": given.noul, "no": 1 - given.noul})
    answer = answer_to(name, question, given.probabilities)
    if answer.probabilities.get(given.choice) != max(answer.probabilities.values()):
        raise ModelFailed(f"The answer to {name!r} contradicts its own probabilities.")
    return answer
