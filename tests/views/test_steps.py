import json
import re

import pytest
from markupsafe import Markup

from tests.support.newsroom import newsroom
from tests.support.sync import run
from tests.support.viewer import bakery, events_of, tree_of, up_to
from tripdemo import views
from tripdemo.errors import InvalidRequest, ModelFailed
from tripdemo.flow import Agent, Fork, Map, Workflow
from tripdemo.trace import Node, Trace, Usage, span
from tripdemo.trace.events import Noted, SpanEnded
from tripdemo.views.forms import fields_of, read_form
from tripdemo.views.frames import frames


def words(html):
    return Markup(html.replace("><", "> <")).striptags()


@pytest.fixture(scope="module")
def waiting():
    return events_of(newsroom(), {"tip": "rain in town"})


@pytest.fixture(scope="module")
def finished(waiting):
    return run(newsroom().resume(waiting, answer={"publish": True})).events


def test_every_kind_of_step_is_told(finished):
    told = views.explain(Trace(finished))
    assert re.fullmatch(r"each ran sizer on 3 items, at most [12] at a time\.", told[0])
    for sentence in (
        "triage got the label “news”, so newsDesk ran.",
        "Round 1 of lengthLoop passed: “Rain in town” scored 10, and the pass mark is 8.",
        "The vote of editors stands: 2 of 3 judges voted, and its quorum is 2.",
        "Round 1 of legalLoop did not pass: “Rain in town” scored 7, and the pass mark is 6. "
        "lawyer vetoed it with 4, under its floor of 5: “Hedge.”",
        "checker took 2 turns, and called look_up 2 times.",
        "publisher asked: “Publish Rain in town, allegedly?”",
    ):
        assert sentence in told
    assert any(line.startswith("The judge proprietor was too late, and abstained.") for line in told)
    assert any(line.startswith('A person answered {"publish": true') for line in told)


def test_both_loops_are_shown_with_their_vetoes_and_abstentions(finished):
    view = views.view(Trace(finished), forkable=True)
    assert view["status"].endswith(
        "lengthLoop passed with a score of 10 at the first try; "
        "legalLoop passed with a score of 9.5 after 1 revision."
    )
    votes = view["votes"]["html"]
    assert re.search(
        r"Round 1 Sent back Vetoed .* 4 Veto Hedge. proprietor .* Abstained, too late", words(votes)
    )
    forks = re.findall(r'data-value="(\d)" data-loop="newsroom/(\w+)"', votes)
    assert forks == [("1", "lengthLoop"), ("1", "legalLoop"), ("2", "legalLoop")]
    assert re.search(
        "lengthLoop .*nothing was revised. legalLoop Revision 1", words(view["revisions"]["html"])
    )


def test_a_route_is_drawn_as_a_chooser_and_then_its_ways(waiting):
    topology = json.loads(views.view(Trace(waiting))["topology"])
    children = {
        node["name"]: [id.rpartition("/")[2] for id in node["children"]] for node in topology["nodes"]
    }
    assert (children["triage"], children["one of"]) == (["desk", "?"], ["sportDesk", "newsDesk"])
    assert {"if “sport”", "tools: look_up", "asks a person"} <= set(topology["layouts"][0]["data"][1]["text"])
    assert ["headline", ["sportDesk", "newsDesk"]] in [[key, by[:2]] for key, by, _ in topology["values"]]


def test_a_resumed_run_is_the_same_whether_followed_or_opened(finished):
    growing = Trace()
    for cut, event in enumerate(finished, 1):
        growing.extend([event])
        kept, fresh = views.view(growing), views.view(Trace(finished[:cut]))
        assert [json.loads(row)["status"] for row in kept["spans"]] == [
            s.status for s in growing.spans.values()
        ]
        assert all(kept[key] == fresh[key] for key in kept.keys() - {"spans", "values"})


def test_a_failure_names_the_step_and_not_its_model():
    def size(word):
        with span("chat", "base", actor="base"):
            if word == "b":
                raise ModelFailed("No reply.")

    workflow = Workflow(Map("each", Agent("sizer", size), over="words", item="word"), inputs=["words"])
    trace = Trace(events_of(workflow, {"words": ["a", "b"]}))
    assert re.fullmatch(r"Failed in sizer \(item 2\) after .*: No reply\.", views.status(trace))
    assert "The run failed in sizer (item 2): No reply." in views.explain(trace)


def test_a_workflow_names_its_candidates_and_draws_its_revisions():
    def drawn(before, after):
        return views.Panel("", '<div data-figure="map"></div>', {"map": {"data": [after["batch"]]}})

    own = {"review": views.Candidates("cake", lambda cake: f"batch {cake['batch']}", drawn)}
    trace = Trace(events_of(bakery()))
    panel = views.Panel("Cake", "", candidates=own, summary={"price": "€9"})
    view = views.view(trace, panel=panel)
    assert re.findall(r"Judged (batch \d)", words(view["votes"]["html"])) == ["batch 0", "batch 1", "batch 2"]
    assert "Round 3 passed: batch 2 scored 8" in view["explain"]["html"]
    figures = json.loads(view["revisions"]["figures"])
    keys = re.findall(r'data-figure="(.*?)"', view["revisions"]["html"])
    assert [figures[key]["data"] for key in keys] == [[1], [2]]
    assert "price €9 €9 cake batch 2 batch 2" in words(
        views.compare(trace, trace, (panel, panel))["panel"]["html"]
    )


