"""From a workflow and a file of cases to an experiment that is ready to run. Nothing is spent here."""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from inspect import Parameter
from pathlib import Path
from typing import Any

from tripdemo.errors import InvalidRequest, TripdemoError
from tripdemo.evals import experiment as experiments
from tripdemo.evals import rewiring
from tripdemo.evals.bench import SCORING, Bench
from tripdemo.evals.cases import Case, Sheet, cases_in, names_in
from tripdemo.evals.experiment import Design, Experiment, Panel, Subject
from tripdemo.evals.reach import has_silent_model, unrehearsed
from tripdemo.evals.rows import folded
from tripdemo.evals.scoring import Scorer, as_expected, usual_scorer
from tripdemo.evals.setups import SWEEP, SWEPT, Setup, usual_setups
from tripdemo.evals.spending import Limits
from tripdemo.evals.trials import Trial
from tripdemo.evals.unchanged import mark_of
from tripdemo.flow import Agent, Ask, Workflow
from tripdemo.flow.calling import parameters_of
from tripdemo.flow.identity import identity_of
from tripdemo.flow.model import Prompted
from tripdemo.flow.rehearsal import no_stand_in
from tripdemo.models import Engine
from tripdemo.runs.entry import Entry
from tripdemo.trace.exact import digest
from tripdemo.trace.showing import jsonable

LABEL_SCALE = "label_scale"


@dataclass(frozen=True)
class Source:
    """Where a case's workflow comes from: one for all cases, or one built for each request."""

    parameters: dict[str, Parameter]
    build: Callable[[dict[str, Any]], Workflow]
    engine: Engine | None = None
    scorer: Callable[..., Any] | None = None
    code: tuple[str, ...] = ()  # what the results depend on, besides the wiring

    @classmethod
    def of(cls, workflow: Workflow) -> "Source":
        marks = mark_of(workflow.root), mark_of(workflow.result)
        return cls(workflow.parameters, lambda _: workflow, None, usual_scorer(workflow), marks)

    @classmethod
    def of_entry(cls, entry: Entry, engine: Engine) -> "Source":
        """One of the app's workflows."""
        build, holder = entry.build, entry.holder or ""
        if build is None:
            raise InvalidRequest(f"{entry.name} cannot be run from a file of cases.")
        request = Parameter(holder, Parameter.KEYWORD_ONLY, annotation=entry.request)
        return cls({holder: request}, lambda inputs: build(inputs[holder], engine), engine, entry.score)


@dataclass
class Plan:
    design: Design
    cases: list[Case]
    setups: list[Setup]
    bench: Bench
    engine: Engine | None = None

    @property
    def name(self) -> str:
        """The same for the same experiment, so that starting it again resumes it."""
        words = re.sub(r"[^\w-]+", "-", f"{self.design.workflow[:40]}-{Path(self.design.source).stem[:40]}")
        return f"{words}-{digest([self.design.fingerprint, self.design.source])[:8]}"

    def begin(self, folder: Path, *, save: Path | None = None, **terms: bool) -> Experiment:
        return experiments.begin(
            save or folder / f"{self.name}.jsonl", self.design, chosen=bool(save), **terms
        )

    def left(self, experiment: Experiment) -> list[tuple[Case, Setup]]:
        return [(c, s) for c in self.cases for s in self.setups if not experiment.is_done(c.key, s.name)]

    async def run(
        self,
        experiment: Experiment,
        limits: Limits,
        on_trial: Callable[[Trial], object] = lambda trial: None,
        on_wait: Callable[[str, float | None], object] | None = None,
    ) -> None:
        def add(trial: Trial) -> None:
            experiment.add(trial)
            on_trial(trial)

        if left := self.left(experiment):
            made: dict[str, list[str]] = {}
            for setup in self.setups:
                for case, trial in experiment.trials(setup.name) if setup.shares else ():
                    if trial.run_id and not trial.error:
                        made.setdefault(case.key, []).append(trial.run_id)
            async with self.engine.ready(on_wait) if self.engine else nullcontext():
                await self.bench.run(left, add, limits, made)


