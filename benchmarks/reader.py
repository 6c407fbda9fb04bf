"""How well the default engine reads the places in travellers' own words.

python benchmarks/reader.py [--cases FILE] [--show]
python benchmarks/reader.py --bars       # what each bar for "sure" gives on the held-out training lines

A case is a request with the role of each place that it names. The cases are model-written and model-labelled.
With an older checkout on PYTHONPATH, this measures that release's reader in the same way.
"""

import argparse
import json
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median

from rapidfuzz import fuzz

from tripdemo import world
from tripdemo.errors import TripdemoError
from tripdemo.trip import TripRequest, follow_up

HERE = Path(__file__).parent
WANTED = ("start", "finish", "both", "visit", "maybe")
# Found through `follow_up`, since they lie in other modules in other releases.
read_wishes = sys.modules[follow_up.__module__].read_wishes
destination_of = sys.modules[follow_up.__module__].destination_of


def is_about(wish, place, near):
    if not wish.name or wish.kind not in ("place", "drive", "start", "finish", "stay", "one_base"):
        return False
    names = (place["text"], place["name"])
    spot = world.find_place(wish.name, near)
    same = spot is not None and any(spot == world.find_place(name, near) for name in names)
    return same or any(fuzz.ratio(wish.name.casefold(), name.casefold()) >= 85 for name in names)


def role_read(place, wishes, near):
    """ "aside" for a place that no wish is about."""
    standing = [wish for wish in wishes.items if not wish.replaced_by]
    about = [wish for wish in standing if is_about(wish, place, near)]
    kinds = {wish.kind for wish in about if wish.wanted}
    if "start" in kinds:
        loop = any(wish.kind == "round_trip" for wish in standing)
        return "both" if "finish" in kinds or loop else "start"
    if "finish" in kinds:
        return "finish"
    if kinds:
        return "maybe" if all(getattr(wish, "optional", False) for wish in about) else "visit"
    if any(wish.kind != "stay" for wish in about):
        return "skip"
    return "asked" if any(is_about(wish, place, near) for wish in getattr(wishes, "unsure", ())) else "aside"


def measure(cases, show):
    count, seconds, confusions = Counter(), [], Counter()
    read_wishes(TripRequest.model_validate(cases[0]["request"] | {"preferences": "We loved Rome last year"}))
    for case in cases:
        request, began = TripRequest.model_validate(case["request"]), time.perf_counter()
        count["places"] += len(case["places"])
        try:
            wishes = read_wishes(request)
        except TripdemoError as error:
            count["refused"] += len(case["places"])
            print(error.message)
            continue
        seconds.append(time.perf_counter() - began)
        near = destination_of(request, wishes)
        asks_of_the_car = any(wish.kind == "own_car" for wish in getattr(wishes, "unsure", ()))
        count["car asked" if asks_of_the_car else "car right"] += (
            asks_of_the_car or wishes.own_car == case["ownCar"]
        )
        for place in case["places"]:
            meant, read = place["role"], role_read(place, wishes, near)
            count["right" if read == meant else "asked" if read == "asked" else "wrong"] += 1
            count["swapped"] += (meant in WANTED and read == "skip") or (meant == "skip" and read in WANTED)
            count["not in the gazetteer"] += read in WANTED and not world.find_place(place["name"], near)
            if read not in (meant, "asked"):
                confusions[f"{meant} as {read}"] += 1
            if show and read != meant:
                print(f"{place['text']}: {meant} as {read}\n    {request.preferences}")
    places = count.pop("places")
    good = count["right"] + count["asked"]
    print(f"{len(cases)} requests, {places} places; right or asked {good / places:.1%}")
    for name, number in count.items():
        print(f"  {name}: {number} ({number / (len(cases) if name.startswith('car') else places):.1%})")
    print(f"  {', '.join(f'{name} {number}' for name, number in confusions.most_common())}")
    print(f"Reading takes {median(seconds):.2f} s at the median, and {max(seconds):.2f} s at most.")


def bars():
    sys.path.insert(0, str(HERE.parent / "training"))
    from lines import read_lines

    from tripdemo.workflows.trip.wishes import trained

    assert not trained.handicap()
    found = {"roles": [], "kinds": []}
    for line in (line for line in read_lines() if line.held_out):
        guesses = trained.guesses_in(line.text)
        for span in line.spans:
            over = [g for g in guesses if g.mark.start < span.end and span.start < g.mark.end]
            mark, odds = next((g for g in over if bool(g.mark.role) == bool(span.role)), (None, 1))
            meant = span.roles if span.role else (span.mark,)
            found["roles" if span.role else "kinds"].append(
                (odds, bool(mark and (mark.role or mark.kind) in meant))
            )
    for name, each in found.items():
        print(f"{len(each)} {name}: the bar, the share asked, and the share sure and wrong, or missed")
        for bar in (0, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995):
            asked, wrong = (
                sum(odds < bar for odds, _ in each),
                sum(odds >= bar and not ok for odds, ok in each),
            )
            print(f"  {bar:<5} {asked / len(each):6.1%} {wrong / len(each):6.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, default=HERE / "cases/requests.jsonl")
    parser.add_argument("--show", action="store_true", help="print each place that was not read rightly")
    parser.add_argument("--bars", action="store_true")
    given = parser.parse_args()
    world.warm_up()
    if given.bars:
        bars()
    else:
        measure(
            [json.loads(line) for line in given.cases.read_text(encoding="utf-8").splitlines()], given.show
        )


if __name__ == "__main__":
    main()
