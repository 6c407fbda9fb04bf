"""Everything that the browser needs to show a run, in a form that is cheap to make and send again."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from tripdemo.trace import Node, Trace
from tripdemo.trace.events import Noted
from tripdemo.trace.plain import plain_text
from tripdemo.views.evaluations import evaluations
from tripdemo.views.explanation import explain_panel
from tripdemo.views.frames import PanelOf, frames
from tripdemo.views.panel import Candidates, Panel, pack
from tripdemo.views.progress import status_line
from tripdemo.views.result import question_html
from tripdemo.views.revisions import Drawn, revisions_panel
from tripdemo.views.rounds import contests, events_of
from tripdemo.views.spans import SpanTable, critical_path
from tripdemo.views.topology import topology_json
from tripdemo.views.usage import spending
from tripdemo.views.votes import votes_panel
from tripdemo.words import clip, counted


@dataclass
class _Memory:
    """What was worked out for a trace at its last update."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    table: SpanTable = field(default_factory=SpanTable)
    changes: Drawn = field(default_factory=dict)
    topology: str = ""
    version: object = None
    body: dict[str, Any] = field(default_factory=dict)


_memories: WeakKeyDictionary[Trace, _Memory] = WeakKeyDictionary()


def view(
    trace: Trace,
    *,
    panel: Panel | PanelOf | None = None,
    now_ms: float | None = None,
    label: str | None = None,
    status: str | None = None,
    progress: float | None = None,
    topology: Node | None = None,
    forkable: bool = False,
    replayable: bool = False,
) -> dict[str, Any]:
    """A run, whole or so far. Extending the same `trace` between calls lets most of the work be kept.

    `now_ms` is the time since the run began, and `label` a banner such as "A recording". `status` replaces
    the status line, and `progress` is a fraction to go with it. `topology` is shown until a run begins.
    `forkable` gives each round a button that reports the action "fork" with the round's number.
    `panel` may be a function of the trace. `replayable` then adds that tab's earlier states, for the replay.
    """
    replay = pack(frames(trace, panel)) if replayable and callable(panel) else None
    panel = panel(trace) if callable(panel) else panel
    candidates = panel.candidates if panel else {}
    memory = _memories.setdefault(trace, _Memory())
    spans = list(trace.spans.values())
    root = trace.started.topology if trace.started else topology
    with memory.lock:
        changes = sum(len(span.events) + (span.ended.seq + 2 if span.ended else 1) for span in spans)
        version = (
            changes,
            id(root),
            id(trace.started),
            id(trace.ended),
            len(trace.resumed),
            forkable,
            *candidates,
        )
        if version != memory.version or trace.started is None:
            if root and not (memory.topology and memory.body.get("run")):
                memory.topology = topology_json(root)
            memory.body, memory.version = _body(trace, root, memory, candidates, forkable), version
        body = memory.body
    idle = "starting" if status else "empty"
    return body | {
        "state": trace.ended.status if trace.ended else "running" if trace.started else idle,
        "status": plain_text(status or body["status"]),
        "progress": progress,
        "label": label and plain_text(label),
        "now": trace.duration_ms if trace.ended else max(now_ms or 0, trace.duration_ms),
        "panel": panel._packed if panel else None,
        "frames": replay,
        "streams": {str(s.id): plain_text(s.streamed) for s in spans if s.streamed and s.status == "running"},
    }


def _body(
    trace: Trace, root: Node | None, memory: _Memory, candidates: Mapping[str, Candidates], forkable: bool
) -> dict[str, Any]:
    found, marks = contests(trace, candidates), evaluations(trace)
    # A loop that was inferred from another program's trace only repeats: it has no candidate to judge.
    ruled = [node for node in root.walk() if node.rule] if root else []
    has_loop = any(n.kind == "loop" and n.inputs for n in ruled) or any(contest.is_loop for contest in found)
    has_votes = has_loop or any(node.kind == "vote" for node in ruled) or bool(found or marks)
    forkable = forkable and trace.ended is not None
    critical = critical_path(trace) if trace.ended else {}
    notices = [note.text for root in trace.roots for note in events_of(root, Noted) if note.topic == "import"]
    # The order matters: rows and inputs add to the table's values.
    return {
        "run": trace.started.run_id if trace.started else None,
        "status": status_line(trace, found),
        "facts": _facts(trace),
        "notices": [plain_text(clip(text, 400)) for text in list(dict.fromkeys(notices))[:10]],
        "question": plain_text(question_html(trace.question)) if trace.question else None,
        "votes": votes_panel(found, marks, forkable=forkable)._packed if has_votes else None,
        "revisions": revisions_panel(found, memory.changes)._packed if has_loop else None,
        "explain": explain_panel(trace, found, critical)._packed if root else None,
        "topology": memory.topology if root else None,
        "critical": pack(list(critical)),
        "inputs": pack(memory.table.places(trace.started.inputs) if trace.started else {}),
        "spans": memory.table.rows(trace),
        "values": list(memory.table.values),
    }


def _facts(trace: Trace) -> list[str]:
    if trace.started is None:
        return []
    spent = spending(span for span in trace.spans.values() if span.status != "running")
    # While the run goes on, the status line needs the room.
    facts = [counted(len(trace.spans), "span"), counted(spent.calls, "model call")] if trace.ended else []
    if spent.tokens != "none":
        facts.append("tokens unknown" if spent.tokens == "unknown" else f"{spent.tokens} tokens")
        facts.append("cost unknown" if spent.cost == "unknown" else spent.cost)
    if trace.started.forked_from:
        facts.append(f"a fork, {counted(trace.reused_steps, 'step')} reused")
    return facts
