"""One call's limit on the tokens of its reply, moved within bounds until the call succeeds."""

import re

from tripdemo.models.faults import Fault
from tripdemo.models.quirks import Quirks

ROOMS = (1024, 4096, 8192)  # tokens added, step by step, for a model that reasons before it answers
_MOST_MOVES = 6

_TOO_LOW = r"below (the )?minimum|at least \d|>= ?\d|greater than or equal to \d"
_TOO_HIGH = (
    r"too large|\d+ in the (completion|output)|\d+ output tokens"
    r"|max_\w*tokens.*(less than|at most|<=|exceeds|above (the )?max|> ?\d)"
)


class TokenLimit:
    def __init__(self, asked: int | None, quirks: Quirks) -> None:
        self._asked, self._quirks = asked or 0, quirks
        self.tokens = None if asked is None else max(asked + quirks.room, quirks.least_tokens)
        self._too_few, self._too_many, self._moves = 0, 0, 0
        self.short_of_credit: Fault | None = None  # set once the limit is all that the account can pay for

    def move(self, fault: Fault, *, thought: bool) -> str | None:
        """If another limit may mend the fault, take it and say why. `thought`: the model reasoned."""
        if self._moves == _MOST_MOVES:
            return None
        words, tokens = f"{fault.param} {fault.said[:4000]}".lower(), self.tokens
        if credit := re.search(r"only afford (\d[\d,]*)", words):
            affordable = int(credit[1].replace(",", "")) * 9 // 10  # calls beside this one spend too
            self.short_of_credit = fault
            if tokens is None or affordable < tokens:
                return self._take(affordable, "The account's credit is not enough for a longer reply")
        if tokens is None or self.short_of_credit:
            return None
        if fault.kind == "rejected" and re.search(r"max_\w*tokens", words) and re.search(_TOO_LOW, words):
            named = re.search(r"(?:>=|at least|or equal to|minimum(?: value)? (?:is|of)) ?(\d+)", words)
            least = int(named[1]) if named else self._next_step(tokens)
            if not tokens < least <= self._asked + ROOMS[-1]:
                return None
            self._quirks.least_tokens = least if least <= ROOMS[0] else 0
            return self._take(least, "The server wants a higher token limit")
        if fault.kind == "token_limit" and (thought or fault.said):
            self._too_few = tokens
            higher = self._next_step(tokens)
            if self._too_many and higher >= self._too_many:
                higher = (tokens + self._too_many) // 2
            if thought:
                self._quirks.room = max(0, higher - self._asked)
            return self._take(higher, "The model ran out of tokens before it answered")
        if fault.kind in ("rejected", "context", "too_large") and re.search(_TOO_HIGH, words):
            self._too_many = tokens
            lower = (tokens + self._too_few) // 2
            if tokens > self._asked:
                lower = max(lower, self._asked)
            if sizes := re.search(r"limit:? (\d+), requested:? (\d+)", words):
                self._too_many = min(tokens, tokens - int(sizes[2]) + int(sizes[1]) + 1)
                lower = self._too_many - 1
            self._quirks.room = max(0, min(self._quirks.room, lower - self._asked))
            return self._take(lower, "The server finds the token limit too high")
        return None

    def was_enough(self, used: int | None) -> None:
        """Room that goes unused shrinks again, so that one hard question does not raise every later limit."""
        if self.tokens and used is not None and used < self.tokens / 2 and self._quirks.room > ROOMS[0]:
            self._quirks.room = max(ROOMS[0], self._quirks.room * 3 // 4)

    def _next_step(self, tokens: int) -> int:
        return next((self._asked + room for room in ROOMS if self._asked + room > tokens), tokens)

    def _take(self, tokens: int, why: str) -> str | None:
        if tokens == self.tokens or tokens <= self._too_few:
            return None
        self.tokens, self._moves = tokens, self._moves + 1
        return f"{why}, so the call is made again with a limit of {tokens:,}."
