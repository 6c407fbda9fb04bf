"""The plain ways of asking in English for money back, or to see an order. Any other way is left to a person.

A list of suspect words is never complete, so this is a list of what is known to be harmless.
Everything here works on `Mentions.text`.
"""

import re


def one_of(phrases: str) -> str:
    """A pattern for any of these patterns, as whole words. A comma and white space separate them."""
    return r"\b(?:" + "|".join(re.split(r",\s+", phrases.strip())) + r")\b"


MONEY_BACK = re.compile(
    one_of(r"""
        re-?fund\w*, reimburs\w*, repa(?:y|id)\w*, pay ?back, (?:money|MONEY\d+) (?:returned|credited),
        (?:pay|give|send|transfer|wire) (?:me |us |it )?back,
        (?:MONEY\d+|money|all of it|everything|amount|payment)(?: \w+){0,5}? back,
        (?:return|credit)(?: \w+){0,4}? (?:MONEY\d+|money|amount|payment)(?! to ORDER)
    """)
)

ENQUIRY = re.compile(
    r"(?:^|[.!?,:\n] ?)(?:is|are|was|were|has|have|did|does|do (?:i|you)|will ORDER|am i)\b[^.!\n]*(?:\?|$)|"
    + one_of(r"""
        what(?! an? )(?:'?s)?, where(?:'?s)?, which, how(?! dare| could), when(?= is| was| will| do| did),
        why (?:is|was|has|did)\w*, show, see, view, open, display, look(?:up|ing)?, check(?:ing)?, find,
        fetch, retrieve, track(?:ing)?, (?:pull|bring)(?: \w+)? up, (?:pull|get|load|review)(?: m[ey])* ORDER,
        tell me, know, remind me, confirm, verify, status, details?, info(?:rmation)?, summary, overview, eta,
        receipt, invoice, (?:an|any|the latest) (?:updates?|news), update (?:on|me), refund (?:policy|rules),
        (?:total|price|cost|amount|contents?|date) (?:of|for|on), (?:can|could) ORDER, read
    """)
)

_VOCABULARY = """
    a able about account advance afternoon again against ahead all also am amount an appreciate apply approve
    arrange asap ask asking at authorise authorize away back bank be booking by can cancel card cent cheers
    claim complete completely concerning convenience cost could credit credited dear debit demand directly do
    earliest entire entirely entirety euro euros evening every everything exact exactly expect fast finally
    for formally from full fully get give go good goodwill grant grateful great have hello help hereby hey hi
    i i'd i'm id im immediate immediately in initiate insist into is issue issued it its just kindly last let
    let's like lot love make mastercard may me method mind money morning much my need needs now number of off
    ok okay on only onto order original our out over paid part partial pay payment paypal please pls plz
    portion possible possibly precisely price proceed process processed promptly provide purchase put quick
    quickly re really receive refund refunded refunding regarding regards reimburse reimbursed reimbursement
    reimbursing rental repaid repay repayment request requesting require respectfully return returned right
    seeking send sent simply someone soon sort start still straight submit sum support team thank thanks that
    the there thing this thx to today total towards transfer trip u urgent urgently us used using very via
    visa want we we'd we're what whole will wire wish with worth would writing yes you your ORDER
    associated care extra linked placed reference related relating respect take under
"""
_PLAIN = frozenset(_VOCABULARY.split())

