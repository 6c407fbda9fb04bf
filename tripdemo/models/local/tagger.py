"""A small encoder that labels the words of a text: a base model from the Hub, with an adapter of our own.

The adapter's file also holds the heads, each a linear layer that answers one question about every token.
"""

import hashlib
import itertools
import json
import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open

from tripdemo.models.local import hub
from tripdemo.models.local.weights import size

Odds = dict[str, np.typing.NDArray[np.float32]]
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_WINDOW = 240  # tokens; a longer text is read in parts
_RETRY_SECONDS = 600

log = logging.getLogger(__name__)


class Word(NamedTuple):
    start: int
    end: int
    odds: Odds
    """For each head, the probability of each of its labels."""


class _Token(NamedTuple):
    id: int
    word: int
    start: int
    end: int


def _tokens(tokenizer: Any, text: str, masked: Sequence[tuple[int, int]]) -> list[_Token]:
    """The first word is read after a space, as the others are."""
    encoded, found = tokenizer.encode(f" {text}"), list[_Token]()
    for number, word, (start, end) in list(zip(encoded.ids, encoded.word_ids, encoded.offsets, strict=True))[
        1:-1
    ]:
        hidden = next((span for span in masked if span[0] < end - 1 <= span[1]), None)
        if hidden is None:
            found.append(_Token(number, word, max(0, start - 1), end - 1))
        elif not found or (found[-1].start, found[-1].end) != hidden:
            found.append(_Token(tokenizer.token_to_id("<mask>"), word, *hidden))
    return found


class Tagger:
    def __init__(self, adapter: Path, cache: Path) -> None:
        with safe_open(adapter, "numpy") as file:
            about = file.metadata()
            self._heads = {key: file.get_tensor(key) for key in file.keys() if key.startswith("heads.")}  # noqa: SIM118
        self.base: str = about["base"]
        self.labels: dict[str, list[str]] = json.loads(about["heads"])
        self._adapter, self._downloads = adapter, cache / Path(self.base).name
        self._folder = self._downloads / hashlib.sha256(adapter.read_bytes()).hexdigest()[:16]
        self.state = "it has not been downloaded yet"
        """Why it is not ready, if it is not."""
        self._next_try, self._loading = 0.0, threading.Lock()

    @property
    def ready(self) -> bool:
        return self._folder.is_dir()

    def fetch(self, *, wait: bool) -> None:
        """Download and convert it, unless that is done, is under way, or has just failed. Never raises."""
        if self.ready or time.monotonic() < self._next_try:
            return
        self._next_try = float("inf")
        if wait:
            self._fetch()
        else:
            threading.Thread(target=self._fetch, name="tripdemo-tagger", daemon=True).start()

    def _fetch(self) -> None:
        from filelock import FileLock

        self.state = "it is being downloaded"
        try:
            self._downloads.mkdir(parents=True, exist_ok=True)
            with FileLock(self._downloads / "lock"):
                if not self.ready:
                    self._download()
                    self._convert()
        except Exception as error:  # the hub client, its transport and the converter share no base
            cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
            log.warning("%s could not be fetched (%s). Rules and fields serve meanwhile.", self.base, cause)
            self.state = "it could not be downloaded"
        self._next_try = time.monotonic() + _RETRY_SECONDS

    def _download(self) -> None:
        if missing := [name for name in _FILES if not (self._downloads / name).is_file()]:
            files = hub.look_up(self.base, missing, self._downloads)
            hub.download(files, self._progress(size(sum(file.size for file in files))))

    def _progress(self, total: str) -> Callable[[float], None]:
        told = set()

        def tell(done: float) -> None:
            self.state = f"it is being downloaded ({done:.0%} of {total})"
            if (tenth := int(10 * done)) not in told:
                told.add(tenth)
                log.warning(
                    "Downloading %s, once, to read free text: %d%% of %s", self.base, 10 * tenth, total
                )

        return tell

    def _convert(self) -> None:
        """In a process of its own, since it takes a gigabyte of memory that this one would keep."""
        self.state, made = "it is being prepared", self._folder.with_suffix(".partial")
        script = Path(__file__).with_name("tagger_convert.py")
        command = [sys.executable, "-P", *map(str, (script, self._downloads, self._adapter, made))]
        subprocess.run(command, check=True, capture_output=True)
        made.replace(self._folder)

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        from ctranslate2 import Encoder
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self._downloads / "tokenizer.json"))
        tokenizer.encode_special_tokens = True  # a typed "<s>" is text
        threads = min(4, os.cpu_count() or 1)
        return tokenizer, Encoder(str(self._folder), "cpu", compute_type="int8", intra_threads=threads)

    def tag(self, text: str, masked: Sequence[tuple[int, int]] = ()) -> tuple[list[Word], list[Odds]]:
        """The odds for each word, and for each of the parts in which the text was read.

        Each of the `masked` stretches is hidden from the model, and counts as one word.
        """
        with self._loading:
            tokenizer, encoder = self._parts
        tokens = _tokens(tokenizer, text, masked)
        first, last = map(tokenizer.token_to_id, ("<s>", "</s>"))
        ends = [at for at, token in enumerate(tokens, 1) if text[token.end - 1] in ".;!?"]
        rows, wholes, done = [], [], 0
        while done < len(tokens):
            most = done + _WINDOW
            cut = max((end for end in (*ends, len(tokens)) if done < end <= most), default=most)
            window = [first, *(token.id for token in tokens[done:cut]), last]
            states = np.array(encoder.forward_batch([window]).last_hidden_state)[0]
            rows.append(states[1:-1])
            wholes.append(self._odds(states[0]))
            done = cut
        if not rows:
            return [], []
        odds, words = self._odds(np.concatenate(rows)), []
        for _, group in itertools.groupby(range(len(tokens)), key=lambda at: tokens[at].word):
            pieces = list(group)
            mean = {name: each[pieces].mean(axis=0) for name, each in odds.items()}
            mean["begins"] = odds["begins"][pieces[0]]
            words.append(Word(tokens[pieces[0]].start, tokens[pieces[-1]].end, mean))
        return words, wholes

    def _odds(self, states: np.typing.NDArray[np.float32]) -> Odds:
        from scipy.special import softmax

        return {
            name: softmax(
                states @ self._heads[f"heads.{name}.weight"].T + self._heads[f"heads.{name}.bias"], -1
            )
            for name in self.labels
        }
