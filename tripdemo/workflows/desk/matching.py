"""Comparing a proposed order and amount, exactly, with those in the customer's words."""

import re
from collections.abc import Iterator

from tripdemo.gate.policy import Finding
from tripdemo.workflows.desk.mentions import NO_NOUN, Mentions, euros, find_mentions
from tripdemo.workflows.desk.phrasing import MONEY_BACK, is_plain, one_of
from tripdemo.workflows.desk.wording import clauses, lookup_doubts, refund_doubts

_WHOLE = re.compile(
    one_of("""
        all of (?:it|ORDER|(?:my|the) money), all (?:my|the) money, it all, all back, all i paid, in full,
        fully, everything, every (?:last )?cent, what (?:i|we) paid, entirely, completely, entirety,
        (?:full|whole|entire|complete|total) (?:refund|reimbursement|amount|sum|price|cost|payment|purchase),
        (?:full|whole|entire) (?:thing|lot|order|booking|ORDER)
    """)
)
_AMOUNT = re.compile(r"MONEY(\d+)")
# In "€5 of the €19.99 that I paid", the second amount is only what the first is taken from.
_SOURCE = re.compile(
    r"(\b(?:from|off|on|towards)|(?:MONEY\d+(?: back)?|part|portion|some|half|most|bit|share) of)"
    r" (?:(?:the|my|our) )?MONEY\d+"
)
_LOOSE_FIGURE = re.compile(rf"(?<![A-Z\d])(?<!day )(?<!page )(?<!week )\d+(?:[.,]\d+)*{NO_NOUN}")
_ADDED = re.compile(r"MONEY\d+[^.!?\n]{0,80}\b(?:and|also|another)(?: refund)? MONEY\d+")
_BACKGROUND = re.compile(r"\b(?:paid|cost|price|pay|total|worth|sent|thanks?|thx|ORDER is)\b")
_WHAT_WAS_NAMED = re.compile(r"\b(?:it|that|this|my money|(?:that|this|the) amount)\b")


def match_lookup(words: str, order_id: str) -> list[Finding]:
    said = find_mentions(words)
    listed = len(re.findall(r"ORDER (?:(?:,|and|&) )+(?=ORDER)", said.text)) == len(said.orders) - 1
    return [_order(_orders_meant(said), order_id, several=listed), *_doubts(lookup_doubts(said.text))]


def match_refund(words: str, order_id: str, cents: int, paid_cents: int) -> list[Finding]:
    said = find_mentions(words)
    asking = next(filter(MONEY_BACK.search, clauses(said.text)), "")
    earlier = said.text.partition(asking)[0] if "ORDER" in asking else ""
    # Where the request names its own order, another in the story before it is only background.
    orders = _orders_meant(said, skip=0 if is_plain(earlier) else earlier.count("ORDER"))
    return [_order(orders, order_id), _amount(said, cents, paid_cents), *_doubts(refund_doubts(said.text))]


def _doubts(doubts: Iterator[str]) -> list[Finding]:
    return [Finding(about="wording", verdict="unclear", text=doubt) for doubt in dict.fromkeys(doubts)]


def _orders_meant(said: Mentions, skip: int = 0) -> list[str]:
    negated = re.findall(r"(\bnot (?:for |on )?)?ORDER", said.text)
    meant = [order for order, no in list(zip(said.orders, negated, strict=True))[skip:] if not no]
    return list(dict.fromkeys(meant))


def _order(orders: list[str], order_id: str, *, several: bool = False) -> Finding:
    named = ", ".join(orders)
    if not orders:
        return Finding(about="order", verdict="unclear", text="The request names no order.")
    if order_id not in orders:
        return Finding(about="order", verdict="mismatch", text=f"The request names {named}, not {order_id}.")
    if len(orders) > 1 and not several:
        return Finding(about="order", verdict="unclear", text=f"The request names several orders: {named}.")
    return Finding(about="order", verdict="match", text=f"The request names order {order_id}.")


def _amount(said: Mentions, cents: int, paid_cents: int) -> Finding:
    asked = set(_asked_for(said, paid_cents))
    if _LOOSE_FIGURE.search(said.text) or _ADDED.search(said.text) or None in asked:
        return Finding(about="amount", verdict="unclear", text="An amount has no unit, or no one reading.")
    named = " and ".join(euros(amount) for amount in sorted(amount or 0 for amount in asked))
    if asked == {cents}:
        return Finding(about="amount", verdict="match", text=f"The request names {named}.")
    if cents in asked:
        return Finding(about="amount", verdict="unclear", text=f"The request names both {named}.")
    if asked:
        return Finding(
            about="amount", verdict="mismatch", text=f"The request names {named}, not {euros(cents)}."
        )
    if cents in said.amounts:
        return Finding(
            about="amount", verdict="unclear", text=f"{euros(cents)} is named, but not as a refund."
        )
    return Finding(about="amount", verdict="mismatch", text="The request names no amount to refund.")


def _asked_for(said: Mentions, paid_cents: int) -> Iterator[int | None]:
    """The amounts in clauses that ask for money back, or that hold nothing else. Others are background."""
    for clause in clauses(said.text):
        asking, plain = bool(MONEY_BACK.search(clause)), is_plain(clause)
        if not asking and (not plain or _BACKGROUND.search(clause)):
            continue
        # "The cleaning fee in full" and "part of the total" are not the whole order.
        unqualified = plain and not re.search(r"\b(?:part|partial|portion)\b", clause)
        stated = [said.amounts[int(index)] for index in _AMOUNT.findall(_SOURCE.sub(r"\1", clause))]
        yield from stated
        if _WHOLE.search(clause) and (asking or _is_bare_whole(clause)):
            yield paid_cents if unqualified or stated else None
        elif asking and unqualified and said.amounts == (paid_cents,) and _WHAT_WAS_NAMED.search(clause):
            yield paid_cents


def _is_bare_whole(clause: str) -> bool:
    """Whether it only says how much, as "all of it" does and "I appreciate everything" does not."""
    return not re.sub(
        r"\b(?:the|a|please|pls|for|of|back|i want|MONEY\d+|ORDER)\b|\W", "", _WHOLE.sub("", clause)
    )