def comparing(
    source: Source,
    path: Path,
    *,
    score: Callable[..., Any] | None = None,
    setups: Sequence[str | Setup] = (),
    sweep: Sequence[float] = (),
    loop: str | None = None,
    limit: int | None = None,
) -> Plan:
    """`setups` are names among the usual ones, or set-ups of one's own, which are added to those.

    `sweep` is the thresholds to escalate at, in place of the usual ones.
    """
    function = score or source.scorer
    asked = [parameter.name for parameter in parameters_of(function)] if function else ["expected"]
    sheet = Sheet(path, [*names_in(source.parameters), *asked])
    workflow = _first(source, cases_in(sheet, source.parameters, {}))
    function = function or (as_expected if sheet.has("expected") else None)
    scorer = Scorer(function, workflow, sheet) if function else None
    cases = cases_in(sheet, source.parameters, scorer.columns if scorer else {})[:limit]
    answer = _answers(workflow, sheet)
    for at, step in (steps := workflow.steps).items():
        above = {each.kind for node, each in steps.items() if at.startswith(f"{node}/")}
        if (
            isinstance(step, Ask)
            and above <= {"sequence", "parallel"}
            and not any(map(sheet.has, (step.name, step.key)))
        ):
            raise sheet.lacks(step.name, "Each run asks a person there, and takes the answer from it.")
    cases = [_keyed(case, scorer.row_of(case) if scorer else None, answer(case, None)) for case in cases]
    usual = usual_setups(workflow, loop, scorer.reads if scorer else frozenset(), sweep)
    chosen = _chosen(usual, [*setups, *([SWEEP] if setups and sweep else [])])
    node = usual[0].unreviewed
    notes = []
    if node:
        notes.append("A loop that reaches its limit keeps its best candidate, so that every case is scored.")
    if sum(setup.shares for setup in chosen) > 1:
        notes.append(
            "Set-ups share the first draft, and any later step with the same inputs; each counts its cost."
        )
    if scorer is None:
        notes.append(
            "Quality is not measured: write a function named score beside the workflow, or give --score."
        )
    design = Design(
        tripdemo_experiment=1,
        workflow=workflow.name,
        source=path.name,
        fingerprint=_fingerprint(source, workflow, node, scorer and [scorer.name, mark_of(function)]),
        setups={setup.name: setup.label for setup in chosen},
        cases=tuple(Subject(key=case.key, title=case.title, where=line_of(case)) for case in cases),
        scorer=f"the function {scorer.name}" if scorer else None,
        notes=tuple(notes),
    )
    name = workflow.steps[node].name if node else None
    silent = _checked(
        source, [workflow, *(s.make(workflow) for s in setups if isinstance(s, Setup))], function
    )
    bench = Bench(partial(_made, source), scorer, name, answer=answer, silent=silent)
    return Plan(design, cases, chosen, bench, source.engine)


def judging(
    source: Source,
    path: Path,
    *,
    label: str = "label",
    label_scale: tuple[float, float] | None = None,
    good: float | None = None,
    group: str | None = None,
    loop: str | None = None,
    limit: int | None = None,
) -> Plan:
    """A workflow whose only vote is in a loop is measured by that vote alone, on the cases' candidates."""
    built_once = source.engine is None
    whole = source.build({}) if built_once else None
    early = rewiring.final_vote(whole, loop) if whole else None
    sheet = Sheet(path, [*names_in(early[0].parameters if early else source.parameters), label])
    whole = whole or _first(source, cases_in(sheet, source.parameters, {}))
    if (found := rewiring.final_vote(whole, loop)) is None:
        raise InvalidRequest(
            f"{whole.name} holds no vote{f' in a loop {loop}' if loop else ''}, so it has no judges."
        )
    workflow, vote = found
    judges = tuple(judge.name for judge in vote.steps)
    if vote.name in judges:
        raise InvalidRequest(f"The vote {vote.name} has a judge of the same name. Rename one of them.")
    cases = cases_in(sheet, workflow.parameters | ({} if built_once else source.parameters), {})[:limit]
    for name, advice in ((label, "Name the column of people's ratings with --label."), (group, "")):
        if name and not sheet.has(name):
            raise sheet.lacks(name, advice)
    labels = [_label(sheet, case, label) for case in cases]
    label_scale = label_scale or _scale_in(sheet, labels)
    if label_scale and not (label_scale[0] <= min(labels) <= max(labels) <= label_scale[1] > label_scale[0]):
        raise InvalidRequest(
            f"The labels run from {min(labels):g} to {max(labels):g}, which is not on their scale."
        )
    panel = Panel(
        name=vote.name,
        judges=judges,
        scale=vote.scale,
        strategy=vote.method,
        veto=vote.veto,
        quorum=vote.quorum or len(judges),
        identities={judge.name: identity_of(judge) for judge in vote.steps},
        label_scale=label_scale,
        good=good,
    )
    subjects = (
        Subject(
            key=case.key,
            title=case.title,
            where=line_of(case),
            label=value,
            group=digest([jsonable(sheet.value(case.row, group))]) if group else "",
            lengths={name: len(text) for name, text in case.inputs.items() if isinstance(text, str)},
        )
        for case, value in zip(cases, labels, strict=True)
    )
    setup = Setup("judges", "Judges", lambda each: (rewiring.final_vote(each, loop) or found)[0])
    design = Design(
        tripdemo_experiment=1,
        workflow=whole.name,
        source=path.name,
        fingerprint=_fingerprint(source, workflow, "judges", *filter(None, [loop])),
        setups={setup.name: setup.label},
        cases=tuple(subjects),
        panel=panel,
    )
    bench = Bench(
        partial(_made, source),
        vote=vote.name,
        answer=_answers(workflow, sheet),
        silent=_checked(source, [workflow]),
    )
    return Plan(design, cases, [setup], bench, source.engine)


