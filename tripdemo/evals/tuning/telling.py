"""A tuning's findings in sentences, a table and a plot."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from tripdemo.evals import plots
from tripdemo.evals.comparison import figure, interval
from tripdemo.evals.document import Report, Table
from tripdemo.evals.stats import Estimate, spearman
from tripdemo.evals.tuning import findings as key
from tripdemo.evals.tuning.bound import CONFIDENCE, fewest_for
from tripdemo.evals.tuning.findings import Figures, Findings, Promise, findings_of
from tripdemo.evals.tuning.study import Tuner, Verdicts
from tripdemo.words import counted, listed

_METHOD = (
    "Each row is judged by a tuning that was fitted without it and its group, in five folds; the file is "
    "then fitted on all rows. Brackets hold 95% intervals. Error is the mean distance from the label: after "
    "the correction for a panel or a judge, and with none for a plain strategy. Mark is its own pass mark. "
    "The best judge is picked with hindsight, which favours it."
)


def tuning_report(tuner: Tuner) -> Report:
    found, votes = findings_of(tuner), tuner.votes
    groups = f", in {counted(found.groups, 'group')}" if found.groups < found.rows else ""
    sentences = [*_panel(found), *_pass_mark(found), *_cascade(found, tuner)]
    sentences += _promise(found, found.promise) if found.promise else ()
    return Report(
        f"Tuning the judges of {votes.source}",
        f"{counted(found.rows, 'labelled row')} of {counted(len(votes.judges), 'judge')}{groups}.",
        sentences,
        [_table(found)],
        [*votes.notes, _METHOD],
        partial(_plot, tuner, found),
        found.model_dump() | {"sentences": sentences, "notes": list(votes.notes)},
    )


def _points(gain: Estimate) -> str:
    span = (
        ""
        if gain.low is None or gain.high is None
        else f", 95% interval {100 * gain.low:+.1f} to {100 * gain.high:+.1f}"
    )
    return f"{100 * gain.value:+.1f} points{span}"


def _panel(found: Findings) -> Iterator[str]:
    weights = sorted(found.weights.items(), key=lambda pair: -abs(pair[1]))
    kept = listed(f"{name} ({abs(w):.0%}{', reversed' if w < 0 else ''})" for name, w in weights)
    yield f"The panel weighs {kept}." + (f" It leaves out {listed(found.dropped)}." if found.dropped else "")
    own, best, mean = (found.held_out[name] for name in (key.PANEL, key.BEST, key.MEAN))
    gain = found.gains["correlationOverBestJudge"]
    if own.correlation and own.correlation.low is None:
        yield f"With {counted(found.groups, 'group')} there is no interval, so nothing is shown either way."
        return
    if own.correlation is None or own.correlation.is_noise or own.correlation.value < 0:
        yield "Tuning adds nothing: these rows do not show that the judges follow the labels at all."
    elif gain and best.correlation:
        both = f"its rank correlation is {own.correlation.value:.2f}, against {best.correlation.value:.2f}"
        numbers = f"{both} ({gain.value:+.3f}, {interval(gain, '+')})"
        if gain.is_noise or gain.value < 0:
            yield f"Tuning adds nothing over the best single judge that these rows can show: {numbers}."
        else:
            yield f"The panel beats the best single judge: {numbers}."
    if (gain := found.gains["nearnessOverPlainMean"]) and own.error and mean.error:
        numbers = f"its error is {figure(own.error.value)}, against {figure(mean.error.value)}"
        place = "not clearly nearer" if gain.is_noise else "nearer" if gain.value > 0 else "further from"
        yield f"It is {place} the labels than the plain mean: {numbers}."


def _pass_mark(found: Findings) -> Iterator[str]:
    own = found.held_out[key.PANEL]
    if not (own.right and own.wrongly_passed):
        yield "For a pass mark and a cascade, give --good: the lowest label that should pass."
        return
    held_back = 1 - own.right.value - own.wrongly_passed.value
    yield (
        f"To pass the cases labelled {found.good:g} or more, the pass mark is {found.pass_mark:.3g}. "
        f"It sorts {own.right.value:.0%} rightly, wrongly passes {own.wrongly_passed.value:.0%} and wrongly "
        f"holds back {abs(held_back):.0%}. One verdict for all would sort {found.always_the_same:.0%}."
    )
    marked = [
        (way.right.value, way) for way in found.held_out.values() if way.right and way.pass_mark is not None
    ]
    right, best = max(marked, key=lambda pair: pair[0])
    if right > own.right.value + 0.01:
        mark = f"at a pass mark of {best.pass_mark:.3g}"
        yield f"On these rows “{best.label}” sorts more rightly, {right:.0%}, {mark}."


def _cascade(found: Findings, tuner: Tuner) -> Iterator[str]:
    own, dearest = found.held_out.get(key.CASCADE), found.held_out.get(key.DEAREST)
    if not (own and own.cost and own.right and dearest and dearest.cost and dearest.right):
        return
    order = [rung.judge for rung in tuner.whole.search.cheapest.rungs()]
    if len(order) == 1:
        yield f"A cascade adds nothing: {order[0]} alone is expected to be about as right as the whole panel."
    else:
        yield f"The cascade asks {', then '.join(order)}."
    name = max(dearest.asked, key=dearest.asked.__getitem__)
    if (gain := found.gains["cascadeRightOverDearestJudge"]) and dearest.cost.value:
        yield (
            f"It sends {own.asked[name]:.0%} of the cases to {name}, the dearest, and costs "
            f"{own.cost.value / dearest.cost.value:.0%} of what that judge does alone. It sorts "
            f"{own.right.value:.1%} rightly, against {dearest.right.value:.1%} ({_points(gain)})."
        )
        if gain.value < 0 and not gain.is_noise:
            yield f"So the cascade is no bargain here: it is clearly less often right than {name} alone."


def _promise(found: Findings, promise: Promise) -> Iterator[str]:
    bound, own = f"{100 * promise.max_error:g}%", found.held_out[key.BOUNDED]
    unit = "labelled groups" if found.groups < found.rows else "labels"
    if promise.promised:
        yield (
            f"With {CONFIDENCE:.0%} confidence, at most {bound} of the cases that the saved cascade decides "
            f"are wrong. It asks {', then '.join(found.cascade)}, and hands the rest to a person."
        )
        if own.right and own.decided:
            yield (
                f"Tuned on four fifths of the rows, it decided {own.decided.value:.0%} of the others, and "
                f"{own.right.value:.1%} of those rightly."
            )
        else:
            yield f"Tuned on four fifths of the rows, it could promise nothing, so it is short of {unit}."
        return
    said = f"Nothing is promised for an error of {bound}, so the saved cascade hands every case to a person."
    if promise.labels_needed:
        yield f"{said} It needs {promise.labels_needed:,} {unit} or more, and has {found.groups:,}."
    else:
        yield (
            f"{said} Judges that were never wrong would need {fewest_for(promise.max_error):,} {unit}. "
            f"On these {found.groups:,}, even the surest verdicts do not look right often enough."
        )


def _table(found: Findings) -> Table:
    def percent(value: float) -> str:
        return f"{100 * value:.1f}"

    columns: dict[str, tuple[str, Callable[[float], str]]] = {
        "correlation": ("Correlation", "{:.2f}".format),
        "error": ("Error", figure),
        "right": ("Right, %", percent),
        "decided": ("Decided, %", percent),
        "cost": (f"Cost, {found.cost_unit}" if found.cost_unit else "Cost", figure),
    }
    ways = found.held_out.values()
    shown = [
        name
        for name in columns
        if any(getattr(way, name) for way in ways) and (found.promise or name != "decided")
    ]

    def cell(way: Figures, name: str) -> str:
        estimate, form = getattr(way, name), columns[name][1]
        if estimate is None:
            return "-"
        if estimate.low is None or (name == "decided" and way is not found.held_out[key.BOUNDED]):
            return form(estimate.value)
        value, low, high = map(form, (estimate.value, estimate.low, estimate.high))
        return value if low == high else f"{value} ({low} to {high})"

    rows = [["Judged by", *(columns[name][0] for name in shown)]]
    rows += ([way.label, *(cell(way, name) for name in shown)] for way in ways)
    if found.good is not None:
        marks = ["Mark", *("-" if way.pass_mark is None else f"{way.pass_mark:.3g}" for way in ways)]
        rows = [[*row, mark] for row, mark in zip(rows, marks, strict=True)]
    return Table("On rows that were not fitted on", rows)


def _plot(tuner: Tuner, found: Findings) -> list[plots.Figure]:
    votes, good = tuner.votes, tuner.aim.good

    def point(text: str, made: Verdicts) -> plots.Point:
        right = 100 * tuner.right(made).mean()
        quality = spearman(made.ranks, votes.labels) or 0 if good is None else right
        return plots.Point(text, float(np.mean(made.asked @ votes.prices)), float(quality))

    def chosen(name: str) -> list[plots.Point]:
        way: Any = found.held_out.get(name)
        if way is None or (quality := way.correlation if good is None else way.right) is None:
            return []
        cost = way.cost.value if way.cost else sum(way.asked.values())
        text = way.label + (f", deciding {way.decided.value:.0%}" if name == key.BOUNDED else "")
        return [plots.Point(text, cost, quality.value * (1 if good is None else 100))]

    panels = [
        (len(js), point(" + ".join(votes.judges[j] for j in js), made)) for js, made in tuner.every_panel()
    ]
    cascades = tuner.every_cascade() if tuner.has_cascade else ()
    series = {
        "One judge": [each for size, each in panels if size == 1],
        "Panels": [each for size, each in panels if size > 1],
        "Cascades": [
            point(", then ".join(r.judge for r in ladder.rungs()), made) for ladder, made in cascades
        ],
        "Plain mean": chosen(key.MEAN),
        "Tuned panel": chosen(key.PANEL),
        "Tuned cascade": chosen(key.CASCADE),
        "With a person": chosen(key.BOUNDED),
    }
    cost = f"{votes.unit or 'Cost'} a case" if votes.costs else "Votes a case"
    quality = "Rank correlation with the labels" if good is None else "Verdicts that are right, %"
    return [plots.every_way(series, cost[0].upper() + cost[1:], quality)]
