"""A wish in plain English, as a short note."""

import calendar

from tripdemo.words import counted, duration, people
from tripdemo.workflows.trip.request.field_values import KM_A_MILE
from tripdemo.workflows.trip.request.money import Money
from tripdemo.workflows.trip.wishes.terms import terms
from tripdemo.workflows.trip.wishes.vocabulary import Wish

_PLAIN = {
    "round_trip": "a round trip", "one_way": "one way", "half_way": "a night half way", "own_car": "own car",
    "easy": "nothing strenuous", "miles": "show miles", "reverse": "the other way round",
    "other_car": "another car", "undo": "undo", "split": "split the long day", "lighter": "a lighter day",
    "cut": "drop the day", "swap": "swap the days", "elsewhere": "that night elsewhere",
}  # fmt: skip


def in_words(wish: Wish) -> str:
    if wish.kind in _PLAIN:
        return _PLAIN[wish.kind]
    if wish.relative:
        return _change(wish)
    return _where(wish) or _what(wish) or _how_much(wish)


def as_note(wish: Wish) -> str:
    """For the end of the preferences. Beside prose, the rules do not trust a bare "castles"."""
    bare = wish.wanted and wish.kind in ("interest", "car", "camper", "beds")
    words = in_words(wish.model_copy(update={"amount": 0}) if wish.kind == "interest" else wish)
    return f"with {words}" if bare else words


def _where(wish: Wish) -> str:
    name = wish.name
    match wish.kind:
        case "place" if wish.optional:
            return f"maybe see {name}"
        case "one_base":
            return f"one base in {name}" if name else "one base"
        case "direction":
            return name if "clockwise" in name else f"{name}bound"
        case "night":
            return wish.detail
        case "when" if wish.amount:
            return f"{name} on {wish.detail} {wish.amount}"
        case "when" if wish.detail.endswith("night"):
            return f"the {wish.detail} in {name}"
        case "when":
            return f"{name} on {wish.detail}" if wish.detail.endswith("day") else f"{name} {wish.detail}"
        case "place":
            return f"{'see' if wish.wanted else 'skip'} {name}"
        case "drive":
            return f"{'drive' if wish.wanted else 'avoid'} {name}"
        case "start" | "finish":
            return f"{wish.kind} in {name}"
        case "stay" if not wish.wanted:
            return f"no night in {name}"
        case "stay" if wish.detail == "days":
            return f"{counted(wish.amount, 'day')} in {name}"
        case "stay":
            return f"{wish.detail} {counted(wish.amount, 'night')} in {name}".strip()
    return ""


def _what(wish: Wish) -> str:
    name, no = wish.name, "" if wish.wanted else "no "
    match wish.kind:
        case "interest":
            theme = wish.detail or terms("interest")[name].name
            theme += f" for {counted(wish.amount, 'day')}" if wish.amount else ""
            return theme if wish.wanted else f"avoid {theme}"
        case "car":
            trait = terms("car")[name].name
            article = "an " if trait[0] in "aeiou" or trait.startswith(("SUV", "MG")) else "a "
            return (no or article) + trait
        case "cargo":
            return ("room for " if wish.wanted else "without ") + terms("cargo")[name].name
        case "camper":
            return f"{no or 'a '}camper"
        case "beds":
            return f"{no}{name}s"
        case "road":
            return ("take " if wish.wanted else "avoid ") + terms("road")[name].name
        case "step_free":
            return "a wheelchair" if name else "no steps"
        case "children" if not wish.wanted:
            return "no children"
        case "children":
            child = f"{name} child".strip()
            return f"{counted(wish.amount, child, f'{child}ren').removeprefix('0 ')} in the party"
        case "either_way":
            thing = _what(Wish.model_validate({"kind": wish.detail, "name": name}))
            return f"don't mind {thing.removeprefix('take ')}"
    return ""


def _how_much(wish: Wish) -> str:
    amount = wish.amount
    match wish.kind:
        case "stay_each":
            return f"at least {counted(amount, 'night')} in each place"
        case "rest_days":
            return counted(amount, "rest day")
        case "drive_minutes":
            return f"at most {duration(amount)} of driving a day"
        case "drive_km":
            far = f"{round(amount / KM_A_MILE + 0.3):,} miles" if wish.detail == "miles" else f"{amount:,} km"
            return f"at most {far} of driving a day"
        case "drivers":
            return counted(amount, "driver")
        case "flight":
            return f"a flight home at {amount}:00"
        case "budget":
            return f"a budget of {Money(amount, wish.name)}" if amount else f"{wish.detail} budget"
        case "days":
            return counted(amount, "day")
        case "travelers":
            return people(amount)
        case "month":
            return (
                f"start on {wish.name.title()}"
                if wish.name
                else f"go in {calendar.month_name[amount]} {wish.detail}".strip()
            )
    return f"prices in {wish.name}"


def _change(wish: Wish) -> str:
    size, more = abs(wish.amount), "more" if wish.amount > 0 else "fewer"
    match wish.kind:
        case "budget":
            return "cheaper"
        case "month":
            return f"{counted(size, 'day')} {'later' if wish.amount > 0 else 'earlier'}"
        case "stay":
            return f"{counted(size, f'{more} night')} in {wish.name}"
        case "children":
            return f"{size} {more} {wish.name} {'children' if size > 1 else 'child'}".replace("  ", " ")
        case "travelers":
            return counted(size, f"{more} traveller")
    return counted(size, f"{more} day")
