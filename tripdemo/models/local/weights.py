"""Where a local model's GGUF file is, and fetching it when it is not there yet."""

import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from tripdemo.errors import ModelFailed
from tripdemo.models.local import hub

Progress = Callable[[str, float | None], object]


@dataclass(frozen=True)
class Recipe:
    """A model that is published as safetensors, and converted here. Sizes are in bytes."""

    quantisation: str
    download: float
    kept: float
    files: tuple[str, ...] = ("model.safetensors",)  # besides its configuration and tokenizer
    edition: str = ""  # in the file's name, so that a copy which was converted wrongly is not used


_TWO_SHARDS = ("model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors")
SMOLLM3, GRANITE = "HuggingFaceTB/SmolLM3-3B", "ibm-granite/granite-3.3-2b-instruct"
RECIPES = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": Recipe("Q8_0", 0.27e9, 0.15e9),
    "HuggingFaceTB/SmolLM2-360M-Instruct": Recipe("Q8_0", 0.73e9, 0.39e9),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": Recipe("Q4_0", 3.42e9, 1.02e9),
    SMOLLM3: Recipe("Q4_0", 6.17e9, 1.87e9, ("chat_template.jinja", *_TWO_SHARDS), "-2"),
    GRANITE: Recipe("Q4_0", 5.07e9, 1.48e9, _TWO_SHARDS),
}

_ON_HUB = re.compile(
    r"(?P<marked>hf:/*|(?:https://)?(?:huggingface|hf)\.co/)?(?P<repository>\w[\w.-]*/[\w.-]+)"
    r"(?:/(?:(?:blob|resolve)/main/)?(?P<file>.+\.gguf)(?:\?.*)?|:(?P<quantisation>\w+)|/tree/main|/)?"
)


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


@dataclass(frozen=True)
class Weights:
    """`source` is a key of RECIPES, or a GGUF model that is used as it is.

    That is a file's path, `hf:OWNER/REPOSITORY/FILE.gguf`, or `OWNER/REPOSITORY` with an optional
    `:QUANTISATION`. An address copied from the browser will do too.
    """

    source: str
    cache: Path
    setting: str

    @property
    def name(self) -> str:
        file = (self._on_hub["file"] or self._on_hub["repository"]) if self._on_hub else self.source
        return re.sub(r"(?i)(-instruct)?(-gguf|\.gguf)?$", "", Path(file).name)

    @property
    def recipe(self) -> Recipe | None:
        return RECIPES.get(self.source)

    @cached_property
    def _on_hub(self) -> re.Match[str] | None:
        found = _ON_HUB.fullmatch(self.source)
        a_path = self.source.endswith(".gguf") or (not self.recipe and Path(self.source).is_file())
        return found if found and (found["marked"] or not a_path) else None

    @property
    def path(self) -> Path:
        if self.recipe:
            return self.cache / f"{self.name}-{self.recipe.quantisation}{self.recipe.edition}.gguf"
        if found := self._on_hub:
            file = found["file"] or f"{found['quantisation'] or 'model'}.gguf"
            return self.cache / "--".join(PurePosixPath(found["repository"], file).parts)
        return Path(self.source).expanduser()

    @property
    def to_download(self) -> bool:
        return bool(self._on_hub) and not self.path.is_file()

    def fetch(self, on_progress: Progress) -> Path:
        """The file appears under its name only when it is whole, and one process makes it at a time."""
        if self.to_download:
            try:
                self._fetch_alone(on_progress)
            except ModelFailed:
                raise
            except Exception as error:  # the hub client, its transport and the converter share no base
                status = getattr(getattr(error, "response", None), "status_code", None)
                if status in (401, 403, 404, 410):
                    raise ModelFailed(
                        f"Hugging Face does not give out {self.source} (HTTP {status}). Check the name, set "
                        f"HF_TOKEN if the model is gated, or set {self.setting} to another model, such as "
                        f"{SMOLLM3 if self.source == GRANITE else GRANITE}."
                    ) from error
                cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
                raise ModelFailed(
                    f"{self.name} could not be downloaded and prepared ({cause}). Check the connection and "
                    f"the disk and try again: the download goes on where it stopped. Or set {self.setting} "
                    "to a GGUF file."
                ) from error
        if not self.path.is_file():
            raise ModelFailed(
                f"There is no model file {self.source}. Set {self.setting} to the path of a GGUF file, or to "
                "hf:OWNER/REPOSITORY/FILE.gguf."
            )
        return self.path

    def _fetch_alone(self, on_progress: Progress) -> None:
        from filelock import FileLock, Timeout

        self.cache.mkdir(parents=True, exist_ok=True)
        lock = FileLock(f"{self.path}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_progress(f"Waiting for another process that is downloading {self.name}", None)
            lock.acquire(poll_interval=0.5)
        try:
            if not self.path.is_file():
                work = Path(f"{self.path}.partial")  # kept after a failure, for the next try to go on
                made = self._make(work, on_progress)
                with made.open("rb+") as file:
                    os.fsync(file.fileno())
                made.replace(self.path)
                shutil.rmtree(work, ignore_errors=True)
        finally:
            lock.release()

    def _make(self, work: Path, on_progress: Progress) -> Path:
        files = self._files(work)
        total, have = sum(file.size for file in files), sum(file.have for file in files)
        needed = total - have + (self.recipe.kept if self.recipe else 0)
        if shutil.disk_usage(self.cache).free < needed:
            raise ModelFailed(
                f"Preparing {self.name} needs {size(needed)} of free disk. Make room, or set "
                "TRIPDEMO_MODEL_CACHE to a folder on another disk."
            )
        hub.download(files, lambda done: on_progress(f"Downloading {self.name} ({size(total)})", done))
        if not self.recipe:
            return files[0].target
        from tripdemo.models.local.convert import convert

        made = work / "converted.gguf"
        try:
            convert(
                work,
                made,
                self.recipe.quantisation,
                lambda done: on_progress(f"Converting {self.name}", done),
            )
        except OSError:
            raise
        except Exception:
            shutil.rmtree(work, ignore_errors=True)  # a damaged download would fail again for ever
            raise
        return made

    def _files(self, work: Path) -> list[hub.File]:
        if self.recipe:
            names = ("config.json", "tokenizer.json", "tokenizer_config.json", *self.recipe.files)
            return hub.look_up(self.source, names, work)
        assert self._on_hub
        repository, quantisation = self._on_hub.group("repository", "quantisation")
        if file := self._on_hub["file"] or hub.gguf_in(repository, quantisation):
            return hub.look_up(repository, [file], work)
        raise ModelFailed(
            f"{repository} has no {quantisation or 'whole'} GGUF file. Set {self.setting} to a repository of "
            f"GGUF files, or to a model that is converted here: {', '.join(RECIPES)}."
        )
