import json
import string

import pydantic
import pytest

from tests.support.spans import of_type
from tripdemo import flow, views
from tripdemo.errors import InvalidVote, ModelFailed, WiringError
from tripdemo.flow.identity import identity_of
from tripdemo.testing import ScriptedModel
from tripdemo.trace import Trace
from tripdemo.views.explanation import explain


def rung(name, result, calls, output="draft"):
    def work():
        calls.append(name)
        if isinstance(result, Exception):
            raise result
        return result

    return flow.Agent(name, work, output=output)


def long_enough(draft):
    return len(draft) > 3


async def run(step, **inputs):
    return await flow.Workflow(step, inputs=list(inputs)).run(inputs)


@pytest.mark.parametrize(
    ("results", "output", "ran"),
    [
        (("first", "second", "third"), "first", "a"),
        (("no", "second", "third"), "second", "ab"),
        (("no", "nor", "yet"), "yet", "abc"),
        ((ModelFailed("Down."), "second", "third"), "second", "ab"),
    ],
)
async def test_it_stops_at_the_first_sure_result(results, output, ran):
    calls = []
    rungs = [rung(name, result, calls) for name, result in zip("abc", results, strict=True)]
    result = await run(flow.Cascade("ladder", *rungs, sure=long_enough))
    assert (result.output, result.scope["draft"], "".join(calls)) == (output, output, ran)
    assert [e.sure for e in of_type(result.events, "rung_tried")][-1] == long_enough(output)


@pytest.mark.parametrize("results", [("no", ModelFailed("Down.")), (ZeroDivisionError(), "second")])
async def test_a_bug_or_the_last_models_failure_is_not_hidden(results):
    rungs = [rung(name, result, []) for name, result in zip("ab", results, strict=True)]
    with pytest.raises((ModelFailed, ZeroDivisionError)):
        await run(flow.Cascade("ladder", *rungs, sure=long_enough))


async def test_a_person_sees_the_last_try_and_no_rung_runs_twice():
    calls = []
    rungs = rung("a", ModelFailed("Down."), calls), rung("b", "no", calls), flow.Ask("person", "Not {draft}?")
    workflow = flow.Workflow(flow.Cascade("ladder", *rungs, sure=long_enough))
    waiting = await workflow.run()
    done = await workflow.resume(waiting.events, "ok")
    assert (waiting.question.text, done.output, calls) == ("Not no?", "ok", ["a", "b"])
    assert [event.step for event in of_type(done.events, "rung_tried")] == ["a", "b", "person"]


async def test_as_a_reviser_each_rung_gets_the_original():
    rungs = [flow.Agent(name, lambda draft, name=name: draft + name, output="draft") for name in ("x", "yyy")]
    assert (await run(flow.Cascade("revise", *rungs, sure=long_enough), draft="a")).output == "ayyy"


async def test_the_next_rung_does_not_repeat_a_side_effect():
    paid = []

    def pay(euros: int) -> str:
        paid.append(euros)
        return "paid"

    def paying(name, result):
        async def work():
            await tool.call({"euros": 5})
            return result

        return flow.Agent(name, work)

    tool = flow.Tool(pay)
    result = await run(flow.Cascade("ladder", paying("a", "no"), paying("b", "done"), sure=long_enough))
    assert (result.output, paid) == ("done", [5])


async def test_a_fork_replaces_a_rungs_result_and_the_cascade_decides_again():
    calls = []
    workflow = flow.Workflow(
        flow.Cascade("c", rung("a", "sure", calls), rung("b", "strong", calls), sure=long_enough)
    )
    fork = flow.Fork((await workflow.run()).events, step="a", output="no")
    assert ((await workflow.run(fork=fork)).output, calls) == ("strong", ["a", "b"])


async def test_explain_says_why_it_went_on_and_what_it_spared():
    rungs = [rung(name, result, []) for name, result in (("a", "no"), ("b", "good"), ("c", "best"))]
    result = await run(cascade := flow.Cascade("ladder", *rungs, sure=long_enough))
    assert explain(Trace(result.events))[:2] == [
        "In ladder, a was not sure, so it went on to b. Its result did not pass the test “long enough”.",
        "In ladder, b decided. Its result passed the test “long enough”. That spared c.",
    ]
    after = flow.Agent("after", lambda draft: draft)
    graph = flow.Workflow(flow.Sequence("all", cascade, after)).graph()
    assert set(graph.predecessors("all/after")) == {"all/ladder", *(f"all/ladder/{name}" for name in "abc")}


