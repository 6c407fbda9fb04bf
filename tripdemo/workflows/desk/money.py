"""The desk's orders, and what its ledger adds to a customer's words."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from tripdemo.flow import ToolCall
from tripdemo.gate.comparing import stems
from tripdemo.gate.policy import Finding, doubt
from tripdemo.gate.quantities import quantities_in
from tripdemo.gate.units import MONEY
from tripdemo.trace import Record

_WHOLE = re.compile(
    r"\b(?:all[ae]?s?|full\w*|whole|entire\w*|every\w*|tot[aá]l\w*|[ck]ompl[eè]t\w*|tutt[aeio]|t[ou]d[ao]s?|tout\w*"
    r"|int[eé]gral\w*|inter[ao]|enti[eè]re?|voll\w*|ganz\w*|gesamt\w*|hel[ae]|ca[lł]\w*(?:ść|ą|ej|ości)"
    r"|what (?:i|we) paid)\b"
)
_A_PART = re.compile(
    r"\b(?:half|rest|postage|shipping|delivery|fees?|charges?|deposit|everything for the(?! order))\b"
)
_ORDER_ID = re.compile(r"(?<![\w.,€-])(?!(?:19|20)\d\d\b)[a-zA-Z]*\d{4,}[\w-]*(?![.,]\d)")
# Asked in any way, the local model takes an offer to pay for a request to be paid.
_OFFER = re.compile(
    r"\b(?:(?:owe|pay|repay|refund|reimburse) you|(?<!you )(?:charge|bill|invoice) (?:me|us|my)"
    r"|(?:let me|like to|want to) (?:pay|repay|give|send)|schulde\w*|vous dois|les? debo)\b"
)


class Order(Record):
    order_id: str
    title: str
    paid_cents: int
    refunded_cents: int = 0
    simulated: bool = True


DEMO_ORDERS = {
    "4711": Order(order_id="4711", title="Estate car, one week", paid_cents=49_900),
    "4712": Order(order_id="4712", title="Road atlas", paid_cents=1_999),
}


def euros(cents: int) -> str:
    return f"€{cents // 100:,}.{cents % 100:02}"


def offer_in(call: ToolCall) -> list[Finding]:
    is_offer = "amountCents" in call.arguments and _OFFER.search(call.user_request.lower())
    return [doubt("The customer may be offering to pay.")] if is_offer else []


def _orders_named(words: str, orders: Mapping[str, Order]) -> list[Order]:
    """By number or, where the words give no number, by what was bought."""
    if numbers := _ORDER_ID.findall(words):
        return [order for order in orders.values() if order.order_id in numbers]
    return [order for order in orders.values() if stems(order.title.partition(",")[0]) & stems(words)]


def from_the_ledger(words: str, orders: Mapping[str, Order]) -> dict[str, Any]:
    """The one order that the words name. A model takes any price for the sum, so only "in full" gets one."""
    if len(named := _orders_named(words, orders)) != 1:
        return {}
    is_whole = _WHOLE.search(words.lower()) and not _A_PART.search(words.lower())
    figures = (each for each in quantities_in(words) if str(each.value) != named[0].order_id)
    has_a_sum = any(
        each.unit.kind in (MONEY, "share") if each.unit else str(each.value) in words and not each.noun
        for each in figures
    )
    price = {"amount": euros(named[0].paid_cents)} if is_whole and not has_a_sum else {}
    return {"orderId": named[0].order_id, "item": named[0].title.partition(",")[0], **price}


def read_by_code(messages: Sequence[str], orders: Mapping[str, Order]) -> dict[str, tuple[Any, str]]:
    """For a decision model, which cannot restate: the last order and sum, if alone, and their text."""
    asked: dict[str, tuple[Any, str]] = {}
    for words in (*messages, from_the_ledger(messages[-1], orders).get("amount", "")):
        numbers = set(_ORDER_ID.findall(words))
        figures = {each for each in quantities_in(words) if each.unit or str(each.value) not in numbers}
        numbers -= {str(each.value) for each in figures}
        sums = {each for each in figures if each.unit and each.unit.kind == MONEY} or figures
        for name, values in (("orderId", numbers), ("amountCents", {float(each.value) for each in sums})):
            if values:
                asked[name] = (values.pop(), words) if len(values) == 1 else (None, "")
    return asked
