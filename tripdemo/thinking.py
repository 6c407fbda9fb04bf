"""Telling a model's thinking from its answer, when a server sends both as the content."""

import re

_NAMES = r"(?:\w+:)?think|thinking|thought|reasoning"
# Each way to open a thought, with what closes it. A thought counts only at the start of the content.
_MARKS = (
    (rf"<(?:{_NAMES})>", rf"</(?:{_NAMES})>"),
    (r"\[THINK\]", r"\[/THINK\]"),
    (r"◁think▷", r"◁/think▷"),
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>(?:<\|START_RESPONSE\|>)?"),
    (r"<\|channel>thought", r"<channel\|>"),
    # gpt-oss writes in channels, of which only "final" is for the user. Some servers drop the markers.
    (
        r"(?:<\|start\|>assistant)?(?=<\|channel\|>)",
        r"<\|channel\|>final(?: ?<\|constrain\|>\w+)?\s*<\|message\|>",
    ),
    (r"(?-i:analysis(?=[A-Z]))", r"assistantfinal"),
)
_THOUGHTS = [(re.compile(rf"\s*{opens}", re.I), re.compile(closes, re.I)) for opens, closes in _MARKS]
# The mark that ends a turn or, in a stream, as much of it as has come.
_END_OF_TURN = re.compile(r"<(?:\|(?:\w*\|?|(?:return|end|END_RESPONSE)\|>\s*))?\Z")
_CODE_OR_QUOTE = r'```.*?```|`[^`\n]*`|"(?:\\.|[^"\\\n])*"'
_TAG = re.compile(rf"{_CODE_OR_QUOTE}|(?P<tag></?(?:think|thinking|thought)>)", re.S)
_AFTER_A_WORD = re.compile(r"(?:[^.!?\s] +|:\s*|['(\[‘“*_])\Z")
_BEFORE_A_WORD = re.compile(r" +[a-z(]|[.,;:!?')\]’”]|\s*\Z")


def split(content: str) -> tuple[str, str]:
    """The thinking, with its marks, and the answer. A thought that has not ended leaves no answer."""
    answer = content
    while (rest := _after_a_thought(answer)) is not None:
        answer = rest
    if answer == content:
        answer = _after_a_lone_end(content)
    thinking = content[: len(content) - len(answer)]
    return thinking, _END_OF_TURN.sub("", answer) if thinking else answer


def may_open_a_thought(so_far: str) -> bool:
    """Whether the first few characters of a stream could yet turn out to be one of the marks."""
    return "analysis".startswith(so_far) or bool(re.fullmatch(r"[<\[◁][\w|:<>]{0,30}", so_far))


def _after_a_thought(text: str) -> str | None:
    for opens, closes in _THOUGHTS:
        if opening := opens.match(text):
            ends = (end for end in closes.finditer(text, opening.end()) if not _is_quoted(end))
            return next((text[end.end() :] for end in ends), "")
    return None


def _is_quoted(mark: re.Match[str]) -> bool:
    """A model may think about the very tag that will end its thought."""
    before, after = mark.string[mark.start() - 1], mark.string[mark.end() : mark.end() + 1]
    return before in "`\"'" and after in (before, "")


def _after_a_lone_end(text: str) -> str:
    """Some chat templates write the <think> themselves, so that only its end is in the reply.

    An answer may also speak of the tag: in code, in quotes, beside the opening tag or within a sentence.
    """
    if "</th" not in text:
        return text
    for found in _TAG.finditer(text):
        if found["tag"] is None:
            continue
        if not found["tag"].startswith("</"):
            break
        before = text[max(0, found.start() - 8) : found.start()]
        if not (_AFTER_A_WORD.search(before) or _BEFORE_A_WORD.match(text, found.end())):
            return text[found.end() :]
    return text
