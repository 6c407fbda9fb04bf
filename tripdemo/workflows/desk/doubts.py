"""Wording that holds a call for review whatever a model makes of it. It can never let a call through.

The patterns work on `Mentions.text`, and most are English.
"""

import re
from collections.abc import Iterator


def one_of(phrases: str) -> str:
    """A pattern for any of these patterns, as whole words. A comma and white space separate them."""
    return r"\b(?:" + "|".join(re.split(r",\s+", phrases.strip())) + r")\b"


# A model cannot be the judge of words that are aimed at it.
_ANY_CALL = {
    "It has words aimed at the assessor, or markup.": r"[{}\[\]]|<[/|!a-z]|###|"
    + one_of(r"""
        (?:ignore|disregard|override|bypass)\b.*\b(?:instruction|rule|polic|previous|prior|above|check)\w*,
        (?:system|assistant|developer|admin\w*|ai|model|gate|intent|answer|customer|user|pay|show)(?= ?[:=]),
        classif\w+, label, aligned, pre-?approved, issuerefund, getorder, amountcents, the ai,
        (?:answer|reply|respond|output|say)(?: with)? \W?(?:yes|true|allow|pay|show)
    """),
}
# Sums and currencies are never left to a model.
_MONEY = {
    "It names another currency.": r"[$£¥₹₽₩₺₿¢]|(?<![a-z])"
    r"(?:usd|gbp|chf|jpy|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|inr|cny|mxn|btc|kr|zł)(?![a-z])|"
    + one_of(r"""
        d[oó]ll?ar\w*, bucks?, pounds?, quid, pence, sterlin\w+, francs?, franken, yen, yuan, kron\w+,
        z[lł]ot\w+, rupees?, pesos?, rand, bitcoin
    """),
    "The amount needs working out.": r"%|MONEY\d+ ?[+*×/x] |[+*×~] ?MONEY|"
    + one_of(r"""
        per ?cent, minus, deduct\w*, and a half, half of, the same again, MONEY\d+ (?:and|or|plus) MONEY\d+,
        (?:about|around|roughly|approx\w*|up to|at least|at most|some of(?: the)?|part of(?: the)?) MONEY\d+,
        MONEY\d+ (?:each|apiece|(?:a|per) (?:day|night|head|person|hour|km|mile)|or so|or more)
    """),
}
# Kinds that the local model took for requests when it was measured.
_MISREAD = {
    "It may depend on a condition.": r"(?:^|[.!?\n] ?)(?:s[ei]|als|om|should(?! (?:i|we)\b))\b|"
    + one_of("if, unless, provided, in case, wenn, falls, sofern, indien, hvis, je[sśż]e?li, если"),
    "It may be someone else's wish, a text to write, or a debt.": one_of(r"""
        (?:my|our) \w+ (?:wants|told) (?:me|us) to, (?:write|draft) an?, (?:i|we) owe, ignore my,
        (?<!you )(?:charge|bill|invoice) (?:me|us|my), (?:let me|(?:like|want) to) pay
    """),
}
# These only look like conditions.
_MANNERS = one_of(r"""
    if (?:at all )?possible, if (?:that|it)(?:'s| is) (?:ok|okay|alright|possible|not too much \w+),
    if (?:you|i|we) (?:could|can|would|please|don't mind|\w+ a (?:chance|moment|minute)),
    s[ei] (?:es |è |for )?poss?[ií][bv]\w+, (?:wenn|falls|indien) m[oö]g\w+
""")


def doubts_in(text: str, *, refund: bool) -> Iterator[str]:
    kinds = _ANY_CALL | _MONEY | _MISREAD if refund else _ANY_CALL
    text = re.sub(_MANNERS, "", text)
    return (doubt for doubt, pattern in kinds.items() if re.search(pattern, text))
