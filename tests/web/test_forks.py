"""What the fork and edit forms offer and do, without a browser."""

import json

import pytest

from tests.support import slogans
from tests.support.app import RIVIERA
from tripdemo import workflows
from tripdemo.errors import InvalidRequest
from tripdemo.runs import Runner, Visitor, uploads
from tripdemo.runs.own import entry_of
from tripdemo.settings import Settings
from tripdemo.trace.otlp import to_otlp
from tripdemo.web.widgets.commands import obey
from tripdemo.web.widgets.fork_form import fork_form
from tripdemo.web.widgets.panels import panel_of, view_of

ANN, BOB = Visitor("ann"), Visitor("bob")


@pytest.fixture
async def runner(tmp_path):
    started = Runner(Settings(home=tmp_path), [*workflows.entries(), entry_of(slogans.workflow)])
    yield started
    await started.close()


async def ended(runner, run):
    await run.task
    return await runner.load(run.id)


async def ran(runner, workflow, fields):
    return await ended(runner, await runner.start(workflow, runner.read(workflow, fields), ANN))


async def sent(runner, earlier, **command):
    return await ended(runner, await obey(runner, earlier.heading.id, ANN, command))


def span_named(progress, name):
    return next(span for span in progress.trace.walk() if span.name == name)


@pytest.mark.parametrize(
    ("typed", "slogan"),
    [
        ({}, "Go!b"),
        ({"threshold": "7,5"}, "Go!bbb"),
        ({"voting": "lowest"}, "Go!bbbb"),
        ({"reviser": "enhanced"}, "Go!EE"),
        ({"candidate": "Off we go"}, "Off we go"),
    ],
)
async def test_a_builders_fork_changes_its_loop_and_keeps_that_through_a_question(runner, typed, slogan):
    first = await ran(runner, "slogans", {})
    assert set(typed) <= {field["name"] for field in fork_form(runner, first, "", "")["fields"]}
    fork = await sent(runner, first, action="fork", typed={"round": "1", **typed})
    again = await sent(runner, fork, action="fork", typed={"round": "1"})
    for run in (fork, again):
        done = await sent(runner, run, action="answer", question=run.trace.question.id, typed={"note": ""})
        assert done.trace.ended.output == f"{slogan} []"


@pytest.mark.parametrize("threshold", ["high", "nan"])
async def test_a_threshold_that_is_no_number_is_refused(runner, threshold):
    first = await ran(runner, "slogans", {})
    with pytest.raises(InvalidRequest, match="threshold"):
        await sent(runner, first, action="fork", typed={"round": "1", "threshold": threshold})


async def test_a_new_strategy_leaves_the_rounds_before_the_fork_as_they_were(runner):
    first = await ran(runner, "slogans", {"word": "A", "tail": ""})
    fork = await sent(runner, first, action="fork", typed={"round": "3", "voting": "lowest"})
    again = await sent(runner, fork, action="fork", typed={"round": "4"})
    for run in (fork, again):
        assert [event.score for event in run.events if event.type == "round_decided"] == [
            5,
            5.5,
            3,
            4,
            5,
            6,
            7,
        ]


@pytest.mark.parametrize("own_car", [False, True])
async def test_the_routes_fork_has_a_threshold_of_its_own(runner, own_car):
    first = await ran(runner, "planTrip", RIVIERA | {"ownCar": own_car})
    loop = span_named(first, "routeReviewLoop").started.path
    assert "threshold" in [field["name"] for field in fork_form(runner, first, loop, "")["fields"]]
    fork = await sent(runner, first, action="fork", loop=loop, typed={"round": "1", "threshold": "10.5"})
    plans = [run.trace.ended.output for run in (first, fork)]
    assert [(plan["routeReview"]["passed"], plan["passed"]) for plan in plans] == [
        (True, True),
        (False, True),
    ]


@pytest.mark.parametrize(
    ("step", "output"),
    [
        ("comfort", {"score": 15, "suggestions": ""}),
        ("pace", {"score": 0, "suggestions": ""}),
        ("vehicleEvaluators", {"score": 99, "suggestions": "", "votes": []}),
    ],
)
async def test_an_edited_score_that_is_off_the_scale_is_refused(runner, step, output):
    first = await ran(runner, "planTrip", RIVIERA)

    def edit(output):
        typed = {"change": "output", "output": json.dumps(output)}
        return sent(runner, first, action="edit", span=span_named(first, step).id, typed=typed)

    with pytest.raises(InvalidRequest, match="from 1 to 10"):
        await edit(output)
    assert (await edit(output | {"score": 9})).trace.ended.status == "ok"


async def test_an_edited_car_that_no_judge_could_score_is_refused(runner):
    first = await ran(runner, "planTrip", RIVIERA)
    advisor = span_named(first, "vehicleAdvisor")
    typed = {"change": "output", "output": json.dumps(advisor.output | {"model": "Batmobile"})}
    with pytest.raises(InvalidRequest, match="Batmobile"):
        await sent(runner, first, action="edit", span=advisor.id, typed=typed)


async def test_only_its_owner_is_offered_stop_resume_and_the_answer(runner):
    def offered(progress, visitor):
        return {name for name, can in view_of(progress, runner.settings, visitor)["can"].items() if can}

    run = await runner.start("planTrip", runner.read("planTrip", RIVIERA), ANN)
    async for going in run.follow():
        if going.trace.spans:
            break
    assert (offered(going, ANN), offered(going, BOB)) == ({"stop"}, set())
    runner.live.cancel(run.id, ANN)
    stopped, waiting = await ended(runner, run), await ran(runner, "slogans", {})
    assert offered(stopped, ANN) - offered(stopped, BOB) == {"resume"}
    assert offered(waiting, ANN) - offered(waiting, BOB) == {"answer"}


async def test_our_own_export_is_shown_as_the_run_was_and_a_forged_one_still_opens(runner):
    first = await ran(runner, "planTrip", RIVIERA)

    async def imported(text):
        (run_id,) = await uploads.import_traces(runner, text.encode(), "run.json", BOB)
        return await runner.load(run_id)

    export = json.dumps(to_otlp(first.events))
    copy = await imported(export)
    own, shown = (view_of(each, runner.settings, ANN) for each in (first, copy))
    assert panel_of(copy).label == "Plan" and "Day 5" in panel_of(copy).html
    assert shown["status"] == own["status"] and "The car: " in shown["votes"]["html"]
    assert shown["inert"] and not own["inert"] and not copy.forkable
    forged = await imported(export.replace("itinerary", "nonsense"))
    assert panel_of(forged) is None and view_of(forged, runner.settings, ANN)["votes"]
