"""An error as the page shows it: beside the form, in the form's words, with a way forward."""

import re
from collections.abc import Iterable

from tripdemo.errors import TripdemoError
from tripdemo.web.widgets.fragments import render

Offer = tuple[str, str, str]  # a button's label, action and value


def problem(error: TripdemoError, offers: Iterable[Offer] = ()) -> str:
    fields = [(_label(name), sentence) for name, sentence in error.details.get("fields", {}).items()]
    return render("problem", message=error.message, fields=fields, offers=list(offers))


def _label(field: str) -> str:
    """options.maxRevisions is the field labelled "Max revisions"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.]", " ", field.removeprefix("options.")).capitalize()
