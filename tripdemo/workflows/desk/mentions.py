"""Finding the order ids and the sums of money in a customer's words."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

_LANGUAGES = ("fr", "es", "pt", "de", "it", "nl", "da")  # besides English, whose number words are read
_FIGURE = r"(?:\d+(?:[.,']\d+)*|(?<![\w.,])[.,]\d+)"
_EURO = r"(?:€|(?<![a-z])eur(?:os?|a|i|oa|ót?)?(?![a-zó]))"
_CENT = r"(?:(?:euro[ -]?)?c[eéê]nt(?:s|imes?|imos?|esim[oi]|avos?|ów)?|cts?|c)(?![\w'])"
_UNIT = rf"(?:{_CENT}|{_EURO})"
# After one of these, or at the end of a clause, a figure is not counting anything.
_NO_NOUN = (
    r"(?=\s*(?:$|[^\w\s-]|-\s|[A-Z]"
    r"|(?:for|on|from|to|of|in|or|and|back|please|pls|thanks?|now|instead|then|i|refund\w*)\b))"
)

_ID = rf"(?P<id>[a-z]*-?\d{{3}}(?:-?\w)*)(?![\w]|[.,]\d)(?!\s*{_UNIT}(?!\s*\d))"
_ORDER_WORD = r"\b(?:order|booking|reservation|purchase)s?"
_NAMED_ORDER = re.compile(
    rf"(?:{_ORDER_WORD}[\s_]*(?:number|no\b\.?|nr\b\.?|id|ref\w*)?(?: is)?[\s:=#]*|#){_ID}"
)
_SPELT_ORDER = re.compile(rf"({_ORDER_WORD}(?: number)? )(\d\d?(?:[ -]\d\d?)+)\b(?![.,]\d|\s*{_UNIT})")
_BARE_ORDER = re.compile(r"(?<![\w.,-])(?!(?:19|20)\d\d\b)(?P<id>\d{4,})(?![\w-]|[.,]\d)")
_DATE = re.compile(
    r"\b(?:\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4}|\d\d?:\d\d"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t?ember|ober)? "
    rf"\d\d?(?![.,]\d|\s*{_UNIT})(?:,? 20\d\d)?|(?:in|since) 20\d\d(?!\s*{_UNIT}))\b"
)
_MONEY = re.compile(
    rf"""(?<![\w.,])(?:
        (?P<tight>\d+)€(?P<tight_cents>\d\d)
      | (?: {_EURO}\s*(?P<after>{_FIGURE})(?![\d]|[.,]\d|\s*{_CENT})(?:[.,]-|\s*{_EURO}(?!\s*\d))?
          | (?P<before>{_FIGURE})[\s-]*(?!{_CENT})(?:euros?\b|{_EURO}(?!\s*\d)) )
        (?: (?:,?\s+and|,)?\s+(?P<plus>\d\d?)\s*{_CENT}
          | (?:\s+and)?\s(?P<plus_bare>\d\d)(?![.,]\d){_NO_NOUN} )?
      | (?P<cents>{_FIGURE})[\s-]*{_CENT}
      | (?P<price>\d+[.,]\d\d)(?![.,]?\d){_NO_NOUN}
    )(?!\w)""",
    re.VERBOSE,
)
_BARE_SUM = re.compile(rf"(?<![\w.,'-])(?<!\d )(\d{{1,3}})(?![.,]?\d){_NO_NOUN}")
_EURO_ELSEWHERE = re.compile("евро|євро|ευρώ|欧元|歐元|ユーロ|유로")
# Orders are found in two passes, so private-use characters hold their places until both are over.
_MARK, _MARKS = 0xE000, re.compile("[\ue000-\uf8ff]")
_TYPOGRAPHY = str.maketrans("‘’‚`´“”„«»–—−", "'''''\"\"\"\"\"---")


@dataclass(frozen=True)
class Mentions:
    """`text` is in lower case, with ORDER for each of the `orders`, and MONEY0 and up for the `amounts`.

    An amount is in cents, and None where the figure has no one reading.
    """

    text: str
    orders: tuple[str, ...]
    amounts: tuple[int | None, ...]


def sums_in(words: str) -> set[int]:
    """Every sum, in cents, that the words may state: in any known language, or as a figure with no unit."""
    sums = {cents for language in ("en", *_LANGUAGES) for cents in find_mentions(words, language).amounts}
    bare = {100 * int(figure) for figure in _BARE_SUM.findall(find_mentions(words).text)}
    return {cents for cents in sums | bare if cents}


@lru_cache(maxsize=64)
def find_mentions(words: str, language: str = "en") -> Mentions:
    orders: list[str] = []
    amounts: list[int | None] = []

    def order(match: re.Match[str]) -> str:
        orders.append(match["id"])
        return f" {chr(_MARK + len(orders) - 1)} "

    def money(match: re.Match[str]) -> str:
        # A minus sign, or the dash of a range.
        signed = re.search(r"(?:^|[\s\d€])-$", match.string[: match.start()][-2:])
        # The last group of "1 050".
        grouped = re.search(r"(?<!\d)\d{1,3} $", match.string[: match.start()]) and re.match(
            r"\d{3}", match[0]
        )
        amounts.append(None if signed or grouped else _cents(match))
        return f" MONEY{len(amounts) - 1} "

    text = _SPELT_ORDER.sub(lambda match: match[1] + re.sub(r"\D", "", match[2]), _in_digits(words, language))
    text = _DATE.sub(" DATE ", _NAMED_ORDER.sub(order, text))
    text = _BARE_ORDER.sub(order, _MONEY.sub(money, text))
    in_turn = tuple(orders[ord(mark) - _MARK] for mark in _MARKS.findall(text))
    return Mentions(re.sub(r"[^\S\n]+", " ", _MARKS.sub("ORDER", text)).strip(), in_turn, tuple(amounts))


def _in_digits(words: str, language: str) -> str:
    text = unicodedata.normalize("NFKC", words.translate(_TYPOGRAPHY)).lower()
    text = "".join(char for char in text if unicodedata.category(char) not in ("Cf", "Cs", "Co"))
    text = re.sub(r"[\u3040-\u9fff\uac00-\ud7af]+", r" \g<0> ", _EURO_ELSEWHERE.sub(" euro ", text))
    text = re.sub(r"[^\S\n]+", " ", text)
    text = re.sub(r"\ba (?:single )?(?=(?:hundred|thousand|euro|cent)\b)", "one ", text)
    text = re.sub(r"\b(\d+) point (\d\d?)\b", r"\1.\2", _numbers_in_digits(text, language))
    # People run words and signs together: "refund€5", "4712,€5".
    return re.sub(r"(?<=[a-z.,])(?=€\s*\d)|(?<=[a-z][.,])(?=\d)", " ", text)


def _numbers_in_digits(text: str, language: str) -> str:
    try:
        from text_to_num import alpha2digit  # type: ignore[import-untyped]
    except ImportError:  # it has no build for some platforms, where an amount in words goes to review
        return text
    return str(alpha2digit(text, language, 0))


def _cents(match: re.Match[str]) -> int | None:
    if match["cents"]:
        value = _value(match["cents"])
    else:
        euros = _value(match["tight"] or match["after"] or match["before"] or match["price"])
        extra = match["tight_cents"] or match["plus"] or match["plus_bare"]
        if euros is None or (extra and euros != int(euros)):
            return None
        value = euros * 100 + int(extra or 0)
    return int(value) if value is not None and value == int(value) else None


def _value(figure: str) -> Decimal | None:
    """Either mark may be the decimal one. Before exactly three digits, it groups thousands."""
    parts = re.fullmatch(r"(\d{0,12}|[1-9]\d{0,2}(?:[.,']\d{3}){1,3})(?:[.,](\d\d?))?", figure)
    if parts is None:
        return None
    whole = re.sub(r"\D", "", parts[1])
    return Decimal(f"{whole or 0}.{parts[2] or 0}")


def euros(cents: int) -> str:
    return f"€{cents // 100:,}.{cents % 100:02}"
