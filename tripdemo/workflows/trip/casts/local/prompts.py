"""The three prompts. Each is fixed but for its last message, so that llama.cpp reads its examples once."""

from dataclasses import dataclass

from tripdemo.flow import Message


@dataclass(frozen=True)
class Prompt:
    system: str
    examples: dict[str, str]

    def __call__(self, question: str) -> list[Message]:
        messages: list[Message] = [{"role": "system", "content": self.system}]
        for asked, answer in self.examples.items():
            messages += [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]
        return [*messages, {"role": "user", "content": question}]


SCORE = Prompt(
    "Rate a hire car from 1 (terrible) to 9 (perfect), given a review.",
    {
        "The seat is a bit hard, but fine.": "7",
        "It has the best brakes.": "9",
        "The engine is terribly noisy, a disaster.": "1",
        "The view is nearly the best.": "8",
        "The door is too narrow.": "4",
    },
)

PICK = Prompt(
    "Pick the best hire car. Answer with its letter.",
    {
        "The boot is too small.\nA: costs less\nB: bigger boot, costs much more\nC: bigger boot": "C",
        "Its fuel use is too high.\nA: uses less fuel\nB: more room\nC: costs less, uses more fuel": "A",
        "The price is too high.\nA: costs less, less room\nB: costs much less\nC: costs more": "B",
    },
)

SAY = Prompt(
    "Turn the note into one sentence for travellers. Keep all its words and add nothing.",
    {
        "Ronda: Cross the bridge over the gorge and see the old bullring.": (
            "In Ronda you can cross the bridge over the gorge and see the old bullring."
        ),
        "Fiat Tipo: bigger boot, uses less fuel, costs more": (
            "The Fiat Tipo has a bigger boot and uses less fuel, but it costs more."
        ),
        "Seat Leon: 5 seats, 380 litres of boot, suits 3 people": (
            "The Seat Leon has 5 seats and 380 litres of boot, and suits 3 people."
        ),
        "Ghent: Visit Ghent for its art.": "Ghent is worth a stop for its art.",
        "Opel Astra: much more room, costs less, smaller boot": (
            "The Opel Astra has much more room and costs less, but it has a smaller boot."
        ),
        "Lake Bled: Row to the island church, then climb to the castle.": (
            "Lake Bled is the place to row to the island church, then climb to the castle."
        ),
    },
)