def test_wiring_mistakes_are_named():
    a, ask = rung("a", 1, []), flow.Ask("person", "?")
    with pytest.raises(WiringError, match="must be the last step"):
        flow.Cascade("c", ask, a, sure=bool)
    with pytest.raises(WiringError, match="plain function or a Tuned"):
        flow.Cascade("c", a, sure=0.9)


def blend(**weights):
    return {"weights": weights, "slope": 1, "intercept": 3}


def tuning(tmp_path, judges=None, **changes):
    """Scores are the mean of the votes. `cheap` is sure one point from the pass mark, and `dear` at half."""
    judge = {"scale": [1, 5], "centre": 3, "spread": 1}
    file = {
        "tripdemoTuned": 1,
        "scale": [1, 5],
        "binary": False,
        "good": 4,
        "passMark": 3.5,
        "maxError": 0.1,
        "judges": {
            n: judge | {"cost": c} | (judges or {}).get(n, {})
            for n, c in (("cheap", 1), ("dear", 9), ("idle", 1))
        },
        "panel": blend(cheap=0.5, dear=0.5),
        "ladder": [
            {"judge": "cheap", "blend": blend(cheap=1), "passMark": 3.5, "margin": 1},
            {"judge": "dear", "blend": blend(cheap=0.5, dear=0.5), "passMark": 3.5, "margin": 0.5},
        ],
    }
    (path := tmp_path / "tuned.json").write_text(json.dumps(file | changes))
    return flow.Tuned.load(path)


def judges_giving(calls=None, **scores):
    return [rung(name, score, [] if calls is None else calls, None) for name, score in scores.items()]


@pytest.mark.parametrize(
    ("cheap", "dear", "ran", "verdict"),
    [
        (5, 1, ["cheap"], (5, True, True)),
        (2, 5, ["cheap"], (2, False, True)),
        (4, 5, ["cheap", "dear"], (4.5, True, True)),
        (4, 3.5, ["cheap", "dear"], (3.75, False, False)),
        (ModelFailed("Down."), 5, ["cheap", "dear"], (5, True, True)),
        (4, ModelFailed("Down."), ["cheap", "dear"], (4, False, False)),
    ],
)
async def test_a_tuned_cascade_runs_in_its_own_order_and_passes_nothing_in_doubt(
    tmp_path, cheap, dear, ran, verdict
):
    calls, tuned = [], tuning(tmp_path)
    made = (
        await run(flow.Cascade("c", *judges_giving(calls, idle=1, dear=dear, cheap=cheap), sure=tuned))
    ).output
    assert (calls, (made.score, tuned.passes(made), made.sure)) == (ran, verdict)


@pytest.mark.parametrize(
    ("reply", "answer", "verdict"),
    [(bool, True, (5, True)), (bool, False, (1, False)), (float, 3.8, (3.8, False))],
)
async def test_a_persons_answer_is_a_label_and_not_held_to_the_pass_mark(tmp_path, reply, answer, verdict):
    tuned, ask = tuning(tmp_path), flow.Ask("person", "Is it {evaluation.score}?", reply=reply)
    workflow = flow.Workflow(flow.Cascade("c", *judges_giving(cheap=4, dear=3), ask, sure=tuned))
    waiting = await workflow.run()
    done = await workflow.resume(waiting.events, answer)
    assert (waiting.question.text, (done.output.score, tuned.passes(done.output))) == ("Is it 3.5?", verdict)
    assert [vote.judge for vote in done.output.votes] == ["cheap", "dear", "person"]


async def test_explain_gives_a_tuned_cascades_reason_and_saving(tmp_path):
    result = await run(flow.Cascade("c", *judges_giving(cheap=5, dear=1), sure=tuning(tmp_path)))
    assert explain(Trace(result.events))[0] == (
        "In c, cheap decided. The score so far is 5, outside its range of doubt, 2.5 to 4.5. "
        "That spared dear, and 90% of what asking every judge costs."
    )
    assert views.status(Trace(result.events)).startswith("Finished")


