"""The forms that run a run again: from a round of one of its loops, or from one step with a change."""

import json
from typing import Any, NamedTuple

from tripdemo.errors import InvalidRequest
from tripdemo.fields import VOTING
from tripdemo.flow import score_at_least
from tripdemo.flow.replay.fork import prompt_of
from tripdemo.runs import Progress, Runner, Visitor, reruns
from tripdemo.trace import Span
from tripdemo.views.forms import Field
from tripdemo.views.rounds import Contest, contests, leading
from tripdemo.web.widgets.engine_picker import LABELS
from tripdemo.web.widgets.panels import panel_of

_SAME = ("Unchanged", "")
_VOTING = Field("voting", "New strategy", "select", [_SAME, *((label, key) for key, label in VOTING.items())])
# An escalation score at either end of the scale is how a request pins the reviser to one model.
_ESCALATIONS = [_SAME, ("Always the base model", "10"), ("Always the enhanced model", "0")]
_REVISERS = [_SAME, ("Always the base model", "base"), ("Always the enhanced model", "enhanced")]
_MOST_LOOPS = 6


class Choices(NamedTuple):
    """What a fork of one loop can change. A request has options only for its workflow's primary loop."""

    loop: Contest
    loops: list[Contest]
    of_request: list[Field]
    of_loop: list[Field]
    candidate: list[Field]


def choices_for(runner: Runner, progress: Progress, path: str | None) -> Choices:
    entry, started = reruns.entry_of(progress)
    panel = panel_of(progress)
    loops = [loop for loop in contests(progress.trace, panel.candidates if panel else None) if loop.is_loop]
    loop = next((loop for loop in loops if loop.path == path), leading(loops))
    if loop is None:
        raise InvalidRequest("This run has no loop to fork from.")
    # A run may have skipped its primary loop, or have stopped before it.
    primary = [node.id for node in started.topology.walk() if node.primary]
    is_primary = loop.span.started.node in primary if primary else loop is leading(loops)
    request: Any = reruns.request_again(runner, progress, {}) if entry.has_engine else None
    options = request.model_dump(by_alias=True)["options"] if request else {}
    usable = [name for name in runner.settings.engines if name != "rules" or not entry.needs_model]
    of_request = [
        Field("engine", "New engine", "select", [_SAME, *((LABELS[name], name) for name in usable)])
    ]
    of_loop = _loop_fields(loop)
    if is_primary and "threshold" in options:
        escalation = Field("escalateAbove", "Reviser's model", "select", _ESCALATIONS)
        of_request, of_loop = [_threshold(loop), _VOTING, escalation, *of_request], []
    candidate = [] if entry.pick else [_own_candidate(loop)]
    if is_primary and entry.choices:
        picks = [(pick, pick) for pick in entry.choices(request)]
        candidate = [Field("candidate", "Your own pick", "line", picks, hint="Choose one, or type its name.")]
    return Choices(loop, loops, [field for field in of_request if field.name in options], of_loop, candidate)


def fork_form(runner: Runner, progress: Progress, path: str, round: str) -> dict[str, Any]:
    loop, loops, of_request, of_loop, candidate = choices_for(runner, progress, path)
    rounds = [(f"{each.number}: {loop.name_of(each.candidate)}", str(each.number)) for each in loop.rounds]
    start = Field("round", "From round", "select", rounds, round or "1", required=True)
    return {
        "title": f"Fork {loop.title}",
        "about": "A new run begins at the vote of this round. What came before it is reused.",
        "button": "Run the fork",
        "where": {"loop": loop.path},
        "loops": [(each.title, each.path) for each in loops] if len(loops) <= _MOST_LOOPS else [],
        "fields": [vars(field) for field in (start, *of_loop, *of_request, *candidate)],
    }


def _threshold(loop: Contest) -> Field:
    now = "" if loop.threshold is None else f"It was {loop.threshold:g}."
    return Field("threshold", "New threshold", "number", hint=now)


def _loop_fields(loop: Contest) -> list[Field]:
    """Only what this loop has: a pass mark, a vote by scores that was not tuned, and a choice of models."""
    rule = loop.node and loop.node.rule
    is_a_plain_mark = loop.threshold is not None and score_at_least(loop.threshold).label in (rule or "")
    fields = [_threshold(loop)] if is_a_plain_mark else []
    if any(not vote.label for each in loop.rounds if not each.is_tuned for vote in each.votes):
        fields.append(_VOTING)
    if loop.escalation is not None or any(each.choices for each in loop.rounds):
        fields.append(Field("reviser", "Reviser's model", "select", _REVISERS))
    return fields


def _own_candidate(loop: Contest) -> Field:
    is_text = all(isinstance(each.candidate, str | None) for each in loop.rounds)
    hint = f"{'' if is_text else 'As JSON. '}Leave it empty to keep that round's."
    return Field("candidate", "Your own candidate", "text" if is_text else "json", hint=hint)


def edit_form(runner: Runner, progress: Progress, visitor: Visitor, number: int) -> dict[str, Any]:
    span = step_at(progress, number)
    fields = edit_fields(runner, progress, visitor, span)
    if not fields:
        raise InvalidRequest(f"{span.name} has no single output, and asked no model.")
    kinds = [(field.name.capitalize(), field.name) for field in fields]
    choice = Field("change", "What to change", "radio", kinds, fields[0].name, required=True)
    return {
        "title": f"Edit {span.name} and run from here",
        "about": "A new run begins at this step. What came before is reused, and the two are then compared.",
        "button": "Run from here",
        "where": {"span": span.id},
        "fields": [vars(field) for field in (choice, *fields)],
    }


def step_at(progress: Progress, number: int) -> Span:
    span = progress.trace.spans.get(number)
    if span is None or span.started.node is None:
        raise InvalidRequest("This run has no such step.")
    return span


def edit_fields(runner: Runner, progress: Progress, visitor: Visitor, span: Span) -> list[Field]:
    assert progress.trace.started
    node = next((n for n in progress.trace.started.topology.walk() if n.id == span.started.node), None)
    fields = []
    if node and node.output:
        output = span.ended.writes.get(node.output) if span.ended else None
        if isinstance(output, str):
            fields.append(Field("output", "New output", "text", value=output, when="output"))
        else:
            text = "" if output is None else json.dumps(output, indent=2, ensure_ascii=False)
            hint = "As JSON, in which text stands in double quotes."
            fields.append(Field("output", "New output", "json", value=text, hint=hint, when="output"))
    if (prompt := prompt_of(progress.trace, span)) is not None:
        hint = "A {name} in braces is filled in as the step runs." if node and node.prompt else ""
        fields.append(Field("prompt", "New prompt", "text", value=prompt, hint=hint, when="prompt"))
        if models := [(name, name) for name in reruns.models_for(runner, progress, visitor)]:
            other = next((name for name, _ in models if name != span.actor), models[0][0])
            fields.append(
                Field("model", "New model", "select", models, other, f"It was {span.actor}.", when="model")
            )
    return fields
