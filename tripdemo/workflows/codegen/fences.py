"""Finding the Python in a model's reply.

A Markdown parser will not do: models open a fence in mid-sentence, close it on the last line of code or
never, and write fences inside the code's own strings.
"""

import re
import textwrap

_OPENING = re.compile(r"(`{3,}|~{3,})[ \t]*([\w+#.-]*)[^`]{0,80}$")
_ONE_LINE = re.compile(r"(`+)(?:python3? |py )?([^`\n]+)\1")
_TRIPLE_QUOTE = re.compile(r"\"{3}|'{3}")
_QUOTED = re.compile(r"\"{3}|'{3}|\"(?:[^\"\\]|\\.){0,500}\"|'(?:[^'\\]|\\.){0,500}'|#.*")
_PYTHON = ("python", "python3", "py", "py3")


def code_in(reply: str) -> str:
    """The Python blocks, joined; failing those, the longest other block; failing that, the whole reply."""
    if inline := _ONE_LINE.fullmatch(reply.strip()):
        return inline[2].strip()
    found = [(language, _tidy(lines)) for language, lines in _blocks(reply)]
    blocks = [(language, code) for language, code in found if code and not code.startswith(">>>")]
    if python := [code for language, code in blocks if language in _PYTHON]:
        return "\n\n\n".join(python)
    others = [code for language, code in blocks if not language] or [code for _, code in found]
    return max(others, key=len) if others else _tidy(reply.split("\n"))


def _blocks(reply: str) -> list[tuple[str, list[str]]]:
    blocks: list[tuple[str, list[str]]] = []
    fence = string = ""
    for line in re.split(r"\r\n?|\n", reply):
        in_string = bool(string)
        bare, string = _outside_strings(line, string)
        if fence:
            if not string and bare.rstrip().endswith(fence):
                line, fence = line.rstrip().rstrip(fence[0]), ""
            blocks[-1][1].append(line)
        elif not in_string and _may_open(line) and (opening := _OPENING.search(line.rstrip()[-120:])):
            fence, string = opening[1], ""
            blocks.append((opening[2].lower(), []))
    if fence and string:
        # A string that never ends is the model's mistake, and the fence did close after all.
        lines = blocks[-1][1]
        del lines[next((at for at, line in enumerate(lines) if line.strip() == fence), len(lines)) :]
    return blocks


def _may_open(line: str) -> bool:
    """A fence begins its line, or follows a sentence: one in a line of code is part of that code."""
    before = re.split(r"```|~~~", line, maxsplit=1)[0].strip()
    return not before or (before[0].isupper() and before[-1] in ":.!" and "=" not in before)


def _outside_strings(line: str, string: str) -> tuple[str, str]:
    """The end of the line that is not inside a long string, and the quotes of the one left open."""
    at = tail = 0
    while match := (_TRIPLE_QUOTE if string else _QUOTED).search(line, at):
        at = match.end()
        if match[0] == string:
            string, tail = "", at
        elif not string and _TRIPLE_QUOTE.fullmatch(match[0]):
            string = match[0]
        elif match[0].startswith("#"):
            return line[tail : match.start()], string
    return line[tail:], string


def _tidy(lines: list[str]) -> str:
    return textwrap.dedent("\n".join(lines)).strip("\n").rstrip()
