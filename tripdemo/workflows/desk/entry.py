"""The booking desk, as the app knows it."""

from pathlib import Path

from tripdemo.runs.entry import Entry
from tripdemo.workflows.desk.policies import in_each_way
from tripdemo.workflows.desk.runs import DeskRuns
from tripdemo.workflows.desk.view import decision_panel
from tripdemo.workflows.desk.workflow import WORKFLOW

ENTRY = Entry(
    name=WORKFLOW,
    label="Desk",
    folder=Path(__file__).parent,
    title=lambda request: request.get("message") or request["userRequest"],
    again=lambda runner, started, visitor: DeskRuns(runner).again(started, visitor),
    panel=decision_panel,
    gates=in_each_way,
    owns=lambda started: "gate" in started.settings,
)
