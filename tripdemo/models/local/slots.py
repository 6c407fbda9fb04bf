"""Which of llama.cpp's slots a prompt should run in, so that alternating prompts each keep their prefix.

Left to itself the server takes the slot that shares most with the new prompt, and so judges that begin
alike overwrite each other's examples.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix

from tripdemo.flow.model import Message

SLOTS = 16
_WORTH_KEEPING = 200  # characters; less than this is read again in about a second


@dataclass
class _Slot:
    number: int
    text: str = ""
    fixed: int = 0  # how much of the text is thought to come again in the next prompt of its kind


class Slots:
    def __init__(self) -> None:
        self._by_age = [_Slot(number) for number in range(SLOTS)]

    def place(self, messages: Sequence[Message]) -> int:
        parts = [f"{message['role']}\n{message.get('content')}\n" for message in messages]
        text = "".join(parts)
        shared = {slot.number: len(commonprefix([slot.text, text])) for slot in self._by_age}  # noqa: RUF071
        alike = [slot for slot in self._by_age if slot.text and shared[slot.number] >= slot.fixed]
        if alike:
            slot = max(alike, key=lambda slot: shared[slot.number])
        else:
            slot = self._by_age[0]
            before_last = len(text) - len(parts[-1])
            # With no examples in messages of their own, they are taken to open the last one.
            slot.fixed = before_last if before_last >= _WORTH_KEEPING else max(before_last, len(text) // 2)
        slot.text = text
        self._by_age.remove(slot)
        self._by_age.append(slot)
        return slot.number
