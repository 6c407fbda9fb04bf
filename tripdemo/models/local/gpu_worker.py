"""Generating with `transformers` in a `@spaces.GPU` function. Only a ZeroGPU Space has the packages."""

# `spaces` must come before anything that could start CUDA.
import spaces

# isort: split
import time
from collections.abc import Generator
from functools import cache
from typing import Any, NamedTuple

import llguidance
import llguidance.hf
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

# On ZeroGPU, `spaces` makes CUDA seem to be there, and moves the weights whenever a GPU is lent.
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_CHUNK_SECONDS = 0.1
_COMPACT = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class _Loaded(NamedTuple):
    model: Any
    tokenizer: Any
    vocabulary: Any  # the same tokens, as llguidance knows them


@cache
def load(source: str) -> _Loaded:
    tokenizer = AutoTokenizer.from_pretrained(source)
    model = AutoModelForCausalLM.from_pretrained(
        source, dtype=torch.bfloat16 if DEVICE == "cuda" else torch.float32
    )
    vocabulary = llguidance.hf.from_tokenizer(tokenizer, n_vocab=model.config.vocab_size)
    return _Loaded(model.to(DEVICE).eval(), tokenizer, vocabulary)


def prompt_of(source: str, messages: list[dict[str, Any]]) -> list[int]:
    tokens = load(source).tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, enable_thinking=False, return_dict=True
    )
    return list(tokens["input_ids"])


def _seconds(source: str, prompt: list[int], body: dict[str, Any]) -> int:
    """A call may not ask for more time than the visitor has left, so a short one asks for little."""
    return 10 + int(body["max_tokens"]) // 25


@spaces.GPU(duration=_seconds)  # type: ignore[untyped-decorator]
def generate(source: str, prompt: list[int], body: dict[str, Any]) -> Generator[dict[str, Any], None, None]:
    """The reply to a chat completions request, as the chunks of a stream. It runs in another process."""
    loaded = load(source)
    matcher, stops = _matcher(loaded, body), body.get("stop", ())
    tokens: list[int] = []
    text, sent, sent_at, finish = "", 0, time.monotonic(), "length"
    feed, past = prompt, None
    for _ in range(body["max_tokens"]):
        with torch.no_grad():
            step = loaded.model(torch.tensor([feed], device=DEVICE), cache=past, logits_to_keep=1)
        logits, past = step.logits[0, -1].float().cpu(), step.cache
        if body.get("logprobs") and not tokens:
            yield {"choices": [{"logprobs": _likeliest(loaded, logits, body.get("top_logprobs", 20))}]}
        token = _pick(logits, matcher, body.get("temperature", 0))
        tokens += (feed := [token])
        text = loaded.tokenizer.decode(tokens, skip_special_tokens=True)
        cuts = [text.index(stop) for stop in stops if stop in text]
        if cuts or token == loaded.tokenizer.eos_token_id or (matcher and matcher.is_stopped()):
            text, finish = text[: min(cuts, default=None)], "stop"
            break
        # The end of the text may be half a character, or the beginning of a stop.
        safe = len(text.rstrip("\ufffd")) - max(map(len, stops), default=0)
        if safe > sent and time.monotonic() - sent_at > _CHUNK_SECONDS:
            yield {"choices": [{"delta": {"content": text[sent:safe]}}]}
            sent, sent_at = safe, time.monotonic()
    usage = {"prompt_tokens": len(prompt), "completion_tokens": len(tokens)}
    yield {"choices": [{"delta": {"content": text[sent:]}, "finish_reason": finish}], "usage": usage}


def _matcher(loaded: _Loaded, body: dict[str, Any]) -> Any:
    """What holds the reply to a JSON Schema or a GBNF grammar, if it has one."""
    if "response_format" in body:
        schema = body["response_format"]["json_schema"]["schema"]
        grammar = llguidance.LLMatcher.grammar_from_json_schema(schema, defaults=_COMPACT)
    elif "grammar" in body:
        grammar = llguidance.grammar_from("gbnf", body["grammar"])
    else:
        return None
    matcher = llguidance.LLMatcher(loaded.vocabulary, grammar)
    if matcher.is_error():
        raise ValueError(matcher.get_error())
    return matcher


def _pick(logits: Any, matcher: Any, temperature: float) -> int:
    if matcher:
        allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
        logits = logits.masked_fill(allowed[: len(logits)] == 0, -torch.inf)
    if temperature:
        top = logits.topk(40)  # as llama.cpp does, so that one rare token cannot derail a small model
        token = int(top.indices[torch.multinomial((top.values / temperature).softmax(0), 1)])
    else:
        token = int(logits.argmax())
    if matcher:
        matcher.consume_token(token)
    return token


def _likeliest(loaded: _Loaded, logits: Any, count: int) -> dict[str, Any]:
    top = logits.log_softmax(0).topk(count)
    pairs = zip(top.indices.tolist(), top.values.tolist(), strict=True)
    rivals = [{"token": loaded.tokenizer.decode([token]), "logprob": logprob} for token, logprob in pairs]
    return {"content": [{"top_logprobs": rivals}]}
