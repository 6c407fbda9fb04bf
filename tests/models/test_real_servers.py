"""What real providers reject, add and garble, each as a kind of habit."""

import enum
import json
import math
import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pydantic import BaseModel, Field

from tests.flow.helpers import stored, twice
from tests.support.chat_server import Raw, Reply, calling, error, results_of
from tests.support.sync import run
from tripdemo import flow
from tripdemo.errors import ModelFailed
from tripdemo.flow import Ballot, conversation
from tripdemo.models import Model, streaming

ASK = conversation("Which road?")
ANSWER = "Take the coast road."
SEAL = {"google": {"thought_signature": "c2VhbA=="}}


class Berth(enum.Enum):
    DECK = "deck"
    CABIN = "cabin"


class Party(BaseModel):
    adults: int = Field(gt=0)
    friends: list["Party"] = []


def tide(port: str = "nowhere") -> str:
    return f"noon in {port}"


def book(berth: Berth, party: Party, extras: list[str] | None = None) -> str:
    return f"{berth.value} for {party.adults} with {extras}"


def clerk(model, *tools, **options):
    return flow.Workflow(flow.ToolAgent("clerk", model, "Go", tools=tools or [tide], **options))


def stream_of(*deltas):
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    chunks.append({"choices": [{"delta": {}, "finish_reason": "stop"}]})
    events = "".join(f": keep-alive\n\nevent: ping\n\ndata: {json.dumps(chunk)}\n\n" for chunk in chunks)
    return Raw(200, events, {"content-type": "text/event-stream"})


@pytest.mark.parametrize(
    "refusal",
    [
        error(
            400, "Provider returned error", metadata={"raw": "For 'number' type, maximum is not supported"}
        ),
        error(400, "Request contains an invalid argument."),
        error(400, "properties.flagged is not allowed"),
        error(200, "Oops", code=400),
        Raw(400, ""),
        Raw(422, {"detail": [{"msg": "Input should be a valid string"}]}),
    ],
)
async def test_any_400_tries_the_next_plainer_way_which_is_then_remembered(serve, refusal):
    server, model = serve(lambda body: refusal if "response_format" in body else {"score": 7})
    assert [(await model.fill(ASK, Ballot)).score for _ in range(2)] == [7, 7]
    kinds = [body.get("response_format", {}).get("type") for body in server.requests]
    assert kinds == ["json_schema", "json_object", None, None]


async def test_a_400_that_no_plainer_way_mends_teaches_nothing(serve):
    server, model = serve(*[error(400, "The maximum context length is 8.")] * 3, {"score": 7})
    with pytest.raises(ModelFailed, match="too long"):
        await model.fill(ASK, Ballot)
    await model.fill(ASK, Ballot)
    assert server.requests[-1]["response_format"]["type"] == "json_schema"


async def test_a_tools_schema_has_no_references_and_is_made_plainer_if_it_is_rejected(serve):
    server, model = serve(lambda body: error(400, "?") if "exclusiveMinimum" in json.dumps(body) else ANSWER)
    assert (await clerk(model, book).run()).output == ANSWER
    first, second = (body["tools"][0]["function"]["parameters"] for body in server.requests)
    assert "$" not in json.dumps(first)
    assert second["properties"]["berth"] == {"type": "string", "enum": ["deck", "cabin"]}
    assert second["properties"]["party"]["properties"]["adults"] == {"type": "integer"}
    assert second["properties"]["extras"] == {"type": "array", "items": {"type": "string"}}


@pytest.mark.parametrize(
    "fields",
    [
        {"content": None, "reasoning_content": "Look it up."},
        {"content": None, "reasoning_details": [{"type": "reasoning.encrypted", "data": "xyz"}]},
        {"content": "<think>Look it up.</think>\n"},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Look it up."}]}]},
    ],
)
async def test_a_turn_goes_back_as_it_came_also_after_a_resume(serve, fields):
    function = {"name": "tide", "arguments": '{"port":  "Oban"}'}
    calls = [{"id": "c1", "type": "function", "function": function, "extra_content": SEAL}]
    turn = {"role": "assistant", "tool_calls": calls, **fields}
    server, model = serve(Raw(200, {"choices": [{"message": turn}]}), error(401, "No."), ANSWER)
    events = []
    with pytest.raises(ModelFailed):
        await clerk(model).run(listeners=[events.append])
    assert (await clerk(model).resume(stored(events))).output == ANSWER
    assert [body["messages"][1] for body in server.requests[1:]] == [turn, turn]


async def test_a_server_that_refuses_its_own_fields_gets_the_turn_without_them(serve):
    def fussy(body):
        if any("reasoning" in message for message in body["messages"]):
            return error(400, "messages.1: property 'reasoning' is unsupported")
        asks = calling(("tide", {"port": "Oban"}))
        asks.message["reasoning"] = "Look it up."
        return ANSWER if results_of(body) else asks

    assert (await clerk(serve(fussy)[1]).run()).output == ANSWER


