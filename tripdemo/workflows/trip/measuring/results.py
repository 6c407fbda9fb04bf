"""The formats of `tripdemo eval`: the lines of its --save file, and its --json."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tripdemo.errors import InvalidRequest
from tripdemo.evals.comparison import compare
from tripdemo.evals.experiment import Experiment, write
from tripdemo.evals.rows import read_rows
from tripdemo.evals.trials import Trial
from tripdemo.trace.plain import to_json
from tripdemo.workflows.trip.measuring.scoring import EUROS, LOST, LUGGAGE, SENTENCES, SOUND

_OF_THE_CAR = {"car": "car", "luggageFits": LUGGAGE, "carEuros": EUROS, "faults": "faults"}
_OF_THE_WORDS = {"sentences": SENTENCES, "sentencesReplaced": LOST}


def add(path: Path, engine: str, trial: Trial) -> None:
    car = {key: trial.measures.get(name) for key, name in _OF_THE_CAR.items()} | {"score": trial.quality}
    line = {
        "engine": engine,
        "trip": trial.case,
        **trial.model_dump(exclude={"case", "measures", "votes"}),
        "quality": None if trial.error else car,
        **{key: trial.measures.get(name, 0) for key, name in _OF_THE_WORDS.items()},
    }
    write(path, to_json(line) + "\n", "a")


def read(path: Path, engine: str) -> list[Trial]:
    trials = []
    for row in read_rows(path, ()) if path.exists() else ():
        line, car = row.values, row.values.get("quality")
        try:
            measures = {name: car[key] for key, name in _OF_THE_CAR.items()} if car else {}
            measures |= {SOUND: not car["faults"]} if car else {}
            measures |= {name: line.get(key, 0) for key, name in _OF_THE_WORDS.items()}
            own = {"case": line["trip"], "quality": car and car["score"], "measures": measures}
            trials.append(Trial.model_validate(line | own))
            other = line["engine"]
        except (KeyError, TypeError, ValidationError):
            raise row.problem("this is not a result of tripdemo eval.") from None
        if other != engine:
            raise InvalidRequest(
                f"{path} holds results of the engine {other}. Choose it, or --save to another file."
            )
    return trials


def summaries(experiment: Experiment) -> list[dict[str, Any]]:
    """Counts of trips, then means for one plan."""
    comparison = compare(experiment)
    gains = {each.setup: each.quality for each in comparison.differences if each.against == "no-loop"}
    rows = []
    for summary in comparison.setups:
        made = [trial for _, trial in experiment.trials(summary.setup) if not trial.error]
        counted = {"sound": SOUND, "luggageFits": LUGGAGE, **_OF_THE_WORDS}
        means = {
            "quality": summary.quality,
            "gain": (gain := gains.get(summary.setup)),
            "carEuros": summary.measures.get(EUROS),
            "tokens": summary.tokens,
            "costUsd": summary.cost_usd,
            "seconds": summary.seconds,
        }
        rows.append(
            {
                "setup": summary.setup,
                "trips": summary.cases,
                "plans": len(made),
                "passed": summary.passed,
                "revised": sum(bool(trial.revisers) for trial in made),
                "baseRevisions": sum(trial.revisers.count("base") for trial in made),
                "enhancedRevisions": sum(trial.revisers.count("enhanced") for trial in made),
                **{key: sum(trial.measures[name] for trial in made) for key, name in counted.items()},
                **{key: estimate.value if estimate else None for key, estimate in means.items()},
                "gainError": gain.error if gain else None,
                "rounds": summary.rounds,
            }
        )
    return rows
