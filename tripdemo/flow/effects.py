"""Making a side effect happen once: by the recorded result where there is one, and else by asking."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tripdemo.errors import GuardrailViolation, TripdemoError
from tripdemo.flow.ask import confirm
from tripdemo.flow.rehearsal import rehearsal
from tripdemo.flow.replay.asking import not_for_guests
from tripdemo.flow.replay.ledger import UNKNOWN, Entry
from tripdemo.flow.replay.past import id_in, marks_of
from tripdemo.flow.replay.visit import Visit
from tripdemo.trace.events import Effect, EffectMarked
from tripdemo.trace.exact import exact
from tripdemo.trace.recorder import current, note
from tripdemo.trace.showing import jsonable

if TYPE_CHECKING:
    from tripdemo.flow.tools import Tool


class ToolDeclined(GuardrailViolation):
    """A person said no to a call."""


def done_so_far() -> list[Effect]:
    """For showing to a model: what was done by the attempts that the running one takes the place of."""
    step = current().step
    if step is None or step.recorder is None:
        return []
    entries = [entry for entry in step.journal.ledger.unheld(step.path) if entry.met and entry.effect.done]
    for entry in entries:
        entry.told = True
    return [entry.effect for entry in entries]


def spelt(tool: str, arguments: Mapping[str, Any]) -> str:
    return f"{tool}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})"


class Action:
    """A call that would have a side effect. Its `arguments` are those that were given, validated.

    The defaults stay out of the events, since one may be a key.
    """

    def __init__(self, run: Visit, tool: "Tool", arguments: dict[str, Any]) -> None:
        self._run, self._tool, self._arguments, self._validate = run, tool.name, arguments, tool._validated
        self._defaults = {name: field.default for name, field in tool.parameters.model_fields.items()}
        self._function = str(getattr(tool._function, "__qualname__", ""))
        self._ledger, self._path = run.journal.ledger, run.of_step.path
        self._id = id_in(run.journal.started, run.id)
        self._tries = len(marks_of(run.before)) if run.before else 0

    async def do(self, guard: Callable[[], Awaitable[bool]], work: Callable[[], Awaitable[Any]]) -> Any:
        """`guard` raises unless the call may be made, and says whether a person approved it."""
        run = self._run
        if run.recorder is None:
            await guard()
            return await work()
        if any(self._unheld()):
            await asyncio.sleep(0)  # the calls beside this one take up their own effects first
        same, result = self._recorded()
        if result is not UNKNOWN:
            return result
        if run.journal.point and run.journal.point.guest:
            raise not_for_guests(f"run {self._tool}")
        if (approved := await guard()) and not same:  # the person may have corrected it to an earlier call
            same, result = self._recorded()
            if result is not UNKNOWN:
                return result
        if rehearsal() is None and (question := self._question(same, approved)):
            call = {"toolName": self._tool, "arguments": self._arguments}
            if not await confirm("repeat", question, {"call": call, "tries": self._tries}):
                raise ToolDeclined(f"{self._tool} was not run: a person chose not to risk doing it twice.")
        return await self._make(same, work)

    def _recorded(self) -> tuple[Entry | None, Any]:
        """The same call before, and its result if that is known."""
        if (same := self._same()) is None:
            return None, UNKNOWN
        self._run.hold(same)
        if (result := same.recorded_result()) is not UNKNOWN:
            self._run.add(EffectMarked(state="reused", effect=same.effect))
            note("reused", f"{self._tool} was not run again. This is the result of the same call before.")
        return same, result

    def _unheld(self) -> Iterator[Entry]:
        return (entry for entry in self._ledger.unheld(self._path) if entry.effect.tool == self._tool)

    def _same(self) -> Entry | None:
        """A call that was cut short finds its own effect, and any other call prefers a finished one."""
        own = self._ledger.find(self._path, self._id)
        if own and not own.held:
            return own
        in_doubt = None
        for entry in filter(self._is_equal, self._unheld()):
            if entry.effect.done:
                return entry
            in_doubt = in_doubt or entry
        return in_doubt

    def _is_equal(self, entry: Entry) -> bool:
        if entry.effect.function not in ("", self._function):
            return False
        recorded = entry.recorded_arguments()
        with suppress(Exception):  # an array is neither equal nor unequal
            earlier = self._validate(recorded) if entry.effect.as_given else recorded
            return bool(self._defaults | self._arguments == self._defaults | earlier)
        return False

    def _may_repeat(self, entry: Entry) -> bool:
        """A model that has been shown a call means its next one, unless its first argument is the same."""
        if not entry.told:
            return entry.is_suspect
        return any(
            entry.effect.arguments.get(key) == jsonable(self._arguments[key])
            for key in list(self._arguments)[:1]
        )

    def _question(self, same: Entry | None, approved: bool) -> str | None:
        call = spelt(self._tool, self._arguments)
        if same:
            return f"{call} was begun before, and may have taken effect. Run it again?"
        if others := [entry.effect for entry in self._unheld() if self._may_repeat(entry)]:
            earlier = ", ".join(
                spelt(self._tool, dict(sorted(each.arguments.items()))) for each in others[:3]
            )
            more = f" and {len(others) - 3} more" if others[3:] else ""
            return f"Run {call} as well? An earlier try has already called {earlier}{more}."
        if self._run.journal.point and not approved:
            return f"Run {call}? This run is a fork, and the call has side effects."
        return None

    async def _make(self, same: Entry | None, work: Callable[[], Awaitable[Any]]) -> Any:
        run = self._run
        effect = Effect(
            id=same.effect.id if same else self._id,
            tool=self._tool,
            function=self._function,
            path=same.effect.path if same else self._path,
            arguments=jsonable(self._arguments),
            arguments_shape=exact(self._arguments).shape,
        )
        self._ledger.add(entry := Entry(effect, self._arguments))
        run.hold(entry)
        run.add(EffectMarked(state="began", effect=effect))
        if run.journal.checkpoint:
            await run.journal.checkpoint()
        try:
            entry.result = result = await work()
        except TripdemoError as error:
            # A tool that refuses a call has done nothing. After any other error, nobody knows.
            if error.status < 500:
                run.add(EffectMarked(state="stopped", effect=effect))
                self._ledger.remove(entry)
                if same:
                    self._ledger.add(same)
            raise
        entry.effect = effect.with_result(jsonable(result), exact(result).shape)
        return result
