"""The form that runs the shown run again from one of its rounds."""

from typing import Any

import gradio as gr

from tripdemo.fields import VOTING
from tripdemo.runs import Progress, Run, Runner, Visitor
from tripdemo.settings import EngineName
from tripdemo.trace.events import RoundDecided
from tripdemo.web.widgets.engine_picker import LABELS
from tripdemo.web.widgets.fragments import action_of, choices

_SAME = ("Unchanged", "")
# An escalation score at either end of the scale is how a request pins the reviser to one model.
_REVISERS = [_SAME, ("Always the base model", "10"), ("Always the enhanced model", "0")]


class ForkForm:
    def __init__(self, runner: Runner, engines: list[EngineName]) -> None:
        self._runner = runner
        with gr.Accordion("Fork this run", open=False, visible=False, elem_classes="fork") as self._box:
            with gr.Row():
                self._round = gr.Dropdown([], label="From round", allow_custom_value=True, min_width=130)
                self._options = {
                    "threshold": gr.Textbox(label="New threshold", placeholder="Unchanged", min_width=130),
                    "voting": _choice("New strategy", choices(VOTING)),
                }
            with gr.Row():
                self._options["engine"] = _choice("New engine", [(LABELS[e], e) for e in engines])
                self._options["escalateAbove"] = gr.Dropdown(_REVISERS, value="", label="Reviser's model")
                self._candidate = gr.Dropdown(
                    [_SAME], value="", label="Your own pick", allow_custom_value=True
                )
            self.button = gr.Button("Run the fork")
        self.inputs = [self._round, self._candidate, *self._options.values()]
        self.outputs = [self._box, *self.inputs]

    async def start(self, visitor: Visitor, shown: str, round: Any, candidate: str, *values: Any) -> Run:
        options = {name: value for name, value in zip(self._options, values, strict=True) if value}
        number = int(round) if str(round).strip().isdecimal() and len(str(round)) < 5 else 0
        return await self._runner.fork(shown, visitor, number, options, candidate or None)

    async def open_at(self, event: gr.EventData) -> Any:
        action, round = action_of(event)
        return {self._box: gr.Accordion(open=True), self._round: round} if action == "fork" else gr.skip()

    def fit(self, progress: Progress | None) -> dict[Any, Any]:
        """Offer this run's rounds, and the options that its workflow has."""
        kind = progress.entry if progress and progress.done and progress.forkable else None
        if (
            progress is None
            or kind is None
            or kind.request is None
            or (started := progress.trace.started) is None
        ):
            return {self._box: gr.Accordion(visible=False)}
        rounds = [str(event.round) for event in progress.events if isinstance(event, RoundDecided)]
        request = kind.request.model_validate(kind.fields_of(started))
        known = request.model_dump(by_alias=True)["options"] if kind.has_engine else {}
        picks = [_SAME, *kind.choices(request)] if kind.choices else []
        return {
            self._box: gr.Accordion(visible=bool(rounds)),
            self._round: gr.update(choices=rounds, value=rounds[0] if rounds else None),
            self._candidate: gr.update(choices=picks, value="", visible=bool(picks)),
            **{field: gr.update(visible=name in known, value="") for name, field in self._options.items()},
        }


def _choice(label: str, others: list[tuple[str, Any]]) -> gr.Dropdown:
    return gr.Dropdown([_SAME, *others], value="", label=label)
