"""The one Jinja environment. Its templates escape all that they are given."""

import posixpath
from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tripdemo import words
from tripdemo.flow.scores import score_text


class _Environment(Environment):
    def join_path(self, template: str, parent: str) -> str:
        """A template includes or extends its neighbour by name, and any other by its path from "/"."""
        return posixpath.join(posixpath.dirname(parent), template).lstrip("/")


_JINJA = _Environment(
    loader=PackageLoader("tripdemo", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def add_filters(**filters: Callable[..., Any]) -> None:
    """Filters serve every template, so a name can be taken only once."""
    for name, function in filters.items():
        if _JINJA.filters.setdefault(name, function) != function:
            raise ValueError(f"There is already a template filter named {name!r}.")


def renderer(package: str, **constants: Any) -> Callable[..., str]:
    """Gives `render(name, **values)` for a package's `templates` folder. Each file sees `constants`."""
    folder = "/".join([*package.split(".")[1:], "templates"])

    def render(template: str, /, **values: Any) -> str:
        name = template if "." in template else f"{template}.html"
        return _JINJA.get_template(f"{folder}/{name}").render(constants | values)

    return render


add_filters(score=score_text, duration=words.elapsed, money=words.dollars, number=words.number)
