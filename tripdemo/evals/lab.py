"""Experiments in a running app: starting one at a time, and reading any."""

import asyncio
import logging
from functools import lru_cache
from pathlib import Path
from typing import Any

from tripdemo.errors import Conflict, InvalidRequest, TripdemoError
from tripdemo.evals import experiment as experiments
from tripdemo.evals.experiment import Experiment
from tripdemo.evals.planning import Plan, Source, comparing, judging
from tripdemo.evals.spending import Limits
from tripdemo.evals.storing import keeper
from tripdemo.runs import Runner

log = logging.getLogger(__name__)


class Lab:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._task: asyncio.Task[None] | None = None
        self.current: Experiment | None = None
        self.news = ""  # what the current one waits for, or why it stopped

    @property
    def busy(self) -> bool:
        return self._task is not None and not self._task.done()

    def listed(self) -> list[tuple[str, str]]:
        """Each experiment's title and name, the newest first."""
        paths = experiments.listed(self._runner.settings)
        return [(title, path.stem) for path in paths if (title := _title(path, path.stat().st_mtime))]

    def shown(self, name: str) -> str:
        path = experiments.named(self._runner.settings, name)
        return _html(path, path.stat().st_mtime_ns, path.stat().st_size)

    async def start(
        self, workflow: str, cases: Path | None, label: str | None, engine: str, limits: Limits
    ) -> str:
        """With a `label` it measures the judges, and otherwise the set-ups. The same one again resumes."""
        plan = await asyncio.to_thread(self._plan, workflow, cases, label, self._source(workflow, engine))
        if self.busy:
            raise Conflict("An experiment is going on. Wait for it, or stop it.")
        plan.bench.keep, plan.bench.alone = keeper(self._runner.history.store), False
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

    def _plan(self, workflow: str, cases: Path | None, label: str | None, source: Source) -> Plan:
        folder = self._runner.entries[workflow].folder
        cases = cases or (next(folder.glob("measuring/*.jsonl"), None) if folder and label is None else None)
        if cases is None:
            raise InvalidRequest("Add a file of cases, with a column for each of the workflow's inputs.")
        try:
            return comparing(source, cases) if label is None else judging(source, cases, label=label)
        except TripdemoError as error:  # an upload's folder means nothing to the person who sent it
            raise InvalidRequest(error.message.replace(str(cases), cases.name)) from None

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
def _title(path: Path, _changed: float) -> str | None:
    try:
        design = experiments.load(path, trials=False).design
    except InvalidRequest:
        return None
    kind = "judges" if design.panel else "set-ups"
    return f"{design.workflow}, {kind}: {design.source} ({len(design.cases):,}) · {path.stem[-4:]}"


@lru_cache(maxsize=8)
def _html(path: Path, *_version: int) -> str:
    from tripdemo.evals.report import report_of  # SciPy's statistics are slow to import

    return report_of(experiments.load(path)).html()
