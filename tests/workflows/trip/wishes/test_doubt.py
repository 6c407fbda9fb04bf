"""What is not sure becomes a question, and what cannot be read is said to be unread."""

import pytest

from tests.support.trips import plan, request, run
from tripdemo.trace import Trace
from tripdemo.workflows.trip.wishes import reader, trained
from tripdemo.workflows.trip.wishes.corrections import questions_of

DONE = "Hello everyone! We do not want to go to Siena. We love castles."


@pytest.fixture(autouse=True)
def nothing_remembered():
    reader._read.cache_clear()
    trained._settings.cache_clear()
    yield
    reader._read.cache_clear()
    trained._settings.cache_clear()


@pytest.fixture
def never_sure(monkeypatch):
    monkeypatch.setattr(trained, "SURE_OF_A_ROLE", 2)
    monkeypatch.setattr(trained, "SURE_OF_A_KIND", 2)


async def test_prose_is_read_by_the_trained_model_which_the_trace_names():
    events = []
    made = (await run(request(preferences=DONE), events=events)).output
    assert (made.reading.skip, made.chatter) == (("Siena",), ("Hello everyone",))
    assert [(each.field, each.said) for each in made.read_from] == [("skip", "We do not want to go to Siena")]
    step = next(span for span in Trace(events).walk() if span.name == "wishReader")
    assert "roberta-base" in step.actor
    assert [(event.step, event.sure) for event in step.events] == [
        ("noteReader", False),
        ("proseReader", True),
    ]


async def test_what_is_not_sure_is_asked_and_neither_planned_nor_ticked(never_sure):
    made, plain = await plan(preferences=DONE), await plan(skip="Siena")
    assert [question.text for question in made.questions] == [
        "Siena: visit, skip, or start here?",
        "Did you mean “castles”?",
    ]
    # No castle is planned for, and the planner does not choose what was probably turned down.
    assert [day.stops for day in made.itinerary] == [day.stops for day in plain.itinerary]
    assert {wish.status for wish in made.wishes} == {"not_understood"}
    assert made.route_review.unread == 2


def test_each_answer_settles_its_question_alone(never_sure):
    asked = request(preferences=DONE)
    questions = questions_of(asked, reader.read_wishes(asked))
    for question in questions:
        for choice in question.choices:
            answered = request(**{"preferences": DONE} | choice.fields)
            wishes = reader.read_wishes(answered)
            assert len(wishes.standing) == 1, choice
            left = [each.text for each in questions_of(answered, wishes)]
            assert left == [each.text for each in questions if each != question], choice


async def test_without_the_model_rules_and_fields_serve_and_the_plan_says_so(monkeypatch):
    monkeypatch.setenv("TRIPDEMO_TRAINED_READER", "false")
    made = await plan(preferences="Pisa is off. 2 nights in Siena.", start="Florence")
    assert (made.reading.start, made.reading.nights, made.reading.must_see) == ("Florence", {"Siena": 2}, ())
    assert [question.text for question in made.questions] == ["Pisa: visit, skip, or start here?"]
    assert "Only short notes and the fields were read" in made.warnings[0]


@pytest.mark.parametrize(
    ("destination", "text"),
    [("Perth", "We dream of swimming with whale sharks."), ("Ireland", "I dream of staying in a castle.")],
)
async def test_a_tick_is_for_the_whole_wish(destination, text):
    made = await plan(destination=destination, preferences=text)
    assert [wish.status for wish in made.wishes] == ["not_kept"]