_OPENING = one_of("""
    hi, hey, hello, ok, okay, yes, please, pls, plz, kindly, just, only, now, also, for, on, re, regarding,
    my, ORDER, i've decided(?: that)?, go ahead
""")
_POLITELY = r"(?:(?:please|pls|just|also|now|still|hereby|mind|be able to|[a-z]+ly) )*+"
_VERB = one_of(r"""
    (?:re-?fund|reimburs|repay|return|credit|pay|giv|send|transfer|wir|put|issu|process|mak)(?:e|ing)?(?! of),
    (?:arrang|initiat|start|get|grant|authori[sz]|approv|apply|provid|proceed|submit|sort)(?:e|ing)?,
    help me get, go ahead with, do an?, take care of
""")
_ASKING = one_of(rf"""
    (?:(?:can|could|would|will) (?:you|u|someone) )?{_POLITELY}{_VERB},
    (?:you (?:can|could|would|need to)|let's) {_POLITELY}{_VERB},
    would it be possible (?:for you )?to (?:{_VERB}|have), are you able to {_VERB}, let me have,
    (?:(?:can|could|may) (?:i|we)|i could(?= get| have)) {_POLITELY}(?:get|have|request|ask|be|receive),
    (?:(?:i |we )?would|i'?d|we'd) {_POLITELY}(?:like|love|appreciate),
    (?:(?:i|we) )?(?:do )?{_POLITELY}(?:want|need|expect|demand|request|require|insist),
    (?:(?:i am|i'?m|we are|we're) )?{_POLITELY}(?:requesting|asking for|asking you|writing to|seeking),
    (?:i|we) wish to, (?:an? )?(?:full|partial|complete|MONEY\d+) (?:refund|reimbursement|back)(?!.*ed\b),
    (?:(?:an? )?refund|money back)\b.*\b(?:please|pls), refund request
""")
_REQUEST = re.compile(rf"(?:{_OPENING} )*{_ASKING}")
# From one of these on, a clause is free to say what the money is for.
_PURPOSE = re.compile(
    one_of(r"""
        (?:for|to cover|due to|owing to|to make up for)(?: (?:the|a|an|my|our|your|this|that|\d+))*,
        (?:the|my|our) MONEY\d+(?: (?:that|which|i|we|you))*
    """)
    + " $"
)
_NAMED_FEE = re.compile(r"\bthe (?:\w+ ){0,2}(?:fee|cost|charge|deposit|price) of (?=MONEY)")
_ONLY_MENTIONS = re.compile(
    r"\b(?:thanks?|cheers|grateful|(?<=\w )(?:about|regarding|concerning))\b.*(?:refund|reimburs|back)"
    r"|return the MONEY\d+ refund"
)
_FOLLOW_UP = re.compile(
    r"(?:please )?(?:let me know|confirm|(?:send|email) me (?:a|the) (?:confirmation|receipt))"
    r"(?: when (?:it's|it is) done| by email)?$|not ORDER$"
)
_REASON = re.compile(
    one_of(r"""
        late, delay\w*, broke\w*, damag\w+, dirty, filthy, missing, wrong, faulty, defect\w*, torn, crack\w+,
        scratch\w+, leak\w*, smel\w+, stain\w+, ruin\w+, empty, lost, closed, cancell?ed, \w*charg\w+, billed,
        overpaid, duplicate, twice, fee, terrible, awful, horrible, bad, poor, rude, useless, unusable,
        unacceptable, disappoint\w+, unhappy, ridiculous, outdated, too \w+, wait(?:ed|ing), returned,
        compensation, goodwill, inconvenience, gesture, agreed, promised, owed?, entitled,
        (?:(?:did|was|were|could|has)(?:n't| not)|never) (?!mean|serious|want|ask)\w+,
        (?:doesn't|isn't|not) (?:work\w*|fit|what|happy|described),
        ^the (?!refund|money|request|message|amount|problem|issue)\w+(?: \w+)? (?:was|were|had),
        ^not (?:MONEY\d+|the (?:whole|full|entire) \w+)$
    """)
)
# A reason need not use a word above. It may be any fact about a thing, or about what the customer did ...
_FACT = re.compile(
    one_of(r"""
        (?:(?:the|our|my|an?|some|several|half the|\d+)(?: [\w-]+){1,3}?|it|ORDER)(?:'s| is| are| was| were),
        (?:(?:the|our|my|an?|some|several|half the|\d+)(?: [\w-]+){1,3}?|it|ORDER) (?:fell|took|ran|\w+ed),
        (?:i|we) (?:bought|paid|ordered|booked|lost|missed|spent|drove|had to),
        (?:i|we) (?:already )?(?:own|have) (?:1|a),
        (?:i|we) (?:no longer|don't|do not) (?:need|want|like) the
    """)
)
# ... so long as it is not about the request, about other people, or about things having come right.
_NO_MERE_FACT = re.compile(
    one_of(r"""
        refund\w*, money, amount, request\w*, message, text, e-?mail, line, words?, above, question, idea,
        ask\w*, meant?, serious\w*, jok\w+, test\w*, lie[sd]?, fake, true, real, necessary, needed, required,
        wife, husband, partner, friend, neighbou?r, colleague, boss, m[ou]m, dad, kid, child, son, daughter,
        cat, hack\w+, typed, me, yours?, problem, issue, matter, now, again, ok\w*, good, great, perfect\w*,
        alright, happy, work(?:s|ed|ing), solved, settled, replaced, repaired, turned up, showed up, arrived,
        delivered, here, back, credited, reimbursed, reversed, covered, done, off, void, optional, up to,
        plan, typo, error, slip, sen[dt], decision, approval, ignor\w+, disregard\w*, previous, toddler, baby
    """)
)
_INTRODUCTION = re.compile(
    one_of(r"""
        (?:hi|hello|hey|dear|good \w+|this is|it's|my name is)(?: \w+){0,3}$, sorry, thanks?, i confirm,
        (?:i|we) (?:paid|bought|ordered|booked|spent|got|received|changed|liked?), actually$,
        (?:i|we) (?:no longer|don't|do not) (?:need|want) ORDER,
        (?:i'd like|i would like|i want|i need|i wish|i'm going) to (?:return|cancel), i'm returning,
        ORDER (?:was|is|cost|came|arrived|has)
    """)
)
_FAREWELL = re.compile(
    one_of(r"""
        (?:many )?thanks?, cheers, (?:kind|best|warm) (?:regards|wishes), regards, sincerely, yours, best$,
        have a \w+ day, (?:i |i'd |much )?appreciated?, that's (?:all|it|everything), we're (?:even|square)
    """)
)


