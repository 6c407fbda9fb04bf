"""Upgrading a --save file from the releases in which `tripdemo eval` had a format of its own."""

from pathlib import Path

from pydantic import ValidationError

from tripdemo.errors import InvalidRequest
from tripdemo.evals.experiment import Experiment
from tripdemo.evals.planning import Plan
from tripdemo.evals.rows import read_rows
from tripdemo.evals.trials import Trial
from tripdemo.models import Engine
from tripdemo.workflows.trip.measuring.scoring import EUROS, LUGGAGE, SOUND

_MEASURES = {"car": "car", "luggageFits": LUGGAGE, "carEuros": EUROS, "faults": "faults"}


def upgrade(path: Path, plan: Plan, engine: Engine) -> None:
    """Save the results in such a file as those of `plan`. The file as it was is kept beside them."""
    if not path.is_file() or not path.read_bytes().startswith(b'{"engine"'):
        return
    models = " and ".join(model.name for model in (engine.base, engine.enhanced) if model)
    keys = {case.inputs["request"].model_dump_json(exclude_defaults=True): case.key for case in plan.cases}
    experiment = Experiment(path, plan.design)
    for row in read_rows(path, ()):
        line, car = row.values, row.values.get("quality")
        try:
            if line["engine"] != (f"{engine.name} ({models})" if models else engine.name):
                raise InvalidRequest(f"{path} holds results of the engine {line['engine']}. Choose it.")
            measures = (
                {name: car[key] for key, name in _MEASURES.items()} | {SOUND: not car["faults"]}
                if car
                else {}
            )
            case = keys.get(line["trip"], line["trip"])
            trial = Trial.model_validate(
                line | {"case": case, "quality": car and car["score"], "measures": measures}
            )
        except (KeyError, TypeError, ValidationError):
            raise row.problem("this is not a result of tripdemo eval.") from None
        experiment.found[trial.case, trial.setup] = trial
    path.rename(path.with_name(f"{path.name}.old"))
    experiment.save()
    experiment.note_code()
