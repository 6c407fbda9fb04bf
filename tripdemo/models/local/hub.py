"""Downloading files from Hugging Face, with one figure of progress, and going on where a download broke off.

`hf_hub_download` starts a file again after a kill, which for one of 5 GB is not good enough.
"""

import hashlib
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_BEST_FIRST = ("q4_k_m", "q4_0", "q4", "q5", "q6", "q8")


@dataclass(frozen=True)
class File:
    url: str
    target: Path
    size: int
    etag: str  # of a large file, its SHA-256

    @property
    def begun(self) -> Path:
        """Named for its version, so that the halves of two versions are never joined."""
        version = hashlib.sha256(self.etag.encode()).hexdigest()[:12]
        return self.target.with_name(f"{self.target.name}.{version}.part")

    @property
    def have(self) -> int:
        return next((path.stat().st_size for path in (self.target, self.begun) if path.is_file()), 0)


def look_up(repository: str, names: Sequence[str], folder: Path) -> list[File]:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    files = []
    for name in names:
        found = get_hf_file_metadata(url := hf_hub_url(repository, name))
        files.append(File(url, folder / Path(name).name, found.size or 0, found.etag or ""))
    return files


def gguf_in(repository: str, quantisation: str | None) -> str | None:
    """The repository's model file of that quantisation, or else the one best suited to a laptop."""
    from huggingface_hub import list_repo_files

    whole = [
        name
        for name in sorted(list_repo_files(repository))
        if name.endswith(".gguf") and not re.search(r"mmproj|-\d+-of-\d+", name)
    ]
    wanted = (quantisation.lower(),) if quantisation else (*_BEST_FIRST, "")
    return next((name for part in wanted for name in whole if part in name.lower()), None)


def download(files: Sequence[File], on_progress: Callable[[float], object]) -> None:
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
    from tqdm import tqdm

    total = sum(file.size for file in files) or 1

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **given: Any) -> None:
            given.pop("name", None)
            given.update(file=io.StringIO(), disable=False, mininterval=0.25)
            super().__init__(*args, **given)

        def display(self, *args: Any, **given: Any) -> None:
            on_progress(min(1.0, sum(file.have for file in files) / total))

    for file in files:
        if file.target.is_file():
            continue
        file.target.parent.mkdir(parents=True, exist_ok=True)
        with file.begun.open("ab") as sink:
            http_get(
                file.url,
                sink,
                resume_size=sink.tell(),
                headers=build_hf_headers(),
                expected_size=file.size or None,
                tqdm_class=Bar,
            )
        _check(file)
        file.begun.replace(file.target)


def _check(file: File) -> None:
    if re.fullmatch(r"[0-9a-f]{64}", file.etag):
        with file.begun.open("rb") as written:
            whole = hashlib.file_digest(written, "sha256").hexdigest() == file.etag
        if not whole:
            file.begun.unlink()
            raise OSError(f"{file.target.name} arrived damaged")
