"""Real runs that ship with the app, for visitors who have no model: one event a line."""

from functools import cache
from pathlib import Path

from tripdemo.runs.entry import Entry
from tripdemo.runs.run import TITLE_LENGTH, Progress
from tripdemo.store.runs import Heading
from tripdemo.trace.events import EVENTS, RunStarted
from tripdemo.words import clip

LABEL = "A recording of a real run on small open models, with its true times."


def recordings(entry: Entry) -> dict[Path, Heading]:
    found = {}
    for path, started in _beginnings(entry.folder):
        fields = entry.fields_of(started)
        title = clip(
            entry.title(entry.request.model_validate(fields) if entry.request else fields), TITLE_LENGTH
        )
        found[path] = Heading(started.run_id, None, entry.name, title, started.epoch_ms / 1000, LABEL, "ok")
    return found


@cache
def _beginnings(folder: Path | None) -> list[tuple[Path, RunStarted]]:
    found = []
    for path in sorted(folder.glob("recorded/*.jsonl")) if folder else ():
        with path.open("rb") as lines:
            found.append((path, RunStarted.model_validate_json(next(lines))))
    return found


def play(path: Path, heading: Heading) -> Progress:
    progress = Progress(heading, done=True)
    progress.extend(EVENTS.validate_json(b"[" + b",".join(path.read_bytes().splitlines()) + b"]"))
    return progress
