import json
import re

import pytest

from tests.support.chat_server import ChatServer, error, schema_of
from tests.support.plans import MARKUP, Page, events_of, plan_of, record, with_markup
from tests.support.scripted_trip import scripted_trip
from tripdemo.models import Engines
from tripdemo.trace import Trace
from tripdemo.trace.events import EVENTS, GuardrailDecided, Revised, RunEnded, SpanEnded, TextStreamed
from tripdemo.views import score_text
from tripdemo.workflows.trip.view import plan_panel

WORDS = {"title": "An easy day", "description": "Take it slowly, and stop for a long lunch on the way."}


def shown(events):
    return Page(plan_panel(Trace(events)).html)


def hosted(scores, writer=None):
    judged = scripted_trip(scores)

    def handle(body):
        writing = "days" in schema_of(body)["properties"]
        return (writer or {"days": [WORDS] * 5}) if writing else judged(body)

    with ChatServer(handle) as server:
        return record(engine=Engines(server.settings()).get("openai"))


@pytest.fixture(scope="module")
def revised():
    return hosted([6, 8])


def until(events, kind, condition=lambda event: True):
    return events[: 1 + next(n for n, e in enumerate(events) if isinstance(e, kind) and condition(e))]


def of_a_car(revision):
    return "model" in revision.after


def test_a_finished_plan_is_shown_whole():
    changes = {"preferences": "beaches, no driving after dark", "budget": 600}
    events, plan = events_of(**changes), plan_of(**changes)
    page = shown(events)
    expected = [plan.vehicle.model, score_text(plan.evaluation.score), f"€{plan.budget.shortfall:,} over"]
    expected += [note.partition(": https")[0] for note in plan.notes]  # the addresses become links
    expected += [*plan.preferences.understood, "Wed 14 May", "model-written", "a shortfall of"]
    expected += plan.before_you_go[0].points
    expected += [text for day in plan.itinerary for text in (day.title, day.description)]
    expected += [text for line in plan.cost_lines for text in (line.arithmetic, line.source, line.as_of)]
    assert [text for text in expected if text not in page.text] == []
    assert re.search("Not as you asked.*Not understood: “no driving after dark”.*Day by day", page.text)
    assert set(page.values("data-action")) == {"correct", "book", "amend"}
    assert [link for link in page.values("href") if link.startswith("runs/")] == [
        f"runs/{events[0].run_id}/plan.{suffix}" for suffix in ("html", "ics", "gpx", "json")
    ]


def readings_in(page):
    return [attrs["data-value"] for _, attrs in page.tags if attrs.get("data-action") == "destination"]


def test_the_other_readings_are_buttons():
    others = plan_of("Georgia").summary.alternatives
    assert others
    assert readings_in(shown(events_of("Georgia"))) == list(others)


def test_the_plan_only_fills_as_the_run_goes_on(revised):
    trace, seen = Trace(), []
    for event in revised:
        trace.extend([event])
        panel = plan_panel(trace)
        page = Page(panel.html)
        assert page.values("data-figure") == list(panel.figures)
        seen.append(
            ("seats" in page.text, bool(panel.figures), "An easy day" in page.text, "Car hire" in page.text)
        )
    assert (seen[0], seen[-1]) == ((False,) * 4, (True,) * 4)
    assert all(list(part) == sorted(part) for part in zip(*seen, strict=True))


def test_words_show_as_they_stream_and_are_marked_unchecked(revised):
    *events, piece = until(revised, TextStreamed)
    so_far = piece.model_copy(update={"text": "Harbour day\nWalk the lanes.\nTo the villages\nSet off ear"})
    html = plan_panel(Trace([*events, so_far])).html
    first, second, third, *_ = (Page(card).text for card in html.split("<article")[1:])
    assert "Harbour day Walk the lanes." in first
    assert "To the villages Set off ear" in second
    assert "Set off" not in third
    text = Page(html).text
    assert "An unchecked draft by gpt-4o-mini" in text
    assert "Written by gpt-4o-mini" in shown(revised).text


