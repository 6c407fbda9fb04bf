"""Real runs that ship with the app, for visitors who have no model: one event a line."""

from functools import cache
from pathlib import Path

from tripdemo.runs.catalog import KINDS, read_request
from tripdemo.runs.run import Progress
from tripdemo.store.runs import Heading
from tripdemo.trace.events import EVENTS, RunStarted

LABEL = "A recording of a real run on the local models, with its true times."


@cache
def _index() -> dict[str, tuple[Heading, Path]]:
    index = {}
    for path in sorted(Path(__file__).parents[1].glob("workflows/*/recorded/*.jsonl")):
        with path.open("rb") as lines:
            started = RunStarted.model_validate_json(next(lines))
        title = KINDS[started.workflow].title(read_request(started.workflow, started.inputs["request"]))
        created = started.epoch_ms / 1000
        index[started.run_id] = (
            Heading(started.run_id, None, started.workflow, title, created, LABEL, "ok"),
            path,
        )
    return index


def recordings(workflow: str) -> list[Heading]:
    return [heading for heading, _ in _index().values() if heading.workflow == workflow]


def recording(run_id: str) -> Progress | None:
    if run_id not in _index():
        return None
    heading, path = _index()[run_id]
    progress = Progress(heading, done=True)
    progress.extend(EVENTS.validate_json(b"[" + b",".join(path.read_bytes().splitlines()) + b"]"))
    return progress