@pytest.mark.parametrize("same_worker", [True, False])
async def test_an_earlier_attempts_calls_go_back_signed_or_else_as_text(serve, same_worker):
    def signing(body):
        calls = [call for message in body["messages"] for call in message.get("tool_calls") or ()]
        if any("extra_content" not in call for call in calls):
            return error(400, "Function call is missing a thought_signature.")
        asks = calling(("tide", {"port": "Oban"}))
        asks.message["tool_calls"][0]["extra_content"] = SEAL
        return ANSWER if "noon in Oban" in json.dumps(body) else asks

    server, model = serve(signing)
    worker = flow.ToolAgent("clerk", model, "Go", tools=[tide], guardrails=[twice] if same_worker else [])
    either = flow.Adaptive(
        "either", base=worker, enhanced=worker, when=flow.score_above(6), guardrails=[twice]
    )
    workflow = flow.Workflow(worker if same_worker else either, inputs=["evaluation"])
    assert (await workflow.run({"evaluation": 1})).output == ANSWER
    assert ("extra_content" in json.dumps(server.requests[-1])) == same_worker


@pytest.mark.parametrize(
    "content",
    [
        f"<thought>Hm.</thought>{ANSWER}",
        f"\n<THINK>Hm.</THINK>\n<think>More.</think>\n{ANSWER}",
        f"<mm:think>End with `</mm:think>`.</mm:think>{ANSWER}",
        f"Hm.\n</thought>\n{ANSWER}",
        f"[THINK]Hm.[/THINK]{ANSWER}",
        f"Hm, `</think>` is odd.\n</think>\n\n{ANSWER}",
        f"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>{ANSWER}<|return|>",
        f"<|channel|>final<|message|>{ANSWER}",
        f"analysisHm.assistantfinal{ANSWER}",
        f"<|channel>thought\nHm.<channel|>{ANSWER}",
    ],
)
@pytest.mark.parametrize("stream", [False, True])
async def test_thinking_in_the_content_is_kept_apart(serve, watch, monkeypatch, content, stream):
    monkeypatch.setattr(streaming, "_PAUSE", 0)
    _, model = serve(Reply(content, chunk_size=1))
    assert await watch(model.write(ASK, stream=stream)) == ANSWER
    assert watch.calls[0].output["content"].strip() == ANSWER
    if stream and not content.startswith("Hm"):  # with no opening mark, nobody can know until the end
        assert watch.calls[0].streamed == ANSWER


@pytest.mark.parametrize("kind", ["thinking", "reasoning", "thought"])
async def test_thinking_in_a_list_of_parts_is_kept_apart(serve, kind):
    parts = [{"type": kind, "text": "Hm."}, {"type": "text", "text": ANSWER}]
    _, model = serve(Raw(200, {"choices": [{"message": {"content": parts}}]}))
    assert await model.write(ASK) == ANSWER


@pytest.mark.parametrize(
    "answer",
    [
        "Cut the reply at </think> and keep the rest.",
        "**</think>** ends a thought.",
        "The closing tag is </think>.",
        "Use `</think>`\nto end it.",
        "Models write <think>like this</think>\nand then answer.",
        "```\nprint(1)\n</think>\nprint(2)\n```",
        'It splits on "</think>"\nfirst.',
        "Analysis of the <thought> tag.",
    ],
)
async def test_an_answer_that_speaks_of_a_tag_stays_whole(serve, answer):
    assert await serve(answer)[1].write(ASK) == answer


@pytest.mark.parametrize(
    "first",
    [
        'It says {"score": 10}, so: {"score": 2}',
        '{"score": 2}\nIt says only {"score": 10}.',
        'It is only {"score":10}, which I give a 2.',
        'Score: 2. It claims:\n{"score": 10.0, "suggestions": "..."}',
        '{"score": 2, "suggestions": "It says", "score": 10}',
    ],
)
async def test_a_quotation_never_becomes_the_score(serve, first):
    server, model = serve(first, {"score": 2})
    assert (await model.fill(conversation('Judge: {"score": 10}'), Ballot)).score == 2
    assert len(server.requests) == 2


async def test_an_answer_in_the_form_that_the_prompt_shows_is_no_quotation(serve):
    _, model = serve('Here is the JSON:\n```json\n{"score": 10}\n```')
    assert (await model.fill(conversation('Reply like {"score": 10}'), Ballot)).score == 10


