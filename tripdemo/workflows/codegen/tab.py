"""The form for code generation."""

from types import MappingProxyType

import gradio as gr

from tripdemo.web.writing_tab import WritingTab


class CodeTab(WritingTab):
    workflow, field, button = "generateCode", "input", "Generate Code"
    examples = MappingProxyType(
        {
            "Palindromes": "Write is_palindrome(text), which ignores case, spaces and punctuation.",
            "Merge intervals": "Write merge(intervals), which merges overlapping (start, end) pairs.",
            "Split a bill": "Write split(cents, people), which returns whole shares that add up to cents.",
        }
    )
    small_models = (
        "The local models can write a short, well-known function. Their reviewer is unreliable: it has "
        "approved wrong code and rejected correct code. Only the check that the code parses is certain."
    )

    def _text_field(self) -> gr.Textbox:
        return gr.Textbox(
            label="Task",
            info="A model writes Python, code checks that it parses, and a model reviews it.",
            placeholder="Write a function that…",
            lines=4,
            max_lines=14,
        )
