"""An experiment on disk: a JSON Lines file of what was to be measured, then a line for each trial."""

import itertools
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import Field, TypeAdapter, ValidationError

from tripdemo.errors import InvalidRequest, NotFound
from tripdemo.evals import unchanged
from tripdemo.evals.trials import Trial
from tripdemo.flow.identity import Identity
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
    strategy: str  # empty where the votes came from a table, and no panel ran
    veto: dict[str, float] = Field(default_factory=dict)
    quorum: int | None = None
    identities: dict[str, Identity] = Field(default_factory=dict)
    costs: dict[str, float] = Field(default_factory=dict)  # of one vote, if they were stated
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
    about: str = ""  # where its cases and labels come from


class Code(Record):
    """Stamps of the files that the trials so far may have run or read."""

    files: dict[str, str]


_LINE: TypeAdapter[Trial | Code] = TypeAdapter(Trial | Code)


@dataclass
class Experiment:
    path: Path
    design: Design
    found: dict[tuple[str, str], Trial] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    set_aside: Path | None = None  # where the earlier results in `path` went
    _modules: int = 0  # how many were loaded when `files` was last brought up to date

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

    @property
    def is_finished(self) -> bool:
        """A trial that an outage cut short has yet to be made."""
        made = [trial for setup in self.design.setups for _, trial in self.trials(setup) if not trial.outage]
        return len(made) == self.size

    def note_code(self) -> None:
        """A step may import and read more as it runs."""
        if new := unchanged.used(self.files, modules=len(sys.modules) != self._modules):
            self.files |= new
            write(self.path, Code(files=new).model_dump_json() + "\n", "a")
        self._modules = len(sys.modules)

    def add(self, trial: Trial) -> None:
        self.note_code()
        self.found[trial.case, trial.setup] = trial
        write(self.path, trial.model_dump_json(exclude_defaults=True) + "\n", "a")

    def save(self, path: Path | None = None) -> None:
        lines = [self.design, Code(files=self.files), *self.found.values()]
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
                    if isinstance(entry := _LINE.validate_json(line), Code):
                        experiment.files |= entry.files
                    else:
                        experiment.found[entry.case, entry.setup] = entry
    except OSError as error:
        raise InvalidRequest(f"{path} cannot be read: {error.strerror}.") from None
    except ValidationError:
        raise InvalidRequest(
            f"{path} does not hold the results of an experiment, as --save keeps them. Name another file."
        ) from None
    return experiment


def begin(
    path: Path, design: Design, *, fresh: bool = False, chosen: bool = False, even_finished: bool = False
) -> Experiment:
    """It goes on from the trials in `path` if their code is unchanged, and they were interrupted.

    With `even_finished`, it also takes those that were not.
    Other results, and those with other cases, are set aside under another name, unless `fresh`.
    In a file that the user has `chosen`,
    those of other code are left as they are, and refused.
    """
    experiment = Experiment(path, design)
    earlier = load(path) if path.exists() and path.stat().st_size else None
    if earlier and earlier.found and not fresh:
        same = earlier.design.fingerprint == design.fingerprint and unchanged.are_unchanged(earlier.files)
        if same and (even_finished or not earlier.is_finished):
            experiment.found, experiment.files = earlier.found, earlier.files
            cases = {case.key: case.label for case in design.cases}
            if not all((case.key, case.label) in cases.items() for case in earlier.design.cases):
                experiment.set_aside = _set_aside(path)
        elif chosen and not same:
            raise InvalidRequest(
                f"{path} holds results of another workflow, engine or scoring function, or its code has "
                "changed. Name another file, or start again with --fresh."
            )
        else:
            experiment.set_aside = _set_aside(path)
    experiment.save()
    experiment.note_code()
    return experiment


def _set_aside(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))


def folder(settings: Settings) -> Path:
    return settings.home.expanduser() / "experiments"


def listed(settings: Settings) -> list[Path]:
    """The newest first."""
    return sorted(folder(settings).glob("*.jsonl"), key=lambda path: -path.stat().st_mtime)


def named(settings: Settings, name: str) -> Path:
    if not re.fullmatch(r"[\w-]{1,200}", name) or not (path := folder(settings) / f"{name}.jsonl").is_file():
        raise NotFound("There is no such experiment.")
    return path
