import itertools
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markupsafe import Markup

from tests.support.viewer import bakery, events_of, redrafting, tree_of, up_to
from tripdemo import views
from tripdemo.flow import Agent, Fork, Vote, Workflow, score_at_least
from tripdemo.trace import Node, Trace, Usage
from tripdemo.trace.events import Noted, RunEnded, SpanEnded
from tripdemo.views.layout import lay_out
from tripdemo.views.spans import critical_path


@pytest.fixture(scope="module")
def events():
    return events_of(bakery())


def text_of(view, tab):
    return Markup(view[tab]["html"].replace("><", "> <")).striptags()


def test_the_status_says_who_is_working_or_how_it_ended(events):
    assert views.status(Trace(up_to(events, "span_started", 3))) == "baker is working (small)…"
    assert views.status(Trace(up_to(events, "model_chosen", 2))).startswith(
        "Round 2: improver is revising (large)"
    )
    assert views.status(Trace(events)).endswith(": passed with a score of 8 after 2 revisions.")
    assert all(views.status(Trace(events[:cut])) for cut in range(len(events)))


@pytest.mark.parametrize(
    ("ending", "status", "why"),
    [("cancelled", "Stopped after", "stopped"), ("interrupted", "Interrupted after", "interrupted")],
)
def test_a_run_that_was_cut_short(events, ending, status, why):
    trace = Trace([*up_to(events, "span_started", 3), RunEnded(status=ending)])
    assert views.view(trace)["status"].startswith(status)
    assert f"The run was {why} during baker." in views.explain(trace)


def test_a_loop_at_its_limit():
    failed = Trace(events_of(bakery([(7, 7, 7), (5, 5, 6)])))
    assert "No cake reached score ≥ 7.5" in views.status(failed)
    assert re.search(
        r"Round 1 Sent back Best attempt .* Round 2 Not passed", text_of(views.view(failed), "votes")
    )
    kept = Trace(events_of(bakery([(7, 7, 7), (5, 5, 6)], at_limit="best")))
    assert views.status(kept).endswith("no round passed, and round 1 was the best.")


def test_explain(events):
    *story, time, money = views.explain(Trace(events))
    assert story == [
        "The guardrail tall_enough sent back the answer of baker. One layer is too few.",
        "Round 1 did not pass: sponge scored 5, but the pass mark is 7.5. "
        "It was held back most by taste, at 4: “Mind the taste.”",
        "improver used its base worker, small. The last score, 5, is not above 6.",
        "Round 2 did not pass: gateau 1 scored 7.46, but the pass mark is 7.5. "
        "It was held back most by looks, at 7: “Mind the looks.”",
        "improver switched to its enhanced worker, large. The last score, 7.46, is above 6.",
        "Round 3 passed: gateau 2 scored 8, and the pass mark is 7.5.",
    ]
    assert "It waited longest for" in time
    assert money.startswith("14 model calls used 1,680 tokens. The cost was $0.0028")


def test_a_revision_gives_only_the_advice_that_called_for_it(events):
    second = text_of(views.view(Trace(events)), "revisions").partition("Revision 2")[2]
    assert re.findall(r"Mind the (\w+)", second) == ["taste", "looks"]


def test_an_update_equals_a_view_made_afresh(events):
    growing = Trace()
    for cut, event in enumerate(events, 1):
        growing.extend([event])
        kept, fresh = views.view(growing), views.view(Trace(events[:cut]))
        # Values are numbered in the order that they were first seen, which differs.
        assert len(kept["spans"]) == len(fresh["spans"])
        assert set(fresh["values"]) <= set(kept["values"])
        for key in kept.keys() - {"spans", "values"}:
            assert kept[key] == fresh[key], key


def test_unknown_usage_is_not_zero(events):
    calls = [event.seq for event in events if isinstance(event, SpanEnded) and event.usage]

    def facts(blank):
        unknown = [e.model_copy(update={"usage": Usage()}) if e.seq in blank else e for e in events]
        return views.view(Trace(unknown))["facts"][2:]

    assert facts([]) == ["1,680 tokens", "$0.0028"]
    assert facts(calls[:1]) == ["at least 1,560 tokens", "at least $0.0026"]
    assert facts(calls) == ["tokens unknown", "cost unknown"]


def test_the_critical_path_follows_what_was_waited_for():
    trace = Trace(events_of(bakery(pace=0.02)))
    path = critical_path(trace)
    names = {trace.spans[id].name for id in path}
    assert {"baker", "review", "improver", "packer"} <= names
    assert "card" not in names
    assert sum(path.values()) == pytest.approx(trace.roots[0].ended.at - trace.roots[0].started.at)


