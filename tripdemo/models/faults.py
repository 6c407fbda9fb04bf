"""Each way in which a call fails: how to tell it from what the server said, and what to do about it."""

import json
import re
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

# How many attempts in all a kind of fault is worth. Any other kind gets one.
ATTEMPTS = {"rate_limit": 3, "server": 3, "connection": 3, "malformed": 2, "timeout": 2}

ADVICE = {
    "key": "{server} did not accept the API key. Check {key}.",
    "forbidden": "{server} does not allow this request for {model}. The key or region may lack access.",
    "quota": "The account at {server} has no credit left for this call. Add some, or use another key.",
    "retired": "{server} has retired the model {model}. Set {model_setting} to a current one.",
    "unknown_model": "{server} does not know the model {model}, or has retired it. Install it there, or set "
    "{model_setting} to a current one.",
    "no_tools": "{server} does not let {model} call tools. Set {model_setting} to a model that can.",
    "too_large": "{server} finds the request too large for {model}. Shorten the input, or raise the "
    "account's limits.",
    "too_long": "The reply of {model} was cut off at the cap on a reply's size, which is 200,000 characters "
    "of text or 1 MB of JSON. Try again, or look at what {server} is sending.",
    "not_found": "{server} has no chat API at that address. Check {url}, which usually ends in /v1.",
    "context": "The prompt is too long for {model}. Shorten the input, or give the model a larger context.",
    "rate_limit": "{server} is limiting requests for {model}. Wait {wait} and try again.",
    "server": "{server} failed while running {model}. Try again, or look at that server's log.",
    "connection": "The connection to {server} failed or was cut. Check that it is running, and check {url}.",
    "timeout": "{model} did not answer within {timeout:g} s. Try again, or raise {timeout_setting}.",
    "malformed": "{server} sent something that is not a chat reply. Check {url}, which usually ends in /v1.",
    "certificate": "The certificate of {server} is not trusted. If it comes from your own proxy or server, "
    "set SSL_CERT_FILE to a file with the certificate of whoever issued it.",
    "not_tls": "{server} did not answer in HTTPS. Check whether {url} should begin with http://.",
    "rejected": "{server} rejected the request for {model}.",
    "token_limit": "{model} ran into the token limit before it finished. Try again, or use another model.",
    "refusal": "{model} refused to answer. Reword the request.",
    "filtered": "The content filter at {server} blocked the call to {model}. Reword the request.",
    "invalid_reply": "{model} gave no usable reply: {problem} Try again, or set {model_setting} to another.",
}

_TOLD_BY_WORDS = {
    "token_limit": r"output limit was reached|max.(completion.|output.)?tokens (was |were )?reached",
    "invalid_reply": r"json_validate_failed|tool_use_failed",
    "retired": r"decommissioned|\bmodel\W+(\S+ )?(has been|was|is|has) "
    r"(deprecated|retired|shut down|discontinued|no longer (available|supported))",
    "too_large": r"request too large",
    "no_tools": r"not support (tool|function)|support tool use|tool choice requires|tools param requires"
    r"|(tool|function).call\w*\W+(is |are )?not (supported|enabled)",
    "quota": r"insufficient.(quota|credits|balance)|credit balance|can only afford|(any|no|out of) credits",
    "filtered": r"content.filter|content.(management.)?policy|flagged",
    "context": r"context.(length|size|window)|prompt is too long",
    "key": r"(invalid|incorrect).api.key|api.key.(is )?(not valid|invalid|expired)",
    "unknown_model": r"model.?not.?found|deploymentnotfound|(unknown|invalid|no such|not a valid) model"
    r"|model\b.{0,120}(not found|does not exist)|no endpoints found for",
}
_TOLD_BY_STATUS = {
    401: "key",
    402: "quota",
    403: "forbidden",
    410: "retired",
    413: "too_large",
}
# What a web server says of a wrong path. A 404 in other words has a reason of its own.
_NO_SUCH_PATH = r"^.{0,60}(not.?found|not allowed|http 40\d)\W*$|\b(url|path|route|cannot post)\b|^\W*$"


class Fault(Exception):
    """One failed attempt. `said` is the server's own account, and may hold a key."""

    def __init__(
        self, kind: str, said: str = "", *, status: int = 200, param: str = "", wait: float | None = None
    ) -> None:
        super().__init__(kind)
        self.kind = kind
        self.said = said
        self.status = status
        self.param = param
        self.wait = wait

    @property
    def turned_away(self) -> bool:
        """Whether it failed before the model ran, so that nothing is owed."""
        refused = self.status != 200 and self.kind not in ("token_limit", "invalid_reply")
        return refused or self.kind in ("certificate", "not_tls")


def fault_on_the_way(error: BaseException) -> Fault:
    """For a request that got no answer. Its words are left out, since they may hold the address."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Fault("certificate", cause.verify_message)
        if isinstance(cause, ssl.SSLError) and cause.reason in (
            "WRONG_VERSION_NUMBER",
            "RECORD_LAYER_FAILURE",
        ):
            return Fault("not_tls")
        if type(cause).__name__ == "ReadTimeout":  # a builder's client may be on either httpx
            return Fault("timeout")
        cause = cause.__cause__ or cause.__context__
    return Fault("connection")


def fault_from(status: int, body: Any, headers: Mapping[str, str] | None = None) -> Fault:
    if isinstance(body, bytes):
        body = body.decode(errors="replace")
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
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
    if kind == "rejected" and status in (404, 405) and re.search(_NO_SUCH_PATH, said[:4000], re.I):
        kind = "not_found"
    wait = _retry_after(headers or {}, said)
    return Fault(kind, said, status=status, param=str(fields.get("param") or ""), wait=wait)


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


def _retry_after(headers: Mapping[str, str], said: str) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    if told := re.search(r"(?:again|retry) (?:in|after) (\d+(?:\.\d+)?) ?(ms|s|m|h)", said[:4000]):
        return float(told[1]) * {"ms": 0.001, "s": 1, "m": 60, "h": 3600}[told[2]]
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except ValueError:
        return None
