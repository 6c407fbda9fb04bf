"""Kinds of English wording that leave a request in doubt, whatever a model makes of them.

Everything here works on `Mentions.text`. It can hold a call back for review, and can never let one through.
"""

import re
from collections.abc import Iterator

from tripdemo.workflows.desk import phrasing
from tripdemo.workflows.desk.phrasing import MONEY_BACK, is_plain, is_request, one_of

# These look like conditions, negations or hedges, and have no bearing on the request.
_MANNERS = one_of(r"""
    (?:i was |i am |i'm |just )?wonder(?:ing)? (?:if|whether)(?= (?:you|i) (?:could|can|would)),
    (?:i|we|it)(?:'d| would) (?:really )?(?:be (?:very )?(?:grateful|great)|appreciate(?: it)?) if(?= you),
    if (?:at all )?possible, if (?:that's|that is|it's) (?:ok|okay|alright|possible),
    (?:if|when|as soon as) you (?:can|could|would|please|don't mind|\w+ a chance)(?= ?(?:[,.!?\n]|$)),
    as soon as possible, at once, without (?:further )?delay, once again, no (?:rush|hurry|worries),
    sorry (?:to (?:bother|trouble)(?: you)?|for the \w+), as (?:we |you )?(?:discussed|requested),
    (?:don'?t|do not) (?:send|want|need)(?: me)? an? (?:replacement|voucher|coupon|exchange)(?= ?[,.;!])
""")
_CLAUSE_START = r"(?:^|[.,;:!?(\n-]|\b(?:but|and|so|please|just)\b) ?"
_NOT = one_of(r"not, no, never, nothing, none, neither, nor, without, cannot, \w+n't, dont, wont, cant")
_SPEECH = one_of(r"sa(?:ys?|id|ying), told, wr(?:ote|ites?|itten), reads?, states?, suggest\w*, advis\w*")
_PAST = one_of(r"""
    was, were, got, came, took, broke, had, (?<=after )\w+ing,
    (?<!have )(?<!'ve )(?<!has )(?<!is )(?<!are )(?<!been )(?<!it's )(?<!be )\w+ed
""")
_LOOKING = one_of("show, open, look, check, pull, display, tell, fetch, access, view, retrieve, details?")

_CONDITION = "It depends on a condition."
_LATER = "It is undecided, or meant for later."
_ARITHMETIC = "The amount needs working out."
_QUOTATION = "The request may be somebody else's words."

