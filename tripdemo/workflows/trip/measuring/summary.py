"""Each set-up's results over all the trips."""

import statistics
from collections.abc import Callable, Iterable, Sequence

from tripdemo.trace import Record
from tripdemo.workflows.trip.measuring.trips import SETUPS, Outcome


class Summary(Record):
    """Counts of trips, then means for one plan. None is unknown, or does not apply."""

    setup: str
    trips: int
    plans: int
    sound: int
    passed: int | None
    revised: int
    luggage_fits: int
    quality: float | None
    gain: float | None
    """In quality, over the same trips with no loop."""
    gain_error: float | None
    """Half the width of the gain's 95% interval."""
    car_euros: float | None
    rounds: float | None
    base_revisions: int
    enhanced_revisions: int
    sentences: int
    sentences_replaced: int
    tokens: float | None
    cost_usd: float | None
    seconds: float | None


def _mean(values: Iterable[float | None]) -> float | None:
    """Unknown if any part is."""
    every = list(values)
    known = [value for value in every if value is not None]
    return statistics.fmean(known) if known and len(known) == len(every) else None


def _error(values: Sequence[float]) -> float | None:
    from scipy.stats import t

    count = len(values)
    return float(t.ppf(0.975, count - 1) * statistics.stdev(values) / count**0.5) if count > 1 else None


def summarise(outcomes: Sequence[Outcome]) -> list[Summary]:
    unreviewed = {one.trip: one.quality.score for one in outcomes if one.setup == "no-loop" and one.quality}
    groups = {name: [one for one in outcomes if one.setup == name] for name in SETUPS}
    return [_summary(name, group, unreviewed) for name, group in groups.items() if group]


def _summary(name: str, outcomes: Sequence[Outcome], unreviewed: dict[str, float]) -> Summary:
    made, looped = [one for one in outcomes if one.quality], SETUPS[name].judges != ()
    cars = {one.trip: one.quality for one in made if one.quality}
    gains = [car.score - unreviewed[trip] for trip, car in cars.items() if looped and trip in unreviewed]
    return Summary(
        setup=name,
        trips=len(outcomes),
        plans=len(made),
        sound=sum(not car.faults for car in cars.values()),
        passed=sum(bool(one.passed) for one in made) if looped else None,
        revised=sum(bool(one.revisers) for one in made),
        luggage_fits=sum(car.luggage_fits for car in cars.values()),
        quality=_mean(car.score for car in cars.values()),
        gain=_mean(gains),
        gain_error=_error(gains),
        car_euros=_mean(car.car_euros for car in cars.values()),
        rounds=_mean(one.rounds for one in made),
        base_revisions=sum(one.revisers.count("base") for one in made),
        enhanced_revisions=sum(one.revisers.count("enhanced") for one in made),
        sentences=sum(one.sentences for one in made),
        sentences_replaced=sum(one.sentences_replaced for one in made),
        tokens=_mean(one.tokens for one in made),
        cost_usd=_mean(one.cost_usd for one in made),
        seconds=_mean(one.seconds for one in made),
    )


def _shown(value: float | None, form: str, otherwise: str = "unknown") -> str:
    return otherwise if value is None else form.format(value)


_ROWS: dict[str, Callable[[Summary], str]] = {
    "Sound plans": lambda s: f"{s.sound}/{s.trips}",
    "Passed review": lambda s: _shown(s.passed, f"{{}}/{s.trips}", "-"),
    "Quality, 1-10": lambda s: _shown(s.quality, "{:.2f}", "-"),
    "Gain on no loop": lambda s: _shown(s.gain, "{:+.2f}", "-"),
    "  95% interval": lambda s: _shown(s.gain_error, "±{:.2f}", "-"),
    "Luggage fits": lambda s: f"{s.luggage_fits}/{s.trips}",
    "Hire and fuel": lambda s: _shown(s.car_euros, "€{:,.0f}", "-"),
    "Trips revised": lambda s: f"{s.revised}/{s.trips}",
    "Rounds": lambda s: _shown(s.rounds, "{:.2f}", "-"),
    "Base, enhanced": lambda s: f"{s.base_revisions}, {s.enhanced_revisions}",
    "Sentences lost": lambda s: f"{s.sentences_replaced}/{s.sentences}" if s.sentences else "-",
    "Tokens": lambda s: _shown(s.tokens, "{:,.0f}"),
    "Money": lambda s: _shown(s.cost_usd, "${:.4f}" if s.cost_usd else "$0"),
    "Time": lambda s: _shown(s.seconds, "{:.2f} s" if (s.seconds or 0) < 1 else "{:.1f} s"),
}


def table(summaries: Sequence[Summary]) -> list[list[str]]:
    """A row for each measure and a column for each set-up, with the headings first."""
    rows = [[label, *map(cell, summaries)] for label, cell in _ROWS.items()]
    return [["", *(SETUPS[summary.setup].label for summary in summaries)], *rows]


def method(outcomes: Sequence[Outcome]) -> list[str]:
    """What a reader of the table needs to know."""
    engine = outcomes[0].engine
    lines = [
        "Quality is the mean of the comfort, cost and fuel scores that rules give the final car, even one "
        "that failed its review. “Base, enhanced” counts each reviser's turns. Other figures are means for "
        "one plan."
    ]
    if engine == "rules":
        lines.append("On this engine those rules are the judges too, so the panel marks its own work.")
    if engine.startswith("local"):
        lines.append(
            "The same rules draw up the revisers' shortlists. “Sentences lost” failed their check, and rules "
            "stood in. Times are warm. Set-ups share a trip's identical temperature-0 calls, and each counts "
            "the tokens and time of the first."
        )
    return lines
