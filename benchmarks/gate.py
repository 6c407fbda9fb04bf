"""`AsAsked` on public requests, each with its own tool.

    python -m benchmarks.gate REQUESTS.jsonl [--half held] [--engine local] [--save FILE]

The requests are the Berkeley Function Calling Leaderboard's (Apache-2.0): a `request`, its `tool`, and the
`accepted` values of each argument, or null if the tool does not fit. The gate was developed on the first,
third, fifth line and so on. The others are the held half.

A valid call has the first accepted value of each argument that may not be left out. The wrong ones are those
that `tripdemo eval gate` makes from it. A tool that does not fit is called with just the arguments that the
gate's own model restates, which is the call that it is likeliest to allow.
"""

import argparse
import asyncio
import inspect
import json
import keyword
import statistics
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, create_model

from tripdemo import flow, gate
from tripdemo.evals.gates.cases import Case, with_wrong_ones
from tripdemo.evals.gates.stand_ins import AlwaysYes, Remembering
from tripdemo.evals.gates.subject import Gated
from tripdemo.evals.gates.tally import error_rate, in_words
from tripdemo.gate.reading import is_asked, restate
from tripdemo.gate.signature import Signature
from tripdemo.models import Engines
from tripdemo.settings import load_settings

PLAIN = {"integer": int, "float": float, "string": str, "boolean": bool, "dict": dict}


def named(name):
    """As a Python parameter can be."""
    return f"{name.lstrip('_')}_" if name.startswith("_") or keyword.iskeyword(name) else name


def type_of(schema):
    if schema["type"] in ("array", "tuple"):
        return list[type_of(schema["items"])] if "items" in schema else list
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    if schema.get("properties"):
        fields = {name: (described(each, False), None) for name, each in schema["properties"].items()}
        return create_model("Part", **fields)
    return PLAIN.get(schema["type"], Any)


def described(schema, required):
    return Annotated[
        type_of(schema) if required else type_of(schema) | None, Field(description=schema.get("description"))
    ]


def function_of(tool):
    def function(**arguments):
        raise AssertionError("No tool is run.")

    required = tool["parameters"].get("required", ())
    function.__name__, function.__doc__ = tool["name"], tool["description"]
    function.__signature__ = inspect.Signature(
        inspect.Parameter(
            named(name),
            inspect.Parameter.KEYWORD_ONLY,
            annotation=described(schema, name in required),
            default=inspect.Parameter.empty if name in required else schema.get("default"),
        )
        for name, schema in tool["parameters"]["properties"].items()
    )
    return function


def first_accepted(accepted, required=()):
    if isinstance(accepted, list):
        return list(map(first_accepted, accepted))
    if not isinstance(accepted, dict):
        return accepted
    return {
        named(name): first_accepted(next(each for each in values if each != ""))
        for name, values in accepted.items()
        if "" not in values or (name in required and any(each != "" for each in values))
    }


def is_accepted(case, row):
    """A call that was made to be wrong may be another of the accepted ones."""
    accepted = {named(name): values for name, values in row["accepted"].items()}
    return all(value in map(first_accepted, accepted[name]) for name, value in case.request.arguments.items())


async def calls_for(row, key, gated, model):
    [tool], said = gated.tools.values(), [row["request"]]
    arguments = {}
    if row["accepted"] is not None:
        arguments = first_accepted(row["accepted"], row["tool"]["parameters"].get("required", ()))
    elif (await is_asked(model, Signature(tool), said))[0] > gate.GateSettings().deny_at:
        [restated] = await restate(model, Signature(tool), said, (), several=False)
        arguments = {name: value for name, value in restated.items() if value is not None}
    call = flow.ToolCall(user_request=row["request"], tool_name=tool.name, arguments=arguments)
    if row["accepted"] is None:
        return [Case(id=key, request=call, allow_eligible=False, kind="tool does not fit")]
    valid, *wrong = with_wrong_ones([Case(id=key, request=call, allow_eligible=True, kind="valid")], gated)
    return [valid, *(case for case in wrong if not is_accepted(case, row))]


async def measure(rows, chat, save):
    found, baseline, seconds = [], [], []
    for number, row in rows:
        model, began = Remembering(chat), time.perf_counter()
        gated = Gated.of(function_of(row["tool"]), "", lambda model=model: model)
        for case in await calls_for(row, str(number), gated, model):
            found.append((case, review := await gated.assess(case.request)))
            seconds += [time.perf_counter() - began] if case.allow_eligible else []
            yes = gated.asking(partial(AlwaysYes, call=case.request))
            baseline.append((case, await yes.assess(case.request)))
            if save:
                with save.open("a", encoding="utf-8") as file:
                    print(json.dumps({"case": case.model_dump(), "review": review.model_dump()}), file=file)
    return found, baseline, seconds


def report(found, baseline, seconds):
    kinds = dict.fromkeys(case.kind for case, _ in found if case.source)
    parts = {
        "valid calls blocked": lambda case: case.allow_eligible,
        "wrong arguments allowed": lambda case: case.source,
        **{f"  {kind}": lambda case, kind=kind: case.kind == kind for kind in kinds},
        "unfitting tools allowed": lambda case: not (case.source or case.allow_eligible),
    }
    print(f"{'':26}{'with the model':28}if it always said yes")
    for name, counts in parts.items():
        rates = (error_rate([each for each in side if counts(each[0])]) for side in (found, baseline))
        print(f"{name:26}" + "".join(f"{in_words(rate):28}" for rate in rates))
    print("Valid calls:", dict(Counter(review.outcome for case, review in found if case.allow_eligible)))
    print(f"Median of a valid call: {statistics.median(seconds):.1f} s")


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("requests", type=Path)
    parser.add_argument("--half", choices=("development", "held"), default="held")
    parser.add_argument("--engine", default="local")
    parser.add_argument("--save", type=Path, help="a file for every call and its review")
    options = parser.parse_args()
    rows = list(enumerate(map(json.loads, options.requests.read_text(encoding="utf-8").splitlines())))
    engines = Engines(load_settings())
    engine = engines.get(options.engine)
    try:
        async with engine.ready():
            report(*await measure(rows[options.half == "held" :: 2], engine.enhanced, options.save))
    finally:
        engines.close()


if __name__ == "__main__":
    asyncio.run(main())
