import pytest
from hypothesis import given
from hypothesis import strategies as st

from tripdemo.views import plotly_text, score_text
from tripdemo.views.differences import difference
from tripdemo.words import dollars, elapsed


@pytest.mark.parametrize(
    ("score", "line", "text"),
    [
        (7.46, 7.5, "7.46"),
        (7.4999, 7.5, "7.49"),
        ((9.7 + 8.6 + 4.2) / 3, 7.5, "7.5"),
        (6.004, 6, "6.004"),
        (7.556, 7.555, "7.556"),
        (8.2, None, "8.2"),
        (100, 80, "100"),
        (0, None, "0"),
    ],
)
def test_scores(score, line, text):
    assert score_text(score, line) == text


@given(st.integers(0, 10**6), st.integers(0, 10**6))
def test_a_score_is_shown_on_its_true_side_of_the_line(score, line):
    score, line = 7 + score / 10**6, 7 + line / 10**6
    assert (float(score_text(score, line)) >= round(line, 6)) == (score >= line)


def test_times_and_money():
    assert [elapsed(ms) for ms in (0.123, 4.56, 999.6, 119_600)] == [
        "0.12 ms",
        "4.6 ms",
        "1.0 s",
        "2 min 0 s",
    ]
    amounts = (None, 0, 2e-9, 0.0002, 0.5, 1234.5)
    assert [dollars(usd) for usd in amounts] == [
        "unknown",
        "$0.00",
        "under $0.000001",
        "$0.0002",
        "$0.50",
        "$1,234.50",
    ]


def test_plotly_gets_no_tags():
    assert plotly_text('<a href="x">R&D</a>') == '&lt;a href="x"&gt;R&amp;D&lt;/a&gt;'


def test_structures_differ_by_field():
    found = difference(
        {"car": {"bootLitres": 300, "seats": 5}, "old": True}, {"car": {"bootLitres": 520, "seats": 5}}
    )
    assert [(c.name, c.before, c.after) for c in found.changes] == [
        ("car › boot litres", "300", "520"),
        ("old", "yes", "—"),
    ]
    assert found.unchanged == {"car › seats": "5"}


def test_prose_differs_by_word():
    [change] = difference("The old cat sat down.\n\nThe end.", "The young cat sat down.\n\nThe end.").changes
    assert [piece for piece in change.pieces if piece[0] != "same"] == [("del", " old"), ("ins", " young")]


def test_code_differs_by_line_and_keeps_its_indentation():
    [change] = difference("def f(x):\n    return x", "def f(x):\n    return x + 1").changes
    assert change.pieces == [("same", "def f(x):"), ("del", "    return x"), ("ins", "    return x + 1")]


@given(*[st.text("ab ,'\n猫", min_size=61)] * 2)
def test_the_pieces_of_a_text_join_up_to_both_versions(before, after):
    for change in difference(before, after).changes:
        if change.style == "words":
            assert "".join(text for mark, text in change.pieces if mark != "ins") == before
            assert "".join(text for mark, text in change.pieces if mark != "del") == after
