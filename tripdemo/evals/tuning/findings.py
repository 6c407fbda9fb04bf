"""What a tuning is worth on rows that it did not fit on, beside the plainer ways of judging."""

from collections.abc import Callable

import numpy as np

from tripdemo.evals.stats import Estimate, correlation, grouped_mean, share, spearman
from tripdemo.evals.tuning.bound import CONFIDENCE
from tripdemo.evals.tuning.study import Tuner, Verdicts, Way, of_judges
from tripdemo.evals.tuning.votes import Floats, Votes
from tripdemo.trace import Record

PANEL, CASCADE, BOUNDED = "panel", "cascade", "bounded"
BEST, DEAREST, MEAN = "bestJudge", "dearestJudge", "plainMean"
_Plain = dict[str, tuple[str, Floats]]


class Figures(Record):
    """Of one way of judging. Each is None where it does not apply."""

    label: str
    pass_mark: float | None = None  # on its own scale, from all the rows
    correlation: Estimate | None = None  # Spearman's, with the labels
    error: Estimate | None = None  # the mean distance from the label
    right: Estimate | None = None  # the share of its verdicts that are right
    wrongly_passed: Estimate | None = None  # the share of its verdicts that pass a bad case
    decided: Estimate | None = None  # the share of the cases that it does not hand to a person
    cost: Estimate | None = None  # of a case
    asked: dict[str, float]  # the share of the cases that each judge is asked about


class Promise(Record):
    max_error: float
    confidence: float = CONFIDENCE
    promised: bool
    labels_needed: int | None  # groups, where the rows have any


class Findings(Record):
    rows: int
    groups: int
    weights: dict[str, float]  # of the judges that are kept
    dropped: list[str]
    good: float | None
    pass_mark: float | None
    always_the_same: float | None  # the share that is right if every case gets the commoner verdict
    cascade: list[str]  # the judges, in order
    promise: Promise | None
    cost_unit: str
    held_out: dict[str, Figures]
    gains: dict[str, Estimate | None]  # paired differences, each named for its measure and its rival


def findings_of(tuner: Tuner) -> Findings:
    votes, tuned, good = tuner.votes, tuner.tuned, tuner.aim.good
    plain = _plain(votes)
    ways = _ways(tuner, plain)
    marks = {key: tuner.whole.mark_of(scores, votes.blocked) for key, (_, scores) in plain.items()}
    marks = {} if good is None else marks | {PANEL: tuner.whole.mark}
    made = {key: tuner.held_out(way) for key, (_, way) in ways.items()}

    def gain(measure: Callable[[Verdicts], Floats], ours: str, theirs: str) -> Estimate | None:
        both = ours in made and theirs in made
        return grouped_mean(measure(made[ours]) - measure(made[theirs]), votes.member) if both else None

    def right(verdicts: Verdicts) -> Floats:
        return tuner.right(verdicts).astype(float)

    def nearness(verdicts: Verdicts) -> Floats:
        return -abs(verdicts.scores - votes.labels)

    gains = {
        "correlationOverBestJudge": correlation(
            votes.labels, made[PANEL].ranks, votes.member, made[BEST].ranks
        ),
        "nearnessOverPlainMean": gain(nearness, PANEL, MEAN),
        "rightOverBestJudge": None if good is None else gain(right, PANEL, BEST),
        "cascadeRightOverDearestJudge": gain(right, CASCADE, DEAREST),
    }
    good_share, bounded = np.mean(votes.labels >= (good or 0)), tuner.aim.max_error and tuner.whole.bounded
    return Findings(
        rows=len(votes.labels),
        groups=votes.member.max() + 1,
        weights=tuned.panel.weights,
        dropped=[name for name in votes.judges if name not in (*tuned.panel.weights, *votes.veto)],
        good=good,
        pass_mark=tuned.pass_mark,
        always_the_same=None if good is None else max(good_share, 1 - good_share),
        cascade=[rung.judge for rung in tuned.ladder],
        promise=Promise(max_error=tuned.max_error, promised=bounded.promised, labels_needed=bounded.needed)
        if bounded
        else None,
        cost_unit=votes.unit,
        held_out={
            key: _figures(ways[key][0], marks.get(key), verdicts, tuner) for key, verdicts in made.items()
        },
        gains=gains,
    )


def _ways(tuner: Tuner, plain: _Plain) -> dict[str, tuple[str, Way]]:
    """Each with its label."""
    votes = tuner.votes
    ways: dict[str, tuple[str, Way]] = {PANEL: ("Tuned panel", lambda t, rows: t.by_blend(t.panel, rows))}
    if tuner.has_cascade:
        ways[CASCADE] = "Cascade", lambda t, rows: t.by_ladder(t.search.cheapest, rows)
    if tuner.aim.max_error:
        ways[BOUNDED] = (
            "Cascade, then a person",
            lambda t, rows: t.by_ladder(t.bounded.ladder, rows, hands_over=True),
        )
    # It is picked with hindsight, which favours it: one picked in each fold would be easier to beat.
    alone = (tuner.held_out(of_judges((at,))).ranks for at in range(len(votes.judges)))
    best = int(np.argmax([spearman(ranks, votes.labels) or -1 for ranks in alone]))
    ways[BEST] = f"Best judge ({votes.judges[best]})", of_judges((best,))
    if votes.costs:
        dearest = max(votes.judges, key=votes.costs.__getitem__)
        ways[DEAREST] = f"Dearest judge ({dearest})", of_judges((votes.judges.index(dearest),))
    return ways | {key: (label, _by(scores)) for key, (label, scores) in plain.items()}


def _plain(votes: Votes) -> _Plain:
    """The strategies that need no fitting, each with its label and its scores."""
    voted = np.asarray(np.isfinite(votes.scores).any(axis=1))

    def of_each_row(strategy: Callable[..., Floats]) -> Floats:
        return np.where(voted, strategy(np.where(voted[:, None], votes.scores, 0), axis=1), np.nan)

    plain = {MEAN: ("Plain mean", of_each_row(np.nanmean))}
    if (written := votes.as_written) is not None:
        plain |= {
            "median": ("Median", of_each_row(np.nanmedian)),
            "lowest": ("Lowest", of_each_row(np.nanmin)),
        }
        ran = np.isfinite(written)
        if not any(np.allclose(written[ran], scores[ran]) for _, scores in plain.values()):
            plain["asWritten"] = "The vote as written", written
    return plain


def _by(scores: Floats) -> Way:
    return lambda tuning, rows: tuning.by_scores(scores, rows)


def _figures(label: str, mark: float | None, made: Verdicts, tuner: Tuner) -> Figures:
    votes, right = tuner.votes, tuner.right(made)
    groups, decided, found = votes.member, made.decided, dict[str, Estimate | None]()
    if np.isfinite(made.ranks).all():
        found["correlation"] = correlation(votes.labels, made.ranks, groups)
        found["error"] = grouped_mean(abs(made.scores - votes.labels), groups, least=0)
    if tuner.aim.good is not None:
        found["right"] = share(right[decided], groups[decided])
        found["wrongly_passed"] = share((made.passed & ~right)[decided], groups[decided])
        found["decided"] = share(decided, groups)
    if votes.costs:
        found["cost"] = grouped_mean(made.asked @ votes.prices, groups, least=0)
    return Figures(
        label=label,
        pass_mark=mark,
        asked=dict(zip(votes.judges, made.asked.mean(axis=0), strict=True)),
        **found,
    )