def test_a_judge_that_says_yes_or_no():
    def judge(draft):
        return {"ok": draft == "b", "feedback": "" if draft == "b" else "Use b."}

    view = views.view(Trace(redrafting(["a", "b"], judge, lambda verdict: verdict["ok"])))
    assert re.search(
        r"Round 1 Sent back Judged “a” reader code Use b. Round 2 Passed", text_of(view, "votes")
    )
    assert view["votes"]["figures"] == "{}"


def test_a_judge_that_scores_to_a_hundred():
    view = views.view(Trace(redrafting([40, 95], lambda draft: draft, score_at_least(80))))
    [figure] = json.loads(view["votes"]["figures"]).values()
    assert [trace["y"] for trace in figure["data"]] == [[80, 80], [40, 95]]


def test_tabs_follow_the_workflow():
    plain = views.view(Trace(events_of(Workflow(Agent("one", lambda: 1)))))
    assert plain["votes"] is plain["revisions"] is None
    poll = views.view(Trace(events_of(Workflow(Vote("poll", Agent("a", lambda: 3), Agent("b", lambda: 99))))))
    assert re.search(r"a code .*3 .* b code No vote: The score must be", text_of(poll, "votes"))
    assert poll["revisions"] is None


def test_a_fork_says_what_it_reused(events):
    fork = Trace(events_of(bakery(), fork=Fork(events, 2)))
    assert views.view(fork)["facts"][-1] == "a fork, 6 steps reused"


def test_a_very_deep_trace_does_not_recurse():
    trace = tree_of(3000, fan=1)
    node = Node(id="0", name="leaf", kind="agent")
    for level in range(1, 3000):
        node = Node(id=str(level), name="level", kind="sequence", children=(node,))
    trace.started = trace.started.model_copy(update={"topology": node})
    view = views.view(trace)
    assert len(json.loads(view["critical"])) == 3000
    assert json.loads(view["topology"])["nodes"][-1]["rule"] == "2,991 steps inside"


def group(children):
    kinds = st.sampled_from(["sequence", "parallel", "loop", "vote", "router"])
    return st.builds(
        lambda kind, steps: Node(
            id="",
            name=kind,
            kind=kind,
            rule="a rule " * 6,
            concurrent=kind in ("parallel", "vote"),
            children=steps,
        ),
        kinds,
        st.lists(children, min_size=1, max_size=4),
    )


@settings(max_examples=40)
@given(
    st.recursive(
        st.text("aW猫", min_size=1).map(lambda name: Node(id="", name=name, kind="agent")),
        group,
        max_leaves=12,
    ),
    st.sampled_from([330, 1000]),
)
def test_boxes_stay_inside_their_group_and_clear_of_each_other(root, room):
    for box in lay_out(root, room).walk():
        for child in box.children:
            assert box.x <= child.x and child.x + child.width <= box.x + box.width + 0.01
            assert box.y + box.header <= child.y + 0.01
            assert child.y + child.height <= box.y + box.height - 15 * len(box.footer) + 0.01
        for a, b in itertools.pairwise(box.children):
            assert a.x + a.width < b.x or a.y + a.height < b.y


def test_a_long_sequence_is_set_in_columns_where_there_is_room():
    steps = tuple(Node(id=str(n), name=f"step {n}", kind="agent") for n in range(18))
    root = Node(id="all", name="all", kind="sequence", children=steps)
    assert [len(column) for column in lay_out(root, 1000).columns] == [6, 6, 6]
    assert lay_out(root, 1000).height < lay_out(root, 200).height / 2.5


@settings(max_examples=40)
@given(st.data())
def test_a_trace_with_events_missing_can_still_be_shown(events, data):
    lost = data.draw(st.sets(st.integers(0, len(events) - 1), max_size=25))
    trace = Trace(event for event in events if event.seq not in lost)
    assert len(views.view(trace)["spans"]) == len(trace.spans)
    assert "Run B" in views.compare(trace, Trace(events))["panel"]["html"]


def test_half_an_emoji_does_not_break_the_view():
    trace = Trace(redrafting(["a \ud83d", "b"], lambda draft: 9 * (draft == "b"), score_at_least(5)))
    trace.extend([Noted(span=1, topic="retry", text="cut \ud83d")])
    assert "cut" in json.dumps(views.view(trace), ensure_ascii=False).encode().decode()
