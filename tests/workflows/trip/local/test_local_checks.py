import pytest

from tripdemo.workflows.trip.casts.local.checks import fault_in
from tripdemo.workflows.trip.casts.local.prompts import SAY

ARLES = "Arles", "See the Roman arena and the places that Van Gogh painted."
CAR = "Kia Ceed", "bigger boot, uses less fuel, costs more"
SIZE = "Kia Ceed", "5 seats, 395 litres of boot, suits 4 people"


@pytest.mark.parametrize(("question", "answer"), SAY.examples.items())
def test_the_prompts_own_examples_pass(question, answer):
    assert fault_in(answer, *question.split(": ", 1)) is None


@pytest.mark.parametrize(
    ("given", "sentence", "fault"),
    [
        (ARLES, "In Arles you'll see the places Van Gogh painted, and the Roman arena.", None),
        (ARLES, "In Arles you see the Roman arena and the places that Van Gogh pain", "stops short"),
        (ARLES, "", "stops short"),
        (ARLES, "In Arles you see the Roman arena and the places Van Gogh painted in Nice.", "adds"),
        (ARLES, "In Arles you see the Roman arena and two places that Van Gogh painted.", "adds"),
        (ARLES, "In Arles you can't see the Roman arena and the places Van Gogh painted.", "adds"),
        (ARLES, "In Arles do not see the Roman arena and the places Van Gogh painted.", "adds"),
        (ARLES, "You see the Roman arena and the places that Van Gogh painted.", "does not name"),
        (ARLES, "In Arles you see the Roman arena.", "leaves"),
        (("Ulm", "Walk the walls, but not at night."), "In Ulm you walk the walls at night.", "mixes"),
        (CAR, "The Kia Ceed costs more, but has a bigger boot and uses less fuel.", None),
        (CAR, "The Kia Ceed has a bigger boot and uses more fuel, but it costs less.", "mixes"),
        (CAR, "The Kia Ceed has a bigger boot and uses less fuel.", "leaves"),
        (SIZE, "The Kia Ceed suits 5 people, with 4 seats and 395 litres of boot.", "mixes"),
        (SIZE, "The Kia Ceed suits 4 people, with 5 seats and 3,950 litres of boot.", "adds"),
        (SIZE, "The Kia Ceed suits 4 people, with 5 seats and €395 litres of boot.", "adds"),
    ],
)
def test_a_sentence_is_held_to_its_facts(given, sentence, fault):
    found = fault_in(sentence, *given)
    assert found is None if fault is None else found.startswith(fault)
