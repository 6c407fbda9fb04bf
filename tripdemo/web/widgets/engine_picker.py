"""The choice of engine, with what it entails said before anything runs."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import gradio as gr

from tripdemo.errors import TripdemoError
from tripdemo.runs import Runner
from tripdemo.settings import EngineName
from tripdemo.web.widgets.fragments import QUIET, fragment, render
from tripdemo.web.widgets.problems import problem

LABELS: dict[EngineName, str] = {"rules": "Rules", "local": "Local", "openai": "OpenAI"}


class EnginePicker:
    def __init__(self, runner: Runner, *, needs_model: bool = False) -> None:
        self._runner = runner
        self._downloads: set[asyncio.Task[None]] = set()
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
        self._note.click(self._download, None, self._note, concurrency_limit=None, **QUIET)

    def refresh_on(self, *triggers: Any) -> None:
        """Another tab, or another visitor, may have downloaded the models since the note was written."""
        gr.on(triggers, self._describe, self.engine, self._note, queue=False, **QUIET)

    async def _download(self) -> AsyncIterator[str]:
        """The download goes on if the visitor leaves."""
        said = ["Starting the download"]

        def hear(text: str, fraction: float | None) -> None:
            said[0] = text if fraction is None else f"{text}: {fraction:.0%}"

        async def prepare() -> None:
            async with self._runner.engines.get("local").ready(hear):
                pass

        task = asyncio.create_task(prepare())
        self._downloads.add(task)
        task.add_done_callback(self._downloads.discard)
        while not task.done():
            yield render("note", text=said[0])
            await asyncio.wait([task], timeout=0.5)
        try:
            task.result()
        except TripdemoError as error:
            yield problem(error) + self._describe("local")
        else:
            yield self._describe("local")

    async def _changed(self, engine: EngineName | None) -> tuple[str, gr.Textbox]:
        return await asyncio.to_thread(self._describe, engine), gr.Textbox(visible=engine == "openai")

    def _describe(self, engine: EngineName | None) -> str:
        settings = self._runner.settings
        if engine == "rules":
            text = "No chat model and no key: search and scoring over real data."
        elif engine == "local":
            text = "Small language models on this machine, with no key."
            if download := self._runner.engines.local_download():
                offer = render("offers", heading="", offers=[("Download", "download", "")])
                return render("note", text=f"{text} {download}") + offer
        elif engine == "openai":
            text = f"{settings.base_model}, and the stronger {settings.enhanced_model}."
            if not (settings.openai_api_key or settings.openai_base_url):
                text += " This host has no key, so paste your own."
        else:
            text = "This needs a language model, and this host offers none."
        return render("note", text=text)
