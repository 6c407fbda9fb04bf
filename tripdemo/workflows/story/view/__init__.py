"""The Story tab of the viewer."""

from tripdemo.trace import Trace
from tripdemo.views import Panel
from tripdemo.views.drafts import draft_of
from tripdemo.views.templating import renderer

_render = renderer(__name__)


def story_panel(trace: Trace) -> Panel:
    asked = trace.started.inputs["request"]["topic"] if trace.started else ""
    return Panel("Story", _render("story", asked=asked, draft=draft_of(trace, "story"), ended=trace.ended))