def test_a_hook_that_cannot_read_an_old_candidate_gives_way():
    own = {
        "review": views.Candidates("cake", lambda cake: cake["gone"], lambda before, after: before["gone"])
    }
    view = views.view(Trace(events_of(bakery())), panel=views.Panel("Cake", "", candidates=own))
    assert "Judged sponge" in words(view["votes"]["html"])
    assert "<ins>gateau 1</ins>" in view["revisions"]["html"]


def test_a_round_names_its_candidate_before_its_vote_is_in():
    events = events_of(bakery())
    judging = views.view(Trace(up_to(events, "vote_cast", 4)))["votes"]["html"]
    assert re.findall(r"Judged (sponge|gateau \d)", words(judging)) == ["sponge", "gateau 1"]
    picked = Trace(
        events_of(bakery(), fork=Fork(events, 1, candidate={"name": "tart", "batch": 2, "layers": 1}))
    )
    assert "A person picked tart for round 1." in views.explain(picked)


def test_a_comparison_leads_with_totals_and_counts_what_it_folds():
    def plan(cost):
        output = {"days": [{"km": cost + day} for day in range(1200)], "costs": {"total": cost}}
        return Trace(events_of(Workflow(Agent("planner", lambda: output))))

    text = words(views.compare(plan(1), plan(2))["panel"]["html"])
    assert re.search(
        r"At a glance .* cost of the models .* 1,201 of 1,201 differ Run A Run B costs › total 1 2", text
    )
    assert "1,181 more that differ" in text and "The last 181 are left out" in text


def test_the_result_tab_shows_what_is_written_and_then_the_output(waiting, finished):
    assert "headline by hedger Rain in town, allegedly" in words(views.result_panel(Trace(waiting)).html)
    done = words(views.result_panel(Trace(finished)).html)
    assert re.search(
        r"Output .* Copy headline Rain in town, allegedly page 1 .* words size 4 2 4 .* tip rain", done
    )


def test_frames_hold_the_tab_as_it_stood(finished):
    trace = Trace(finished)
    replay = frames(trace, views.result_panel)
    hedged = next(span.ended.at for span in trace.spans.values() if span.name == "hedger")
    assert len(replay["frames"]) > 5
    for time, html, _ in replay["frames"]:
        assert ("allegedly" in replay["texts"][html]) == (time >= hedged)


def test_evaluations_notices_estimates_and_inferred_loops_of_another_program():
    trace = tree_of(3)
    loop = Node(id="loop", name="loop", kind="loop", rule="3 times", children=(trace.started.topology,))
    trace.started = trace.started.model_copy(update={"topology": loop})
    assert views.view(trace)["votes"] is views.view(trace)["revisions"] is None
    assert "agent ran in a loop: 3 times." in views.explain(trace)
    mark = {"name": "relevance", "score": 0.75, "label": "pass"}
    priced = [
        SpanEnded(seq=9, span=id, status="ok", usage=Usage(cost_usd=0.2, estimated=True)) for id in (2, 3)
    ]
    trace.extend([Noted(span=2, topic="evaluation", text="On topic.", data=mark), *priced])
    trace.extend([Noted(span=1, topic="import", text="Only partly understood.")])
    view = views.view(trace)
    assert "step 2 relevance 0.75, pass On topic." in words(view["votes"]["html"])
    assert view["notices"] == ["Only partly understood."]
    assert view["facts"][-1] == "$0.40 (estimate)"


def test_an_answer_is_read_by_the_type_of_the_reply(waiting):
    schema = Trace(waiting).question.reply_schema
    assert [(field.kind, field.required) for field in fields_of(schema)] == [
        ("radio", True),
        ("number", False),
        ("text", False),
    ]
    assert read_form(fields_of(schema), {"publish": "false", "page": " 3 ", "note": ""}) == {
        "publish": False,
        "page": 3,
    }
    for typed, complaint in (
        ({}, "Publish: This is needed"),
        ({"publish": "true", "page": "1,5"}, "Page: Write a"),
    ):
        with pytest.raises(InvalidRequest, match=complaint):
            read_form(fields_of(schema), typed)


@pytest.mark.parametrize(
    ("schema", "typed", "answer"),
    [
        ({"type": "boolean"}, "false", False),
        ({"type": "string"}, "007", "007"),
        ({"type": "number"}, "2.5", 2.5),
        ({"enum": ["a", 2]}, "2", 2),
        ({"type": "array"}, '["a"]', ["a"]),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, "", None),
    ],
)
def test_a_reply_that_is_one_value(schema, typed, answer):
    assert read_form(fields_of(schema), {"": typed}) == answer
