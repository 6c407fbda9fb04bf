"""A row of fields for each critic, with buttons that add and remove rows."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import gradio as gr

from tripdemo.web.widgets.pane import AT_ONCE
from tripdemo.workflows.story.request import MAX_CRITICS, Critic

_KEYS = ("name", "weight", "brief")
_IDEAS = {
    "ending": "an ending that feels earned",
    "character": "people who want something, and who seem real",
    "humour": "wit, and whether the jokes land",
    "clarity": "whether a reader always knows who does what",
    "setting": "a place that one can see, hear and smell",
    "pace": "no sentence that could be cut",
}


class CriticsForm:
    """Every row exists from the start, and the first `count` of them are shown."""

    def __init__(self, critics: Sequence[Critic]) -> None:
        self.count = gr.Number(len(critics), precision=0, visible=False)
        self._rows: list[tuple[gr.Group, gr.Button, dict[str, Any]]] = []
        for at in range(MAX_CRITICS):
            critic = critics[at].model_dump() if at < len(critics) else {}
            with gr.Group(visible=bool(critic), elem_classes="critic") as group:
                with gr.Row():
                    name = gr.Textbox(
                        critic.get("name"), label=f"Critic {at + 1}", max_lines=1, min_width=120, scale=2
                    )
                    weight = gr.Number(critic.get("weight"), label="Weight", step=0.5, min_width=80, scale=1)
                brief = gr.Textbox(critic.get("brief"), label="Looks for", max_lines=4)
                remove = gr.Button(f"Remove critic {at + 1}", size="sm")
            self._rows.append((group, remove, dict(zip(_KEYS, (name, weight, brief), strict=True))))
        self._add = gr.Button("Add a critic", size="sm")
        self.fields = [field for _, _, fields in self._rows for field in fields.values()]
        self.weights = [fields["weight"] for _, _, fields in self._rows]
        self.layout = [self._add, *(part for group, remove, _ in self._rows for part in (group, remove))]

        values = [self.count, *self.fields]
        outputs = [*values, *self.layout]
        self.resizes = [self._add.click(self._with_one_more, values, outputs, **AT_ONCE)]
        for at, (_, remove, _) in enumerate(self._rows):
            self.resizes.append(remove.click(partial(self._without, at), values, outputs, **AT_ONCE))

    def read(self, count: int, *values: Any) -> list[dict[str, Any]]:
        rows = zip(*[iter(values)] * len(_KEYS), strict=True)
        return [dict(zip(_KEYS, row, strict=True)) for row in rows][:count]

    def fill(self, critics: Sequence[Mapping[str, Any]]) -> dict[Any, Any]:
        count = len(critics)
        values: dict[Any, Any] = {self.count: count, self._add: gr.update(interactive=count < MAX_CRITICS)}
        for at, (group, remove, fields) in enumerate(self._rows):
            values |= {group: gr.update(visible=at < count), remove: gr.update(interactive=count > 1)}
            if at < count:
                values |= {field: critics[at][key] for key, field in fields.items()}
        return values

    async def _with_one_more(self, *values: Any) -> dict[Any, Any]:
        critics = self.read(*values)
        taken = {str(critic["name"]).strip().casefold() for critic in critics}
        ideas = [{"name": name, "weight": 1, "brief": _IDEAS[name]} for name in _IDEAS if name not in taken]
        return self.fill([*critics, *ideas[:1]][:MAX_CRITICS])

    async def _without(self, at: int, *values: Any) -> dict[Any, Any]:
        critics = self.read(*values)
        return self.fill(critics[:at] + critics[at + 1 :] or critics)
