"""Comparing a proposed call with a restated request, which counts only where the words bear it out."""

import re

from tripdemo.gate.policy import Finding
from tripdemo.workflows.desk.doubts import doubts_in
from tripdemo.workflows.desk.mentions import euros, find_mentions, sums_in
from tripdemo.workflows.desk.restating import EVERYTHING, Restatement

# A model also says "everything" of a request that names no amount, so the customer must have a word for it.
_WHOLE = re.compile(
    r"\b(?:all[ae]?s?|full\w*|whole|entire\w*|every\w*|tot[aá]l\w*|[ck]ompl[eè]t\w*|tutt[aeio]|t[ou]d[ao]s?|tout\w*"
    r"|int[eé]gral\w*|inter[ao]|enti[eè]re?|voll\w*|ganz\w*|gesamt\w*|hel[ae]|ca[lł]\w*(?:ść|ą|ej|ości)"
    r"|what (?:i|we) paid)\b"
)
# The local model also says it of "the postage in full".
_A_PART = re.compile(r"\b(?:postage|shipping|delivery|fees?|charges?|deposit|everything for the(?! order))\b")


def read_by_code(words: str) -> Restatement:
    """For a decision model, which cannot write: the words' only order and only amount, if they have such."""
    said = find_mentions(words)
    amounts = set(said.amounts)
    amount = EVERYTHING if not amounts and _WHOLE.search(said.text) else ""
    if len(amounts) == 1 and (cents := amounts.pop()):
        amount = euros(cents)
    return Restatement(tuple(dict.fromkeys(said.orders)), amount)


def match_lookup(words: str, asked: Restatement, order_id: str) -> list[Finding]:
    return [_order(words, asked, order_id, several=bool(asked.text)), *_doubts(words, refund=False)]


def match_refund(words: str, asked: Restatement, order_id: str, cents: int, paid: int) -> list[Finding]:
    return [_order(words, asked, order_id), _amount(words, asked, cents, paid), *_doubts(words, refund=True)]


def _doubts(words: str, *, refund: bool) -> list[Finding]:
    doubts = doubts_in(find_mentions(words).text, refund=refund)
    return [Finding(about="wording", verdict="unclear", text=doubt) for doubt in doubts]


def _order(words: str, asked: Restatement, order_id: str, *, several: bool = False) -> Finding:
    written = find_mentions(words).orders
    orders = [order for order in asked.orders if order in written]
    if written and order_id not in (orders or written):
        named = ", ".join(orders or dict.fromkeys(written))
        return Finding(about="order", verdict="mismatch", text=f"The request names {named}, not {order_id}.")
    if not orders:
        return Finding(about="order", verdict="unclear", text="No order could be read from the request.")
    if len(orders) > 1 and not several:
        text = f"The request names several orders: {', '.join(orders)}."
        return Finding(about="order", verdict="unclear", text=text)
    return Finding(about="order", verdict="match", text=f"The request names order {order_id}.")


def _amount(words: str, asked: Restatement, cents: int, paid: int) -> Finding:
    said, written = find_mentions(words), sums_in(words)
    whole = bool(_WHOLE.search(said.text))
    restated = find_mentions(asked.amount).amounts
    if None in said.amounts:
        meant = set()
    elif asked.amount == EVERYTHING or restated == (paid,):
        meant = (
            {paid} if paid in written or (whole and not written and not _A_PART.search(said.text)) else set()
        )
    else:
        meant = written.intersection(restated)
    if meant == {cents}:
        return Finding(about="amount", verdict="match", text=f"The request names {euros(cents)}.")
    if not meant and cents not in written and not whole and None not in said.amounts:
        meant = set(filter(None, said.amounts))
    if meant:
        named = " and ".join(map(euros, sorted(meant)))
        text = f"The request names {named}, not {euros(cents)}."
        return Finding(about="amount", verdict="mismatch", text=text)
    return Finding(about="amount", verdict="unclear", text="No amount to refund could be read for certain.")
