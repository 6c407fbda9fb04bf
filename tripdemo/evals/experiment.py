"""An experiment on disk: a JSON Lines file of what was to be measured, then a line for each trial."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from tripdemo.errors import InvalidRequest, NotFound
from tripdemo.evals.trials import Trial
from tripdemo.settings import Settings
from tripdemo.trace import Record


class Subject(Record):
    """A case, as the results show it."""

    key: str
    title: str
    where: str = ""
    label: float | None = None
    group: str = ""  # cases of one group are never split, in halves or in resampling
    lengths: dict[str, int] = Field(default_factory=dict)  # of its texts, in characters


class Panel(Record):
    """The vote that is held against labels, and how to read those."""

    name: str
    judges: tuple[str, ...]
    scale: tuple[float, float]
    strategy: str
    weights: dict[str, float]
    label_scale: tuple[float, float] | None = None
    good: float | None = None


class Design(Record):
    """`fingerprint` tells whether earlier trials are of the same workflow and scoring function."""

    tripdemo_experiment: Literal[1]
    workflow: str
    source: str  # the name of the file of cases
    fingerprint: str
    setups: dict[str, str]  # each name's label
    cases: tuple[Subject, ...]
    scorer: str | None = None
    panel: Panel | None = None
    notes: tuple[str, ...] = ()


@dataclass
class Experiment:
    path: Path
    design: Design
    found: dict[tuple[str, str], Trial] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.design.cases) * len(self.design.setups)

    def trials(self, setup: str) -> Iterator[tuple[Subject, Trial]]:
        for case in self.design.cases:
            if trial := self.found.get((case.key, setup)):
                yield case, trial

    def is_done(self, case: str, setup: str) -> bool:
        """A trial that failed is tried again."""
        return (trial := self.found.get((case, setup))) is not None and trial.error is None

    def add(self, trial: Trial) -> None:
        self.found[trial.case, trial.setup] = trial
        write(self.path, trial.model_dump_json(exclude_defaults=True) + "\n", "a")

    def save(self, path: Path | None = None) -> None:
        lines = [self.design, *self.found.values()]
        draft = (path := path or self.path).with_name(f"{path.name}.new")
        write(draft, "".join(line.model_dump_json(exclude_defaults=True) + "\n" for line in lines), "w")
        draft.replace(path)


def write(path: Path, text: str, mode: str = "w") -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode, encoding="utf-8", errors="replace") as file:
            file.write(text)
    except OSError as error:
        raise InvalidRequest(f"{path} cannot be written: {error.strerror}.") from error


def load(path: Path, *, trials: bool = True) -> Experiment:
    try:
        with path.open("rb") as file:
            experiment = Experiment(path, Design.model_validate_json(file.readline()))
            for line in file if trials else ():
                with suppress(ValidationError):  # a kill can leave half a line, whose trial then runs again
                    trial = Trial.model_validate_json(line)
                    experiment.found[trial.case, trial.setup] = trial
    except OSError as error:
        raise InvalidRequest(f"{path} cannot be read: {error.strerror}.") from None
    except ValidationError:
        raise InvalidRequest(
            f"{path} does not hold the results of an experiment. Name another file."
        ) from None
    return experiment


def begin(path: Path, design: Design, *, fresh: bool = False) -> Experiment:
    """With the trials that `path` already holds, unless `fresh`."""
    experiment = Experiment(path, design)
    if path.exists() and path.stat().st_size:
        earlier = load(path)
        if not fresh and earlier.design.fingerprint != design.fingerprint:
            raise InvalidRequest(
                f"{path} holds results of another workflow, engine or scoring function. "
                "Name another file, or start again with --fresh."
            )
        experiment.found = {} if fresh else earlier.found
    experiment.save()
    return experiment


def folder(settings: Settings) -> Path:
    return settings.home.expanduser() / "experiments"


def listed(settings: Settings) -> list[Path]:
    """The newest first."""
    return sorted(folder(settings).glob("*.jsonl"), key=lambda path: -path.stat().st_mtime)


def named(settings: Settings, name: str) -> Path:
    if not re.fullmatch(r"[\w-]{1,200}", name) or not (path := folder(settings) / f"{name}.jsonl").is_file():
        raise NotFound("There is no such experiment.")
    return path
