"""Each way in which a call fails: how to tell it from what the server said, and what to do about it."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

# How many attempts in all a kind of fault is worth. Any other kind gets one.
ATTEMPTS = {"rate_limit": 3, "server": 3, "connection": 3, "malformed": 2, "timeout": 2}

ADVICE = {
    "key": "{server} did not accept the API key. Check {key}.",
    "forbidden": "{server} does not allow this request for {model}. Check what {key} may use.",
    "quota": "The account at {server} has no credit left. Add some, or use another key.",
    "retired": "{server} has retired the model {model}. Set {tier}_MODEL to a current one.",
    "unknown_model": "{server} does not know the model {model}, or has retired it. Install it there, or set "
    "{tier}_MODEL to a current one.",
    "no_tools": "{server} does not let {model} call tools. Set {tier}_MODEL to a model that can.",
    "too_large": "{server} finds the request too large for {model}. Shorten the input, or raise the "
    "account's limits.",
    "too_long": "The reply of {model} was cut off at the cap on a reply's size, which is 200,000 characters "
    "of text or 1 MB of JSON. Try again, or look at what {server} is sending.",
    "not_found": "{server} has no chat API at that address. Check {url}, which usually ends in /v1.",
    "context": "The prompt is too long for {model}. Shorten the input, or give the model a larger context.",
    "rate_limit": "{server} is limiting requests for {model}. Wait a little and try again.",
    "server": "{server} failed while running {model}. Try again, or look at that server's log.",
    "connection": "The connection to {server} failed or was cut. Check that it is running, and check {url}.",
    "timeout": "{model} did not answer within {timeout:g} s. Try again, or raise {timeout_setting}.",
    "malformed": "{server} sent something that is not a chat reply. Check {url}, which usually ends in /v1.",
    "rejected": "{server} rejected the request for {model}. Check that it is a chat model.",
    "token_limit": "{model} ran into the token limit before it finished. Try again, or use another model.",
    "refusal": "{model} refused to answer. Reword the request.",
    "filtered": "The content filter at {server} blocked the call to {model}. Reword the request.",
    "invalid_reply": "{model} gave no usable reply: {problem} Try again, or set {tier}_MODEL to another.",
}

_TOLD_BY_WORDS = {
    "token_limit": r"output limit was reached|max.(completion.|output.)?tokens (was |were )?reached",
    "invalid_reply": r"json_validate_failed|tool_use_failed",
    "retired": r"decommissioned|\bmodel\W+(\S+ )?(has been|was|is|has) "
    r"(deprecated|retired|shut down|discontinued|no longer (available|supported))",
    "too_large": r"request too large",
    "no_tools": r"not support (tool|function)|support tool use|tool choice requires|tools param requires"
    r"|(tool|function).call\w*\W+(is |are )?not (supported|enabled)",
    "quota": r"insufficient.(quota|credits|balance)|credit balance",
    "filtered": r"content.filter|content.(management.)?policy|flagged",
    "context": r"context.(length|size|window)|prompt is too long",
    "key": r"(invalid|incorrect).api.key",
    "unknown_model": r"model.?not.?found|deploymentnotfound|(unknown|invalid|no such|not a valid) model"
    r"|model\b.{0,120}(not found|does not exist)|no endpoints found for",
}
_TOLD_BY_STATUS = {
    401: "key",
    402: "quota",
    403: "forbidden",
    404: "not_found",
    405: "not_found",
    410: "retired",
    413: "too_large",
}


class Fault(Exception):
    """One failed attempt. `said` is the server's own account, and may hold a key."""

    def __init__(self, kind: str, said: str = "", *, param: str = "", wait: float | None = None) -> None:
        super().__init__(kind)
        self.kind = kind
        self.said = said
        self.param = param
        self.wait = wait
        self.turned_away = False  # before the model ran, so that nothing is owed


def fault_from(status: int, body: Any, headers: Mapping[str, str] | None = None) -> Fault:
    error = body[0] if isinstance(body, list) and body else body
    if isinstance(error, dict) and error.get("error"):
        error = error["error"]
    fields = error if isinstance(error, dict) else {}
    said = str(fields.get("message") or fields.get("detail") or error or "")
    if isinstance(routed := fields.get("metadata"), dict) and routed.get("raw"):
        said = f"{said}: {routed['raw']}"  # a router keeps the provider's own words here
    code = str(fields.get("code"))
    if status == 200 and re.fullmatch(r"[45]\d\d", code):
        status = int(code)
    kind = _kind(status, f"{code} {fields.get('type')} {said[:4000]}".lower())
    if kind == "invalid_reply" and _kind(status, str(fields.get("failed_generation"))[:80]) == "token_limit":
        kind = "token_limit"
    if said.lstrip().startswith("<"):  # a proxy's error page
        said = f"HTTP {status}"
    fault = Fault(kind, said, param=str(fields.get("param") or ""), wait=_retry_after(headers or {}))
    fault.turned_away = status != 200 and kind not in ("token_limit", "invalid_reply")
    return fault


def _kind(status: int, words: str) -> str:
    if status == 401:
        return "key"
    for kind, pattern in _TOLD_BY_WORDS.items():
        if re.search(pattern, words):
            return kind
    if status == 429 or (status == 200 and re.search("rate.limit", words)):
        return "rate_limit"
    if status == 200:
        return "rejected" if re.search("invalid.request|unsupported|not support", words) else "server"
    return _TOLD_BY_STATUS.get(status, "server" if status >= 500 or status in (408, 409) else "rejected")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except ValueError:
        return None
