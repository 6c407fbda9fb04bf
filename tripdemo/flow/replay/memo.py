"""The replies to calls that cost something, kept so that a resumed step need not pay for them again."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

from tripdemo.flow.replay.values import restored
from tripdemo.trace.events import Remembered
from tripdemo.trace.exact import digest, exact
from tripdemo.trace.recorder import current
from tripdemo.trace.shapes import Unrestorable
from tripdemo.trace.showing import jsonable

T = TypeVar("T")


def recall(request: Any) -> Remembered | None:
    """What `keep` noted for this request, if the running step made it before the run was resumed."""
    step = current().step
    if step is None or not (entries := step.journal.past.remembered.get(step.id)):
        return None
    key, recalled = digest(jsonable(request)), step.journal.recalled
    entry: Remembered | None = next((e for e in entries if e.key == key and e.seq not in recalled), None)
    if entry:
        recalled.add(entry.seq)
    return entry


def keep(request: Any, reply: Any) -> None:
    """Note a reply as JSON."""
    if (here := current()).step is not None:
        here.add(Remembered(key=digest(jsonable(request)), value=jsonable(reply)))


async def once(
    request: Any, work: Callable[[], Awaitable[T]], *, stands: Callable[[T], bool] = lambda value: True
) -> T:
    """`recall` and `keep` around `work`, for a result of any type. Only one that `stands` is kept."""
    if kept := recall(request):
        with suppress(Unrestorable):
            if stands(value := restored(*kept.value)):
                earlier: T = value
                return earlier
    result = await work()
    if stands(result):
        keep(request, [jsonable(result), exact(result).shape])
    return result