async def test_a_tuned_vote_ends_a_loop_and_keeps_the_tuned_veto(tmp_path):
    tuned = tuning(tmp_path, {"cheap": {"veto": 3}})
    judges = flow.Agent("cheap", lambda n: n), flow.Agent("dear", lambda: 5)
    add = flow.Agent("add", lambda n: n + 1, output="n")
    result = await run(
        flow.Loop("loop", flow.Vote("panel", *judges, strategy=tuned), add, until=tuned.passes), n=1
    )
    rounds = [(e.score, e.threshold, e.vetoed_by) for e in of_type(result.events, "round_decided")]
    assert rounds == [(3, 3.5, ("cheap",)), (3.5, 3.5, ("cheap",)), (4, 3.5, ())]


async def test_a_score_far_from_those_tuned_on_is_no_vote(tmp_path):
    with pytest.raises(InvalidVote, match="from 1 to 5"):
        await run(flow.Vote("panel", *judges_giving(cheap=85, dear=4), strategy=tuning(tmp_path)))


def test_a_file_for_other_judges_is_refused(tmp_path):
    tuned = tuning(tmp_path)
    with pytest.raises(WiringError, match="has the judge 'new', but was tuned for cheap, dear and idle"):
        flow.Vote("panel", *judges_giving(cheap=1, dear=1, new=1), strategy=tuned)
    with pytest.raises(WiringError, match="lacks dear"):
        flow.Cascade("c", *judges_giving(cheap=1), sure=tuned)
    with pytest.raises(WiringError, match="reply=bool"):
        flow.Cascade("c", *judges_giving(cheap=1, dear=1), flow.Ask("person", "?"), sure=tuned)
    with pytest.raises(WiringError, match="no cascade"):
        flow.Cascade("c", *judges_giving(cheap=1, dear=1), sure=tuning(tmp_path, ladder=[]))
    with pytest.raises(WiringError, match="--good"):
        tuning(tmp_path, ladder=[], passMark=None).passes(3)
    with pytest.raises(WiringError, match=r"not a file that .* tripdemoTuned"):
        tuning(tmp_path, tripdemoTuned=2)


def prompted(model, prompt):
    return flow.ModelAgent("cheap", ScriptedModel(name=model), prompt, reply=flow.Ballot)


def by_hand(model, prompt, key="sk-1"):
    chat = ScriptedModel(name=model)

    async def rate(text):
        return float(await chat.write(flow.conversation(prompt.format(text=text), system=key)))

    return flow.Agent("cheap", rate)


def in_a_list(model, prompt):
    messages = [{"role": "system", "content": prompt}]
    return flow.Agent("cheap", lambda text: [*messages].append(text), actor=model)


def in_a_class(model, prompt):
    class Judge:
        PROMPT = string.Template(prompt.replace(" ", "，"))

        def __call__(self, text):
            return self.PROMPT.substitute()

    return flow.Agent("cheap", Judge(), actor=model)


def in_a_schema(model, prompt):
    reply = pydantic.create_model(
        "Reply", __module__=__name__, score=(float, pydantic.Field(description=prompt))
    )
    return flow.ModelAgent("cheap", ScriptedModel(name=model), "{text}", reply=reply)


@pytest.mark.parametrize("make", [prompted, by_hand, in_a_list, in_a_class, in_a_schema])
def test_a_file_for_another_model_or_prompt_is_refused(tmp_path, make):
    tuned = tuning(tmp_path, {"cheap": {"identity": identity_of(make("m1", "Rate {text}")).model_dump()}})

    def wire(judge):
        return flow.Vote("panel", judge, *judges_giving(dear=1), strategy=tuned)

    assert wire(make("m1", "Rate {text}")).method == "tuned"
    with pytest.raises(WiringError, match="cheap was tuned with m1, and now has m2"):
        wire(make("m2", "Rate {text}"))
    with pytest.raises(WiringError, match="cheap has another prompt"):
        wire(make("m1", "Score {text}"))


def test_a_key_is_no_part_of_a_judges_identity():
    assert identity_of(by_hand("m", "Rate {text}", "sk-1")) == identity_of(
        by_hand("m", "Rate {text}", "sk-2")
    )


def test_what_a_judge_has_seen_is_no_part_of_its_identity():
    log, cache = [], {}

    def rate(text):
        log.append(text)
        return cache.setdefault(text, f"Rate this: {text}")

    before = identity_of(flow.Agent("a", rate))
    rate("a few words")
    assert identity_of(flow.Agent("a", rate)) == before
