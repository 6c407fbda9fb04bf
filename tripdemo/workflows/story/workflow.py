"""How the writer, the critics and the editor are wired."""

from tripdemo.errors import ModelRequired
from tripdemo.flow import (
    Adaptive,
    Loop,
    Scope,
    Sequence,
    Vote,
    Workflow,
    score_above,
    score_at_least,
    strategies,
)
from tripdemo.models import Engine
from tripdemo.workflows.story.agents import Cast, is_changed
from tripdemo.workflows.story.request import Story, StoryRequest

MAX_EDITS = 4


def build(request: StoryRequest, engine: Engine) -> Workflow:
    if engine.base is None or engine.enhanced is None:
        raise ModelRequired(f"Writing a story needs a language model. {engine.advice}")
    options, cast = request.options, Cast(engine.base, engine.enhanced, small=engine.name == "local")
    weights = {critic.name: critic.weight for critic in options.critics if options.strategy == "weighted"}
    critics = Vote(
        "critics",
        *map(cast.critic, options.critics),
        strategy=strategies.BY_NAME[options.strategy],
        weights=weights,
    )
    editor = Adaptive(
        "editor",
        base=cast.editor(engine.base),
        enhanced=cast.editor(engine.enhanced),
        when=score_above(options.escalate_above),
        guardrails=[is_changed],
        description="Rewrites the story from the critics' joined suggestions.",
    )
    review = Loop(
        "storyReviewLoop",
        critics,
        editor,
        until=score_at_least(options.threshold),
        max_revisions=MAX_EDITS,
        at_limit="best",
    )
    settings = {
        "engine": engine.name,
        "baseModel": engine.base.name,
        "enhancedModel": engine.enhanced.name,
        "threshold": options.threshold,
        "escalateAbove": options.escalate_above,
        "voting": options.strategy,
        "critics": ", ".join(f"{c.name} ×{c.weight:g}" if weights else c.name for c in options.critics),
    }
    return Workflow(
        Sequence("writeStory", cast.writer(), review),
        inputs=["request"],
        ignoring=["request.options"],
        result=_story,
        settings=settings,
    )


def _story(scope: Scope) -> Story:
    verdict, passed = scope["evaluation"], scope["outcome"].passed
    return Story(story=scope["story"], score=verdict.score, suggestions=verdict.suggestions, passed=passed)
