"""Keys that are about to be uploaded inside a file."""

import re
from collections.abc import Iterator, Mapping

from tripdemo.publishing.space import Space

_SHORTEST = 12  # a shorter value may be in a file by chance
# Keys of OpenAI, Stripe, Hugging Face, GitHub, Groq, xAI, Google and AWS; private keys; passwords in URLs.
_A_KEY = re.compile(
    rb"(?<![\w/+-])(?:(?:sk-|sk_live_|hf_|ghp_|github_pat_|gsk_|xai-|AIza)[\w-]{20,}|AKIA[A-Z0-9]{16}\b)"
    rb"|-----BEGIN [A-Z ]*PRIVATE KEY|://[\w.%-]+:[\w.%~+-]{6,}@"
)


def leaks(space: Space, keys: Mapping[str, str]) -> Iterator[str]:
    """A sentence for each file that holds one of these `keys`, or what looks like a key. None quotes it."""
    for path, content in space.files.items():
        if path.startswith("tripdemo/"):
            continue
        values = ((name, value.strip().encode(errors="replace")) for name, value in keys.items())
        if known := next(
            (name for name, value in values if len(value) >= _SHORTEST and value in content), None
        ):
            yield f"{path} holds the value of {known}."
        elif found := _A_KEY.search(content):
            line = content.count(b"\n", 0, found.start()) + 1
            yield f"{path}, line {line}, holds what looks like a key."
