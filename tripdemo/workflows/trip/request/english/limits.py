"""The rules for limits on driving and on money, and for the units in which the plan is shown."""

from tripdemo.workflows.trip.request.english.parse import Found, Rule, wish
from tripdemo.workflows.trip.request.money import MOST_EUROS, Money
from tripdemo.workflows.trip.request.wishes import Wish

SHORT_DAY, LONG_DAY, ANY_DAY = 150, 480, 720


def _is_ceiling(found: Found) -> bool:
    """True of "not over three hours" and "over three hours is too much", and not of "not three hours"."""
    return found.has("OVER") == found.has("NOT", "DISLIKE", "TOO_MUCH") and not found.clause.has("AT_LEAST")


def _daily(found: Found) -> bool:
    """Takes "a day", and says whether it was there."""
    days = [token for token in found.clause.all("DAYS") if token.value == 1] + found.clause.all("PER_DAY")
    for token in days:
        token.read = True
    return bool(days)


def _driving(found: Found) -> list[Wish] | None:
    amount, clause = found.one("TIME", "DISTANCE"), found.clause
    if not (_is_ceiling(found) and amount.value) or clause.has("TOTAL", "PLACE", "EFFORT"):
        return None
    if clause.has("INTEREST") and not clause.has("DRIVE"):
        return None
    if not (
        _daily(found) or clause.has("DRIVE", "DAY", "AT_MOST", "OVER", "FINE", "LONG_DRIVES", "SHORT_DRIVES")
    ):
        return None
    if amount.kind == "TIME":
        return [wish("drive_minutes", amount=min(amount.value, 24 * 60))]
    return [wish("drive_km", amount=amount.value, detail=amount.key)]


def _exact_limit(found: Found) -> list[Wish]:
    """Beside a limit in hours or kilometres, "short drives" and "long drives" only say it again."""
    nearby = (stretch for stretch in found.parse.stretches if stretch.sentence == found.clause.sentence)
    return [said for stretch in nearby for _, said in stretch.wishes if said.kind.startswith("drive_")][-1:]


def _budget(found: Found) -> list[Wish] | None:
    amount, clause, request = found.one("MONEY", "NUMBER"), found.clause, found.parse.request
    including = any(token.text.startswith("incl") for token in clause.tokens)
    for_a_part = (
        clause.has("BEDS", "VEHICLE", "HIRE", "INTEREST", "NIGHTS", "STAY", "TRAIT") and not including
    )
    if not _is_ceiling(found) or for_a_part:
        return None
    if amount.kind == "NUMBER" and not (clause.has("BUDGET") and amount.value >= 50):
        return None
    times = (request.days if _daily(found) else 1) * (
        request.travelers if clause.has("PER_PERSON", "EACH") else 1
    )
    own = request.money.code if request.money else "EUR"
    money = Money(amount.value * times, amount.key if amount.kind == "MONEY" else own)
    clause.take("PER_PERSON", "BEDS", "INTEREST")
    more = clause.has("ADD") or any(
        token.text in ("more", "extra", "another", "by") for token in clause.tokens
    )
    return [wish("budget", money.code, money.amount)] if 1 <= money.euros <= MOST_EUROS and not more else None


def _drivers(found: Found) -> list[Wish]:
    found.clause.take("PEOPLE")
    return [wish("drivers", amount=sum(count.value for count in found.all("NUMBER")) or 2)]


RULES: list[Rule] = [
    ("[NOT DISLIKE]? OVER? [TIME DISTANCE] (DAYS? TOO_MUCH)?", _driving),
    ("[NOT DISLIKE]? LONG_DRIVES | SHORT_DRIVES", _exact_limit),
    ("SHORT_DRIVES", lambda found: [wish("drive_minutes", amount=SHORT_DAY, detail="short")]),
    ("NO_LIMIT", lambda found: [wish("drive_minutes", amount=ANY_DAY)]),
    ("SHARING | NUMBER DRIVERS", _drivers),
    ("[NOT DISLIKE]? OVER? [MONEY NUMBER] TOO_MUCH?", _budget),
    ("CHEAPER", lambda found: [wish("budget", relative=True)]),
    ("THRIFT", lambda found: [wish("budget", detail="economy")]),
    ("TIER", lambda found: [wish("budget", detail=found.tokens[0].text)]),
    ("CURRENCY", lambda found: [wish("currency", found.tokens[0].key)]),
    ("MILES", lambda found: [wish("miles")]),
]
