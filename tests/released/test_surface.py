"""A program that was written against a release keeps working."""

import json
from pathlib import Path

import pytest

from tests.released.surface import surface

CHANGELOG = (Path(__file__).parents[2] / "CHANGELOG.md").read_text(encoding="utf-8")


def still_takes(old, new):
    """Whether each call that fits the signature `old` fits `new`."""
    if old is None:
        return True
    was, now = old.split(), (new or "").split()
    places = [[word.rstrip("=") for word in words if word[0] != "*"] for words in (was, now)]
    known = {word.strip("*=") for word in was}
    names = {word.strip("*=") for word in now}
    needed = [
        {word.strip("*") for word in words if word[-1] != "=" and word[:2] not in ("**", "..")}
        for words in (was, now)
    ]
    return (
        places[1][: len(places[0])] == places[0]
        and all(word.strip("*=") in names for word in was)
        # A field that is needed only inside a new object asks nothing of an old caller.
        and all(
            name in needed[0] or ("." in name and name.rpartition(".")[0] not in known) for name in needed[1]
        )
    )


@pytest.mark.parametrize("release", sorted(Path(__file__).parent.glob("*.json")), ids=lambda path: path.stem)
def test_all_that_a_release_offered_is_still_there(app, release):
    old, new = json.loads(release.read_text()), surface(app.http.get("/openapi.json").json())
    # A name may go only with its upgrade step, which names it.
    assert [name for name in old if name not in new and f"`{name}`" not in CHANGELOG] == []
    old = {name: signature for name, signature in old.items() if name in new}
    assert {name: (old[name], new[name]) for name in old if not still_takes(old[name], new[name])} == {}


@pytest.mark.parametrize(
    ("new", "fits"),
    [
        ("a b= *c=", True),
        ("a= b= d= *c= *e=", True),
        ("a b= c=", True),
        ("b= a *c=", False),
        ("a *b= *c=", False),
        ("a b *c=", False),
        ("a b=", False),
        ("a b= *c= *d", False),
        ("a b= *c= *c.d", False),
        ("a b= *c= *d= *d.e", True),
    ],
)
def test_what_counts_as_a_break(new, fits):
    assert still_takes("a b= *c=", new) == fits
