"""Whether escalating to the stronger model saves money at equal quality."""

from tripdemo.evals.comparison import (
    Comparison,
    Difference,
    Summary,
    cost_measure,
    difference,
    figure,
    interval,
)
from tripdemo.evals.experiment import Experiment
from tripdemo.evals.setups import as_written
from tripdemo.trace import Record

_SPENT = {"cost_usd": "money", "tokens": "tokens", "seconds": "time"}


class Escalating(Record):
    """`saves` is whether it costs clearly less than always enhanced, and is not clearly worse."""

    measure: str
    saves: bool
    cheapest_equal: str  # the cheapest set-up that is not clearly worse; in doubt, the one as written
    sentences: list[str]


def escalating(experiment: Experiment, comparison: Comparison) -> Escalating | None:
    setups = {summary.setup: summary for summary in comparison.setups if summary.quality}
    own, base, enhanced = (setups.get(name or "") for name in (as_written(setups), "base", "enhanced"))
    if not (own and enhanced):
        return None
    rivals = [each for each in (own, base, enhanced, *comparison.sweep) if each and each.quality]
    measure = cost_measure(rivals)
    against = {rival.setup: difference(experiment, rival, enhanced) for rival in rivals}

    def cost(summary: Summary) -> float:
        return float(getattr(summary, measure).value)

    def is_equal(summary: Summary) -> bool:
        gain = against[summary.setup].quality
        return summary.failed <= enhanced.failed and gain is not None and (gain.is_noise or gain.value > 0)

    def is_cheaper(summary: Summary, than: Summary) -> bool:
        extra = getattr(difference(experiment, summary, than), measure)
        return extra is not None and extra.value < 0 and not extra.is_noise

    cheapest, costs_less = min(filter(is_equal, rivals), key=cost), is_cheaper(own, enhanced)
    if is_equal(own) and not is_cheaper(cheapest, own):
        cheapest = own
    saves = costs_less and is_equal(own)
    spent = (
        f"it takes {cost(own) / cost(enhanced):.0%} of the {_SPENT[measure]}"
        if cost(enhanced)
        else "it is free"
    )
    answer = (
        "Yes, as far as these cases show" if saves else "No" if costs_less else "Not that these cases show"
    )
    sentences = [
        f"Does escalation save {_SPENT[measure]} at equal quality? {answer}: beside “{enhanced.label}”, "
        f"{spent}, {_quality(against[own.setup])}."
    ]
    if own.failed > enhanced.failed:
        sentences.append(f"It also failed more often: {own.failed} runs against {enhanced.failed}.")
    if cheapest is not own:
        beside = "" if cheapest is enhanced else f", {_quality(against[cheapest.setup])}"
        sentences.append(f"The cheapest set-up that is not clearly worse is “{cheapest.label}”{beside}.")
    return Escalating(measure=measure, saves=saves, cheapest_equal=cheapest.setup, sentences=sentences)


def _quality(paired: Difference) -> str:
    if (gain := paired.quality) is None:
        return "and they have no scored case in common"
    return f"and its quality differs by {figure(gain.value, '+')} ({interval(gain, '+')})"
