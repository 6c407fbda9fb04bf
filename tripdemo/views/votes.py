"""The Votes tab: each vote with its reason, and each judge's scores by round against the pass mark."""

import itertools
from typing import Any

from tripdemo.trace import Span
from tripdemo.views.evaluations import Mark
from tripdemo.views.panel import Panel, plotly_text, render
from tripdemo.views.rounds import Contest
from tripdemo.words import clip

SHOWN = 40
_JUDGE_COLOURS = ("#3b82f6", "#ec4899", "#84a80b", "#f97316", "#0ea5c6", "#a16207")
_JUDGE_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "pentagon", "star")


def votes_panel(contests: list[Contest], marks: dict[Span, list[Mark]], *, forkable: bool) -> Panel:
    shown = contests[:SHOWN]
    figures = {
        f"scores-{contest.span.id}": _figure(contest)
        for contest in shown
        if contest.is_loop and any(r.score is not None for r in contest.rounds)
    }
    html = render(
        "votes.html",
        contests=shown,
        left_out=len(contests) - len(shown),
        figures=figures,
        forkable=forkable,
        marks=marks,
        most=SHOWN,
    )
    return Panel("Votes", html, figures)


def _figure(contest: Contest) -> dict[str, Any]:
    polls = [poll for round in contest.rounds for poll in round.polls]
    judges = list(dict.fromkeys(seat.judge for poll in polls if not poll.is_tuned for seat in poll.seats))
    scale = next((poll.tally.scale for poll in polls if poll.is_tuned and poll.tally), contest.scale)
    data = []
    looks = zip(itertools.cycle(_JUDGE_COLOURS), itertools.cycle(_JUDGE_SYMBOLS))
    for place, (judge, (colour, symbol)) in enumerate(zip(judges, looks, strict=False)):
        # Side by side, so that equal votes do not hide each other or the round's score.
        aside = -0.04 - 0.16 * (len(judges) - 1 - place) / max(len(judges), 4)
        cast = [
            (r.number + aside, v.score, v.at) for r in contest.rounds for v in r.votes if v.judge == judge
        ]
        look = {
            "marker": {"color": colour, "symbol": symbol, "size": 8},
            "line": {"color": colour, "width": 1.5},
        }
        data.append(points(contest, judge, cast) | {"mode": "lines+markers", **look})
    data.append(score_line(contest, "round score", "var(--td-accent)"))
    lines = [
        (contest.threshold, "passes at", "var(--td-good)"),
        (contest.escalation, "escalation line", "var(--td-violet)"),
    ]
    return scores_figure(data, lines, max(round.number for round in contest.rounds), scale)


def points(contest: Contest, name: str, scores: list[tuple[float, float, float]]) -> dict[str, Any]:
    """A trace of (round, score, time). A replay hides the points whose time has not come."""
    label = plotly_text(clip(name, 28))
    return {
        "type": "scatter",
        "name": label,
        "x": [round for round, _, _ in scores],
        "y": [score for _, score, _ in scores],
        "meta": {"at": [at for _, _, at in scores]},
        "text": [contest.text(score) for _, score, _ in scores],
        "hoverinfo": "name+text",
        "cliponaxis": False,
    }


def score_line(contest: Contest, name: str, colour: str) -> dict[str, Any]:
    scores = [(r.number, r.score, r.verdict.at) for r in contest.rounds if r.verdict and r.score is not None]
    # Each label keeps clear of the line to the next round.
    rises = [later[1] > earlier[1] for earlier, later in itertools.pairwise(scores)]
    return points(contest, name, list(scores)) | {
        "mode": "lines+markers+text",
        "textposition": [*("bottom right" if rise else "top right" for rise in rises), "middle right"],
        "textfont": {"color": colour, "size": 13, "weight": 700},
        "line": {"color": colour, "width": 3},
        "marker": {"color": colour, "size": 12, "line": {"color": "var(--td-bg)", "width": 2}},
    }


def scores_figure(
    data: list[dict[str, Any]],
    lines: list[tuple[float | None, str, str]],
    rounds: int,
    scale: tuple[float, float] | None,
) -> dict[str, Any]:
    """Scores by round, with a dashed line for each (score, words, colour) that has a score."""
    drawn = [(level, words, colour) for level, words, colour in lines if level is not None]
    rules = [
        {
            "type": "scatter",
            "name": f"{words} {level:g}",
            "x": [0.5, rounds + 0.5],
            "y": [level, level],
            "mode": "lines",
            "line": {"color": colour, "width": 1.5, "dash": "dash" if place == 0 else "dot"},
            "hoverinfo": "skip",
        }
        for place, (level, words, colour) in enumerate(drawn)
    ]
    levels = [y for trace in (*data, *rules) for y in trace["y"]] or [0]
    low, high = min(levels), max(*levels, scale[1] if scale else levels[0])
    air = (high - low) * 0.12 or 1
    ticks = list(range(1, rounds + 1, rounds // 8 + 1))
    axis = {"fixedrange": True, "zeroline": False}
    return {
        "data": rules + data,
        "layout": {
            "height": 270 if rounds > 1 else 230,
            "margin": {"l": 32, "r": 8, "t": 8, "b": 28},
            "xaxis": axis
            | {
                "range": [0.5, rounds + 0.5],
                "tickvals": ticks,
                "ticktext": [f"Round {tick}" if rounds < 6 else str(tick) for tick in ticks],
                "showgrid": False,
            },
            "yaxis": axis | {"range": [low - air, high + air]},
            "showlegend": True,
            "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "font": {"size": 11}},
            "hovermode": "closest",
        },
    }
