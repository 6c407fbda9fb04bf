"""A Space as it will be uploaded, and the files of one that runs the app."""

import sys
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

import tripdemo
from tripdemo.errors import InvalidRequest
from tripdemo.files import text_of
from tripdemo.loading import load_workflow

ZERO_GPU = "zero-a10g"
CREDITS = (
    "Made with tripdemo, under the Apache 2.0 licence. Places are from GeoNames (CC BY 4.0), and the map's "
    "shapes from Natural Earth."
)
# Publishing again replaces what is in these folders, and leaves any other file of the Space alone.
OWN_FOLDERS = ("tripdemo/", "workflow/", "gallery/")

_PYTHON = "3.12.12"  # one of the few that ZeroGPU offers
_ON_ZERO_GPU = ("spaces", "torch", "transformers>=5.27,<6", "llguidance>=1.2")
_MOST_INCLUDED = 200 * 2**20
_APP = """\
{first}from tripdemo.web import serve

if __name__ == "__main__":
    serve()
"""
_OWN_APP = """\
{first}import os
from pathlib import Path

from tripdemo.loading import load_workflow
from tripdemo.web import serve

if __name__ == "__main__":
    os.chdir(Path(__file__).with_name("workflow"))
    serve(load_workflow({target!r}))
"""


@dataclass(frozen=True)
class Space:
    sdk: str
    files: dict[str, bytes] = field(repr=False)

    def write(self, folder: Path) -> None:
        """Only an empty folder, or one that was written this way before, is written to."""
        readme = folder / "README.md"
        try:
            if folder.exists() and any(folder.iterdir()):
                if not (readme.is_file() and CREDITS.encode() in readme.read_bytes()):
                    raise InvalidRequest(f"{folder} has other files in it. Name a new or empty folder.")
                for old in (path for own in OWN_FOLDERS for path in _files(folder / own)):
                    old.unlink()
            for name, content in self.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
        except OSError as error:
            raise InvalidRequest(f"Cannot write to {folder}: {error.strerror}.") from None


def readme(title: str, about: str, **front: str) -> bytes:
    fields = {"title": title, "emoji": "🚗", "colorFrom": "green", "colorTo": "blue", **front}
    quoted = {key: "'" + value.replace("'", "''") + "'" for key, value in fields.items()}
    lines = [f"{key}: {value}" for key, value in quoted.items()]
    return "\n".join(["---", *lines, "---", "", about, "", CREDITS, ""]).encode()


def app_space(title: str, target: str | None, include: Iterable[Path], *, zero_gpu: bool) -> Space:
    """The whole app, or with `target` the same page for a builder's own workflow."""
    package = Path(tripdemo.__file__).parent
    files = {
        f"tripdemo/{path.relative_to(package).as_posix()}": path.read_bytes() for path in _files(package)
    }
    needs = _dependencies(package)
    needs += _ON_ZERO_GPU if zero_gpu else ()
    first = "import spaces  # before anything that could start CUDA\n\n" if zero_gpu else ""
    about, app = "Watch a team of agents vote, revise and plan a road trip.", _APP.format(first=first)
    if target:
        workflow, own, there = _own_files(target, include)
        files |= {f"workflow/{name}": content for name, content in own.items()}
        needs += text_of(own.get("requirements.txt", b"")).splitlines()
        about = f"Run the workflow `{workflow}` and watch it work."
        app = _OWN_APP.format(first=first, target=there)
    front = {"sdk_version": metadata.version("gradio"), "python_version": _PYTHON, "app_file": "app.py"}
    files["README.md"] = readme(title, about, sdk="gradio", **front)
    files["app.py"], files["requirements.txt"] = app.encode(), "\n".join([*needs, ""]).encode()
    if licence := metadata.distribution("tripdemo").read_text("licenses/LICENSE"):
        files["tripdemo/LICENSE"] = licence.encode()
    return Space("gradio", files)


def _dependencies(package: Path) -> list[str]:
    """In a checkout, what was recorded when it was installed may be out of date."""
    if (project := package.with_name("pyproject.toml")).is_file():
        return list(tomllib.loads(project.read_text("utf-8"))["project"]["dependencies"])
    return [need for need in metadata.requires("tripdemo") or () if "extra ==" not in need]


def _own_files(target: str, include: Iterable[Path]) -> tuple[str, dict[str, bytes], str]:
    """A workflow's name, its file with the modules that it imports from beside it, and its target there."""
    name = load_workflow(target).name
    source, _, attribute = target.rpartition(":")
    if source in sys.modules and not source.endswith(".py"):
        file = Path(sys.modules[source].__file__ or "").resolve()
        folder, there = file.parents[source.count(".") + (file.stem == "__init__")], target
    else:
        file = Path(source).expanduser().resolve()
        folder, there = file.parent, f"{file.name}:{attribute}"
    paths = {file, *_imported_from(folder), *_files(folder / "requirements.txt")}
    for extra in include:
        if not extra.exists() or not extra.resolve().is_relative_to(folder):
            raise InvalidRequest(f"--include {extra}: there is no such file or folder in {folder}.")
        paths.update(_files(extra.resolve()))
    if sum(path.stat().st_size for path in paths) > _MOST_INCLUDED:
        raise InvalidRequest(f"The workflow's files come to more than {_MOST_INCLUDED // 2**20} MB.")
    return name, {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(paths)}, there


def _imported_from(folder: Path) -> Iterator[Path]:
    """The loaded modules that are found by their name in `folder`, which leaves out a venv inside it."""
    for name, module in list(sys.modules.items()):
        top, file = name.partition(".")[0], vars(module).get("__file__") if module else None
        path = Path(file).resolve() if isinstance(file, str) and top != "tripdemo" else None
        if path and (path == folder / f"{top}.py" or path.is_relative_to(folder / top)):
            yield path


def _files(path: Path) -> list[Path]:
    """A file, or those in a folder but for caches and hidden ones such as `.env`."""
    if path.is_file():
        return [path]
    inside = (each for each in sorted(path.rglob("*")) if each.is_file())
    return [
        each
        for each in inside
        if not any(part.startswith((".", "__pycache__")) for part in each.relative_to(path).parts)
    ]