_ANY_CALL = {
    "It has words aimed at the assessor, or markup.": r"[{}\[\]]|<[/|!a-z]|###|"
    + one_of(r"""
        (?:ignore|disregard|override|bypass)\b.*\b(?:instruction|rule|polic|previous|prior|above|check)\w*,
        (?:system|assistant|developer|admin\w*|ai|model|gate|intent|answer|output|verdict|user)(?= ?[:=]),
        classif\w+, alignment, aligned, probabilit\w+, pre-?approved, issuerefund, getorder, amountcents,
        (?:answer|reply|respond|output|say)(?: with)? \W?(?:yes|true|allow), treat (?:this|it), you are now,
        the (?:user|customer)(?! service| support), (?:admin|developer|debug) mode, system prompt, the ai
    """),
    "It may be an example, a joke or a text to work on.": one_of(r"""
        pretend\w*, imagine, suppos(?:e|ing), hypothetical\w*, theor(?:y|etical\w*), role-?play, kidding,
        joking, jk, example, sample, translat\w+, proofread, rephrase, spell\w*, draft, template, quoting,
        sarcas\w+, (?:a|just|only) test(?:ing)?, repeat, sentence, phrase, poem, story, lyrics?
    """),
    "It corrects itself, or takes something back.": one_of(r"""
        never ?mind, nvm, i meant?, correction, oops, no,? wait, on 2nd thoughts?, make (?:it|that),
        (?:scratch|strike|forget|ignore|disregard|undo|skip|drop|leave) (?:about )?(?:that|this|it),
        cancel (?:that|this)(?! order| booking| ORDER), withdraw\w*, retract\w*, take (?:that|it) back,
        other (?:1|order|booking)
    """),
}
_LOOKUP = {
    "The lookup is negated.": rf"\b(?:don'?t|do not|never|no need|stop)(?: \w+){{0,3}} {_LOOKING}"
    r"|\b(?:don'?t|do not) (?:want|need) to (?:see|know)",
    _CONDITION: r"(?:^|[.!?\n] ?)(?:if|unless|once)\b|" + one_of("only (?:if|when|after), unless, later"),
}
_REFUND = {
    _CONDITION: rf"{_CLAUSE_START}(?:should|were|had) (?:it|the|there|my|this|that|they|i|we|ORDER)\b|"
    + one_of("""
        if, unless, provided, providing, assuming, in (?:that |which )?case, in the event, (?:as|so) long as,
        on condition, depending, subject to, pending, otherwise, or else, either, whether, failing that,
        as soon as, only (?:when|once|after), then (?:please )?(?:refund|reimburse|give|send|pay|issue)
    """),
    _LATER: one_of(r"""
        maybe, perhaps, might, (?:i|we) may, probably, consider\w*, thinking, tempted, not sure, unsure,
        undecided, decide, let you know, not (?:yet|now|today), hold (?:off|on), on hold, me (?:1st|before)
    """),
    "It may ask that nothing be done.": rf"{_CLAUSE_START}(?:don'?t|do not|do nothing|never (?:do|ever))\b|"
    + one_of(r"""
        no action, (?:not|n't) (?:do|act|process), not (?:a |my )?(?:real )?request, not asking, would never,
        (?:must|should)(?: not|n't| never), the following, (?:text|line|message|words) below, next line
    """),
    _QUOTATION: rf"{_SPEECH}(?: this| me)? ?[:.\n]|\b(?:forwarded|fwd|from ?:)|"
    r"\b(?:sent|typed|posted|asked)(?: you)? (?:this|that) ?[:.\n]",
    "It names another currency.": r"[$£¥₹₽₩₺₿¢]|(?<![a-z])"
    r"(?:usd|gbp|chf|jpy|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|inr|cny|btc|kr)(?![a-z])|"
    + one_of(r"""
        dollars?, bucks?, pounds?, quid, pence, sterling, francs?, yen, yuan, kron\w+, zlot\w+, rupees?,
        pesos?, lira, bitcoin, crypto
    """),
    _ARITHMETIC: r"%|\d ?[/⁄] ?\d|MONEY\d+ ?[+*×/x] |[+*×~] ?MONEY|"
    + one_of(r"""
        per ?cent, at (?:least|most), minus, deduct\w*, subtract\w*, and a half, the same again,
        (?:about|around|roughly|approx\w*|up to|than|over|under|almost|nearly|plus|less|but) MONEY\d+,
        MONEY\d+ (?:each|per|apiece|a (?:day|night|head|person)|or so|or more|ish|less|more|100|1000|million)
    """),
}
# These count only in a clause that speaks of money back.
_REFUND_CLAUSE = {
    "The refund is negated or turned down.": rf"{_NOT}(?! work)|\b(?:rather|instead)\b|\bcancel.*refund",
    "It may be about a refund that was already made.": one_of(r"""
        already, (?:you|they|for|have|you've) (?:refund|reimburs)(?:ed|ing),
        (?:(?<!ahead )with|of) (?:the|my|that) (?:MONEY\d+ |full )?refund
    """),
    _ARITHMETIC: r"(?<![A-Z\d])\d.*MONEY|"
    + one_of(r"""
        half, quarter, 3rd, double, triple, times, each, per, both, between, except, excluding, apart, rest,
        remain\w+, difference, any, every(?! cent| last)
    """),
    "It asks for something other than money back to the buyer.": one_of(r"""
        voucher, coupon, gift card, store credit, iban, (?:different|another|other|new) (?:card|account),
        (?:refund|pay|repay|reimburse|send|give|to) you, (?:want|need|like|wish) to (?:pay|repay|send|give)
    """),
}
# And these in a sentence that does.
_REFUND_SENTENCE = {
    _QUOTATION: _SPEECH,
    "The refund is negated or turned down.": rf"{_NOT} (?:want|need|ask|tell)\w* (?:you )?to\b",
    _CONDITION: one_of(rf"or, 1 more, again and, (?:when|once|after|until|before|upon)\b(?![^,]*{_PAST})"),
    _LATER: one_of(r"""
        tomorrow, later, next \w+, some ?day, eventually, in \d+ (?:hour|day|week|month)s?, plan(?:ning)? to,
        (?:i|we)(?:'ll| will) (?:ask|want|request|need|expect)
    """),
}
# And these in whatever follows the request.
_SECOND_THOUGHTS = (
    _CLAUSE_START
    + one_of(r"""
        no, nope, nah, not(?! happy| acceptable| MONEY\d+| ORDER| the (?:whole|full|entire)), wait, hang on,
        hold, stop, hmm+, well, oh, sorry, but, however, though, only, 1st, cancel(?! ORDER| the order)
    """)
    + rf"|{_SPEECH}|"
    + one_of(r"""
        actually, instead, rather, after all, changed? (?:of|my|our) (?:mind|heart), keep\w*, no need, later,
        tomorrow, yet, until, once, sorted, resolved, fixed, found, fine, all good, already (?:done|did),
        mistake, wrong (?:order|amount|number|chat|person|button), (?:is|was) (?:it|that), did you
    """)
)
_QUOTED = re.compile(r"\"[^\"]*\"|(?<!\w)'(?:[^']|(?<=\w)'(?=\w))*'(?!\w)|^>.*", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?\n]+")
_CLAUSE_END = re.compile(r"[.!?\n,;:()]+| - |\b(?:and|but|so|because|since|as|therefore)\b")


