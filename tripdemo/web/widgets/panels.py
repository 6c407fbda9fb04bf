"""A run as a pane shows it: the viewer with the workflow's own first tab, and what can be done with it."""

from contextlib import suppress
from typing import Any

from tripdemo import views
from tripdemo.errors import Forbidden, QualityNotMet, TripdemoError
from tripdemo.runs import Progress, Visitor
from tripdemo.runs.access import PRIVATE
from tripdemo.runs.run import NOT_SAVED
from tripdemo.settings import Settings
from tripdemo.store.runs import RECEIVED
from tripdemo.trace import Trace
from tripdemo.trace.events import Node, Question, RunEnded
from tripdemo.views.forms import fields_of
from tripdemo.views.frames import PanelOf
from tripdemo.web.widgets.fragments import render


def panel_maker(progress: Progress) -> PanelOf:
    """A workflow with no first tab of its own gets Result. A trace from elsewhere opens on its timeline."""

    def panel(trace: Trace) -> views.Panel | None:
        if progress.entry:
            return progress.entry.panel(trace) or views.result_panel(trace)
        if progress.resembles:
            with suppress(Exception):  # the file may say anything, and the other tabs still show it
                return progress.resembles.panel(trace) or views.result_panel(trace)
        return None if progress.heading.label else views.result_panel(trace)

    return panel


def panel_of(progress: Progress) -> views.Panel | None:
    return panel_maker(progress)(progress.trace)


def before_any_run(status: str, topology: Node | None = None) -> dict[str, Any]:
    """Given to `view` itself, a status would mean that a run is starting."""
    return views.view(Trace(), topology=topology) | {"status": status}


def trouble(error: TripdemoError) -> dict[str, Any]:
    return views.view(Trace(), status=error.message) | {"state": "failed", "done": True}


def view_of(progress: Progress, settings: Settings, visitor: Visitor) -> dict[str, Any]:
    started, ended = progress.trace.started, progress.trace.ended
    is_theirs = visitor.owns(progress.heading) and progress.heading.label is None
    own = {"done": progress.done, "can": {"stop": is_theirs and not progress.done}}
    own["inert"] = progress.imported  # the buttons of its first tab would act on a run of this app's
    if started is None:
        if progress.error:
            return trouble(progress.error) | {"refused": True}
        text, fraction = progress.waiting or ("Starting…", None)
        return views.view(Trace(), status=text, progress=fraction) | own
    # Until it is done, the run is still being saved, and nothing can be made from it.
    forkable = progress.forkable and progress.done
    shown = views.view(
        progress.trace,
        panel=panel_of(progress),
        now_ms=progress.now_ms,
        label=progress.heading.label,
        # A span is sent only once it has ended, so nobody can be named as working.
        status="Waiting for more spans…" if progress.heading.label == RECEIVED and not ended else None,
        forkable=progress.forkable,
    )
    original = started.forked_from if progress.done and progress.entry else None
    if ended and progress.done and progress.entry:
        goes_on = is_theirs and bool(forkable or progress.entry.again)
        own["can"] = {
            "edit": forkable,
            "rate": True,
            "answer": goes_on and ended.question and _answer_form(ended.question),
            "resume": goes_on and _resumable(ended) and not progress.refusal,
        }
    if ended and ended.question and not (is_theirs or progress.heading.label):
        own["notices"] = [*shown["notices"], "Only the visitor who started this run can answer it."]
    share = render(
        "share",
        run=progress.heading.id,
        base=settings.space_url or "",
        saved=progress.saved,
        private=progress.heading.label in PRIVATE,
        not_saved=NOT_SAVED,
        lasts=_lasts(progress, settings),
        forkable=forkable and shown["revisions"],
        original=original,
    )
    return (
        shown
        | own
        | {"original": original, "share": share, "refused": progress.done and bool(progress.refusal)}
    )


def _answer_form(question: Question) -> dict[str, Any]:
    return {"id": question.id, "fields": [vars(field) for field in fields_of(question.reply_schema)]}


def _resumable(ended: RunEnded) -> bool:
    """A loop that reached its limit would only reach it again, and a guest's fork be refused again."""
    is_final = ended.error is not None and ended.error.code in (QualityNotMet.code, Forbidden.code)
    return ended.status in ("failed", "cancelled", "interrupted") and not is_final


def _lasts(progress: Progress, settings: Settings) -> str:
    # A run that was read from the database has the term that it was stored with.
    days = (progress.heading.term or 0) / 86_400 if progress.heading.touched else settings.days_kept
    lasts = (
        f"{days:g} day{'' if days == 1 else 's'} from the run’s end" if days else "until the run is deleted"
    )
    on_lost_disk = settings.space_host and not settings.database_url
    return lasts + (", or until this Space restarts" if on_lost_disk else "")
