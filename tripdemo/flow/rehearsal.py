"""A rehearsal is a run in which no tool with side effects is run, as in an experiment."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from tripdemo.errors import InvalidRequest
from tripdemo.flow.replay.sharing import Sharing


@dataclass(eq=False)
class Rehearsal:
    alone: bool  # no real run goes on in this process
    sharing: Sharing | None = None
    refusal: InvalidRequest | None = None  # it stops the experiment even if a step catches it

    def refuse(self, error: InvalidRequest) -> InvalidRequest:
        self.refusal = error
        return error


REHEARSAL: ContextVar[Rehearsal | None] = ContextVar("tripdemo_rehearsal")  # a real run sets it to None
_going_on: list[Rehearsal] = []


@contextmanager
def rehearsing(*, alone: bool = True, sharing: Sharing | None = None) -> Iterator[Rehearsal]:
    _going_on.append(begun := Rehearsal(alone, sharing))
    token = REHEARSAL.set(begun)
    try:
        yield begun
    finally:
        REHEARSAL.reset(token)
        _going_on.remove(begun)


def rehearsal() -> Rehearsal | None:
    """The one that a call belongs to. In a thread that a step began by itself, that has to be guessed."""
    try:
        return REHEARSAL.get()
    except LookupError:
        guess = next(iter(_going_on), None)
    if guess and not guess.alone:
        problem = "A tool was called from a thread that belongs to no run, while an experiment was going on."
        raise guess.refuse(InvalidRequest(f"{problem} Begin the thread with asyncio.to_thread."))
    return guess


def no_stand_in(tool: str) -> InvalidRequest:
    return InvalidRequest(
        f"An experiment never runs {tool}, which has side effects. Give it a stand-in with "
        f"Tool({tool}, stand_in=...), or mark a lookup with side_effects=False.",
        tool=tool,
    )
