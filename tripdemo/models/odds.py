"""How likely each option is, from the logprobs of a reply's first tokens."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from os.path import commonprefix

from tripdemo.models.completion import Completion, Rivals
from tripdemo.models.replies import Unusable, answer_in

_AROUND_A_WORD = " \t\r\n*_`'\"()[].,:;!▁Ġ"
_NEXT_TO_NOTHING = 1e-9


@dataclass
class Odds:
    """`mass` is the probability that went to each option, and `undecided` what went to a shared beginning."""

    mass: dict[str, float]
    undecided: float = 0.0

    def shares(self) -> dict[str, float]:
        total = sum(self.mass.values())
        return {option: mass / total for option, mass in self.mass.items()}


def plain(word: str) -> str:
    return (word.strip(_AROUND_A_WORD) or word.strip()).casefold()


def tokens_needed(options: Sequence[str]) -> int:
    """One, unless options begin alike, as 1 and 10 do. At worst, each character is a token."""
    needed = 1
    for pair in combinations(map(plain, options), 2):
        shared = commonprefix(pair)  # noqa: RUF071
        if shared in pair or len(shared) > 1 or (shared and not (shared.isascii() and shared.isalpha())):
            needed = max(needed, len(shared.encode()) + 2)
    return needed


def odds_in(reply: Completion, options: Sequence[str]) -> Odds:
    """Follows the tokens that the model wrote, for as long as they could begin more than one option."""
    odds, written, chance = Odds(dict.fromkeys(options, 0.0)), "", 1.0
    for token, rivals in reply.tokens:
        goes_on = 0.0
        spelt = {plain(written + rival) for rival, _ in rivals}
        for rival, logprob in rivals:
            share, fitting = chance * math.exp(logprob), _fitting(written, rival, options, spelt)
            if len(fitting) == 1:
                odds.mass[fitting[0]] += share
            elif fitting and rival == token:
                goes_on = share
            elif fitting:
                odds.undecided += share
        written, chance = written + token, goes_on
        if not chance:
            break
    else:
        # The logprobs end before the option does, so the rest of the reply's text decides.
        said = [option for option in options if plain(option) == plain(reply.content)]
        if said and reply.tokens and (reply.finish != "length" or reply.content != written):
            odds.mass[said[0]] += chance
        elif reply.tokens:
            odds.undecided += chance
    if reply.tokens:
        _allow_for_unlisted(odds, reply.tokens[0][1])
    return odds


def _fitting(written: str, token: str, options: Sequence[str], spelt: set[str]) -> list[str]:
    """The options that a reply may yet be, if `token` follows what is `written`."""
    word = plain(written + token)
    exact = [option for option in options if plain(option) == word]
    longer = [option for option in options if plain(option).startswith(word) and option not in exact]
    if written and not longer and not exact and not token[:1].isalnum():  # the option ended before the token
        return [option for option in options if plain(option) == plain(written)]
    if written and not token.strip():  # the end of the reply
        return exact or longer
    if not word or (len(word) == 1 and word.isascii() and word.isalpha() and not exact):
        return []  # "A" or "I" is more likely to begin a sentence than an option
    # Where 10 is a token of its own, the token 1 does not begin it.
    return exact + [option for option in longer if not (exact and plain(option) in spelt)]


def _allow_for_unlisted(odds: Odds, rivals: Rivals) -> None:
    """A server that lists few tokens may list one option alone. The others are unlikely, not impossible."""
    unlisted = [option for option, mass in odds.mass.items() if not mass]
    if rivals and len(unlisted) == len(odds.mass) - 1:
        chances = [math.exp(logprob) for _, logprob in rivals]
        for option in unlisted:
            odds.mass[option] = max(_NEXT_TO_NOTHING, min(*chances, (1 - sum(chances)) / len(unlisted)))


def option_in(reply: Completion, options: Sequence[str]) -> str:
    """The option that the reply is, or the only one that it names."""
    text = answer_in(reply)
    named = [option for option in options if plain(option) == plain(text)] or [
        option
        for option in options
        # Inside a sentence "a" is an article and not option A, and the 7 of "7.5" is not option 7.
        if re.search(rf"(?<![\w.]){re.escape(option)}(?!\w|\.\d)", text, re.I if len(option) > 1 else 0)
    ]
    if len(named) != 1:
        raise Unusable(f"The reply must be exactly one of: {', '.join(options)}.")
    return named[0]
