"""The Revisions tab: before and after, who revised and why."""

import logging
from typing import Any

from markupsafe import Markup

from tripdemo.trace.events import Revised
from tripdemo.views.differences import difference
from tripdemo.views.panel import Panel, render
from tripdemo.views.rounds import Contest
from tripdemo.views.votes import SHOWN

log = logging.getLogger(__name__)

Drawn = dict[tuple[int, int], Panel]


def revisions_panel(contests: list[Contest], drawn: Drawn) -> Panel:
    """`drawn` keeps each revision's differences from one update of a run to the next."""
    figures: dict[str, Any] = {}

    def changes(contest: Contest, revised: Revised) -> Markup:
        key = (revised.span, revised.seq)
        if key not in drawn:
            drawn[key] = _changes(contest, revised)
        figures.update(drawn[key].figures)
        return Markup(drawn[key].html)

    loops = [contest for contest in contests if contest.is_loop]
    html = render("revisions.html", loops=loops[:SHOWN], left_out=len(loops[SHOWN:]), changes=changes)
    return Panel("Revisions", html, figures)


def _changes(contest: Contest, revised: Revised) -> Panel:
    own = Panel("", "")
    if contest.candidates.revision and revised.before != revised.after:
        try:
            own = contest.candidates.revision(revised.before, revised.after)
        except Exception:  # a run that was stored long ago may hold another shape
            log.warning("A workflow could not draw a revision.", exc_info=True)
    # Every revision is drawn by the same function, so its figures' keys would clash.
    prefix = f"revision-{revised.span}-{revised.seq}-"
    html = render(
        "changes.html",
        own=Markup(str(own.html).replace('data-figure="', f'data-figure="{prefix}')),
        names=[contest.name_of(side) for side in (revised.before, revised.after) if contest.candidates.name],
        found=difference(revised.before, revised.after),
    )
    return Panel("", html, {prefix + key: figure for key, figure in own.figures.items()})
