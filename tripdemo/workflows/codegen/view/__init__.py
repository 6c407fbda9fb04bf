"""The Code tab of the viewer."""

from markupsafe import Markup

from tripdemo.trace import Trace
from tripdemo.views import Panel
from tripdemo.views.drafts import Draft, draft_of
from tripdemo.views.templating import renderer

_render = renderer(__name__)
_LONGEST_HIGHLIGHTED = 20_000


def code_panel(trace: Trace) -> Panel:
    asked = trace.started.inputs["request"]["input"] if trace.started else ""
    draft = draft_of(trace, "draft")
    code = _highlighted(draft) if draft else ""
    return Panel("Code", _render("code", asked=asked, draft=draft, ended=trace.ended, code=code))


def _highlighted(draft: Draft) -> str:
    if draft.writing or len(draft.text) > _LONGEST_HIGHLIGHTED:
        return draft.text
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers.python import PythonLexer

    return Markup(
        highlight(draft.text, PythonLexer(), HtmlFormatter(nowrap=True, classprefix="py-")).rstrip()
    )
