"""A static Space: recorded runs in the whole viewer, with no server."""

import asyncio
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tripdemo.errors import InvalidRequest, TripdemoError
from tripdemo.loading import load_workflow
from tripdemo.publishing.space import Space, readme
from tripdemo.runs import Progress, Runner, Visitor
from tripdemo.runs.entry import Entry
from tripdemo.runs.own import entry_of
from tripdemo.runs.recordings import recordings
from tripdemo.runs.run import IMPORTED
from tripdemo.settings import Settings, load_settings
from tripdemo.store.runs import Heading
from tripdemo.trace import Event
from tripdemo.views import assets
from tripdemo.views.offline import snapshot
from tripdemo.views.templating import renderer
from tripdemo.web.widgets.panels import panel_maker

_ABOUT = (
    "Recorded runs of a team of agents. Open one to read its votes, look inside each step, and replay it."
)
_RECORDED = "A recording of a real run, with its true times."


def gallery_space(title: str, target: str | None, chosen: Iterable[str], own: list[Entry]) -> Space:
    """The `chosen` runs, by id, link or file. With none, the `target`'s examples or `own` recordings."""
    runs = asyncio.run(_runs(target, list(chosen), own))
    files = {
        "README.md": readme(title, _ABOUT, sdk="static", app_file="index.html"),
        "gallery/viewer.css": assets.style().encode(),
        "gallery/viewer.js": assets.script().encode(),
        "gallery/plotly.min.js": assets.plotly_script().encode(),
    }
    listed = []
    for number, run in enumerate(runs, 1):
        shown = "".join(snapshot(run.trace, panel_maker(run), run.heading.label or _RECORDED))
        # A script, since a page that was opened from a disk may not fetch a file.
        files[f"gallery/run-{number}.js"] = f"tripdemoGallery({number}, {shown});\n".encode()
        listed.append((number, run.entry.label if run.entry else run.heading.workflow, run.heading.title))
    page = renderer("tripdemo.publishing")("gallery.html", title=title, about=_ABOUT, runs=listed)
    return Space("static", files | {"index.html": page.encode()})


async def _runs(target: str | None, chosen: list[str], own: list[Entry]) -> list[Progress]:
    entry = entry_of(load_workflow(target)) if target else None
    runner = Runner(load_settings(), [entry] if entry else own)
    try:
        if entry and not chosen:
            return await _examples(entry)
        shipped = (heading.id for each in runner.entries.values() for heading in recordings(each).values())
        return [run for name in chosen or shipped for run in await _named(runner, name)]
    finally:
        await runner.close()


async def _named(runner: Runner, name: str) -> list[Progress]:
    if imported := await asyncio.to_thread(_in_file, Path(name), runner.settings):
        return imported
    if run_id := re.search("[0-9a-f]{32}", name):
        return [await runner.load(run_id[0], Visitor(host=True))]
    raise InvalidRequest(f"--run {name}: that is neither a file nor a run's id or link.")


def _in_file(file: Path, settings: Settings) -> list[Progress]:
    from tripdemo.importing import read_traces

    traces = read_traces(file.read_bytes(), settings.prices) if file.is_file() else []
    return [_progress(events, file.name, IMPORTED) for events in traces]


async def _examples(entry: Entry) -> list[Progress]:
    if not (entry.examples and entry.request and entry.build):
        raise InvalidRequest(
            f"{entry.name} has no examples to record. Give it some, or name runs with --run."
        )
    runs = []
    for title, fields in entry.examples.items():
        request, events = entry.request.model_validate(fields), list[Event]()
        with suppress(Exception):  # a run that failed is shown as it went
            await entry.build(request, None).run(entry.inputs_of(request), listeners=[events.append])
        if not events:
            raise TripdemoError(f"The example “{title}” could not be started.")
        runs.append(_progress(events, title, _RECORDED))
        runs[-1].entry = entry
    return runs


def _progress(events: list[Event], title: str, label: str) -> Progress:
    progress = Progress(Heading("", None, getattr(events[0], "workflow", ""), title, time.time(), label))
    progress.extend(events)
    return progress
