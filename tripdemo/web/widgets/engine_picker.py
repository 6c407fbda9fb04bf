"""The choice of engine, with what it entails said before anything runs."""

import asyncio

import gradio as gr

from tripdemo.runs import Runner
from tripdemo.settings import EngineName
from tripdemo.web.widgets.fragments import QUIET, fragment, render

LABELS: dict[EngineName, str] = {"rules": "Rules", "local": "Local", "openai": "OpenAI"}


class EnginePicker:
    def __init__(self, runner: Runner, *, needs_model: bool = False) -> None:
        self._runner = runner
        settings = runner.settings
        self.offered = [e for e in LABELS if e in settings.engines and not (needs_model and e == "rules")]
        default = settings.default_engine
        chosen = default if default in self.offered else next(iter(self.offered), None)
        self.engine = gr.Radio(
            [(LABELS[engine], engine) for engine in self.offered],
            value=chosen,
            label="Engine",
            elem_classes="engines",
        )
        self._note = fragment(self._describe(chosen))
        self.key = gr.Textbox(
            label="Your own API key",
            type="password",
            max_length=500,
            info="Held in memory for this visit, and sent only to the host's model endpoint.",
            visible=chosen == "openai",
        )
        self.engine.change(self._changed, self.engine, [self._note, self.key], queue=False, **QUIET)

    async def _changed(self, engine: EngineName | None) -> tuple[str, gr.Textbox]:
        return await asyncio.to_thread(self._describe, engine), gr.Textbox(visible=engine == "openai")

    def _describe(self, engine: EngineName | None) -> str:
        settings = self._runner.settings
        if engine == "rules":
            text = "No model: search and scoring over real data. Instant, and works offline."
        elif engine == "local":
            download = self._runner.engines.local_download()
            text = f"Small language models on this machine, with no key. {download or ''}"
        elif engine == "openai":
            text = f"{settings.base_model}, with {settings.enhanced_model} for the last polish."
            if not (settings.openai_api_key or settings.openai_base_url):
                text += " This host has no key, so paste your own."
        else:
            text = "This needs a language model, and this host offers none."
        return render("note", text=text)
