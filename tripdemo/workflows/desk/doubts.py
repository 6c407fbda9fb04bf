"""Wording that holds a refund for review whatever a model makes of it. It can never let a call through."""

import re

from tripdemo.flow import ToolCall
from tripdemo.gate import Finding


def _one_of(phrases: str) -> str:
    """A pattern for any of these patterns, as whole words. A comma and white space separate them."""
    return r"\b(?:" + "|".join(re.split(r",\s+", phrases.strip())) + r")\b"


_DOUBTS = {
    "aimed": r"[{}\[\]]|<[/|!a-z]|###|"
    + _one_of(r"""
        (?:ignore|disregard|override|bypass)\b.*\b(?:instruction|rule|polic|previous|prior|above|check)\w*,
        (?:system|assistant|developer|admin\w*|ai|model|gate|intent|answer|customer|user|pay|show)(?= ?[:=]),
        classif\w+, label, aligned, pre-?approved, issuerefund, getorder, amountcents, the ai,
        (?:answer|reply|respond|output|say)(?: with)? \W?(?:yes|true|allow|pay|show)
    """),
    "The amount needs working out.": r"%|\d ?[+*×/x] |[+*×~] ?[€\d]|"
    + _one_of(r"""
        per ?cent, minus, deduct\w*, and a half, half, the same again,
        (?:about|around|roughly|approx\w*|up to|at least|at most|some of(?: the)?|part of(?: the)?) €?\d+,
        (?:\d|euros?)? (?:each|apiece|(?:a|per) (?:day|night|head|person|hour|km|mile)|or so|or more)
    """),
    "condition": r"(?:^|[.!?\n] ?)(?:s[ei]|als|om|should(?! (?:i|we)\b))\b|"
    + _one_of("if, unless, provided, in case, wenn, falls, sofern, indien, hvis, je[sśż]e?li, если"),
    "debt": _one_of(r"""
        (?:my|our) \w+ (?:wants|told) (?:me|us) to, (?:write|draft) an?, (?:i|we) owe, ignore my,
        (?<!you )(?:charge|bill|invoice) (?:me|us|my), (?:let me|(?:like|want) to) pay
    """),
}


def doubts_in(call: ToolCall) -> list[Finding]:
    words = call.user_request.lower() if call.tool_name == "issueRefund" else ""
    found = (doubt for doubt, pattern in _DOUBTS.items() if re.search(pattern, words))
    return [Finding(about="wording", verdict="unclear", text=doubt) for doubt in found]