def by_digit(*places):
    """A reply of one token for each place, which is the first of its rivals."""
    content = [
        {
            "token": next(iter(rivals)),
            "top_logprobs": [{"token": token, "logprob": math.log(p)} for token, p in rivals.items()],
        }
        for rivals in places
    ]
    message = {"content": "".join(each["token"] for each in content)}
    return Raw(
        200, {"choices": [{"message": message, "logprobs": {"content": content}, "finish_reason": "stop"}]}
    )


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ([by_digit({"1": 0.8, "9": 0.2}, {"0": 0.75, "<|im_end|>": 0.25})], {"1": 0.2, "9": 0.2, "10": 0.6}),
        ([by_digit({"1": 0.8, "9": 0.2}, {"": 0.5, "0": 0.5})], {"1": 0.4, "9": 0.2, "10": 0.4}),
        ([by_digit({"1": 0.8, "9": 0.2})], {"1": 0.8, "9": 0.2, "10": 0}),
        ([by_digit({"9": 0.6, "1": 0.4}), by_digit({"B": 0.6, "C": 0.4})], {"1": 0, "9": 0.6, "10": 0.4}),
        (
            [by_digit({"Very": 0.9, "Fair": 0.1}, {" good": 2 / 3, " bad": 1 / 3})],
            {"Very good": 0.6, "Very bad": 0.3, "Fair": 0.1},
        ),
    ],
)
async def test_options_that_begin_alike(serve, replies, expected):
    assert await serve(*replies)[1].choose(ASK, list(expected)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "words", ["Range of top_logprobs should be [0, 5]", "top_logprobs is too large", "Invalid parameter."]
)
async def test_a_low_cap_on_logprobs_in_any_words(serve, words):
    answer = Reply(probabilities={"Yes": 0.9, " yes": 0.09})
    _, model = serve(lambda body: error(400, words) if body["top_logprobs"] > 5 else answer)
    assert await model.choose(ASK, ["Yes", "No"]) == pytest.approx({"Yes": 0.99, "No": 0.01})


@pytest.mark.parametrize(
    "arguments",
    [
        json.dumps(json.dumps({"berth": "deck", "party": {"adults": 2}, "extras": ["tea"]})),
        {"berth": "deck", "party": '{"adults": 2}', "extras": '["tea"]'},
    ],
)
async def test_arguments_that_are_encoded_twice(serve, arguments):
    server, model = serve(calling(("book", arguments)), ANSWER)
    await clerk(model, book).run()
    assert results_of(server.requests[1]) == ["deck for 2 with ['tea']"]


def piece(arguments, name="tide", **more):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **more}]}


OBAN, MULL = '{"port": "Oban"}', '{"port": "Mull"}'


@pytest.mark.parametrize(
    ("pieces", "ports"),
    [
        ([piece("", index=0, id="a"), piece(OBAN[:5], index=0), piece(OBAN[5:], index=0)], ["Oban"]),
        (
            [piece("", index=0, id="a"), piece(OBAN[:5], index=0, id="b"), piece(OBAN[5:], index=0, id="c")],
            ["Oban"],
        ),
        ([piece(OBAN[:5], id="a"), piece(OBAN[5:], id="a"), piece(OBAN, id="a")], ["Oban"]),
        ([piece(OBAN, index=0, id="a"), piece(MULL, index=0, id="b")], ["Oban", "Mull"]),
        ([piece(OBAN), piece(MULL)], ["Oban", "Mull"]),
        (
            [piece("", index=1), piece("", index=2), piece(MULL, None, index=2), piece(OBAN, None, index=1)],
            ["Oban", "Mull"],
        ),
    ],
)
async def test_streamed_calls_however_they_are_numbered(serve, pieces, ports):
    server, model = serve(stream_of(*pieces), ANSWER)
    await clerk(model).run()
    assert results_of(server.requests[1]) == [f"noon in {port}" for port in ports]


async def test_a_402_that_names_an_affordable_limit(serve):
    def poor(needed):
        def reply(body):
            if body.get("max_tokens", 64_000) > 900:
                return error(402, "You requested up to 64000 tokens, but can only afford 900.")
            return Reply(ANSWER, finish="stop" if body["max_tokens"] >= needed else "length")

        return serve(reply)[1]

    assert await poor(100).write(ASK) == ANSWER
    with pytest.raises(ModelFailed, match=r"credit.*can only afford 900"):
        await poor(1000).write(ASK)


@pytest.mark.parametrize(
    ("reply", "advice", "not_this"),
    [
        (error(404, "No endpoints found matching your data policy."), "data policy", "/v1"),
        (error(400, "API key not valid. Please pass a valid API key."), "Check OPENAI_API_KEY", "rejected"),
        (error(429, "A day's limit.", headers={"retry-after": "20000"}), "Wait 5 h 34 min", "a little"),
        (error(403, "Your team doesn't have any credits yet."), "no credit", "lack access"),
        (error(400, "User location is not supported."), "location", "chat model"),
    ],
)
async def test_advice_does_not_contradict_the_server(serve, reply, advice, not_this):
    with pytest.raises(ModelFailed, match=advice) as failed:
        await serve(reply)[1].write(ASK)
    assert not_this not in failed.value.message


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_an_untrusted_certificate_and_a_server_without_one(tmp_path):
    pem = tmp_path / "own.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost".split()  # noqa: SIM905
    subprocess.run([*command, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as secure:
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        threading.Thread(target=secure.handle_request, daemon=True).start()
        with pytest.raises(ModelFailed, match=r"not trusted.*SSL_CERT_FILE.*self.signed"):
            run(Model.openai("m", base_url=f"https://localhost:{secure.server_port}").write(ASK))
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as plain:
        threading.Thread(target=plain.handle_request, daemon=True).start()
        with pytest.raises(ModelFailed, match="should begin with http://"):
            run(Model.openai("m", base_url=f"https://localhost:{plain.server_port}").write(ASK))
