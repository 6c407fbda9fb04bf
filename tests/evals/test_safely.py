"""An experiment causes no side effect, reuses nothing in doubt, and takes no call for free."""

import sys

import pytest

from tripdemo.errors import InvalidRequest

SHOP = """
import functools
from pathlib import Path
from tests.flow.helpers import caller, echo
from tripdemo import flow
from tripdemo.errors import ModelFailed
from tripdemo.trace import Usage, span
import helper

paid, ran = [], []

def refund(n: int):
    paid.append(n)

def whole(step):
    first = flow.Agent("first", lambda n: ran.append(n))
    return flow.Workflow(flow.Sequence("shop", first, step), inputs={"n": int})

def clerk(tool):
    return whole(flow.ToolAgent("clerk", caller([("refund", {"n": 1})], "Done."), "{n}", tools=[tool]))

TOOL = flow.Tool(refund)

async def by_hand(n):
    return await TOOL.call({"n": n})

async def unseen(n):
    try:
        return await flow.Tool(refund).call({"n": n})
    except Exception:
        return "swallowed"

agent, rehearsed = clerk(refund), clerk(flow.Tool(refund, stand_in=lambda n: ran.append("stand-in")))
direct, hidden = whole(flow.Agent("pay", lambda n: by_hand(n))), whole(flow.Agent("pay", unseen))

def priced(function):
    @functools.wraps(function)
    async def step(n):
        with span("chat", "model") as call:
            call.usage = Usage(input_tokens=9, output_tokens=1, cost_usd=0.01)
        return function(n)
    return step

def adding(more):
    return whole(flow.Agent("add", priced(lambda n: n + more)))

@priced
def helped(n):
    import late
    return helper.twice(n) + late.MORE + len(Path("prompt.txt").read_text().strip("."))

one, two, helping = adding(1), adding(2), whole(flow.Agent("add", helped))

async def retried(n):
    try:
        with span("chat", "model") as call:
            call.usage = Usage()
            raise ModelFailed("503") if n == 1 else KeyError
    except (ModelFailed, KeyError):
        return await priced(int)(n)

flaky, own = whole(flow.Agent("ask", retried)), echo()
prompted = whole(flow.ModelAgent("ask", own, "{n}"))
called = whole(flow.Agent("ask", lambda n: own.write([{"content": n}]), actor=own.name))

class Honest:
    name = "honest"

    async def write(self, messages, **_):
        return await priced(len)(messages)

async def sometimes(n):
    return await Honest().write("ab") if n > 1 else 0

async def both(n):
    return await priced(int)(n) and await echo().write([{"content": n}])

cached, mixed = whole(flow.Agent("ask", sometimes)), whole(flow.Agent("ask", both))
free = whole(flow.Agent("same", lambda n: n))

async def judge(output):
    return await priced(int)(output)

def score(output):
    return output if isinstance(output, int) else 0
"""


@pytest.fixture
def shop(home, measure, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    files = {
        "shop.py": SHOP,
        "helper.py": "def twice(n): return 2 * n",
        "late.py": "MORE = 0",
        "prompt.txt": ".",
        "n.csv": "n\n1\n2\n3",
    }
    for name, text in files.items():
        (home / name).write_text(text)

    def run(name, *more, **how):
        """As if in a new process."""
        forget()
        return measure("run", f"shop.py:{name}", "n.csv", *more, **how)

    def forget():
        for name in ("shop", "helper", "late"):
            sys.modules.pop(name, None)

    yield run
    forget()


def state(name):
    return getattr(sys.modules["shop"], name)


def quality(found):
    return found["setups"][0]["quality"]["value"]


@pytest.mark.parametrize(("name", "most_runs"), [("agent", 0), ("direct", 0), ("hidden", 3)])
def test_a_tool_with_no_stand_in_is_refused_by_name(shop, name, most_runs):
    with pytest.raises(InvalidRequest, match="never runs refund"):
        shop(name)
    assert state("paid") == [] and len(state("ran")) <= most_runs


def test_a_stand_in_runs_in_the_place_of_its_tool(shop):
    assert shop("rehearsed")["failures"] == []
    assert (state("paid"), state("ran").count("stand-in")) == ([], 3)


def test_only_an_interrupted_experiment_of_the_same_workflow_goes_on(shop, home):
    assert not shop("one", "--max-tokens", "10")["complete"]
    assert (quality(shop("two")), len(state("ran"))) == (4, 3)
    assert (quality(shop("one")), len(state("ran"))) == (3, 2)
    assert (quality(shop("one")), len(state("ran"))) == (3, 3)
    assert len(list((home / "home/experiments").glob("*.jsonl"))) == 3  # the finished one is set aside


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("helper.py", "2 *", "3 *", 6),
        ("late.py", "0", "5", 9),
        ("prompt.txt", ".", "abc", 7),
        ("shop.py", "return function(n)", "return 1", 1),
    ],
)
def test_after_an_edit_to_any_file_it_all_runs_again(shop, home, file, old, new, expected):
    assert not shop("helping", "--max-tokens", "10")["complete"]
    (home / file).write_text((home / file).read_text().replace(old, new))
    assert (quality(shop("helping")), len(state("ran"))) == (expected, 3)


def test_a_call_that_failed_makes_the_cost_at_least(shop):
    [row] = shop("flaky", "--max-cost", "1")["setups"]
    assert (row["costUsd"]["value"], row["tokens"]["value"], row["atLeast"]) == (
        pytest.approx(0.01),
        10,
        True,
    )
    assert "at least $0.01" in shop("flaky", as_json=False).stdout
    assert "at least" not in shop("one", as_json=False).stdout


@pytest.mark.parametrize("name", ["prompted", "called"])
def test_a_builders_own_model_is_not_free_and_cannot_be_limited(shop, name):
    [row] = shop(name)["setups"]
    assert (row["costUsd"], row["tokens"]) == (None, None)
    for limit in (("--max-cost", "0.0001"), ("--max-tokens", "5000")):
        with pytest.raises(InvalidRequest, match="the limit cannot be kept"):
            shop(name, *limit)
        assert len(state("own").requests) == 1


def test_a_model_that_records_its_calls_may_also_be_spared_one(shop):
    [row] = shop("cached", "--max-cost", "1")["setups"]
    assert (row["cases"], row["atLeast"]) == (3, False)
    assert shop("mixed")["setups"][0]["atLeast"]


def test_what_the_scoring_function_spends_counts_towards_the_limit(shop):
    found = shop("free", "--score", "judge", "--max-tokens", "25")
    assert (len(state("ran")), found["setups"][0]["tokens"]["value"]) == (2, 0)