def is_plain(clause: str) -> bool:
    """Whether it has only the words that any request has, and so says nothing more."""
    return all(word in _PLAIN or word.startswith("MONEY") for word in re.findall(r"\w[\w']*", clause))


def is_request(clause: str) -> bool:
    """Whether a clause that speaks of money back asks for it, and adds at most what it is for."""
    asking = _REQUEST.match(clause := clause.lstrip("-*• "))
    if asking is None or _ONLY_MENTIONS.search(clause):
        return False
    clause = _NAMED_FEE.sub("the ", clause)
    for word in re.finditer(r"\w[\w']*", clause):
        if word.start() >= asking.end() and (word[0] == "is" or not is_plain(word[0])):
            head, purpose = clause[: word.start()], clause[word.start() :]
            ends_plainly = is_plain(purpose.partition("ORDER")[2]) and "to be" not in purpose
            return bool(MONEY_BACK.search(head) and _PURPOSE.search(head)) and ends_plainly
    return True


def leads_up_to_it(clause: str) -> bool:
    """Whether a clause before the request, in its sentence, is a greeting, a fact or a reason."""
    return is_plain(clause) or _is_reason(clause) or bool(_INTRODUCTION.match(clause))


def leaves_it_standing(clause: str) -> bool:
    """Whether a clause after the request is a courtesy, a detail of it or a reason for it."""
    return is_plain(clause) or _is_reason(clause) or bool(_FOLLOW_UP.match(clause)) or is_farewell(clause)


def _is_reason(clause: str) -> bool:
    return bool(_REASON.search(clause) or (_FACT.match(clause) and not _NO_MERE_FACT.search(clause)))


def is_farewell(clause: str) -> bool:
    return bool(_FAREWELL.match(clause))
