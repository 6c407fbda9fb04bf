"""The description of one workflow, from which the app makes its tab, its routes and its runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from tripdemo.flow import Workflow
from tripdemo.gate import Gate
from tripdemo.models import Engine
from tripdemo.models.decisions import DecisionModel
from tripdemo.trace import Trace
from tripdemo.trace.events import RunStarted
from tripdemo.views import Panel

Gates = Callable[[DecisionModel | None], Mapping[str, Gate]]


@dataclass(frozen=True)
class Job:
    """A workflow that is ready to run, with its inputs and the engine that it needs, if any."""

    workflow: Workflow
    inputs: Mapping[str, Any]
    engine: Engine | None


def _has_request(started: RunStarted) -> bool:
    return "request" in started.inputs and "engine" in started.settings


@dataclass(frozen=True, kw_only=True)
class Entry:
    """Without a `tab` of its own, a workflow gets a form that is made from its request."""

    name: str  # of the top step, under which its runs are stored
    label: str
    # Only the app's own workflows have one. It may hold `recorded/*.jsonl` and `static/page.css`.
    folder: Path | None = None

    request: type[BaseModel] | None = None
    build: Callable[..., Workflow] | None = None  # from a request and an engine
    holder: str | None = "request"  # the input that takes the request; with None, each field is an input
    title: Callable[[Any], str] = str  # of a request, in a list of runs

    button: str = "Run"
    about: str = ""
    examples: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    needs_model: bool = False
    local_note: str = ""  # what to expect of the small local models

    panel: Callable[[Trace], Panel | None] = lambda trace: None  # the viewer's first tab
    choices: Callable[[Any], list[str]] | None = None  # the candidates that a fork can be given
    pick: Callable[[Any, str], Any] | None = None  # reads one of those, for a request

    # For an option that a stored request lacks: the value that does what its release did.
    earlier_options: Mapping[str, Any] = field(default_factory=dict)
    owns: Callable[[RunStarted], bool] = _has_request  # tells its runs from others of the same name
    # Makes a stored run's workflow anew, where building it from the stored request would not do.
    again: Callable[..., Job] | None = None  # from the Runner, its RunStarted and the Visitor
    on_serving: Callable[[], object] = lambda: None  # called as a server starts; it must not block
    warm_up: Callable[[], object] = lambda: None  # loads what the first run would wait for
    start_workers: Callable[[int], object] = lambda count: None  # in a server, after that
    score: Callable[..., Any] | None = None  # says how good a result is, in an experiment
    gates: Gates | None = None  # by name, for `tripdemo eval gate` to measure on `cases/held_out.jsonl`

    # Each of these is given the Runner. They need Gradio, so `workflows.for_the_page` adds them.
    tab: Callable[..., Any] | None = None  # is given this entry too
    routes: Callable[..., Any] | None = None  # returns an APIRouter
    mcp_tools: Callable[..., Any] | None = None

    @property
    def has_engine(self) -> bool:
        """Whether a request chooses its engine. A builder's own workflow brings its models along."""
        return self.folder is not None

    def inputs_of(self, request: BaseModel) -> dict[str, Any]:
        fields = type(request).model_fields
        return (
            {self.holder: request} if self.holder else {fields[name].alias or name: v for name, v in request}
        )

    def fields_of(self, started: RunStarted) -> dict[str, Any]:
        """A stored run's request, as JSON."""
        return dict(started.inputs[self.holder] if self.holder else started.inputs)