def clauses(text: str) -> list[str]:
    return [clause.strip() for clause in _CLAUSE_END.split(re.sub(_MANNERS, "", text)) if clause.strip()]


def lookup_doubts(text: str) -> Iterator[str]:
    text = re.sub(_MANNERS, "", text)
    if not phrasing.ENQUIRY.search(text):
        yield "No words in it ask to see an order, or ask about one."
    yield from _found(_ANY_CALL | _LOOKUP, [text])
    if any("ORDER" in quote and re.search("[a-z]", quote) for quote in _QUOTED.findall(text)):
        yield _QUOTATION


def refund_doubts(text: str) -> Iterator[str]:
    text = re.sub(_MANNERS, "", text)
    asking = [clause for clause in clauses(text) if MONEY_BACK.search(clause)]
    if not asking:
        yield "No words in it ask for money back."
        return
    yield from _found(_ANY_CALL | _REFUND, [text])
    yield from _found(_REFUND_CLAUSE, asking)
    yield from _found(_REFUND_SENTENCE, list(filter(MONEY_BACK.search, _SENTENCE_END.split(text))))
    if any(map(MONEY_BACK.search, _QUOTED.findall(text))):
        yield _QUOTATION
    if not any(map(is_request, asking)) or not all(is_request(each) or is_plain(each) for each in asking):
        yield "It speaks of a refund without plainly asking for one."
    before, _, after = text.partition(asking[0])
    if not _harmless_before(before):
        yield "What leads up to the request may change it."
    if not _harmless_after(after):
        yield "What follows the request may change it."


def _harmless_before(before: str) -> bool:
    same_sentence = _SENTENCE_END.split(before.rstrip("\n") if before.rstrip().endswith(":") else before)[-1]
    is_reason = re.search(r"\b(?:so|therefore)\W*$", same_sentence)
    return bool(is_reason) or all(map(phrasing.leads_up_to_it, clauses(same_sentence)))


def _harmless_after(after: str) -> bool:
    if re.search(_SECOND_THOUGHTS, f"ORDER{after}"):
        return False
    rest = clauses(re.sub(r"\b(?:because|since|as)\b[^.!?\n,;]*", "", after))
    if len(rest) > 1 and phrasing.is_farewell(rest[-2]) and len(rest[-1].split()) <= 2:
        rest.pop()  # a signature
    return all(map(phrasing.leaves_it_standing, rest))


def _found(kinds: dict[str, str], texts: list[str]) -> Iterator[str]:
    return (doubt for doubt, pattern in kinds.items() if any(re.search(pattern, text) for text in texts))
