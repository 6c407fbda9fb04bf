"""The description of one workflow, from which the app makes its tab, its routes and its runs."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from tripdemo.flow import Workflow
from tripdemo.models import Engine
from tripdemo.trace import Trace
from tripdemo.trace.events import RunStarted
from tripdemo.views import Panel

if TYPE_CHECKING:
    from tripdemo.runs import Runner, Visitor


@dataclass(frozen=True)
class Job:
    """A workflow that is ready to run, with its inputs and the engine that it needs, if any."""

    workflow: Workflow
    inputs: Mapping[str, Any]
    engine: Engine | None


def later(name: str) -> Callable[..., Any]:
    """The function at "module:name", imported when it is first called, so that the page need not wait."""
    return lambda *args, **kwargs: resolve_name(name)(*args, **kwargs)


def _has_request(started: RunStarted) -> bool:
    return "request" in started.inputs and "engine" in started.settings


@dataclass(frozen=True, kw_only=True)
class Entry:
    """The app also looks in the workflow's package for `tab.Tab`, `routes.routes` and `recorded/*.jsonl`.

    Without a tab of its own, a workflow gets a form that is made from its request.
    """

    name: str  # of the top step, under which its runs are stored
    label: str
    package: str | None = None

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
    again: Callable[[Runner, RunStarted, Visitor], Awaitable[Job]] | None = None
    on_serving: Callable[[], object] = lambda: None  # called as a server starts; it must not block
    warm_up: Callable[[], object] = lambda: None  # loads what the first run would wait for

    @property
    def has_engine(self) -> bool:
        """Whether a request chooses its engine. A builder's own workflow brings its models along."""
        return self.package is not None

    @property
    def folder(self) -> Path | None:
        return Path(import_module(self.package).__path__[0]) if self.package else None

    def part(self, name: str) -> ModuleType | None:
        """A module of the workflow's package. Those that need Gradio are imported only to serve the page."""
        module = f"{self.package}.{name}"
        return import_module(module) if self.package and find_spec(module) else None

    def inputs_of(self, request: BaseModel) -> dict[str, Any]:
        fields = type(request).model_fields
        return (
            {self.holder: request} if self.holder else {fields[name].alias or name: v for name, v in request}
        )

    def fields_of(self, started: RunStarted) -> dict[str, Any]:
        """A stored run's request, as JSON."""
        return dict(started.inputs[self.holder] if self.holder else started.inputs)