def _checked(source: Source, workflows: Sequence[Workflow], scorer: Any = None) -> frozenset[str]:
    """Refuses a tool that would have a side effect, and gives the agents that have models of their own."""
    if source.engine:
        return frozenset()
    if tools := unrehearsed(*(part for each in workflows for part in (each.root, each.result)), scorer):
        raise no_stand_in(tools[0])
    steps = (step for each in workflows for step in each.steps.values())
    # The kit itself records the calls of an agent that is only a prompt.
    own = [(step.name, step) for step in steps if isinstance(step, Agent) and not isinstance(step, Prompted)]
    return frozenset(name for name, code in (*own, (SCORING, scorer)) if has_silent_model(code))


def _first(source: Source, cases: Sequence[Case]) -> Workflow:
    """A case whose workflow cannot be built will fail in its turn, and be counted."""
    for case in cases[:-1]:
        with suppress(TripdemoError):
            return source.build(case.inputs)
    return source.build(cases[-1].inputs)


def _made(source: Source, case: Case, setup: Setup) -> Workflow:
    return setup.make(source.build(case.inputs))


def _chosen(usual: list[Setup], asked: Sequence[str | Setup]) -> list[Setup]:
    def named(name: str) -> list[Setup]:
        return [s for s in usual if folded(name) in (folded(s.name), s.name.startswith(SWEPT) and SWEEP)]

    names = [each for each in asked if isinstance(each, str)]
    if strangers := [name for name in names if not named(name)]:
        raise InvalidRequest(f"--setup is one of {', '.join(s.name for s in usual)}, not {strangers[0]}.")
    wanted = [s for name in names for s in named(name)] or [s for s in usual if not s.on_request]
    return [s for s in usual if s in wanted] + [s for s in asked if isinstance(s, Setup)]


def own_setup(name: str, workflow: Workflow) -> Setup:
    """Another workflow to run on the same cases. Its trials are reused only while it stays the same."""
    mark = _fingerprint(Source.of(workflow), workflow)[:6]
    return Setup(f"{name}-{mark}", name, lambda _: workflow)


def _answers(workflow: Workflow, sheet: Sheet) -> Callable[[Case, str | None], Any]:
    """A question is answered by the column with its step's name, or its output's. None asks for all."""
    asks = [step for step in workflow.steps.values() if isinstance(step, Ask)]
    columns = {ask.name: next(filter(sheet.has, (ask.name, ask.key)), None) for ask in asks}
    kinds = {ask.name: ask.reply for ask in asks}

    def answer(case: Case, step: str | None) -> Any:
        if step is None:
            return [answer(case, name) for name, column in columns.items() if column]
        return sheet.value(case.row, columns.get(step) or step, kinds.get(step, bool))

    return answer


def _keyed(case: Case, *more: Any) -> Case:
    return replace(case, key=digest([case.key, jsonable(more)])) if any(more) else case


def line_of(case: Case) -> str:
    return case.row.where[case.row.where.rindex(", line ") + 2 :]


def _label(sheet: Sheet, case: Case, column: str) -> float:
    if (number := sheet.number(case.row, column)) is None:
        raise case.row.problem(f"it has no {column}.")
    return number


def _scale_in(sheet: Sheet, labels: Sequence[float]) -> tuple[float, float] | None:
    stated = re.fullmatch(r"(\d+) to (\d+)", str(sheet.value(sheet.rows[0], LABEL_SCALE, str)))
    return (float(stated[1]), float(stated[2])) if stated else (0, 1) if set(labels) <= {0, 1} else None


def _fingerprint(source: Source, workflow: Workflow, *more: Any) -> str:
    engine = source.engine
    if engine:
        wiring: Any = [
            workflow.name,
            engine.name,
            *(
                [
                    model.name,
                    model.temperature,
                    model.reasoning_effort,
                    model.endpoint.embedded or model.endpoint.url,
                ]
                for model in (engine.base, engine.enhanced)
                if model
            ),
        ]
    else:
        wiring = [workflow.topology, workflow.settings]
    return digest(jsonable([wiring, source.code, more]))
