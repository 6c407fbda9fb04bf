"""The side effects of a run and of those it was forked from, and which of them a new call would repeat.

An effect is *held* once a call that counts stands for it. Two equal calls that both count are two effects,
as when two items of a map pay the same sum. An effect is let go when its attempt is thrown away: rejected,
failed, or left behind by a fork or a crash. The next equal call then takes its result, and is not made.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

from tripdemo.flow.replay.past import Past
from tripdemo.flow.replay.values import restored
from tripdemo.trace.events import Effect
from tripdemo.trace.shapes import Unrestorable

UNKNOWN: Any = object()
_ITEM_OR_ROUND = re.compile(r"([^/]+)[\[#](\d+)")


@dataclass(eq=False)
class Entry:
    """`arguments` and `result` are the live values, where the events do not hold them whole."""

    effect: Effect
    arguments: Any = UNKNOWN
    result: Any = UNKNOWN
    held: bool = False
    met: bool = False  # it has been held since the run began or was resumed
    is_suspect: bool = True  # once let go, another call of its tool may be the same thing in other words
    told: bool = False  # the model that is at work has been shown it

    def recorded_arguments(self) -> Any:
        return _recorded(self.effect.arguments, self.effect.arguments_shape, self.arguments)

    def recorded_result(self) -> Any:
        effect = self.effect
        return _recorded(effect.result, effect.result_shape, self.result) if effect.done else UNKNOWN


def _recorded(data: Any, shape: Any, live: Any) -> Any:
    with suppress(Unrestorable):
        return restored(data, shape)
    return live


class Ledger:
    def __init__(self, past: Past, inherited: Iterable[Effect]) -> None:
        self._past, self._inherited = past, list(inherited)
        self._inherited_at: dict[str, list[Effect]] = defaultdict(list)
        for effect in self._inherited:
            self._inherited_at[effect.path].append(effect)
        self._by_path: dict[str, dict[str, Entry]] = {}
        self._failed: dict[Entry, None] = {}

    def _at(self, path: str) -> dict[str, Entry]:
        if path not in self._by_path:
            effects = [*self._inherited_at.get(path, ()), *self._past.effects_at(path)]
            self._by_path[path] = {effect.id: Entry(effect) for effect in effects}
        return self._by_path[path]

    def find(self, path: str, effect_id: str) -> Entry | None:
        return self._at(path).get(effect_id)

    def entry_of(self, effect: Effect) -> Entry | None:
        return self.find(effect.path, effect.id)

    def add(self, entry: Entry) -> None:
        self._at(entry.effect.path)[entry.effect.id] = entry

    def remove(self, entry: Entry) -> None:
        del self._at(entry.effect.path)[entry.effect.id]

    def let_go(self, entries: Iterable[Entry]) -> None:
        """The attempt that held them was thrown away, and another step may take its place."""
        for entry in entries:
            entry.held, self._failed[entry] = False, None

    def unheld(self, path: str) -> Iterator[Entry]:
        """What a call by the step at `path` could repeat, with the step's own effects first."""
        self._failed = {entry: None for entry in self._failed if not entry.held}
        near = (entry for entry in self._failed if _in_one_lane(entry.effect.path, path))
        inherited = filter(None, map(self.entry_of, self._inherited))
        seen = set()
        for entry in chain(self._at(path).values(), near, inherited):
            if not (entry.held or entry in seen) and self.entry_of(entry.effect) is entry:
                seen.add(entry)
                yield entry


def _in_one_lane(first: str, second: str) -> bool:
    """Whether two paths are in the same item of each map and the same round of each loop that both are in."""
    one, other = (dict(_ITEM_OR_ROUND.findall(path)) for path in (first, second))
    return all(other.get(step, number) == number for step, number in one.items())