def test_words_that_the_guardrails_refused_are_not_kept():
    events = hosted([8], writer={"days": [WORDS]})
    assert WORDS["title"] in shown(until(events, TextStreamed, lambda event: event.text.endswith("."))).text
    assert WORDS["title"] not in shown(until(events, GuardrailDecided, lambda e: e.action == "retry")).text


def test_rules_are_named_where_they_stood_in_for_the_model(revised):
    *events, written = until(revised, SpanEnded, lambda event: "texts" in event.writes)
    writes = {"texts": [WORDS | {"replaced": day == 2} for day in range(5)]}
    assert "by gpt-4o-mini and rules" in shown([*events, written.model_copy(update={"writes": writes})]).text


def test_a_new_car_never_wears_the_last_ones_score(revised):
    events = until(revised, Revised, of_a_car)
    before, after = shown(events[:-1]).text, shown(events).text
    old, new = events[-1].before, events[-1].after
    assert f"First pick {old['model']} {old['type']} 6needs 7.5" in before
    assert f"Revision 1 {new['model']} {new['type']} –in review" in after
    assert "Comfort" not in after


def test_a_refusal_shows_the_best_attempt_and_not_the_last():
    events = hosted([5, 7, 6, 4])
    best, page = events[-1].error.details["bestAttempt"], shown(events)
    assert f"The best attempt was the {best['vehicle']['model']}, with 7 where 7.5 was needed" in page.text
    assert "More room." in page.text.partition("What the judges said")[2]
    assert page.values("data-action") == ["accept"]
    assert page.count("article") == 5


def test_what_to_change_lists_no_praise():
    events = record(options={"threshold": 10, "maxRevisions": 0, "routeReview": False}, days=2)
    votes = events[-1].error.details["bestAttempt"]["evaluation"]["votes"]
    to_change, _, said = shown(events).text.partition("What to change")[2].partition("What the judges said")
    assert "lower the threshold" in to_change
    assert all(vote["suggestions"] in said and vote["suggestions"] not in to_change for vote in votes)


def test_a_refusal_names_the_judge_with_the_lowest_score():
    events = record(options={"threshold": 10}, budget="economy", preferences="ski gear")
    votes = events[-1].error.details["bestAttempt"]["evaluation"]["votes"]
    assert (
        f"The {min(votes, key=lambda vote: vote['score'])['judge']} judge held it back" in shown(events).text
    )


@pytest.mark.parametrize(
    ("status", "words"), [("cancelled", "was stopped"), ("interrupted", "was interrupted")]
)
def test_a_run_that_ends_early_keeps_what_it_had(revised, status, words):
    page = shown([*until(revised, Revised, of_a_car), RunEnded(status=status)])
    assert words in page.text
    assert "seats" in page.text
    assert (page.count("article"), page.values("data-figure"), page.values("data-action")) == (5, ["map"], [])


def test_a_failed_run_says_why_and_keeps_its_route():
    events = hosted([8], writer=error(404, "No such model."))
    page = shown(events)
    assert f"This run failed {events[-1].error.message}" in page.text
    assert page.count("article") == 5


@pytest.mark.parametrize("reply", ["Sorry, no.", "\n\n", "line\n" * 50, "x" * 500])
def test_a_stream_of_any_shape_leaves_the_cards_standing(revised, reply):
    *events, piece = until(revised, TextStreamed)
    assert shown([*events, piece.model_copy(update={"text": reply})]).count("article") == 5


def test_markup_stays_text_on_the_page_and_the_map():
    events = EVENTS.validate_python(with_markup(EVENTS.dump_python(events_of(), mode="json")))
    panel = plan_panel(Trace(events))
    page = Page(panel.html)
    assert MARKUP in page.text
    assert readings_in(page) == [MARKUP]
    assert page.count("img") == 0
    assert "&lt;a href" in json.dumps(panel.figures)
    assert "<a " not in json.dumps(panel.figures)


def test_thirty_days_come_in_weeks_and_share_one_map_between_updates():
    events = events_of("New Zealand", days=30)
    page = shown(events)
    assert (page.count("article"), page.values("class").count("tp-week")) == (30, 5)
    early = Trace(until(events, SpanEnded, lambda event: "route_outcome" in event.writes))
    assert plan_panel(early).figures["map"] is plan_panel(Trace(events)).figures["map"]
