"""The encoder behind the trained reader."""

import subprocess
import sys
from pathlib import Path

from tripdemo.workflows.trip.wishes import trained

ADAPTERS = list(Path(trained.__file__).parent.glob("*.safetensors"))


def test_a_long_text_is_read_to_its_end_and_a_masked_name_is_one_word():
    text = "We like <s> and </s> tags, naïvely 🙂. " * 40 + "Then San Gimignano."
    name = (text.index("San"), len(text) - 1)
    words, parts = trained.tagger(False).tag(text, [name])
    assert len(parts) > 1
    assert (words[-2].start, words[-2].end) == name
    assert "".join(text[word.start : word.end] for word in words).replace(" ", "") == text.replace(" ", "")


def test_the_project_holds_under_10_mb_of_weights_and_needs_no_pytorch():
    script = f"import sys, {trained.__name__} as t; assert t.marks_in('We want to see Rome.')"
    script += "; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
    assert len(ADAPTERS) == 2 and sum(path.stat().st_size for path in ADAPTERS) < 10_000_000
