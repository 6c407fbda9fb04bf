"""Experiments in a running app: starting one at a time, and reading any."""

import asyncio
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tripdemo.errors import Conflict, InvalidRequest, NotFound, TripdemoError
from tripdemo.evals import experiment as experiments
from tripdemo.evals import ratings
from tripdemo.evals.experiment import Experiment
from tripdemo.evals.planning import Plan, Source, comparing, judging
from tripdemo.evals.spending import Limits
from tripdemo.evals.storing import Keeper
from tripdemo.runs import Runner
from tripdemo.runs.limits import Visitor

if TYPE_CHECKING:
    from tripdemo.evals.exploring import Explorer

log = logging.getLogger(__name__)

EXAMPLE, LABELS = "example", "labels:"  # the name of the one that ships, and how those of a visitor's begin
_EXAMPLE = Path(__file__).with_name("example.jsonl")


class Labels(NamedTuple):
    """The columns of labels and of groups, and the lowest label that should pass."""

    label: str
    group: str | None
    good: float | None


class Unasked(InvalidRequest):
    """An experiment that nobody has yet said yes to."""


class Lab:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._task: asyncio.Task[None] | None = None
        self.current: Experiment | None = None
        self.news = ""  # what the current one waits for, or why it stopped

    @property
    def busy(self) -> bool:
        return self._task is not None and not self._task.done()

    def listed(self, visitor: Visitor) -> list[tuple[str, str]]:
        """The title and name of each that a visitor may open: the host's, newest first, and the example."""
        paths = experiments.listed(self._runner.settings) if visitor.host else []
        own = [(title, path.stem) for path in paths if (title := _title(path, path.stat().st_mtime))]
        return [*own, ("Example: the critics of a chat reply", EXAMPLE)]

    def opened(self, name: str, visitor: Visitor) -> "Explorer":
        """Raises NotFound. It blocks: call it in a thread."""
        if name.startswith(LABELS):
            subject = name.removeprefix(LABELS)
            cases = ratings.cases_of(self._runner.database, visitor.owner or "", subject)
            kept = [{key: case.get(key) for key in ("run", "votes", "label")} for case in cases]
            return _of_labels(subject, json.dumps(kept))
        if name != EXAMPLE and not visitor.host:
            raise NotFound("There is no such experiment.")
        path = _EXAMPLE if name == EXAMPLE else experiments.named(self._runner.settings, name)
        return _of_file(path, path.stat().st_mtime_ns, path.stat().st_size)

    def take_in(self, path: Path | None, labels: Labels, costs: str) -> str:
        """Keeps a table of recorded votes as an experiment, and gives its name. It blocks."""
        from tripdemo.evals.tuning import recorded, table
        from tripdemo.evals.tuning.study import Aim, Study, Tuner

        if path is None:
            raise InvalidRequest("Add a table, with a column for each judge and one of labels.")
        with _by_its_name(path):
            votes = table.in_table(path, labels.label, labels.group)
        votes = votes.on_terms(table.by_judge(filter(str.strip, costs.splitlines()), "Costs"), {}, None)
        Tuner(Study(votes), Aim(labels.good))  # raises now what would be wrong with it later
        experiment = recorded.as_experiment(votes, experiments.folder(self._runner.settings), labels.good)
        experiment.save()
        return experiment.path.stem

    async def start(
        self,
        workflow: str,
        cases: Path | None,
        labels: Labels | None,
        engine: str,
        limits: Limits,
        *,
        agreed: bool = False,
    ) -> str:
        """With `labels` it measures the judges, and otherwise the set-ups. The same one again resumes.

        With no file, it raises `Unasked` for the workflow's own cases, until those are `agreed`.
        """
        plan = await asyncio.to_thread(self._plan, workflow, cases, labels, self._source(workflow, engine))
        if cases is None and not agreed:
            runs = f"{len(plan.cases)} example cases would take {len(plan.cases) * len(plan.setups)} runs"
            paid = (
                ", with several calls each on this host's key"
                if plan.engine and plan.engine.on_host_key
                else ""
            )
            raise Unasked(f"No file of cases was added. The {runs} on the {engine} engine{paid}.")
        if self.busy:
            raise Conflict("An experiment is going on. Wait for it, or stop it.")
        plan.bench.keeper, plan.bench.alone = Keeper(self._runner.history.store), False
        self.current, self.news = plan.begin(experiments.folder(self._runner.settings)), ""
        self._task = asyncio.create_task(self._run(plan, self.current, limits))
        return plan.name

    async def stop(self) -> None:
        if self._task and self._task.cancel():
            await asyncio.wait([self._task])
            self.news = "Stopped. Start it again to go on from here."

    def _source(self, workflow: str, engine: str) -> Source:
        entry: Any = self._runner.entries.get(workflow)
        if entry is None:
            raise InvalidRequest("Choose a workflow.")
        if entry.has_engine:
            return Source.of_entry(entry, self._runner.engines.get(engine))
        return Source.of(entry.build(None, None))

    def _plan(self, workflow: str, cases: Path | None, labels: Labels | None, source: Source) -> Plan:
        folder = self._runner.entries[workflow].folder
        cases = cases or (next(folder.glob("measuring/*.jsonl"), None) if folder and labels is None else None)
        if cases is None:
            raise InvalidRequest("Add a file of cases, with a column for each of the workflow's inputs.")
        with _by_its_name(cases):
            return judging(source, cases, **labels._asdict()) if labels else comparing(source, cases)

    async def _run(self, plan: Plan, experiment: Experiment, limits: Limits) -> None:
        try:
            await plan.run(experiment, limits, lambda _: self._tell(""), lambda text, _: self._tell(text))
        except TripdemoError as error:
            self._tell(error.message)
        except Exception:
            log.exception("An experiment failed")
            self._tell("The experiment stopped because of a fault, which the app's log shows.")

    def _tell(self, text: str) -> None:
        self.news = text


@lru_cache(maxsize=256)
def _title(path: Path, changed: float) -> str | None:
    try:
        design = experiments.load(path, trials=False).design
    except InvalidRequest:
        return None
    kind = "judges" if design.panel else "set-ups"
    when = f"{datetime.fromtimestamp(changed):%d %b %H:%M:%S}"
    return f"{design.workflow}, {kind}: {design.source} ({len(design.cases):,}) · {when}"


@contextmanager
def _by_its_name(upload: Path) -> Iterator[None]:
    """An upload's folder means nothing to the person who sent it."""
    try:
        yield
    except TripdemoError as error:
        raise InvalidRequest(error.message.replace(str(upload), upload.name)) from None


@lru_cache(maxsize=8)
def _of_file(path: Path, *_version: int) -> "Explorer":
    from tripdemo.evals.exploring import Explorer  # SciPy's statistics are slow to import

    return Explorer.of(experiments.load(path))


@lru_cache(maxsize=8)
def _of_labels(subject: str, cases: str) -> "Explorer":
    from tripdemo.evals.exploring import Explorer

    return Explorer.of_labels(subject, json.loads(cases))
