"""The code workflow, as the app knows it."""

from pathlib import Path

from tripdemo.runs.entry import Entry
from tripdemo.workflows.codegen.request import CodeRequest
from tripdemo.workflows.codegen.view import code_panel
from tripdemo.workflows.codegen.workflow import build

ENTRY = Entry(
    name="generateCode",
    label="Code",
    folder=Path(__file__).parent,
    request=CodeRequest,
    build=build,
    title=lambda request: request.input,
    button="Generate Code",
    examples={
        "Palindromes": {"input": "Write is_palindrome(text), which ignores case, spaces and punctuation."},
        "Merge intervals": {"input": "Write merge(intervals), which merges overlapping (start, end) pairs."},
        "Split a bill": {
            "input": "Write split(cents, people), which returns whole shares that add up to cents."
        },
    },
    needs_model=True,
    local_note="The local models can write a short, well-known function. Their reviewer is unreliable: it "
    "has approved wrong code and rejected correct code. Only the check that the code parses is certain.",
    panel=code_panel,
)
